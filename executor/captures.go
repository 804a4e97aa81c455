package executor

import (
	"context"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/formdetect"
)

// Captures returns the present page, and before it, withSteps, those that the logins decided on.
func (s *Session) Captures(ctx context.Context, withSteps bool) ([]Capture, error) {
	return inTurn(ctx, s, func(ctx context.Context) ([]Capture, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, DefaultActionTimeout, chrome.ErrTimeout)
		defer cancel()
		now, err := s.browser.Look(ctx, chrome.CaptureOptions{Login: true, ProbeAll: true})
		if err == nil {
			_, err = s.gate.View(ctx, now)
		}
		if err != nil {
			return nil, err
		}
		var pages []*dom.Page
		if withSteps {
			pages = s.loop.trace.Pages()
		}
		var captures []Capture
		for _, page := range append(pages, now.Page) {
			html, err := s.gate.Scrubber().Fixture(page)
			if err != nil {
				return nil, err
			}
			captures = append(captures, Capture{HTML: html, Decision: decisionOn(page)})
		}
		return captures, nil
	})
}

// Trace returns the scrubbed trace of the session's logins, also after its end,
// or nothing if none has come to a verdict.
func (s *Session) Trace() ([]byte, error) { return s.loop.trace.Scrub(s.gate.Scrubber()) }

func decisionOn(page *dom.Page) string {
	found := formdetect.Detect(page)
	if form := found.Login(); form != nil {
		return string(form.Kind)
	}
	if len(found.Forms) > 0 {
		return string(found.Forms[0].Kind)
	}
	return ""
}
