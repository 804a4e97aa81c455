package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"keyusher/testpages/apps"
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

func TestRememberStoredToken(t *testing.T) {
	t.Parallel()
	site := newShop(t)
	var token atomic.Pointer[string]
	token.Store(&site.Session)
	site.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		apps.Show(w, `<main></main><script>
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
		if site.Passwords.Add(1); r.FormValue("password") == site.Account.Password {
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
		w.visit("shop", &site.Passwords, 1, "Open invoices")
		w.visit("shop", &site.Passwords, 0, "Open invoices")
		w.secrets[fmt.Sprint("token ", round)] = *token.Swap(new(rand.Text()))
	}
}
