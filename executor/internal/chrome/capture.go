package chrome

import (
	"context"
	"errors"
	"hash/maphash"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdpdom "github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"

	"keyusher/dom"
	"keyusher/secret"
)

// Snapshot is a tab's page at one moment, and the way back from its nodes to
// the live documents.
type Snapshot struct {
	Page     *dom.Page
	Tab      *Tab
	Docs     map[*dom.Document]*Document
	Measures Measures
	// The time and the browser's count of changes just before the capture.
	Taken   time.Time
	Changes uint64
	// stillSince is when the first capture with that count ended.
	stillSince time.Time
	// Scripted says that the page can change by itself.
	Scripted bool
	// The size of all its documents together.
	Elements, bytes int
	// Animating says that something is still fading or sliding in.
	Animating bool
	// For the scrubber alone: site storage, the values of masked fields, and
	// what the agent's typing has left in fields.
	Stored        []StoredValue
	Masked, Typed []secret.Value

	// Cookies is a question, if one was asked, whose answer has every cookie that the page could show.
	Cookies CookieQuestion

	reaction Pending[runtime.CallFunctionOnResult] // if the options asked for it
	differs  bool                                  // from the capture before, in any document
}

type StoredValue struct {
	Name  string
	Value secret.Value
}

// CaptureOptions are the options of capture in js/capture.js.
type CaptureOptions struct {
	Login    bool `json:"login"`    // measure what the detector needs
	ProbeAll bool `json:"probeAll"` // look for closed shadow roots everywhere
	MaxNodes int  `json:"maxNodes"`
	MaxDepth int  `json:"maxDepth"`
	MaxText  int  `json:"maxText"`
	// GuessListeners says that the script has not been told of every listener.
	GuessListeners bool `json:"guessListeners"`
	// KnownListeners goes by those that the last capture found.
	KnownListeners bool `json:"-"`
	// reaction also asks the top document what it has put off.
	reaction bool
	Measures
}

// Measures are what a capture reads only when the agent asks where things lie.
type Measures struct {
	Boxes    bool `json:"boxes"`    // of every node
	Scene    bool `json:"-"`        // for a picture
	Whole    bool `json:"whole"`    // of the page, not just the viewport
	Pictures bool `json:"pictures"` // with the pixels of its images
}

// Element is a live element: by its lasting id if it has a ref, and otherwise
// by its place in the latest capture.
type Element struct {
	Doc *Document
	ID  int32
}

func (s *Snapshot) Element(n *dom.Node) Element {
	if n.IsText() {
		n = n.Parent
	}
	doc := s.Docs[n.Owner()]
	if n.Ref != 0 {
		return Element{doc, doc.IDs[n.Ref]}
	}
	return Element{doc, -n.Handle}
}

func (s *Snapshot) Top() *Document { return s.Docs[s.Page.Root.Document] }

// Capture reads the current tab with its frames.
func (b *Browser) Capture(ctx context.Context, options CaptureOptions) (*Snapshot, error) {
	snap := &Snapshot{Taken: time.Now(), Docs: map[*dom.Document]*Document{}, Measures: options.Measures}
	top := Locked(b, func() *Document {
		snap.Tab, snap.Changes = b.Current(), b.Changes
		return snap.Tab.Top.Doc
	})
	if top == nil {
		return nil, ErrMoved
	}
	root, err := b.captureDocument(ctx, snap, top, options)
	b.policy.Captured(snap)
	if err != nil {
		return nil, err
	}
	b.Update(func() {
		// A script can remove its own element, but not its request.
		snap.Scripted = snap.Scripted || top.fetchedScript
		// A frame that was not read may hold one, and reach into the page.
		frames := 0
		for _, f := range b.Frames {
			if f.Tab == snap.Tab {
				frames++
			}
		}
		snap.Scripted = snap.Scripted || frames > len(snap.Docs)
		if top.Frame.errorPage {
			root.Document.URL = top.Frame.URL // and not the address of Chrome's error page
		}
	})
	if b.stillSince.IsZero() || b.stillAt != snap.Changes {
		b.stillAt, b.stillSince = snap.Changes, time.Now()
	}
	snap.stillSince = b.stillSince
	snap.Page = &dom.Page{Root: root, Live: true}
	return snap, nil
}

