// Package courier carries the requests that a browser's policy has let pass. It
// signs them, answers static files from the cache, and connects ahead of them.
// It decides nothing about secrets, and sees no request that the guard stops.
package courier

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"keyusher/botauth"
	"keyusher/executor/internal/chrome"
	"keyusher/executor/internal/webcache"
	"keyusher/origin"
)

const (
	// mostOrigins bounds where a login connects ahead, and mostSeries for how
	// many series that is remembered.
	mostOrigins = 8
	mostSeries  = 1024
)

// Depot is what outlives a browser. Nothing in it passes from one series to another.
type Depot struct {
	signer *botauth.Signer // nil signs nothing
	cache  *webcache.Cache // nil keeps nothing

	mu     sync.Mutex
	needed map[string]origin.Set // by the last login of each series
}

// NewDepot returns a depot that keeps up to cacheSize bytes of files.
func NewDepot(signer *botauth.Signer, cacheSize int) *Depot {
	d := &Depot{signer: signer, needed: map[string]origin.Set{}}
	if cacheSize > 0 {
		d.cache = webcache.New(cacheSize)
	}
	return d
}

// Courier serves one browser.
type Courier struct {
	depot    *Depot
	browser  *chrome.Browser
	series   string
	approved origin.Set
	files    *webcache.Visit // nil without a cache

	// Guarded by the browser's lock.
	firstLogin bool // the browser has yet to end one, so no agent has had a turn
	needed     origin.Set
	asked      map[fetch.RequestID]*fileRequest
	offered    map[network.RequestID]webcache.Request
	setCookies []network.RequestID
	held       []func()
}

// Serve gives a browser that was never used its courier. The empty series keeps nothing.
func (d *Depot) Serve(b *chrome.Browser, series string, approved origin.Set) *Courier {
	c := &Courier{depot: d, browser: b, series: series, approved: approved, firstLogin: true}
	c.asked, c.offered = map[fetch.RequestID]*fileRequest{}, map[network.RequestID]webcache.Request{}
	if d.cache != nil && series != "" {
		c.files = d.cache.Visit(series)
	}
	b.Employ(c)
	return c
}

// ConnectAhead connects to the job's own origin, and to those that the last login needed.
func (c *Courier) ConnectAhead() {
	c.depot.mu.Lock()
	needed := c.depot.needed[c.series]
	c.depot.mu.Unlock()
	c.browser.Box.ConnectAhead(slices.Concat(c.approved[:1], needed))
}

// EndLogin is called before the agent's first turn. Nothing loaded later is kept.
func (c *Courier) EndLogin() {
	c.browser.Box.ConnectAhead(nil)
	c.browser.Update(func() {
		c.firstLogin = false
		c.browser.Wake()
	})
	c.browser.Employ(c)
}

// Keep passes what a successful login needed on to the next of its series.
func (c *Courier) Keep(holdsSecret func(text string) bool) {
	if c.series == "" {
		return
	}
	needed := chrome.Locked(c.browser, func() origin.Set { return c.needed })
	c.depot.mu.Lock()
	if len(c.depot.needed) >= mostSeries {
		clear(c.depot.needed)
	}
	c.depot.needed[c.series] = needed
	c.depot.mu.Unlock()
	if c.files != nil {
		c.approveFiles(holdsSecret)
	}
	c.Discard()
}

// Discard keeps nothing more of this browser's.
func (c *Courier) Discard() {
	if c.files != nil {
		c.files.Discard()
	}
}

// Wants implements chrome.Courier.
func (c *Courier) Wants() (kinds []network.ResourceType, all bool) {
	if c.files != nil {
		// What we serve is not in Chrome's own cache, so later pages need it from ours.
		kinds = []network.ResourceType{"Script", "Stylesheet", "Font"}
	}
	return kinds, c.firstLogin || c.depot.signer != nil
}

// Carry implements chrome.Courier.
func (c *Courier) Carry(e *fetch.EventRequestPaused) {
	file := c.findFile(e)
	switch {
	case file != nil && file.fresh:
		go c.serve(e.RequestID, file.kept.Header, file.kept.Body)
	case c.firstLogin && isDecoration(e.ResourceType):
		c.hold(func() { c.send(e, file) })
	default:
		if to := origin.Of(e.Request.URL); c.firstLogin && len(c.needed) < mostOrigins && !to.Opaque() && !c.needed.Has(to) {
			c.needed = append(c.needed, to)
		}
		c.send(e, file)
	}
}

// send lets a request go to the site. The caller holds the lock.
func (c *Courier) send(e *fetch.EventRequestPaused, file *fileRequest) {
	added := http.Header{}
	if to := origin.Of(e.Request.URL); c.depot.signer != nil && c.approved.Has(to) {
		added = c.depot.signer.Headers(to, time.Now())
	}
	awaited := file != nil && c.await(e, file, added)
	c.browser.Continue(e, added, awaited)
}
