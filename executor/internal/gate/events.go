package gate

import (
	"context"
	"slices"
	"time"

	"keyusher/executor/internal/chrome"
	"keyusher/login"
	"keyusher/origin"
	"keyusher/secret"
)

// What a login tells the gate.

// BeginLogin starts a login, or carries one on.
func (g *Gate) BeginLogin() { g.browser.Update(func() { g.permit.loggingIn = true }) }

// OpenJobURL starts loading the job's URL in the first tab, and closes the
// others. It is the only thing that undoes an agent's choice of page.
func (g *Gate) OpenJobURL(ctx context.Context) {
	if g.browser.TakeAhead() && !chrome.Locked(g.browser, func() bool { return g.permit.agentMoved }) {
		return
	}
	b, again := g.browser, false
	b.Update(func() {
		if g.permit.agentMoved {
			g.permit.barred.add(b.Documents()...) // in case one outlives the navigation
		}
		for _, t := range b.OpenTabs()[1:] {
			b.CloseTab(t)
		}
		b.Tabs = b.OpenTabs()
		g.providers.returnTo, again = "", b.Current().Top.Loaded != nil
	})
	if again {
		// An address that differs only in its fragment would keep the document.
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		_, _ = b.Visit(ctx, chrome.BlankPage)
	}
	b.Update(func() { g.permit.agentMoved, g.permit.agentChosePage = false, false })
	b.Navigate(g.job.URL)
}

// Reached trusts an origin that a login has come to, if it may be filled.
func (g *Gate) Reached(o origin.Origin) {
	if chrome.Locked(g.browser, func() bool { return g.permit.approves(o) }) {
		g.trust(o)
	}
}

// Submitted says that the filled form counts as sent.
func (g *Gate) Submitted(fillings []Filling) {
	g.before.submitted = true
	if slices.ContainsFunc(fillings, Filling.IsCode) {
		g.code, g.codeOut = secret.Code{}, true
		g.browser.Update(func() { g.personsCode = secret.Value{} })
	}
	g.browser.Update(func() {
		// A near site can answer before the browser has reported the click.
		if g.providers.failedIn != g.browser.Traffic {
			g.providers.failure = ""
		}
		if g.permit.personIsDone = false; slices.ContainsFunc(fillings, Filling.IsPassword) {
			g.permit.spend()
		}
	})
}

// PasswordAccepted says that the site has gone on to a further step.
func (g *Gate) PasswordAccepted() { g.settle(secret.AttemptAccepted) }

// CodeAsked says that the site has answered the password by adding a field for a code to its form.
func (g *Gate) CodeAsked() {
	g.browser.Update(func() {
		if p := &g.permit; p.attempt == spent && !p.askedForCode {
			p.attempt, p.askedForCode = awaitsCode, true
		}
	})
}

// ServerAccepted says that an HTTP challenge was passed. The application
// behind that server may then have the password too.
func (g *Gate) ServerAccepted() {
	g.PasswordAccepted()
	g.browser.Update(func() {
		if g.permit.attempt == challenged {
			g.permit.attempt = unspent
		}
	})
}

func (g *Gate) settle(as secret.Attempt) {
	if g.endAttempt != nil {
		g.endAttempt(as)
		g.endAttempt = nil
	}
}

// EndLogin settles the attempts and empties the fields, whatever the outcome.
// Landed is the page of a login that has succeeded.
func (g *Gate) EndLogin(ctx context.Context, outcome login.Outcome, as login.Attempts, landed *chrome.Snapshot) error {
	rejected := as.Password == secret.AttemptRejected
	if rejected {
		g.job.Attempts.Hold("the site rejected the login")
	}
	g.settle(as.Password)
	g.settleCode(as.Code)
	g.endMail()
	g.job.Egress.SendOnce(false)
	g.browser.Update(func() {
		p := &g.permit
		p.loggingIn, p.personIsDone, p.passwordInField = false, false, false
		g.guard.rejected = g.guard.rejected || rejected && p.attempt != unspent
		g.declineChallenge()
		g.dropAuthenticator()
		if outcome == login.LoggedIn {
			// The site knows the password to be right, so a later login may use it again.
			p.attempt, p.siteMayBeOpen, p.askedForCode = unspent, true, false
			g.closeProviders(landed.Top().Origin)
		}
	})
	if outcome == login.LoggedIn {
		g.before = beforeSubmit{}
		g.noteLanding(landed)
	}
	g.recordStops()
	return g.clearFields(ctx, g.TakenOver())
}
