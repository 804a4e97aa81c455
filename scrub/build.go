package scrub

import (
	"slices"
	"strings"

	"keyusher/dom"
	"keyusher/origin"
	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/shown"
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
	lastBox  *dom.Node // the last box within a line, if no text has followed it
	lastText *dom.Node
	inCode   bool

	folds *folds // nil if the page has none
	boxes boxes
	// For a picture, the walk also enters editors and icons, and notes the place of each text node.
	lettering bool
	spans     []span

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

const streamCount = 4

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
	b.document = document
	b.text.endLine()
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
	case n.Tag == dom.FoldedTag:
		b.fold(n, parent)
	case unseen(n):
	case n.Is(dom.Hidden) || n.Is(dom.Concealed) && n.Ref == 0:
		if !n.IsControl() && roleByTag(n) != roleFrame {
			b.children(n, parent) // CSS lets a descendant show again
		}
	case n.Tag == "math" && n.Ref == 0 && !b.lettering:
		b.formula(n, parent)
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
	if n.Parent.Is(dom.Hidden|dom.Sizeless) || n.Parent.Tag == "details" && !n.Parent.Has("open") {
		return
	}
	keepSpace := b.inCode || n.Parent.Is(dom.Preformatted)
	manner := b.mannerOf(n)
	if b.text.open && b.startsAnew(n, manner) {
		b.text.endPiece()
	}
	b.lastText = n
	if !b.text.open {
		if !keepSpace && chars.Every(n.Text, chars.IsSpace) {
			b.text.gap = true
			return
		}
		b.text.gap = b.text.gap || !keepSpace && chars.IsSpace(n.Text[0])
		it := b.newItem(n.Parent, roleText, parent)
		it.manner = manner
		b.text.begin(&it.value, it)
		if b.label != nil {
			b.labelTexts = append(b.labelTexts, labelText{it, b.label})
		}
	}
	it := b.text.pieces[len(b.text.pieces)-1].item
	if it.lines = it.lines || keepSpace; n.Box != (dom.Box{}) {
		b.boxes[it] = b.boxes[it].Union(n.Box)
	}
	if !chars.Every(n.Text, chars.IsSpace) {
		b.lastBox = nil
	}
	start := len(b.text.raw)
	if n.Parent.Is(dom.Masked) {
		b.text.write("••••••••", false)
	} else {
		b.text.write(n.Text, keepSpace)
	}
	if b.lettering {
		b.spans = append(b.spans, span{n, it, start, len(b.text.raw)})
	}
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
	if r == roleNone && (n.Tag == "svg" || !slices.ContainsFunc(n.Children, isContent)) && (pictureName(n) != "" || fillsCell(n) && iconName(n) != "") {
		r = roleImage
	}
	// A listener changes what can be acted on, and not how the scan reads a line.
	edge := b.text.endLine
	if r == roleGeneric && !n.Is(dom.Block|dom.Clickable) && !n.Has("tabindex") && n.Tag != "label" {
		edge = b.text.endPiece
	}
	if r == roleNone {
		b.transparent(n, parent)
		return
	}
	it := b.newItem(n, r, parent)
	it.state = stateOf(source, r)
	edge()
	switch {
	case r.is(field):
		if b.field(it); b.lettering && !n.IsControl() && len(it.children) == 0 {
			b.text.endLine()
			b.children(n, it)
		}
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
	case n.Tag != "svg" || n.Is(dom.Picture) || r == roleGeneric || b.lettering:
		b.children(n, it)
	}
	edge()
	b.name(it)
	if r == roleHeading {
		b.heading = n
	}
	if r == roleLink {
		b.link(it)
	}
}

// isContent is false for the title by which a shape of a chart gives its value.
func isContent(child *dom.Node) bool { return child.Tag != "title" }

func (b *builder) transparent(n *dom.Node, parent *item) {
	edge := func() {
		switch breaks := n.Is(dom.Block) || n.Tag == "br"; {
		case breaks && b.inCode && b.text.open:
			b.text.breakLine(false)
		case breaks || n.Tag == "label":
			b.text.endLine()
		case b.text.open:
			b.text.seam()
		}
	}
	if n.Tag == "br" && b.inCode && b.text.open {
		b.text.breakLine(true)
		return
	}
	if n.Is(dom.Boxed) && !b.inCode && b.lastBox != nil && b.lastBox.Parent == n.Parent && standsAlone(n) {
		b.text.endPiece()
	}
	edge()
	b.children(n, parent)
	edge()
	if n.Is(dom.Boxed) {
		b.lastBox = n
	}
}

// standsAlone tells a card or a badge from the boxes in which a page animates words and letters.
func standsAlone(box *dom.Node) bool {
	return box.Tag != "span" || box.Has("class") && len(box.VisibleText(8)) > 3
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
	scheme := href[:chars.Skip(href, 0, chars.IsLetter)]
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
func (b *builder) describe(it *item) (around shown.Setting) {
	const longestLabel, markedAncestors = 100, 3
	if it == nil {
		return around
	}
	if it.role.is(field) {
		if around.Label = b.labels().Label(it.node, longestLabel); around.Label == "" {
			around.Label = it.node.Attr("placeholder")
		}
	}
	if column, sure := columnHeader(it, longestLabel); !sure {
		around.Above = column
	} else if !it.role.is(field) || !shown.Decides(around.Label) {
		around.Label = column
	}
	if it.heading != nil {
		around.Heading = it.heading.VisibleText(longestLabel)
	}
	if link := it.within(roleLink); link != nil {
		around.Link = link.node.Attr("href")
	}
	for n, up := it.node, 0; n != nil && up < markedAncestors; n, up = n.Parent, up+1 {
		for _, name := range [...]string{"id", "name", "aria-label", "data-testid", "class"} {
			// Syntax highlighters put the class "token" on everything.
			if value := n.Attr(name); value != "" && !strings.HasPrefix(value, "token ") && shown.Announces(value) {
				around.Markup = value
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
