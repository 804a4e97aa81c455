package formdetect

import (
	"cmp"
	"iter"
	"strconv"
	"strings"

	"keyusher/dom"
)

// sense is what a field looks like by itself, before its form is known.
type sense uint8

const (
	senseOther  sense = iota // a date, file, range and the like
	senseText                // one line of plain text
	senseSecret              // masked
	senseCode
	senseCaptcha
	senseSearch
	senseCheckbox
	senseRadio
	senseSelect
	senseEssay
)

type field struct {
	node  *dom.Node
	form  *dom.Node // nil outside any form element
	at    int
	floor int // text before it belongs to another field
	sense sense
	label meaning // what a person reads on it
	near  meaning // the text beside a field that has no label
	name  meaning // what its markup calls it
	hint  string  // its autocomplete attribute
	text  string  // its label, placeholder or title

	row     []Field // the boxes that it stands for, if it is the first of several
	joining *Joining
	// The first of a set of radio buttons stands for them all.
	options int
	chosen  bool
}

// caption is the label, or else the text that stands for one.
func (f *field) caption() meaning { return f.label | f.near }

func (f *field) words() meaning { return f.label | f.near | f.name }

func (f *field) hints(token string) bool { return strings.Contains(f.hint, token) }

// typed reports whether a person would type a line into the field.
func (f *field) typed() bool { return f.sense >= senseText && f.sense <= senseCaptcha }

// shown reports whether the field is on show. Styled boxes and lists often
// conceal the real control under a drawing of it.
func (f *field) shown() bool {
	if f.typed() && f.node.Attr("tabindex") == "-1" && f.node.Attr("aria-hidden") == "true" {
		return false // the page itself says that it is for no person
	}
	return f.node.Visible() || f.sense >= senseCheckbox && f.sense <= senseSelect && !f.node.Is(dom.Hidden)
}

// settled reports whether the page has filled the field and lets nobody change it.
func (f *field) settled() bool { return f.node.Is(dom.Filled) && f.fixed() }

func (f *field) fixed() bool { return f.node.Is(dom.Disabled) || f.node.Has("readonly") }

// namesTenant reports whether the field asks which organisation the account is in.
func (f *field) namesTenant() bool {
	return f.caption().only(mTenant, mIdentity|mLogin) && !f.name.has(mIdentity) && !f.hints("username")
}

func (f *field) maxLength() int {
	length, _ := strconv.Atoi(f.node.Attr("maxlength"))
	return length
}

// width is how many characters a field takes or shows, or 0 if it does not say.
func (f *field) width() int {
	size, _ := strconv.Atoi(f.node.Attr("size"))
	return max(cmp.Or(f.maxLength(), size), 0)
}

func (f *field) numeric() bool {
	kind, pattern := f.node.InputType(), f.node.Attr("pattern")
	return kind == "number" || kind == "tel" || f.node.Attr("inputmode") == "numeric" ||
		strings.HasPrefix(pattern, "[0-9") || strings.HasPrefix(pattern, `\d`)
}

// codeSized reports whether the field takes as much as a one-time code needs, and no more.
func (f *field) codeSized() bool { return f.maxLength() >= 6 && f.maxLength() <= 8 }

// describe reads a field's wording. Text before floor belongs to another field.
func (o *outline) describe(f *field, floor int) {
	n := f.node
	kind := n.InputType()
	if kind == "radio" {
		f.sense, f.floor = senseRadio, floor
		return
	}
	f.hint = strings.ToLower(n.Attr("autocomplete"))
	f.name = readNames(n)
	label := o.index.Label(n, maxText)
	f.label, f.floor = read(label)|readAttrs(n, "placeholder", "title"), floor
	f.text = cmp.Or(label, n.Attr("placeholder"), n.Attr("title"))
	for host := range hosts(n) {
		f.label |= readAttrs(host, "label", "aria-label", "placeholder")
		f.name |= readNames(host)
		f.text = cmp.Or(f.text, host.Attr("label"), host.Attr("aria-label"), host.Attr("placeholder"))
	}
	if prompt := read(n.Value); kind == "text" && (!o.live || prompt.has(mPassword)) && !strings.Contains(n.Value, "@") {
		f.label |= prompt &^ mText // old pages put the label in the value
	}
	if f.label&^mText == 0 {
		f.near = o.textBeside(f, floor)
	}
	if said := f.caption(); said.has(mPassword) && said.has(mOTP|mCode) && n.IsTextField() {
		f.joining = cmp.Or(joiningIn(o.wording(f), cueFollowed|cueAnd), joiningIn(n.Attr("placeholder"), cueFollowed|cueAnd))
	}
	f.sense = senseOf(f)
}

// readNames reads the attributes by which markup names a field. Frameworks put
// the form's name in front, as in "user[password]", so the last part decides.
func readNames(n *dom.Node) meaning {
	const telling = mPassword | mUsername | mEmail | mOTP | mTenant | mPersonal
	var all meaning
	for _, attr := range n.Attrs {
		switch attr.Name {
		case "name", "id", "formcontrolname", "ng-model", "data-testid":
			m := read(attr.Value)
			if cut := strings.LastIndexAny(attr.Value, "[$.:"); cut > 0 {
				if last := read(attr.Value[cut:]); last.has(telling) {
					m = m&^telling | last
				}
			}
			all |= m
		}
	}
	return all
}

