package sandbox

import (
	"bufio"
	"context"
	"io"
	"net"
	"sync/atomic"

	"keyusher/origin"
)

// tunnel is one connection from the browser to one host and port.
type tunnel struct {
	*proxy
	ctx     context.Context
	cancel  context.CancelFunc
	browser net.Conn
	lane    int
	// origin is https for a WebSocket, whose first byte tells if it really is.
	origin    origin.Origin
	grant     *grant
	answered  bool
	mustBeTLS atomic.Bool
	read      atomic.Bool // see socket.go
}

func (t *tunnel) connection() Connection {
	host, port, _ := net.SplitHostPort(t.origin.HostPort())
	return Connection{Host: host, Port: port, Unread: t.lane == socketLane && !t.read.Load()}
}

// cut ends the tunnel. Nothing that the browser writes afterwards is read.
func (t *tunnel) cut() {
	t.cancel()
	closeAll(t.browser)
}

func (t *tunnel) run() error {
	if t.network.forwards(t.origin) {
		return t.network.upstream.forward(t)
	}
	site, err := t.connect()
	if err != nil {
		return err
	}
	standIn := t.mayStandIn()
	mayYetFail := standIn || t.mustBeTLS.Load()
	if !mayYetFail {
		t.record(t, nil)
	}
	if t.accept() != nil {
		return nil
	}
	browser := t.browser
	if mayYetFail {
		const handshakeRecord = 22
		peeked := buffered(browser)
		first, err := peeked.reader.Peek(1)
		browser = peeked
		switch isTLS := err == nil && first[0] == handshakeRecord; {
		case err != nil:
			return nil
		case !isTLS && t.mustBeTLS.Load():
			return privateFault()
		case isTLS && standIn:
			return t.standIn(browser, site)
		}
	}
	_ = t.relay(browser, site)
	return nil
}

// dial makes a new connection to the site, which closes with the tunnel.
func (t *tunnel) dial() (site net.Conn, err error) {
	if via := t.network.upstream; via != nil {
		site, err = via.connect(t)
	} else {
		site, err = t.network.dial(t.ctx, t.origin.HostPort(), t.judge)
	}
	if err == nil {
		context.AfterFunc(t.ctx, func() { closeAll(site) })
	}
	return site, err
}

func (t *tunnel) accept() error {
	t.answered = true
	return answerSOCKS(t.browser, socksGranted)
}

// relay copies both ways until the site's side ends, and returns why it did.
func (t *tunnel) relay(browser, site net.Conn) error {
	if t.read.Load() {
		return t.relayRead(browser, site)
	}
	talk := &exchange{site: site, once: &t.once}
	defer talk.failUnanswered(browser)
	t.running.Go(func() {
		// When only the write fails, the site's answer may still be on its way.
		if readErr := pump(talk, browser); readErr != nil {
			t.cut()
		}
	})
	answer := bufio.NewReader(talk)
	if _, err := answer.Peek(1); err != nil {
		return err
	}
	t.record(t, nil)
	return pump(browser, answer)
}

// pump returns the error of a failed read, or nil after a failed write. io.Copy
// would splice, which holds two more descriptors for each idle direction.
func pump(to io.Writer, from io.Reader) error {
	buf := make([]byte, 16<<10)
	for {
		n, err := from.Read(buf)
		if n > 0 {
			if _, err := to.Write(buf[:n]); err != nil {
				return nil
			}
		}
		if err != nil {
			return err
		}
	}
}

// bufferedConn is a connection that can be read ahead.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func buffered(conn net.Conn) bufferedConn { return bufferedConn{conn, bufio.NewReader(conn)} }

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
