package executor

import (
	"context"
	"slices"
	"strings"
	"time"
)

// The wait for an answer that a page has put off without showing it.

const (
	// timerPatience covers the delays of menus, tooltips and throttled scrolling.
	timerPatience = 400 * time.Millisecond
	// searchPatience covers the pause in typing that a search box waits for.
	searchPatience = 600 * time.Millisecond
)

// lateAnswerPatience is how long an action is given whose answer is not in
// sight. seen is the view before it, if any, and before the count of changes then.
func (s *Session) lateAnswerPatience(ctx context.Context, a Action, seen, snap *snapshot, before uint64) time.Duration {
	if seen != nil && seen.top() != snap.top() {
		return 0
	}
	ask := func(function string) bool {
		yes, _ := run[bool](ctx, snap.top(), function)
		return yes
	}
	commits := a.Verb == Click || a.Verb == DoubleClick || a.Verb == Upload || a.Submit || a.Verb == Press && strings.EqualFold(a.Text, "Enter")
	untouched := snap.changes == before
	switch {
	case a.Verb == Click && untouched:
		return timerPatience
	case locked(s.browser, s.askedForData):
		return 0 // the answer has been waited for
	case (a.Verb == Fill || a.Verb == Type) && !a.Submit:
		if ask("searchIsDue") {
			return searchPatience
		}
	case !commits && a.Verb != Hover && a.Verb != Scroll && a.Verb != Select, !untouched && !sameText(seen, snap):
	case ask("timerWasSet"):
		return timerPatience
	case commits:
		return stillness // the page may be reading a file or its database
	}
	return 0
}

func sameText(seen, snap *snapshot) bool {
	const most = 1 << 16
	return seen != nil && seen.elements == snap.elements && seen.page.Root.VisibleText(most) == snap.page.Root.VisibleText(most)
}

// stirs reports whether a page changes after a snapshot, or asks for data, within a time.
func (s *Session) stirs(ctx context.Context, snap *snapshot, sent *traffic, within time.Duration) bool {
	asking := func(r *request) bool { return r.fetched() && r.inFlight() }
	stirred := func() bool { return s.changes != snap.changes || slices.ContainsFunc(sent.requests, asking) }
	return within > 0 && s.pageBrings(ctx, within, stirred)
}
