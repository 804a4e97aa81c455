package e2e

import (
	"net/http"
	"strings"
	"testing"

	"keyusher/testpages/apps"

	"github.com/chromedp/chromedp"
)

// A slip of the owner's is no dead end.

// strictShop serves its form again, with these words, after a wrong answer.
func strictShop(t *testing.T, says string) *shop {
	s := newShop(t)
	s.ServeLogin(picture, "", s.AdmitIf("captcha", says+`<form method=post action=/login><input name=username placeholder=Username>
		<input name=password type=password placeholder=Password>`+picture+`<button>Sign in</button></form>`))
	return s
}

// answers types into the picture's field, and goes on.
func (p *person) answers(text string) {
	p.t.Helper()
	p.click(answerSpot)
	p.types("#text", text)
	p.press("#seat", "Continue the login")
}

func TestMisreadCaptcha(t *testing.T) {
	for name, c := range map[string]struct{ says, why string }{
		"in words":   {`<div role=alert>The CAPTCHA was incorrect.</div>`, "The site says: The CAPTCHA was incorrect."},
		"in silence": {"", "answer may have been wrong"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := strictShop(t, c.says)
			w := site.attend(t, "/")
			w.expect("needs_human", "login", "shop")
			owner := openConsole(w)
			owner.takeOver("#waiting", site.URL)
			owner.press("#seat", "Continue the login")
			owner.sees("#seat-advice", "nothing was filled")
			for range 2 {
				owner.types("#text", "misread") // the field has the focus, on each new form
				owner.press("#seat", "Continue the login")
				owner.sees("#seat-advice", c.why)
			}
			owner.photograph("misread")
			owner.answers(site.Answer)
			w.loggedIn()
			site.gotPasswords(t, 3)
		})
	}
}

func TestRestIsShownAndEndedInTheConsole(t *testing.T) {
	t.Parallel()
	site, w := strictShop(t, ""), newWorker(t)
	w.add("shop", site.URL, site.Account)
	w.Configure(`limits.cool_down = "1h"`)
	w.serve()
	w.expect("needs_human", "login", "shop")
	owner := openConsole(w)
	owner.takeOver("#waiting", site.URL)
	owner.answers("misread")
	owner.sees("#seat-advice", "may have been wrong")
	owner.press("#seat", "Hand back")
	owner.press("#sessions", "End")
	owner.sees("#waiting", "New logins to shop must wait")
	w.expect("refused", "login", "shop")
	owner.press("#waiting", "Allow now")
	owner.counts("#waiting li", 0)
	w.expect("needs_human", "login", "shop")
}

func TestAttemptsOfAPersonHaveALimit(t *testing.T) {
	t.Parallel()
	site := strictShop(t, "")
	w := site.attend(t, "/")
	w.expect("needs_human", "login", "shop")
	owner := openConsole(w)
	owner.takeOver("#waiting", site.URL)
	for range 3 {
		owner.answers("misread")
		owner.sees("#seat-advice", "may have been wrong")
	}
	owner.answers(site.Answer)
	owner.sees("#seat-advice", "held so that the account is not locked")
	owner.seesColour(obstacleSpot, 0x88, 0xee, 0x88) // the answer still stands
	site.gotPasswords(t, 3)

	w.asOwner("", "release", "shop")
	owner.press("#seat", "Continue the login")
	owner.sees("#notice", "Logged in to shop")
}

