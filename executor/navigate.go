package executor

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"golang.org/x/net/publicsuffix"

	"keyusher/fault"
	"keyusher/origin"
	"keyusher/scrub"
)

const blankPage = "about:blank"

var (
	errNotWeb = fault.New("outside_sandbox", "only http and https addresses can be opened: no files, scripts or browser pages",
		"open a web address, and read it with `view`")
	errProvider = fault.New("secret_protected", "the sign-in provider's session would open other applications, so it cannot be visited",
		"stay in the site; if its session has ended, run `keyusher login --session ID`")
)

// navigate starts loading an address in the current tab. It does not wait for
// the reply, which an HTTP challenge would hold back.
func (s *Session) navigate(address string) {
	t := locked(s.browser, func() *tab {
		t := s.current()
		t.top.asked, s.sso.refused = time.Now(), false
		return t
	})
	send(t.via, page.Navigate, page.NavigateParams{URL: address})
}

// visit opens an agent's address, and explains a failure to load it.
func (s *Session) visit(ctx context.Context, address string) error {
	t := locked(s.browser, func() *tab {
		s.sso.refused = false
		return s.current()
	})
	reply, err := call(ctx, t.via, page.Navigate, page.NavigateParams{URL: address})
	switch {
	case errors.Is(err, errMoved):
		return fault.New("bad_url", "the browser cannot read that address", "write it in full, such as https://example.com/page")
	case err != nil:
		return err
	case locked(s.browser, func() bool { return s.sso.refused }):
		return errProvider
	case reply.ErrorText == "" || reply.IsDownload || reply.ErrorText == "net::ERR_ABORTED":
		return nil
	}
	s.until(ctx, time.Second, func() bool { return !t.top.moving() })
	if failure := s.loadFailure(t); failure != nil {
		return failure
	}
	return nil
}

// loadFailure explains the error page that a tab shows, or is nil.
func (s *Session) loadFailure(t *tab) *fault.Error {
	top, reason, status := frame{}, "", int64(0)
	s.update(func() {
		if top, status = *t.top, t.top.status(); top.loading != nil {
			reason = top.loading.failure
		}
	})
	if !top.errorPage {
		return nil
	}
	to := origin.Of(top.url)
	where := s.scrubber.Text(to.String())
	if err := s.box.Failure(to); err != nil && status == 0 {
		known := fault.From(err)
		return fault.Newf(known.Code, known.Fix, "%s: %s", where, s.scrubber.Text(known.Message))
	}
	switch {
	case strings.Contains(reason, "ERR_CERT"):
		return fault.Newf("bad_certificate", "if the site has a private CA, the owner adds it to the worker's ca_files",
			"the certificate of %s is not trusted (%s)", where, reason)
	case status >= http.StatusBadRequest:
		return fault.Newf("unreachable", "check the address", "%s answered HTTP %d with no page", where, status)
	}
	return fault.Newf("unreachable", "check the address, and that the site is up", "%s could not be loaded (%s)", where, reason)
}

// resolveAddress completes an address as an agent writes it.
func (s *Session) resolveAddress(address string) (string, error) {
	if address = strings.TrimSpace(address); address == blankPage {
		return address, nil
	}
	// A stand-in keeps the label whole through parsing.
	const standIn = "keyusher-username-label"
	address = scrub.ExpandLabel(address, scrub.Username, standIn)
	if scrub.HasLabel(address) {
		return "", errLabel
	}
	base := locked(s.browser, func() string { return s.current().top.url })
	if origin.Of(base).Opaque() {
		base = s.job.URL
	}
	resolved, err := completeAddress(base, address)
	if err != nil || !strings.Contains(resolved, standIn) {
		return resolved, err
	}
	name, err := s.usernameFor(origin.Of(resolved))
	escaped := strings.NewReplacer("+", "%20", "%40", "@").Replace(url.QueryEscape(name))
	return strings.ReplaceAll(resolved, standIn, escaped), err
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
func (s *Session) travel(ctx context.Context, by int64) error {
	t := locked(s.browser, s.current)
	history, err := call(ctx, t.via, page.GetNavigationHistory, cdp.Empty{})
	if err != nil {
		return err
	}
	to := history.CurrentIndex + by
	if to < 0 || to >= int64(len(history.Entries)) || history.Entries[to].URL == blankPage {
		s.advise("there is no page to go to in that direction")
		return nil
	}
	s.update(func() { t.top.asked = time.Now() })
	_, err = call(ctx, t.via, page.NavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: history.Entries[to].ID})
	return err
}

// reload loads the page again. The answer to a form is asked for, not posted for.
func (s *Session) reload(ctx context.Context) error {
	t, posted := locked(s.browser, s.current), ""
	s.update(func() {
		if t.top.asked = time.Now(); t.top.posted() {
			posted = t.top.loaded.url
		}
	})
	if posted != "" {
		return s.visit(ctx, posted)
	}
	_, err := call(ctx, t.via, page.Reload, page.ReloadParams{})
	return err
}
