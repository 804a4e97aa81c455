// Package dom is the one page model. Parse builds it from saved HTML, and the
// executor builds it from a live browser, with layout, frames and shadow roots.
//
// Everything in it is raw page text. It leaves the process only through scrub.
package dom

import (
	"iter"
	"slices"
	"strings"

	"keyusher/origin"
)

// Page is a tree of nodes as a person would see it: a shadow host's children
// are those of its shadow root, slots hold what is assigned to them, and a
// frame element's one child is the root of its document.
type Page struct {
	// Root is the top document's node.
	Root *Node
	// Live says that flags and boxes come from a browser's layout. Without it
	// they come from attributes and inline styles alone.
	Live bool

	numbered []*Node // the inputs of a parsed file; see Inputs
}

// Document describes the document that a DocumentTag node roots.
type Document struct {
	URL    string
	Title  string
	Origin origin.Origin // opaque for a sandboxed frame, whatever its URL
	// How far it is scrolled. Only a capture that measures every box says so.
	ScrollX, ScrollY int32
	Scene            *Scene // set by a capture for a picture
	// Unfold reads a FoldedTag node of a live document.
	Unfold func(run *Node) []*Node
}

// DocumentTag is the Tag of a document's root. A text node has an empty Tag.
const DocumentTag = "#document"

// FoldedTag is the Tag of a node that stands for a run of blocks far down a long
// series in a very large page. It has no children, and a walk does not enter it.
// No field, frame, dialog or focused element is ever folded.
const FoldedTag = "#folded"

// Unfold returns the nodes that a FoldedTag node stands for. They are new each
// time, and their parent does not list them.
func (n *Node) Unfold() []*Node { return n.Owner().Unfold(n) }

// Node is a document root, an element or a run of text.
type Node struct {
	Tag      string // in lower case
	Text     string // of a text node; white space is as in the source
	Value    string // what a field holds now; empty when Withheld
	Attrs    []Attr // a field's value attribute is absent when Withheld
	Parent   *Node
	Children []*Node
	Document *Document // set on a document root alone
	Box      Box       // set on live fields and buttons, and on all nodes if the capture is asked to
	Ref      int32     // names a live element that can be acted on; 0 otherwise
	Handle   int32     // the element's place in its document's capture
	Flags    Flags
}

// Attr is an attribute, with its name in lower case.
type Attr struct{ Name, Value string }

// Flags hold an element's state. Text nodes have none: ask the parent.
type Flags uint32

// The script that captures a live page uses the same bits.
const (
	Hidden       Flags = 1 << iota // not rendered; also set on each descendant that is not
	Concealed                      // a field or button that is rendered, but transparent, clipped, tiny or off the page
	Block                          // starts a line of its own
	Clickable                      // shows a pointer or has a click handler, though its tag is no control
	Editable                       // the root of a contenteditable region
	Masked                         // shows dots in place of its text
	Filled                         // a field that holds a value
	Withheld                       // a field whose value was not read
	Checked                        // a ticked box or a selected option
	Disabled                       // cannot be used, by itself or through its fieldset
	Focused                        // has the keyboard focus
	ShadowHost                     // its children come from a shadow root
	Overlay                        // has a fixed position, or is a modal dialog
	Alarming                       // its own text is red or on red, as errors are shown
	Scrollable                     // scrolls its own content
	Invalid                        // a field that fails the browser's validation
	Ours                           // a field that the fill gate wrote to; always Withheld too
	Typed                          // a field that the agent wrote to
	Preformatted                   // its own text keeps its white space
	Sizeless                       // its own text takes no room, so nobody sees it
	Boxed                          // a box of its own within a line
	Picture                        // an image, drawing, canvas or video that is more than an icon
	Ticked                         // an item that an icon marks as chosen
	Barred                         // only its style says that it cannot be used
	Dimmed                         // an item that is paler than the one beside it
	Struck                         // its text is struck through
	Spaced                         // its number stands apart from the text beside it, with no space between
	Mixed                          // a box that is neither ticked nor clear
	Faded                          // wholly transparent where a person would be looking, and no part of a control
)

// Is reports whether the node has any of the flags.
func (n *Node) Is(flags Flags) bool { return n.Flags&flags != 0 }

// IsText reports whether the node is a run of text.
func (n *Node) IsText() bool { return n.Tag == "" }

// Visible reports whether a person could see the node.
func (n *Node) Visible() bool {
	if n.IsText() && n.Parent != nil {
		n = n.Parent
	}
	return !n.Is(Hidden | Concealed)
}

// Lookup returns an attribute's value and whether the attribute is present.
func (n *Node) Lookup(name string) (string, bool) {
	for i := range n.Attrs {
		if n.Attrs[i].Name == name {
			return n.Attrs[i].Value, true
		}
	}
	return "", false
}

// Attr returns an attribute's value, or "".
func (n *Node) Attr(name string) string {
	value, _ := n.Lookup(name)
	return value
}

// Has reports whether an attribute is present.
func (n *Node) Has(name string) bool {
	_, present := n.Lookup(name)
	return present
}

// Append makes child the node's last child.
func (n *Node) Append(child *Node) {
	child.Parent = n
	n.Children = append(n.Children, child)
}

// Owner returns the document that the node is in.
func (n *Node) Owner() *Document {
	for n.Document == nil && n.Parent != nil {
		n = n.Parent
	}
	return n.Document
}

// Line returns the node, or its nearest ancestor, that starts a line of its own.
func (n *Node) Line() *Node {
	for !n.Is(Block) && n.Document == nil && n.Parent != nil {
		n = n.Parent
	}
	return n
}

// NextElement returns the element that follows the node in its parent, or nil.
func (n *Node) NextElement() *Node {
	siblings := n.Parent.Children
	for _, next := range siblings[slices.Index(siblings, n)+1:] {
		if !next.IsText() {
			return next
		}
	}
	return nil
}

// Like reports whether two elements have the same tag and first class, as the items of one series do.
func (n *Node) Like(other *Node) bool {
	own, _, _ := strings.Cut(n.Attr("class"), " ")
	its, _, _ := strings.Cut(other.Attr("class"), " ")
	return n.Tag == other.Tag && own == its
}

// Contains reports whether other is the node or one of its descendants.
func (n *Node) Contains(other *Node) bool {
	for other != nil && other != n {
		other = other.Parent
	}
	return other != nil
}

// All yields the node and its descendants in document order.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.each(yield) }
}

func (n *Node) each(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, child := range n.Children {
		if !child.each(yield) {
			return false
		}
	}
	return true
}
