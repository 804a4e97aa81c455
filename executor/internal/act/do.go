package act

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/scrub"
)

// Do carries out one action, waits for the page's answer and returns the view.
func (s *Actor) Do(ctx context.Context, a Action) (Screen, error) {
	s.turn = turn{}
	screen, err := s.do(ctx, a)
	screen.Used, screen.UsedOn = s.turn.used, s.turn.usedOn
	return screen, err
}

func (s *Actor) do(ctx context.Context, a Action) (Screen, error) {
	a, err := a.normalised()
	if err = cmp.Or(s.hear(a), err, s.refuseOtherTab(a)); err != nil {
		return Screen{}, err
	}
	if a = s.answering(a); a.Verb == View {
		defer s.gate.Relax() // a view makes no request, so it need not wait behind this
	} else {
		s.gate.Relax()
	}
	defer s.browser.Update(func() { s.browser.Dialogs.Answer = nil })
	timed, cancel := context.WithTimeoutCause(ctx, cmp.Or(a.Timeout, DefaultTimeout), chrome.ErrTimeout)
	defer cancel()
	snap, err := s.perform(timed, a)
	if errors.Is(err, chrome.ErrTimeout) && a.Verb != Wait {
		s.browser.Halt()
	}
	if err != nil {
		return Screen{}, err
	}
	return s.screen(ctx, snap, a.Show, a.Verb.isAboutTabs(), a.Unseen)
}

// hear has the gate check every text of an action for a guess.
func (s *Actor) hear(a Action) error {
	texts := append([]string{a.Target, a.To, a.Text, a.Old, a.URL, a.Show.Find, a.Show.Within}, a.Values...)
	typed := ""
	if a.Dialog != nil {
		typed = a.Dialog.Text
	}
	switch a.Verb {
	case Fill, Type, Replace:
		typed += a.Text
	case Press, KeyDown:
		chords, _ := a.chords()
		for _, c := range chords {
			typed += strings.Trim(s.hand.With(c).Types(), "\r")
		}
	}
	return cmp.Or(s.gate.HearKeys(typed), s.gate.Hear(texts...))
}

// answering sets the answer for an action's dialogs. Agents are used to answering
// a dialog in a call of its own, a view with an answer; by then ours is gone, so
// the action that opened it is repeated.
func (s *Actor) answering(a Action) Action {
	dialogs := &s.browser.Dialogs
	dismissed := chrome.Locked(s.browser, func() bool { return dialogs.Dismissed }) && s.lastAction.Verb != ""
	if a.Verb == View && a.Dialog != nil && a.Dialog.Accept && dismissed {
		answer, show, unseen := a.Dialog, a.Show, a.Unseen
		a = s.lastAction
		a.Dialog, a.Show, a.Unseen = answer, show, unseen
	}
	if a.Verb != View && a.Verb != Wait && a.Verb != ListTabs {
		s.lastAction, dismissed = a, false
	}
	s.browser.Update(func() { dialogs.Answer, dialogs.Dismissed = a.Dialog, dismissed })
	return a
}

func (s *Actor) perform(ctx context.Context, a Action) (*chrome.Snapshot, error) {
	switch a.Verb {
	case View, ListTabs:
		if snap := s.unchanged(a.Show); snap != nil {
			return snap, nil
		}
		return s.browser.LookAgain(ctx, chrome.CaptureOptions{Measures: s.captureFor(a.Show)})
	case Wait:
		return s.wait(ctx, a)
	case Keep:
		return s.keep(ctx, a)
	}
	if err := s.gate.KeepFromProvider(a.Verb == Open || a.Verb == NewTab || a.Verb == SwitchTab || a.Verb == CloseTab); err != nil {
		return nil, err
	}
	var seen *chrome.Snapshot
	sent := s.browser.Mark()
	before := chrome.Locked(s.browser, func() uint64 {
		if doc := s.browser.Current().Top.Doc; doc != nil {
			chrome.Send(doc.Via, runtime.CallFunctionOn, chrome.Invocation(doc, "beforeAction", chrome.Arg(onlyPoints(a))))
		}
		if s.lastSeen != nil {
			if seen = s.lastSeen.snap; seen.Changes == s.browser.Changes && seen.Tab == s.browser.Current() {
				s.turn.standing = s.lastSeen
			}
		}
		s.browser.Changes++ // no capture from before the action holds after it
		return s.browser.Changes
	})
	s.turn.began, s.lastSeen = before, nil
	// A page may select long after the gesture that made it.
	defer func() {
		if emptied, _ := s.lowerShields(ctx); emptied {
			s.browser.Advise(selectionEmptied)
		}
	}()
	var err error
	if s.hand.Holding != "" { // whatever moves the pointer or the page now extends a selection
		err = s.shieldPage(ctx, nil)
	}
	if err == nil {
		err = s.act(ctx, a)
	}
	if !leftUntouched(err) {
		s.gate.AgentActed()
	}
	if err != nil {
		return nil, err
	}
	snap, err := s.awaitAnswer(ctx, a, sent, seen)
	if err == nil && s.turn.verify != nil {
		err = s.turn.verify(snap)
	}
	return snap, err
}

