package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"keyusher/fault"

	"golang.org/x/sys/unix"
)

func init() {
	roles["worker"] = func() {
		if err := DisableCoreDumps(); err != nil {
			panic(err)
		}
		l := must(New(Config{Isolation: Isolation(os.Args[1]), Browser: os.Getenv("KEYUSHER_BROWSER")}))
		for _, c := range l.Probe(context.Background()) {
			if !c.OK {
				panic(fmt.Sprint(c))
			}
		}
		b := must(l.Start(context.Background()))
		must(must(openTab(b)).evaluate(`""`))
		// Stopped, Chrome cannot notice its pipe closing and leave by itself.
		_ = unix.Kill(-b.cell.cmd.Process.Pid, unix.SIGSTOP)
		fmt.Println(b.cell.cmd.Process.Pid)
		<-b.Done()
	}
	roles["refused"] = func() {
		// This is the limit of the test's own user namespace.
		if err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0); err != nil {
			panic(err)
		}
		fmt.Printf("%+v", must(New(Config{})).Probe(context.Background()))
	}
	roles["orphans"] = func() {
		ReapOrphans()
		stop := make(chan os.Signal, 1)
		signal.Notify(stop, unix.SIGTERM)
		var orphan int
		must(fmt.Sscan(string(must(exec.Command("/bin/sh", "-c", "true & echo $!").Output())), &orphan))
		for unix.Kill(orphan, 0) == nil { // a zombie still answers
			runtime.Gosched()
		}
		fmt.Println("reaped")
		<-stop
		os.Exit(7)
	}
	roles["filter"] = func() {
		runtime.LockOSThread()
		err := errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), filterSystemCalls())
		_, keyring := unix.KeyctlGetKeyringID(unix.KEY_SPEC_THREAD_KEYRING, false)
		_, vsock := unix.Socket(unix.AF_VSOCK, unix.SOCK_STREAM, 0)
		_, inet := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		fmt.Print(err, errors.Is(keyring, unix.ENOSYS), errors.Is(vsock, unix.ENOSYS), inet)
	}
}

func as(t *testing.T, role string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	return cmd
}

func inUserNamespace(also uintptr) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | also,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
}

