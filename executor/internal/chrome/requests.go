package chrome

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"keyusher/origin"
	"keyusher/secret"
)

// Request is what we keep of one request, through its redirects.
type Request struct {
	ID         network.RequestID
	loader     cdp.LoaderID
	Via        *Endpoint
	frame      *Frame // nil for a worker's
	Kind       network.ResourceType
	URL        string
	Fragment   string // with its #
	Method     string // of the last hop
	Posted     bool   // the first hop was no GET
	Redirected bool
	Authorized bool // it has an Authorization header

	Began, Answered time.Time
	Status          int64
	Ended, Stopped  bool
	Failure         string // Chrome's net:: error
	own             bool   // our script made it, so it is no part of the page's traffic
	clockAhead      time.Duration
}

// Traffic is what the pages have sent since one moment.
type Traffic struct {
	Since        time.Time
	Requests     []*Request
	SocketFrames int // socket frames, which we cannot read
	// Carrier is the request that the policy knows to be the question, if any.
	Carrier network.RequestID
}

// MostTracked bounds what a page that never stops can make us remember.
const MostTracked = 1000

// Mark starts a new record of traffic.
func (b *Browser) Mark() *Traffic {
	return Locked(b, func() *Traffic {
		b.Traffic = &Traffic{Since: time.Now()}
		return b.Traffic
	})
}

// Fetched reports whether a script made the request.
func (r *Request) Fetched() bool { return r.Kind == "XHR" || r.Kind == "Fetch" }

// OnTop reports whether a tab's top frame made the request.
func (r *Request) OnTop() bool { return r.frame != nil && r.frame.Parent == nil }

// The events hold far more than this, and decoding it all would cost each request.
type requestEvent struct {
	RequestID network.RequestID    `json:"requestId"`
	LoaderID  cdp.LoaderID         `json:"loaderId"`
	FrameID   cdp.FrameID          `json:"frameId"`
	Type      network.ResourceType `json:"type"`
	ErrorText string               `json:"errorText"`
	Request   struct {
		URL      string            `json:"url"`
		Fragment string            `json:"urlFragment"`
		Method   string            `json:"method"`
		Headers  map[string]string `json:"headers"`
	} `json:"request"`
	Response struct {
		dated
		Status int64 `json:"status"`
	} `json:"response"`
}

func (b *Browser) requestBegan(at *attachment, e *requestEvent) {
	if origin.Of(e.Request.URL).Opaque() {
		return
	}
	r := b.inFlight[e.RequestID]
	if r != nil {
		r.Redirected = true
	} else {
		r = &Request{
			ID: e.RequestID, loader: e.LoaderID, Via: at.Endpoint, frame: b.Frames[e.FrameID], Kind: e.Type,
			Posted: e.Request.Method != http.MethodGet && e.Type != "Preflight", Began: time.Now(),
			own: e.Type == "Fetch" && e.Request.Fragment == "#"+WorldName,
		}
		if len(b.inFlight) >= MostTracked {
			b.dropRequests(func(old *Request) bool { return old.Kind != "Document" })
		}
		b.inFlight[r.ID] = r
		if len(b.Traffic.Requests) < MostTracked && !r.own {
			b.Traffic.Requests = append(b.Traffic.Requests, r)
		}
	}
	r.URL, r.Fragment, r.Method = e.Request.URL, e.Request.Fragment, e.Request.Method
	var authorization secret.Value
	for name, value := range e.Request.Headers {
		if strings.EqualFold(name, "Authorization") {
			r.Authorized, authorization = true, secret.New(value)
		}
	}
	b.policy.RequestBegan(r, authorization)
	if r.Kind == "Script" && r.frame != nil && r.frame.Doc != nil {
		r.frame.Doc.fetchedScript = true
	}
	if r.Kind == "Document" && r.frame != nil {
		r.frame.Loading, r.frame.Navigating, r.frame.Asked = r, true, time.Time{}
	}
}

