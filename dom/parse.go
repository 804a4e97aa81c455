package dom

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html"

	"keyusher/fault"
)

// Limits on a saved page. Its frames count towards the nodes and the depth.
const (
	MaxBytes = 64 << 20
	MaxNodes = 2_000_000
	MaxDepth = 512 // where the HTML parser stops, and where Chrome stops nesting

	// MaxFrameDepth bounds srcdoc inside srcdoc, since each level parses
	// the same bytes again. Deeper frames stay empty.
	MaxFrameDepth = 4
)

// ErrTooLarge reports a page past MaxBytes or MaxNodes.
func ErrTooLarge() error {
	return fault.New("page_too_large", fmt.Sprintf("the page has more than %d MiB or %d nodes", MaxBytes>>20, MaxNodes),
		"save only the part of the page that holds the form")
}

func errTooDeep() error {
	return fault.New("page_too_deep", fmt.Sprintf("the page nests elements more than %d deep", MaxDepth),
		"check the file for tags that are never closed")
}

// Parse reads UTF-8 HTML as a browser with scripting on would, and runs
// nothing. Comments, inert templates and the bodies of scripts and styles are
// dropped. Declarative shadow roots are composed and srcdoc frames are parsed.
// A file that Render wrote gives back the page that was rendered.
func Parse(r io.Reader) (*Page, error) {
	var source bytes.Buffer
	if _, err := io.Copy(&source, io.LimitReader(r, MaxBytes+1)); err != nil {
		return nil, fmt.Errorf("reading the page: %w", err)
	}
	tree, err := ParseTree(source.Bytes())
	if err != nil {
		return nil, err
	}
	return FromTree(tree)
}

// ParseTree is the first half of Parse, for callers that edit the markup.
func ParseTree(source []byte) (*html.Node, error) {
	// Counting tags refuses a flood of them before a tree is built for it.
	if len(source) > MaxBytes || bytes.Count(source, []byte("<")) > 2*MaxNodes {
		return nil, ErrTooLarge()
	}
	tree, err := html.Parse(bytes.NewReader(bytes.TrimPrefix(source, []byte("\ufeff"))))
	if err != nil { // reading from memory, only depth can fail
		return nil, errTooDeep()
	}
	return tree, nil
}

// FromTree is the second half of Parse.
func FromTree(tree *html.Node) (*Page, error) {
	b := builder{inputs: map[*html.Node]*Node{}}
	var page *Page
	if IsRendered(tree) {
		page = b.restore(tree)
	} else {
		page = &Page{Root: b.document(tree, place{})}
	}
	if b.err != nil {
		return nil, b.err
	}
	for _, input := range TreeInputs(tree) {
		page.numbered = append(page.numbered, b.inputs[input])
	}
	return page, nil
}

// builder turns the parser's tree into Nodes.
type builder struct {
	spare  []Node // allocated in blocks, which halves the cost of a page
	nodes  int
	inputs map[*html.Node]*Node
	err    error
}

// place is what a node takes from its ancestors.
type place struct {
	depth, frames int
	document      *Document
	slots         *slots
	inherited
}

func (b *builder) node(at place) *Node {
	if b.nodes++; b.nodes > MaxNodes {
		b.err = ErrTooLarge()
	} else if at.depth > MaxDepth {
		b.err = errTooDeep()
	}
	if len(b.spare) == 0 {
		b.spare = make([]Node, min(b.nodes+15, 256))
	}
	n := &b.spare[0]
	b.spare = b.spare[1:]
	return n
}

func (b *builder) document(tree *html.Node, at place) *Node {
	root := b.node(at)
	root.Tag, root.Document, root.Flags = DocumentTag, &Document{}, at.flags()&Hidden
	at.document, at.slots, at.disabled = root.Document, nil, false
	for child := range tree.ChildNodes() {
		b.add(root, child, at)
	}
	return root
}

func (b *builder) add(parent *Node, source *html.Node, at place) {
	switch {
	case b.err != nil:
	case source.Type == html.TextNode:
		text := b.node(at)
		text.Text = source.Data
		parent.Append(text)
	case source.Type == html.ElementNode && !isTemplate(source):
		at.depth++
		n := b.element(source, at)
		parent.Append(n)
		at.inherited = settle(n, at.inherited)
		b.fill(n, source, at)
		readValue(n)
	}
}

func (b *builder) element(source *html.Node, at place) *Node {
	n := b.node(at)
	n.Tag = strings.ToLower(source.Data)
	if len(source.Attr) > 0 {
		n.Attrs = make([]Attr, len(source.Attr))
	}
	for i, attr := range source.Attr {
		if attr.Namespace != "" {
			attr.Key = attr.Namespace + ":" + attr.Key
		}
		if source.Namespace != "" { // the parser gives SVG its mixed-case names
			attr.Key = strings.ToLower(attr.Key)
		}
		n.Attrs[i] = Attr{attr.Key, attr.Val}
	}
	if n.Tag == "input" {
		b.inputs[source] = n
	}
	return n
}

// fill gives an element the children that a person would see in it.
func (b *builder) fill(n *Node, source *html.Node, at place) {
	switch n.Tag {
	case "script", "style", "noscript", "noembed", "noframes":
		if source.Namespace == "" {
			return
		}
	case "iframe", "frame":
		if source.Namespace == "" {
			b.inlineFrame(n, at)
			return
		}
	case "title":
		if source.Namespace == "" && source.FirstChild != nil && at.document.Title == "" {
			at.document.Title = strings.Join(strings.Fields(source.FirstChild.Data), " ")
		}
	case "slot":
		if b.fillSlot(n, at) {
			return
		}
	}
	if shadow := shadowRoot(source); shadow != nil {
		b.compose(n, source, shadow, at)
		return
	}
	for child := range source.ChildNodes() {
		if child.Type == html.TextNode && (n.Tag == "script" || n.Tag == "style") {
			continue // of SVG, where they may also hold elements
		}
		b.add(n, child, at)
	}
}

func (b *builder) inlineFrame(frame *Node, at place) {
	source, inline := frame.Lookup("srcdoc")
	if !inline {
		return
	}
	frame.remove("srcdoc") // it would keep the values that its fields withhold
	if at.frames++; at.frames > MaxFrameDepth {
		return
	}
	tree, err := ParseTree([]byte(source))
	if err != nil {
		b.err = err
		return
	}
	frame.Append(b.document(tree, at))
}

func isTemplate(n *html.Node) bool {
	return n.Type == html.ElementNode && n.Data == "template"
}

// TreeAttr returns the value of an attribute in the parser's tree, or "".
func TreeAttr(n *html.Node, name string) string {
	for _, attr := range n.Attr {
		if attr.Key == name {
			return attr.Val
		}
	}
	return ""
}
