package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"keyusher/fault"
)

const (
	childName  = "keyusher-sandbox"
	insideUser = 1000
	insideHome = "/tmp"
	firstPort  = 1080
	controlFD  = 5
	// The child hands up a listener for each lane, its home and its /proc.
	handedUp = lanes + 2
)

// plan is what the child needs to know. It holds no secret.
type plan struct {
	Program  string
	Limits   limits
	Options  options
	Root     bool // the worker has mapped the users, and the child starts as root
	UID, GID int  // the worker's
}

// startInNamespaces runs this program again in new namespaces, where it builds
// the sandbox and then turns into the browser, as their process 1.
func startInNamespaces(ctx context.Context, l launch) (*cell, error) {
	p := plan{l.program, l.limits, l.options, canBecomeNobody(), os.Geteuid(), os.Getegid()}
	encoded, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	control, childEnd, err := controlPair()
	if err != nil {
		return nil, err
	}
	defer closeAll(control)
	c := &cell{home: insideHome, cmd: &exec.Cmd{
		Path:        self,
		Args:        []string{childName, string(encoded)},
		Env:         []string{"GOMAXPROCS=1"},
		ExtraFiles:  append(l.pipes, childEnd),
		Stderr:      l.stderr,
		SysProcAttr: p.attributes(),
	}}
	err = c.cmd.Start()
	closeAll(childEnd)
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.EACCES) || errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EINVAL) {
		return nil, namespacesFault(errors.Unwrap(err).Error())
	} else if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { closeAll(control) })()
	if err := c.receive(control); err != nil {
		_ = c.cmd.Process.Kill()
		_ = c.cmd.Wait()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, err
	}
	return c, nil
}

func namespacesFault(why string) error {
	return fault.New("no_sandbox", "the system refused the browser's namespaces: "+why,
		namespacesFix+`; or, if a container is the boundary, set isolation to "container"`)
}

func (p plan) attributes() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWNET |
			unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP,
		Setsid: true,
	}
	if p.Root {
		// The child stays root until it has mounted what only root can find.
		ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: 0, Size: 1}, {ContainerID: insideUser, HostID: nobody, Size: 1}}
		attr.UidMappings, attr.GidMappings, attr.GidMappingsEnableSetgroups = ids, ids, true
	} else {
		// The child maps itself: after DisableCoreDumps, a plain user cannot
		// write a fork's uid_map.
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP}
	}
	return attr
}

// canBecomeNobody is false for a plain user, and for one who is root only in a
// namespace that has no other user.
func canBecomeNobody() bool {
	if os.Geteuid() != 0 {
		return false
	}
	ranges, _ := os.ReadFile("/proc/self/uid_map")
	for line := range strings.Lines(string(ranges)) {
		var first, outside, count int64
		if _, err := fmt.Sscan(line, &first, &outside, &count); err == nil && first <= nobody && nobody < first+count {
			return true
		}
	}
	return false
}

func controlPair() (*net.UnixConn, *os.File, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "control"), os.NewFile(uintptr(fds[1]), "control")
	defer closeAll(ours)
	conn, err := net.FileConn(ours)
	if err != nil {
		closeAll(theirs)
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}

// receive takes the child's descriptors. A message without any is its error,
// and the socket closes when the browser's program has replaced it.
func (c *cell) receive(control *net.UnixConn) error {
	text, rights := make([]byte, 1024), make([]byte, unix.CmsgSpace(4*handedUp))
	n, rightsLen, _, _, err := control.ReadMsgUnix(text, rights)
	if err != nil {
		return lostFault("the browser was ended while its sandbox was being made")
	}
	messages, _ := unix.ParseSocketControlMessage(rights[:rightsLen])
	if len(messages) == 0 {
		return namespacesFault(string(text[:n]))
	}
	fds, _ := unix.ParseUnixRights(&messages[0])
	files := make([]*os.File, len(fds))
	for i, fd := range fds {
		files[i] = os.NewFile(uintptr(fd), "sandbox")
	}
	defer closeAll(files...)
	if len(files) != handedUp {
		return unix.EMFILE
	}
	if n, _ := control.Read(text); n > 0 {
		return fault.New("no_browser", "the browser cannot run in the sandbox: "+string(text[:n]),
			"make its files readable and executable by every user, or "+installFix)
	}
	return c.adopt(files)
}

func (c *cell) adopt(files []*os.File) (err error) {
	var opened []io.Closer
	defer func() {
		if err != nil {
			closeAll(opened...)
		}
	}()
	for lane := range c.listeners {
		if c.listeners[lane], err = net.FileListener(files[lane]); err != nil {
			return err
		}
		opened = append(opened, c.listeners[lane])
	}
	if c.files, err = reopen(files[lanes]); err != nil {
		return err
	}
	opened = append(opened, c.files)
	proc, err := reopen(files[lanes+1])
	if err != nil {
		return err
	}
	c.measure = func() usage { return measure(processes(proc.FS(), 0)) }
	// The kernel has ended every other process before process 1 can be waited for.
	c.release = func() { closeAll(proc) }
	return nil
}

func reopen(folder *os.File) (*os.Root, error) {
	return os.OpenRoot(fmt.Sprintf("/proc/self/fd/%d", folder.Fd()))
}
