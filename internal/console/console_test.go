package console

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"keyusher/executor"
	"keyusher/internal/api"
	"keyusher/internal/audit"
)

// counter is a Desk, and its Seat, that counts what reaches it.
type counter struct {
	Seat
	calls    atomic.Int32
	released chan struct{}
}

func (c *counter) Call(context.Context, api.Request) api.Reply {
	c.calls.Add(1)
	return api.Reply{OK: true}
}

func (c *counter) TakeOver(context.Context, string) (Seat, error) {
	c.calls.Add(1)
	return c, nil
}

func (c *counter) Picture(context.Context) (executor.Picture, error) {
	return executor.Picture{JPEG: []byte("picture")}, nil
}

func (c *counter) Over() <-chan string { return nil }
func (c *counter) Release()            { close(c.released) }

type bench struct {
	*testing.T
	*Console
	counter *counter
	routes  http.Handler
}

func start(t *testing.T, config Config) *bench {
	b := &bench{T: t, counter: &counter{released: make(chan struct{})}}
	var err error
	b.Console, err = Start(Options{Config: config, Desk: b.counter, Listen: func(_, _, _ string, h http.Handler) (string, error) {
		b.routes = h
		return "http://127.0.0.1:7421", nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *bench) ticket() string {
	link, _ := b.Link()
	_, ticket, _ := strings.Cut(link, "/#")
	return ticket
}

// want posts a request, with headers as pairs, and checks its status.
func (b *bench) want(status int, address, pass, body string, headers ...string) (reply api.Reply) {
	b.Helper()
	r, w := httptest.NewRequest(http.MethodPost, address, strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer "+pass)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	b.routes.ServeHTTP(w, r)
	if w.Code != status || w.Header().Get("Set-Cookie") != "" || w.Header().Get("Content-Security-Policy") != policy {
		b.Errorf("%s %v: got %d, want %d: %v %s", address, headers, w.Code, status, w.Header(), w.Body)
	}
	_ = json.Unmarshal(w.Body.Bytes(), &reply) // some refusals are plain text
	return reply
}

const (
	local   = "http://127.0.0.1:7421/api/"
	approve = `{"op": "approve"}`
)

func TestPassesEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := start(t, Config{})
		used, late := b.ticket(), b.ticket()
		b.want(401, local+"call", used, approve)
		pass := b.want(200, local+"sign-in", used, "").Token
		left := b.want(200, local+"sign-in", b.ticket(), "").Token
		b.want(200, local+"sign-out", left, "")
		b.want(401, local+"call", left, approve)
		for _, ticket := range []string{used, pass, ""} {
			b.want(401, local+"sign-in", ticket, "")
		}
		time.Sleep(6 * time.Minute)
		b.want(401, local+"sign-in", late, "")
		b.want(200, local+"call", pass, approve)
		time.Sleep(12 * time.Hour)
		b.want(401, local+"call", pass, approve)
		if calls := b.counter.calls.Load(); calls != 1 {
			t.Errorf("%d calls reached the worker, want 1", calls)
		}
	})
}

func TestOnlyItsOwnPageIsHeard(t *testing.T) {
	b := start(t, Config{URL: "https://console.example"})
	pass := b.passes.issue(signIn)
	b.want(403, "http://rebound.example:7421/api/call", pass, approve)
	b.want(403, local+"call", pass, approve, "Sec-Fetch-Site", "same-site")
	b.want(403, local+"call", pass, approve, "Origin", "http://127.0.0.1:8080")
	b.want(400, local+"call", pass, `{"op": "capture"}`)
	b.want(400, local+"call", pass, `{"op": "code", "code": "`+strings.Repeat("1", maxMessage)+`"}`)
	if b.counter.calls.Load() != 0 {
		t.Error("a refused request reached the worker")
	}
	b.want(200, "http://console.example/api/call", pass, approve, "Sec-Fetch-Site", "same-origin")
}

func TestSeat(t *testing.T) {
	b := start(t, Config{})
	server := httptest.NewServer(b.routes)
	defer server.Close()
	dial := func(origin string) (*websocket.Conn, error) {
		conn, _, err := websocket.Dial(t.Context(), server.URL+"/api/seat", &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}})
		return conn, err
	}
	look := func(pass string) (conn *websocket.Conn, r report) {
		conn, err := dial(server.URL)
		if err != nil {
			t.Fatal(err)
		}
		_ = wsjson.Write(t.Context(), conn, order{Kind: "take", Pass: pass})
		_ = wsjson.Write(t.Context(), conn, order{Kind: "look"})
		if err := wsjson.Read(t.Context(), conn, &r); err != nil {
			t.Fatal(err)
		}
		return conn, r
	}
	if _, err := dial("http://127.0.0.1:1"); err == nil {
		t.Error("a page of another port got a connection")
	}
	conn, r := look(b.ticket())
	if _ = conn.CloseNow(); r.Kind != "over" || b.counter.calls.Load() != 0 {
		t.Errorf("with no sign-in: %+v", r)
	}
	conn, r = look(b.passes.issue(signIn))
	if _ = conn.CloseNow(); string(r.JPEG) != "picture" {
		t.Fatalf("signed in: %+v", r)
	}
	<-b.counter.released
}

