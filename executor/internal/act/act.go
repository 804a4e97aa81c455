// Package act carries out the agent's actions, and makes what it is shown.
package act

import (
	"keyusher/executor/internal/chrome"
	"keyusher/executor/internal/gate"
	"keyusher/fault"
	"keyusher/scrub"
	"keyusher/secret"
)

// Job is what a job grants its agent.
type Job struct {
	// URL is where a relative address starts from on a blank page.
	URL string
	// UploadDir and DownloadDir grant a folder each. Empty grants none.
	UploadDir, DownloadDir string
	Grants                 secret.Grants
}

// Actor acts for the agent of one session. Its calls must take turns.
type Actor struct {
	job      Job
	browser  *chrome.Browser
	gate     *gate.Gate
	scrubber *scrub.Scrubber

	hand chrome.Hand
	turn turn
	// nativeDrag says that the page has made one of the last press of a button.
	nativeDrag bool
	pressedAt  chrome.Point

	signedIn   bool
	withheld   []withheld     // newest first
	lastAction Action         // of those that can open a dialog
	lastUsed   chrome.Element // the last target
	shown      *scrub.View    // what the agent saw last
	lastSeen   *sight         // the page after the last action, until the next
	meanings   meanings
	// restless is a document that did not keep still for the last action that waited.
	restless *chrome.Document
	// closedEditors have shown a label since they were last filled.
	closedEditors map[chrome.Element]bool
	// The agent knows what it has put on the clipboard itself, and the view in which it last copied.
	copiedText string
	copiedFrom *scrub.View
}

// turn is what lasts for one action.
type turn struct {
	began        uint64 // the browser's count of changes
	standing     *sight // the page before it, if that had not changed since it was seen
	used, usedOn scrub.Text
	shielded     []*chrome.Document
	// verify checks the action's effect, once the page has answered.
	verify func(after *chrome.Snapshot) error
}

// New returns the Actor for a browser that is under a gate.
func New(browser *chrome.Browser, g *gate.Gate, job Job) *Actor {
	if job.DownloadDir != "" {
		browser.AllowDownloads(true)
	}
	s := &Actor{job: job, browser: browser, gate: g, scrubber: g.Scrubber(), closedEditors: map[chrome.Element]bool{}}
	s.meanings.byDoc = map[*chrome.Document]map[int32]meaning{}
	s.hand = chrome.Hand{Browser: browser, Vet: s.vetDrag}
	return s
}

// ForgetPage says that something other than an action is about to change the page.
func (s *Actor) ForgetPage() { s.lastSeen = nil }

// ErrWantsLogin answers an agent that fills a label into a login field. The
// caller runs Login in its place.
var ErrWantsLogin = fault.New("wants_login", "a label stands for a secret, which only a login fills", "run `keyusher login --session ID`")

var (
	errStaleRef = fault.New("stale_ref", "that ref's element has left the page, or now stands for another item", "run `keyusher view` and use a ref from it")
	errLabelled = fault.New("secret_protected", "the field holds a secret, and editing it piece by piece could reveal it", "change a part with `keyusher replace REF OLD NEW`, or all of it with `fill`")
	errNoTarget = fault.New("bad_request", "the action needs a target", "name a ref from the view, such as e7, or the element's text")
	errTooMany  = fault.New("bad_request", "an action makes at most 1,000 clicks or key presses", "give a count from 1 to 1000")
)
