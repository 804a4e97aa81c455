package formdetect

import (
	"cmp"
	"slices"
	"strings"

	"keyusher/dom"
)

// control is something to click. Its wording is read on first use.
type control struct {
	node    *dom.Node
	form    *dom.Node
	at      int
	read    bool
	caption meaning
	name    meaning
}

// maxCaption is the length in bytes past which text is prose, and no caption.
const maxCaption = 100

// isControl reports whether n can be clicked. Inside another control, only a
// real one counts: a pointer cursor is inherited by every span of a button.
func isControl(n *dom.Node, inControl bool) bool {
	switch {
	case n.Tag == "a" || n.Tag == "summary" || n.IsButton():
		return true
	case inControl || n.Tag == "label" || n.IsControl():
		return false
	case n.Is(dom.Clickable):
		const maxButtonSize = 24 // frameworks also listen for clicks on whole panes
		return spare(n, maxButtonSize) >= 0
	case strings.HasSuffix(n.Tag, "-button") || strings.HasSuffix(n.Tag, "-btn"):
		return true
	}
	switch n.Attr("role") {
	case "link", "tab", "menuitem":
		return true
	}
	return false
}

// isKey reports whether n is a key of a keyboard on the screen, dozens of which would crowd out the form's button.
func isKey(n *dom.Node) bool {
	if !n.IsButton() || submits(n) {
		return false
	}
	caption := n.Caption(4)
	return len(caption) == 1 && dom.Fold(caption) != ""
}

// spare takes the size of n's subtree from a budget. It is negative when the
// subtree is larger, or holds a field.
func spare(n *dom.Node, budget int) int {
	if isField(n) {
		return -1
	}
	budget--
	for i := 0; i < len(n.Children) && budget >= 0 && n.Tag != "svg"; i++ {
		budget = spare(n.Children[i], budget)
	}
	return budget
}

func readCaption(n *dom.Node) meaning {
	text := n.Caption(maxCaption + 4)
	if len(text) > maxCaption {
		return mText
	}
	if text != "" && strings.Trim(text, "→⟶➔➜➝➞➡➤") == "" && !leaves(n) {
		return mNext
	}
	if m := read(text); m&^mText != 0 {
		return m
	}
	return read(text) | readAttrs(n, "aria-label", "title", "label")
}

func readControlNames(n *dom.Node) meaning {
	m := readAttrs(n, "id", "name", "class", "data-testid", "onclick")
	if n.Tag == "input" {
		source := n.Attr("src")
		m |= read(source[strings.LastIndexByte(source, '/')+1:])
	}
	return m
}

func (c *control) load() *control {
	if !c.read {
		c.read, c.caption, c.name = true, readCaption(c.node), readControlNames(c.node)
	}
	return c
}

// leaves reports whether the control is a link to another page.
func leaves(n *dom.Node) bool {
	href := strings.TrimSpace(n.Attr("href"))
	return n.Tag == "a" && href != "" && href != "#" && !strings.HasPrefix(strings.ToLower(href), "javascript:")
}

// submits reports whether the control's markup submits a form.
func submits(n *dom.Node) bool {
	kind := strings.ToLower(n.Attr("type"))
	return kind == "submit" || kind == "image" || n.Tag == "button" && kind != "button" && kind != "reset"
}

// federates reports whether a caption hands the login to another provider.
func federates(caption meaning) bool {
	return caption.has(mFederated) ||
		caption.has(mVia) && caption.has(mLogin|mNext|mSignUp) && !caption.has(mPassword|mIdentity|mPhone|mOTP|mCode|mPasswordless|mAnother)
}

// strays reports whether a caption leads anywhere but on through the form.
func strays(caption meaning) bool {
	return federates(caption) || caption.has(mPasswordless|mAnother|mSignOut|mMember|mStranger) ||
		caption.only(mReveal|mCancel|mCaptcha|mRemember, mLogin|mNext|mSignUp)
}

// controlsFrom returns the controls at or after a place.
func (o *outline) controlsFrom(at int) []control {
	first, _ := slices.BinarySearchFunc(o.controls, at, func(c control, at int) int { return cmp.Compare(c.at, at) })
	return o.controls[first:]
}

// maxControls bounds the controls that are weighed for one form.
const maxControls = 32

// button is a control that may submit a form, with how likely that is.
type button struct {
	*control
	rank float64
}

