package chrome

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/chromedp/cdproto/page"

	"keyusher/fault"
	"keyusher/origin"
	"keyusher/scrub"
)

const BlankPage = "about:blank"

// Navigate starts loading an address in the current tab. It does not wait for
// the reply, which an HTTP challenge would hold back.
func (b *Browser) Navigate(address string) {
	t := Locked(b, func() *Tab {
		t := b.Current()
		t.Top.Asked = time.Now()
		return t
	})
	Send(t.Via, page.Navigate, page.NavigateParams{URL: address})
}

// Visit loads an address in the current tab, and returns the tab if that failed.
func (b *Browser) Visit(ctx context.Context, address string) (failed *Tab, err error) {
	t := Locked(b, b.Current)
	reply, err := Call(ctx, t.Via, page.Navigate, page.NavigateParams{URL: address})
	switch {
	case errors.Is(err, ErrMoved):
		return nil, fault.New("bad_url", "the browser cannot read that address", "write it in full, such as https://example.com/page")
	case err != nil || reply.ErrorText == "" || reply.IsDownload || reply.ErrorText == "net::ERR_ABORTED":
		return nil, err
	}
	b.Until(ctx, time.Second, func() bool { return !t.Top.Moving() })
	return t, nil
}

// LoadFailure explains the error page that a tab shows, or is nil.
func (b *Browser) LoadFailure(t *Tab, scrubber *scrub.Scrubber) *fault.Error {
	top, reason, status := Frame{}, "", int64(0)
	b.Update(func() {
		if top, status = *t.Top, t.Top.Status(); top.Loading != nil {
			reason = top.Loading.Failure
		}
	})
	if !top.errorPage {
		return nil
	}
	to := origin.Of(top.URL)
	where := scrubber.Text(to.String())
	if err := b.Box.Failure(to); err != nil && status == 0 {
		known := fault.From(err)
		return fault.New(known.Code, fmt.Sprintf("%s: %s", where, scrubber.Text(known.Message)), known.Fix)
	}
	switch {
	case strings.Contains(reason, "ERR_CERT"):
		return fault.New("bad_certificate", fmt.Sprintf("the certificate of %s is not trusted (%s)", where, reason),
			"if the site has a private CA, the owner adds it to the worker's ca_files")
	case status >= http.StatusBadRequest:
		return fault.New("unreachable", fmt.Sprintf("%s answered HTTP %d with no page", where, status), "check the address")
	}
	return fault.New("unreachable", fmt.Sprintf("%s could not be loaded (%s)", where, reason), "check the address, and that the site is up")
}
