package executor

import (
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdpdom "github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"

	"keyusher/dom"
	"keyusher/scrub"
)

// snapshot is a tab's page at one moment, and the way back from its nodes to
// the live documents.
type snapshot struct {
	page *dom.Page
	tab  *tab
	docs map[*dom.Document]*document
	// The time and the browser's count of changes just before the capture.
	taken   time.Time
	changes uint64
	// stillSince is when the first capture with that count ended.
	stillSince time.Time
	// scripted says that the page can change by itself.
	scripted bool
	// The size of all its documents together.
	elements, bytes int
	// animating says that something is still fading or sliding in.
	animating bool
	// For the scrubber alone: site storage, the values of masked fields, and
	// what the agent's typing has left in fields.
	stored        []storedValue
	masked, typed []scrub.Secret
	// jar is the question for the cookies that the page could show, if it was asked early.
	jar cookieQuestion
}

type storedValue struct {
	name  string
	value scrub.Secret
}

// captureOptions are the options of capture in js/capture.js.
type captureOptions struct {
	Login    bool `json:"login"`    // measure what the detector needs
	ProbeAll bool `json:"probeAll"` // look for closed shadow roots everywhere
	MaxNodes int  `json:"maxNodes"`
	MaxDepth int  `json:"maxDepth"`
	MaxText  int  `json:"maxText"`
}

// element is a live element: by its lasting id if it has a ref, and otherwise
// by its place in the latest capture.
type element struct {
	doc *document
	id  int32
}

func (s *snapshot) element(n *dom.Node) element {
	if n.IsText() {
		n = n.Parent
	}
	doc := s.docs[n.Owner()]
	if n.Ref != 0 {
		return element{doc, doc.ids[n.Ref]}
	}
	return element{doc, -n.Handle}
}

func (s *snapshot) top() *document { return s.docs[s.page.Root.Document] }

// capture reads the current tab with its frames.
func (s *Session) capture(ctx context.Context, options captureOptions) (*snapshot, error) {
	snap := &snapshot{taken: time.Now(), docs: map[*dom.Document]*document{}}
	top := locked(s.browser, func() *document {
		snap.tab, snap.changes = s.current(), s.changes
		return snap.tab.top.doc
	})
	if top == nil {
		return nil, errMoved
	}
	root, err := s.captureDocument(ctx, snap, top, options)
	s.absorb(snap)
	if err != nil {
		return nil, err
	}
	s.update(func() {
		// A script can remove its own element, but not its request.
		snap.scripted = snap.scripted || top.fetchedScript
		// A frame that was not read may hold one, and reach into the page.
		frames := 0
		for _, f := range s.frames {
			if f.tab == snap.tab {
				frames++
			}
		}
		snap.scripted = snap.scripted || frames > len(snap.docs)
		if top.frame.errorPage {
			root.Document.URL = top.frame.url // and not the address of Chrome's error page
		}
	})
	if s.stillSince.IsZero() || s.stillAt != snap.changes {
		s.stillAt, s.stillSince = snap.changes, time.Now()
	}
	snap.stillSince = s.stillSince
	snap.page = &dom.Page{Root: root, Live: true}
	top.inert = !snap.scripted && len(snap.docs) == 1 && snap.tab.opener == nil
	return snap, nil
}