// awaitAnswer returns the page once it has answered an action. seen is the page before it, if any.
func (s *Actor) awaitAnswer(ctx context.Context, a Action, sent *chrome.Traffic, seen *chrome.Snapshot) (snap *chrome.Snapshot, err error) {
	s.browser.AwaitReaction(ctx)
	if snap, err = s.answerAmidMotion(ctx, a, sent); snap == nil && err == nil {
		snap, err = s.answerOnceStill(ctx, a, sent, seen)
	}
	if err == nil && chrome.Locked(s.browser, s.browser.LeaveDownloadTab) {
		snap, err = s.browser.Look(ctx, chrome.CaptureOptions{})
	}
	if err != nil {
		return nil, err
	}
	if failure := s.browser.LoadFailure(snap.Tab, s.scrubber); failure != nil {
		s.browser.Advise(scrub.Words("the page did not load: %s"), failure.Message)
	}
	s.noteObjection(ctx, a, snap)
	return snap, nil
}

func (s *Actor) act(ctx context.Context, a Action) error {
	switch a.Verb {
	case Open:
		address, err := s.resolveAddress(a.URL)
		if err != nil {
			return err
		}
		return s.gate.VisitForAgent(ctx, address)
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
		return s.withOptionalTarget(ctx, a, func(t *located) error { return s.click(ctx, t, a) })
	case Hover:
		return s.withOptionalTarget(ctx, a, func(t *located) error { return s.hover(ctx, t, a) })
	case Drag:
		return s.withOptionalTarget(ctx, a, func(t *located) error { return s.drag(ctx, t, a) })
	case MouseDown:
		return s.withOptionalTarget(ctx, a, func(t *located) error { return s.mouseDown(ctx, t, a) })
	case MouseUp:
		return s.mouseUp(ctx)
	case Wheel:
		return s.withOptionalTarget(ctx, a, func(t *located) error { return s.wheel(ctx, t, a) })
	case Focus:
		return s.withTarget(ctx, a, func(t *located) error { return t.Run(ctx, "focusOn") })
	case Check, Uncheck:
		return s.withTarget(ctx, a, func(t *located) error { return s.check(ctx, t, a.Verb == Check) })
	case Select:
		return s.withTarget(ctx, a, func(t *located) error { return s.choose(ctx, t, a) })
	case Fill:
		return s.withTarget(ctx, a, func(t *located) error { return s.fillText(ctx, t, a) })
	case Replace:
		return s.withTarget(ctx, a, func(t *located) error { return s.replace(ctx, t, a) })
	case Type:
		return s.withOptionalTarget(ctx, a, func(t *located) error { return s.typeText(ctx, t, a) })
	case Press, KeyDown:
		return s.withOptionalTarget(ctx, a, func(t *located) error { return s.pressKeys(ctx, t, a) })
	case KeyUp:
		return s.releaseKeys(ctx, a)
	case SelectText:
		return s.withTarget(ctx, a, func(t *located) error { return s.selectText(ctx, t, a) })
	case Copy:
		return s.withOptionalTarget(ctx, a, func(t *located) error { return s.copyText(ctx, t, a) })
	case Confirm:
		return s.withOptionalTarget(ctx, a, func(t *located) error { return s.confirm(ctx, a, t) })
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

func (s *Actor) withOptionalTarget(ctx context.Context, a Action, use func(*located) error) error {
	if a.Target == "" {
		return explain(use(nil))
	}
	return s.withTarget(ctx, a, use)
}

// askAfterwards calls a script function in a document that an action may have
// made leave, and that then never answers. Its result is zero in that case.
func askAfterwards[R any](ctx context.Context, b *chrome.Browser, doc *chrome.Document, function string, args ...*runtime.CallArgument) (result R) {
	if chrome.Locked(b, func() bool { return doc.Gone || doc.Frame.Moving() || doc.Frame.Tab.Top.Moving() }) {
		chrome.Send(doc.Via, runtime.CallFunctionOn, chrome.Invocation(doc, function, args...))
		return result
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	result, _ = chrome.Run[R](ctx, doc, function, args...)
	return result
}
