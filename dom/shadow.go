package dom

import (
	"cmp"

	"golang.org/x/net/html"
)

// slots holds a shadow host's own children until a slot claims them.
type slots struct {
	waiting map[string][]*html.Node // by slot name
	outer   *slots                  // of the tree that the host itself is in
}

// ShadowMode returns the mode of the shadow root that a template declares, or
// "". The other two spellings are those of MHTML and of older pages.
func ShadowMode(template *html.Node) string {
	return cmp.Or(TreeAttr(template, "shadowrootmode"), TreeAttr(template, "shadowmode"), TreeAttr(template, "shadowroot"))
}

func shadowRoot(host *html.Node) *html.Node {
	for child := host.FirstChild; child != nil; child = child.NextSibling {
		if isTemplate(child) && ShadowMode(child) != "" {
			return child
		}
	}
	return nil
}

func (b *builder) compose(n *Node, host, shadow *html.Node, at place) {
	n.Flags |= ShadowHost
	inside := at
	inside.slots = &slots{waiting: map[string][]*html.Node{}, outer: at.slots}
	for child := range host.ChildNodes() {
		if child.Type == html.TextNode || child.Type == html.ElementNode && !isTemplate(child) {
			name := TreeAttr(child, "slot")
			inside.slots.waiting[name] = append(inside.slots.waiting[name], child)
		}
	}
	for child := range shadow.ChildNodes() {
		b.add(n, child, inside)
	}
	// Elements that no slot took are not rendered, but their inputs have numbers.
	at.undisplayed = true
	for child := range host.ChildNodes() {
		if child.Type == html.ElementNode && inside.slots.waiting[TreeAttr(child, "slot")] != nil {
			b.add(n, child, at)
		}
	}
}

// fillSlot reports whether anything was assigned to the slot.
func (b *builder) fillSlot(slot *Node, at place) bool {
	if at.slots == nil {
		return false
	}
	name := slot.Attr("name")
	assigned := at.slots.waiting[name]
	delete(at.slots.waiting, name)
	at.slots = at.slots.outer
	for _, child := range assigned {
		b.add(slot, child, at)
	}
	return assigned != nil
}
