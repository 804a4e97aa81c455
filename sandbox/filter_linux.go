package sandbox

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// filterSystemCalls closes what namespaces leave open to the browser's main
// process, which Chrome does not filter: the owner's kernel keyrings, sockets to
// a hypervisor, and kernel interfaces that no browser uses.
func filterSystemCalls() error {
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return unix.ENOSYS
	}
	// Offsets in struct seccomp_data, on a little-endian machine.
	const numberAt, archAt, firstArgumentAt = 0, 4, 16
	const x32Bit = 1 << 30
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	jump := func(test uint16, value uint32, ifSo, ifNot uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: ifSo, Jf: ifNot}
	}
	deny := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}

	filter := []unix.SockFilter{
		load(archAt), jump(unix.BPF_JEQ, arch, 1, 0), deny,
		load(numberAt), jump(unix.BPF_JGE, x32Bit, 0, 1), deny,
	}
	for _, number := range []uint32{
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_IO_URING_SETUP,
		unix.SYS_MOUNT, unix.SYS_FSOPEN, unix.SYS_OPEN_TREE, unix.SYS_SYSLOG,
	} {
		filter = append(filter, jump(unix.BPF_JEQ, number, 0, 1), deny)
	}
	filter = append(filter,
		jump(unix.BPF_JEQ, unix.SYS_SOCKET, 0, 3), load(firstArgumentAt), jump(unix.BPF_JEQ, unix.AF_VSOCK, 0, 1), deny,
		allow)

	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}
