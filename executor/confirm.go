package executor

import (
	"cmp"
	"context"
	"errors"
	"time"

	"keyusher/executor/internal/act"
	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/login"
	"keyusher/scrub"
)

// Question is the error of an action that waits for the owner's word.
type Question = act.Question

// Unpassed is the error of a confirmation that the site did not accept, or not clearly.
type Unpassed struct{ Verdict Verdict }

func (u *Unpassed) Error() string { return u.Verdict.Evidence.String() }

var errFormChanged = fault.New("refused", "the form has changed since the owner was asked, so nothing was filled", "repeat the action to ask again")

// Allow carries out the action of a question, on the owner's word.
func (s *Session) Allow(ctx context.Context, q *Question) (Screen, error) {
	return inTurn(ctx, s, func(ctx context.Context) (Screen, error) { return s.allow(ctx, q) })
}

func (s *Session) allow(ctx context.Context, q *Question) (Screen, error) {
	s.gate.OwnerAllows(q.Errand)
	screen, err := s.do(ctx, q.Action)
	if errors.As(err, new(*Question)) || errors.Is(err, ErrWantsLogin) {
		err = errFormChanged
	}
	s.gate.AgentActed() // which ends a word that was not used
	return screen, err
}

// do carries out an action for a caller who holds the turn.
func (s *Session) do(ctx context.Context, a Action) (Screen, error) {
	if s.gate.TakenOver() {
		return Screen{}, ErrTakenOver
	}
	s.actor.SignedIn(s.loop.ended.Outcome == LoggedIn)
	screen, err := s.actor.Do(ctx, a)
	if begun, ok := errors.AsType[*act.Confirmation](err); ok {
		screen, err = s.confirm(begun.Prompt, a)
	}
	s.followWork(&screen)
	return screen, err
}

// confirm answers a prompt with the login's loop. Like a login it outlasts its
// caller, since an attempt that was cut short would have no verdict.
func (s *Session) confirm(prompt login.Prompt, a Action) (Screen, error) {
	b := s.browser
	l := &loginLoop{browser: b, gate: s.gate, begun: true, state: login.Confirming(prompt), stranger: map[string]login.StrangerView{}}
	b.Update(func() { b.Dialogs.Answer = a.Dialog })
	defer b.Update(func() { b.Dialogs.Answer = nil })
	timed, stop := s.loop.clock.start(s.life, cmp.Or(s.job.Timeout, DefaultLoginTimeout))
	defer stop()
	_, failure := l.run(timed, true)

	ctx, cancel := s.aftermath(DefaultActionTimeout)
	defer cancel()
	silent := l.last != nil && chrome.Locked(b, l.last.sent.Silent)
	if err := cmp.Or(s.gate.EndConfirm(ctx, l.state.Attempts(l.ended, silent)), failure); err != nil {
		return Screen{}, err
	}
	if l.ended.Outcome == LoggedIn {
		b.Advise(scrub.Words("the form was sent with the secret, and the site did not refuse it"))
	}
	var screen Screen
	snap, err := b.Settle(ctx, &chrome.Traffic{Since: time.Now()}, chrome.CaptureOptions{})
	if err == nil {
		screen, err = s.actor.Screen(ctx, snap, a.Show, false)
	}
	if l.ended.Outcome == LoggedIn {
		return screen, err
	}
	v := s.scrubbed(ctx, l.ended)
	v.Screen = screen
	return screen, &Unpassed{v}
}
