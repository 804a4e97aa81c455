package act

import (
	"context"
	"time"

	"keyusher/executor/internal/chrome"
	"keyusher/scrub"
)

// pagingTime is how long the further parts of a view are cut from the same capture, while no element changes.
const pagingTime = 2 * time.Second

// unchanged returns the last snapshot that was shown, if the next part of its view is wanted.
// It serves nothing else, since a script can change a field's value unannounced.
func (s *Actor) unchanged(show scrub.Options) *chrome.Snapshot {
	if s.lastSeen == nil {
		return nil
	}
	snap := s.lastSeen.snap
	paging := show.Page > 1 && time.Since(snap.Taken) < pagingTime
	if !paging || snap.Animating || snap.Measures != (chrome.Measures{}) {
		return nil
	}
	return chrome.Locked(s.browser, func() *chrome.Snapshot {
		if snap.Changes != s.browser.Changes || snap.Tab != s.browser.Current() {
			return nil
		}
		return snap
	})
}

// screenTimeout bounds the last questions to the browser, which may have frozen.
const screenTimeout = 10 * time.Second

// Screen shows a snapshot to the agent, with the notes since the last.
func (s *Actor) Screen(ctx context.Context, snap *chrome.Snapshot, show scrub.Options, listTabs bool) (Screen, error) {
	return s.screen(ctx, snap, show, listTabs, false)
}

func (s *Actor) screen(ctx context.Context, snap *chrome.Snapshot, show scrub.Options, listTabs, unseen bool) (Screen, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, screenTimeout, chrome.ErrTimeout)
	defer cancel()
	if wanted := s.captureFor(show); wanted != (chrome.Measures{}) && wanted != snap.Measures {
		measured, err := s.browser.Look(ctx, chrome.CaptureOptions{Measures: wanted})
		if err != nil {
			return Screen{}, err
		}
		snap = measured
	}
	seen, err := s.see(ctx, snap)
	if err != nil {
		return Screen{}, err
	}
	screen := Screen{URL: seen.view.URL(), Title: seen.view.Title()}
	if show.Picture {
		screen.Picture, err = s.draw(ctx, snap)
	} else if s.lastSeen = seen; !unseen {
		screen.View, err = s.render(ctx, seen, show)
	}
	if err != nil {
		return Screen{}, err
	}
	if err := s.saveDownloads(); err != nil {
		return Screen{}, err
	}
	if screen.Notes, err = s.takeNotes(); err != nil {
		return Screen{}, err
	}
	if listTabs || chrome.Locked(s.browser, func() bool { return len(s.browser.Tabs) > 1 }) {
		if screen.Tabs, err = s.listTabs(ctx); err != nil {
			return Screen{}, err
		}
	}
	return screen, nil
}

func (s *Actor) render(ctx context.Context, seen *sight, show scrub.Options) (scrub.Text, error) {
	view, within, err := s.withWholeText(ctx, seen, show.Within)
	if err != nil {
		return scrub.Text{}, err
	}
	if scrub.UnreadSelector(within) && len(view.Locate(within)) == 0 {
		return scrub.Text{}, errUnreadSelector
	}
	show.Within = within
	text, err := view.Render(show, s.shown)
	if err == nil {
		s.shown = seen.view
	}
	return text, err
}

// Screen is what an agent is shown after a call.
type Screen struct {
	URL, Title scrub.Text
	View       scrub.Text
	// Picture is a PNG, drawn from the scrubbed page. It comes in place of View.
	Picture []byte
	// Used is the role and name of the element that the action used, if any, and UsedOn
	// the address of its page. Both are set beside an error too.
	Used, UsedOn scrub.Text
	// Notes report dialogs, downloads, new tabs, refused requests and advice.
	Notes []scrub.Text
	// Tabs is set by the tab verbs, and whenever more than one tab is open.
	Tabs []Tab
}

// Tab is an open tab or popup.
type Tab struct {
	Index      int // from 0, in the order of opening
	URL, Title scrub.Text
	Current    bool
}

// takeNotes scrubs what has happened beside the page since the agent last heard.
func (s *Actor) takeNotes() (notes []scrub.Text, err error) {
	for _, n := range s.browser.TakeNotices() {
		texts := make([]scrub.Text, len(n.Raw))
		for i, raw := range n.Raw {
			if n.From == nil {
				texts[i] = s.scrubber.Text(raw)
			} else if texts[i], err = s.gate.TextFrom(*n.From, raw); err != nil {
				return nil, err
			}
		}
		notes = append(notes, n.Wording.With(texts...))
	}
	return notes, nil
}
