package executor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"keyusher/executor/internal/chrome"
	"keyusher/executor/internal/gate"
	"keyusher/login"
	"keyusher/login/trace"
)

// loginLoop observes, has package login decide, and acts, until a move is a verdict.
type loginLoop struct {
	browser *chrome.Browser
	gate    *gate.Gate
	clock   clock
	trace   trace.Recording

	begun      bool
	state      login.State
	start      *login.Start // until the call's first step is in the trace
	last       *submission
	stranger   map[string]login.StrangerView // the probe's answers, by page and addresses
	lastReply  replyReading
	askedAhead *chrome.Document
	drawn      bool          // the verdict's page has had the time to be drawn
	ended      login.Verdict // of the latest call, if it had one
}

// run leaves its verdict in ended, and returns the page that it was given on, if any.
func (l *loginLoop) run(ctx context.Context, stayOnPage bool) (*chrome.Snapshot, error) {
	err := l.begin(ctx, stayOnPage)
	if err == nil {
		var final *chrome.Snapshot
		if final, err = l.decideUntilVerdict(ctx); err == nil {
			return final, nil
		}
	}
	o := login.Observation{Gate: l.gate.Standing()}
	switch {
	case errors.Is(err, chrome.ErrPageTooLarge) && l.last == nil:
		o.Interruption = login.PageTooLarge
	case errors.Is(context.Cause(ctx), errLoginTime):
		o.Interruption = login.TimeUp
		if chrome.Locked(l.browser, func() bool { return l.browser.Current().Top.Navigating }) {
			o.Interruption = login.TimeUpLoading
		}
		l.browser.Halt()
	default:
		return nil, err
	}
	m, err := l.decide(ctx, &observed{Observation: o})
	l.ended = m.Verdict
	return nil, err
}

// begin goes to the page that the login starts from.
func (l *loginLoop) begin(ctx context.Context, stayOnPage bool) (err error) {
	l.gate.BeginLogin()
	l.forgetDialogs()
	start := login.Start{AfterSuccess: l.ended.Outcome == LoggedIn}
	if !l.begun {
		start.Remembered, err = l.gate.Recall(ctx)
	}
	fresh := !l.begun || start.AfterSuccess
	if fresh {
		l.last, l.stranger = nil, map[string]login.StrangerView{}
	}
	start.Reopened = err == nil && !start.Remembered && (fresh || !stayOnPage && login.MustReopen(l.gate.Standing()))
	if start.Reopened {
		l.gate.OpenJobURL(ctx)
	}
	l.begun, l.state, l.start, l.ended = l.begun || err == nil, l.state.Begin(start), &start, login.Verdict{}
	return err
}

func (l *loginLoop) forgetDialogs() { l.browser.Update(func() { l.browser.Dialogs.Texts = nil }) }

// end tells the gate what the login has come to.
func (l *loginLoop) end(ctx context.Context, final *chrome.Snapshot) error {
	silent := l.last != nil && chrome.Locked(l.browser, l.last.sent.Silent)
	return l.gate.EndLogin(ctx, l.ended.Outcome, l.state.Attempts(l.ended, silent), final)
}

func (l *loginLoop) decideUntilVerdict(ctx context.Context) (*chrome.Snapshot, error) {
	var held login.Move
	var heldOn int // the document
	var since time.Time
	for {
		began := time.Now()
		o, err := l.observe(ctx, held.Deep)
		if err != nil {
			return nil, err
		}
		read := time.Now()
		m, err := l.decide(ctx, o)
		if err != nil {
			return nil, err
		}
		repeated := m.Same(held) && o.Tab.Document == heldOn
		if held, heldOn = m, o.Tab.Document; !repeated {
			since = read
		}
		left := l.remaining(o, m, &since)
		if left <= 0 && m.Kind != login.End {
			var made bool
			if m, made, err = l.try(ctx, o, m, since); err != nil {
				return nil, err
			} else if made {
				held = login.Move{}
				continue
			}
			left = chrome.Forever
		} else if left > 0 {
			m = login.Move{}
		}
		if m.Kind == login.End {
			l.ended, l.drawn = m.Verdict, m.After >= chrome.Stillness || o.Page != nil && o.Page.Furnished()
			return o.snap, nil
		}
		l.awaitChange(ctx, o, held, left, repeated, began)
	}
}

// decide answers the rules' probes until they have a move, and records it.
func (l *loginLoop) decide(ctx context.Context, o *observed) (login.Move, error) {
	m, err := l.consult(ctx, o)
	if err == nil {
		l.trace.Add(l.start, o.Observation, o.elements(), m)
		l.state, l.start = l.state.Seen(m), nil
	}
	return m, err
}

