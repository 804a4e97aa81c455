package executor

import (
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"keyusher/fault"
	"keyusher/origin"
)

// current returns the tab that calls act on. When that one closes, its opener
// takes its place. The caller holds the lock.
func (s *Session) current() *tab {
	for s.tab != nil && s.tab.closed && s.tab.opener != nil {
		s.tab = s.tab.opener
	}
	if (s.tab == nil || s.tab.closed) && len(s.tabs) > 0 {
		s.tab = s.tabs[len(s.tabs)-1]
	}
	if s.tab.closed {
		s.end(errBrowserLost)
	}
	return s.tab
}

// followPopup moves to a tab that the current one has opened since a moment.
// The caller holds the lock.
func (s *Session) followPopup(since time.Time) {
	for _, t := range s.tabs {
		if t.opener == s.current() && !t.followed && t.opened.After(since) {
			t.followed, s.tab = true, t
			if !s.guard.loggingIn {
				s.note("a new tab opened, and is now the current one")
			}
		}
	}
}

// closeTab closes a tab that is not the last. The caller holds the lock.
func (s *Session) closeTab(t *tab) {
	send(s.root, target.CloseTarget, target.CloseTargetParams{TargetID: t.id})
	t.closed = true
}

func (s *Session) openTabs() []*tab {
	return slices.DeleteFunc(slices.Clone(s.tabs), func(t *tab) bool { return t.closed })
}

func (s *Session) listTabs(ctx context.Context) ([]Tab, error) {
	known, err := call(ctx, s.root, target.GetTargets, target.GetTargetsParams{})
	if err != nil {
		return nil, err
	}
	var listed []Tab
	current := locked(s.browser, s.current)
	for index, t := range locked(s.browser, s.openTabs) {
		entry := Tab{Index: index, Current: t == current}
		if i := slices.IndexFunc(known.TargetInfos, func(info *target.Info) bool { return info.TargetID == t.id }); i >= 0 {
			info := known.TargetInfos[i]
			at := origin.Of(info.URL)
			if entry.Title, err = s.textFrom(at, info.Title); err != nil {
				return nil, err
			}
			if entry.URL = s.scrubber.URL(info.URL); !s.trusts(at) {
				// Only a tab's own view knows which labels a stranger's address may show.
				if entry.URL, err = s.textFrom(at, at.String()); err != nil {
					return nil, err
				}
			}
		}
		listed = append(listed, entry)
	}
	return listed, nil
}

func (s *Session) tabAt(index *int) (*tab, error) {
	if index == nil {
		return locked(s.browser, s.current), nil
	}
	tabs := locked(s.browser, s.openTabs)
	if *index < 0 || *index >= len(tabs) {
		return nil, fault.Newf("not_found", "run `keyusher tabs`; they count from 0", "there is no tab %d among the %d that are open", *index, len(tabs))
	}
	return tabs[*index], nil
}

func (s *Session) switchTab(index *int) error {
	t, err := s.tabAt(index)
	if err == nil {
		s.update(func() { s.tab = t })
		send(t.via, page.BringToFront, cdp.Empty{})
	}
	return err
}

func (s *Session) closeTabAt(index *int) error {
	t, err := s.tabAt(index)
	if err != nil {
		return err
	}
	if len(locked(s.browser, s.openTabs)) == 1 {
		s.advise("the last tab stays open; `keyusher close` ends the session")
		return nil
	}
	s.update(func() {
		s.closeTab(t)
		s.tabs = s.openTabs()
	})
	return nil
}

func (s *Session) newTab(ctx context.Context, address string) (err error) {
	if address != "" {
		if address, err = s.resolveAddress(address); err != nil {
			return err
		}
	}
	if locked(s.browser, func() bool { return len(s.tabs) >= s.maxTabs }) {
		return fault.Newf("limit_exceeded", "close a tab first", "a session may have %d tabs open", s.maxTabs)
	}
	made, err := call(ctx, s.root, target.CreateTarget, target.CreateTargetParams{URL: blankPage})
	if err != nil {
		return err
	}
	if !s.until(ctx, forever, func() bool {
		i := slices.IndexFunc(s.tabs, func(t *tab) bool { return t.id == made.TargetID && !t.top.moving() })
		if i >= 0 {
			s.tab = s.tabs[i]
		}
		return i >= 0
	}) {
		return stopped(ctx)
	}
	if address == "" {
		return nil
	}
	return s.visit(ctx, address)
}
