package act

import (
	"context"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"golang.org/x/net/publicsuffix"

	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/origin"
	"keyusher/scrub"
)

var errNotWeb = fault.New("outside_sandbox", "only http and https addresses can be opened: no files, scripts or browser pages",
	"open a web address, and read it with `view`")

// resolveAddress completes an address as an agent writes it.
func (s *Actor) resolveAddress(address string) (string, error) {
	if address = strings.TrimSpace(address); address == chrome.BlankPage {
		return address, nil
	}
	// A stand-in keeps the label whole through parsing.
	const standIn = "keyusher-username-label"
	address = scrub.ExpandLabel(address, scrub.Username, standIn)
	if scrub.HasLabel(address) {
		return address, nil // the gate refuses it
	}
	base := chrome.Locked(s.browser, func() string { return s.browser.Current().Top.URL })
	if origin.Of(base).Opaque() {
		base = s.job.URL
	}
	resolved, err := completeAddress(base, address)
	return strings.ReplaceAll(resolved, standIn, scrub.Username.Tag()), err
}

// completeAddress reads an absolute address, a host with no scheme, or an
// address relative to base.
func completeAddress(base, address string) (string, error) {
	from, err := url.Parse(base)
	if err != nil {
		from, _ = url.Parse(origin.Of(base).String())
	}
	if scheme, isHost := schemeForHost(from, address); isHost {
		address = scheme + "://" + address
	}
	if !origin.Of(address).Opaque() {
		return address, nil
	}
	relative, err := url.Parse(address)
	if err != nil || address == "" {
		return "", fault.New("bad_url", "the address cannot be read", "write it in full, or as a path such as /settings")
	}
	if address = from.ResolveReference(relative).String(); origin.Of(address).Opaque() {
		return "", errNotWeb
	}
	return address, nil
}

// schemeForHost reports whether an address starts with a host and not a path.
func schemeForHost(from *url.URL, address string) (scheme string, isHost bool) {
	u, err := url.Parse("//" + address)
	if err != nil || u.Hostname() == "" || u.User != nil || strings.HasSuffix(u.Host, ":") {
		return "", false
	}
	host := strings.ToLower(u.Hostname())
	if host == from.Hostname() {
		return from.Scheme, true
	}
	if _, err := netip.ParseAddr(host); err == nil || host == "localhost" {
		return "http", true
	}
	suffix, listed := publicsuffix.PublicSuffix(host)
	return "https", strings.Contains(host, ".") && (u.Port() != "" || listed && suffix != host || strings.Contains(suffix, "."))
}

// travel goes back or forward by one entry.
func (s *Actor) travel(ctx context.Context, by int64) error {
	t := chrome.Locked(s.browser, s.browser.Current)
	history, err := chrome.Call(ctx, t.Via, page.GetNavigationHistory, cdp.Empty{})
	if err != nil {
		return err
	}
	to := history.CurrentIndex + by
	if to < 0 || to >= int64(len(history.Entries)) || history.Entries[to].URL == chrome.BlankPage {
		return fault.New("not_found", "there is no page to go to in that direction", "use `keyusher open URL`, or `keyusher tabs` if the page was in another tab")
	}
	s.browser.Update(func() { t.Top.Asked = time.Now() })
	_, err = chrome.Call(ctx, t.Via, page.NavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: history.Entries[to].ID})
	return err
}

// reload loads the page again. The answer to a form is asked for, not posted for.
func (s *Actor) reload(ctx context.Context) error {
	t, posted := chrome.Locked(s.browser, s.browser.Current), ""
	s.browser.Update(func() {
		if t.Top.Asked = time.Now(); t.Top.Posted() {
			posted = t.Top.Loaded.URL
		}
	})
	if posted != "" {
		_, err := s.browser.Visit(ctx, posted)
		return err
	}
	_, err := chrome.Call(ctx, t.Via, page.Reload, page.ReloadParams{})
	return err
}