func (b *Browser) captureDocument(ctx context.Context, snap *Snapshot, doc *Document, options CaptureOptions) (*dom.Node, error) {
	children := b.introduceFrames(ctx, doc)
	options.MaxNodes, options.MaxDepth, options.MaxText = b.Limits.Nodes-snap.Elements, dom.MaxDepth, dom.MaxBytes-snap.bytes
	var read *decoded
	// Each round can uncover closed roots inside those of the round before.
	for range 8 {
		var whole bool
		var err error
		if read, whole, err = b.readRound(ctx, snap, doc, options); err != nil {
			return nil, err
		} else if whole {
			break
		}
	}
	if scene := read.root.Document.Scene; scene != nil {
		doc.readForeignImages(ctx, scene)
	} else if options.Scene {
		return nil, ErrPageTooLarge
	}
	if read.bytes >= leastFolded {
		collectSoonerWhile(read.root.Document)
	}
	options.Whole, options.reaction = false, false // these are about the top document alone
	snap.Docs[read.root.Document] = doc
	snap.Elements, snap.bytes = snap.Elements+read.elements, snap.bytes+read.bytes
	for _, owner := range read.frames {
		child := children[owner.id]
		if child == nil || owner.node.Is(dom.Hidden) {
			continue
		}
		root, err := b.captureFrame(ctx, snap, child, options)
		if errors.Is(err, ErrPageTooLarge) || ctx.Err() != nil {
			return nil, errors.Join(err, context.Cause(ctx))
		}
		if err != nil || b.policy.OffLimits(root.Document.Origin) {
			continue
		}
		if owner.node.Is(dom.Concealed) {
			for n := range root.All() {
				n.Flags |= dom.Concealed
			}
		}
		owner.node.Append(root)
	}
	return read.root, nil
}

var digestSeed = maphash.MakeSeed()

// readRound has a document's script walk its page, and reports whether the script knew all that it needed.
// Questions go out together where they can: between two, a busy page would run its own scripts.
func (b *Browser) readRound(ctx context.Context, snap *Snapshot, doc *Document, options CaptureOptions) (read *decoded, whole bool, err error) {
	function := "captureInParts"
	if options.Scene {
		doc.teachPictures()
		function = "picture.captureScene"
	}
	var listeners []Pending[listenerList]
	// The detector judges a control by its markup, as it must in a saved page.
	if !options.Login && !options.KnownListeners {
		// A page that has not changed seldom has new listeners, so its walk need not wait for them.
		changed := doc.listeners.askedAt != snap.Changes || doc.listeners.untold
		if listeners = doc.askForListeners(ctx, snap.Changes); changed {
			doc.introduceListeners(ctx, listeners)
			listeners = nil
		}
	}
	options.GuessListeners = doc.listeners.untold
	walk := Start(doc.Via, runtime.CallFunctionOn, Invocation(doc, function, Arg(options)))
	var suspects nodesQuestion
	if options.Login {
		suspects = doc.askForNodes("takeSuspects")
	}
	if options.reaction && !snap.reaction.Sent() {
		snap.reaction = Start(doc.Via, runtime.CallFunctionOn, Invocation(doc, "reaction", Arg(Locked(b, b.alone))))
	}
	more := doc.introduceListeners(ctx, listeners)
	flat, err := doc.collect(ctx, walk)
	if err != nil {
		return nil, false, err
	}
	digest := maphash.String(digestSeed, flat)
	snap.differs, doc.lastRead = snap.differs || digest != doc.lastRead, digest
	if read = b.decodeCapture(flat, doc, snap, options); read.suspects {
		if !suspects.Sent() {
			suspects = doc.askForNodes("takeSuspects")
		}
		more = adoptClosedRoots(ctx, doc, suspects.nodes(ctx)) || more
	}
	if read.newTrees {
		doc.addTrees(ctx)
		more = doc.introduceListeners(ctx, doc.askForListeners(ctx, snap.Changes)) || more
	}
	return read, !more, nil
}

// collect returns a capture, which may come in parts.
func (d *Document) collect(ctx context.Context, walk Pending[runtime.CallFunctionOnResult]) (string, error) {
	flat, err := resultOf[string](walk.Wait(ctx))
	if err == nil && flat == "" {
		err = ErrPageTooLarge
	}
	length, inParts := strings.CutPrefix(flat, "+")
	if !inParts {
		return flat, err
	}
	var whole strings.Builder
	whole.Grow(min(max(0, int(number(length))), dom.MaxBytes))
	for {
		part, err := Run[string](ctx, d, "nextPart")
		if err != nil || part == "" {
			return whole.String(), err
		}
		whole.WriteString(part)
	}
}

// captureFrame leaves out a frame of another process that is stuck, so that an
// advertisement cannot hold up the page.
func (b *Browser) captureFrame(ctx context.Context, snap *Snapshot, doc *Document, options CaptureOptions) (*dom.Node, error) {
	if Locked(b, func() bool { return doc.Via != snap.Tab.Via && !b.policy.FirstParty(doc.Frame.URL) }) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
	}
	return b.captureDocument(ctx, snap, doc, options)
}

// introduceFrames tells a document's script which element holds which frame,
// and returns the frames' documents.
func (b *Browser) introduceFrames(ctx context.Context, doc *Document) map[cdp.FrameID]*Document {
	children := map[cdp.FrameID]*Document{}
	b.Update(func() {
		for id, f := range b.Frames {
			// A navigating frame's process answers nothing until it arrives.
			if f.Parent == doc.Frame && f.Doc != nil && !f.Navigating && !f.errorPage {
				children[id] = f.Doc
			}
		}
	})
	for id := range children {
		if doc.owners[id] {
			continue
		}
		if owner, err := Call(ctx, doc.Via, cdpdom.GetFrameOwner, cdpdom.GetFrameOwnerParams{FrameID: id}); err == nil {
			doc.owners[id] = handOver(ctx, doc, owner.BackendNodeID, "adoptFrame", Arg(id))
		}
	}
	return children
}