// consult is decide with no effect on the login.
func (l *loginLoop) consult(ctx context.Context, o *observed) (login.Move, error) {
	for {
		m := login.Decide(l.state, o.Observation)
		if m.Kind != login.Ask {
			return m, nil
		}
		if err := l.probe(ctx, o, m); err != nil {
			return m, err
		}
	}
}

// try makes a move. If the page hinders it, try makes or returns the rules' answer to that.
func (l *loginLoop) try(ctx context.Context, o *observed, m login.Move, since time.Time) (answer login.Move, made bool, err error) {
	result, err := l.make(ctx, o, m)
	result.Made = err == nil
	l.state = l.state.After(o.Observation, m, result)
	l.trace.Tried(result)
	hindrance, hindered := errors.AsType[*chrome.Hindrance](err)
	switch {
	case err == nil:
		l.browser.AwaitReaction(ctx)
		return answer, true, nil
	case errors.Is(err, chrome.ErrMoved):
		return answer, false, nil
	case !hindered:
		return answer, false, err
	}
	o.Hindrance = o.describe(hindrance, err, since)
	if answer, err = l.decide(ctx, o); err == nil {
		l.clearAway(ctx, o, answer, hindrance.Target)
	}
	return answer, false, err
}

// remaining returns how long a move must still stand before it is made. Time in
// which the site owes an answer does not count.
func (l *loginLoop) remaining(o *observed, m login.Move, since *time.Time) time.Duration {
	b, snap := l.browser, o.snap
	if snap == nil {
		return 0
	}
	return chrome.Locked(b, func() time.Duration {
		if snap.Tab.Top.Moving() || snap.Top().Gone || l.gate.ChallengeWaits() {
			return chrome.Forever
		}
		if m.After > 0 && (l.last != nil && b.Unanswered(l.last.sent) || m.Deep && l.frameComing(snap.Tab)) {
			*since = time.Now()
		}
		left := m.After + b.Awaiting(snap.Tab, func(r *chrome.Request) bool { return l.matters(r, o, m) }) - time.Since(*since)
		// A success need not wait for a page that never rests.
		outlasted := m.Verdict.Outcome == LoggedIn && snap.Taken.Sub(*since) >= m.After && time.Since(snap.Taken) < chrome.Stillness
		if left > 0 || m.After == 0 || b.Changes == snap.Changes || outlasted || left < -chrome.Restlessness {
			return left
		}
		return time.Nanosecond // the page changed while it was read: read it once more
	})
}

// matters reports whether a move has to wait for a request. A form may need another
// site's script, such as a challenge's, and a shell its code and data from anywhere.
func (l *loginLoop) matters(r *chrome.Request, o *observed, m login.Move) bool {
	inside := m.Verdict.Outcome == LoggedIn && o.Page.Furnished()
	switch {
	case m.Complete, r.Fetched() && time.Since(r.Began) > login.SlowData && (inside || strings.Contains(r.URL, "poll")):
		return false
	case l.gate.FirstParty(r.URL) || r.Authorized:
		return true
	case m.Kind == login.Fill:
		return r.Kind == "Script" || r.Kind == "Document"
	}
	return !inside
}

// frameComing reports whether one of the site's own frames is on its way, and
// may yet bring the form. The caller holds the lock.
func (l *loginLoop) frameComing(t *chrome.Tab) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(l.browser.Frames)), func(f *chrome.Frame) bool {
		return f.Tab == t && f.Loading != nil && time.Since(f.Loading.Began) < login.BusyPeriod && l.gate.FirstParty(f.Loading.URL) && f.Moving()
	})
}

// awaitChange waits a short while only, since styles and timers change what is visible with no event.
func (l *loginLoop) awaitChange(ctx context.Context, o *observed, m login.Move, left time.Duration, repeated bool, began time.Time) {
	if o.snap == nil {
		return
	}
	b, limit, waiting := l.browser, min(left, max(100*time.Millisecond, 4*o.took)), time.Now()
	if o.snap.Animating {
		limit = min(limit, max(chrome.Stillness/2, o.took))
	}
	// No move is made while the site's own code or data is on its way, and a reading would only slow the page.
	b.Until(ctx, limit, func() bool {
		own := func(r *chrome.Request) bool { return l.gate.FirstParty(r.URL) && l.matters(r, o, m) }
		return b.Awaiting(o.snap.Tab, own) == 0 || o.snap.Tab.Top.Moving() || o.snap.Top().Gone || l.gate.ChallengeWaits()
	})
	if spent := time.Since(waiting); repeated {
		b.Pace(ctx, o.snap, max(0, min(waiting.Sub(began), o.took)-spent), limit-spent)
	} else {
		b.ChangedSince(ctx, o.snap.Changes, limit-spent)
	}
}
