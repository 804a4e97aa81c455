package chrome

import (
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
)

// Courier carries the requests that the policy lets pass. Its methods are called
// with the lock held, and must not wait.
type Courier interface {
	// Wants says which requests to pause, beside those that the policy asks for.
	Wants() (kinds []network.ResourceType, all bool)
	// Carry must continue or fulfil the request, now or later.
	Carry(*fetch.EventRequestPaused)
	// Answered must do the same for a request that was continued until its answer.
	Answered(*fetch.EventRequestPaused)
	// SetsCookie is told of such an answer, whose Set-Cookie Chrome hides from Answered.
	SetsCookie(network.RequestID)
}

// Employ sets the courier, and pauses what it now wants.
func (b *Browser) Employ(courier Courier) {
	b.Update(func() {
		b.courier = courier
		b.pauseRequests().Ignore()
	})
}

// Intercept pauses all requests for the policy, or only navigations and
// scripts' requests.
func (b *Browser) Intercept(all bool) Pending[cdp.Empty] {
	return Locked(b, func() Pending[cdp.Empty] {
		b.policyWantsAll = all
		return b.pauseRequests()
	})
}

func (b *Browser) pauseRequests() Pending[cdp.Empty] {
	var kinds []network.ResourceType
	var all bool
	if b.courier != nil {
		kinds, all = b.courier.Wants()
	}
	patterns := []*fetch.RequestPattern{{URLPattern: "*"}}
	if !all && !b.policyWantsAll {
		patterns = nil
		for _, kind := range append(kinds, "Document", "XHR", "Fetch") {
			patterns = append(patterns, &fetch.RequestPattern{ResourceType: kind})
		}
	}
	return Start(b.Root, fetch.Enable, fetch.EnableParams{Patterns: patterns, HandleAuthRequests: new(true)})
}

// isAnswered tells a request that is paused at its answer from one that has yet to go out.
func isAnswered(e *fetch.EventRequestPaused) bool {
	return e.ResponseStatusCode != 0 || e.ResponseErrorReason != ""
}

func (b *Browser) requestPaused(_ *attachment, e *fetch.EventRequestPaused) {
	if isAnswered(e) {
		b.courier.Answered(e)
	} else {
		b.policy.RequestPaused(e)
	}
}

type rawAnswer struct {
	RequestID network.RequestID `json:"requestId"`
	Headers   map[string]string `json:"headers"`
}

func (b *Browser) answerCame(_ *attachment, e *rawAnswer) {
	for name := range e.Headers {
		if b.courier != nil && strings.EqualFold(name, "Set-Cookie") {
			b.courier.SetsCookie(e.RequestID)
		}
	}
}

// Pass lets a paused request go on. The caller holds the lock.
func (b *Browser) Pass(e *fetch.EventRequestPaused) {
	if b.courier != nil {
		b.courier.Carry(e)
	} else {
		b.Continue(e, nil, false)
	}
}

// Continue sends a paused request on, with headers added for this hop alone.
func (b *Browser) Continue(e *fetch.EventRequestPaused, added http.Header, untilAnswer bool) {
	params := fetch.ContinueRequestParams{RequestID: e.RequestID, URL: restatedURL(e)}
	if untilAnswer {
		params.InterceptResponse = new(true)
	}
	if len(added) > 0 {
		header := HeaderOf(e.Request)
		// Chrome adds these by its own rules, which stating them would override.
		header.Del("Cookie")
		header.Del("Referer")
		maps.Copy(header, added)
		params.Headers = Entries(header)
	}
	b.pictureSent(e)
	Send(b.Root, fetch.ContinueRequest, params)
}

// restatedURL works round a fault of Chrome's: with interception on, a script's
// request that is redirected to another origin loses its Origin header. Giving
// the address again restarts the hop with all its headers.
func restatedURL(e *fetch.EventRequestPaused) string {
	if isAnswered(e) || e.RedirectedRequestID == "" || e.ResourceType == "Document" || e.Request.Headers["Origin"] == nil {
		return ""
	}
	return e.Request.URL
}

// HeaderOf returns a copy of a request's headers.
func HeaderOf(request *network.Request) http.Header {
	header := http.Header{}
	for name, value := range request.Headers {
		header.Set(name, fmt.Sprint(value))
	}
	return header
}

// Entries returns headers as the protocol takes them.
func Entries(header http.Header) (entries []*fetch.HeaderEntry) {
	for name, values := range header {
		for _, value := range values {
			entries = append(entries, &fetch.HeaderEntry{Name: name, Value: value})
		}
	}
	return entries
}
