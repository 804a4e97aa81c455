package courier

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"keyusher/executor/internal/chrome"
	"keyusher/executor/internal/webcache"
	"keyusher/origin"
)

// fileRequest is a request for a static file, with what the cache has for it.
type fileRequest struct {
	webcache.Request
	kept  *webcache.File // nil if there is none
	fresh bool
}

// findFile returns nil for a request that the cache has no part in.
func (c *Courier) findFile(e *fetch.EventRequestPaused) *fileRequest {
	static := slices.Contains([]network.ResourceType{"Script", "Stylesheet", "Font", "Image"}, e.ResourceType)
	if c.files == nil || !static || e.Request.Method != http.MethodGet {
		return nil
	}
	frame := c.browser.Frames[e.FrameID]
	if frame == nil || originOf(frame).Opaque() || originOf(frame.Tab.Top).Opaque() {
		return nil
	}
	r := &fileRequest{Request: webcache.Request{
		Page: originOf(frame).String() + " in " + originOf(frame.Tab.Top).String(), URL: e.Request.URL, Header: chrome.HeaderOf(e.Request),
	}}
	r.kept, r.fresh = c.files.Find(r.Request, time.Now())
	return r
}

// originOf returns the origin of the document that makes a frame's requests. It
// is opaque while that may be either of two, since a new document's first
// requests can overtake the news of it.
func originOf(f *chrome.Frame) origin.Origin {
	shown := origin.Of(f.URL)
	if f.Loading == nil || !f.Navigating {
		return shown
	}
	if coming := origin.Of(f.Loading.URL); coming == shown || f.Loaded == nil && f.Parent == nil && f.Tab.Opener == nil {
		return coming
	}
	return origin.Origin{}
}

// await reports whether the answer to a request is of use to the cache, and adds
// the question whether a kept file still holds. The caller holds the lock.
func (c *Courier) await(e *fetch.EventRequestPaused, r *fileRequest, added http.Header) bool {
	if !c.firstLogin && r.kept == nil {
		return false
	}
	if r.kept != nil {
		maps.Copy(added, r.kept.Validators())
	}
	if len(c.asked) >= chrome.MostTracked {
		// A cancelled request has no answer. One that was asked a question still needs its file.
		maps.DeleteFunc(c.asked, func(_ fetch.RequestID, old *fileRequest) bool {
			return old.kept == nil || time.Since(old.Sent) > time.Minute
		})
	}
	r.Sent, c.asked[e.RequestID] = time.Now(), r
	return true
}

// Answered implements chrome.Courier.
func (c *Courier) Answered(e *fetch.EventRequestPaused) {
	r, header := c.asked[e.RequestID], http.Header{}
	delete(c.asked, e.RequestID)
	for _, entry := range e.ResponseHeaders {
		header.Add(entry.Name, entry.Value)
	}
	switch {
	case r == nil:
	case r.kept != nil && e.ResponseStatusCode == http.StatusNotModified:
		header = r.kept.Confirmed(header)
		if file := webcache.NewFile(r.Request, http.StatusOK, header, time.Now()); file != nil {
			c.offer(e, r, file, r.kept.Body)
		}
		go c.serve(e.RequestID, header, r.kept.Body)
		return
	default:
		c.files.Forget(r.Request)
		if file := webcache.NewFile(r.Request, int(e.ResponseStatusCode), header, time.Now()); file != nil && c.firstLogin && ends(e, header) {
			go c.read(e, r, file)
			return
		}
	}
	c.browser.Continue(e, nil, false)
}

// ends is false of a picture that may be a camera's stream.
func ends(e *fetch.EventRequestPaused, header http.Header) bool {
	return e.ResourceType != "Image" || header.Get("Content-Length") != "" || header.Get("Content-Encoding") != ""
}

func (c *Courier) read(e *fetch.EventRequestPaused, r *fileRequest, file *webcache.File) {
	read, err := chrome.Call(context.Background(), c.browser.Root, fetch.GetResponseBody, fetch.GetResponseBodyParams{RequestID: e.RequestID})
	if err == nil {
		c.browser.Update(func() { c.offer(e, r, file, read.Body) })
	}
	c.browser.Continue(e, nil, false)
}

// offer gives the cache a file of the first login. The caller holds the lock.
func (c *Courier) offer(e *fetch.EventRequestPaused, r *fileRequest, file *webcache.File, body []byte) {
	if c.firstLogin && len(c.offered) < chrome.MostTracked && len(c.setCookies) < chrome.MostTracked {
		c.offered[e.NetworkID] = r.Request
		c.files.Offer(r.Request, file, body)
	}
}

// SetsCookie implements chrome.Courier. It may come before or after Answered.
func (c *Courier) SetsCookie(id network.RequestID) {
	if len(c.setCookies) < chrome.MostTracked {
		c.setCookies = append(c.setCookies, id)
	}
}

// approveFiles keeps the offers that are nobody's own.
func (c *Courier) approveFiles(holdsSecret func(text string) bool) {
	c.browser.Update(func() {
		for _, id := range c.setCookies {
			c.files.Forget(c.offered[id])
		}
	})
	// Chrome adds the answer to an HTTP challenge to requests after we have seen them.
	if !chrome.Locked(c.browser, c.browser.WasChallenged) {
		c.files.Approve(holdsSecret)
	}
}

// serve is slow for a large file, so it must not hold up the browser's events.
func (c *Courier) serve(id fetch.RequestID, header http.Header, body []byte) {
	chrome.Send(c.browser.Root, fetch.FulfillRequest, fetch.FulfillRequestParams{
		RequestID: id, ResponseCode: http.StatusOK, ResponseHeaders: chrome.Entries(header), Body: body,
	})
}
