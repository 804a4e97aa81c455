package executor

import (
	"context"
	"errors"
	"slices"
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
		s.wake()
	})
}

func (s *Session) hasSentCode() bool {
	return locked(s.browser, func() bool { return !s.sentCode.Empty() })
}

func (s *Session) takeSentCode() (code scrub.Secret) {
	s.update(func() { code, s.sentCode = s.sentCode, scrub.Secret{} })
	return code
}

func (s *Session) waitsForHuman() bool { return s.login != nil && s.login.outcome == NeedsHuman }

// Resume waits until the obstacle of a NeedsHuman verdict is gone, by a person's
// hand, a supplied code or the site's own doing, and then carries the login on.
// It takes turns with other calls while it waits. If the login is not waiting
// for a person, it fails with ErrNotWaiting.
func (s *Session) Resume(ctx context.Context, show scrub.Options) (Verdict, error) {
	// stalled says that going on unasked has led back to the same obstacle.
	stalled := false
	for pause := shortly; ; {
		var seen uint64
		verdict, err := inTurn(ctx, s, func(ctx context.Context) (Verdict, error) {
			seen = locked(s.browser, func() uint64 { return s.changes })
			if !s.waitsForHuman() {
				return Verdict{}, ErrNotWaiting
			}
			l := s.login
			if !l.obstacleGone(ctx, stalled) {
				return Verdict{}, nil
			}
			obstacle, last, asked := l.obstacle, l.last, l.personal || l.hasSentCode()
			verdict, err := l.carryOn(ctx, show)
			if stalled = err == nil && !asked && l.obstacle == obstacle && l.last == last; stalled {
				return Verdict{}, nil
			}
			return verdict, err
		})
		if err != nil || verdict.Outcome != "" {
			return verdict, err
		}
		// A restless page is read a few times a second. A still one is read ever more
		// seldom, unless a person is at it: a widget's token arrives with no event.
		if pause = min(2*pause, 30*time.Second); s.takenOver.Load() {
			pause = shortly
		}
		hadCode := s.hasSentCode()
		s.until(ctx, 150*time.Millisecond, func() bool { return !hadCode && !s.sentCode.Empty() })
		s.changedSince(ctx, seen, pause)
	}
}

// strayed reports whether the agent has acted since the password went out. The
// page may then be any of the site's, and gets no secret of the vault's.
func (l *login) strayed() bool { return l.agentMoved && l.passwordSent }

// carryOn goes on from the present page, which obstacleGone has vouched for.
// Starting from the job's URL would lose the site's question.
func (l *login) carryOn(ctx context.Context, show scrub.Options) (Verdict, error) {
	if l.strayed() {
		l.agentMoved, l.personal = false, false
		defer func() { l.agentMoved = true }()
	}
	return l.runLogin(ctx, show)
}

// obstacleGone reports whether the login has something to do, or has its answer.
// A page that merely says nothing is a person halfway through their part.
func (l *login) obstacleGone(ctx context.Context, stalled bool) bool {
	ctx, cancel := context.WithTimeoutCause(ctx, gestureTimeout, errTimeout)
	defer cancel()
	// The login would leave a page that the agent typed into, and lose its work.
	typed := slices.ContainsFunc(locked(l.browser, l.documents), func(doc *document) bool { return doc.typed })
	if typed && (l.strayed() || !l.personal) || locked(l.browser, func() bool { return l.current().top.moving() }) {
		return false
	}
	snap, err := l.capture(ctx, captureOptions{Login: true})
	if err != nil {
		return false
	}
	r := l.interpret(snap)
	m := l.decide(ctx, r)
	switch {
	case m.verdict.Outcome == LoggedIn:
		return true
	case l.strayed():
		// Such as after a click on "Send me a code".
		return l.hasSentCode() && m.form != nil && m.form == r.codeForm && r.form == nil
	case l.personal, m.verdict.Outcome == Rejected && m.after == atOnce, m.form != nil && l.hasSentCode():
		return true
	case stalled:
		return false
	case m.form != nil:
		// A form that the vault cannot complete is still the person's.
		_, err := l.planFields(ctx, m.form)
		_, blocked := errors.AsType[*earlyVerdict](err)
		return !blocked && (l.obstacle != SentCode || r.codeForm != nil)
	case m.verdict.Outcome == NeedsHuman:
		// The next obstacle, such as a code behind a CAPTCHA, is news for the owner.
		return m.verdict.Obstacle == SentCode && l.obstacle != SentCode
	}
	return m.act != nil && (r.signs.Skip != nil || r.signs.Grant != nil)
}
