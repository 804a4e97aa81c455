package executor

import (
	"context"
	"time"

	"keyusher/executor/internal/chrome"
	"keyusher/login"
	"keyusher/scrub"
	"keyusher/secret"
)

// SupplyCode gives an emailed or texted code to a login that waits for one. It
// goes through the gate on the next Resume or Login.
func (s *Session) SupplyCode(code secret.Value) { s.gate.SupplyCode(code) }

// waitsForHuman also holds for any unfinished login that a person has, so that no outcome is a dead end for them.
func (s *Session) waitsForHuman() bool {
	outcome := s.loop.ended.Outcome
	return outcome == NeedsHuman || outcome != LoggedIn && s.gate.TakenOver()
}

// A restless page is read a few times a second. A still one is read ever more
// seldom, unless a person is at it: a widget's token arrives with no event.
const (
	shortestPause = 150 * time.Millisecond
	attendedPause = 300 * time.Millisecond
	longestPause  = 30 * time.Second
)

// Resume waits until the obstacle of a NeedsHuman verdict is gone, by a person's
// hand, a supplied code or the site's own doing, and then carries the login on.
// It takes turns with other calls while it waits. If the login is not waiting
// for a person, it fails with ErrNotWaiting.
func (s *Session) Resume(ctx context.Context, show scrub.Options) (Verdict, error) {
	b, stalled := s.browser, false
	for pause := attendedPause; ; {
		var seen uint64
		verdict, err := inTurn(ctx, s, func(ctx context.Context) (Verdict, error) {
			seen = chrome.Locked(b, func() uint64 { return b.Changes })
			if !s.waitsForHuman() {
				return Verdict{}, ErrNotWaiting
			}
			l := s.loop
			obstacle, last, standing := l.ended.Obstacle, l.last, s.gate.Standing()
			if !l.mayResume(ctx, login.Waiting{Obstacle: obstacle, Stalled: stalled}) {
				return Verdict{}, nil
			}
			verdict, err := s.runLogin(ctx, show, l.state.StaysOnPage(standing))
			asked := standing.PersonIsDone || standing.PersonGaveCode
			if stalled = err == nil && !asked && l.ended.Obstacle == obstacle && l.last == last; stalled {
				return Verdict{}, nil
			}
			if verdict.Outcome == NeedsHuman && s.gate.TakenOver() {
				s.showPersonsPlace(ctx)
			}
			return verdict, err
		})
		if err != nil || verdict.Outcome != "" {
			return verdict, err
		}
		if pause = min(2*pause, longestPause); s.gate.TakenOver() {
			pause = attendedPause
		}
		hadCode := chrome.Locked(b, s.gate.HasPersonsCode)
		b.Until(ctx, shortestPause, func() bool { return !hadCode && s.gate.HasPersonsCode() })
		b.ChangedSince(ctx, seen, pause)
	}
}

// mayResume reads the page, and changes nothing of the login.
func (l *loginLoop) mayResume(ctx context.Context, w login.Waiting) bool {
	ctx, cancel := context.WithTimeoutCause(ctx, gestureTimeout, chrome.ErrTimeout)
	defer cancel()
	if chrome.Locked(l.browser, func() bool { return l.browser.Current().Top.Moving() }) {
		return false
	}
	o, err := l.read(ctx, false)
	if err != nil {
		return false
	}
	m, err := l.consult(ctx, o)
	return err == nil && login.MayResume(l.state, o.Observation, m, w)
}
