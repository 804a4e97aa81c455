package login

import (
	"strings"
	"testing"
	"time"
)

func withField(field string) string {
	return strings.Replace(loginForm, "<button>", field+"<button>", 1)
}

func vaultHas(fields ...string) func(*Observation) {
	return func(o *Observation) { o.Answers.Vault.Code, o.Answers.Vault.Fields = true, fields }
}

func hinderedBy(state string, trying time.Duration) func(*Observation) {
	return func(o *Observation) { o.Hindrance = Hindrance{State: state, Field: "Password", Trying: trying} }
}

func TestEveryFieldIsAccountedFor(t *testing.T) {
	pin, desk := withField(`<label>PIN <input type="password"></label>`), withField(`<label>Desk <input></label>`)
	const whichDevice = `<form><fieldset><legend>Device</legend><label><input type="radio" name="d">Tablet</label><label><input type="radio" name="d">Watch</label></fieldset>
<label>Code <input autocomplete="one-time-code"></label><button>Verify</button></form>`
	const bareMethods = `<form><input type="radio" name="by"> Authenticator app <input type="radio" name="by"> Hardware key
<label>Code <input autocomplete="one-time-code"></label><button>Verify</button></form>`
	play(t, []scene{
		{name: "a second secret", html: pin, with: vaultHas("PIN"), rule: "login-form/fill", kind: Fill},
		{name: "one that the vault lacks", html: pin, rule: "login-form/fill", ends: NeedsHuman},
		{name: "an unmarked field", html: desk, rule: "login-form/fill", ends: NeedsHuman},
		{name: "one that a person has left empty", html: desk, with: func(o *Observation) { o.Gate.PersonIsDone = true }, rule: "login-form/fill", kind: Fill},
		{name: "one that the owner wants empty", html: desk, with: func(o *Observation) { o.Answers.Vault.Blank = []string{"desk"} }, rule: "login-form/fill", kind: Fill},
		{name: "a choice beside a code", sent: pages(loginForm), html: whichDevice, with: vaultHas(), rule: "code-form/fill", ends: NeedsHuman},
		{name: "a button is not named by the option before it", sent: pages(loginForm), html: bareMethods, with: vaultHas(), rule: "code-form/fill", ends: NeedsHuman},
		{name: "a choice that the owner wants left", sent: pages(loginForm), html: whichDevice, with: func(o *Observation) { *o.Answers.Vault = Vault{Code: true, Blank: []string{"device"}} }, rule: "code-form/fill", kind: Fill},
		{name: "a required box", html: withField(`<label><input type="checkbox" required>Terms</label>`), rule: "login-form/required-box", kind: Tick},
		{name: "no tick for a form that stays", html: withField(`<label>Desk <input></label><input type="checkbox" required>`), rule: "login-form/fill", ends: NeedsHuman},
		{name: "terms that may be a choice", html: withField(`<label><input type="checkbox">I agree to the terms</label>`), rule: "login-form/fill", ends: NeedsHuman},
		{name: "the browser's validation", html: loginForm, with: hinderedBy("invalid_pattern", 0), rule: "hindered", ends: NeedsHuman},
		{name: "a field emptied once", html: loginForm, with: hinderedBy("emptied", 0), rule: "hindered", kind: Wait},
		{name: "a field emptied for good", html: loginForm, with: hinderedBy("emptied", hindrancePatience), rule: "hindered", ends: NeedsHuman},
		{name: "a changed code", sent: pages(loginForm), html: codeForm, with: hinderedBy("altered", 0), rule: "hindered", ends: NeedsHuman},
	})
}

func TestFurtherSteps(t *testing.T) {
	const (
		pinForm  = `<h1>Sign in</h1><form><label>PIN <input name="pin" type="password"></label><button>Sign in</button></form>`
		question = `<form method="post"><label>Your first pet <input name="a"></label><button>Continue</button></form>`
		offer    = `<a href="/password">Use password instead</a>`
	)
	sent, withCode := pages(loginForm), withField(`<label>One-time code <input name="otp"></label>`)
	play(t, []scene{
		{name: "a PIN", sent: sent, html: pinForm, with: vaultHas("PIN"), rule: "login-form/another-secret", kind: Fill},
		{name: "a PIN that the vault lacks", sent: sent, html: pinForm, rule: "login-form/another-secret", ends: NeedsHuman, after: soon},
		{name: "a question", sent: sent, html: question, with: vaultHas("first pet"), rule: "further-field", kind: Fill},
		{name: "a password on offer", sent: pages(nameForm), html: codeForm + offer, rule: "choose-password", kind: Click},
		{name: "but not a second time", sent: sent, html: codeForm + offer, rule: "code-form", ends: NeedsHuman},
		{name: "a new authenticator", sent: sent, html: `<p>Scan the QR code.</p>` + codeForm, with: vaultHas(), rule: "code-form", ends: NeedsHuman},
		{name: "a code field beside an error", sent: sent, html: `<p class="error" role="alert">Xyzzy plugh frob.</p>` + withCode, with: vaultHas(), rule: "login-form/with-code", ends: NeedsHuman, after: soon},
		{name: "a code field joins the form", sent: sent, html: withCode, with: vaultHas(), rule: "login-form/with-code/fill", kind: Fill},
	})
}

func TestFormIsSentAgainOnlyForANewCodeField(t *testing.T) {
	withCode := withField(`<label>One-time code <input name="otp"></label>`)
	for _, sent := range [][]string{pages(withCode), pages(loginForm, withCode)} {
		if m := Decide(scene{sent: sent, html: withCode, with: vaultHas()}.reach(t)); m.Kind != End {
			t.Errorf("after %d forms: got %s, by %s", len(sent), m.Kind, m.Rule)
		}
	}
}

func TestKeysAreTriedOnceOnAFreshPage(t *testing.T) {
	s, o := scene{html: loginForm}.reach(t)
	hindered := o
	hindered.Hindrance.State = "takes_keys"
	s = s.Seen(Decide(s, hindered))
	m := Decide(s, o)
	if m.Kind != StartAgain {
		t.Fatalf("got %s, by %s", m.Kind, m.Rule)
	}
	s = s.Seen(m).After(o, m, Result{Made: true})
	if m = Decide(s, o); m.Kind != Fill || !m.Entries[1].ByKeys {
		t.Errorf("got %+v", m)
	}
	if m = Decide(s, hindered); m.Verdict.Outcome != NeedsHuman {
		t.Errorf("got %s, by %s", m.Kind, m.Rule)
	}
}
