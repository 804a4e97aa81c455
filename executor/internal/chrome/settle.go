package chrome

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
	// Stillness is how long a page that may have more to do must keep still to count as drawn.
	Stillness = 40 * time.Millisecond
	// animationPatience bounds the wait for a fade to end.
	animationPatience = 400 * time.Millisecond
	// Restlessness is how long a page that never keeps still is waited for.
	Restlessness = time.Second
	// AnswerPatience bounds the wait for the answer to an action's own request.
	AnswerPatience = 10 * time.Second
	// interimPatience bounds the wait on a page that says it is loading.
	interimPatience = 2500 * time.Millisecond
)

// Look captures the current tab once it has a document.
func (b *Browser) Look(ctx context.Context, options CaptureOptions) (*Snapshot, error) {
	for {
		if !b.Until(ctx, Forever, func() bool { return !b.Current().Top.Moving() }) {
			return nil, Stopped(ctx)
		}
		seen := Locked(b, func() uint64 { return b.Changes })
		snap, err := b.Capture(ctx, options)
		if !errors.Is(err, ErrMoved) {
			return snap, err
		}
		b.ChangedSince(ctx, seen, 100*time.Millisecond)
	}
}

// LookAgain is Look for a page that has likely not changed, and asks for the cookies meanwhile. They
// must be read after the page that may show them, and so they were if it reads as it did before.
func (b *Browser) LookAgain(ctx context.Context, options CaptureOptions) (*Snapshot, error) {
	before := Locked(b, func() uint64 { return b.Changes })
	cookies := b.AskForCookies()
	snap, err := b.Look(ctx, options)
	if err == nil && !snap.differs && Locked(b, func() bool { return b.Changes == before }) {
		snap.Cookies = cookies
	}
	return snap, err
}

// Settle waits until the page has answered what was sent, and captures it. A
// page with no script is done as soon as it is parsed.
func (b *Browser) Settle(ctx context.Context, sent *Traffic, options CaptureOptions) (*Snapshot, error) {
	options.reaction = true
	var doc *Document
	// When the document came, when it last lacked a script of its own, and when it last had all that it asked for.
	var arrived, coded, supplied time.Time
	built := func() bool {
		patience := b.Building(b.Current(), sent.Since)
		if patience == codePatience {
			coded = time.Now()
			return patience <= time.Since(arrived)
		}
		return patience <= time.Since(coded)
	}
	for {
		b.Until(ctx, AnswerPatience-time.Since(sent.Since), func() bool { return !b.Unanswered(sent) && !b.downloading() })
		if !b.Until(ctx, Forever, func() bool {
			if b.FollowPopup(sent.Since) {
				b.Note(newTabIsCurrent)
			}
			return !b.Current().Top.Moving()
		}) {
			return nil, Stopped(ctx)
		}
		if now := Locked(b, func() *Document { return b.Current().Top.Doc }); now != doc {
			doc, arrived = now, time.Now()
			coded, supplied = arrived, arrived
		}
		if !Locked(b, built) {
			b.Until(ctx, Forever, built)
			if Locked(b, func() bool { return b.Building(b.Current(), sent.Since) == 0 }) {
				supplied = time.Now()
			}
		}
		snap, err := b.Look(ctx, options)
		if err != nil {
			return nil, err
		}
		if snap.Top() != doc || !b.drawn(ctx, snap, sent, arrived, supplied) {
			continue
		}
		// A page that keeps still may have just asked for its content.
		if !snap.Scripted || Locked(b, built) {
			return snap, nil
		}
	}
}

// drawn reports whether a snapshot is the page's answer, or as much of it as is
// worth waiting for.
func (b *Browser) drawn(ctx context.Context, snap *Snapshot, sent *Traffic, arrived, supplied time.Time) bool {
	if Locked(b, snap.Tab.Top.Moving) {
		return time.Since(arrived) > AnswerPatience
	}
	if !snap.Scripted {
		return true
	}
	wait := Restlessness - time.Since(supplied)
	switch read := signs.Read(snap.Page); {
	case read.Busy && (!read.Bare || read.Words == 0):
		if wait = max(interimPatience-time.Since(arrived), min(wait, Stillness)); wait <= 0 {
			return true
		}
	case wait > 0:
		wait = min(wait, b.patienceFor(ctx, snap))
	default:
		return true
	}
	return !b.PageBrings(ctx, wait, func() bool { return b.Changes != snap.Changes })
}

// PageBrings reports whether the page makes a condition true within a time.
func (b *Browser) PageBrings(ctx context.Context, within time.Duration, condition func() bool) bool {
	if within > 0 && !b.Until(ctx, within, condition) {
		b.AwaitReaction(ctx) // on a busy machine, timers that are due may not have run
	}
	return Locked(b, condition)
}

// patienceFor returns how long a page must keep still, by what it has put off.
func (b *Browser) patienceFor(ctx context.Context, snap *Snapshot) time.Duration {
	// A page that may run no script never draws the frame that this waits for.
	brief, cancel := context.WithTimeout(ctx, Restlessness/4)
	defer cancel()
	expected, err := resultOf[string](snap.reaction.Wait(brief))
	spinning := expected == "spinner"
	if err != nil { // a busy machine must not lose the part of the answer that needs no frame
		spinning, _ = Run[bool](ctx, snap.Top(), "spinning")
	}
	switch {
	case spinning:
		return Restlessness
	case snap.Animating:
		return animationPatience
	case expected == "nothing" && Locked(b, b.alone):
		return 0
	}
	return max(time.Nanosecond, Stillness-time.Since(snap.stillSince))
}

// alone reports whether the one document is all that can change the page: there
// is no other frame or tab, it has no worker of its own, and it has not spoken to a
// server since the last action began. The caller holds the lock.
func (b *Browser) alone() bool {
	for _, at := range b.targets {
		if at.tab == nil && !at.siteWide {
			return false
		}
	}
	return len(b.Frames) == 1 && b.Traffic.SocketFrames == 0 && !b.AskedForData()
}

// Halt stops whatever keeps the current tab from answering.
func (b *Browser) Halt() {
	b.Update(func() {
		t := b.Current()
		Send(t.Via, page.StopLoading, cdp.Empty{})
		if !t.Top.Navigating {
			Send(t.Via, runtime.TerminateExecution, cdp.Empty{})
		}
		t.Top.Navigating = false
	})
}

// AwaitReaction lets the page run the tasks that an input event queued, so that
// their requests and navigations are known before anything waits for them.
func (b *Browser) AwaitReaction(ctx context.Context) {
	var top *Frame
	doc := Locked(b, func() *Document {
		if top = b.Current().Top; top.Moving() {
			return nil
		}
		return top.Doc
	})
	if doc == nil {
		return
	}
	// A page that may run no script never runs the task.
	ctx, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	_, _ = Run[Nothing](ctx, doc, "nextTask")
}

// Pace waits for the next change, for at most limit. A page that never rests
// is given as long as it took to read, so that reading does not starve it.
func (b *Browser) Pace(ctx context.Context, snap *Snapshot, took, limit time.Duration) {
	b.Until(ctx, min(took, limit), snap.Tab.Top.Moving)
	b.ChangedSince(ctx, snap.Changes, limit-took)
}
