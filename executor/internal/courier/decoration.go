package courier

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/network"

	"keyusher/executor/internal/chrome"
)

const (
	// longestHold bounds the delay to a page that waits for its load event.
	longestHold = 2 * time.Second
	// nextStep is how long a login takes to fill a form that has come, or a script to ask for more.
	nextStep = 80 * time.Millisecond
	// promptAnswer is the time after which data is late for the site's reasons, not the line's.
	promptAnswer = 200 * time.Millisecond
)

// isDecoration is true of what neither a form nor a verdict needs.
func isDecoration(kind network.ResourceType) bool {
	return kind == "Image" || kind == "Font" || kind == "Media"
}

// hold keeps a request off the line while the page's code or data is on it. The
// caller holds the lock.
func (c *Courier) hold(send func()) {
	if c.held = append(c.held, send); len(c.held) == 1 {
		go c.release(time.Now())
	}
}

// release sends what is held, once the line has been free for a step.
func (c *Courier) release(held time.Time) {
	b, busy := c.browser, held
	fillsLine := func(r *chrome.Request) bool {
		return r.Kind == "Script" || r.Kind == "Stylesheet" || time.Since(r.Began) < promptAnswer
	}
	released := func() bool {
		// The answer to a stranger's request could undo the cookies of a login that is under way.
		submitting := time.Since(b.Traffic.Since) < promptAnswer || b.Unanswered(b.Traffic) && time.Since(b.Traffic.Since) < chrome.AnswerPatience
		if b.Awaiting(b.Current(), fillsLine) > 0 {
			busy = time.Now()
		}
		if c.firstLogin && !b.Dead() && (submitting || time.Since(busy) < nextStep && time.Since(held) < longestHold) {
			return false
		}
		for _, send := range c.held {
			send()
		}
		c.held = nil
		return true
	}
	for !b.Until(context.Background(), nextStep/4, released) {
	}
}
