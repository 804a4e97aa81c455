package formdetect

import (
	"slices"

	"keyusher/dom"
)

// Second guesses, for a caller that knows more than the page shows.

// AsCode returns a form of one field as a code form, if the field is
// marked as a code, or named for one and not for a password. Alone, such a page is a
// login by access token; after a password, it is a second factor.
func (f *Form) AsCode() *Form {
	field := f.Field(RolePassword)
	if lone := f.Fields[0].Node; f.Kind == FirstStep && len(f.Fields) == 1 && lone.Attr("autocomplete") == "one-time-code" && lone.InputType() != "email" {
		field = lone
	}
	if f.Kind == Login || field == nil || len(f.Fields[0].Part.Positions)+len(f.Fields[0].Part.Widths) > 0 {
		return nil
	}
	var said meaning
	for _, text := range describeExtra(field) {
		said |= read(text)
	}
	if !said.only(mCode|mOTP, mPassword) && field.Attr("autocomplete") != "one-time-code" {
		return nil
	}
	code := *f
	code.Kind, code.Fields = Code, []Field{{Node: field, Role: RoleCode, Caption: NameOf(field)}}
	return &code
}

// UnmarkedButton returns plain text after the form's fields that says to sign
// in or go on. Only a script's listener makes it a button, which no capture shows.
func (f *Form) UnmarkedButton() *dom.Node {
	const reach, mostClimbed = 4, 3
	n := f.Fields[len(f.Fields)-1].Node
	for climbed := 0; climbed < mostClimbed && n.Parent != nil; n, climbed = n.Parent, climbed+1 {
		after := n.Parent.Children[slices.Index(n.Parent.Children, n)+1:]
		for _, sibling := range after[:min(len(after), 2*reach)] {
			if sibling.IsText() || sibling.Tag == "a" || !sibling.Visible() || spare(sibling, reach) < 0 {
				continue
			}
			if caption := read(sibling.VisibleText(maxCaption)); caption.only(mLogin|mNext, ^(mLogin | mNext | mText)) {
				return sibling
			}
		}
	}
	return nil
}
