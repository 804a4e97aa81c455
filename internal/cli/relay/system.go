package relay

import "syscall"

// What packages os, bufio and strconv would do, had they been initialised.

func getenv(name string) string {
	value, _ := syscall.Getenv(name)
	return value
}

// arguments returns the arguments after the program's name, each ended by a zero
// byte. It returns none where there is no /proc.
func arguments() []byte {
	file, err := syscall.Open("/proc/self/cmdline", syscall.O_RDONLY, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = syscall.Close(file) }()
	all := &reader{fd: file}
	for all.fill(0) {
	}
	for i, b := range all.unread {
		if b == 0 {
			return all.unread[i+1:]
		}
	}
	return nil
}

type reader struct {
	fd     int
	unread []byte
}

// fill reads once more, with room for at least so many bytes.
func (r *reader) fill(room int) bool {
	have := len(r.unread)
	if room = max(room, 4096); cap(r.unread)-have < room {
		r.unread = append(make([]byte, 0, 2*have+room), r.unread...)
	}
	for {
		n, err := syscall.Read(r.fd, r.unread[have:cap(r.unread)])
		if err != syscall.EINTR {
			r.unread = r.unread[:have+max(n, 0)]
			return n > 0
		}
	}
}

// next returns the next bytes, or nil if there are not that many.
func (r *reader) next(size int) []byte {
	for len(r.unread) < size {
		if !r.fill(size - len(r.unread)) {
			return nil
		}
	}
	data := r.unread[:size]
	r.unread = r.unread[size:]
	return data
}

func write(fd int, data []byte) error {
	for len(data) > 0 {
		n, err := syscall.Write(fd, data)
		switch err {
		case nil:
			data = data[n:]
		case syscall.EINTR:
		case syscall.EAGAIN:
			// A parent may hand down a pipe that does not block.
			if err := syscall.SetNonblock(fd, false); err != nil {
				return err
			}
		default:
			return err
		}
	}
	return nil
}

func decimal(n int) string {
	digit := string(rune('0' + n%10))
	if n < 10 {
		return digit
	}
	return decimal(n/10) + digit
}