// oneLine is a listener that has a single connection.
type oneLine struct {
	net.Listener
	conn net.Conn
}

func (l *oneLine) Accept() (conn net.Conn, err error) {
	if conn, l.conn = l.conn, nil; conn == nil {
		err = net.ErrClosed
	}
	return conn, err
}

func (l *oneLine) Close() error { return nil }

func TestSeatOfAnAbsentOwnerEnds(t *testing.T) {
	for answersPings, want := range map[bool]time.Duration{false: 2 * heartbeat, true: longestPause} {
		synctest.Test(t, func(t *testing.T) {
			b := start(t, Config{})
			near, far := net.Pipe()
			_ = (&http.Server{Handler: b.routes}).Serve(&oneLine{conn: far}) // it returns once it has the connection
			client := &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return near, nil }}}
			conn, _, err := websocket.Dial(t.Context(), local+"seat", &websocket.DialOptions{HTTPClient: client})
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = conn.CloseNow() }()
			began := time.Now()
			_ = wsjson.Write(t.Context(), conn, order{Kind: "take", Pass: b.passes.issue(signIn)})
			if answersPings {
				conn.CloseRead(t.Context())
			}
			if <-b.counter.released; time.Since(began) > want || time.Since(began) <= want/2 {
				t.Errorf("the seat was held for %s on the test's clock, want %s", time.Since(began), want)
			}
		})
	}
}

func TestSettings(t *testing.T) {
	for config, valid := range map[Config]bool{
		{}:                                true,
		{Address: "[::1]:7421"}:           true,
		{Address: "7421"}:                 false,
		{Address: "10.0.0.5:7421"}:        false,
		{URL: "https://console.example"}:  true,
		{URL: "http://localhost:9000"}:    true,
		{URL: "http://console.example"}:   false,
		{CertFile: "c"}:                   false,
		{Off: true, Address: "0.0.0.0:1"}: true,

		{Address: "10.0.0.5:7421", CertFile: "c", KeyFile: "k"}:                         true,
		{Address: ":7421", CertFile: "c", KeyFile: "k"}:                                 false,
		{Address: ":7421", CertFile: "c", KeyFile: "k", URL: "https://console.example"}: true,
	} {
		if err := config.Validate(); (err == nil) != valid {
			t.Errorf("%+v: %v", config, err)
		}
	}
	if link, err := start(t, Config{Off: true}).Link(); err == nil {
		t.Errorf("a console that is off gave the link %s", link)
	}
}

func TestLatestRecordsOfALongTrail(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit")
	trail, err := audit.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = trail.Close() }()
	const written = 300
	for i := range written {
		if err := trail.Write(audit.Event{Kind: audit.Action, Detail: fmt.Sprintf("%400d", i)}); err != nil {
			t.Fatal(err)
		}
	}
	records, err := latestRecords(path)
	if err != nil || len(records) != shownRecords || records[0].Seq != written {
		t.Errorf("got %d records, %v", len(records), err)
	}
}