func (s *Session) captureDocument(ctx context.Context, snap *snapshot, doc *document, options captureOptions) (*dom.Node, error) {
	children := s.introduceFrames(ctx, doc)
	options.MaxNodes, options.MaxDepth, options.MaxText = s.maxNodes-snap.elements, dom.MaxDepth, dom.MaxBytes-snap.bytes
	var read *decoded
	// Each round can uncover closed roots inside those of the round before.
	for range 8 {
		if read = s.earlyCapture(doc, snap, options); read != nil {
			break
		}
		flat, err := run[string](ctx, doc, "capture", arg(options))
		if err != nil {
			return nil, err
		}
		if flat == "" {
			return nil, errPageTooLarge
		}
		if read = s.decodeCapture(flat, doc, snap); !read.suspects || !adoptClosedRoots(ctx, doc) {
			break
		}
	}
	snap.docs[read.root.Document] = doc
	snap.elements, snap.bytes = snap.elements+read.elements, snap.bytes+read.bytes
	for _, owner := range read.frames {
		child := children[owner.id]
		if child == nil || owner.node.Is(dom.Hidden) {
			continue
		}
		root, err := s.captureFrame(ctx, snap, child, options)
		if errors.Is(err, errPageTooLarge) || ctx.Err() != nil {
			return nil, errors.Join(err, context.Cause(ctx))
		}
		if err != nil || s.offLimits(root.Document.Origin) {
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

// earlyCapture returns the capture that a document made as it was parsed, if
// that still holds. It lacks site storage, whose first use is slow, so it serves
// only while no script can have stored anything.
func (s *Session) earlyCapture(doc *document, snap *snapshot, options captureOptions) *decoded {
	var flat string
	var holds bool
	var jar cookieQuestion
	s.update(func() {
		flat, doc.early, jar = doc.early, "", doc.earlyJar
		holds = doc.earlyAt == s.changes && s.mayHaveStored == 0
	})
	if flat == "" || !holds || options.ProbeAll {
		return nil
	}
	if read := s.decodeCapture(flat, doc, snap); !read.suspects && read.elements <= options.MaxNodes {
		snap.jar = jar
		return read
	}
	return nil
}

// captureFrame leaves out a frame of another process that is stuck, so that an
// advertisement cannot hold up the page.
func (s *Session) captureFrame(ctx context.Context, snap *snapshot, doc *document, options captureOptions) (*dom.Node, error) {
	if locked(s.browser, func() bool { return doc.via != snap.tab.via && !s.firstParty(doc.frame.url) }) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
	}
	return s.captureDocument(ctx, snap, doc, options)
}

// introduceFrames tells a document's script which element holds which frame,
// and returns the frames' documents.
func (s *Session) introduceFrames(ctx context.Context, doc *document) map[cdp.FrameID]*document {
	children := map[cdp.FrameID]*document{}
	s.update(func() {
		for id, f := range s.frames {
			// A navigating frame's process answers nothing until it arrives.
			if f.parent == doc.frame && f.doc != nil && !f.navigating && !f.errorPage {
				children[id] = f.doc
			}
		}
	})
	for id := range children {
		if doc.owners[id] {
			continue
		}
		if owner, err := call(ctx, doc.via, cdpdom.GetFrameOwner, cdpdom.GetFrameOwnerParams{FrameID: id}); err == nil {
			doc.owners[id] = handOver(ctx, doc, owner.BackendNodeID, "adoptFrame", arg(id))
		}
	}
	return children
}

// handOver calls one of our functions with a node that only the protocol can name.
func handOver(ctx context.Context, doc *document, node cdp.BackendNodeID, function string, args ...*runtime.CallArgument) bool {
	resolved, err := call(ctx, doc.via, cdpdom.ResolveNode, cdpdom.ResolveNodeParams{BackendNodeID: node, ExecutionContextID: doc.contextID})
	if err != nil || resolved.Object == nil {
		return false
	}
	object := resolved.Object.ObjectID
	send(doc.via, runtime.CallFunctionOn, invocation(doc, function, append([]*runtime.CallArgument{{ObjectID: object}}, args...)...))
	send(doc.via, runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: object})
	return true
}

// serializedNode is a node in the protocol's deep serialization.
type serializedNode struct {
	Value struct {
		BackendNodeID cdp.BackendNodeID `json:"backendNodeId"`
		Mode          string            `json:"mode"`
		ShadowRoot    *serializedNode   `json:"shadowRoot"`
	} `json:"value"`
}

// adoptClosedRoots asks, in one call, which of the script's suspects host a
// closed shadow root, gives it those roots, and reports whether there were any.
func adoptClosedRoots(ctx context.Context, doc *document) (found bool) {
	params := invocation(doc, "takeSuspects")
	params.ReturnByValue, params.ObjectGroup = nil, worldName
	params.SerializationOptions = &runtime.SerializationOptions{
		Serialization: "deep", AdditionalParameters: []byte(`{"includeShadowTree":"all","maxNodeDepth":0}`),
	}
	reply, err := call(ctx, doc.via, runtime.CallFunctionOn, params)
	send(doc.via, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: worldName})
	if err != nil || reply.Result == nil || reply.Result.DeepSerializedValue == nil {
		return false
	}
	hosts, _ := decode[[]serializedNode](reply.Result.DeepSerializedValue.Value)
	for _, host := range hosts {
		if root := host.Value.ShadowRoot; root != nil && root.Value.Mode == "closed" {
			found = handOver(ctx, doc, root.Value.BackendNodeID, "adoptRoot") || found
		}
	}
	return found
}
