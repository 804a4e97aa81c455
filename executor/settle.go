package executor

import (
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"keyusher/signs"
)

const (
	// stillness is how long a page that may have more to do must keep still to count as drawn.
	stillness = 40 * time.Millisecond
	// animationPatience bounds the wait for a fade to end.
	animationPatience = 400 * time.Millisecond
	// restlessness is how long a page that never keeps still is waited for.
	restlessness = time.Second
	// answerPatience bounds the wait for the answer to an action's own request.
	answerPatience = 10 * time.Second
	// interimPatience bounds the wait on a page that says it is loading.
	interimPatience = 2500 * time.Millisecond
)

// look captures the current tab once it has a document.
func (s *Session) look(ctx context.Context, options captureOptions) (*snapshot, error) {
	for {
		if !s.until(ctx, forever, func() bool { return !s.current().top.moving() }) {
			return nil, stopped(ctx)
		}
		seen := locked(s.browser, func() uint64 { return s.changes })
		snap, err := s.capture(ctx, options)
		if !errors.Is(err, errMoved) {
			return snap, err
		}
		s.changedSince(ctx, seen, 100*time.Millisecond)
	}
}

// settle waits until the page has answered what was sent, and captures it. A
// page with no script is done as soon as it is parsed.
func (s *Session) settle(ctx context.Context, sent *traffic, options captureOptions) (*snapshot, error) {
	var doc *document
	// When the document came, when it last lacked a script of its own, and when it last had all that it asked for.
	var arrived, coded, supplied time.Time
	built := func() bool {
		patience := s.building(s.current(), sent.since)
		if patience == codePatience {
			coded = time.Now()
			return patience <= time.Since(arrived)
		}
		return patience <= time.Since(coded)
	}
	for {
		s.until(ctx, answerPatience-time.Since(sent.since), func() bool { return !s.unanswered(sent) && !s.files.downloading() })
		if !s.until(ctx, forever, func() bool { s.followPopup(sent.since); return !s.current().top.moving() }) {
			return nil, stopped(ctx)
		}
		if now := locked(s.browser, func() *document { return s.current().top.doc }); now != doc {
			doc, arrived = now, time.Now()
			coded, supplied = arrived, arrived
		}
		if !locked(s.browser, built) {
			s.until(ctx, forever, built)
			if locked(s.browser, func() bool { return s.building(s.current(), sent.since) == 0 }) {
				supplied = time.Now()
			}
		}
		snap, err := s.look(ctx, options)
		if err != nil {
			return nil, err
		}
		if snap.top() != doc || !s.drawn(ctx, snap, sent, arrived, supplied) {
			continue
		}
		// A page that keeps still may have just asked for its content.
		if !snap.scripted || locked(s.browser, built) {
			return snap, nil
		}
	}
}

// drawn reports whether a snapshot is the page's answer, or as much of it as is
// worth waiting for.
func (s *Session) drawn(ctx context.Context, snap *snapshot, sent *traffic, arrived, supplied time.Time) bool {
	if locked(s.browser, snap.tab.top.moving) {
		return time.Since(arrived) > answerPatience
	}
	if !snap.scripted {
		return true
	}
	wait := restlessness - time.Since(supplied)
	switch read := signs.Read(snap.page); {
	case read.Busy && (!read.Bare || read.Words == 0):
		if wait = max(interimPatience-time.Since(arrived), min(wait, stillness)); wait <= 0 {
			return true
		}
	case wait > 0:
		wait = min(wait, s.patienceFor(ctx, snap))
	default:
		return true
	}
	return !s.pageBrings(ctx, wait, func() bool { return s.changes != snap.changes })
}

// pageBrings reports whether the page makes a condition true within a time.
func (s *Session) pageBrings(ctx context.Context, within time.Duration, condition func() bool) bool {
	if within > 0 && !s.until(ctx, within, condition) {
		s.awaitReaction(ctx) // on a busy machine, timers that are due may not have run
	}
	return locked(s.browser, condition)
}

// patienceFor returns how long a page must keep still, by what it has put off.
func (s *Session) patienceFor(ctx context.Context, snap *snapshot) time.Duration {
	// A page that may run no script never draws the frame that this waits for.
	ctx, cancel := context.WithTimeout(ctx, restlessness/4)
	defer cancel()
	alone := !snap.animating && locked(s.browser, s.alone)
	switch expected, _ := run[string](ctx, snap.top(), "reaction", arg(alone)); {
	case expected == "spinner":
		return restlessness
	case snap.animating:
		return animationPatience
	case expected == "nothing" && locked(s.browser, s.alone):
		return 0
	}
	return max(time.Nanosecond, stillness-time.Since(snap.stillSince))
}

// alone reports whether the one document is all that can change the page: there
// is no other frame, tab or worker, and it has not spoken to a server since the
// last action began. The caller holds the lock.
func (b *browser) alone() bool {
	return len(b.frames) == 1 && len(b.targets) == 1 && b.traffic.frames == 0 && !b.askedForData()
}

// halt stops whatever keeps the current tab from answering.
func (s *Session) halt() {
	s.update(func() {
		t := s.current()
		send(t.via, page.StopLoading, cdp.Empty{})
		if !t.top.navigating {
			send(t.via, runtime.TerminateExecution, cdp.Empty{})
		}
		t.top.navigating = false
	})
}
