package chrome

import (
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/webauthn"

	"keyusher/origin"
	"keyusher/secret"
)

// Policy is what a browser's one user decides about its pages.
type Policy interface {
	// FirstParty reports whether an address is the site's own, and so worth waiting for.
	FirstParty(address string) bool
	// OffLimits reports whether an origin's frames are left out of captures.
	OffLimits(origin.Origin) bool
	// Captured is shown every snapshot, also one that is then given up.
	Captured(*Snapshot)

	// The rest are called with the lock held, and must not wait.

	// RequestBegan is told of each request and redirect, with its Authorization header.
	RequestBegan(r *Request, authorization secret.Value)
	// RequestPaused must pass, abort or fulfil the request.
	RequestPaused(*fetch.EventRequestPaused)
	// Challenged must reply to an HTTP challenge, now or later.
	Challenged(*fetch.EventAuthRequired)
	// PasskeyUsed and PasskeyMade report on a virtual authenticator.
	PasskeyUsed()
	PasskeyMade(*webauthn.Credential)
}

// Govern puts a browser that has waited unused under a policy.
func (b *Browser) Govern(policy Policy) {
	b.Update(func() { b.policy = policy })
}

// ungoverned lets no request out. It is the policy of a browser that has no job.
type ungoverned struct {
	browser *Browser
	// One address is answered from memory.
	address string
	html    []byte
}

func (ungoverned) FirstParty(string) bool              { return false }
func (ungoverned) OffLimits(origin.Origin) bool        { return false }
func (ungoverned) Captured(*Snapshot)                  {}
func (ungoverned) RequestBegan(*Request, secret.Value) {}
func (ungoverned) Challenged(*fetch.EventAuthRequired) {}
func (ungoverned) PasskeyUsed()                        {}
func (ungoverned) PasskeyMade(*webauthn.Credential)    {}

func (u ungoverned) RequestPaused(e *fetch.EventRequestPaused) {
	if e.Request.URL != u.address {
		u.browser.Abort(e, false)
		return
	}
	Send(u.browser.Root, fetch.FulfillRequest, fetch.FulfillRequestParams{
		RequestID: e.RequestID, ResponseCode: 200, Body: u.html,
		ResponseHeaders: []*fetch.HeaderEntry{{Name: "Content-Type", Value: "text/html; charset=utf-8"}},
	})
}

// ServeOnly answers one address with a UTF-8 page, and drops every other request.
func (b *Browser) ServeOnly(address string, html []byte) { b.Govern(ungoverned{b, address, html}) }

// Abort fails a request. A tab's page stays in place, as does a frame with
// keepFrame; any other gets an error page, since scripts wait for its load event.
// The caller holds the lock.
func (b *Browser) Abort(e *fetch.EventRequestPaused, keepFrame bool) {
	if r := b.inFlight[e.NetworkID]; r != nil {
		r.Stopped = true
	}
	b.Changes++
	reason := network.ErrorReasonBlockedByClient
	if f := b.Frames[e.FrameID]; e.ResourceType == "Document" && (f == nil || f.Parent == nil || keepFrame) {
		reason = network.ErrorReasonAborted
	}
	Send(b.Root, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: reason})
}
