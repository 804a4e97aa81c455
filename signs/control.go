package signs

import (
	"strings"

	"keyusher/dom"
)

// control is something to click, with what it says.
type control struct {
	node    *dom.Node
	hints   hint
	at      int
	caption string
	words   int
	says    saying
	named   bool
}

const (
	maxCaption = 160 // bytes
	// maxCommand is the most words in a caption that is a command, not a headline.
	maxCommand = 6
	// outerControls are read at each end of a page, where its menus and dialogs
	// are. Any between are the links of a long list.
	outerControls = 1000
)

func isControl(n *dom.Node, m markup, in style) bool {
	switch n.Tag {
	case "a", "button", "summary":
		return true
	case "input":
		return n.IsButton()
	}
	switch m.role {
	case "button", "link", "menuitem", "option", "tab", "radio":
		return true
	}
	// A script may handle any element, and one in a closed menu shows no pointer.
	handled := n.Is(dom.Clickable) || n.Ref != 0 && n.Has("tabindex") || m.hints.has(hintSignOut) && len(n.Children) == 1 && n.Children[0].IsText()
	return handled && in&inControl == 0 && n.Tag != "label" && m.alert(n) == nil && isSmall(n)
}

// isSmall tells a clickable word or icon from a clickable region, such as a
// toast or a backdrop, whose text is still a message.
func isSmall(n *dom.Node) bool {
	return countWords(n.Content(maxCaption)) <= 3
}

// name reads the control's caption, or what stands in for one on an icon.
func (c *control) name() {
	c.caption, c.named = c.node.Caption(maxCaption), true
	c.words, c.says = countWords(c.caption), sayingsIn(c.caption)
	for _, attr := range c.node.Attrs {
		switch attr.Name {
		case "aria-label", "title", "data-tooltip", "data-tooltip-content", "data-original-title":
			if words := countWords(attr.Value); words <= maxCommand {
				c.says |= sayingsIn(clip(attr.Value))
				if c.words == 0 || c.words > maxCommand {
					c.caption, c.words = attr.Value, words
				}
			}
		}
	}
}

// commands reports whether the control does one of the things, by its caption.
func (c *control) commands(things saying) bool {
	return c.says.has(things) && c.words <= maxCommand && !c.says.has(saysAbout) && !strings.HasSuffix(c.caption, "?")
}

func (c *control) usable() bool { return c.node.Visible() && !c.node.Is(dom.Disabled) }

// first returns the first usable control that passes the earliest test.
func first(controls []control, tests ...func(*control) bool) *dom.Node {
	for _, test := range tests {
		for i := range controls {
			if c := &controls[i]; c.usable() && test(c) {
				return c.node
			}
		}
	}
	return nil
}

// doing is a test for first: the control does one of the things, and says none of the others.
func doing(things, others saying) func(*control) bool {
	return func(c *control) bool { return c.commands(things) && !c.says.has(others) }
}
