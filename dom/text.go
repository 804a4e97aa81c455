package dom

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// VisibleText returns the text that a person sees in the subtree, with white
// space collapsed, cut to at most limit bytes. What fields hold is left out.
// The work is bounded by the limit too, however large the subtree is.
//
// A cut can split a secret: scrub whole text, never text cut here.
func (n *Node) VisibleText(limit int) string {
	c := newCollector(limit)
	c.skipHidden = true
	c.walk(n)
	return string(c.text)
}

// Content is VisibleText for a subtree that may be hidden for now, such as a
// closed menu: it returns what would show. Pictures give their alt text.
func (n *Node) Content(limit int) string {
	c := newCollector(limit)
	c.skipHidden, c.pictures = !n.Is(Hidden), true
	c.walk(n)
	return string(c.text)
}

type collector struct {
	text       []byte
	limit      int
	steps      int // nodes and runes that may still be looked at; below 0 when done
	gap        bool
	skipHidden bool
	pictures   bool
}

func newCollector(limit int) collector {
	limit = min(limit, MaxBytes)
	return collector{limit: limit, steps: 1024 + 16*limit}
}

func (c *collector) walk(n *Node) {
	c.steps--
	if n.IsText() {
		if !c.skipHidden || n.Visible() {
			c.write(n.Text)
		}
		return
	}
	switch n.Tag {
	case "head", "script", "style", "select", "textarea", "datalist":
		c.gap = true
		return
	case "img", "svg":
		if c.pictures && (!c.skipHidden || !n.Is(Hidden)) {
			c.picture(n)
			return
		}
	}
	apart := n.Is(Block) || n.Tag == "br" || n.Tag == "td" || n.Tag == "th" || n.IsControl()
	c.gap = c.gap || apart
	for _, child := range n.Children {
		if c.steps < 0 {
			return
		}
		c.walk(child)
	}
	c.gap = c.gap || apart
}

func (c *collector) picture(n *Node) {
	name := n.Attr("alt")
	if name == "" {
		name = n.Attr("aria-label")
	}
	if len(n.Children) > 0 && name == "" {
		if title := n.Children[0]; title.Tag == "title" && len(title.Children) > 0 {
			name = title.Children[0].Text
		}
	}
	c.gap = true
	c.write(name)
	c.gap = true
}

func (c *collector) write(text string) {
	for _, r := range text {
		if c.steps--; c.steps < 0 {
			return
		}
		if unicode.IsSpace(r) {
			c.gap = true
			continue
		}
		before := len(c.text)
		if c.gap && before > 0 {
			c.text = append(c.text, ' ')
		}
		c.text, c.gap = utf8.AppendRune(c.text, r), false
		if len(c.text) > c.limit {
			c.text, c.steps = c.text[:before], -1
			return
		}
	}
}

// collapse is the collector's treatment of an attribute's text.
func collapse(text string, limit int) string {
	c := newCollector(limit)
	c.write(text)
	return string(c.text)
}

// VisibleLines returns the subtree's text as it is laid out: a line for each
// block, and white space kept where the page keeps it.
func (n *Node) VisibleLines() string {
	return strings.TrimRight(string(appendLines(nil, n)), " \n")
}

func appendLines(out []byte, n *Node) []byte {
	startsLine := func() bool { return len(out) == 0 || out[len(out)-1] == '\n' }
	switch {
	case n.IsText() && !n.Visible(), n.IsControl() && n.Tag != "button", isMetadataTag(n.Tag):
		return out
	case n.IsText() && n.Parent.Is(Preformatted):
		return append(out, n.Text...)
	case n.IsText():
		for _, c := range []byte(n.Text) {
			if c > ' ' {
				out = append(out, c)
			} else if !startsLine() && out[len(out)-1] != ' ' {
				out = append(out, ' ')
			}
		}
		return out
	case n.Tag == "br":
		return append(bytes.TrimRight(out, " "), '\n')
	}
	edge := func() {
		if n.Is(Block) && !startsLine() {
			out = append(bytes.TrimRight(out, " "), '\n')
		}
	}
	edge()
	for _, child := range n.Children {
		out = appendLines(out, child)
	}
	edge()
	return out
}
