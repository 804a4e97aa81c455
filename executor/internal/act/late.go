package act

import (
	"context"
	"slices"
	"strings"
	"time"

	"keyusher/executor/internal/chrome"
)

// The wait for an answer that a page has put off without showing it.

const (
	// timerPatience covers the delays of menus, tooltips and throttled scrolling.
	timerPatience = 400 * time.Millisecond
	// searchPatience covers the pause in typing that a search box waits for.
	searchPatience = 600 * time.Millisecond
)

// answerOnceStill waits for the page to keep still. seen is the page before the action, if any.
func (s *Actor) answerOnceStill(ctx context.Context, a Action, sent *chrome.Traffic, seen *chrome.Snapshot) (snap *chrome.Snapshot, err error) {
	unstirred := func() bool { return s.browser.Changes == s.turn.began && sent.Silent() }
	if expectsNoAnswer(a) && chrome.Locked(s.browser, unstirred) {
		snap, err = s.browser.Look(ctx, chrome.CaptureOptions{})
	}
	if err == nil && (snap == nil || snap.Animating && onlyPoints(a)) {
		began := time.Now()
		if snap, err = s.browser.Settle(ctx, sent, chrome.CaptureOptions{}); err == nil && time.Since(began) >= chrome.Restlessness && chrome.Locked(s.browser, sent.Silent) {
			s.restless = snap.Top()
		}
	}
	if err == nil && snap.Scripted && s.stirs(ctx, snap, sent, s.lateAnswerPatience(ctx, a, seen, snap, s.turn.began)) {
		return s.browser.Settle(ctx, sent, chrome.CaptureOptions{})
	}
	return snap, err
}

// answerAmidMotion returns the answer of a page that has been seen never to keep
// still, so that waiting for that would tell nothing. It returns nil for any
// other page, and once the action has led to a request, a download or another page.
func (s *Actor) answerAmidMotion(ctx context.Context, a Action, sent *chrome.Traffic) (*chrome.Snapshot, error) {
	doc := s.restless
	movedOn := func() bool {
		top := s.browser.Current().Top
		return top.Doc != doc || top.Moving() || !sent.Silent() || s.browser.HasBroughtMore(sent.Since)
	}
	if doc == nil || s.turn.standing != nil || chrome.Locked(s.browser, movedOn) {
		s.restless = nil
		return nil, nil
	}
	var patience time.Duration
	if askAfterwards[bool](ctx, s.browser, doc, "timerWasSet") {
		patience = timerPatience
	} else if !onlyPoints(a) {
		patience = chrome.Stillness
	}
	if s.browser.PageBrings(ctx, patience, movedOn) {
		return nil, nil
	}
	snap, err := s.browser.Look(ctx, chrome.CaptureOptions{})
	if err == nil && snap.Animating && !onlyPoints(a) {
		return nil, nil
	}
	return snap, err
}

func onlyPoints(a Action) bool { return a.Verb == Hover || a.Verb == Scroll || a.Verb == Wheel }

// expectsNoAnswer reports whether an action is done if the page has not stirred.
// One that only points has itself waited for the frame in which the page's listeners ran.
func expectsNoAnswer(a Action) bool {
	return a.Verb == Focus || a.Verb == SwitchTab || a.Verb == Copy || onlyPoints(a) || (a.Verb == Fill || a.Verb == Type || a.Verb == Replace) && !a.Submit
}

// lateAnswerPatience is how long an action is given whose answer is not in
// sight. seen is the view before it, if any, and before the count of changes then.
func (s *Actor) lateAnswerPatience(ctx context.Context, a Action, seen, snap *chrome.Snapshot, before uint64) time.Duration {
	if seen != nil && seen.Top() != snap.Top() {
		return 0
	}
	ask := func(function string) bool {
		yes, _ := chrome.Run[bool](ctx, snap.Top(), function)
		return yes
	}
	commits := a.Verb == Click || a.Verb == Drag || a.Verb == MouseUp || a.Verb == Upload || a.Submit || a.Verb == Press && strings.EqualFold(a.Text, "Enter")
	untouched := snap.Changes == before
	switch {
	case a.Verb == Click && untouched:
		return timerPatience
	case (a.Verb == Check || a.Verb == Uncheck) && s.turn.verify != nil && s.turn.verify(snap) != nil:
		return timerPatience
	case chrome.Locked(s.browser, s.browser.AskedForData):
		return 0 // the answer has been waited for
	case (a.Verb == Fill || a.Verb == Type) && !a.Submit:
		if ask("searchIsDue") {
			return searchPatience
		}
	case !commits && !onlyPoints(a) && a.Verb != Select, !untouched && !sameText(seen, snap):
	case ask("timerWasSet"):
		return timerPatience
	case commits:
		return chrome.Stillness // the page may be reading a file or its database
	}
	return 0
}

// comparedText is how much of two pages' text is compared, in bytes.
const comparedText = 1 << 16

func sameText(seen, snap *chrome.Snapshot) bool {
	return seen != nil && seen.Elements == snap.Elements && seen.Page.Root.VisibleText(comparedText) == snap.Page.Root.VisibleText(comparedText)
}

// stirs reports whether a page changes after a snapshot, or asks for data, within a time.
func (s *Actor) stirs(ctx context.Context, snap *chrome.Snapshot, sent *chrome.Traffic, within time.Duration) bool {
	asking := func(r *chrome.Request) bool { return r.Fetched() && r.InFlight() }
	stirred := func() bool { return s.browser.Changes != snap.Changes || slices.ContainsFunc(sent.Requests, asking) }
	return within > 0 && s.browser.PageBrings(ctx, within, stirred)
}
