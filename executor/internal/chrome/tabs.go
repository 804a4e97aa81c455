package chrome

import (
	"slices"
	"time"

	"github.com/chromedp/cdproto/target"

	"keyusher/scrub"
)

// Current returns the tab that calls act on. When that one closes, its opener
// takes its place. The caller holds the lock.
func (b *Browser) Current() *Tab {
	for b.tab != nil && b.tab.Closed && b.tab.Opener != nil {
		b.tab = b.tab.Opener
	}
	if (b.tab == nil || b.tab.Closed) && len(b.Tabs) > 0 {
		b.tab = b.Tabs[len(b.Tabs)-1]
	}
	if b.tab.Closed {
		b.crash()
	}
	return b.tab
}

// FollowPopup moves to a tab that the current one has opened since a moment.
// It reports whether it did. The caller holds the lock.
func (b *Browser) FollowPopup(since time.Time) (followed bool) {
	for _, t := range b.Tabs {
		if t.Opener == b.Current() && !t.followed && t.opened.After(since) {
			t.followed, b.tab, followed = true, t, true
		}
	}
	return followed
}

// HasBroughtMore reports whether a tab has opened since a moment, or a download is under way. The caller holds the lock.
func (b *Browser) HasBroughtMore(since time.Time) bool {
	return b.downloading() || slices.ContainsFunc(b.Tabs, func(t *Tab) bool { return t.opened.After(since) })
}

// CloseTab closes a tab that is not the last. The caller holds the lock.
func (b *Browser) CloseTab(t *Tab) {
	Send(b.Root, target.CloseTarget, target.CloseTargetParams{TargetID: t.ID})
	t.Closed = true
}

// LeaveDownloadTab closes the current tab if it was opened for a download alone,
// as a browser does. It reports whether it did. The caller holds the lock.
func (b *Browser) LeaveDownloadTab() bool {
	t := b.Current()
	if !t.onlyDownloaded || t.Top.URL != "" && t.Top.URL != BlankPage || len(b.OpenTabs()) == 1 {
		return false
	}
	b.CloseTab(t)
	b.Tabs = b.OpenTabs()
	b.notices = slices.DeleteFunc(b.notices, func(n Notice) bool { return n.Wording == newTabIsCurrent })
	return true
}

var newTabIsCurrent = scrub.Words("a new tab opened, and is now the current one")

func (b *Browser) OpenTabs() []*Tab {
	return slices.DeleteFunc(slices.Clone(b.Tabs), func(t *Tab) bool { return t.Closed })
}

// SwitchTo makes a tab the current one. The caller holds the lock.
func (b *Browser) SwitchTo(t *Tab) { b.tab = t }

// IsPopup reports whether the tab's opener is still open. The caller holds the lock.
func (t *Tab) IsPopup() bool { return t.Opener != nil && !t.Opener.Closed }
