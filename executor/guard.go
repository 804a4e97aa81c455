package executor

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"keyusher/origin"
	"keyusher/sandbox"
)

// guard is the request guard's state. It sees every request of the browser,
// whatever frame, worker, popup or redirect makes it.
type guard struct {
	armed     bool // a password is, or was, in a document that still lives
	loggingIn bool
	rejected  bool // the site has said no to the password
	// strayed says that a tab has been to another site outside a login, and
	// guessed that a request has since shown the password.
	strayed, guessed bool
	// delivered counts the requests that took the password to the site.
	delivered int
	// stoppedTo is the address of the last request that was stopped.
	stoppedTo string
	// logins are digests of the navigations that a login made, which no reload
	// or step back may make again.
	logins    map[[sha256.Size]byte]bool
	challenge *fetch.EventAuthRequired
	interrupt func() // tells a capture that a challenge has come
}

// intercept pauses all requests for requestPaused, or only navigations and
// scripts' requests.
func (b *browser) intercept(all bool) pending[cdp.Empty] {
	patterns := []*fetch.RequestPattern{{URLPattern: "*"}}
	if !all {
		patterns = []*fetch.RequestPattern{{ResourceType: "Document"}, {ResourceType: "XHR"}, {ResourceType: "Fetch"}}
	}
	return start(b.root, fetch.Enable, fetch.EnableParams{Patterns: patterns, HandleAuthRequests: new(true)})
}

// arm turns the guard on. The password may go into a page once it has answered.
func (s *Session) arm() pending[cdp.Empty] {
	s.update(func() { s.guard.armed = true })
	s.box.SendOnce(true)
	s.box.Restrict(func(c sandbox.Connection) bool {
		address := net.JoinHostPort(c.Host, c.Port)
		if s.firstParty("http://"+address) || s.firstParty("https://"+address) {
			return true
		}
		// We cannot read a socket, and a host name reaches its owner through DNS.
		return !c.Socket && !s.scrubber.Carries(c.Host)
	})
	return s.intercept(true)
}

// relax turns the guard off once no page can still hold the password.
func (s *Session) relax() {
	idle := locked(s.browser, func() bool {
		holds := func(d *document) bool { return d.filled.Load() || s.scrubber.Carries(d.frame.url) }
		if !s.guard.armed || s.guard.rejected || slices.ContainsFunc(s.documents(), holds) {
			return false
		}
		s.guard.armed = false
		return true
	})
	if idle {
		s.box.Restrict(nil)
		s.intercept(false).ignore()
	}
}

func (b *browser) requestPaused(_ *attachment, e *fetch.EventRequestPaused) {
	switch s := b.session; {
	case s != nil && s.savedPage != nil:
		s.serveSaved(e)
	case s == nil || !s.permits(e):
		b.abort(e)
	default:
		send(b.root, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID, URL: restatedURL(e)})
	}
}

// restatedURL works round a fault of Chrome's: with interception on, a script's
// request that is redirected to another origin loses its Origin header. Giving
// the address again restarts the hop with all its headers.
func restatedURL(e *fetch.EventRequestPaused) string {
	if e.RedirectedRequestID == "" || e.ResourceType == "Document" || e.Request.Headers["Origin"] == nil {
		return ""
	}
	return e.Request.URL
}

// abort fails a request. A page that matters stays in place; any other frame
// gets an error page, since scripts wait for its load event.
func (b *browser) abort(e *fetch.EventRequestPaused) {
	if r := b.requests[e.NetworkID]; r != nil {
		r.stopped = true
	}
	b.changes++
	reason := network.ErrorReasonBlockedByClient
	if f := b.frames[e.FrameID]; e.ResourceType == "Document" && (f == nil || f.parent == nil || f.doc != nil && f.doc.filled.Load()) {
		reason = network.ErrorReasonAborted
	}
	send(b.root, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: reason})
}

// permits judges one request. The caller holds the lock.
func (s *Session) permits(e *fetch.EventRequestPaused) bool {
	g, to := &s.guard, origin.Of(e.Request.URL)
	body, readable := bodyOf(e.Request)
	carries := g.armed && s.scrubber.Carries(sentText(e.Request, body, true))
	if s.guesses(e, body, carries) {
		return false
	}
	if g.armed && !s.approved.HasSite(to) && (carries || !readable) {
		g.stoppedTo = to.String()
		s.note("a request to %s was stopped, since it could carry the password", g.stoppedTo)
		s.job.Recorder.Stopped(s.scrubber.Text(g.stoppedTo))
		return false
	}
	if carries && g.rejected {
		s.note("the password that the site rejected was not sent again")
		return false
	}
	if carries {
		g.delivered++
		if g.loggingIn && s.traffic.carrier == "" {
			s.traffic.carrier = e.NetworkID
		}
	}
	if e.ResourceType != "Document" {
		return true
	}
	if !g.loggingIn && s.closedToAgent(to, s.frames[e.FrameID]) {
		s.sso.refused = true
		s.note("the page was kept from going to the sign-in provider %s; if the site's session has ended, run `keyusher login --session ID`", to.String())
		return false
	}
	digest := digestOf(e.Request, body)
	if g.logins[digest] && !g.loggingIn {
		s.note("the login was not sent a second time; use `open` to load a page")
		return false
	}
	if g.loggingIn && g.armed && (carries || e.Request.Method != http.MethodGet) {
		g.logins[digest] = true
	}
	return true
}

func digestOf(request *network.Request, body string) [sha256.Size]byte {
	return sha256.Sum256([]byte(request.Method + request.URL + "\n" + body))
}

// sentText returns the parts of a request that a page can choose.
func sentText(request *network.Request, body string, headers bool) string {
	var all strings.Builder
	all.WriteString(request.URL + "\n" + body)
	for name, value := range request.Headers {
		// The browser's own headers are words that a weak password could equal.
		if name = strings.ToLower(name); headers && name != "user-agent" && name != "accept" && !strings.HasPrefix(name, "sec-") {
			fmt.Fprintf(&all, "\n%s: %v", name, value)
		}
	}
	return all.String()
}

// largestInflated bounds the work that a compressed body can cause.
const largestInflated = 8 << 20

// bodyOf returns a request's body, and whether all of it could be read.
func bodyOf(request *network.Request) (body string, whole bool) {
	var data []byte
	whole = !request.HasPostData || len(request.PostDataEntries) > 0
	for _, entry := range request.PostDataEntries {
		data = append(data, entry.Bytes...)
		whole = whole && entry.Bytes != nil
	}
	// Analytics scripts compress what they send.
	if packed, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		data, err = io.ReadAll(io.LimitReader(packed, largestInflated))
		whole = whole && err == nil && len(data) < largestInflated
	}
	return string(data), whole
}
