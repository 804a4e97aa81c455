package executor

import (
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/fetch"

	"keyusher/origin"
	"keyusher/scrub"
)

// challenged hands an HTTP Basic or Digest challenge for a page to the login.
// Any other is declined, which shows the site's own 401 page.
func (s *Session) challenged(_ *attachment, e *fetch.EventAuthRequired) {
	s.declineChallenge()
	s.guard.challenge = e
	s.changes++
	f := s.frames[e.FrameID]
	foreignFrame := (f == nil || f.parent != nil) && !s.firstParty(e.Request.URL)
	if !s.guard.loggingIn || e.ResourceType != "Document" || e.AuthChallenge.Source == "Proxy" || foreignFrame {
		s.declineChallenge()
	} else if s.guard.interrupt != nil {
		s.guard.interrupt()
	}
}

// declineChallenge cancels the challenge that waits. The caller holds the lock.
func (s *Session) declineChallenge() {
	if e := s.guard.challenge; e != nil {
		s.replyToChallenge(e, &fetch.AuthChallengeResponse{Response: "CancelAuth"})
		s.guard.challenge = nil
	}
}

func (s *Session) replyToChallenge(e *fetch.EventAuthRequired, response *fetch.AuthChallengeResponse) {
	send(s.root, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: e.RequestID, AuthChallengeResponse: response})
}

// captureUnlessChallenged gives up a capture that a challenge would hold for
// ever: a navigating page answers nothing until its navigation ends.
func (l *login) captureUnlessChallenged(ctx context.Context, options captureOptions) (*snapshot, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	l.update(func() {
		if l.guard.interrupt = func() { cancel(errMoved) }; l.guard.challenge != nil {
			cancel(errMoved)
		}
	})
	return l.capture(ctx, options)
}

// answerChallenge gives the credentials, through the gate, to one challenge.
func (l *login) answerChallenge(ctx context.Context) error {
	e := locked(l.browser, func() *fetch.EventAuthRequired { return l.guard.challenge })
	to := origin.Of(e.Request.URL)
	switch {
	case !l.mayFill(to):
		return &earlyVerdict{l.verdict(Refused, "%s asks for HTTP credentials, and is not approved", to.String())}
	case l.httpAuth:
		return &earlyVerdict{l.verdict(Rejected, "the site asked for the HTTP credentials again")}
	case l.passwordSent:
		return &earlyVerdict{l.needsHuman(OtherObstacle, "the site asks for HTTP credentials too, and a job makes one attempt")}
	}
	c, err := l.secrets(ctx)
	if err == nil {
		err = l.beginAttempt(ctx, true)
	}
	if err != nil {
		return err
	}
	username, nameErr := l.release(scrub.Username, c.Username, to)
	password, err := l.release(scrub.Password, c.Password, to)
	if err := errors.Join(nameErr, err); err != nil {
		return err
	}
	l.noteFill(to)
	l.httpAuth, l.passwordSent = true, true
	l.last = &submission{doc: &document{gone: true, origin: to}, sent: &traffic{since: time.Now()}}
	l.update(func() { l.guard.challenge = nil })
	l.replyToChallenge(e, &fetch.AuthChallengeResponse{Response: "ProvideCredentials", Username: username, Password: password})
	return nil
}
