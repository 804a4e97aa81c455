package sandbox

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/net/websocket"

	"keyusher/origin"
)

// noDNS fails every lookup without a packet, and counts them.
func noDNS(lookups *atomic.Int32) *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		if lookups != nil {
			lookups.Add(1)
		}
		return nil, errors.New("no name server")
	}}
}

// pageAndSocket serves text, and echoes on a WebSocket at /socket.
func pageAndSocket(text string) http.HandlerFunc {
	echo := websocket.Handler(func(c *websocket.Conn) { _, _ = io.Copy(c, c) })
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/socket" {
			echo.ServeHTTP(w, r)
			return
		}
		say(text)(w, r)
	}
}

// openSocket is a script that keeps a socket in window[%[1]q].
const openSocket = `new Promise(done => {
	const s = window[%[1]q] = new WebSocket(%[2]q.replace("http", "ws") + "/socket");
	s.onopen = () => s.send("echo");
	s.onmessage = e => done(e.data);
	s.ended = new Promise(end => s.onclose = () => { done("closed"); end("closed") });
})`

const tryFetch = `fetch(%q, {mode: "no-cors", cache: "no-store"}).then(() => "sent", () => "stopped")`

func TestPrivateAddressesAreOnlyThoseNamed(t *testing.T) {
	var strays atomic.Int32
	site, cdn, gone := serve(t, say("site")), serve(t, say("cdn")), serve(t, nil)
	other := httptest.NewUnstartedServer(say("other"))
	other.Config.ConnState = func(net.Conn, http.ConnState) { strays.Add(1) }
	other.Start()
	defer other.Close()
	l := newLauncher(t, Config{Hosts: onLoopback("App.Example.Test", "cdn.example.test")})
	b, page := start(t, l)
	app, local, unknown := named(site, "app.example.test"), named(site, "dev.localhost"), named(site, "unknown.example.test")

	wantFailure(t, page, app, "unreachable", "no network")
	b.Allow(origin.Set{app, local, unknown, origin.Of(gone.URL), origin.Of(other.URL)}, origin.Set{origin.Of(cdn.URL)})
	wantPage(t, page, app, "site")
	check(t, b.Failure(app))
	wantScript(t, page, "sent", tryFetch, cdn.URL)
	wantPage(t, page, local, "site")
	wantPage(t, page, origin.Of(cdn.URL), "cdn")
	for _, host := range []string{"app.example.test", "cdn.example.test", "localhost"} {
		wantFailure(t, page, named(other, host), "private_address", "does not name")
	}
	wantFailure(t, page, origin.Of(site.URL), "private_address", "does not name")
	wantFailure(t, page, unknown, "unreachable", "DNS")
	gone.Close()
	wantFailure(t, page, origin.Of(gone.URL), "unreachable", "refused")

	l.Forbid(addrPort(other.Listener.Addr()))
	wantFailure(t, page, origin.Of(other.URL), "private_address", "worker's own")
	if strays.Load() != 0 {
		t.Error("a refused server got a connection")
	}
}

func TestRestrictCutsAndRefuses(t *testing.T) {
	own, third := origin.Of(serve(t, pageAndSocket("own")).URL), origin.Of(serve(t, pageAndSocket("third")).URL)
	l := newLauncher(t, Config{})
	var lookups atomic.Int32
	l.network.resolver = noDNS(&lookups)
	b, page := start(t, l)
	b.Allow(origin.Set{own}, origin.Set{third})
	wantPage(t, page, own, "own")
	wantScript(t, page, "echo", openSocket, "own", own)
	wantScript(t, page, "echo", openSocket, "third", third)

	b.Restrict(func(c Connection) bool {
		return !strings.Contains(c.Host+c.Sent, "hunter2") && (!c.Unread || net.JoinHostPort(c.Host, c.Port) == own.HostPort())
	})
	wantScript(t, page, "closed", "third.ended")
	wantScript(t, page, "echo", openSocket, "third", third)
	wantScript(t, page, "still", `new Promise(done => { own.onmessage = e => done(e.data); own.send("still") })`)
	wantScript(t, page, "sent", tryFetch, third)
	wantScript(t, page, "stopped", tryFetch, "https://hunter2.example.test")
	if lookups.Load() != 0 {
		t.Error("a refused name was looked up")
	}

	b.Restrict(nil)
	wantScript(t, page, "echo", openSocket, "third", third)
}

// With no network namespace, only Chrome's flags keep its packets from the server.
func TestWebRTCAndQUICSendNoPacket(t *testing.T) {
	for _, isolation := range []Isolation{Namespaces, Container} {
		udp := must(net.ListenPacket("udp4", "127.0.0.1:0"))
		defer closeAll(udp)
		site := origin.Of(serve(t, say("site")).URL)
		b, page := start(t, newLauncher(t, Config{Isolation: isolation}))
		b.Allow(origin.Set{site}, nil)
		wantPage(t, page, site, "site")
		wantScript(t, page, "", `new Promise(done => {
			const found = [], peer = new RTCPeerConnection({iceServers: [{urls: "stun:%s"}]});
			peer.onicecandidate = e => e.candidate && found.push(e.candidate.candidate);
			setTimeout(() => done(found.join()), 400); // with no network, gathering never ends
			peer.createDataChannel("");
			peer.setLocalDescription();
		})`, udp.LocalAddr())
		wantScript(t, page, "stopped", `new WebTransport("https://%s").ready.then(() => "sent", () => "stopped")`, udp.LocalAddr())

		must(udp.WriteTo([]byte("last"), udp.LocalAddr()))
		packet := make([]byte, 2048)
		if n, _, err := udp.ReadFrom(packet); err != nil || string(packet[:n]) != "last" {
			t.Errorf("%s: the browser sent a packet (%v)", isolation, err)
		}
	}
}

func TestForbiddenListeners(t *testing.T) {
	n := &network{own: func() []netip.Addr { return []netip.Addr{netip.MustParseAddr("192.0.2.7")} }}
	n.forbid(netip.MustParseAddrPort("[::]:7000"))
	n.forbid(netip.MustParseAddrPort("[::ffff:127.0.0.1]:7001"))
	for to, want := range map[string]bool{
		"127.0.0.9:7000": true, "[::1]:7000": true, "192.0.2.7:7000": true, "0.0.0.0:7000": true, "192.0.2.8:7000": false,
		"127.0.0.1:7001": true, "0.0.0.0:7001": true, "127.0.0.2:7001": false, "127.0.0.1:7002": false,
	} {
		if got := n.isForbidden(netip.MustParseAddrPort(to)); got != want {
			t.Errorf("%s forbidden: %v", to, got)
		}
	}
}
