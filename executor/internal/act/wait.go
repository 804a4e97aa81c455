package act

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/scrub"
)

var errStillWaiting = fault.New("timeout", "what was waited for did not come in time",
	"run `keyusher view` to see the page, or give a longer --timeout")

// wait watches the scrubbed page, so that it can probe no secret.
func (s *Actor) wait(ctx context.Context, a Action) (*chrome.Snapshot, error) {
	if a.Text == "" && a.URL == "" && a.Target == "" {
		return s.browser.Settle(ctx, &chrome.Traffic{}, chrome.CaptureOptions{})
	}
	for {
		began := time.Now()
		seen, err := s.look(ctx)
		if errors.Is(err, chrome.ErrTimeout) {
			return nil, errStillWaiting
		}
		if err != nil {
			return nil, err
		}
		snap, view := seen.snap, seen.view
		present := (a.Text == "" || view.Contains(a.Text)) && (a.Target == "" || slices.ContainsFunc(view.Locate(a.Target), shows)) &&
			(a.URL == "" || addressFits(view.URL().String(), a.URL))
		if !present && scrub.UnreadSelector(a.Target) {
			return nil, errUnreadSelector
		}
		if present != a.Gone {
			return snap, nil
		}
		s.browser.Pace(ctx, snap, time.Since(began), time.Second)
	}
}

func shows(m scrub.Match) bool { return !m.Node.Is(dom.Faded) }

// addressFits matches part of an address, or all of it against a pattern with stars.
func addressFits(address, pattern string) bool {
	if !strings.Contains(pattern, "*") {
		return strings.Contains(address, pattern)
	}
	expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	fits, _ := regexp.MatchString(expression+`/?([?#].*)?$`, address)
	return fits
}
