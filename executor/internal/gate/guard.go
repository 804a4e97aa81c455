package gate

import (
	"crypto/sha256"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"keyusher/executor/internal/chrome"
	"keyusher/origin"
	"keyusher/sandbox"
	"keyusher/scrub"
)

// policy is the side of a Gate that its browser calls, and nobody else can.
type policy struct{ *Gate }

// guard is the request guard's state. It sees every request of the browser,
// whatever frame, worker, popup or redirect makes it.
type guard struct {
	armed    bool // a password is, or was, in a document that still lives
	rejected bool // the site has said no to the password
	// visitedStranger says that a tab has been to another site outside a login,
	// and guessed that a request has since shown the password.
	visitedStranger, guessed bool
	agentGaveFile            bool

	// blindTo are the documents that got a secret which the guard cannot
	// recognise, such as chosen characters, and blind says that there was one.
	blindTo documents
	blind   bool

	delivered int // the requests that took the password to the site
	// hops are where the latest of them has taken it, through its redirects.
	hops    []string
	hopping network.RequestID
	looped  bool

	stoppedTo  string   // the origin of the last request that was stopped
	unrecorded []string // and of those that the audit trail lacks
	// logins are digests of the navigations that a login made, which no reload
	// or step back may make again.
	logins map[[sha256.Size]byte]bool

	challenge *fetch.EventAuthRequired
	interrupt func() // tells a capture that a challenge has come
}

// arm turns the guard on. The password may go into a page once it has answered.
func (g *Gate) arm() chrome.Pending[cdp.Empty] {
	g.browser.Update(func() { g.guard.armed, g.guard.looped = true, false })
	g.job.Egress.SendOnce(true)
	g.job.Egress.Restrict(g.keeps)
	return g.browser.Intercept(true)
}

// keeps judges what no request shows: a WebSocket, and a host name, which reaches its owner through DNS.
func (g *Gate) keeps(c sandbox.Connection) bool {
	address := net.JoinHostPort(c.Host, c.Port)
	switch {
	case g.FirstParty("http://"+address) || g.FirstParty("https://"+address):
		return true
	case g.scrubber.Carries(c.Sent), c.Sent != "" && chrome.Locked(g.browser, g.guard.blindTo.anyLive):
		g.browser.Update(func() { g.stop(origin.Of("https://" + address)) })
		return false
	}
	return !c.Unread && !g.scrubber.Carries(c.Host)
}

// Relax turns the guard off if no page can still hold the password.
func (g *Gate) Relax() {
	idle := chrome.Locked(g.browser, func() bool {
		holds := func(d *chrome.Document) bool { return g.permit.filled[d] || g.scrubber.Carries(d.Frame.URL) }
		if !g.guard.armed || g.guard.rejected || g.permit.loggingIn || slices.ContainsFunc(g.browser.Documents(), holds) {
			return false
		}
		g.guard.armed, g.guard.blind = false, false
		return true
	})
	if idle {
		g.job.Egress.Restrict(nil)
		g.browser.Intercept(false).Ignore()
	}
}

// Deliveries counts the requests that took the password to the site. The caller holds the browser's lock.
func (g *Gate) Deliveries() int { return g.guard.delivered }

func (g policy) RequestPaused(e *fetch.EventRequestPaused) {
	if g.permits(e) {
		g.browser.Pass(e)
		return
	}
	f := g.browser.Frames[e.FrameID]
	g.browser.Abort(e, f != nil && g.permit.filled[f.Doc])
}

// permits judges one request. The caller holds the lock.
func (g *Gate) permits(e *fetch.EventRequestPaused) bool {
	to := origin.Of(e.Request.URL)
	body, readable := bodyOf(e.Request)
	carries := g.guard.armed && g.scrubber.Carries(sentText(e.Request, body, true))
	switch {
	case g.guesses(e, body, carries):
		return false
	case g.guard.armed && !g.job.Approved.HasSite(to) && (carries || !readable && !g.mayBeUpload() || g.mayCarryUnseen(e)):
		g.stop(to)
		return false
	case carries && !g.deliver(e):
		return false
	}
	return e.ResourceType != "Document" || g.permitsNavigation(e, digestOf(e.Request, body), carries)
}