// buttons returns the controls that may submit the fields from first to last,
// best first. Wording counts the same whether it says "sign in" or "sign up".
func (o *outline) buttons(g *group, first, last *field) []button {
	core, _ := o.join(first.at, last.at)
	var found []button
	after := o.controlsFrom(last.at)
	from := max(len(o.controls)-len(after)-4, 0)
	for i := from; i < min(from+maxControls, len(o.controls)) && o.controls[i].at < g.ceiling; i++ {
		c := &o.controls[i]
		if c.at <= g.floor || c.form != nil && c.form != last.form || o.holds(c.at, last.at) || o.live && last.shown() && !c.node.Visible() {
			continue
		}
		rank := c.load().rank(last.sense == senseSecret)
		_, steps := o.join(core, c.at)
		if c.form == nil {
			rank -= 0.7 * float64(max(steps-1, 0))
			if last.form != nil {
				rank--
				if !c.caption.has(mLogin | mSignUp | mNext) {
					rank-- // more likely the page's button than the form's
				}
			}
		} else {
			rank -= 0.2 * float64(max(steps-1, 0))
		}
		switch {
		case c.at < first.at:
			rank -= 3
		case c.at < last.at:
			rank -= 2
		}
		if last.shown() && !c.node.Visible() {
			rank -= 1.5
		}
		if rank -= 0.02 * float64(i-from); rank > 0 {
			found = append(found, button{c, rank})
		}
	}
	slices.SortStableFunc(found, func(a, b button) int { return cmp.Compare(b.rank, a.rank) })
	return found
}

// rank says how much the control looks like a submit button, wherever it is.
func (c *control) rank(afterSecret bool) float64 {
	n := c.node
	var rank float64
	switch {
	case submits(n) && (c.form != nil || n.Has("type")):
		rank = 3
	case n.IsButton():
		rank = 1.8
	case leaves(n):
		rank = -2.2
		if class := n.Attr("class"); strings.Contains(class, "btn") || strings.Contains(class, "button") {
			rank = -1.2
			if href := n.Attr("href"); strings.HasPrefix(href, "#") && !strings.Contains(href, "/") {
				rank = 0.3 // it stays on the page, like a link to "#"
			}
		}
	case n.Attr("role") == "tab" || n.Tag == "summary":
		rank = -3
	default:
		rank = 0.3
	}
	if n.Has("formaction") && (!saysLogin(c.caption) || federates(c.caption)) || n.Has("formnovalidate") {
		rank -= 0.5
	}
	switch caption := c.caption; {
	case n.Attr("type") == "reset" || n.Has("aria-pressed") || n.Has("aria-haspopup"):
		rank -= 4
	case federates(caption):
		rank -= 2.5 // "Sign in with LDAP" may be the only button
	case strays(caption), !caption.has(mLogin|mNext) && c.name.has(mReveal|mFederated):
		rank -= 4
	case caption.has(mRecover) && (afterSecret && !submits(n) || strings.ContainsAny(n.Caption(maxCaption), "?？؟")):
		rank -= 4 // "Forgot it?" leads away, where "Reset it" submits
	case caption.has(mRecover):
		rank -= 0.5
	case caption.has(mLogin | mSignUp | mNext | mSave | mChange | mConfirm | mSubscribe | mSearch):
		rank += 2.5
	case caption.has(mSend):
		rank += 2
	case !caption.has(mText) && c.name.has(mLogin|mSignUp|mNext):
		rank++
	case !caption.has(mText) && !submits(n):
		rank -= 2
	case !n.IsButton():
		rank--
	}
	return rank
}

// closes reports whether the control ends a form, so that the next field starts another.
func (c *control) closes(hasSecret bool) bool {
	if leaves(c.node) || strays(c.load().caption) {
		return false
	}
	says := c.caption
	if !says.has(mText) {
		says = c.name
	}
	switch kind := c.node.Attr("type"); {
	case says.has(mSearch | mSubscribe):
		return c.node.IsButton()
	case !hasSecret || says.has(mRecover|mSend):
		return false
	case kind == "image" || kind == "submit" && c.form == nil:
		return true
	}
	return says.has(mLogin | mSignUp | mSave | mChange)
}

// signInButton picks the button that signs in, or nil when Enter is safer.
func signInButton(buttons []button) *dom.Node {
	var best *button
	var bestRank float64
	for i, b := range buttons {
		rank := b.rank
		switch {
		case b.caption.has(mLogin) && !strays(b.caption) && !b.caption.has(mRecover):
			rank += 2
		case b.caption.only(mSignUp|mSearch|mSubscribe|mChange, mNext), b.caption.has(mRecover):
			continue
		case b.caption.has(mSend) && b.caption.has(mOTP|mCode):
			continue
		}
		if best == nil || rank > bestRank {
			best, bestRank = &buttons[i], rank
		}
	}
	if best == nil || federates(best.caption) && (best.form == nil || best.node.Has("formaction")) {
		return nil
	}
	return best.node
}
