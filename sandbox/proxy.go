package sandbox

import (
	"context"
	"crypto/tls"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"keyusher/fault"
	"keyusher/origin"
)

// Chrome is given one listener for each kind of traffic, which tells the proxy
// the kind without reading any.
const (
	plainLane = iota
	secureLane
	socketLane
	lanes
)

const (
	// maxTunnels is above Chrome's own limits on connections and WebSockets.
	maxTunnels = 1024
	// maxRemembered bounds what is kept about hosts, which a page can invent.
	maxRemembered = 1024
	acceptRetry   = 50 * time.Millisecond
)

// Connection is where the browser is connected, or asks to be.
type Connection struct {
	Host, Port string
	// Unread marks a WebSocket whose messages nobody sees, and Sent is what one that is read is about to send.
	Unread bool
	Sent   string
}

// proxy is one browser's only way out.
type proxy struct {
	network  *network
	identity *tls.Config // with which the proxy stands in for a site's TLS
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup
	once     atomic.Bool // see Browser.SendOnce

	mu           sync.Mutex
	grant        *grant // nil until allow
	keep         func(Connection) bool
	tunnels      map[*tunnel]struct{}
	ahead        map[origin.Origin]*spareLine
	failures     map[string]error
	leftToChrome map[string]bool // hosts that no configured authority vouches for
}

func newProxy(n *network) *proxy {
	p := &proxy{network: n, tunnels: map[*tunnel]struct{}{}, failures: map[string]error{}, leftToChrome: map[string]bool{}}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p
}

func (p *proxy) serve(listeners [lanes]net.Listener) {
	slots := make(chan struct{}, maxTunnels)
	for lane, listener := range listeners {
		p.running.Go(func() { p.accept(listener, lane, slots) })
		p.running.Go(func() {
			<-p.ctx.Done()
			closeAll(listener)
		})
	}
}

func (p *proxy) accept(listener net.Listener, lane int, slots chan struct{}) {
	for {
		conn, err := listener.Accept()
		if err != nil { // closed, or out of descriptors for now
			select {
			case <-p.ctx.Done():
				return
			case <-time.After(acceptRetry):
				continue
			}
		}
		select {
		case slots <- struct{}{}:
			p.running.Go(func() {
				p.handle(conn, lane)
				<-slots
			})
		default:
			closeAll(conn)
		}
	}
}

func (p *proxy) close() {
	// Under the lock, so that no spare is begun after the wait has.
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	p.running.Wait()
}

func (p *proxy) handle(conn net.Conn, lane int) {
	t := &tunnel{proxy: p, browser: conn, lane: lane}
	t.ctx, t.cancel = context.WithCancel(p.ctx)
	defer t.cut()
	context.AfterFunc(t.ctx, func() { closeAll(conn) })
	hostPort, err := readSOCKS(conn)
	if err != nil {
		return
	}
	scheme := "https://"
	if lane == plainLane {
		scheme = "http://"
	}
	if t.origin = origin.Of(scheme + hostPort); t.origin.Opaque() {
		return
	}
	defer p.forget(t)
	if err = p.admit(t); err == nil {
		err = t.run()
	}
	// The reason is recorded before Chrome learns that there is one.
	if err != nil && t.ctx.Err() == nil {
		p.record(t, dialFault(err))
		if !t.answered {
			_ = answerSOCKS(conn, socksRefused)
		}
	}
}

// admit registers the tunnel and reads the rules in one step, so that no tunnel
// slips between a call of restrict and its sweep.
func (p *proxy) admit(t *tunnel) error {
	p.mu.Lock()
	p.tunnels[t] = struct{}{}
	t.grant = p.grant
	keep := p.keep
	p.mu.Unlock()
	if t.grant == nil {
		return fault.New("unreachable", "this browser has no network", "load the page in a session")
	}
	if keep != nil && t.lane == socketLane && !keep(t.connection()) {
		t.read.Store(true)
	}
	if keep != nil && !keep(t.connection()) {
		return fault.New("unreachable", "the connection was stopped because it could carry the password to a third party",
			"if the login needs this host, ask the owner to approve it with --origin")
	}
	return nil
}

func (p *proxy) forget(t *tunnel) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.tunnels, t)
}

func (p *proxy) allow(approved, reach origin.Set) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.grant = &grant{slices.Clone(approved), slices.Clone(reach)}
}

func (p *proxy) restrict(keep func(Connection) bool) {
	p.mu.Lock()
	p.keep = keep
	open := slices.Collect(maps.Keys(p.tunnels))
	p.mu.Unlock()
	for _, t := range open {
		if keep != nil && !keep(t.connection()) {
			t.cut()
		}
	}
}

// record notes how a tunnel's connection went; nil is success.
func (p *proxy) record(t *tunnel, failure error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if failure == nil {
		delete(p.failures, t.origin.HostPort())
		return
	}
	remember(p.failures, t.origin.HostPort(), failure)
}

func (p *proxy) failure(hostPort string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures[hostPort]
}

func remember[V any](known map[string]V, key string, value V) {
	if len(known) >= maxRemembered {
		clear(known)
	}
	known[key] = value
}
