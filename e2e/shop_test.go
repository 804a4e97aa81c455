package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"keyusher/testpages/apps"
)

type shop struct{ *apps.Shop }

func newShop(t *testing.T) *shop     { return &shop{apps.StartShop(t)} }
func textingShop(t *testing.T) *shop { return &shop{apps.StartTextingShop(t)} }

// Where things are on the shop's pages.
var (
	obstacleSpot = spot{480, 395}
	answerSpot   = spot{apps.AnswerX, apps.AnswerY}
	buttonSpot   = spot{apps.ButtonX, apps.ButtonY}
)

const captchaFailed = `<p role=alert>The CAPTCHA was incorrect.</p>`

func plainShop(t *testing.T) *shop {
	s := newShop(t)
	s.ServeLogin("", "", s.Admit)
	return s
}

func pictureShop(t *testing.T) *shop {
	s := newShop(t)
	s.ServeLogin(picture, "", s.AdmitIf("captcha", captchaFailed))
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
			</script>`, s.Answer)
	}))
	t.Cleanup(widget.Close)
	s.ServeLogin(`<iframe title="CAPTCHA challenge"></iframe><textarea name=g-recaptcha-response hidden></textarea><script>
		document.querySelector("iframe").src = "`+widget.URL+`/captcha" + location.search;
		onmessage = (e) => { document.querySelector("textarea").value = e.data }</script>`, "", s.AdmitIf("g-recaptcha-response", captchaFailed))
	return s, widget.URL
}

// attend starts a worker with the shop as its entry "shop".
func (s *shop) attend(t *testing.T, path string, flags ...string) *worker {
	w := newWorker(t)
	w.secrets["person's answer"], w.secrets["session cookie"] = s.Answer, s.Session
	w.add("shop", s.URL+path, s.Account, flags...)
	w.serve()
	return w
}

func (s *shop) gotPasswords(t *testing.T, want int32) {
	t.Helper()
	if got := s.Passwords.Load(); got != want {
		t.Fatalf("the site got %d passwords, want %d", got, want)
	}
}
