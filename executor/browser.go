package executor

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"keyusher/origin"
	"keyusher/sandbox"
)

// browser mirrors the state of one Chrome, as its events report it.
type browser struct {
	box     *sandbox.Browser
	root    *endpoint
	maxTabs int

	// mu guards all below, and the tabs, frames and requests. Event handlers
	// run with it held.
	mu      sync.Mutex
	changes uint64        // counts the events after which a page may look different
	woken   chan struct{} // closed and replaced on each event
	crashed chan struct{}
	targets map[target.SessionID]*attachment
	frames  map[cdp.FrameID]*frame
	tabs    []*tab
	// mayHaveStored counts the documents that are not known to be free of scripts.
	mayHaveStored int
	first         *tab
	requests      map[network.RequestID]*request // those in flight
	traffic       *traffic                       // since the last submit or action
	session       *Session                       // nil while the browser waits in the pool
}

// attachment is a target that we are attached to.
type attachment struct {
	*endpoint
	tab      *tab // nil for a worker
	contexts map[runtime.ExecutionContextID]*scriptContext
}

// scriptContext is our isolated world in one frame. A popup's first real
// document may inherit it from the blank one.
type scriptContext struct {
	uniqueID string
	frame    *frame
	doc      *document
}

type tab struct {
	id     target.ID
	via    *endpoint
	top    *frame
	opener *tab
	opened time.Time
	// followed says that the session has moved to this popup once.
	followed, closed bool
}

type frame struct {
	id     cdp.FrameID
	tab    *tab
	parent *frame
	doc    *document
	url    string

	asked      time.Time // when a navigation was requested that has not begun
	navigating bool
	loading    *request // the latest navigation
	loaded     *request // the navigation that made the present document
	errorPage  bool
}

// document is one life of a frame.
type document struct {
	frame         *frame
	via           *endpoint
	contextID     runtime.ExecutionContextID
	uniqueID      string
	born          time.Time
	parsed        bool // guarded by browser.mu, as are the next five
	gone          bool
	fetchedScript bool
	early         string // a capture that the script made unasked
	earlyAt       uint64 // and the count of changes then
	// earlyJar is the cookies that came with it, asked for while it was parsed.
	earlyJar cookieQuestion

	filled atomic.Bool // the gate or a person wrote to it

	// The rest belongs to whoever holds the session's turn.
	origin   origin.Origin
	refs     []int32         // the session's ref for each of the script's ids
	ids      map[int32]int32 // and the reverse
	owners   map[cdp.FrameID]bool
	withheld map[int32]bool // refs of fields that were once named as secret
	inert    bool           // at its last capture, no script could see or change its page
	typed    bool           // the agent wrote to it
}

func connect(box *sandbox.Browser, maxTabs int) *browser {
	c := &conn{pipe: chromedp.NewPipeConn(box.Pipe()), lost: make(chan struct{}), waiting: map[int64]chan *cdproto.Message{}}
	b := &browser{
		box: box, root: &endpoint{conn: c}, maxTabs: maxTabs,
		woken: make(chan struct{}), crashed: make(chan struct{}),
		targets:  map[target.SessionID]*attachment{},
		frames:   map[cdp.FrameID]*frame{},
		requests: map[network.RequestID]*request{},
		traffic:  &traffic{since: time.Now()},
	}
	go c.read(b.handle)
	return b
}

func (b *browser) destroy() {
	b.box.Destroy()
	_ = b.root.conn.pipe.Close()
	<-b.root.conn.lost
}

func (b *browser) dead() bool {
	select {
	case <-b.root.conn.lost:
	case <-b.crashed:
	default:
		return false
	}
	return true
}

// locked reads or changes state that events also touch.
func locked[T any](b *browser, read func() T) T {
	b.mu.Lock()
	defer b.mu.Unlock()
	return read()
}

func (b *browser) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

// wake has every wait test its condition. The caller holds the lock.
func (b *browser) wake() {
	close(b.woken)
	b.woken = make(chan struct{})
}

// forever is a limit that leaves the end of a wait to its context.
const forever = 24 * time.Hour

// until waits for a condition, which it tests under the lock after each event,
// and reports whether it came true within the limit.
func (b *browser) until(ctx context.Context, limit time.Duration, condition func() bool) bool {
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
		case <-b.root.conn.lost:
			return false
		}
	}
}

// changedSince waits for a change after the one numbered seen.
func (b *browser) changedSince(ctx context.Context, seen uint64, limit time.Duration) bool {
	return b.until(ctx, limit, func() bool { return b.changes != seen })
}

// moving reports whether the frame is between documents.
func (f *frame) moving() bool {
	// A requested navigation can be dropped without a word, and a parser can
	// wait for ever on one script.
	const beginWithin, parseWithin = 500 * time.Millisecond, 5 * time.Second
	if f.navigating || time.Since(f.asked) < beginWithin || f.doc == nil {
		return true
	}
	return !f.doc.parsed && time.Since(f.doc.born) < parseWithin
}

// status returns the HTTP status of the frame's document, or 0.
func (f *frame) status() int64 {
	if f.loaded == nil {
		return 0
	}
	return f.loaded.status
}

// posted reports whether the frame's document is the reply to a post.
func (f *frame) posted() bool { return f.loaded != nil && f.loaded.method != http.MethodGet }

// documents lists the live documents of all tabs. The caller holds the lock.
func (b *browser) documents() []*document {
	var docs []*document
	for _, f := range b.frames {
		if f.doc != nil {
			docs = append(docs, f.doc)
		}
	}
	return docs
}
