package console

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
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
	"keyusher/internal/config"
	"keyusher/internal/store/audit"
	"keyusher/internal/worker"
)

// counter is a Desk, and its Seat, that counts what reaches it.
type counter struct {
	worker.Desk
	worker.Seat
	calls    atomic.Int32
	released chan struct{}
}

func (c *counter) Call(context.Context, api.Request) api.Reply {
	c.calls.Add(1)
	return api.Reply{OK: true}
}

func (c *counter) TakeOver(context.Context, string) (worker.Seat, error) {
	c.calls.Add(1)
	return c, nil
}

func (c *counter) Picture(context.Context, string) (executor.Picture, error) {
	return executor.Picture{JPEG: []byte("picture")}, nil
}

func (c *counter) Start() executor.Spot           { return executor.Spot{} }
func (c *counter) MayEnrol(executor.Picture) bool { return false }
func (c *counter) Over() <-chan string            { return nil }
func (c *counter) Release()                       { close(c.released) }

type bench struct {
	*testing.T
	*Console
	counter *counter
	routes  http.Handler
}

func start(t *testing.T, settings config.Console) *bench {
	b := &bench{T: t, counter: &counter{released: make(chan struct{})}}
	var err error
	b.Console, err = Start(Options{Config: settings, Desk: b.counter, Listen: func(_, _, _ string, h http.Handler) (string, error) {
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
		b := start(t, config.Console{})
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
	b := start(t, config.Console{URL: "https://console.example"})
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
	b := start(t, config.Console{})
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
		for r.Kind == "" || r.Kind == "seated" {
			if err := wsjson.Read(t.Context(), conn, &r); err != nil {
				t.Fatal(err)
			}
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
			b := start(t, config.Console{})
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
			_ = wsjson.Read(t.Context(), conn, &report{})
			if answersPings {
				conn.CloseRead(t.Context())
			}
			if <-b.counter.released; time.Since(began) > want || time.Since(began) <= want/2 {
				t.Errorf("the seat was held for %s on the test's clock, want %s", time.Since(began), want)
			}
		})
	}
}

func TestPagesOfALongTrailHaveEachActionOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit")
	trail, err := audit.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = trail.Close() }()
	const clicks = 160
	for i := range clicks {
		click := audit.Event{Kind: audit.Action, Session: fmt.Sprint("s", i%2), Op: "click", Detail: fmt.Sprintf("%1000d", i)}
		used, view := click, click
		used.Kind, used.Element, view.Op = audit.Used, fmt.Sprintf("button No.%d.", i), "view"
		for _, event := range []audit.Event{click, used, view, view} {
			if err := trail.Write(event); err != nil {
				t.Fatal(err)
			}
		}
	}
	for asked, want := range map[string]int{"": clicks, "show=all": 3 * clicks, "session=s1": clicks / 2, "find=no.7.+BUTTON": 1, "show=refusals": 0} {
		query, _ := url.ParseQuery(asked)
		got, last := 0, int64(math.MaxInt64)
		for more := true; more; {
			page, err := readTrail(path, query)
			if err != nil || len(page.Records) > recordsOnPage {
				t.Fatalf("%s: %d records, %v", asked, len(page.Records), err)
			}
			for _, r := range page.Records {
				if r.Seq >= last || r.Op == "click" && r.Element == "" {
					t.Fatalf("%s: record %d (%s) follows %d", asked, r.Seq, r.Kind, last)
				}
				got, last = got+1, r.Seq
			}
			query.Set("from", fmt.Sprint(page.Older))
			more = page.Older > 0
		}
		if got != want {
			t.Errorf("%s: got %d records, want %d", asked, got, want)
		}
	}
}

func TestPicturesAndPasswordsNeedTheSignIn(t *testing.T) {
	b := start(t, config.Console{})
	b.want(401, local+"password", b.ticket(), `{"name": "shop", "password": "new"}`)
	for pass, want := range map[string]int{"": 401, b.ticket(): 401, b.passes.issue(signIn): 200} {
		r, w := httptest.NewRequest(http.MethodGet, local+"picture?session=s1", nil), httptest.NewRecorder()
		r.Header.Set("Authorization", "Bearer "+pass)
		if b.routes.ServeHTTP(w, r); w.Code != want || strings.Contains(w.Body.String(), "jpeg") != (want == 200) {
			t.Errorf("got %d, want %d: %s", w.Code, want, w.Body)
		}
	}
}

func TestAConsoleThatIsOffGivesNoLink(t *testing.T) {
	if link, err := start(t, config.Console{Off: true}).Link(); err == nil {
		t.Errorf("a console that is off gave the link %s", link)
	}
}

func TestAPortThatWasTakenIsReplaced(t *testing.T) {
	free, taken := 7000, ""
	options := Options{PortFile: filepath.Join(t.TempDir(), "port"), Listen: func(address, _, _ string, _ http.Handler) (string, error) {
		switch address {
		case taken:
			return "", net.ErrClosed
		case "127.0.0.1:0":
			free++
			address = fmt.Sprint("127.0.0.1:", free)
		}
		return "http://" + address, nil
	}}
	for i, want := range []string{"7001", "7001", "7002", "7002"} {
		if c, err := Start(options); err != nil || c.URL() != "http://127.0.0.1:"+want {
			t.Errorf("start %d: got %s (%v), want port %s", i+1, c.URL(), err, want)
		}
		if i == 1 {
			taken = "127.0.0.1:7001"
		}
	}
}
