package apps

import (
	"crypto/rand"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"keyusher/testpages/rig"
)

// Shop is a small site whose login has an obstacle that only a person can pass.
type Shop struct {
	*http.ServeMux
	URL     string
	Account Account
	// Answer is what the person reads off the picture or their phone.
	Answer  string
	Session string
	// Passwords counts those that were sent.
	Passwords atomic.Int32
}

// Where a person finds the answer's field and the first button on a Shop's pages.
const (
	AnswerX, AnswerY = 640, 460
	ButtonX, ButtonY = 480, 525
)

const shopStyle = `<!doctype html><meta charset=utf-8><title>Harbour Supplies</title><style>
body { margin: 0; background: #eef1f6; font: 16px "Liberation Sans", sans-serif }
h1 { position: absolute; left: 460px; top: 150px; color: #24407a }
input, button, svg, iframe, p { position: absolute; left: 460px; width: 360px; height: 46px; margin: 0; box-sizing: border-box; font: inherit }
input { padding: 12px; border: 1px solid #aab; border-radius: 6px } iframe { border: 0 }
button { top: 505px; border: 0; border-radius: 6px; background: #24407a; color: white }
[name=username], p { top: 240px } [name=password] { top: 305px } svg, iframe { top: 372px } .answer { top: 437px }
</style><h1>Harbour Supplies</h1>`

// Show writes a page in the shop's layout.
func Show(w http.ResponseWriter, body string) { _, _ = fmt.Fprint(w, shopStyle+body) }

// StartShop serves no page yet.
func StartShop(t rig.T) *Shop {
	s := &Shop{ServeMux: http.NewServeMux(), Account: NewAccount(), Answer: rand.Text()[:12], Session: rand.Text()}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	return s
}

// ServeLogin shows the form to strangers. Inside, it echoes what a person gave.
func (s *Shop) ServeLogin(obstacle, inside string, next http.HandlerFunc) {
	s.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		if cookie, err := r.Cookie("session"); err == nil && cookie.Value == s.Session {
			Show(w, `<a href="/logout">Sign out</a><p>Open invoices `+html.EscapeString(r.FormValue("gave"))+`</p>`+inside)
			return
		}
		Show(w, `<form method=post action=/login><input name=username placeholder=Username>
			<input name=password type=password placeholder=Password>`+obstacle+`<button>Sign in</button></form>`)
	})
	s.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		s.Passwords.Add(1)
		if r.FormValue("username") != s.Account.Username || r.FormValue("password") != s.Account.Password {
			Show(w, `<p role=alert>Wrong username or password.</p>`)
			return
		}
		next(w, r)
	})
}

// Admit lets a request in.
func (s *Shop) Admit(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: "session", Value: s.Session, Path: "/", HttpOnly: true})
	http.Redirect(w, r, "/?gave="+r.FormValue("captcha")+r.FormValue("otp"), http.StatusSeeOther)
}

// AdmitIf lets in a request that has the answer in a field.
func (s *Shop) AdmitIf(field, otherwise string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue(field) != s.Answer {
			Show(w, otherwise)
			return
		}
		s.Admit(w, r)
	}
}

// StartTextingShop asks for a texted code after the password.
func StartTextingShop(t rig.T) *Shop {
	s := StartShop(t)
	s.Answer = "7305194826"
	const form = `<p>We sent a code to your phone by text message.</p><form method=post action=/code>
		<input class=answer name=otp autocomplete=one-time-code aria-label="Verification code"><button>Verify</button></form>
		<button type=button style="top: 600px">Resend</button>`
	s.ServeLogin("", "", func(w http.ResponseWriter, _ *http.Request) { Show(w, form) })
	s.HandleFunc("POST /code", s.AdmitIf("otp", `<div role=alert>That code is incorrect.</div>`+form))
	return s
}

// App is the shop once it serves a login.
func (s *Shop) App() App { return App{URL: s.URL, Account: s.Account, Inside: "Open invoices"} }
