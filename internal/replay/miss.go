package replay

import (
	"fmt"
	"slices"

	"keyusher/dom"
)

// explainMiss says what the signals of a form cannot: that an expected input is
// not what was meant, and why no form was found at all.
func (l loaded) explainMiss(want expectation, got choice) (notes []string) {
	for _, role := range want.roles(got) {
		if note := l.whyUnfit(role.want.value); note != "" {
			notes = append(notes, fmt.Sprintf("the expected %s, input %d, %s", role.name, *role.want.value, note))
		}
	}
	if got.Kind != noForm {
		return notes
	}
	has := func(test func(*dom.Node) bool) bool {
		return slices.ContainsFunc(l.inputs, func(n *dom.Node) bool { return n != nil && test(n) })
	}
	switch {
	case has(func(n *dom.Node) bool { return n.Is(dom.Masked) }):
		return append(notes, "no form was found: its masked field reads as something other than an account's password, such as a card's code")
	case has((*dom.Node).IsTextField):
		return append(notes, "no form was found: no field is masked, and none is named or labelled as a username, a password or a code")
	case l.page.Live:
		return append(notes, "no form was found: the page has no text field")
	}
	return append(notes, "no form was found: the page has no text field; if a script builds it, try --live")
}

func (l loaded) whyUnfit(number *int) string {
	switch {
	case number == nil:
	case *number < 0 || *number >= len(l.inputs):
		return fmt.Sprintf("does not exist: the page has %d inputs, counted from 0", len(l.inputs))
	case l.inputs[*number] == nil:
		return "was removed by a script"
	case !l.inputs[*number].IsTextField():
		return "is no text field, but " + describe(dom.NewIndex(l.page), l.inputs[*number])
	}
	return ""
}

// role is an input that was expected, and the one that was found.
type role struct {
	name  string
	want  optional[*int]
	found *int
}

func (e expectation) roles(got choice) []role {
	return []role{{"username", e.Username, got.Username}, {"password", e.Password, got.Password}}
}
