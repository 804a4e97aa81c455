package act

import (
	"context"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/origin"
)

func (s *Actor) listTabs(ctx context.Context) ([]Tab, error) {
	known, err := chrome.Call(ctx, s.browser.Root, target.GetTargets, target.GetTargetsParams{})
	if err != nil {
		return nil, err
	}
	var listed []Tab
	current := chrome.Locked(s.browser, s.browser.Current)
	for index, t := range chrome.Locked(s.browser, s.browser.OpenTabs) {
		entry := Tab{Index: index, Current: t == current}
		if i := slices.IndexFunc(known.TargetInfos, func(info *target.Info) bool { return info.TargetID == t.ID }); i >= 0 {
			info := known.TargetInfos[i]
			at := origin.Of(info.URL)
			if entry.Title, err = s.gate.TextFrom(at, info.Title); err != nil {
				return nil, err
			}
			if entry.URL = s.scrubber.URL(info.URL); !s.gate.Trusts(at) {
				// Only a tab's own view knows which labels a stranger's address may show.
				if entry.URL, err = s.gate.TextFrom(at, at.String()); err != nil {
					return nil, err
				}
			}
		}
		listed = append(listed, entry)
	}
	return listed, nil
}

func (s *Actor) tabAt(index *int) (*chrome.Tab, error) {
	if index == nil {
		return chrome.Locked(s.browser, s.browser.Current), nil
	}
	tabs := chrome.Locked(s.browser, s.browser.OpenTabs)
	if *index < 0 || *index >= len(tabs) {
		return nil, fault.New("not_found", fmt.Sprintf("there is no tab %d among the %d that are open", *index, len(tabs)), "run `keyusher tabs`; they count from 0")
	}
	return tabs[*index], nil
}

func (s *Actor) switchTab(index *int) error {
	t, err := s.tabAt(index)
	if err == nil {
		s.browser.Update(func() { s.browser.SwitchTo(t) })
		chrome.Send(t.Via, page.BringToFront, cdp.Empty{})
	}
	return err
}

func (s *Actor) closeTabAt(index *int) error {
	t, err := s.tabAt(index)
	if err != nil {
		return err
	}
	if len(chrome.Locked(s.browser, s.browser.OpenTabs)) == 1 {
		return fault.New("not_usable", "the last tab stays open", "run `keyusher close` to end the session")
	}
	s.browser.Update(func() {
		s.browser.CloseTab(t)
		s.browser.Tabs = s.browser.OpenTabs()
	})
	return nil
}

func (s *Actor) newTab(ctx context.Context, address string) (err error) {
	if address != "" {
		if address, err = s.resolveAddress(address); err != nil {
			return err
		}
	}
	if chrome.Locked(s.browser, func() bool { return len(s.browser.Tabs) >= s.browser.Limits.Tabs }) {
		return fault.New("limit_exceeded", fmt.Sprintf("a session may have %d tabs open", s.browser.Limits.Tabs), "close a tab first")
	}
	made, err := chrome.Call(ctx, s.browser.Root, target.CreateTarget, target.CreateTargetParams{URL: chrome.BlankPage})
	if err != nil {
		return err
	}
	if !s.browser.Until(ctx, chrome.Forever, func() bool {
		i := slices.IndexFunc(s.browser.Tabs, func(t *chrome.Tab) bool { return t.ID == made.TargetID && !t.Top.Moving() })
		if i >= 0 {
			s.browser.SwitchTo(s.browser.Tabs[i])
		}
		return i >= 0
	}) {
		return chrome.Stopped(ctx)
	}
	if address == "" {
		return nil
	}
	return s.gate.VisitForAgent(ctx, address)
}

func (v Verb) isAboutTabs() bool {
	return v == ListTabs || v == SwitchTab || v == NewTab || v == CloseTab
}

// refuseOtherTab keeps an action that names one tab from being done in another.
func (s *Actor) refuseOtherTab(a Action) error {
	b := s.browser
	if a.Tab == nil || a.Verb.isAboutTabs() || *a.Tab == chrome.Locked(b, func() int { return slices.Index(b.OpenTabs(), b.Current()) }) {
		return nil
	}
	return fault.New("bad_request", "an action is done in the current tab, and another was named", "switch with `keyusher tabs N`, and leave the tab out")
}
