package login

import (
	"testing"

	"keyusher/secret"
)

func alert(text string) string { return `<p role="alert">` + text + `</p>` }

func hasWorked(o *Observation) { o.Gate.PasswordHasWorked = true }

// inPlace makes the answer that to a script of the form's own page.
func inPlace(status int, says string) func(*Observation) {
	return func(o *Observation) {
		o.Reply = Reply{FormOnTop: true, Question: Question{Made: true, ByScript: true, Status: status, SinceAnswer: soon}}
		o.Answers.ReplySays = &says
	}
}

func all(changes ...func(*Observation)) func(*Observation) {
	return func(o *Observation) {
		for _, change := range changes {
			change(o)
		}
	}
}

func TestWhoseFault(t *testing.T) {
	const refused, again = "site-said-no/login-refused", "login-form/again/"
	sent, wrong := pages(loginForm), alert("Wrong password.")+loginForm
	provider := func(code string) func(*Observation) { return func(o *Observation) { o.Gate.ProviderError = code } }
	play(t, []scene{
		{name: "a stale token", sent: sent, html: alert("Invalid CSRF token") + loginForm, rule: again + "site-fault", ends: Unconfirmed, after: shortly},
		{name: "a directory that is down", sent: sent, html: alert("Login failed") + alert("The directory is unavailable") + loginForm, rule: refused + "/site-fault", ends: Unconfirmed},
		{name: "a wrong password beside a fault", sent: sent, html: alert("The session has expired") + wrong, rule: refused, ends: Rejected},
		{name: "a gateway's status", sent: sent, html: wrong, with: inPlace(502, "none"), rule: refused + "/site-fault", ends: Unconfirmed},
		{name: "a rate limit's status", sent: sent, html: wrong, with: inPlace(429, "none"), rule: refused + "/site-fault", ends: Blocked},
		{name: "a fault in the reply", sent: sent, html: wrong, with: inPlace(401, "server_error"), rule: refused + "/site-fault", ends: Unconfirmed},
		{name: "a refusal that is thrown", sent: sent, html: wrong, with: inPlace(500, "bad_credentials"), rule: refused, ends: Rejected},
		{name: "silence", sent: sent, html: loginForm, rule: again + "refused/redrawn", ends: Rejected, after: shortly},
		{name: "silence on a password that has worked", sent: sent, html: loginForm, with: hasWorked, rule: again + "refused/redrawn/has-worked", ends: Unconfirmed, after: shortly},
		{name: "401 for a password that has worked", sent: sent, html: loginForm, with: all(hasWorked, status(401)), rule: again + "refused/status", ends: Rejected, after: shortly},
		{name: "words against a password that has worked", sent: sent, html: wrong, with: hasWorked, rule: refused, ends: Rejected},
		{name: "a provider's refusal", sent: sent, html: invoices, with: provider(accessDenied), rule: "provider-said-no", ends: Rejected},
		{name: "a provider's fault", sent: sent, html: invoices, with: provider("server_error"), rule: "provider-said-no", ends: Unconfirmed},
	})
}

func TestWhatBecameOfTheSecrets(t *testing.T) {
	const unknown, rejected = secret.AttemptUnknown, secret.AttemptRejected
	withCode := pages(loginForm, codeForm)
	for want, scenes := range map[Attempts][]scene{
		{rejected, unknown}: {
			{sent: pages(loginForm), html: alert("Wrong password.") + loginForm},
			{sent: withCode, html: alert("Your account is locked.") + codeForm},
		},
		{unknown, rejected}: {{sent: withCode, html: alert("That code is incorrect.") + codeForm}, {sent: withCode, html: codeForm}},
		{unknown, unknown}:  {{sent: withCode, html: alert("This form has expired.") + codeForm}, {sent: pages(loginForm), html: loginForm, with: status(503)}},
	} {
		for _, c := range scenes {
			s, o := c.reach(t)
			m := Decide(s, o)
			if got := s.Attempts(m.Verdict, false); got != want || m.Kind != End {
				t.Errorf("got %v by %s, want %v, on %.60s", got, m.Rule, want, c.html)
			}
		}
	}
}
