package chrome

import (
	"context"

	"github.com/chromedp/cdproto/cdp"
	cdpdom "github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/domdebugger"
	"github.com/chromedp/cdproto/runtime"
)

// listens says what an element's listeners wait for. js/listeners.js has the same bits.
type listens uint8

const (
	pressed listens = 1 << iota
	hovered
)

func listensFor(event string) listens {
	switch event {
	case "click", "dblclick", "contextmenu", "mousedown", "mouseup", "pointerdown", "pointerup", "dragstart", "drop":
		return pressed
	case "mouseover", "mouseenter", "mousemove", "pointerover", "pointerenter", "pointermove":
		return hovered
	}
	return 0
}

const (
	// mostHandedOver bounds the listening elements that one capture hands to the
	// script, at one command each. It takes their likes to listen too.
	mostHandedOver = 500
	// manyListeners is a list that takes too long to ask for while the page stands still.
	manyListeners = 2000
	// mostTrees bounds the shadow roots that are asked about, at one command each.
	mostTrees = 200
	// listenersOfARoot is more than any element has but the root of a framework, which hears everything.
	listenersOfARoot = 48
)

// listeners is what a document's script has been told of the page's listeners.
type listeners struct {
	// The document and its latest shadow roots, as objects of the page's own world.
	ownTree  Pending[runtime.EvaluateResult]
	document runtime.RemoteObjectID
	trees    []runtime.RemoteObjectID

	told    map[cdp.BackendNodeID]listens
	untold  bool   // some had to wait
	count   int    // in the last answer
	askedAt uint64 // and the count of changes then
}

// listenerList is the result of DOMDebugger.getEventListeners, less what we would only pay to decode.
type listenerList struct {
	Listeners []struct {
		Type string            `json:"type"`
		Node cdp.BackendNodeID `json:"backendNodeId"`
	} `json:"listeners"`
}

// askForOwnTree fetches the document from the page's world, where no script can stand in for it or see it read.
func (d *Document) askForOwnTree(pageWorld string) {
	if pageWorld != "" {
		d.listeners.ownTree = Start(d.Via, runtime.Evaluate, runtime.EvaluateParams{Expression: "document", UniqueContextID: pageWorld})
	}
}

// askForListeners has the browser list the page's listeners, so no function of ours runs in the page's world.
//
// It must never pierce, or start from an object of our world. Either makes Chrome list the
// listeners of another world, and leave that world's wrappers for their nodes in this one.
func (d *Document) askForListeners(ctx context.Context, changes uint64) (asked []Pending[listenerList]) {
	l := &d.listeners
	if l.count > manyListeners && l.askedAt == changes {
		return nil
	}
	if l.ownTree.Sent() {
		reply, err := l.ownTree.Peek(ctx)
		if err != nil && ctx.Err() != nil {
			return nil
		}
		if l.ownTree = (Pending[runtime.EvaluateResult]{}); reply.Result != nil {
			l.document = reply.Result.ObjectID
		}
	}
	l.askedAt = changes
	command := cdp.Command[domdebugger.GetEventListenersParams, listenerList]{Method: domdebugger.GetEventListeners.Method}
	for _, tree := range append([]runtime.RemoteObjectID{l.document}, l.trees...) {
		asked = append(asked, Start(d.Via, command, domdebugger.GetEventListenersParams{ObjectID: tree, Depth: new(int64(-1))}))
	}
	return asked
}

// addTrees takes the shadow roots that the script has newly met.
func (d *Document) addTrees(ctx context.Context) {
	var nodes []cdp.BackendNodeID
	for _, tree := range d.askForNodes("takeTrees").nodes(ctx) {
		nodes = append(nodes, tree.Value.BackendNodeID)
	}
	l := &d.listeners
	for _, tree := range d.resolve(ctx, nodes[:min(len(nodes), mostTrees)], cdpdom.ResolveNodeParams{}) {
		if tree != "" {
			l.trees, l.count = append(l.trees, tree), 0
		}
	}
	for ; len(l.trees) > mostTrees; l.trees = l.trees[1:] {
		Send(d.Via, runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: l.trees[0]})
	}
}

// resolve returns an object for each node, or "" if it has gone.
func (d *Document) resolve(ctx context.Context, nodes []cdp.BackendNodeID, params cdpdom.ResolveNodeParams) []runtime.RemoteObjectID {
	var asked []Pending[cdpdom.ResolveNodeResult]
	for _, node := range nodes {
		params.BackendNodeID = node
		asked = append(asked, Start(d.Via, cdpdom.ResolveNode, params))
	}
	objects := make([]runtime.RemoteObjectID, len(nodes))
	for i, question := range asked {
		if resolved, err := question.Wait(ctx); err == nil && resolved.Object != nil {
			objects[i] = resolved.Object.ObjectID
		}
	}
	return objects
}

// introduceListeners tells a document's script which elements listen to the
// pointer, and reports whether any is new to it.
func (d *Document) introduceListeners(ctx context.Context, asked []Pending[listenerList]) bool {
	if len(asked) == 0 {
		return false
	}
	l := &d.listeners
	// A node comes up in the list once for each phase of an event that it listens in.
	var nodes []cdp.BackendNodeID
	kinds, events := map[cdp.BackendNodeID]listens{}, map[cdp.BackendNodeID]int{}
	l.untold, l.count = false, 0
	for _, question := range asked {
		answer, _ := question.Wait(ctx)
		l.count += len(answer.Listeners)
		for _, listener := range answer.Listeners {
			if events[listener.Node]++; events[listener.Node] == 1 {
				nodes = append(nodes, listener.Node)
			}
			kinds[listener.Node] |= listensFor(listener.Type)
		}
	}
	told := make(map[cdp.BackendNodeID]listens, len(l.told))
	var news []cdp.BackendNodeID
	for _, node := range nodes {
		switch {
		case kinds[node] == 0 || events[node] >= listenersOfARoot:
		case l.told[node] == kinds[node]:
			told[node] = kinds[node]
		case len(news) < mostHandedOver:
			told[node], news = kinds[node], append(news, node)
		default:
			l.untold = true
		}
	}
	l.told = told
	d.handOverListeners(ctx, news)
	return len(news) > 0
}

func (d *Document) handOverListeners(ctx context.Context, nodes []cdp.BackendNodeID) {
	const group = "listeners"
	if len(nodes) == 0 {
		return
	}
	var kinds []int
	var elements []*runtime.CallArgument
	for i, object := range d.resolve(ctx, nodes, cdpdom.ResolveNodeParams{ExecutionContextID: d.contextID, ObjectGroup: group}) {
		if object != "" {
			kinds, elements = append(kinds, int(d.listeners.told[nodes[i]])), append(elements, &runtime.CallArgument{ObjectID: object})
		}
	}
	Send(d.Via, runtime.CallFunctionOn, Invocation(d, "adoptListeners", append([]*runtime.CallArgument{Arg(kinds)}, elements...)...))
	Send(d.Via, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: group})
}
