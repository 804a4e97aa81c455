package e2e

import (
	"crypto/ed25519"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"keyusher/internal/api"
	"keyusher/internal/client"
	"keyusher/internal/job"
	"keyusher/testpages/apps"
)

// dispatcher is a key that workers trust.
type dispatcher struct {
	t    *testing.T
	file string
	key  ed25519.PrivateKey
	// trust is the workers' settings for it.
	trust string
}

func newDispatcher(t *testing.T) dispatcher {
	d := dispatcher{t: t, file: filepath.Join(t.TempDir(), "dispatcher.key")}
	public, err := job.CreateKey(d.file)
	if err == nil {
		d.key, err = job.ReadKey(d.file)
	}
	if err != nil {
		t.Fatal(err)
	}
	d.trust = fmt.Sprintf("[dispatchers.main]\nkey = %q\nsecrets = ['team:', 'slow:']\norigins = ['*']\n", public)
	return d
}

func (d dispatcher) signed(text string, err error) string {
	if err != nil {
		d.t.Fatal(err)
	}
	return text
}

func (d dispatcher) job(claims job.Claims) api.Request {
	return api.Request{Op: api.Login, SignedJob: d.signed(job.Sign(d.key, claims))}
}

func (d dispatcher) token() string {
	return d.signed(job.SignDispatcher(d.key, job.ValidFor(time.Hour)))
}

// socket is the worker's agent's socket, as the bearer of a token has it.
func (w *worker) socket(token string) api.Service {
	return client.Socket{Path: w.Socket().Path, Token: token}
}

// resultOf is "ok", or the code of a reply's error.
func resultOf(reply api.Reply) string {
	if reply.Error != nil {
		return reply.Error.Code
	}
	return "ok"
}

func wantResult(t *testing.T, want string, reply api.Reply) api.Reply {
	t.Helper()
	if resultOf(reply) != want || reply.Error != nil && reply.Error.Fix == "" {
		t.Fatalf("want %s, got %v in %.300v", want, reply.Error, reply)
	}
	return reply
}

// countingSite has a login at every path, and counts the attempts at each.
type countingSite struct {
	url     string
	account apps.Account
	// stalled is told of an attempt at /stall, which gets no answer.
	stalled chan struct{}

	mu       sync.Mutex
	attempts map[string]int
}

func startCountingSite(t *testing.T) *countingSite {
	s := &countingSite{account: apps.NewAccount(), stalled: make(chan struct{}, 16), attempts: map[string]int{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *countingSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const form = `<h1>Sign in</h1><form method=post><input name=username><input type=password name=password><button>Sign in</button></form>`
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	page, password := form, r.PostFormValue("password")
	if r.Method == http.MethodPost {
		s.mu.Lock()
		s.attempts[r.URL.Path]++
		s.mu.Unlock()
	}
	switch {
	case r.URL.Path == "/report":
		page = strings.Repeat("<p>"+strings.Repeat("High water came late today. ", 15)+"</p>", 3000) + "<p>The last line</p>"
	case r.Method != http.MethodPost:
	case r.URL.Path == "/stall":
		s.stalled <- struct{}{}
		<-r.Context().Done()
	case password == s.account.Password:
		http.SetCookie(w, &http.Cookie{Name: "session", Value: job.NewID(), HttpOnly: true})
		page = `<h1>Harbour office</h1><a href=/report>Report</a> <a href=/logout>Sign out</a>`
	default:
		page = `<p role=alert>Incorrect username or password.</p>` + form
	}
	_, _ = io.WriteString(w, "<!doctype html><meta charset=utf-8>"+page)
}

func (s *countingSite) wantAttempts(t *testing.T, path string, want int) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.attempts[path] != want {
		t.Fatalf("%s got %d attempts, not %d", path, s.attempts[path], want)
	}
}
