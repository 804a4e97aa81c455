package scrub

import (
	"strings"

	"keyusher/dom"
)

// formulaSigns are what stands before each part of a MathML element,
// in place of the layout that says what they are.
var formulaSigns = map[string][]string{
	"mfrac": {"", "/"}, "msup": {"", "^"}, "msub": {"", "_"}, "msubsup": {"", "_", "^"},
	"mover": {"", "^"}, "munder": {"", "_"}, "munderover": {"", "_", "^"}, "mroot": {"", " root "},
}

// formula writes MathML on one line, as it would be typed: 1/(x+2), and not 1 x + 2.
func (b *builder) formula(n *dom.Node, parent *item) {
	say := func(sign string) {
		if sign != "" {
			b.words(&dom.Node{Text: sign, Parent: n}, parent)
		}
	}
	if isMathML := strings.HasPrefix(n.Tag, "m") || n.Tag == "semantics"; !isMathML || n.Is(dom.Hidden) || n.Ref != 0 {
		b.walk(n, parent)
		return
	}
	var open, between, end string
	switch n.Tag {
	case "msqrt":
		open, end = "√(", ")"
	case "mtable":
		open, between, end = "[", "; ", "]"
	case "mtr":
		between = ", "
	}
	say(open)
	signs, part := formulaSigns[n.Tag], 0
	for _, child := range n.Children {
		if child.IsText() {
			b.formula(child, parent)
			continue
		}
		if part < len(signs) {
			say(signs[part])
		} else if part > 0 {
			say(between)
		}
		grouped := signs != nil && isCompound(child)
		if part++; grouped {
			say("(")
		}
		if b.formula(child, parent); grouped {
			say(")")
		}
	}
	say(end)
}

func isCompound(n *dom.Node) bool {
	var parts []*dom.Node
	for _, child := range n.Children {
		if !child.IsText() {
			parts = append(parts, child)
		}
	}
	return len(parts) > 1 || len(parts) == 1 && isCompound(parts[0])
}
