package scrub

import (
	"iter"
	"strconv"
	"strings"

	"keyusher/dom"
)

// item is a node of a view. Its strings are filled in by the scrubber alone;
// everything else that a view says comes from fixed words and numbers.
type item struct {
	node     *dom.Node // for text, the element that holds its start
	heading  *dom.Node // the last heading before it
	parent   *item
	children []*item
	fold     *fold // of a roleFold
	name     string
	value    string // of a field; the words of a text or a line
	hint     string // a field's placeholder
	href     string
	state    state
	role     role
	skipped  uint8 // the columns before a cell that others span
	manner   manner
	size     int32 // bytes of text in it and below it
	controls int32 // at it and below it
	bulky    bool  // it or something below it needs lines of its own
	inline   bool  // it takes one line with everything below it
	lines    bool  // its text keeps its line breaks
	signed   bool  // its content is a sign such as "+", and its name says what that means
	lent     bool  // its text names a field beside it
	unnamed  bool  // it is a field or a box that no label names
	absorbed bool  // its text is already the name of a field
}

type state uint32

const (
	checked state = 1 << iota
	mixed
	selected
	pressed
	expanded
	collapsed
	disabled
	dimmed
	readOnly
	required
	invalid
	current
	modal
	header
	ascending
	descending
	scrollable
	active
	external // a link that leaves the document's origin; not written as a state
)

var stateNames = [...]string{
	"checked", "checked=mixed", "selected", "pressed", "expanded", "expanded=false", "disabled", "dimmed", "readonly", "required",
	"invalid", "current", "modal", "header", "sort=ascending", "sort=descending", "scrollable", "active",
}

// states yields the item's states as the text view writes them.
func (it *item) states() iter.Seq[string] {
	return func(yield func(string) bool) {
		if level := it.level(); level > 0 && !yield("level="+strconv.Itoa(level)) {
			return
		}
		if kind := it.inputType(); kind != "" && !yield("type="+kind) {
			return
		}
		for bit := 0; it.state>>bit != 0 && bit < len(stateNames); bit++ {
			if it.state&(1<<bit) != 0 && !yield(stateNames[bit]) {
				return
			}
		}
	}
}

// level returns a heading's rank, or 0.
func (it *item) level() int {
	if it.role != roleHeading {
		return 0
	}
	for _, digit := range []string{it.node.Attr("aria-level"), strings.TrimPrefix(it.node.Tag, "h")} {
		if len(digit) == 1 && digit[0] >= '1' && digit[0] <= '6' {
			return int(digit[0] - '0')
		}
	}
	return 2
}

// inputType returns an input's type if its role does not say what it takes.
func (it *item) inputType() string {
	if !it.role.is(control) {
		return ""
	}
	switch kind := it.node.InputType(); kind {
	case "password", "file", "date", "datetime-local", "month", "week", "time", "color":
		return kind
	}
	return ""
}

func (it *item) ref() int32 {
	if it.role.is(words) {
		return 0
	}
	return it.node.Ref
}

func (it *item) actionable() bool { return it.role.is(control) || it.ref() != 0 }

// all yields the item and its descendants in order.
func (it *item) all() iter.Seq[*item] {
	return func(yield func(*item) bool) { it.each(yield) }
}

func (it *item) each(yield func(*item) bool) bool {
	children := it.children
	if it.fold != nil {
		children = it.unfold()
	} else if !yield(it) {
		return false
	}
	for _, child := range children {
		if !child.each(yield) {
			return false
		}
	}
	return true
}

// flatText returns all that the items say, as one line.
func flatText(items ...*item) string {
	if len(items) == 1 && len(items[0].children) == 0 && items[0].fold == nil && items[0].name == "" && !items[0].lines {
		return strings.TrimSpace(items[0].value)
	}
	var out strings.Builder
	for _, top := range items {
		for it := range top.all() {
			for _, text := range [...]string{it.name, it.value} {
				if text != "" && out.Len() > 0 {
					out.WriteByte(' ')
				}
				out.WriteString(text)
			}
		}
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

// within returns the item or its nearest ancestor that has the role, or nil.
func (it *item) within(r role) *item {
	for it != nil && it.role != r {
		it = it.parent
	}
	return it
}
