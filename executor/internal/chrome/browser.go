// Package chrome speaks the DevTools protocol: the connection, tabs, frames,
// captures, input and settling. It knows no login and no job; what it must not
// decide itself it asks of a Policy.
package chrome

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"keyusher/origin"
	"keyusher/sandbox"
)

// Browser mirrors the state of one Chrome, as its events report it.
type Browser struct {
	Box    *sandbox.Browser
	Root   *Endpoint
	Limits Limits

	// Only one caller at a time captures, so these need no lock.
	lastRef    int32
	stillAt    uint64    // the count of changes at the last capture
	stillSince time.Time // and when it was first captured

	// mu guards all below, and the tabs, frames and requests. Event handlers
	// run with it held.
	mu             sync.Mutex
	Changes        uint64        // counts the events after which a page may look different
	woken          chan struct{} // closed and replaced on each event
	crashed        chan struct{}
	targets        map[target.SessionID]*attachment
	Frames         map[cdp.FrameID]*Frame
	Tabs           []*Tab
	tab            *Tab                           // the current one
	inFlight       map[network.RequestID]*Request // those in flight
	pictures       map[network.RequestID]askedPicture
	Traffic        *Traffic // since the last submit or action
	documents      int      // so far
	policy         Policy
	policyWantsAll bool
	courier        Courier // nil lets requests go as they are
	openedAhead    *stranger
	challenged     bool
	notices        []Notice
	Dialogs        Dialogs
	mayDownload    bool
	downloads      []*Download
	dragged        *input.DragData // a native drag that the Hand has yet to take over
	Chooser        *FileChooser
}

// attachment is a target that we are attached to.
type attachment struct {
	*Endpoint
	tab      *Tab // nil for a worker
	siteWide bool // a worker for the whole site, not for one page
	contexts map[runtime.ExecutionContextID]*scriptContext
	// pageWorlds are the unique ids of the pages' own contexts, until ours follows in the same frame.
	pageWorlds map[cdp.FrameID]string
}

// scriptContext is our isolated world in one frame. A popup's first real
// document may inherit it from the blank one.
type scriptContext struct {
	uniqueID, pageWorld string
	frame               *Frame
	doc                 *Document
}

type Tab struct {
	ID     target.ID
	Via    *Endpoint
	Top    *Frame
	Opener *Tab
	opened time.Time
	// followed says that the session has moved to this popup once.
	followed, Closed bool
	onlyDownloaded   bool     // a download began while it was blank
	whole            *surface // set while only a corner of it is drawn
}

type Frame struct {
	id     cdp.FrameID
	Tab    *Tab
	Parent *Frame
	Doc    *Document
	URL    string

	Asked      time.Time // when a navigation was requested that has not begun
	Navigating bool
	Loading    *Request // the latest navigation
	Loaded     *Request // the navigation that made the present document
	errorPage  bool
}

// Document is one life of a frame.
type Document struct {
	Number        int // among those of the browser, from 1
	Frame         *Frame
	Via           *Endpoint
	contextID     runtime.ExecutionContextID
	UniqueID      string
	born          time.Time
	parsed        bool // guarded by browser.mu, as are the next two
	Gone          bool
	fetchedScript bool

	// The rest belongs to whoever captures.
	Origin        origin.Origin
	refs          []int32         // the session's ref for each of the script's ids
	IDs           map[int32]int32 // and the reverse
	owners        map[cdp.FrameID]bool
	withheld      map[int32]bool // refs of fields that were once named as secret
	listeners     listeners
	knowsPictures bool
	lastRead      uint64 // a digest of its last capture
}

// Limits bound what a browser's pages may hold.
type Limits struct {
	Tabs  int // with popups
	Nodes int // of a page with its frames
}

// Connect starts to mirror the browser at the other end of a DevTools pipe.
func Connect(replies io.ReadCloser, commands io.WriteCloser, limits Limits) *Browser {
	c := &conn{pipe: chromedp.NewPipeConn(replies, commands), lost: make(chan struct{}), waiting: map[int64]chan *cdproto.Message{}}
	b := &Browser{
		Root: &Endpoint{conn: c}, Limits: limits,
		woken: make(chan struct{}), crashed: make(chan struct{}),
		targets:  map[target.SessionID]*attachment{},
		Frames:   map[cdp.FrameID]*Frame{},
		inFlight: map[network.RequestID]*Request{},
		pictures: map[network.RequestID]askedPicture{},
		Traffic:  &Traffic{Since: time.Now()},
	}
	b.policy = ungoverned{browser: b}
	go c.read(b.handle)
	return b
}

// Locked reads or changes state that events also touch.
func Locked[T any](b *Browser, read func() T) T {
	b.mu.Lock()
	defer b.mu.Unlock()
	return read()
}

func (b *Browser) Update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

// Wake has every wait test its condition. The caller holds the lock.
func (b *Browser) Wake() {
	close(b.woken)
	b.woken = make(chan struct{})
}

// Forever is a limit that leaves the end of a wait to its context.
const Forever = 24 * time.Hour

// Until waits for a condition, which it tests under the lock after each event,
// and reports whether it came true within the limit.
func (b *Browser) Until(ctx context.Context, limit time.Duration, condition func() bool) bool {
	// Conditions also depend on the age of requests, which no event announces.
	const ageing = 100 * time.Millisecond
	for end := time.Now().Add(limit); ; {
		b.mu.Lock()
		met, woken := condition(), b.woken
		b.mu.Unlock()
		left := time.Until(end)
		if met || left <= 0 {
			return met
		}
		select {
		case <-woken:
		case <-time.After(min(left, ageing)):
		case <-ctx.Done():
			return false
		case <-b.Root.conn.lost:
			return false
		}
	}
}

// ChangedSince waits for a change after the one numbered seen.
func (b *Browser) ChangedSince(ctx context.Context, seen uint64, limit time.Duration) bool {
	return b.Until(ctx, limit, func() bool { return b.Changes != seen })
}

// Moving reports whether the frame is between documents.
func (f *Frame) Moving() bool {
	// A requested navigation can be dropped without a word, and a parser can
	// wait for ever on one script.
	const beginWithin, parseWithin = 500 * time.Millisecond, 5 * time.Second
	if f.Navigating || time.Since(f.Asked) < beginWithin || f.Doc == nil {
		return true
	}
	return !f.Doc.parsed && time.Since(f.Doc.born) < parseWithin
}

// Status returns the HTTP status of the frame's document, or 0.
func (f *Frame) Status() int64 {
	if f.Loaded == nil {
		return 0
	}
	return f.Loaded.Status
}

// Posted reports whether the frame's document is the reply to a post.
func (f *Frame) Posted() bool { return f.Loaded != nil && f.Loaded.Method != http.MethodGet }

// Documents lists the live documents of all tabs. The caller holds the lock.
func (b *Browser) Documents() []*Document {
	var docs []*Document
	for _, f := range b.Frames {
		if f.Doc != nil {
			docs = append(docs, f.Doc)
		}
	}
	return docs
}
