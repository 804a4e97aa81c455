package sandbox

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"keyusher/origin"
)

// counted serves a page, and counts the connections made and those still open.
func counted(t *testing.T) (server *httptest.Server, made, open *atomic.Int32) {
	server, made, open = httptest.NewUnstartedServer(say("site")), new(atomic.Int32), new(atomic.Int32)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			made.Add(1)
			open.Add(1)
		case http.StateClosed:
			open.Add(-1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	return server, made, open
}

func TestConnectingAheadIsJudgedAndLeavesNothingOpen(t *testing.T) {
	server, made, open := counted(t)
	unnamed, strays, _ := counted(t)
	site := origin.Of(server.URL)
	b, page := start(t, newLauncher(t, Config{}))
	b.ConnectAhead(origin.Set{site})
	b.Allow(origin.Set{site}, nil)
	b.ConnectAhead(origin.Set{site, origin.Of(unnamed.URL)})
	eventually(t, "the spares", func() bool { return made.Load() == mostSpares })
	wantFailure(t, page, origin.Of(unnamed.URL), "private_address", "does not name")
	if strays.Load() != 0 {
		t.Error("a refused server got a connection")
	}

	server.CloseClientConnections()
	eventually(t, "the server to close them", func() bool { return open.Load() == 0 })
	wantPage(t, page, site, "site")
	b.ConnectAhead(nil)
	b.Restrict(func(Connection) bool { return false })
	eventually(t, "the last connection to close", func() bool { return open.Load() == 0 })
}

func TestSparesWorkWithAServerOfOneThread(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer closeAll(listener)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if _, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
				_, _ = io.WriteString(conn, "HTTP/1.0 200 OK\r\n\r\nsite")
			}
			closeAll(conn)
		}
	}()
	site := origin.Of("http://" + listener.Addr().String())
	b, page := start(t, newLauncher(t, Config{}))
	b.Allow(origin.Set{site}, nil)
	b.ConnectAhead(origin.Set{site})
	for range 2 * mostSpares {
		wantPage(t, page, site, "site")
	}
}
