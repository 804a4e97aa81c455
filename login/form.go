package login

import (
	"slices"
	"strings"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/origin"
)

// The parts of a form, beside the fields that the detector names.

func originOf(form *formdetect.Form) origin.Origin { return form.Fields[0].Node.Owner().Origin }

func captionOf(form *formdetect.Form) string {
	if form.Submit == nil {
		return ""
	}
	return form.Submit.Caption(80)
}

// requiredBox returns a box that is marked as required.
func requiredBox(page *dom.Page, form *formdetect.Form) *dom.Node {
	for _, n := range inputs(form, "checkbox") {
		if n.Is(dom.Checked|dom.Disabled) || !n.Has("required") && n.Attr("aria-required") != "true" {
			continue
		}
		if box := faceOf(page, n); box != nil {
			return box
		}
	}
	return nil
}

// faceOf returns a box or radio button, or its label if a drawing stands for it. It is nil if neither shows.
func faceOf(page *dom.Page, input *dom.Node) *dom.Node {
	if input.Visible() {
		return input
	}
	if label := dom.NewIndex(page).LabelOf(input); label != nil && label.Visible() {
		return label
	}
	return nil
}

// consentBox returns an empty box that speaks of terms, in a form that gives no proof of needing it.
func consentBox(form *formdetect.Form) *dom.Node {
	if form.Submit != nil && (form.Submit.Is(dom.Disabled) || form.Submit.Attr("aria-disabled") == "true") {
		return nil // the button will tell
	}
	for _, n := range inputs(form, "checkbox") {
		if !n.Is(dom.Checked|dom.Hidden|dom.Disabled) && formdetect.AsksForConsent(n) {
			return n
		}
	}
	return nil
}

// sendsCopy reports whether a form posts, in place of its password field, a
// hidden one that a script fills. Such a script may gather keys, and show nothing of it.
func sendsCopy(form *formdetect.Form, password *dom.Node) bool {
	if form.Root == nil || !strings.EqualFold(form.Root.Attr("method"), "post") || password.Attr("name") != "" {
		return false
	}
	return slices.ContainsFunc(inputs(form, "hidden"), func(n *dom.Node) bool {
		name := strings.ToLower(n.Attr("name"))
		return !n.Is(dom.Filled) && !strings.Contains(name, "captcha") && !strings.HasSuffix(name, "-response")
	})
}

// PasswordField returns a form's password field, also one that is hidden or disabled for now.
func PasswordField(form *formdetect.Form) *dom.Node {
	if fields := inputs(form, "password"); len(fields) > 0 {
		return fields[0]
	}
	return nil
}

// choiceBefore returns the option that a field belongs to, as in "I have a
// password:", unless it is chosen already.
func choiceBefore(form *formdetect.Form, field *dom.Node) (choice *dom.Node) {
	for n := range form.Root.All() {
		if n == field {
			break
		}
		if n.Tag == "input" {
			choice = n
		}
	}
	if choice == nil || choice.InputType() != "radio" || !choice.Visible() || choice.Is(dom.Checked) {
		return nil
	}
	return choice
}

// partlyConcealed reports whether a field or button of a form is drawn, but out of sight.
func partlyConcealed(form *formdetect.Form) bool {
	for n := range form.Root.All() {
		if (n.IsTextField() || n.IsButton()) && n.Is(dom.Concealed) {
			return true
		}
	}
	return false
}

func holdsUnseenCode(form *formdetect.Form) bool {
	for n := range form.Root.All() {
		if n.Attr("autocomplete") == "one-time-code" && !n.Visible() {
			return true
		}
	}
	return false
}

func inputs(form *formdetect.Form, kind string) (found []*dom.Node) {
	if form.Root == nil {
		return nil
	}
	for n := range form.Root.All() {
		if n.InputType() == kind {
			found = append(found, n)
		}
	}
	return found
}

// invalidField returns the first field that the page or the browser finds fault with.
func invalidField(form *formdetect.Form) *dom.Node {
	for _, f := range form.Fields {
		if f.Node.Attr("aria-invalid") == "true" || f.Node.Is(dom.Invalid) {
			return f.Node
		}
	}
	return nil
}

func marksInvalid(form *formdetect.Form) bool {
	return slices.ContainsFunc(form.Fields, func(f formdetect.Field) bool {
		return f.Node.Attr("aria-invalid") == "true" && f.Node.Is(dom.Ours)
	})
}

// LockingBox returns the one box that a form's disabled button may be waiting for.
func LockingBox(form *formdetect.Form) *dom.Node {
	boxes := slices.DeleteFunc(inputs(form, "checkbox"), func(n *dom.Node) bool {
		return !n.Visible() || n.Is(dom.Checked) || n == form.Field(formdetect.RoleRemember)
	})
	if len(boxes) != 1 {
		return nil
	}
	return boxes[0]
}
