package scrub

import (
	"strings"

	"keyusher/dom"
	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
	"keyusher/scrub/internal/shown"
)

// fixtureGap stands for a secret in a fixture. A label would not do: its words,
// such as "password", would change what the detector reads.
const fixtureGap = "[…]"

// Fixture returns a scrubbed copy of a page as one HTML file, for replay. Unlike
// a view it keeps hidden content, ids and classes, which the detector reads.
func (s *Scrubber) Fixture(page *dom.Page) (Text, error) {
	// The view finds the shown secrets that only the page's structure gives away.
	view, err := s.View(page)
	if err != nil {
		return Text{}, err
	}
	c := copier{scrubber: s, labelled: map[*dom.Node]bool{}}
	for it := range view.root.all() {
		if it.role.is(field) && it.labelled() {
			c.labelled[it.node] = true
		}
	}
	c.links.addresses, c.attributes.unrelated = true, true
	c.text.anonymous, c.attributes.anonymous, c.links.anonymous = true, true, true
	c.text.begin(new(string), nil)
	root := c.copy(page.Root)
	s.mu.Lock()
	s.scrubStreams(func(Label) string { return fixtureGap }, &c.text, &c.attributes, &c.links)
	s.mu.Unlock()
	for _, value := range c.opaque {
		*value = withoutTokens(*value)
	}
	var out strings.Builder
	if err := dom.Render(&out, &dom.Page{Root: root, Live: page.Live}); err != nil {
		return Text{}, err
	}
	return Text{out.String()}, nil
}

// copier copies a tree, and leaves each string for the scrubber to fill in.
type copier struct {
	scrubber                *Scrubber
	text, attributes, links stream
	labelled                map[*dom.Node]bool
	// opaque holds the values that no person reads, where any token may be a secret.
	opaque []*string
}

func (c *copier) copy(n *dom.Node) *dom.Node {
	twin := &dom.Node{Tag: n.Tag, Box: n.Box, Ref: n.Ref, Flags: n.Flags}
	if n.IsText() {
		c.words(n, twin)
		return twin
	}
	if n.Document != nil {
		twin.Document = &dom.Document{Origin: n.Document.Origin}
		if !c.scrubber.Harmless(n.Document.Origin.Host()) {
			twin.Document = &dom.Document{}
		}
		c.attributes.add(n.Document.Title, &twin.Document.Title, nil)
		c.links.add(n.Document.URL, &twin.Document.URL, nil)
		c.opaque = append(c.opaque, &twin.Document.URL)
	} else if !c.scrubber.Harmless(n.Tag) {
		twin.Tag = "span"
	}
	if c.labelled[n] || n.Is(dom.Ours|dom.Masked) || n.Sensitive() {
		twin.Flags |= dom.Withheld
	}
	if !twin.Is(dom.Withheld) {
		c.attributes.add(n.Value, &twin.Value, nil)
	}
	c.copyAttrs(n, twin)
	if n.Tag == "script" || n.Tag == "style" || twin.Is(dom.Withheld) && n.Tag != "select" {
		return twin
	}
	for _, child := range n.Children {
		c.text.open = c.text.open && !child.Is(dom.Block)
		twin.Append(c.copy(child))
		c.text.open = c.text.open && !child.Is(dom.Block)
	}
	return twin
}

// words keeps a text node's white space, and joins it to the one before as the page does.
func (c *copier) words(n, twin *dom.Node) {
	c.text.endPiece()
	c.text.begin(&twin.Text, nil)
	c.text.write(n.Text, true)
}

// Harmless reports whether a name that the page chose, such as a host's, holds no secret.
func (s *Scrubber) Harmless(name string) bool {
	return !s.finds(name, func(h match.Hit) bool { return !h.Word })
}

func (c *copier) copyAttrs(n, twin *dom.Node) {
	twin.Attrs = make([]dom.Attr, 0, len(n.Attrs)) // never grows, so pointers into it hold
	for _, attr := range n.Attrs {
		kind := attrKind(attr.Name)
		if kind == attrDropped || attr.Name == "value" && twin.Is(dom.Withheld) || !c.scrubber.Harmless(attr.Name) ||
			kind == attrAddress && strings.HasPrefix(attr.Value, "data:") {
			continue
		}
		twin.Attrs = append(twin.Attrs, dom.Attr{Name: attr.Name})
		target := &twin.Attrs[len(twin.Attrs)-1].Value
		switch {
		case kind == attrKeyword && isKeyword(attr.Value):
			*target = attr.Value // type="password" must survive the password "password"
		case kind == attrAddress:
			c.links.add(attr.Value, target, nil)
		default:
			c.attributes.add(attr.Value, target, nil)
		}
		if kind == attrAddress || kind == attrOpaque {
			c.opaque = append(c.opaque, target)
		}
	}
}

// What an attribute holds.
const (
	attrDropped = iota
	attrKeyword
	attrWords
	attrAddress
	attrOpaque
)

func attrKind(name string) int {
	switch name {
	case "type", "autocomplete", "role", "method", "inputmode":
		return attrKeyword
	case "id", "class", "name", "for", "form", "placeholder", "title", "alt", "label":
		return attrWords
	case "href", "src", "action", "formaction":
		return attrAddress
	case "style", "srcdoc", "srcset", "content", "nonce", "integrity", "d", "points":
		return attrDropped
	}
	switch {
	case strings.HasPrefix(name, "aria-"):
		return attrWords
	case strings.HasPrefix(name, "data-") && shown.MentionsKey(name):
		return attrDropped
	}
	return attrOpaque
}

func isKeyword(value string) bool {
	const keywords = " text password email username current-password new-password one-time-code search submit button checkbox hidden "
	return strings.Contains(keywords, " "+value+" ")
}

// withoutTokens blanks whatever looks random in an attribute.
func withoutTokens(value string) string {
	var hits []match.Hit
	inToken := func(c byte) bool { return chars.IsAlnum(c) || chars.OneOf(c, "-_+") }
	for at := 0; at < len(value); at++ {
		start := at
		if at = chars.Skip(value, at, inToken); at-start >= shown.LeastToken && chars.RandomLooking(value[start:at]) {
			hits = append(hits, match.Exact(Token, start, at))
		}
	}
	if hits == nil {
		return value
	}
	return replace(value, 0, len(value), hits, func(Label) string { return fixtureGap })
}
