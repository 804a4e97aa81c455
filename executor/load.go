package executor

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/fetch"

	"keyusher/dom"
	"keyusher/origin"
)

// savedPageURL is never dialled: the guard answers it from memory.
const savedPageURL = "https://saved-page.invalid/"

// Load lays out a saved UTF-8 page in a sandbox that has no network, and
// returns it as a login would see it.
func (p *Pool) Load(ctx context.Context, html []byte) (*dom.Page, error) {
	b, err := p.take(ctx)
	p.wake()
	if err != nil {
		return nil, err
	}
	s := newSession(b, Job{URL: savedPageURL}, origin.Of(savedPageURL), p.config.MaxNodes)
	defer s.Close()
	s.update(func() { s.savedPage = append([]byte{}, html...) })
	ctx, cancel := context.WithTimeoutCause(ctx, DefaultActionTimeout, errTimeout)
	defer cancel()
	if err := s.visit(ctx, savedPageURL); err != nil {
		return nil, err
	}
	snap, err := s.settle(ctx, &traffic{since: time.Now()}, captureOptions{Login: true, ProbeAll: true})
	if err != nil {
		return nil, err
	}
	return snap.page, nil
}

// serveSaved answers the saved page's own request. A navigation away is
// dropped, so that the page stays.
func (s *Session) serveSaved(e *fetch.EventRequestPaused) {
	if e.Request.URL != savedPageURL {
		s.abort(e)
		return
	}
	send(s.root, fetch.FulfillRequest, fetch.FulfillRequestParams{
		RequestID: e.RequestID, ResponseCode: 200, Body: s.savedPage,
		ResponseHeaders: []*fetch.HeaderEntry{{Name: "Content-Type", Value: "text/html; charset=utf-8"}},
	})
}