func (b *Browser) requestAnswered(_ *attachment, e *requestEvent) {
	delete(b.pictures, e.RequestID)
	if r := b.inFlight[e.RequestID]; r != nil {
		r.Status, r.Answered, r.clockAhead = e.Response.Status, time.Now(), e.Response.ahead()
	}
}

func (b *Browser) requestEnded(_ *attachment, e *requestEvent) {
	delete(b.pictures, e.RequestID)
	r := b.inFlight[e.RequestID]
	if r == nil {
		return
	}
	delete(b.inFlight, r.ID)
	r.Ended, r.Failure = true, e.ErrorText
	// A download, an empty reply or a stopped request leaves the old document in place.
	if r.frame != nil && r.frame.Loading == r && r.Failure == "net::ERR_ABORTED" {
		r.frame.Navigating = false
	}
	if !r.own && (r.Fetched() || r.Failure != "" || r.Kind == "Script" || r.Kind == "Stylesheet") {
		b.Changes++
	}
}

func (b *Browser) dropRequests(drop func(*Request) bool) {
	maps.DeleteFunc(b.inFlight, func(_ network.RequestID, r *Request) bool {
		dropped := drop(r)
		r.Ended = r.Ended || dropped
		return dropped
	})
}

// How long a request in flight is taken to mean that the page is still being
// built. Past that it is a long poll, a stream or a stall.
const (
	codePatience  = 8 * time.Second
	dataPatience  = 1500 * time.Millisecond
	replyPatience = 300 * time.Millisecond // for a body that the page may never read
)

// Building returns how long it is worth waiting for a tab's scripts, frames
// and data that were asked for after since; 0 if none is on its way. The caller
// holds the lock.
func (b *Browser) Building(t *Tab, since time.Time) time.Duration {
	return b.Awaiting(t, func(r *Request) bool { return !r.Began.Before(since) })
}

// Awaiting is Building for the requests that matter to the caller.
func (b *Browser) Awaiting(t *Tab, matters func(*Request) bool) (patience time.Duration) {
	for _, r := range b.inFlight {
		if r.frame == nil || r.frame.Tab != t || r.own || !matters(r) {
			continue
		}
		age, code := time.Since(r.Began), r.Kind == "Script" || r.Kind == "Stylesheet"
		switch {
		case code && age < codePatience && b.policy.FirstParty(r.URL):
			return codePatience
		case age >= dataPatience:
		case code, (r.Fetched() || r.Kind == "Document") && (r.Answered.IsZero() || time.Since(r.Answered) < replyPatience):
			patience = dataPatience
		}
	}
	return patience
}

// Question returns the request that asks the site for something: the carrier,
// or else the first post or navigation that the policy let
// through. The caller holds the lock.
func (b *Browser) Question(t *Traffic) *Request {
	for _, r := range t.Requests {
		if r.ID == t.Carrier && (r.Fetched() || r.Kind == "Document") && !r.Stopped {
			return r
		}
	}
	for _, r := range t.Requests {
		if (r.Posted && r.Kind != "Ping" || r.Kind == "Document") && !r.Stopped && b.policy.FirstParty(r.URL) {
			return r
		}
	}
	return nil
}

// Unanswered reports whether the site still owes an answer. The caller holds the lock.
func (b *Browser) Unanswered(t *Traffic) bool {
	r := b.Question(t)
	return r != nil && r.InFlight()
}

// InFlight reports whether the request has no answer yet.
func (r *Request) InFlight() bool { return !r.Ended && r.Answered.IsZero() }

// AskedForData reports whether a script has made a request since the last mark. The caller holds the lock.
func (b *Browser) AskedForData() bool {
	return slices.ContainsFunc(b.Traffic.Requests, (*Request).Fetched)
}

// Silent reports whether nothing at all was sent. The caller holds the lock.
func (t *Traffic) Silent() bool { return len(t.Requests) == 0 && t.SocketFrames == 0 }
