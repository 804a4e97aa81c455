package signs

import (
	"slices"
	"strings"

	"keyusher/dom"
)

// captcha finds a challenge that is shown and not yet answered.
func (r *reader) captcha() *dom.Node {
	for _, n := range r.carriers {
		// A widget leaves its proof in a hidden field, often without a person.
		if n.Is(dom.Filled) && n.Tag != "form" && isProof(n) {
			return nil
		}
	}
	for _, m := range r.marked {
		if isChallenge(m) {
			return m.node
		}
	}
	for _, f := range r.fields {
		if f.node.Tag == "textarea" { // holds a widget's proof
			continue
		}
		names := f.node.Attr("name") + " " + f.node.Attr("id") + " " + f.node.Attr("placeholder") + " " + f.node.Attr("aria-label")
		if hintsIn(names).has(hintCaptcha) || sayingsIn(names).has(saysChallenge) {
			return f.node
		}
	}
	for i := range r.passages {
		p := &r.passages[i]
		if p.words > 16 || p.style&inRecord != 0 || r.words > focusedPage && !near(r.fields, p.at) {
			continue
		}
		text := r.textOf(p)
		if sayingsIn(text).has(saysChallenge) || p.style&inLabel != 0 && (ideasIn(text).has(botWall) || isSum(text)) {
			return p.holder
		}
	}
	return nil
}

func isProof(n *dom.Node) bool {
	name := hintsIn(n.Attr("name"))
	if !name.has(hintResponse) {
		return false
	}
	return name.has(hintCaptcha) || n.Parent.Has("data-sitekey") || n.Parent.Parent != nil && n.Parent.Parent.Has("data-sitekey")
}

func isChallenge(m marked) bool {
	n := m.node
	if m.hints.has(hintPassive) || n.Is(dom.Concealed) || n.Attr("data-size") == "invisible" || n.Attr("data-appearance") == "interaction-only" ||
		n.Attr("width") == "0" || n.Attr("height") == "0" {
		return false
	}
	switch n.Tag {
	case "iframe":
		title, source := hintsIn(n.Attr("title")), hintsIn(clip(n.Attr("src")))
		named := (title | source | m.hints).has(hintCaptcha) || title.has(hintChallenge) && source.has(hintChallenge)
		return named && !strings.Contains(n.Attr("src"), "invisible") && !inPassive(n)
	case "img", "canvas", "svg":
		return m.hints.has(hintCaptcha) && !inPassive(n)
	}
	// A widget whose frame has yet to load. On a button, the key is an invisible one's.
	return n.Has("data-sitekey") && !m.inControl && n.Tag != "form" && !slices.ContainsFunc(n.Children, func(c *dom.Node) bool { return !c.IsText() })
}

func inPassive(n *dom.Node) bool {
	for range 3 {
		if n = n.Parent; n == nil {
			break
		}
		if hintsIn(n.Attr("class")).has(hintPassive) || n.Attr("data-size") == "invisible" {
			return true
		}
	}
	return false
}

// isSum recognises a label such as "What is 3 + 4?".
func isSum(label string) bool {
	before, after, found := strings.Cut(strings.ReplaceAll(label, " ", ""), "+")
	isDigit := func(c byte) bool { return c >= '0' && c <= '9' }
	return found && before != "" && after != "" && isDigit(before[len(before)-1]) && isDigit(after[0])
}
