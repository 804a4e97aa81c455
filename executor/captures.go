package executor

import (
	"context"
	"slices"

	"keyusher/dom"
	"keyusher/formdetect"
)

// step is a page that a login decided on. It stays raw until it is asked for,
// when the scrubber knows the most.
type step struct {
	page  *dom.Page
	doc   *document
	moves int // how many moves came before it
}

// keepStep keeps the latest reading of each document between two moves.
func (l *login) keepStep(r *reading) {
	if !l.job.KeepSteps {
		return
	}
	next := step{r.page, r.top(), l.moves}
	l.steps = append(slices.DeleteFunc(l.steps, func(s step) bool { return s.doc == next.doc && s.moves == next.moves }), next)
	l.steps = l.steps[max(0, len(l.steps)-2*mostMoves):]
}

// Captures returns the pages that the logins decided on, if the job keeps
// steps, and then the present page.
func (s *Session) Captures(ctx context.Context) ([]Capture, error) {
	return inTurn(ctx, s, func(ctx context.Context) ([]Capture, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, DefaultActionTimeout, errTimeout)
		defer cancel()
		now, err := s.look(ctx, captureOptions{Login: true, ProbeAll: true})
		if err == nil {
			_, err = s.view(ctx, now)
		}
		if err != nil {
			return nil, err
		}
		var captures []Capture
		for _, kept := range append(slices.Clone(s.steps), step{page: now.page}) {
			html, err := s.scrubber.Fixture(kept.page)
			if err != nil {
				return nil, err
			}
			captures = append(captures, Capture{HTML: html, Decision: decisionOn(kept.page)})
		}
		return captures, nil
	})
}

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