// hosts yields the custom elements that wrap a field closely enough to be it.
func hosts(n *dom.Node) iter.Seq[*dom.Node] {
	return func(yield func(*dom.Node) bool) {
		const maxClimb, maxHosts = 8, 2
		found := 0
		for up, climbed := n.Parent, 0; up != nil && climbed < maxClimb && found < maxHosts; up, climbed = up.Parent, climbed+1 {
			if up.Tag == "form" || up.Document != nil {
				return
			}
			if up.Is(dom.ShadowHost) || strings.Contains(up.Tag, "-") {
				found++
				speaks := up.Has("label") || up.Has("name") || up.Has("placeholder") || found == 1 && up.Is(dom.ShadowHost)
				if speaks && !yield(up) {
					return
				}
			}
		}
	}
}

// textBeside reads the text that stands where a label would: after a checkbox
// or inside a floating-label wrapper, and otherwise before the field.
func (o *outline) textBeside(f *field, floor int) meaning {
	const reach = 12
	wrapper := f.at
	for range 3 {
		if parent := o.parent(wrapper); parent > floor && o.end(parent)-parent <= reach && o.node(parent).Tag != "form" {
			wrapper = parent
		}
	}
	if f.node.InputType() == "checkbox" {
		return o.textAfter(f.at, min(f.at+reach, len(o.spots)))
	}
	for at := f.at - 1; at > max(floor, f.at-reach); at-- {
		n := o.node(at)
		if at < wrapper {
			if m := o.textAfter(f.at, o.end(wrapper)); m.has(mPassword|mUsername|mEmail) && !m.has(mRecover|mReveal) {
				return m
			}
			wrapper = 0
		}
		if n.IsText() && len(strings.TrimSpace(n.Text)) > 2 && n.Parent.Tag != "title" && !isHeading(n.Parent) {
			if m := read(n.Text); !m.has(mRecover) {
				return m
			}
		}
	}
	return 0
}

// textAfter reads from a field up to limit, or to the next control.
func (o *outline) textAfter(from, limit int) (m meaning) {
	for at := from + 1; at < limit && !isField(o.node(at)) && !o.node(at).IsButton(); at++ {
		if m |= read(o.node(at).Text); m != 0 && at+1 < limit && o.node(at+1).Is(dom.Block) {
			break
		}
	}
	return m
}

const mIdentity = mUsername | mEmail

func senseOf(f *field) sense {
	kind, words := f.node.InputType(), f.words()
	switch {
	case f.node.Tag == "select":
		return senseSelect
	case f.node.Tag == "textarea" && !takesOneLine(f):
		return senseEssay
	case kind == "checkbox":
		return senseCheckbox
	case !f.node.IsTextField():
		return senseOther
	case (f.label | f.name).has(mCaptcha) && !f.caption().has(mIdentity) && !words.has(mPassword) && kind != "email":
		return senseCaptcha
	case f.joining != nil:
		return senseSecret
	case asksForCode(f):
		return senseCode
	case f.node.Is(dom.Masked):
		if f.label.only(mIdentity, mPassword|mCode) && !f.name.has(mPassword) {
			return senseText // a username typed as a password
		}
		return senseSecret
	case f.near.has(mCaptcha) && !words.has(mPassword|mIdentity):
		return senseCaptcha
	case f.label.has(mSearch) && !f.name.has(mIdentity) && kind != "email",
		(kind == "search" || f.name.has(mSearch) || f.node.Attr("role") == "searchbox") && !(f.label | f.name).has(mIdentity|mLogin):
		return senseSearch
	}
	return senseText
}

// takesOneLine reports whether a text area is used as a field for a credential.
func takesOneLine(f *field) bool {
	const mostWords = 5
	named := f.caption().only(mIdentity|mLogin|mPassword, mMessage) && len(wordsOf(f.text)) <= mostWords
	return f.hints("username") || f.node.Attr("rows") == "1" && !f.words().has(mMessage|mSearch) || named
}

// asksForCode reports whether a field says that it takes a one-time code. Sites
// also put autocomplete=one-time-code on other fields, to keep autofill away.
func asksForCode(f *field) bool {
	caption, masked := f.caption(), f.node.Is(dom.Masked)
	switch {
	case f.node.InputType() == "email", masked && f.hints("current-password"):
		return false
	case f.hints("one-time-code") && !f.words().has(mUsername|mPassword) && (f.codeSized() || caption.has(mConfirm|mNext)):
		return true
	case f.label.only(mIdentity|mPhone, mOTP|mCode):
		return false
	case caption.has(mOTP):
		return (!masked || !caption.has(mPassword)) && !f.name.only(mIdentity, mOTP|mCode)
	case caption.only(mPassword, mCode):
		return false
	case f.name.has(mOTP):
		return true
	}
	return f.hints("one-time-code") && (caption.has(mCode) || !f.words().has(mPassword|mIdentity))
}
