package executor

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/scrub"
)

var errStillWaiting = fault.New("timeout", "what was waited for did not come in time",
	"run `keyusher view` to see the page, or give a longer --timeout")

// wait watches the scrubbed page, so that it can probe no secret.
func (s *Session) wait(ctx context.Context, a Action) (*snapshot, error) {
	if a.Text == "" && a.URL == "" && a.Target == "" {
		return s.settle(ctx, &traffic{}, captureOptions{})
	}
	for {
		began := time.Now()
		snap, err := s.look(ctx, captureOptions{})
		var view *scrub.View
		if err == nil {
			view, err = s.view(ctx, snap)
		}
		if errors.Is(err, errTimeout) {
			return nil, errStillWaiting
		}
		if err != nil {
			return nil, err
		}
		present := (a.Text == "" || view.Contains(a.Text)) && (a.Target == "" || len(view.Locate(a.Target)) > 0) &&
			(a.URL == "" || addressFits(view.URL().String(), a.URL))
		if present != a.Gone {
			return snap, nil
		}
		s.pace(ctx, snap, time.Since(began), time.Second)
	}
}

// pace waits for the next change, for at most limit. A page that never rests
// is given as long as it took to read, so that reading does not starve it.
func (s *Session) pace(ctx context.Context, snap *snapshot, took, limit time.Duration) {
	s.until(ctx, min(took, limit), snap.tab.top.moving)
	s.changedSince(ctx, snap.changes, limit-took)
}

// addressFits matches part of an address, or all of it against a pattern with stars.
func addressFits(address, pattern string) bool {
	if !strings.Contains(pattern, "*") {
		return strings.Contains(address, pattern)
	}
	expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	fits, _ := regexp.MatchString(expression+`/?([?#].*)?$`, address)
	return fits
}
