package executor

import (
	"context"
	"errors"
	"time"

	"keyusher/scrub"
)

// SupplyCode gives an emailed or texted code to a login that waits for one. It
// goes through the fill gate on the next Resume or Login.
func (s *Session) SupplyCode(code scrub.Secret) {
	s.scrubber.Add(scrub.Code, code)
	s.update(func() {
		s.sentCode = code
		s.changes++
	})
}

func (s *Session) hasSentCode() bool {
	return locked(s.browser, func() bool { return !s.sentCode.Empty() })
}

func (s *Session) takeSentCode() (code scrub.Secret) {
	s.update(func() { code, s.sentCode = s.sentCode, scrub.Secret{} })
	return code
}

// Resume waits until the obstacle of a NeedsHuman verdict is gone, by a person's
// hand, a supplied code or the site's own doing, and then carries the login on.
// It takes turns with other calls while it waits. If the login is not waiting
// for a person, it fails with ErrNotWaiting.
func (s *Session) Resume(ctx context.Context, show scrub.Options) (Verdict, error) {
	for {
		var seen uint64
		verdict, err := inTurn(ctx, s, func(ctx context.Context) (Verdict, error) {
			seen = locked(s.browser, func() uint64 { return s.changes })
			if s.login == nil || s.login.outcome != NeedsHuman {
				return Verdict{}, ErrNotWaiting
			}
			if !s.login.obstacleGone(ctx) {
				return Verdict{}, nil
			}
			return s.runLogin(ctx, show)
		})
		if err != nil || verdict.Outcome != "" {
			return verdict, err
		}
		// A restless page is read a few times a second, and a still one now and then.
		s.until(ctx, 150*time.Millisecond, func() bool { return false })
		s.changedSince(ctx, seen, 2*time.Second)
	}
}

// obstacleGone reports whether the login has something to do, or has its answer.
// A page that merely says nothing is a person halfway through their part.
func (l *login) obstacleGone(ctx context.Context) bool {
	ctx, cancel := context.WithTimeoutCause(ctx, gestureTimeout, errTimeout)
	defer cancel()
	if l.agentMoved && l.passwordSent || locked(l.browser, func() bool { return l.current().top.moving() }) {
		return false
	}
	snap, err := l.capture(ctx, captureOptions{Login: true})
	if err != nil {
		return false
	}
	r := l.interpret(snap)
	m := l.decide(ctx, r)
	if l.personal || m.verdict.Outcome == LoggedIn || m.verdict.Outcome == Rejected && m.after == atOnce {
		return true
	}
	if m.form != nil {
		// A form that the vault cannot complete is still the person's.
		_, err := l.planFields(ctx, m.form)
		_, blocked := errors.AsType[*earlyVerdict](err)
		return !blocked && (l.obstacle != SentCode || r.codeForm != nil || l.hasSentCode())
	}
	return m.act != nil && (r.signs.Skip != nil || r.signs.Grant != nil)
}
