package login

import (
	"strings"
	"testing"

	"keyusher/dom"
)

const (
	captchaForm = `<h1>Sign in</h1><form><label>Email <input name="who" type="email"></label><label>Password <input name="key" type="password"></label>
<label>Type the characters in the picture <input name="captcha"></label><button>Sign in</button></form>`
	wrongCaptcha = `<p role="alert">The CAPTCHA was incorrect.</p>`
	wrongCode    = `<p role="alert">That code is incorrect.</p>`
)

func answered(o *Observation) {
	o.Gate.PersonIsDone = true
	for n := range o.Page.Root.All() {
		if n.Attr("name") == "captcha" {
			n.Flags |= dom.Filled | dom.Ours
		}
	}
}

// afterPerson sends each page's form with a person's help, and returns the move for the last page.
func afterPerson(t *testing.T, help, last func(*Observation), pages ...string) Move {
	t.Helper()
	var s State
	for i, html := range pages[:len(pages)-1] {
		o := observe(t, site, html, i+1)
		help(&o)
		m := Decide(s, o)
		if m.Kind != Fill {
			t.Fatalf("page %d is not filled: %s by %s", i+1, m.Kind, m.Rule)
		}
		s = s.After(o, m, Result{Made: true, Sent: true})
	}
	o := observe(t, site, pages[len(pages)-1], len(pages))
	last(&o)
	return Decide(s, o)
}

func asItIs(*Observation) {}

func TestMisreadCaptchaIsAskedAgain(t *testing.T) {
	for _, said := range []string{wrongCaptcha, `<p role="alert">Nesprávně.</p>`, ""} {
		for misses := 1; misses <= 2; misses++ {
			pages := []string{captchaForm, said + captchaForm, said + captchaForm}[:misses+1]
			if m := afterPerson(t, answered, asItIs, pages...); m.Verdict.Obstacle != Captcha {
				t.Errorf("after %d misses with %q: %s by %s", misses, said, m.Verdict.Outcome, m.Rule)
			}
			if m := afterPerson(t, answered, answered, pages...); m.Kind != Fill {
				t.Errorf("a new answer after %d misses with %q: %s by %s", misses, said, m.Kind, m.Rule)
			}
			if m := afterPerson(t, answered, func(o *Observation) { o.Gate.PersonIsDone = true }, pages...); m.Verdict.Obstacle != Captcha {
				t.Errorf("no answer after %d misses with %q: %s by %s", misses, said, m.Kind, m.Rule)
			}
		}
	}
	if m := afterPerson(t, answered, status(401), captchaForm, wrongCaptcha+captchaForm, wrongCaptcha+captchaForm); m.Verdict.Obstacle != Captcha {
		t.Errorf("the same words with HTTP 401: %s by %s", m.Verdict.Outcome, m.Rule)
	}
	if m := afterPerson(t, answered, asItIs, captchaForm, `<p role="alert">Incorrect email or password.</p>`+captchaForm); m.Verdict.Outcome != Rejected {
		t.Errorf("a wrong password beside a CAPTCHA: %s by %s", m.Verdict.Outcome, m.Rule)
	}
}

func TestEachWrongCodeOfAPersonsWaitsForAnother(t *testing.T) {
	gives := func(o *Observation) { o.Gate.PersonGaveCode = true }
	for _, said := range []string{wrongCode, ""} {
		m := afterPerson(t, gives, asItIs, loginForm, codeForm, said+codeForm, said+codeForm)
		if m.Verdict.Obstacle != SentCode || !strings.Contains(said, m.Verdict.Said) || !m.Verdict.ofCode {
			t.Errorf("with %q: %+v by %s", said, m.Verdict, m.Rule)
		}
	}
}