// mayCarryUnseen reports whether a request could hold a secret that the guard is blind to.
func (g *Gate) mayCarryUnseen(e *fetch.EventRequestPaused) bool {
	switch kind := e.ResourceType; {
	case e.Request.HasPostData || kind == "Ping":
		return g.guard.blind // a page sends these as it ends, too
	case kind == "Script" || kind == "Stylesheet" || kind == "Font":
		return strings.Contains(e.Request.URL, "?") && g.guard.blindTo.anyLive()
	case kind == "Document" && !g.permit.loggingIn && g.browser.Current().Top == g.browser.Frames[e.FrameID]:
		return false // the agent may leave the page
	}
	return g.guard.blindTo.anyLive()
}

// mayBeUpload reports whether a body that cannot be read may be a file of the agent's,
// which Chrome reads from disk. Those were searched as they came in.
func (g *Gate) mayBeUpload() bool { return g.guard.agentGaveFile && !g.permit.loggingIn }

// deliver reports whether a request may take the password to the site, and counts it.
func (g *Gate) deliver(e *fetch.EventRequestPaused) bool {
	guard := &g.guard
	if guard.rejected {
		g.browser.Note(scrub.Words("the password that the site rejected was not sent again"))
		return false
	}
	if e.RedirectedRequestID == "" || e.NetworkID != guard.hopping {
		guard.hopping, guard.hops = e.NetworkID, nil
	}
	// A site may count each hop as an attempt. Without a body, the password is only in an address or a referrer.
	if e.Request.HasPostData {
		const mostHops = 3 // to https, to the right host, to the right path
		address, _, _ := strings.Cut(e.Request.URL, "?")
		if slices.Contains(guard.hops, address) || len(guard.hops) > mostHops {
			guard.looped = true
			g.browser.Note(scrub.Words("the site redirected the password in a circle, so it was not sent again"))
			return false
		}
		guard.hops = append(guard.hops, address)
	}
	guard.delivered++
	if g.permit.passwordInField {
		g.permit.spend()
	}
	if g.permit.loggingIn && g.browser.Traffic.Carrier == "" {
		g.browser.Traffic.Carrier = e.NetworkID
	}
	return true
}

func (g *Gate) permitsNavigation(e *fetch.EventRequestPaused, digest [sha256.Size]byte, carries bool) bool {
	switch to := origin.Of(e.Request.URL); {
	case g.permit.loggingIn:
		if g.guard.armed && (carries || e.Request.Method != http.MethodGet) {
			g.guard.logins[digest] = true
		}
	case g.closedToAgent(to, g.browser.Frames[e.FrameID]):
		g.providers.refused = true
		g.browser.Note(scrub.Words("the page was kept from going to the sign-in provider %s; if the site's session has ended, run `keyusher login --session ID`"), to.String())
		return false
	case g.guard.logins[digest]:
		g.browser.Note(scrub.Words("the login was not sent a second time; use `open` to load a page"))
		return false
	}
	return true
}

// stop notes a request that could have carried the password away. Its audit
// record is written elsewhere, since the browser's events wait for the lock.
func (g *Gate) stop(to origin.Origin) {
	g.guard.stoppedTo = to.String()
	g.browser.Note(scrub.Words("a request to %s was stopped, since it could carry the password"), to.String())
	if len(g.guard.unrecorded) == 0 {
		go g.recordStops()
	}
	if len(g.guard.unrecorded) < chrome.MostTracked {
		g.guard.unrecorded = append(g.guard.unrecorded, to.String())
	}
}

// recordStops returns when every stopped request so far is on record.
func (g *Gate) recordStops() {
	g.recording.Lock()
	defer g.recording.Unlock()
	var stops []string
	g.browser.Update(func() { stops, g.guard.unrecorded = g.guard.unrecorded, nil })
	for _, to := range stops {
		g.job.Recorder.Stopped(g.scrubber.Text(to))
	}
}
