package act

import (
	"context"
	"errors"

	"keyusher/executor/internal/chrome"
	"keyusher/picture"
	"keyusher/scrub"
	"keyusher/secret"
)

// captureFor returns what a capture must measure to be shown in some way.
func (s *Actor) captureFor(show scrub.Options) chrome.Measures {
	if show.Picture {
		return chrome.Measures{Scene: true, Whole: show.All, Pictures: s.job.Grants.Has(secret.GrantPictures)}
	}
	return chrome.Measures{Boxes: show.Boxes}
}

// draw returns the picture of a snapshot that has its scene, and that the gate has viewed.
func (s *Actor) draw(ctx context.Context, snap *chrome.Snapshot) ([]byte, error) {
	granted := s.job.Grants.Has(secret.GrantPictures)
	plan, err := picture.Compose(snap.Page, s.scrubber, granted)
	if errors.Is(err, scrub.ErrGuess) {
		return nil, s.gate.EndForGuess()
	} else if err != nil {
		return nil, err
	}
	switch {
	case !plan.Withheld:
	case plan.Secretive:
		s.browser.Advise(scrub.Words("images and drawings are plain boxes, since the page shows or announces a secret"))
	case !granted:
		s.browser.Advise(scrub.Words("images are plain boxes; the owner can show them with `keyusher vault edit NAME --grant pictures`, from the next session on"))
	}
	if plan.Cut {
		s.browser.Advise(scrub.Words("the page is too large for one picture, so part of it is missing; scroll there and take one without --all"))
	}
	return plan.Develop(func(plan *picture.Plan) ([]byte, error) { return snap.Draw(ctx, plan) })
}
