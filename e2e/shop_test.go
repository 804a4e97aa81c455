package e2e

import (
	"crypto/rand"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"keyusher/testpages/apps"
)

// shop is a small site whose login has an obstacle that only a person can pass.
type shop struct {
	*http.ServeMux
	url     string
	account apps.Account
	// answer is what the person reads off the picture or their phone.
	answer    string
	session   string
	passwords atomic.Int32
}

// Where things are on the shop's pages.
var (
	obstacleSpot = spot{480, 395}
	answerSpot   = spot{640, 460}
	buttonSpot   = spot{480, 525}
)

const shopStyle = `<!doctype html><meta charset=utf-8><title>Harbour Supplies</title><style>
body { margin: 0; background: #eef1f6; font: 16px "Liberation Sans", sans-serif }
h1 { position: absolute; left: 460px; top: 150px; color: #24407a }
input, button, svg, iframe, p { position: absolute; left: 460px; width: 360px; height: 46px; margin: 0; box-sizing: border-box; font: inherit }
input { padding: 12px; border: 1px solid #aab; border-radius: 6px } iframe { border: 0 }
button { top: 505px; border: 0; border-radius: 6px; background: #24407a; color: white }
[name=username], p { top: 240px } [name=password] { top: 305px } svg, iframe { top: 372px } .answer { top: 437px }
</style><h1>Harbour Supplies</h1>`

func show(w http.ResponseWriter, body string) { _, _ = fmt.Fprint(w, shopStyle+body) }

func newShop(t *testing.T) *shop {
	s := &shop{ServeMux: http.NewServeMux(), account: apps.NewAccount(), answer: rand.Text()[:12], session: rand.Text()}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	return s
}

// serveLogin shows the form to strangers. Inside, it echoes what a person gave.
func (s *shop) serveLogin(obstacle, inside string, next http.HandlerFunc) {
	s.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		if cookie, err := r.Cookie("session"); err == nil && cookie.Value == s.session {
			show(w, `<a href="/logout">Sign out</a><p>Open invoices `+html.EscapeString(r.FormValue("gave"))+`</p>`+inside)
			return
		}
		show(w, `<form method=post action=/login><input name=username placeholder=Username>
			<input name=password type=password placeholder=Password>`+obstacle+`<button>Sign in</button></form>`)
	})
	s.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		s.passwords.Add(1)
		if r.FormValue("username") != s.account.Username || r.FormValue("password") != s.account.Password {
			show(w, `<p role=alert>Wrong username or password.</p>`)
			return
		}
		next(w, r)
	})
}

func (s *shop) admit(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: "session", Value: s.session, Path: "/", HttpOnly: true})
	http.Redirect(w, r, "/?gave="+r.FormValue("captcha")+r.FormValue("otp"), http.StatusSeeOther)
}

// admitIf lets in a request that has the answer in a field.
func (s *shop) admitIf(field, otherwise string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue(field) != s.answer {
			show(w, otherwise)
			return
		}
		s.admit(w, r)
	}
}

const captchaFailed = `<p role=alert>The CAPTCHA was incorrect.</p>`

func plainShop(t *testing.T) *shop {
	s := newShop(t)
	s.serveLogin("", "", s.admit)
	return s
}

func pictureShop(t *testing.T) *shop {
	s := newShop(t)
	s.serveLogin(picture, "", s.admitIf("captcha", captchaFailed))
	return s
}

// picture turns green once its answer is whole, and blue once the field is emptied.
const picture = `<svg class=captcha style="background: #fd8"><path d="M90 35q15-45 30-5t30-10 30 10 30-15 30 15 30-10" fill=none stroke=#635 stroke-width=4 /></svg>
		<input class=answer name=captcha placeholder="Type the characters in the picture"
			oninput="previousElementSibling.style.background = value.length == 12 ? '#8e8' : value ? '#fd8' : '#88f'">`

// widgetShop's widget is in a frame of another site, and hands over its token a
// moment after a click, or after its slider is dragged across.
func widgetShop(t *testing.T) (s *shop, widgetOrigin string) {
	s = newShop(t)
	widget := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><body style="margin: 0; height: 46px; background: #fd8; user-select: none">I am not a robot<script>
			let from;
			onmousedown = (e) => { from = e.x };
			onmouseup = (e) => e.isTrusted && (e.x - from > 200 || location.search != "?slider") && setTimeout(() => parent.postMessage(%q, "*"), 400);
			</script>`, s.answer)
	}))
	t.Cleanup(widget.Close)
	s.serveLogin(`<iframe title="CAPTCHA challenge"></iframe><textarea name=g-recaptcha-response hidden></textarea><script>
		document.querySelector("iframe").src = "`+widget.URL+`/captcha" + location.search;
		onmessage = (e) => { document.querySelector("textarea").value = e.data }</script>`, "", s.admitIf("g-recaptcha-response", captchaFailed))
	return s, widget.URL
}

// textingShop asks for a texted code after the password.
func textingShop(t *testing.T) *shop {
	s := newShop(t)
	s.answer = "7305194826"
	const form = `<p>We sent a code to your phone by text message.</p><form method=post action=/code>
		<input class=answer name=otp autocomplete=one-time-code aria-label="Verification code"><button>Verify</button></form>
		<button type=button style="top: 600px">Resend</button>`
	s.serveLogin("", "", func(w http.ResponseWriter, _ *http.Request) { show(w, form) })
	s.HandleFunc("POST /code", s.admitIf("otp", `<div role=alert>That code is incorrect.</div>`+form))
	return s
}

// attend starts a worker with the shop as its entry "shop".
func (s *shop) attend(t *testing.T, path string, flags ...string) *worker {
	w := newWorker(t)
	w.secrets["person's answer"], w.secrets["session cookie"] = s.answer, s.session
	w.add("shop", s.url+path, s.account, flags...)
	w.serve()
	return w
}

func (s *shop) gotPasswords(t *testing.T, want int32) {
	t.Helper()
	if got := s.passwords.Load(); got != want {
		t.Fatalf("the site got %d passwords, want %d", got, want)
	}
}
