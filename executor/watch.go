package executor

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/page"

	"keyusher/executor/internal/chrome"
	"keyusher/origin"
)

// Picture is the current tab as a person sees it. Gestures use its pixels.
type Picture struct {
	JPEG []byte
	// Origin is the browser's word on the page, which the page cannot forge.
	Origin   origin.Origin
	Approved bool
}

// Picture photographs the current tab, for the owner alone: nothing is scrubbed.
// It takes no turn, so it interrupts neither the agent nor a login.
func (s *Session) Picture(ctx context.Context) (Picture, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, gestureTimeout, chrome.ErrTimeout)
	defer cancel()
	for {
		var current *chrome.Tab
		var doc *chrome.Document
		var at origin.Origin
		if !s.browser.Until(ctx, chrome.Forever, func() bool {
			current = s.browser.Current()
			doc, at = current.Top.Doc, origin.Of(current.Top.URL)
			return !current.Top.Moving()
		}) {
			return Picture{}, chrome.Stopped(ctx)
		}
		s.browser.DrawAll(ctx)
		shot, err := chrome.Call(ctx, current.Via, page.CaptureScreenshot, page.CaptureScreenshotParams{
			Format: "jpeg", Quality: new(int64(70)), OptimizeForSpeed: new(true),
		})
		// A picture of one document must not carry another's origin.
		if err == nil && !chrome.Locked(s.browser, func() bool { return doc.Gone }) {
			return Picture{shot.Data, at, s.gate.Trusts(at)}, nil
		}
		s.browser.Until(ctx, 100*time.Millisecond, func() bool { return ctx.Err() != nil })
		if ctx.Err() != nil || s.browser.Dead() {
			return Picture{}, chrome.Stopped(ctx)
		}
	}
}