func TestContinueSendsAnAnswerThatStandsAlone(t *testing.T) {
	t.Parallel()
	site := newShop(t)
	const code = `<p>We sent a code to your phone by text message.</p><form method=post action=/code>
		<input class=answer name=otp autocomplete=one-time-code aria-label="Verification code"><button>Verify</button></form>`
	site.ServeLogin("", "", func(w http.ResponseWriter, _ *http.Request) { apps.Show(w, code) })
	site.HandleFunc("GET /wall", func(w http.ResponseWriter, _ *http.Request) {
		apps.Show(w, `<form method=post>`+picture+`<button>Go on</button></form>`)
	})
	site.HandleFunc("POST /wall", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("captcha") == site.Answer {
			http.Redirect(w, r, "/", http.StatusSeeOther)
		}
	})
	site.HandleFunc("POST /code", site.AdmitIf("otp", code))
	w := site.attend(t, "/wall")
	w.expect("needs_human", "login", "shop")
	owner := openConsole(w)
	owner.takeOver("#waiting", site.URL)
	owner.answers(site.Answer)
	owner.sees("#seat-advice", "asks for a code")
	owner.answers(site.Answer)
	w.loggedIn()
	site.gotPasswords(t, 1)
}

func TestWrongCodesKeepTheCardWaiting(t *testing.T) {
	t.Parallel()
	site := textingShop(t)
	w := site.attend(t, "/")
	w.expect("needs_human", "login", "shop")
	owner := openConsole(w)
	for _, wrong := range []string{"1112223334", "5556667778"} {
		evaluate[bool](owner, `document.querySelector("#waiting li").dataset.old = document.querySelector("#notice").hidden = true`)
		owner.types("#waiting input", wrong+"\r")
		owner.sees("#notice", "The site refused the code. The login still waits for you.")
		owner.sees("#waiting", "The site says: That code is incorrect.")
		owner.counts("#waiting li:not([data-old])", 1)
	}
	owner.types("#waiting input", site.Answer+"\r")
	owner.sees("#notice", "Logged in to shop")
	w.loggedIn()
	site.gotPasswords(t, 1)
}

func TestPageThatTheAgentChoseSaysWhyItIsNotFilled(t *testing.T) {
	t.Parallel()
	site := textingShop(t)
	w := site.attend(t, "/")
	w.expect("needs_human", "login", "shop")
	w.expect("ok", "open", "/")
	owner := openConsole(w)
	owner.takeOver("#waiting", site.URL)
	owner.press("#seat", "Continue the login")
	owner.sees("#seat-advice", "the vault fills nothing on this page")
	site.gotPasswords(t, 1)
}

func TestConsoleOnAPhone(t *testing.T) {
	t.Parallel()
	site := newShop(t)
	const corner = `<style>form { position: absolute; left: 440px; top: 900px }</style>`
	site.ServeLogin(corner+picture, "", site.AdmitIf("captcha", captchaFailed))
	w := site.attend(t, "/")
	w.expect("needs_human", "login", "shop")
	owner := openConsole(w)
	owner.do(chromedp.EmulateViewport(390, 660, chromedp.EmulateTouch))
	owner.takeOver("#waiting", site.URL)
	owner.until(`((w, c) => c.width === c.offsetWidth && [0.1, 0.9].every((across) =>
		c.getContext("2d").getImageData(w.scrollLeft + across * w.clientWidth, w.scrollTop, 1, w.clientHeight).data
			.some((red, i, line) => i % 4 === 0 && red > 240 && line[i + 2] < 160)))(
		document.querySelector("#window"), document.querySelector("#screen"))`) // both ends of the yellow picture are in sight
	owner.until(`document.documentElement.scrollHeight <= innerHeight && document.querySelector("#keys").getBoundingClientRect().bottom <= innerHeight`)
	owner.sees("#pan-hint", "use Drag")
	owner.inspect("phone")

	evaluate[bool](owner, `!history.back()`)
	owner.sees("#waiting", "The site shows a CAPTCHA")
	w.expect("ok", "wait", "--text", "Harbour", "--timeout", "90s")

	owner.takeOver("#waiting", site.URL)
	owner.types("#text", site.Answer+"\r")
	if reply := w.loggedIn(); strings.Contains(reply.View, site.Answer) {
		t.Errorf("the answer shows:\n%s", reply.View)
	}
	site.gotPasswords(t, 1)
}
