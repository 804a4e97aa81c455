package scrub

import (
	"strings"

	"keyusher/dom"
	"keyusher/scrub/internal/chars"
)

// manner is a way of setting text that changes what it says: 10³ is not 103, a struck price is not the price,
// and a transparent "Saved" says nothing yet. Its marks are added after scrubbing, so that they cannot part a secret.
type manner uint8

const (
	plainly manner = iota
	struck
	raised
	faded
)

func (b *builder) mannerOf(text *dom.Node) manner {
	switch {
	case b.inCode:
		return plainly
	case text.Parent.Is(dom.Faded):
		return faded
	case text.Parent.Is(dom.Struck):
		return struck
	case text.Parent.Tag == "sup" && b.joinsNumbers(text):
		return raised
	}
	return plainly
}

// joinsNumbers reports whether a text would go on with the number that the last one ends in.
func (b *builder) joinsNumbers(text *dom.Node) bool {
	digits := strings.TrimLeft(text.Text, "+-−")
	return b.text.open && !b.text.gap && chars.IsDigit(b.text.raw[len(b.text.raw)-1]) && digits != "" && chars.IsDigit(digits[0])
}

// startsAnew reports whether a text is set so that nobody would read it as more of the last one.
func (b *builder) startsAnew(text *dom.Node, set manner) bool {
	if b.text.pieces[len(b.text.pieces)-1].item.manner != set {
		return !chars.Every(text.Text, chars.IsSpace)
	}
	// A counter may give each digit a box, and a search may mark some.
	apart := func(n *dom.Node) bool {
		return n.Parent.Is(dom.Spaced) && n.Parent.Tag != "mark" && len(n.Text)+len(b.lastText.Text) > 2 || n.Parent.Is(dom.Boxed) && len(n.Text) > 1
	}
	return !b.inCode && b.joinsNumbers(text) && b.lastText != nil && text.Parent != b.lastText.Parent && (apart(text) || apart(b.lastText))
}

func (m manner) mark(text string) string {
	switch m {
	case struck:
		return "~~" + text + "~~"
	case raised:
		return "^" + text
	case faded:
		return "(invisible: " + text + ")"
	}
	return text
}
