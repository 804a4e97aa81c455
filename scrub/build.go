package scrub

import (
	"slices"
	"strings"

	"keyusher/dom"
	"keyusher/origin"
)

// builder walks a page once. It makes the items of a view, and puts each of
// their strings into a stream for the scrubber to fill in.
type builder struct {
	page     *dom.Page
	approved func(origin.Origin) bool
	index    *dom.Index // made when first needed

	// A secret split over elements is whole again in the stream of its kind.
	text, names, values, links stream

	slab     []item
	document *dom.Document
	heading  *dom.Node
	label    *dom.Node // the label element that the walk is in
	inCode   bool

	fields     []fieldPiece
	unread     []string // values of the fields that their labels hide
	labelTexts []labelText
	labelled   map[*dom.Node]*item // fields, by label element
	paths      []string            // addresses that approved documents use for their own origin
}

// fieldPiece places a field's value in the text stream.
type fieldPiece struct {
	item       *item
	start, end int
}

type labelText struct {
	item  *item
	label *dom.Node
}

func (b *builder) streams() []*stream { return []*stream{&b.text, &b.names, &b.values, &b.links} }

func (b *builder) labels() *dom.Index {
	if b.index == nil {
		b.index = dom.NewIndex(b.page)
	}
	return b.index
}

func (b *builder) newItem(n *dom.Node, r role, parent *item) *item {
	if len(b.slab) == cap(b.slab) {
		b.slab = make([]item, 0, min(max(32, 2*cap(b.slab)), 1024))
	}
	b.slab = append(b.slab, item{node: n, role: r, parent: parent, heading: b.heading})
	it := &b.slab[len(b.slab)-1]
	parent.children = append(parent.children, it)
	return it
}

// enter makes a document the one whose text is being read.
func (b *builder) enter(document *dom.Document) {
	b.document, b.text.open = document, false
	untrusted := !b.approved(document.Origin)
	for _, s := range b.streams() {
		s.untrusted = untrusted
	}
}

func (b *builder) walk(n *dom.Node, parent *item) {
	switch {
	case n.IsText():
		b.words(n, parent)
	case n.Document != nil:
		outer := b.document
		b.enter(n.Document)
		b.children(n, parent)
		b.enter(outer)
	case unseen(n):
	case n.Is(dom.Hidden) || n.Is(dom.Concealed) && n.Ref == 0:
		if !n.IsControl() && roleByTag(n) != roleFrame {
			b.children(n, parent) // CSS lets a descendant show again
		}
	default:
		b.element(n, parent)
	}
}

func unseen(n *dom.Node) bool {
	switch n.Tag {
	case "head", "title", "script", "style", "template", "noscript", "datalist", "desc":
		return true
	}
	return n.InputType() == "hidden"
}

func (b *builder) children(n *dom.Node, parent *item) {
	for _, child := range n.Children {
		b.walk(child, parent)
	}
}

func (b *builder) words(n *dom.Node, parent *item) {
	if n.Parent.Is(dom.Hidden) || n.Parent.Tag == "details" && !n.Parent.Has("open") {
		return
	}
	if !b.text.open {
		if every(n.Text, isSpace) {
			return
		}
		it := b.newItem(n.Parent, roleText, parent)
		it.lines = b.inCode
		b.text.begin(&it.value, it)
		if b.label != nil {
			b.labelTexts = append(b.labelTexts, labelText{it, b.label})
		}
	}
	if n.Parent.Is(dom.Masked) {
		b.text.write("••••••••", false)
		return
	}
	b.text.write(n.Text, b.inCode)
}

func (b *builder) element(n *dom.Node, parent *item) {
	r, source := roleOf(n), n
	if n.Tag == "label" {
		outer := b.label
		b.label = n
		defer func() { b.label = outer }()
		if r == roleGeneric {
			r, source = b.standIn(n)
		}
	}
	// Parts of a table mean nothing outside one, and the page's own header is the outermost.
	if r == roleCell && parent.role != roleRow || r == roleRow && parent.role != roleTable && n.Tag == "tr" ||
		(r == roleBanner || r == roleFooter) && parent.role != roleNone {
		if r = roleNone; n.Ref != 0 {
			r = roleGeneric
		}
	}
	if r == roleNone && (n.Tag == "svg" || len(n.Children) == 0) && pictureName(n) != "" {
		r = roleImage
	}
	if r == roleNone {
		b.transparent(n, parent)
		return
	}
	it := b.newItem(n, r, parent)
	it.state = stateOf(source, r)
	b.text.open = false
	switch {
	case r.is(field):
		b.field(it)
	case r == roleCode && !b.inCode:
		b.inCode = true
		b.children(n, it)
		b.inCode = false
	case r == roleRow:
		it.children = make([]*item, 0, len(n.Children))
		b.children(n, it)
		if len(it.children) > 0 && (n.Parent.Tag == "thead" || allHeaders(it.children)) {
			it.state |= header
		}
	case n.Tag != "svg":
		b.children(n, it)
	}
	b.text.open = false
	b.name(it)
	if r == roleHeading {
		b.heading = n
	}
	if r == roleLink {
		b.link(it)
	}
}

