package executor

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"keyusher/origin"
)

// request is what we keep of one request, through its redirects.
type request struct {
	id     network.RequestID
	loader cdp.LoaderID
	via    *endpoint
	frame  *frame // nil for a worker's
	kind   network.ResourceType
	url    string
	method string // of the last hop
	posted bool   // the first hop was no GET
	bearer string // its Authorization header

	began, answered time.Time
	status          int64
	ended, stopped  bool
	failure         string // Chrome's net:: error
}

// traffic is what the pages have sent since one moment.
type traffic struct {
	since    time.Time
	requests []*request
	frames   int // socket frames, which we cannot read
	// carrier is the first request in which the guard saw the password.
	carrier network.RequestID
}

// mostTracked bounds what a page that never stops can make us remember.
const mostTracked = 1000

// mark starts a new record of traffic.
func (b *browser) mark() *traffic {
	return locked(b, func() *traffic {
		b.traffic = &traffic{since: time.Now()}
		return b.traffic
	})
}

func (r *request) fetched() bool { return r.kind == "XHR" || r.kind == "Fetch" }

// The events hold far more than this, and decoding it all would cost each request.
type requestEvent struct {
	RequestID network.RequestID    `json:"requestId"`
	LoaderID  cdp.LoaderID         `json:"loaderId"`
	FrameID   cdp.FrameID          `json:"frameId"`
	Type      network.ResourceType `json:"type"`
	ErrorText string               `json:"errorText"`
	Request   struct {
		URL     string            `json:"url"`
		Method  string            `json:"method"`
		Headers map[string]string `json:"headers"`
	} `json:"request"`
	Response struct {
		Status int64 `json:"status"`
	} `json:"response"`
}

func (b *browser) requestBegan(at *attachment, e *requestEvent) {
	if origin.Of(e.Request.URL).Opaque() {
		return
	}
	r := b.requests[e.RequestID]
	if r == nil {
		r = &request{
			id: e.RequestID, loader: e.LoaderID, via: at.endpoint, frame: b.frames[e.FrameID], kind: e.Type,
			posted: e.Request.Method != http.MethodGet && e.Type != "Preflight", began: time.Now(),
		}
		if len(b.requests) >= mostTracked {
			b.dropRequests(func(old *request) bool { return old.kind != "Document" })
		}
		b.requests[r.id] = r
		if len(b.traffic.requests) < mostTracked {
			b.traffic.requests = append(b.traffic.requests, r)
		}
	}
	r.url, r.method = e.Request.URL, e.Request.Method
	for name, value := range e.Request.Headers {
		if strings.EqualFold(name, "Authorization") {
			r.bearer = value
			b.session.sawCredential(value)
		}
	}
	if r.kind == "Script" && r.frame != nil && r.frame.doc != nil {
		r.frame.doc.fetchedScript = true
	}
	if r.kind == "Document" && r.frame != nil {
		r.frame.loading, r.frame.navigating, r.frame.asked = r, true, time.Time{}
		b.session.sawNavigation(r.url)
	}
}

func (b *browser) requestAnswered(_ *attachment, e *requestEvent) {
	if r := b.requests[e.RequestID]; r != nil {
		r.status, r.answered = e.Response.Status, time.Now()
	}
}

func (b *browser) requestEnded(_ *attachment, e *requestEvent) {
	r := b.requests[e.RequestID]
	if r == nil {
		return
	}
	delete(b.requests, r.id)
	r.ended, r.failure = true, e.ErrorText
	// A download, an empty reply or a stopped request leaves the old document in place.
	if r.frame != nil && r.frame.loading == r && r.failure == "net::ERR_ABORTED" {
		r.frame.navigating = false
	}
	if r.fetched() || r.failure != "" || r.kind == "Script" || r.kind == "Stylesheet" {
		b.changes++
	}
}

func (b *browser) dropRequests(drop func(*request) bool) {
	maps.DeleteFunc(b.requests, func(_ network.RequestID, r *request) bool {
		dropped := drop(r)
		r.ended = r.ended || dropped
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

// building returns how long it is worth waiting for a tab's scripts, frames
// and data that were asked for after since; 0 if none is on its way. The caller
// holds the lock.
func (b *browser) building(t *tab, since time.Time) (patience time.Duration) {
	for _, r := range b.requests {
		if r.frame == nil || r.frame.tab != t || r.began.Before(since) {
			continue
		}
		age, code := time.Since(r.began), r.kind == "Script" || r.kind == "Stylesheet"
		switch {
		case code && age < codePatience && b.session.firstParty(r.url):
			return codePatience
		case age >= dataPatience:
		case code, (r.fetched() || r.kind == "Document") && (r.answered.IsZero() || time.Since(r.answered) < replyPatience):
			patience = dataPatience
		}
	}
	return patience
}

// question returns the request that asks the site for something: the one with
// the password, or else the first post or navigation that the guard let
// through. The caller holds the lock.
func (s *Session) question(t *traffic) *request {
	for _, r := range t.requests {
		if r.id == t.carrier && (r.fetched() || r.kind == "Document") && !r.stopped {
			return r
		}
	}
	for _, r := range t.requests {
		if (r.posted && r.kind != "Ping" || r.kind == "Document") && !r.stopped && s.firstParty(r.url) {
			return r
		}
	}
	return nil
}

// unanswered reports whether the site still owes an answer. The caller holds the lock.
func (s *Session) unanswered(t *traffic) bool {
	r := s.question(t)
	return r != nil && r.inFlight()
}

func (r *request) inFlight() bool { return !r.ended && r.answered.IsZero() }

// askedForData reports whether a script has made a request since the last mark. The caller holds the lock.
func (b *browser) askedForData() bool {
	return slices.ContainsFunc(b.traffic.requests, (*request).fetched)
}

// silent reports whether nothing at all was sent. The caller holds the lock.
func (t *traffic) silent() bool { return len(t.requests) == 0 && t.frames == 0 }
