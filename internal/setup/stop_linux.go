package setup

import (
	"errors"
	"net"

	"golang.org/x/sys/unix"
)

// stopListener has the process behind a socket drain, and waits for its end.
// Unlike a file with its id, the socket cannot name another process.
func stopListener(socket string) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return nil // nothing listens
	}
	file, err := conn.File()
	_ = conn.Close()
	if err != nil {
		return err
	}
	peer, err := unix.GetsockoptUcred(int(file.Fd()), unix.SOL_SOCKET, unix.SO_PEERCRED)
	_ = file.Close()
	if err != nil {
		return err
	}
	process, err := unix.PidfdOpen(int(peer.Pid), 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(process) }()
	if err := unix.PidfdSendSignal(process, unix.SIGTERM, nil, 0); err != nil {
		return err
	}
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(process), Events: unix.POLLIN}}, -1); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
