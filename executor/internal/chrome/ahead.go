package chrome

import (
	"net/http"

	"github.com/chromedp/cdproto/fetch"

	"keyusher/secret"
)

// stranger is the policy of a browser that has opened a page ahead of its job.
// There is no secret to guard yet.
type stranger struct {
	ungoverned
	began []func(Policy) // what the job's policy will have missed
}

func (s *stranger) RequestPaused(e *fetch.EventRequestPaused) { s.browser.Pass(e) }

func (s *stranger) RequestBegan(r *Request, authorization secret.Value) {
	if hop := *r; len(s.began) < MostTracked && (r.Kind == "Document" || !authorization.Empty()) {
		s.began = append(s.began, func(p Policy) { p.RequestBegan(&hop, authorization) })
	}
}

// OpenAhead starts loading an address in a browser that was never used.
func (b *Browser) OpenAhead(address string) {
	s := &stranger{ungoverned: ungoverned{browser: b}}
	b.Govern(s)
	b.Update(func() { b.openedAhead = s })
	b.Navigate(address)
}

// AheadIsGood reports whether the page that was opened ahead is as a job would
// want to find it, or still on its way. The caller holds the lock.
func (b *Browser) AheadIsGood() bool {
	top := b.Current().Top
	return !b.Dead() && !b.challenged && len(b.Tabs) == 1 && !top.errorPage && top.Status() < http.StatusBadRequest
}

// TakeAhead reports, once, whether a page was opened ahead, and tells the policy
// of the requests that it made.
func (b *Browser) TakeAhead() bool {
	return Locked(b, func() bool {
		s := b.openedAhead
		if s == nil {
			return false
		}
		for _, tell := range s.began {
			tell(b.policy)
		}
		b.openedAhead = nil
		return true
	})
}

// WasChallenged reports whether any site has asked for HTTP authentication. The caller holds the lock.
func (b *Browser) WasChallenged() bool { return b.challenged }
