package executor

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"keyusher/fault"
)

// Do carries out one action, waits for the page's answer and returns the view.
func (s *Session) Do(ctx context.Context, a Action) (Screen, error) {
	return inTurn(ctx, s, func(ctx context.Context) (Screen, error) {
		if s.takenOver.Load() {
			return Screen{}, errTakenOver
		}
		if err := s.hear(a); err != nil {
			return Screen{}, err
		}
		s.relax()
		a = s.answering(a)
		defer s.update(func() { s.notices.answer = nil })
		if a.Verb == View && a.Target != "" {
			a.Show.Within = a.Target
		}
		timed, cancel := context.WithTimeoutCause(ctx, cmp.Or(a.Timeout, DefaultActionTimeout), errTimeout)
		defer cancel()
		snap, err := s.perform(timed, a)
		if errors.Is(err, errTimeout) && a.Verb != Wait {
			s.halt()
		}
		if err != nil {
			return Screen{}, err
		}
		listTabs := a.Verb == ListTabs || a.Verb == SwitchTab || a.Verb == NewTab || a.Verb == CloseTab
		return s.screen(ctx, snap, a.Show, listTabs)
	})
}

// answering sets the answer for an action's dialogs. Agents are used to answering
// a dialog in a call of its own, a view with an answer; by then ours is gone, so
// the action that opened it is repeated.
func (s *Session) answering(a Action) Action {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.Verb == View && a.Dialog != nil && a.Dialog.Accept && s.notices.dismissed {
		answer, show := a.Dialog, a.Show
		a = s.lastAction
		a.Dialog, a.Show = answer, show
	}
	if a.Verb != View && a.Verb != Wait && a.Verb != ListTabs {
		s.lastAction, s.notices.dismissed = a, false
	}
	s.notices.answer = a.Dialog
	return a
}

func (s *Session) perform(ctx context.Context, a Action) (*snapshot, error) {
	switch a.Verb {
	case View, ListTabs:
		if snap := s.unchanged(); snap != nil {
			return snap, nil
		}
		return s.look(ctx, captureOptions{})
	case Wait:
		return s.wait(ctx, a)
	}
	if err := s.keepFromProvider(a.Verb); err != nil {
		return nil, err
	}
	seen := s.lastSeen
	s.lastSeen = nil
	sent := s.mark()
	before := locked(s.browser, func() uint64 {
		if doc := s.current().top.doc; doc != nil && !doc.inert {
			send(doc.via, runtime.CallFunctionOn, invocation(doc, "beforeAction"))
		}
		s.changes++ // no capture from before the action holds after it
		return s.changes
	})
	err := s.act(ctx, a)
	if !errors.Is(err, ErrWantsLogin) {
		s.agentMoved = true
	}
	if err != nil {
		return nil, err
	}
	s.awaitReaction(ctx)
	var snap *snapshot
	if expectsNoAnswer(a) && locked(s.browser, func() bool { return s.changes == before && sent.silent() }) {
		snap, err = s.look(ctx, captureOptions{})
	} else {
		snap, err = s.settle(ctx, sent, captureOptions{})
	}
	if err == nil && snap.scripted && s.stirs(ctx, snap, sent, s.lateAnswerPatience(ctx, a, seen, snap, before)) {
		snap, err = s.settle(ctx, sent, captureOptions{})
	}
	if err != nil {
		return nil, err
	}
	if failure := s.loadFailure(snap.tab); failure != nil {
		s.advise("the page did not load: %s", failure.Message)
	}
	return snap, nil
}

// expectsNoAnswer reports whether an action is done if the page has not stirred.
func expectsNoAnswer(a Action) bool {
	return a.Verb == Focus || a.Verb == SwitchTab || (a.Verb == Fill || a.Verb == Type) && !a.Submit
}

// awaitReaction lets the page run the tasks that an input event queued, so that
// their requests and navigations are known before anything waits for them.
func (s *Session) awaitReaction(ctx context.Context) {
	var top *frame
	doc := locked(s.browser, func() *document {
		if top = s.current().top; top.moving() {
			return nil
		}
		return top.doc
	})
	if doc == nil {
		return
	}
	// A page that may run no script never runs the task.
	ctx, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	_, _ = run[nothing](ctx, doc, "nextTask")
}

func (s *Session) act(ctx context.Context, a Action) error {
	switch a.Verb {
	case Open:
		address, err := s.resolveAddress(a.URL)
		if err != nil {
			return err
		}
		return s.visit(ctx, address)
	case Back:
		return s.travel(ctx, -1)
	case Forward:
		return s.travel(ctx, 1)
	case Reload:
		return s.reload(ctx)
	case SwitchTab:
		return s.switchTab(a.Tab)
	case NewTab:
		return s.newTab(ctx, a.URL)
	case CloseTab:
		return s.closeTabAt(a.Tab)
	case Click:
		if a.Text == "right" {
			return s.withTarget(ctx, a, func(t *located) error { return s.rightClick(ctx, t) })
		}
		return s.withTarget(ctx, a, func(t *located) error { return s.clickTarget(ctx, t, 1) })
	case DoubleClick:
		return s.withTarget(ctx, a, func(t *located) error { return s.clickTarget(ctx, t, 2) })
	case Hover:
		return s.withTarget(ctx, a, func(t *located) error { return s.hover(ctx, t) })
	case Focus:
		return s.withTarget(ctx, a, func(t *located) error { return t.run(ctx, "focusOn") })
	case Check, Uncheck:
		return s.withTarget(ctx, a, func(t *located) error { return s.check(ctx, t, a.Verb == Check) })
	case Select:
		return s.withTarget(ctx, a, func(t *located) error { return s.choose(ctx, t, a) })
	case Fill:
		return s.withTarget(ctx, a, func(t *located) error { return s.fillText(ctx, t, a) })
	case Type, Press:
		return s.withOptionalTarget(ctx, a, func(t *located) error { return s.sendKeys(ctx, t, a) })
	case Scroll:
		return s.withOptionalTarget(ctx, a, func(t *located) error { return s.scroll(ctx, t, a) })
	case Upload:
		paths, err := s.stage(a.Values)
		if err != nil {
			return err
		}
		return s.withOptionalTarget(ctx, a, func(t *located) error { return s.upload(ctx, t, paths) })
	}
	return fault.New("bad_request", "there is no such action", "run `keyusher help` for the verbs")
}

func (s *Session) withOptionalTarget(ctx context.Context, a Action, use func(*located) error) error {
	if a.Target == "" {
		return explain(use(nil))
	}
	return s.withTarget(ctx, a, use)
}
