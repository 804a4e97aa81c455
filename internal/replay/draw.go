package replay

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"

	"keyusher/dom"
)

//go:embed drawing.css
var drawingStyle string

// maxExcerpt is how many elements around a field a drawing shows.
const maxExcerpt = 80

// draw renders the parts of a page around the expected and the found fields,
// with those outlined. It edits the page, which is of no further use.
func draw(l loaded, want expectation, got choice) string {
	var fields []*dom.Node
	outline := func(number *int, verdict, role string) {
		if number == nil || *number < 0 || *number >= len(l.inputs) || l.inputs[*number] == nil {
			return
		}
		fields = append(fields, l.inputs[*number])
		tag(l.inputs[*number], verdict, role+" "+strconv.Itoa(*number))
	}
	for _, role := range want.roles(got) {
		if role.want.given && numberText(role.want.value) == numberText(role.found) {
			outline(role.found, "agreed", role.name)
		} else {
			outline(role.want.value, "expected", role.name)
			outline(role.found, "found", role.name)
		}
	}
	for _, input := range l.inputs {
		if len(fields) == 0 && input != nil && input.IsTextField() && input.InputType() != "search" {
			fields = append(fields, input)
		}
	}
	root := &dom.Node{Tag: dom.DocumentTag}
	for _, field := range fields {
		reveal(field)
		if !slices.ContainsFunc(root.Children, func(shown *dom.Node) bool { return shown.Contains(field) }) {
			root.Children = append(root.Children, excerpt(field))
		}
	}
	var drawing strings.Builder
	if len(fields) == 0 || dom.Render(&drawing, &dom.Page{Root: root}) != nil {
		return ""
	}
	return drawing.String() + "<style>" + drawingStyle + "</style>"
}

// tag outlines a field and writes a caption after it.
func tag(field *dom.Node, verdict, caption string) {
	field.Attrs = append(field.Attrs, dom.Attr{Name: "data-replay-outline", Value: verdict})
	label := &dom.Node{Tag: "span", Parent: field.Parent, Attrs: []dom.Attr{{Name: "data-replay-caption", Value: verdict}}}
	label.Append(&dom.Node{Text: verdict + ": " + caption})
	field.Parent.Children = slices.Insert(field.Parent.Children, slices.Index(field.Parent.Children, field)+1, label)
}

// reveal shows a field that the page hides, with all that is hidden with it.
func reveal(field *dom.Node) {
	box := field
	for box.Parent != nil && box.Parent.Is(dom.Hidden) {
		box = box.Parent
	}
	for n := range box.All() {
		if n.InputType() != "hidden" {
			n.Flags &^= dom.Hidden
		}
	}
	field.Flags &^= dom.Hidden | dom.Concealed
}

// excerpt returns the largest small ancestor of a field.
func excerpt(field *dom.Node) *dom.Node {
	top := field.Parent
	for top.Parent != nil && top.Tag != "body" && isSmall(top.Parent) {
		top = top.Parent
	}
	top.Flags |= dom.Block
	return top
}

func isSmall(n *dom.Node) bool {
	elements := 0
	for inner := range n.All() {
		if inner.IsText() || inner.Tag == "option" {
			continue
		}
		if elements++; elements > maxExcerpt {
			return false
		}
	}
	return true
}
