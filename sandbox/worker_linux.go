package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const self = "/proc/self/exe"

// Main must be the first call of main and of TestMain. In the process that
// becomes a browser, it never returns.
func Main() {
	if len(os.Args) == 2 && os.Args[0] == childName {
		becomeBrowser(os.Args[1])
	}
}

// DisableCoreDumps keeps the worker's memory and environment out of files, and
// away from other processes of the same user.
func DisableCoreDumps() error {
	return errors.Join(unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

// ScheduleAsBatch gives the worker, and so its browsers, the kernel's batch
// policy. Their threads wake one another hundreds of times in a navigation, and
// under the normal policy each takes the processor from the one with the real
// work. A system that forbids the change only loses that time.
func ScheduleAsBatch() {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		if now, err := unix.SchedGetAttr(id, 0); err == nil && now.Policy == unix.SCHED_NORMAL {
			_ = unix.SchedSetAttr(id, &unix.SchedAttr{Policy: unix.SCHED_BATCH, Nice: now.Nice}, 0)
		}
	}
}

// ReapOrphans returns at once unless this is process 1. Then it runs the program
// again as a child, and stays behind to pass on signals and reap: a wait for any
// child in the worker itself would steal the results of os/exec. Call it
// before anything is read or opened.
func ReapOrphans() {
	if os.Getpid() != 1 {
		return
	}
	stops, exits := make(chan os.Signal, 8), make(chan os.Signal, 1)
	signal.Notify(stops, unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2)
	signal.Notify(exits, unix.SIGCHLD)
	_ = DisableCoreDumps() // this process has the worker's environment too
	child, err := syscall.ForkExec(self, os.Args, &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{0, 1, 2},
		// In a group of its own, the child gets a Ctrl-C once.
		Sys: &syscall.SysProcAttr{Foreground: term.IsTerminal(0)},
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, "keyusher: cannot start as process 1:", err)
		os.Exit(1)
	}
	for {
		select {
		case stop := <-stops:
			_ = unix.Kill(child, stop.(syscall.Signal))
		case <-exits:
			reap(child)
		}
	}
}

// reap collects every ended process, and exits as the child did if it is one.
func reap(child int) {
	for {
		var status unix.WaitStatus
		pid, _ := unix.Wait4(-1, &status, unix.WNOHANG, nil)
		switch {
		case pid <= 0:
			return
		case pid == child && status.Signaled():
			os.Exit(128 + int(status.Signal()))
		case pid == child:
			os.Exit(status.ExitStatus())
		}
	}
}
