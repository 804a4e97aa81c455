package gate

import (
	"context"

	"github.com/chromedp/cdproto/fetch"

	"keyusher/executor/internal/chrome"
	"keyusher/origin"
	"keyusher/scrub"
)

// Challenged keeps an HTTP Basic or Digest challenge for a page until the login
// has decided on it. Any other is declined, which shows the site's own 401 page.
func (g policy) Challenged(e *fetch.EventAuthRequired) {
	g.declineChallenge()
	g.guard.challenge = e
	g.browser.Changes++
	f := g.browser.Frames[e.FrameID]
	foreignFrame := (f == nil || f.Parent != nil) && !g.FirstParty(e.Request.URL)
	if !g.permit.loggingIn || e.ResourceType != "Document" || e.AuthChallenge.Source == "Proxy" || foreignFrame {
		g.declineChallenge()
	} else if g.guard.interrupt != nil {
		g.guard.interrupt()
	}
}

// ChallengeWaits reports whether a challenge holds up the page. The caller holds the browser's lock.
func (g *Gate) ChallengeWaits() bool { return g.guard.challenge != nil }

// UnlessChallenged returns a context that a challenge ends with chrome.ErrMoved:
// a navigating page answers no call until its navigation ends.
func (g *Gate) UnlessChallenged(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	interrupt := func() { cancel(chrome.ErrMoved) }
	g.browser.Update(func() {
		if g.guard.interrupt = interrupt; g.ChallengeWaits() {
			interrupt()
		}
	})
	return ctx, interrupt
}

// declineChallenge cancels the challenge that waits. The caller holds the lock.
func (g *Gate) declineChallenge() {
	g.replyToChallenge(&fetch.AuthChallengeResponse{Response: "CancelAuth"})
}

func (g *Gate) replyToChallenge(response *fetch.AuthChallengeResponse) {
	if e := g.guard.challenge; e != nil {
		chrome.Send(g.browser.Root, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: e.RequestID, AuthChallengeResponse: response})
		g.guard.challenge = nil
	}
}

// AnswerChallenge gives the username and the password to the challenge that waits.
func (g *Gate) AnswerChallenge(ctx context.Context) error {
	e := chrome.Locked(g.browser, func() *fetch.EventAuthRequired { return g.guard.challenge })
	if e == nil {
		return chrome.ErrMoved
	}
	c, err := g.secrets(ctx)
	if err != nil {
		return err
	}
	to, response := origin.Of(e.Request.URL), &fetch.AuthChallengeResponse{Response: "ProvideCredentials"}
	password := request{label: scrub.Password, value: c.Password, to: to}
	if err := g.allows(password); err != nil {
		return err
	}
	if err := g.beginAttempt(ctx); err != nil {
		return err
	}
	if response.Username, err = g.release(request{label: scrub.Username, value: c.Username, to: to}); err != nil {
		return err
	}
	if response.Password, err = g.release(password); err != nil {
		return err
	}
	g.before.submitted = true
	return chrome.Locked(g.browser, func() error {
		if g.guard.challenge != e {
			return chrome.ErrMoved // the one that waits now may be another origin's
		}
		g.permit.spend()
		g.permit.attempt = challenged
		g.replyToChallenge(response)
		return nil
	})
}
