package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"keyusher/fault"
	"keyusher/origin"
)

// roles are what the test binary can be started as, in place of running tests.
var roles = map[string]func(){}

const roleVariable = "SANDBOX_TEST_ROLE"

func TestMain(m *testing.M) {
	Main()
	if role := roles[os.Getenv(roleVariable)]; role != nil {
		role()
		return
	}
	goleak.VerifyTestMain(m)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newLauncher returns a Launcher that asks no name server.
func newLauncher(t testing.TB, cfg Config) *Launcher {
	t.Helper()
	cfg.Browser = cmp.Or(cfg.Browser, os.Getenv("KEYUSHER_BROWSER"))
	l, err := New(cfg)
	check(t, err)
	l.network.resolver = noDNS(nil)
	return l
}

func start(t testing.TB, l *Launcher) (*Browser, *tab) {
	t.Helper()
	b, err := l.Start(t.Context())
	check(t, err)
	t.Cleanup(b.Destroy)
	stuck := time.AfterFunc(2*time.Minute, b.Destroy)
	t.Cleanup(func() { stuck.Stop() })
	page, err := openTab(b)
	check(t, err)
	return b, page
}

func serve(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func say(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, text)
	}
}

// named returns a test server's origin under another host name.
func named(server *httptest.Server, host string) origin.Origin {
	return origin.Of(strings.Replace(server.URL, "127.0.0.1", host, 1))
}

func onLoopback(names ...string) map[string]string {
	hosts := map[string]string{}
	for _, name := range names {
		hosts[name] = "127.0.0.1"
	}
	return hosts
}

func wantPage(t testing.TB, page *tab, o origin.Origin, want string) {
	t.Helper()
	if text, err := page.visit(o.String()); err != nil || text != want {
		t.Errorf("%s shows %q, want %q (Chrome: %v, proxy: %v)", o, text, want, err, page.browser.Failure(o))
	}
}

// wantFailure checks that Chrome gets a network error, and that the proxy knows why.
func wantFailure(t testing.TB, page *tab, o origin.Origin, code, words string) {
	t.Helper()
	if text, err := page.visit(o.String()); err == nil || !strings.HasPrefix(err.Error(), "net::ERR_") {
		t.Errorf("%s shows %q (%v), want a network error", o, text, err)
	}
	wantFault(t, page.browser.Failure(o), code, words)
}

func wantFault(t testing.TB, err error, code, words string) {
	t.Helper()
	got, ok := errors.AsType[*fault.Error](err)
	if !ok || got.Code != code || !strings.Contains(got.Message, words) || got.Fix == "" {
		t.Errorf("got %v, want %s with %q and a fix", err, code, words)
	}
}

func wantScript(t testing.TB, page *tab, want, format string, args ...any) {
	t.Helper()
	script := fmt.Sprintf(format, args...)
	if got, err := page.evaluate(script); err != nil || got != want {
		t.Errorf("%s gives %q (%v), want %q", script, got, err, want)
	}
}

// eventually waits for what another process does.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened:", what)
		}
	}
}
