package dom

import "golang.org/x/net/html"

// slots holds a shadow host's own children until a slot claims them.
type slots struct {
	waiting map[string][]*html.Node // by slot name
	outer   *slots                  // of the tree that the host itself is in
}

// shadowRoot returns the template that declares the element's shadow root.
// Pages saved before 2023 spell the attribute without "mode".
func shadowRoot(host *html.Node) *html.Node {
	for child := host.FirstChild; child != nil; child = child.NextSibling {
		if !isTemplate(child) {
			continue
		}
		if sourceAttr(child, "shadowrootmode") != "" || sourceAttr(child, "shadowroot") != "" ||
			sourceAttr(child, "shadowmode") != "" { // as MHTML has it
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
			name := sourceAttr(child, "slot")
			inside.slots.waiting[name] = append(inside.slots.waiting[name], child)
		}
	}
	for child := range shadow.ChildNodes() {
		b.add(n, child, inside)
	}
	// Elements that no slot took are not rendered, but their inputs have numbers.
	at.undisplayed = true
	for child := range host.ChildNodes() {
		if child.Type == html.ElementNode && inside.slots.waiting[sourceAttr(child, "slot")] != nil {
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
