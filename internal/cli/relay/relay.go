// Package relay hands an agent's command line to the worker, prints what comes
// back and exits, while the program is still being initialised. Starting the
// worker's libraries would take longer than most calls do.
//
// Go initialises each package as soon as its imports are ready. This one imports
// only syscall, so it runs before os and all that waits for os. Whatever it
// cannot do, such as a call to a remote worker, it leaves to main, which runs
// the same code as the worker would.
package relay

import "syscall"

// Route takes a command line on the agent's socket. The body is the session from
// the environment and then the arguments, each ended by a zero byte. The answer
// is frames: one of the kinds below, a length of four bytes, and the data. Any
// status but 200 says that nothing was done.
const Route = "/cli"

// The kinds of frame. Exit comes last, and holds one byte.
const (
	Exit   = 0
	Stdout = 1
	Stderr = 2
)

// Failure is why a relayed command has to be ended by main.
type Failure int

// The failures. After either, the command must not be run again.
const (
	Cut        Failure = iota + 1 // the connection ended before the answer did
	Unwritable                    // standard output could not be written
)

// Failed is set if the worker was given the command, and its answer was lost.
var Failed Failure

// Run relays this process's command line and exits, or returns if main must go on.
func Run() {
	if getenv("KEYUSHER_URL") != "" || getenv("KEYUSHER_TOKEN") != "" {
		return
	}
	args := arguments()
	if !mayBeAgents(args) {
		return
	}
	conn, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return
	}
	defer func() { _ = syscall.Close(conn) }()
	if syscall.Connect(conn, &syscall.SockaddrUnix{Name: socketPath()}) != nil {
		return
	}
	body := getenv("KEYUSHER_SESSION") + "\x00" + string(args)
	head := "POST " + Route + " HTTP/1.0\r\nContent-Length: " + decimal(len(body)) + "\r\n\r\n"
	if write(conn, []byte(head+body)) == nil {
		Failed = follow(&reader{fd: conn})
	}
}

// follow prints the worker's answer. It returns 0 if the worker did nothing.
func follow(from *reader) Failure {
	const accepted = "HTTP/1.0 200"
	if status := from.next(len(accepted)); status == nil {
		return Cut
	} else if string(status) != accepted {
		return 0
	}
	for last := ""; last != "\r\n\r\n"; {
		b := from.next(1)
		if b == nil {
			return Cut
		}
		last = last[max(0, len(last)-3):] + string(b)
	}
	for {
		head := from.next(5)
		if head == nil {
			return Cut
		}
		kind, size := int(head[0]), int(head[1])<<24|int(head[2])<<16|int(head[3])<<8|int(head[4])
		data := from.next(size)
		if len(data) == 0 {
			return Cut
		}
		if kind == Exit {
			syscall.Exit(int(data[0]))
		}
		// A reader that has left, as head does, is no failure.
		if err := write(kind, data); kind == Stdout && err != nil && err != syscall.EPIPE { //nolint:errorlint // a bare errno
			return Unwritable
		}
	}
}

// mayBeAgents keeps the owner's verbs, and a stray secret, from the socket.
func mayBeAgents(args []byte) bool {
	for start, end := 0, 0; end < len(args); end++ {
		if args[end] != 0 {
			continue
		}
		switch string(args[start:end]) {
		case "login", "sessions", "close", "view", "snapshot", "open", "goto", "navigate", "click", "dblclick", "fill", "type",
			"select", "check", "uncheck", "press", "hover", "focus", "scroll", "back", "forward", "reload", "tab", "tabs",
			"get", "find", "wait", "--session":
			return true
		case "--json":
			start = end + 1
		default:
			return false
		}
	}
	return false
}

// socketPath agrees with api.Home.Socket, which needs package os.
func socketPath() string {
	if path := getenv("KEYUSHER_SOCKET"); path != "" {
		return path
	}
	if home := getenv("KEYUSHER_HOME"); home != "" {
		return home + "/worker.sock"
	}
	return getenv("HOME") + "/.keyusher/worker.sock"
}