func firstLine(t *testing.T, cmd *exec.Cmd) string {
	out := must(cmd.StdoutPipe())
	check(t, cmd.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	return strings.TrimSpace(line)
}

// publicTemp returns a temporary folder that any user can write to.
func publicTemp(t *testing.T) string {
	folder := must(os.MkdirTemp("/tmp", "sandbox-test-"))
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	check(t, os.Chmod(folder, 0o777))
	return folder
}

func TestNothingOutlivesAKilledWorker(t *testing.T) {
	users := map[string]*syscall.Credential{"this user": nil}
	if os.Geteuid() == 0 {
		users["a plain user"] = &syscall.Credential{Uid: 12345, Gid: 12345}
	}
	for name, user := range users {
		for _, isolation := range isolations {
			t.Run(name+"/"+string(isolation), func(t *testing.T) {
				temp := publicTemp(t)
				worker := as(t, "worker", string(isolation))
				worker.Env, worker.Dir = append(worker.Env, "TMPDIR="+temp), temp
				worker.SysProcAttr = &syscall.SysProcAttr{Credential: user}
				var group int
				must(fmt.Sscan(firstLine(t, worker), &group))
				if measureGroup(group).processes < 3 {
					t.Fatal("the browser's processes are not in its group")
				}
				check(t, worker.Process.Kill())
				_ = worker.Wait()
				eventually(t, "the end of the browser and its files", func() bool {
					return measureGroup(group).processes == 0 && len(must(os.ReadDir(temp))) == 0
				})
			})
		}
	}
}

func TestDestroyLeavesNothing(t *testing.T) {
	temp := publicTemp(t)
	t.Setenv("TMPDIR", temp)
	for _, isolation := range isolations {
		l := newLauncher(t, Config{Isolation: isolation})
		must(l.Start(t.Context())).Destroy() // before Chrome is ready
		descriptors := len(must(os.ReadDir("/proc/self/fd")))
		b, _ := start(t, l)
		b.Destroy()
		if left := measureGroup(b.cell.cmd.Process.Pid).processes; left > 0 {
			t.Errorf("%s: %d processes are left", isolation, left)
		}
		if files := must(os.ReadDir(temp)); len(files) > 0 {
			t.Errorf("%s: files %v are left", isolation, files)
		}
		// The worker's ends of the pipes close a moment after the browser is done.
		eventually(t, "the closing of every descriptor", func() bool { return len(must(os.ReadDir("/proc/self/fd"))) <= descriptors })
		check(t, b.Err())
	}
}

func TestUnusableTemporaryFolderIsNamed(t *testing.T) {
	l, closed := newLauncher(t, Config{Isolation: Container}), publicTemp(t)
	check(t, os.Chmod(closed, 0o600))
	for _, temp := range []string{closed, publicTemp(t) + "/missing"} {
		t.Setenv("TMPDIR", temp)
		_, err := l.Start(t.Context())
		wantFault(t, err, "no_sandbox", "temporary folder")
	}
}

func TestKilledBrowserIsReported(t *testing.T) {
	b, _ := start(t, newLauncher(t, Config{}))
	check(t, b.cell.cmd.Process.Kill())
	replies, _ := b.Pipe()
	must(io.ReadAll(replies))
	<-b.Done()
	wantFault(t, b.Err(), "browser_lost", "killed")
}

func TestBrowserInAPrivateFolder(t *testing.T) {
	installed := newLauncher(t, Config{}).program
	folder := t.TempDir()
	for _, file := range must(filepath.Glob(filepath.Dir(installed) + "/*")) {
		check(t, os.Symlink(file, filepath.Join(folder, filepath.Base(file))))
	}
	check(t, errors.Join(os.WriteFile(folder+"/notes.txt", nil, 0o644), os.Chmod(folder, 0o700)))
	inherited := must(unix.Open(folder, unix.O_RDONLY, 0))
	defer closeAll(os.NewFile(uintptr(inherited), folder))
	l := newLauncher(t, Config{})
	l.program = filepath.Join(folder, filepath.Base(installed))

	_, page := start(t, l)
	for _, path := range []string{browserDir + "/notes.txt", folder + "/notes.txt"} {
		if _, err := page.visit("file://" + path); err == nil {
			t.Errorf("the browser reads %s", path)
		}
	}
	for _, link := range must(filepath.Glob(page.procPath("fd/*"))) {
		if target, _ := os.Readlink(link); target == folder {
			t.Error("the browser inherited a descriptor of the worker's")
		}
	}
}

func TestLaunchersAreLookedThrough(t *testing.T) {
	folder := t.TempDir()
	write := func(name, content string) string {
		check(t, os.MkdirAll(filepath.Dir(folder+name), 0o755))
		check(t, os.WriteFile(folder+name, []byte(content), 0o755))
		return folder + name
	}
	write("/lib/resources.pak", "")
	program := realPath(write("/lib/chrome", "\x7fELF"))
	for _, launcher := range []string{program, write("/lib/vendor-chrome", "#!/bin/sh\nexec $HERE/chrome"), write("/bin/wrapped", "#!/bin/sh\n"+program+` "$@"`)} {
		if got, err := FindBrowser(launcher); got != program {
			t.Errorf("%s leads to %q (%v)", launcher, got, err)
		}
	}
	_, err := FindBrowser(write("/bin/packaged", "#!/bin/sh\nexec snap run chromium"))
	wantFault(t, err, "no_browser", "Snap")
}

func TestRefusedNamespacesAreExplained(t *testing.T) {
	cmd := as(t, "refused")
	cmd.SysProcAttr = inUserNamespace(0)
	if out := string(must(cmd.Output())); !strings.Contains(out, "OK:false") || !strings.Contains(out, "user.max_user_namespaces") {
		t.Error(out)
	}
}

func TestProcessOneReapsAndPassesSignalsOn(t *testing.T) {
	cmd := as(t, "orphans")
	cmd.SysProcAttr = inUserNamespace(unix.CLONE_NEWPID)
	firstLine(t, cmd)
	check(t, cmd.Process.Signal(unix.SIGTERM))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 7 {
		t.Error(cmd.ProcessState)
	}
}

func TestSystemCallFilter(t *testing.T) {
	if out := string(must(as(t, "filter").Output())); out != "<nil> true true <nil>" {
		t.Error(out)
	}
}

func TestFirstProcessThatIsKilledIsALostBrowser(t *testing.T) {
	control, childEnd, err := controlPair()
	if err != nil {
		t.Fatal(err)
	}
	defer closeAll(control)
	closeAll(childEnd)
	if err := new(cell).receive(control); fault.From(err).Code != "browser_lost" {
		t.Errorf("got %v, want browser_lost", err)
	}
}
