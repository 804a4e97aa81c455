package dom

import (
	"cmp"
	"strings"
)

// MaxName is a limit, in bytes, that suits a label or a control's name.
const MaxName = 200

// maxReferences bounds the ids read from one aria-labelledby.
const maxReferences = 8

// Index resolves ids and labels. Ids repeat across shadow roots and frames, so
// each is looked up in the nearest scope that has it, within one document.
type Index struct {
	ids    map[scopedID]*Node
	labels map[*Node]*Node // by field
}

type scopedID struct {
	scope *Node // a shadow host or a document root
	id    string
}

// NewIndex indexes a page in one walk. The page must not change afterwards.
func NewIndex(page *Page) *Index {
	x := &Index{ids: map[scopedID]*Node{}, labels: map[*Node]*Node{}}
	var labels []*Node
	x.add(page.Root, page.Root, &labels)
	for _, label := range labels {
		field := x.ByID(label, label.Attr("for"))
		if known := x.labels[field]; field != nil && (known == nil || known.Is(Hidden) && !label.Is(Hidden)) {
			x.labels[field] = label
		}
	}
	return x
}

func (x *Index) add(n, scope *Node, labels *[]*Node) {
	if id := n.Attr("id"); id != "" {
		// What a slot holds belongs to the tree around the host too.
		x.claim(scope, id, n)
		if scope.Is(ShadowHost) {
			for inner, host := n, scope; host.Is(ShadowHost) && slotted(inner, host); {
				inner, host = host, scopeOf(host)
				if host == nil {
					break
				}
				x.claim(host, id, n)
			}
		}
	}
	if n.Tag == "label" && n.Has("for") {
		*labels = append(*labels, n)
	}
	if n.Document != nil || n.Is(ShadowHost) {
		scope = n
	}
	for _, child := range n.Children {
		if !child.IsText() {
			x.add(child, scope, labels)
		}
	}
}

func (x *Index) claim(scope *Node, id string, n *Node) {
	if key := (scopedID{scope, id}); x.ids[key] == nil {
		x.ids[key] = n
	}
}

func slotted(n, host *Node) bool {
	for n = n.Parent; n != nil && n != host; n = n.Parent {
		if n.Tag == "slot" {
			return true
		}
	}
	return false
}

func scopeOf(n *Node) *Node {
	for n = n.Parent; n != nil && n.Document == nil && !n.Is(ShadowHost); {
		n = n.Parent
	}
	return n
}

// ByID returns the element that an id means when written on from, or nil.
func (x *Index) ByID(from *Node, id string) *Node {
	if id == "" {
		return nil
	}
	for scope := from; scope != nil; scope = scope.Parent {
		if scope.Document == nil && (scope == from || !scope.Is(ShadowHost)) {
			continue
		}
		if found := x.ids[scopedID{scope, id}]; found != nil || scope.Document != nil {
			return found
		}
	}
	return nil
}

// LabelOf returns the label element that names a field or wraps it, or nil.
func (x *Index) LabelOf(field *Node) *Node {
	if label := x.labels[field]; label != nil {
		return label
	}
	for n := field.Parent; n != nil && n.Document == nil; n = n.Parent {
		if n.Tag == "label" {
			if target := x.ByID(n, n.Attr("for")); target == nil || target == field {
				return n
			}
			break
		}
	}
	return nil
}

// Label returns the text that the page attaches to an element, in at most
// limit bytes: by aria-labelledby, aria-label or a label element.
func (x *Index) Label(n *Node, limit int) string {
	var parts []string
	references := 0
	for id := range strings.FieldsSeq(n.Attr("aria-labelledby")) {
		if references++; references > maxReferences {
			break
		}
		if source := x.ByID(n, id); source != nil && !source.Is(Editable) {
			parts = append(parts, cmp.Or(source.Attr("aria-label"), source.Caption(limit), source.Attr("title")))
		}
	}
	if text := collapse(strings.Join(parts, " "), limit); text != "" {
		return text
	}
	if text := collapse(n.Attr("aria-label"), limit); text != "" || !n.IsControl() {
		return text
	}
	if label := x.LabelOf(n); label != nil {
		return label.Content(limit)
	}
	return ""
}

// Name returns an element's accessible name in at most limit bytes: its Label,
// or else its Caption, title or placeholder. It is never what a field holds.
func (x *Index) Name(n *Node, limit int) string {
	if label := x.Label(n, limit); label != "" {
		return label
	}
	if caption := n.Caption(limit); caption != "" {
		return caption
	}
	if title := collapse(n.Attr("title"), limit); title != "" {
		return title
	}
	return collapse(n.Attr("placeholder"), limit)
}

// Caption returns what is written on a button, link or other element, in at
// most limit bytes. A field has none.
func (n *Node) Caption(limit int) string {
	switch n.InputType() {
	case "":
		if n.Is(Editable) {
			return ""
		}
		return n.Content(limit)
	case "image":
		if alt := collapse(n.Attr("alt"), limit); alt != "" {
			return alt
		}
		fallthrough
	case "submit", "button", "reset":
		if n.Value != "" {
			return collapse(n.Value, limit)
		}
		return collapse(n.Attr("value"), limit)
	}
	return ""
}
