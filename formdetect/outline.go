package formdetect

import (
	"strings"

	"keyusher/dom"
)

// outline is one document in a flat list, so that a node's neighbours and the
// bounds of its subtree are found in constant time. A place is an index in it.
type outline struct {
	spots    []spot
	fields   []*field
	controls []control
	hidden   []int // places of type=hidden inputs
	index    *dom.Index
	live     bool
	page     pageFacts
}

type spot struct {
	node   *dom.Node
	parent int32 // -1 for the document
	end    int32 // the place after the last descendant
}

// pageFacts is what a document says about itself, away from any form.
type pageFacts struct {
	title, address meaning
	signedIn       bool // it shows a way to sign out
}

func newOutline(root *dom.Node, size int, index *dom.Index, live bool) *outline {
	o := &outline{spots: make([]spot, 0, size), index: index, live: live}
	o.add(root, -1, nil, false)
	if doc := root.Document; doc != nil {
		o.page.title = read(doc.Title)
		if doc.URL != "" {
			o.page.address = readAddress(doc.URL)
		}
	}
	for i, f := range o.fields {
		floor := 0
		if i > 0 {
			floor = o.fields[i-1].at
		}
		o.describe(f, floor)
	}
	return o
}

func (o *outline) add(n *dom.Node, parent int, form *dom.Node, inControl bool) {
	at := len(o.spots)
	o.spots = append(o.spots, spot{node: n, parent: int32(parent)})
	descend := true
	switch {
	case n.IsText():
	case n.Tag == "form":
		form = n
	case n.Tag == "link" && n.Attr("rel") == "canonical":
		o.page.address = readAddress(n.Attr("href"))
	case n.InputType() == "hidden":
		o.hidden = append(o.hidden, at)
	case isField(n):
		o.fields = append(o.fields, &field{node: n, at: at, form: o.owner(n, form)})
		descend = false
	case isKey(n):
		descend = false
	case isControl(n, inControl):
		o.controls = append(o.controls, control{node: n, at: at, form: o.owner(n, form)})
		inControl = true
	case n.Tag == "svg":
		descend = false
	}
	for _, child := range n.Children {
		if descend && child.Document == nil && !isBlank(child) {
			o.add(child, at, form, inControl)
		}
	}
	o.spots[at].end = int32(len(o.spots))
}

// owner returns the form that submits n, given the one around it.
func (o *outline) owner(n, around *dom.Node) *dom.Node {
	if named := o.index.ByID(n, n.Attr("form")); named != nil && named.Tag == "form" {
		return named
	}
	return around
}

func isBlank(n *dom.Node) bool { return n.IsText() && strings.TrimSpace(n.Text) == "" }

func isField(n *dom.Node) bool {
	return n.Tag == "select" || n.Tag == "textarea" || n.Tag == "input" && !n.IsButton() && n.InputType() != "hidden"
}

func (o *outline) node(at int) *dom.Node { return o.spots[at].node }
func (o *outline) parent(at int) int     { return int(o.spots[at].parent) }
func (o *outline) end(at int) int        { return int(o.spots[at].end) }

// holds reports whether the subtree at outer has the place inner.
func (o *outline) holds(outer, inner int) bool { return outer <= inner && inner < o.end(outer) }

// join returns the lowest ancestor of from that holds other, and how many of
// the steps up to it took in more than a wrapper.
func (o *outline) join(from, other int) (ancestor, steps int) {
	for !o.holds(from, other) {
		parent := o.parent(from)
		if parent != from-1 || o.end(parent) != o.end(from) {
			steps++
		}
		from = parent
	}
	return from, steps
}
