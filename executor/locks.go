package executor

import (
	"context"
	"slices"

	"keyusher/dom"
	"keyusher/formdetect"
)

// The parts of a login form that hold no secret, and keep it from being sent.

// requiredBox returns a box without whose tick the browser will not send the form.
func requiredBox(form *formdetect.Form) *dom.Node {
	for _, n := range inputs(form, "checkbox") {
		if form.Root.Tag == "form" && n.Has("required") && n.Visible() && !n.Is(dom.Checked) {
			return n
		}
	}
	return nil
}

// unlock ticks the one box that a disabled button may be waiting for, and
// reports whether that enabled it. If not, the tick is taken back.
func (l *login) unlock(ctx context.Context, r *reading, form *formdetect.Form) bool {
	boxes := slices.DeleteFunc(inputs(form, "checkbox"), func(n *dom.Node) bool {
		return !n.Visible() || n.Is(dom.Checked) || n == form.Field(formdetect.RoleRemember)
	})
	if len(boxes) != 1 || l.click(ctx, r.element(boxes[0]), 1) != nil {
		return false
	}
	l.awaitReaction(ctx)
	if _, err := l.pointAt(ctx, r.element(form.Submit)); hindered(err, "disabled") {
		_ = l.click(ctx, r.element(boxes[0]), 1)
		return false
	}
	return true
}

// passwordField returns a form's password field, also one that is hidden or disabled for now.
func passwordField(form *formdetect.Form) *dom.Node {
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
