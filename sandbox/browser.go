package sandbox

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"syscall"

	"keyusher/fault"
	"keyusher/origin"
)

// cell is a started browser process, with what the worker holds of its
// surroundings.
type cell struct {
	cmd       *exec.Cmd
	listeners [lanes]net.Listener
	home      string   // the one writable folder, as the browser names it
	files     *os.Root // the same folder, from outside
	measure   func() usage
	release   func() // runs once the process has been waited for
}

// launch is what a cell is started from.
type launch struct {
	program string
	limits  limits
	options options
	pipes   []*os.File // the browser's descriptors 3 and 4
	stderr  *os.File
}

// Browser is one confined Chrome, used for one session.
type Browser struct {
	cell     *cell
	proxy    *proxy
	limits   limits
	options  options
	replies  *os.File
	commands *os.File
	uploads  atomic.Int64
	inUse    atomic.Bool

	life context.Context
	end  context.CancelCauseFunc // a fault as the cause is what Err reports
	done chan struct{}
	exit error // set before done closes, if the browser ended by itself
}

// Start returns a browser on about:blank that can reach nothing until Allow.
// It does not wait for Chrome to be ready, and ctx bounds only the start.
func (l *Launcher) Start(ctx context.Context) (*Browser, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	b := &Browser{proxy: newProxy(l.network), limits: l.limits, done: make(chan struct{})}
	b.life, b.end = context.WithCancelCause(context.Background())
	started := make(chan error)
	go func() {
		// The kernel kills the browser when the thread that started it ends,
		// so that thread is kept for as long as the browser lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		stderr, err := b.start(ctx, l)
		started <- err
		if err == nil {
			b.supervise(stderr)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return b, nil
}

func (b *Browser) start(ctx context.Context, l *Launcher) (stderr *os.File, err error) {
	b.options.Visitor = l.visitor
	if b.options.Pin, err = b.proxy.makeIdentity(); err != nil {
		return nil, startFault(err)
	}
	commandsIn, commands, err1 := os.Pipe()
	replies, repliesOut, err2 := os.Pipe()
	stderr, stderrOut, err3 := os.Pipe()
	defer closeAll(commandsIn, repliesOut, stderrOut)

	confine := startInNamespaces
	if l.isolation != Namespaces {
		confine = startOnHost
	}
	if err = errors.Join(err1, err2, err3); err == nil {
		b.cell, err = confine(ctx, launch{l.program, l.limits, b.options, []*os.File{commandsIn, repliesOut}, stderrOut})
	}
	if err != nil {
		closeAll(commands, replies, stderr)
		return nil, startFault(err)
	}
	b.commands, b.replies = commands, replies
	b.proxy.serve(b.cell.listeners)
	return stderr, nil
}

// supervise waits for the browser to end, for any reason, and clears up.
func (b *Browser) supervise(stderr *os.File) {
	lastWords := make(chan string, 1)
	go func() { lastWords <- b.readStartupLog(stderr) }()
	stop := context.AfterFunc(b.life, func() { _ = b.cell.cmd.Process.Kill() })
	_ = b.cell.cmd.Wait()
	// A browser that was already dying when Destroy was called still has its say.
	state := b.cell.cmd.ProcessState
	byItself := stop() || state != nil && state.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL
	b.proxy.close()
	closeAll(b.cell.files)
	b.cell.release()
	if log := <-lastWords; byItself {
		b.exit = exitFault(state, log)
	}
	b.end(nil)
	close(b.done)
	closeAll(b.commands, stderr)
}

// readStartupLog drains Chrome's log, and keeps only what was written before
// any page was loaded: later lines can quote a page.
func (b *Browser) readStartupLog(stderr io.Reader) string {
	var kept []byte
	chunk := make([]byte, 2048)
	for {
		n, err := stderr.Read(chunk)
		if !b.inUse.Load() && len(kept) < 16<<10 {
			kept = append(kept, chunk[:n]...)
		}
		if err == nil {
			continue
		}
		if b.inUse.Load() {
			return ""
		}
		return string(kept)
	}
}

// Pipe returns the DevTools connection: messages from Chrome, and to it.
func (b *Browser) Pipe() (io.ReadCloser, io.WriteCloser) { return b.replies, b.commands }

// Allow opens the way out: to public addresses, and to private ones for these
// origins alone. Client certificates are offered only to approved origins. A
// later call replaces the sets.
func (b *Browser) Allow(approved, reach origin.Set) {
	if !b.inUse.Swap(true) {
		go b.enforceLimits()
	}
	b.proxy.allow(approved, reach)
}

// Restrict closes the open connections that keep refuses, and refuses new ones
// before any DNS lookup. A new WebSocket that keep refuses unread is read
// instead, and keep is asked about all that it sends. keep is called from many goroutines; nil lifts it.
func (b *Browser) Restrict(keep func(Connection) bool) { b.proxy.restrict(keep) }

// Failure returns why the proxy's last connection to the origin's host and port
// was refused or failed, or nil. The message does not name the host, which a
// page may have chosen.
func (b *Browser) Failure(o origin.Origin) error { return b.proxy.failure(o.HostPort()) }

// Done is closed when the browser has ended and nothing of it is left.
func (b *Browser) Done() <-chan struct{} { return b.done }

// Err returns why the browser ended, once Done is closed; the pipe closes a
// moment before. It is nil when Destroy ended it.
func (b *Browser) Err() error {
	if cause, ok := errors.AsType[*fault.Error](context.Cause(b.life)); ok {
		return cause
	}
	select {
	case <-b.done:
		return b.exit
	default:
		return nil
	}
}

// Destroy returns when no process or file of the browser is left. It may be
// called more than once.
func (b *Browser) Destroy() {
	b.end(nil)
	<-b.done
	closeAll(b.replies)
}
