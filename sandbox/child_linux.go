package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// becomeBrowser runs in the new namespaces. It replaces this process with the
// browser, or tells the worker why it could not.
func becomeBrowser(encodedPlan string) {
	// Capabilities, filters and the parent-death signal belong to a thread.
	runtime.LockOSThread()
	var p plan
	err := json.Unmarshal([]byte(encodedPlan), &p)
	if err == nil {
		err = p.enter()
	}
	_, _ = unix.Write(controlFD, []byte(err.Error()))
	os.Exit(1)
}

func (p plan) enter() error {
	var (
		program string
		ports   [lanes]int
		fds     []int
	)
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"mapping the user", p.mapUser},
		{"building the file system", func() (err error) { program, err = p.buildRoot(); return err }},
		{"naming the host", func() error { return unix.Sethostname([]byte("sandbox")) }},
		{"opening the proxy's ports", func() (err error) { ports, fds, err = listenOnLoopback(); return err }},
		{"closing descriptors", closeInheritedOnExec},
		{"dropping privileges", p.dropPrivileges},
		{"setting limits", p.Limits.setBackstops},
		{"filtering system calls", filterSystemCalls},
		{"reporting to the worker", func() error { return handUp(fds) }},
	} {
		if err := step.run(); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	return syscall.Exec(program, append([]string{program}, p.Options.flags(program, insideHome, ports)...), p.Options.env(insideHome))
}

func (p plan) mapUser() error {
	if p.Root {
		return nil
	}
	for _, file := range [][2]string{
		{"setgroups", "deny"},
		{"uid_map", fmt.Sprint(insideUser, p.UID, 1)},
		{"gid_map", fmt.Sprint(insideUser, p.GID, 1)},
	} {
		if err := os.WriteFile("/proc/self/"+file[0], []byte(file[1]), 0); err != nil {
			return err
		}
	}
	return nil
}

func listenOnLoopback() (ports [lanes]int, fds []int, err error) {
	for lane := range ports {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err == nil && lane == 0 {
			err = raiseLoopback(fd)
		}
		if err != nil {
			return ports, nil, err
		}
		ports[lane], fds = firstPort+lane, append(fds, fd)
		address := &unix.SockaddrInet4{Port: ports[lane], Addr: [4]byte{127, 0, 0, 1}}
		if err := errors.Join(unix.Bind(fd, address), unix.Listen(fd, unix.SOMAXCONN)); err != nil {
			return ports, nil, err
		}
	}
	return ports, fds, nil
}

func raiseLoopback(socket int) error {
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// closeInheritedOnExec covers what the worker's own parent left open.
func closeInheritedOnExec() error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd >= controlFD {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

func (p plan) dropPrivileges() error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // past the last one
		} else if err != nil {
			return err
		}
	}
	if p.Root {
		if err := errors.Join(
			syscall.Setgroups(nil),
			syscall.Setresgid(insideUser, insideUser, insideUser),
			syscall.Setresuid(insideUser, insideUser, insideUser),
		); err != nil {
			return err
		}
	}
	var none [2]unix.CapUserData
	return errors.Join(
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		// A change of user clears this, so it comes last. If the worker has
		// died already, handUp fails.
		unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0),
	)
}

// setBackstops has the kernel bound what can happen between two measurements.
// The bounds are loose, since they count untouched memory and threads.
func (l limits) setBackstops() error {
	const threadsPerProcess, untouchedMiB = 32, 2048
	err := errors.Join(lower(unix.RLIMIT_CORE, 0), lower(unix.RLIMIT_DATA, uint64(2*l.MemoryMiB+untouchedMiB)<<20))
	if countsTasksPerNamespace() {
		err = errors.Join(err, lower(unix.RLIMIT_NPROC, uint64(threadsPerProcess*(l.Processes+8))))
	}
	return err
}

func lower(resource int, most uint64) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(resource, &limit); err != nil {
		return err
	}
	return unix.Setrlimit(resource, &unix.Rlimit{Cur: min(limit.Cur, most), Max: min(limit.Max, most)})
}

// countsTasksPerNamespace is false before Linux 5.14, where all of a user's
// browsers would share one RLIMIT_NPROC.
func countsTasksPerNamespace() bool {
	var name unix.Utsname
	var major, minor int
	_ = unix.Uname(&name)
	_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	return major > 5 || major == 5 && minor >= 14
}

func handUp(fds []int) error {
	for _, folder := range []string{insideHome, "/proc"} {
		fd, err := unix.Open(folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		fds = append(fds, fd)
	}
	return unix.Sendmsg(controlFD, []byte{0}, unix.UnixRights(fds...), nil, 0)
}