func (b *builder) transparent(n *dom.Node, parent *item) {
	edge := func() {
		if n.Is(dom.Block) || n.Tag == "br" || n.Tag == "label" {
			b.text.open = false
		} else if b.text.open {
			b.text.seam()
		}
	}
	edge()
	b.children(n, parent)
	edge()
}

// standIn returns the role and the source of state for a label that can be
// clicked. Styled checkboxes hide the input and leave the label to stand for it.
func (b *builder) standIn(label *dom.Node) (role, *dom.Node) {
	input := b.labels().ByID(label, label.Attr("for"))
	for n := range label.All() {
		if input == nil && n.IsControl() {
			input = n
		}
	}
	switch {
	case input == nil:
		return roleGeneric, label
	case input.Ref != 0 && !input.Is(dom.Hidden):
		return roleNone, label
	case roleByTag(input).is(captioned):
		return roleByTag(input), input
	}
	return roleGeneric, label
}

func allHeaders(cells []*item) bool {
	for _, cell := range cells {
		if cell.node.Tag != "th" && cell.node.Attr("role") != "columnheader" && len(cell.children) > 0 {
			return false
		}
	}
	last := cells[len(cells)-1].node
	return last.Tag == "th" || last.Attr("role") == "columnheader"
}

// link keeps a link's target as the page wrote it, which `open` accepts, but
// without the document's own origin.
func (b *builder) link(it *item) {
	href := strings.TrimSpace(it.node.Attr("href"))
	scheme := href[:skip(href, 0, isLetter)]
	switch rest := href[len(scheme):]; {
	case href == "#":
		return
	case strings.HasPrefix(rest, "://") || strings.HasPrefix(href, "//"):
		if path, ok := strings.CutPrefix(href, b.document.Origin.String()+"/"); ok && !strings.HasPrefix(path, "/") {
			href = href[len(href)-len(path)-1:]
		} else {
			it.state |= external
		}
	case strings.HasPrefix(rest, ":"):
		if !strings.EqualFold(scheme, "mailto") && !strings.EqualFold(scheme, "tel") {
			return // a script or inline data
		}
		it.state |= external
	}
	if it.state&external == 0 && !b.links.untrusted {
		b.paths = append(b.paths, href)
	}
	b.links.add(href, &it.href, it)
}

// describe returns what the structure around an item says about its text.
func (b *builder) describe(it *item) (around setting) {
	const longestLabel, markedAncestors = 100, 3
	if it == nil {
		return around
	}
	if it.role.is(field) {
		if around.label = b.labels().Label(it.node, longestLabel); around.label == "" {
			around.label = it.node.Attr("placeholder")
		}
	}
	if column, sure := columnHeader(it, longestLabel); !sure {
		around.above = column
	} else if !it.role.is(field) || readLabel(around.label, true).calling == uncalled {
		around.label = column
	}
	if it.heading != nil {
		around.heading = it.heading.VisibleText(longestLabel)
	}
	if link := it.within(roleLink); link != nil {
		around.link = link.node.Attr("href")
	}
	for n, up := it.node, 0; n != nil && up < markedAncestors; n, up = n.Parent, up+1 {
		for _, name := range [...]string{"id", "name", "aria-label", "data-testid", "class"} {
			// Syntax highlighters put the class "token" on everything.
			if value := n.Attr(name); value != "" && !strings.HasPrefix(value, "token ") && readLabel(value, true).calling >= announced {
				around.markup = value
				return around
			}
		}
	}
	return around
}

// columnHeader returns the top of an item's column, and whether it surely is a
// header: with two columns and no header cells, a table may list names and values.
func columnHeader(it *item, limit int) (text string, sure bool) {
	cell := it.within(roleCell)
	if cell == nil || cell.parent.parent == nil {
		return "", false
	}
	row, table := cell.parent, cell.parent.parent
	for _, top := range table.children[:min(2, len(table.children))] {
		column := slices.Index(row.children[:min(len(row.children), len(top.children), 64)], cell)
		if top.role != roleRow || top == row || column < 0 {
			continue
		}
		if sure = top.state&header != 0 || len(top.children) >= 3; sure || text == "" {
			text = top.children[column].node.VisibleText(limit)
		}
		if sure {
			break
		}
	}
	return text, sure
}
