package sandbox

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"time"

	"keyusher/origin"
)

const (
	// mostSpares is how many connections Chrome opens to one host.
	mostSpares = 6
	// spareLife is under the time after which servers close a silent connection.
	spareLife = 3 * time.Second
	// spareGap keeps spares in their order. A server with one thread answers no
	// connection before it has answered the earlier ones.
	spareGap = time.Millisecond
)

// ConnectAhead opens connections to these origins before the browser asks for
// them, and replaces those that it takes. They are judged like any other, and
// nothing is sent on them. A later call replaces the set.
func (b *Browser) ConnectAhead(to origin.Set) {
	p := b.proxy
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, line := range p.ahead {
		for _, s := range line.spares {
			s.cancel()
		}
	}
	p.ahead = map[origin.Origin]*spareLine{}
	for _, o := range to {
		if p.ahead[o] == nil && p.grant != nil && !p.network.forwards(o) {
			p.ahead[o] = &spareLine{}
			p.topUp(o, p.ahead[o], 1)
		}
	}
}

// spareLine is one origin's spares, the oldest first.
type spareLine struct {
	spares   []*spare
	taken    int
	lastDial time.Time
}

// spare is a tunnel that has no browser's end yet.
type spare struct {
	*tunnel
	claim  chan struct{} // closed by the tunnel that wants it
	handed chan net.Conn // then gives the connection, or is closed if it is no good
	err    error         // why it did not connect, once handed is closed
}

// topUp fills a line. The caller holds the lock.
func (p *proxy) topUp(to origin.Origin, line *spareLine, least int) {
	want := mostSpares
	if to.Secure() {
		// HTTP/2 needs one connection, so only a second shows that more will be wanted.
		want = min(max(least, line.taken-1), mostSpares)
	}
	for len(line.spares) < want && p.ctx.Err() == nil {
		s := &spare{tunnel: &tunnel{proxy: p, origin: to, grant: p.grant}, claim: make(chan struct{}), handed: make(chan net.Conn, 1)}
		s.ctx, s.cancel = context.WithCancel(p.ctx)
		delay := max(0, time.Until(line.lastDial.Add(spareGap)))
		line.spares, line.lastDial = append(line.spares, s), time.Now().Add(delay)
		p.running.Go(func() { s.keep(delay) })
	}
}

// keep connects, and holds the connection until it is claimed, too old or closed.
func (s *spare) keep(delay time.Duration) {
	defer close(s.handed)
	select {
	case <-time.After(delay):
	case <-s.ctx.Done():
		return
	}
	conn, err := s.dial()
	if s.err = err; err != nil {
		s.cancel()
		return
	}
	spoke := make(chan error, 1)
	go func() {
		_, err := conn.Read(make([]byte, 1))
		spoke <- err
	}()
	select {
	case <-s.claim:
		_ = conn.SetReadDeadline(time.Now())
		if errors.Is(<-spoke, os.ErrDeadlineExceeded) && conn.SetReadDeadline(time.Time{}) == nil {
			s.handed <- conn
			return
		}
	case <-spoke:
	case <-time.After(spareLife):
	}
	s.cancel()
}

// connect returns a connection to the site that closes with the tunnel.
func (t *tunnel) connect() (net.Conn, error) {
	s := t.nextSpare()
	if s == nil {
		return t.dial()
	}
	context.AfterFunc(t.ctx, s.cancel)
	close(s.claim)
	conn := <-s.handed
	if s.mustBeTLS.Load() {
		t.mustBeTLS.Store(true)
	}
	if conn == nil && s.err == nil {
		return t.dial()
	}
	return conn, s.err
}

func (t *tunnel) nextSpare() *spare {
	t.mu.Lock()
	defer t.mu.Unlock()
	line := t.ahead[t.origin]
	if line == nil {
		return nil
	}
	line.spares = slices.DeleteFunc(line.spares, func(s *spare) bool { return s.ctx.Err() != nil || s.grant != t.grant })
	t.topUp(t.origin, line, 1)
	if len(line.spares) == 0 {
		return nil
	}
	s := line.spares[0]
	line.spares, line.taken = line.spares[1:], line.taken+1
	t.topUp(t.origin, line, 0)
	return s
}
