package chrome

import (
	"context"

	"github.com/chromedp/cdproto/cdp"
	cdpdom "github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"
)

// Nodes pass between our script and the protocol, which each see some that the other cannot.

// handOver calls one of our functions with a node that only the protocol can name.
func handOver(ctx context.Context, doc *Document, node cdp.BackendNodeID, function string, args ...*runtime.CallArgument) bool {
	resolved, err := Call(ctx, doc.Via, cdpdom.ResolveNode, cdpdom.ResolveNodeParams{BackendNodeID: node, ExecutionContextID: doc.contextID})
	if err != nil || resolved.Object == nil {
		return false
	}
	object := resolved.Object.ObjectID
	Send(doc.Via, runtime.CallFunctionOn, Invocation(doc, function, append([]*runtime.CallArgument{{ObjectID: object}}, args...)...))
	Send(doc.Via, runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: object})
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

// nodesQuestion is a call to one of our functions that returns nodes.
type nodesQuestion struct {
	Pending[runtime.CallFunctionOnResult]
}

// askForNodes learns the protocol's names for a function's nodes all at once.
func (d *Document) askForNodes(function string) nodesQuestion {
	params := Invocation(d, function)
	params.ReturnByValue, params.ObjectGroup = nil, WorldName
	params.SerializationOptions = &runtime.SerializationOptions{
		Serialization: "deep", AdditionalParameters: []byte(`{"includeShadowTree":"all","maxNodeDepth":0}`),
	}
	params.AwaitPromise = nil // so that it is over before its objects are released
	defer Send(d.Via, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: WorldName})
	return nodesQuestion{Start(d.Via, runtime.CallFunctionOn, params)}
}

func (q nodesQuestion) nodes(ctx context.Context) []serializedNode {
	reply, err := q.Wait(ctx)
	if err != nil || reply.Result == nil || reply.Result.DeepSerializedValue == nil {
		return nil
	}
	nodes, _ := Decode[[]serializedNode](reply.Result.DeepSerializedValue.Value)
	return nodes
}

// adoptClosedRoots gives the script the closed shadow roots of its suspects, and reports whether there were any.
func adoptClosedRoots(ctx context.Context, doc *Document, suspects []serializedNode) (found bool) {
	for _, host := range suspects {
		if root := host.Value.ShadowRoot; root != nil && root.Value.Mode == "closed" {
			found = handOver(ctx, doc, root.Value.BackendNodeID, "adoptRoot") || found
		}
	}
	return found
}
