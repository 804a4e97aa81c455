package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"keyusher/testpages/apps"
	"keyusher/testpages/flows"
)

// visit logs in, checks whether that took the password, and closes the session.
func (w *worker) visit(name string, passwords *atomic.Int32, want int32, inside string) {
	w.t.Helper()
	before := passwords.Load()
	reply := w.expect("ok", "login", name)
	if sent := passwords.Load() - before; sent != want || strings.Contains(reply.Evidence, "no password was sent") != (want == 0) {
		w.t.Fatalf("the site got %d passwords, want %d; the evidence is %q", sent, want, reply.Evidence)
	}
	w.expect("ok", "wait", "--text", inside)
	w.expect("ok", "close")
}

func TestRememberGitea(t *testing.T) {
	t.Parallel()
	site, w := apps.StartGitea(t), newWorker(t)
	var passwords atomic.Int32
	behind, _ := url.Parse(site.URL)
	proxy := httputil.NewSingleHostReverseProxy(behind)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if request, _ := httputil.DumpRequest(r, true); flows.Leaks(site.Account.Password, string(request)) {
			passwords.Add(1)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	w.add("forge", front.URL, site.Account, "--remember", "1h")
	w.add("brief", front.URL, site.Account, "--remember", "1s")
	w.serve()
	visit := func(name string, want int32) {
		t.Helper()
		w.visit(name, &passwords, want, "Pull Requests")
	}
	visit("forge", 1)
	visit("forge", 0)
	visit("forge", 0)

	w.asOwner("", "vault", "forget", "forge")
	visit("forge", 1)

	// The site ends the session, so what is kept no longer opens it.
	r := &reader{t: t, door: commandLine{w}}
	r.read(r.door.login("forge"))
	r.click(`"Profile and Settings`)
	r.click(`"Sign Out"`)
	w.expect("ok", "wait", "--text", "Sign In")
	w.expect("ok", "close")
	visit("forge", 1)
	visit("forge", 0)

	// Another entry gets nothing of it, and its own lifetime runs out.
	visit("brief", 1)
	<-time.After(2 * time.Second)
	visit("brief", 1)
}

func TestRememberStoredToken(t *testing.T) {
	t.Parallel()
	site := newShop(t)
	var token atomic.Pointer[string]
	token.Store(&site.session)
	site.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		show(w, `<main></main><script>
		async function draw() {
			const me = await fetch("/me", {headers: {Authorization: "Bearer " + localStorage.token}});
			document.querySelector("main").innerHTML = me.ok ? '<a href="/logout">Sign out</a><p>Open invoices ' + localStorage.token :
				'<form><input name=username placeholder=Username><input name=password type=password><button>Sign in</button></form>';
		}
		onsubmit = async (e) => {
			e.preventDefault();
			localStorage.token = await (await fetch("/token", {method: "POST", body: new URLSearchParams(new FormData(e.target))})).text();
			draw();
		};
		draw()</script>`)
	})
	site.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		if site.passwords.Add(1); r.FormValue("password") == site.account.Password {
			_, _ = fmt.Fprint(w, *token.Load())
		}
	})
	site.HandleFunc("GET /me", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+*token.Load() {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	w := site.attend(t, "/", "--remember", "1h")
	for round := range 2 {
		w.visit("shop", &site.passwords, 1, "Open invoices")
		w.visit("shop", &site.passwords, 0, "Open invoices")
		w.secrets[fmt.Sprint("token ", round)] = *token.Swap(new(rand.Text()))
	}
}
