package formdetect

import (
	"cmp"
	"slices"
	"strings"

	"keyusher/dom"
)

// What a form wants in each field, beside its role.

// fields describes one field with a role, or each box of the row that it stands for.
func (c *Candidate) fields(f *field, role Role) []Field {
	whole := Field{Node: f.node, Role: role, Caption: c.outline.wording(f), Joining: f.joining, Unchosen: f.unchosen()}
	whole.Needed = (role == RoleExtra || role == RoleCode) && c.needs(f, whole.Caption)
	if f.row == nil {
		whole.Part = c.usernamePart(f)
		return []Field{whole}
	}
	plain := slices.ContainsFunc(f.row, func(box Field) bool { return namesPassword(box.Part.Subject) })
	boxes := slices.Clone(f.row)
	for i := range boxes {
		box, subject := &boxes[i], boxes[i].Part.Subject
		box.Role, box.Needed, box.Caption = role, whole.Needed, cmp.Or(subject, whole.Caption)
		lonePIN := !plain && readSubject(subject).has(mPassword) && !cuesIn(subject).has(cueOtherSecret)
		if role == RolePassword && !namesPassword(subject) && !lonePIN {
			box.Role, box.Needed = RoleExtra, true
		}
	}
	return boxes
}

func markedRequired(n *dom.Node, caption string) bool {
	return n.Has("required") || n.Attr("aria-required") == "true" || strings.HasSuffix(strings.TrimRight(caption, ": "), "*") || strings.HasPrefix(caption, "*")
}

// needs reports whether a person would fill an extra field or a code. A wrong no costs
// an attempt, so it takes a sign that the field may stay empty.
func (c *Candidate) needs(f *field, caption string) bool {
	n := f.node
	switch {
	case n.Is(dom.Disabled), f.chosen:
		return false
	case markedRequired(n, caption), f.row != nil && f.sense == senseSecret:
		return true
	case n.Is(dom.Filled) && !f.unchosen():
		return false
	}
	cues := cuesIn(caption + "\n" + n.Attr("placeholder"))
	switch {
	case (cues | cuesIn(c.outline.hint(f))).has(cueOptional):
		return false
	case f.sense == senseSecret:
		return true
	case cues.has(cuePreference):
		return false
	case f.sense == senseRadio, f.unchosen():
		return true
	case cues.has(cueDefaulted), f.words().has(mService | mSearch), n.Has("readonly"), n.Attr("role") == "combobox", n.Attr("tabindex") == "-1":
		return false
	case f.sense == senseSelect:
		return f.namesTenant() || (f.words() | read(caption)).has(mPersonal)
	}
	afterButton := c.submit() != nil && c.submit().at > c.anchor().at && f.at > c.submit().at
	// Beside a code, an unmarked field is mostly a name for the device, or another way to answer.
	return !afterButton && (f.namesTenant() || !c.anchor().node.Has("required") && c.Shape != loneCode)
}

// hint is the help that a page gives with a field: its title, its description and the text after it in its own wrapper.
func (o *outline) hint(f *field) string {
	texts := []string{f.node.Attr("title")}
	if label := o.index.LabelOf(f.node); label != nil {
		texts = append(texts, label.Attr("title"))
	}
	if described := o.index.ByID(f.node, f.node.Attr("aria-describedby")); described != nil {
		texts = append(texts, described.Content(maxText))
	}
	const maxClimb, small = 3, 16
	wrapper := f.at
	for range maxClimb {
		parent := o.parent(wrapper)
		if parent <= f.floor || o.end(parent)-parent > small || slices.ContainsFunc(o.spots[f.at+1:o.end(parent)], func(s spot) bool { return isField(s.node) }) {
			break
		}
		wrapper = parent
	}
	for _, p := range o.passages(f.at, o.end(wrapper)) {
		texts = append(texts, p.text)
	}
	return strings.Join(texts, "\n")
}

// Match says which of a vault entry's field names the field asks for. A field
// that seems to take the password or a code is given up only to a name that
// could not mean either.
func (f Field) Match(names []string) (name string, ok bool) {
	name, ok = f.NamedBy(names)
	several := strings.Contains(dom.FoldName(name), " ")
	switch f.Role {
	case RolePassword:
		ok = ok && extraFit(name, f.Caption) > synonymFit && (!namesPassword(f.Caption) && !namesPassword(name) || several && namesPassword(name))
	case RoleCode:
		fit := extraFit(name, f.Caption)
		ok = ok && f.Node.Attr("autocomplete") != "one-time-code" && (fit == exactFit || fit > synonymFit && (several || cuesIn(name).has(cuePIN)))
	}
	return name, ok
}

// AsksForOtherSecret reports whether a field's words rule the account's password out.
func (f Field) AsksForOtherSecret() bool {
	return f.Role == RolePassword && cuesIn(f.Caption).has(cueOtherSecret)
}

// NameOf returns what a person would call a field or a box.
func NameOf(n *dom.Node) string {
	name := indexAround(n).Name(n, dom.MaxName)
	if name == "" && n.InputType() == "checkbox" {
		name = n.Parent.VisibleText(dom.MaxName)
	}
	return cmp.Or(name, textBefore(n), n.Attr("name"), n.Attr("id"))
}

// AsksForConsent reports whether a box speaks of terms, and of nothing that is plainly a choice.
func AsksForConsent(box *dom.Node) bool {
	name := NameOf(box)
	return read(name).only(mTerms, mRemember|mSubscribe|mSignUp) && !cuesIn(name).has(cueOptional)
}
