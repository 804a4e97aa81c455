package executor_test

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"keyusher/executor"
	"keyusher/executor/internal/act"
	"keyusher/origin"
	"keyusher/testpages/flows"
)

// shop is a site whose form has a token for each visitor, and which records what it is asked.
type shop struct {
	*httptest.Server
	t    *testing.T
	run  *flows.Run // for its account
	pool *executor.Pool
	mux  *http.ServeMux
	// onForm and onHome are added to those pages.
	onForm, onHome string
	tokenLife      int // in seconds, or 0 for the browser's

	down  atomic.Bool
	mu    sync.Mutex
	asked []*http.Request
}

func newShop(t *testing.T, config executor.PoolConfig) *shop {
	s := &shop{t: t, run: serve(t, flows.Plain(nil)), mux: http.NewServeMux()}
	s.Server = s.host()
	s.run.App, config.Size = origin.Of(s.URL), -1
	s.pool = newPool(launcher, config)
	t.Cleanup(s.pool.Close)
	s.mux.HandleFunc("GET /form", func(w http.ResponseWriter, _ *http.Request) {
		if s.down.Load() {
			http.Error(w, "Service unavailable", http.StatusServiceUnavailable)
			return
		}
		token := rand.Text()
		http.SetCookie(w, &http.Cookie{Name: "csrf", Value: token, MaxAge: s.tokenLife})
		_, _ = fmt.Fprintf(w, `<!doctype html><h1>Sign in</h1><form method=post action=/form><input type=hidden name=csrf value=%s>
			<input name=user autocomplete=username><input name=password type=password><button>Sign in</button></form>%s`, token, s.onForm)
	})
	s.mux.HandleFunc("POST /form", func(w http.ResponseWriter, r *http.Request) {
		token, err := r.Cookie("csrf")
		if s.down.Load() || err != nil || token.Value != r.FormValue("csrf") || r.FormValue("password") != s.run.Password {
			http.Error(w, "Service unavailable", http.StatusServiceUnavailable)
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "session", Value: s.run.Session, HttpOnly: true})
		http.Redirect(w, r, "/home", http.StatusSeeOther)
	})
	s.mux.HandleFunc("/home", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><h1>Orders</h1><a href=/logout>Sign out</a>%s`, s.onHome)
	})
	return s
}

// host serves the shop at one more origin.
func (s *shop) host() *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.asked = append(s.asked, r.Clone(r.Context()))
		s.mu.Unlock()
		s.mux.ServeHTTP(w, r)
	}))
	s.t.Cleanup(server.Close)
	return server
}

func (s *shop) requests() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.asked)
}

// count takes a method and a path.
func (s *shop) count(request string) int {
	return len(slices.DeleteFunc(s.requests(), func(r *http.Request) bool { return r.Method+" "+r.URL.Path != request }))
}

func awaitTrue(t *testing.T, what string, done func() bool) {
	t.Helper()
	// Well under the minute after which a waiting browser goes by itself.
	for deadline := time.Now().Add(45 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

func (s *shop) await(request string, count int) {
	s.t.Helper()
	awaitTrue(s.t, request, func() bool { return s.count(request) >= count })
}

func (s *shop) open(series string, changes ...func(*executor.Job)) *agent {
	job := s.run.Job()
	job.URL, job.Series = s.URL+"/form", series
	for _, change := range changes {
		change(&job)
	}
	return openIn(s.t, s.pool, s.run, job)
}

// login returns once the login's files are kept. No browser then waits.
func (s *shop) login(series string, changes ...func(*executor.Job)) *agent {
	s.t.Helper()
	kept := make(chan struct{})
	a := s.open(series, append(changes, func(job *executor.Job) {
		job.MayWait = func() bool { close(kept); return false }
	})...)
	a.mustLogin(executor.LoggedIn)
	select {
	case <-kept:
	case <-time.After(hung):
		s.t.Fatal("the login's files are never kept")
	}
	return a
}

// script serves one that writes its name and the release into the page, and counts its downloads.
func (s *shop) script(name string, release *atomic.Int32, comment func(*http.Request) string, headers ...string) (tag string, downloads *atomic.Int32) {
	downloads = new(atomic.Int32)
	s.mux.HandleFunc("/"+name+".js", func(w http.ResponseWriter, r *http.Request) {
		for _, line := range headers {
			name, value, _ := strings.Cut(strings.ReplaceAll(line, "RELEASE", fmt.Sprint(release.Load())), ": ")
			w.Header().Add(name, value)
		}
		if tag := w.Header().Get("ETag"); tag != "" && tag == r.Header.Get("If-None-Match") {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		downloads.Add(1)
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		_, _ = fmt.Fprintf(w, "document.body.append(' %s→%d '); // %s", name, release.Load(), comment(r))
	})
	return "<script src=/" + name + ".js></script>", downloads
}

func noComment(*http.Request) string { return "" }

const forAnHour = "Cache-Control: max-age=3600"

func TestNothingPersonalSecretOrStaleIsServed(t *testing.T) {
	t.Parallel()
	s := newShop(t, executor.PoolConfig{CacheMiB: 8, Waiting: 1})
	var release atomic.Int32
	cases := map[string]struct {
		headers   []string
		comment   func(*http.Request) string
		downloads int32 // in three logins, of which the last follows a new release
	}{
		"public":    {[]string{forAnHour}, noComment, 1},
		"key-like":  {[]string{forAnHour}, func(*http.Request) string { return "API key: 7Hq2LmZx9Vb4Nc8Rt1Wy5Ud3Ks6Pf0Ga" }, 1},
		"confirmed": {[]string{"Cache-Control: no-cache", `ETag: "RELEASE"`}, noComment, 2},
		"varying":   {[]string{forAnHour, "Vary: Cookie"}, noComment, 3},
		"aged":      {[]string{forAnHour, "Age: 3600"}, noComment, 3},
		"private":   {[]string{forAnHour + ", private"}, noComment, 3},
		"unstored":  {[]string{forAnHour + ", no-store"}, noComment, 3},
		"setting":   {[]string{forAnHour, "Set-Cookie: seen=1"}, noComment, 3},
		"password":  {[]string{forAnHour}, func(*http.Request) string { return s.run.Password }, 3},
		"session":   {[]string{forAnHour}, func(*http.Request) string { return s.run.Session }, 3},
		"cookies":   {[]string{forAnHour}, func(r *http.Request) string { return r.Header.Get("Cookie") }, 3},
	}
	downloads := map[string]*atomic.Int32{}
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		var tag string
		tag, downloads[name] = s.script(name, &release, cases[name].comment, cases[name].headers...)
		s.onHome += tag
	}
	s.login("shop").session.Close()
	s.login("shop").sees("public→0", "confirmed→0").session.Close()
	release.Add(1)
	last := s.login("shop")
	for name, c := range cases {
		last.sees(fmt.Sprintf("%s→%d", name, min(1, c.downloads-1)))
		if got := downloads[name].Load(); got != c.downloads {
			t.Errorf("the %s script was downloaded %d times, want %d", name, got, c.downloads)
		}
	}
}

func TestFilesStayWithTheirSeriesAndItsLogin(t *testing.T) {
	t.Parallel()
	s := newShop(t, executor.PoolConfig{CacheMiB: 8, Waiting: 1})
	var release atomic.Int32
	stranger := s.host()
	reach := func(job *executor.Job) { job.Reach = origin.Set{origin.Of(stranger.URL)} }
	early, _ := s.script("early", &release, noComment, forAnHour)
	late, _ := s.script("late", &release, noComment, forAnHour)
	s.onForm, s.onHome = early, early
	s.mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><body>"+strings.ReplaceAll(early+late, "src=", "src="+s.URL))
	})
	visit := func(at *httptest.Server) action { return action{Verb: act.Open, URL: at.URL + "/page"} }

	s.login("shop", reach).do(visit(s.Server)).sees("late→0").session.Close()
	release.Add(1)
	a := s.login("shop", reach).sees("early→0").do(visit(s.Server)).sees("early→0", "late→1")
	a.do(visit(stranger)).sees("early→1").session.Close()
	s.login("other", reach).sees("early→1").session.Close()
	s.login("shop").sees("early→1").session.Close()

	s.mux.HandleFunc("/closed", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, "<!doctype html><h1>Service unavailable</h1>"+early)
	})
	before := s.count("GET /early.js")
	if verdict, _ := s.open("failing", func(job *executor.Job) { job.URL = s.URL + "/closed" }).login(); verdict.Outcome == executor.LoggedIn {
		t.Fatal("logged in with no form")
	}
	s.await("GET /early.js", before+1)
	release.Add(1)
	s.login("failing").sees("early→2")
}

func mayWait(job *executor.Job) { job.MayWait = func() bool { return true } }

func TestBrowserWaitsAtTheFormForItsSeriesAlone(t *testing.T) {
	t.Parallel()
	s := newShop(t, executor.PoolConfig{Waiting: 1})
	s.onForm = "<script>fetch('/drawn')</script>"
	s.open("shop", mayWait).mustLogin(executor.LoggedIn)
	s.await("GET /drawn", 2)
	waiting := s.requests()[len(s.requests())-1].Header.Get("Cookie")
	if ledger := s.run.Vault.Ledger(); ledger.Reads != 1 || strings.Contains(waiting, s.run.Session) {
		t.Errorf("the browser that waits has the cookies %q, and the vault says %+v", waiting, ledger)
	}
	usesIt := func(a *agent) bool {
		a.mustLogin(executor.LoggedIn)
		a.session.Close()
		return slices.ContainsFunc(s.requests(), func(r *http.Request) bool { return r.Method == http.MethodPost && r.Header.Get("Cookie") == waiting })
	}
	elsewhere := func(job *executor.Job) { job.Reach = nil }
	if usesIt(s.open("other", mayWait)) || usesIt(s.open("shop")) || usesIt(s.open("shop", mayWait, elsewhere)) {
		t.Error("the browser went to another series, or to a job that may have none")
	}
}

func TestLoginStartsAtTheWaitingForm(t *testing.T) {
	t.Parallel()
	s := newShop(t, executor.PoolConfig{Waiting: 1})
	s.onForm = "<script>fetch('/drawn')</script>"
	for logins := 1; logins <= 3; logins++ {
		a := s.open("shop", mayWait)
		a.mustLogin(executor.LoggedIn)
		a.session.Close()
		s.await("GET /drawn", logins+1)
	}
	if forms, posts := s.count("GET /form"), s.count("POST /form"); forms != 4 || posts != 3 {
		t.Errorf("three logins loaded %d forms and sent %d, want 4 and 3", forms, posts)
	}
}

func TestFormThatHasGoneBadIsNotUsed(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*shop, *agent){
		"its cookie ends": func(s *shop, first *agent) {
			s.tokenLife = 4
			first.mustLogin(executor.LoggedIn)
			s.await("GET /form", 2)
			time.Sleep(4 * time.Second)
		},
		"it did not load": func(s *shop, first *agent) {
			s.mux.HandleFunc("/fail", func(http.ResponseWriter, *http.Request) { s.down.Store(true) })
			s.onHome = "<script src=/fail></script>"
			first.mustLogin(executor.LoggedIn)
			s.await("GET /form", 2)
			time.Sleep(time.Second) // for the answer to reach the browser
			s.down.Store(false)
		},
	} {
		s := newShop(t, executor.PoolConfig{Waiting: 1})
		spoil(s, s.open("shop", mayWait))
		if verdict, err := s.open("shop", mayWait).login(); verdict.Outcome != executor.LoggedIn || s.count("POST /form") != 2 {
			t.Errorf("%s: got %s after %d attempts", name, cmp.Or(string(verdict.Outcome), fmt.Sprint(err)), s.count("POST /form"))
		}
	}
}

func TestPicturesWaitForCodeAndStillLoad(t *testing.T) {
	t.Parallel()
	s := newShop(t, executor.PoolConfig{})
	s.mux.HandleFunc("/slow.js", func(http.ResponseWriter, *http.Request) {
		time.Sleep(200 * time.Millisecond)
		if s.count("GET /picture") > 0 {
			t.Error("a picture shares the line with a script")
		}
	})
	s.onForm = `<script async src=/slow.js></script><img src=/picture>
		<script>document.forms[0].hidden = true; onload = () => document.forms[0].hidden = false</script>`
	s.open("").mustLogin(executor.LoggedIn)
	s.await("GET /picture", 1)
}

// A site may answer any request of a stranger's by deleting the session's cookie.
func TestNoPictureIsOnItsWayBesideALogin(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"form that is there at once": "",
		"form that comes later":      `<script>document.forms[0].hidden = true; setTimeout(() => document.forms[0].hidden = false, 350)</script>`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, executor.PoolConfig{})
			var busy atomic.Int32
			alone := func(next http.Handler) http.HandlerFunc {
				return func(w http.ResponseWriter, r *http.Request) {
					if busy.Add(1) > 1 {
						t.Errorf("%s shares the line with another request", r.URL.Path)
					}
					time.Sleep(500 * time.Millisecond)
					busy.Add(-1)
					next.ServeHTTP(w, r)
				}
			}
			s.mux.Handle("/pixel", alone(http.NotFoundHandler()))
			s.mux.Handle("POST /slowly", alone(http.RedirectHandler("/form", http.StatusTemporaryRedirect)))
			s.onForm = `<img src=/pixel><script>document.forms[0].action = '/slowly'</script>` + script
			s.open("").mustLogin(executor.LoggedIn)
		})
	}
}

func TestWaitingBrowserGivesWayToASession(t *testing.T) {
	t.Parallel()
	s := newShop(t, executor.PoolConfig{Waiting: 4, Sessions: 1})
	var hungUp atomic.Int32
	s.mux.HandleFunc("/alive", func(_ http.ResponseWriter, r *http.Request) {
		<-r.Context().Done()
		hungUp.Add(1)
	})
	s.onForm = "<script>new EventSource('/alive')</script>"
	first := s.open("shop", mayWait)
	first.mustLogin(executor.LoggedIn)
	before := s.count("GET /alive")
	first.session.Close()
	s.await("GET /form", 2)
	s.await("GET /alive", before+1)
	s.open("other")
	awaitTrue(t, "the waiting browser's end", func() bool { return int(hungUp.Load()) == s.count("GET /alive") })
}

func TestSingleSignOnGoesOnFromAWaitingForm(t *testing.T) {
	t.Parallel()
	run := serve(t, flows.Named("OIDC with consent"))
	waiting := newPool(launcher, executor.PoolConfig{Size: -1, Waiting: 1})
	t.Cleanup(waiting.Close)
	job := run.Job()
	job.Series = "ledger"
	mayWait(&job)
	first := openIn(t, waiting, run, job)
	first.mustLogin(executor.LoggedIn)
	run.Expire()
	asked := len(run.Requests("/signin/0"))
	first.session.Close()
	awaitTrue(t, "a browser at the provider's form", func() bool { return len(run.Requests("/signin/0")) > asked })

	second := openIn(t, waiting, run, job)
	second.mustLogin(executor.LoggedIn)
	if len(run.Requests("/authorize")) != 2 {
		t.Error("the login began again")
	}
	second.fails(action{Verb: act.Open, URL: run.Provider.String() + "/account"})
}

func TestAgentsPageIsNotTakenForTheWaitingForm(t *testing.T) {
	t.Parallel()
	s := newShop(t, executor.PoolConfig{Waiting: 1})
	s.mux.HandleFunc("/chosen", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<h1>Sign in</h1><form method=post><input name=user><input name=password type=password><button>Sign in</button></form>`)
	})
	first := s.open("shop", mayWait)
	first.mustLogin(executor.LoggedIn)
	first.session.Close()
	s.await("GET /form", 2)
	s.open("shop", mayWait).do(action{Verb: act.Open, URL: s.URL + "/chosen"}).mustLogin(executor.LoggedIn)
	if s.count("POST /chosen") > 0 {
		t.Error("the agent's page was filled")
	}
}
