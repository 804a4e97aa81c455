package formdetect

import (
	"slices"
	"strings"

	"keyusher/dom"
)

// enrols reports whether a form's code is to come from an authenticator that
// the page is only now setting up.
func (o *outline) enrols(c *Candidate) bool {
	if len(c.codes) == 0 || c.Shape == Pair {
		return false
	}
	at := c.codes[0].at
	from, to := max(at-4*reach, 0), min(at+reach, len(o.spots))
	if slices.ContainsFunc(o.spots[from:to], func(s spot) bool { return handsOverKey(s.node) }) {
		return true
	}
	if submit := c.submit(); submit != nil && cuesIn(submit.node.Caption(maxCaption)).has(cueSetUp) {
		return true
	}
	return slices.ContainsFunc(o.passages(from, at), func(p passage) bool {
		cues := cuesIn(p.text)
		return cues.has(cueScan) && cues.has(cueQR) || p.heading && cues.has(cueSetUp) && read(p.text).has(mOTP) && !strings.HasSuffix(p.text, "?")
	})
}

// handsOverKey reports whether a node shows an authenticator's key, in any language.
func handsOverKey(n *dom.Node) bool {
	switch {
	case n.IsText():
		return showsKey(n.Text)
	case n.Tag == "img" || n.Tag == "canvas":
		return n.Visible() && !withinControl(n) && cuesIn(n.Attr("alt")+" "+n.Attr("id")+" "+n.Attr("class")).has(cueQR)
	}
	return strings.HasPrefix(n.Attr("href"), "otpauth:") || n.IsTextField() && n.Has("readonly") && showsKey(n.Value)
}

// showsKey finds 16 or more characters of base 32, in one word or in groups of four.
func showsKey(text string) bool {
	const group, shortest, digits = 4, 16, "234567"
	key := ""
	for word := range strings.FieldsSeq(text[:min(len(text), maxText)]) {
		word = strings.TrimRight(word, ".")
		switch {
		case strings.HasPrefix(word, "otpauth:"):
			return true
		case strings.Trim(strings.ToUpper(word), "ABCDEFGHIJKLMNOPQRSTUVWXYZ"+digits) != "":
			key = ""
		case len(word) == group:
			key += word
		case word == strings.ToUpper(word):
			key = word
		default:
			key = ""
		}
		if len(key) >= shortest && strings.ContainsAny(key, digits) {
			return true
		}
	}
	return false
}
