package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"keyusher/fault"
)

// nobody is the user and group of a root worker's browsers.
const nobody = 65534

// janitorScript reads the browser's process group, then word that it has ended.
// If the worker is killed, the input closes without that word. A process that is
// being killed can still finish a write, hence the further tries.
const janitorScript = `trap '' HUP INT TERM
read -r group && { read -r ended || kill -s KILL -- "-$group"; }
for try in 1 2 3; do rm -rf -- "$1" && break; sleep 1; done`

// startOnHost starts a browser with no namespaces: the profile is a temporary
// folder and the proxy listens on the machine's loopback.
func startOnHost(_ context.Context, l launch) (_ *cell, err error) {
	temp, _ := filepath.Abs(os.TempDir())
	folder, err := os.MkdirTemp(temp, "keyusher-")
	if err != nil {
		return nil, tempFault(err)
	}
	janitor := exec.Command("/bin/sh", "-c", janitorScript, "keyusher-janitor", folder)
	janitor.Env = []string{"PATH=/usr/bin:/bin"}
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := janitor.StdinPipe()
	if err == nil {
		err = janitor.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(folder))
	}
	dismiss := func() {
		closeAll(lifeline)
		_ = janitor.Wait()
	}
	c := &cell{home: folder}
	var opened []io.Closer
	defer func() {
		if err != nil {
			closeAll(opened...)
			dismiss()
		}
	}()

	var ports [lanes]int
	for lane := range c.listeners {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		opened = append(opened, listener)
		c.listeners[lane], ports[lane] = listener, int(addrPort(listener.Addr()).Port())
	}
	if c.files, err = os.OpenRoot(folder); err != nil {
		return nil, err
	}
	opened = append(opened, c.files)

	c.cmd = exec.Command(l.program, l.options.flags(l.program, folder, ports)...)
	c.cmd.Env, c.cmd.Dir, c.cmd.ExtraFiles, c.cmd.Stderr = l.options.env(folder), folder, l.pipes, l.stderr
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	owner := -1
	if os.Geteuid() == 0 {
		owner = nobody
		c.cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	if err := furnishHome(folder, owner); err != nil {
		return nil, err
	}
	if err := c.cmd.Start(); err != nil {
		// The error names the program even when it was the folder that shut its user out.
		visitor := &exec.Cmd{Path: "/bin/sh", Args: []string{"sh", "-c", ":"}, Env: []string{}, Dir: folder, SysProcAttr: c.cmd.SysProcAttr}
		if errors.Is(visitor.Run(), syscall.EACCES) {
			return nil, tempFault(errors.New("the browser's user may not enter " + temp))
		}
		return nil, err
	}
	group := c.cmd.Process.Pid
	_, _ = io.WriteString(lifeline, strconv.Itoa(group)+"\n")
	c.measure = func() usage { return measureGroup(group) }
	c.release = func() {
		endGroup(group)
		_, _ = io.WriteString(lifeline, "ended\n")
		dismiss()
	}
	return c, nil
}

func tempFault(err error) error {
	return fault.New("no_sandbox", fmt.Sprintf("the temporary folder cannot hold the browser's profile: %v", err),
		"set TMPDIR to a folder that the worker can write to and every user may enter, such as /tmp")
}

// endGroup kills a process group and sees it gone. Its members are not the
// worker's children, so there is no event to wait for.
func endGroup(group int) {
	const interval, tries = 5 * time.Millisecond, 1000
	tick := time.NewTicker(interval)
	defer tick.Stop()
	for try := 0; try < tries && syscall.Kill(-group, syscall.SIGKILL) == nil && measureGroup(group).processes > 0; try++ {
		<-tick.C
	}
}
