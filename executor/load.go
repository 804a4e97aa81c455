package executor

import (
	"context"
	"time"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
)

// savedPageURL is never dialled: it is answered from memory.
const savedPageURL = "https://saved-page.invalid/"

// Load lays out a saved UTF-8 page in a sandbox that has no network, and
// returns it as a login would see it.
func (p *Pool) Load(ctx context.Context, html []byte) (*dom.Page, error) {
	b, err := p.take(ctx)
	p.wake()
	if err != nil {
		return nil, err
	}
	defer b.Destroy()
	b.ServeOnly(savedPageURL, html)
	ctx, cancel := context.WithTimeoutCause(ctx, DefaultActionTimeout, chrome.ErrTimeout)
	defer cancel()
	if _, err := b.Visit(ctx, savedPageURL); err != nil {
		return nil, err
	}
	snap, err := b.Settle(ctx, &chrome.Traffic{Since: time.Now()}, chrome.CaptureOptions{Login: true, ProbeAll: true})
	if err != nil {
		return nil, err
	}
	return snap.Page, nil
}
