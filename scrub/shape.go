package scrub

import (
	"cmp"
	"slices"
	"strings"

	"keyusher/dom"
	"keyusher/scrub/internal/chars"
)

// Lengths in bytes, after scrubbing.
const (
	longestName    = 400  // of content that becomes a name, and of any name
	longestHref    = 400  // of a link's target
	longestListing = 240  // of a list item or article that takes one line
	longestRow     = 2000 // of a row that takes one line
	longestText    = 6000 // of text on one line
)

// shape arranges an item's scrubbed subtree for reading: content becomes names,
// long text becomes several lines, and wrappers without meaning go. It appends
// what stands for the item to out.
func shape(out []*item, it *item) []*item {
	if it.fold != nil {
		return append(out, it)
	}
	if it.role.is(words) {
		return shapeText(out, it)
	}
	it.name, it.hint, it.href = clip(it.name, longestName), clip(it.hint, longestName), clip(it.href, longestHref)
	shapeChildren(it)
	it.children = withoutEchoes(it.children)
	if it.role.is(field) {
		shapeField(it)
	}
	for _, child := range it.children {
		child.parent = it
		it.size, it.controls, it.bulky = it.size+child.size, it.controls+child.controls, it.bulky || child.bulky
	}
	if it.takesCaption() {
		caption := flatText(it.children...)
		if it.name == "" {
			it.name = caption
		} else if !strings.Contains(strings.ToLower(it.name), strings.ToLower(caption)) && (it.signed || chars.Fold(caption).Symbols != "") {
			it.value = caption
		}
		it.children, it.size, it.bulky = nil, 0, false
	}
	switch it.role {
	case roleTable:
		alignRows(it.children)
	case roleRow:
		it.inline = !it.bulky && it.size <= longestRow
	case roleListItem, roleArticle, roleHeading, roleAlert, roleStatus, roleCell, roleCode:
		body := it.children
		if it.titled() {
			body = body[1:]
		}
		it.inline = it.controls <= 1 && it.size <= longestListing && !slices.ContainsFunc(body, needsLines)
	}
	const markup = 16
	it.size += int32(len(it.name) + len(it.value) + len(it.hint) + markup)
	it.bulky = it.bulky || it.role.is(apart)
	if it.actionable() {
		it.controls++
		return append(out, it)
	}
	if meaningless(it) {
		return append(out, contents(it)...)
	}
	return append(out, it)
}

// takesCaption reports whether an item's content becomes its name. A plain box
// with much in it is a card or a list, which keeps its lines.
func (it *item) takesCaption() bool {
	const mostParts = 4
	if it.role == roleGeneric && (it.bulky || len(it.children) > mostParts) {
		return false
	}
	return it.role.is(captioned) && it.controls == 0 && it.size <= longestName && len(it.children) > 0
}

// withoutEchoes drops each picture whose name only repeats the words beside it.
func withoutEchoes(items []*item) []*item {
	says := func(i int, name string) bool {
		return i >= 0 && i < len(items) && items[i].role != roleImage &&
			strings.EqualFold(cmp.Or(items[i].name, items[i].value), name)
	}
	kept := items[:0]
	for i, it := range items {
		icon := it.role == roleImage && it.name != "" && it.ref() == 0 && !hasChildren(it)
		if !icon || !says(i+1, it.name) && !says(len(kept)-1, it.name) {
			kept = append(kept, it)
		}
	}
	return kept
}

func hasChildren(it *item) bool { return len(it.children) > 0 }

func needsLines(it *item) bool { return it.bulky || hasChildren(it) }

// titled reports whether the item is an entry of a list or feed that starts with its heading.
func (it *item) titled() bool {
	if it.role != roleListItem && it.role != roleArticle || len(it.children) < 2 {
		return false
	}
	title := it.children[0]
	return title.role == roleHeading && (title.inline || !hasChildren(title))
}

func shapeChildren(it *item) {
	shaped := it.children[:0]
	if len(it.children) > 1 { // one child may become several, and overwrite the next
		shaped = make([]*item, 0, len(it.children))
	}
	for _, child := range it.children {
		shaped = shape(shaped, child)
	}
	it.children = shaped
}

// meaningless reports whether an item that cannot be acted on adds nothing to its content.
func meaningless(it *item) bool {
	switch {
	case it.role == roleCell:
		return false // an empty one keeps the columns in line
	case it.role == roleRow:
		// Old sites lay their pages out with tables.
		return it.controls == 0 && !slices.ContainsFunc(it.children, hasChildren) || !it.inline && !hasHeader(it.parent)
	case it.role == roleTable:
		return !slices.ContainsFunc(it.children, func(child *item) bool { return child.role == roleRow })
	case it.node.Is(dom.Picture), it.state&(checked|selected|disabled|dimmed) != 0 && hasChildren(it):
		return false
	case len(it.children) == 0:
		return it.value == "" && (it.name == "" || it.role.is(wrapper))
	case it.name != "":
		return false
	}
	return it.role == roleImage || it.role.is(wrapper) && len(it.children) == 1 && (it.role != roleListItem || it.controls > 0)
}

func hasHeader(table *item) bool {
	return slices.ContainsFunc(table.children[:min(2, len(table.children))], func(row *item) bool { return row.state&header != 0 })
}

func contents(it *item) (items []*item) {
	if it.role != roleRow {
		return it.children
	}
	for _, cell := range it.children {
		if cell.role == roleCell && !cell.actionable() {
			items = append(items, cell.children...)
		} else {
			items = append(items, cell)
		}
	}
	return items
}

func shapeText(out []*item, it *item) []*item {
	if it.absorbed || strings.TrimSpace(it.value) == "" {
		return out
	}
	it.value = it.manner.mark(it.value)
	if it.lines {
		it.value = strings.TrimRight(it.value, " \t\n")
		blank := len(it.value) - len(strings.TrimLeft(it.value, " \t\n"))
		if it.value = it.value[strings.LastIndexByte(it.value[:blank], '\n')+1:]; strings.Contains(it.value, "\n") {
			return appendLines(out, it, roleLine)
		}
		if it.lines = false; !strings.HasPrefix(it.value, "  ") { // one space indents nothing
			it.value = strings.TrimPrefix(it.value, " ")
		}
	}
	if len(it.value) > longestText {
		return appendLines(out, it, roleText)
	}
	it.size = int32(len(it.value))
	return append(out, it)
}

// appendLines adds an item for each line of a value, and for each part of a very long one.
func appendLines(out []*item, from *item, r role) []*item {
	for line := range strings.SplitSeq(from.value, "\n") {
		for more := true; more; more = line != "" {
			part := &item{node: from.node, role: r, bulky: true}
			part.value, line = cut(line, longestText)
			part.size = int32(len(part.value))
			out = append(out, part)
		}
	}
	return out
}

func shapeField(it *item) {
	switch {
	case len(it.value) > longestText || strings.Contains(it.value, "\n"):
		it.children, it.value = appendLines(nil, it, roleLine), ""
	case it.node.Tag == "select" && it.value == "":
		it.value = it.chosenOptions()
	case len(it.children) == 1 && it.children[0].role == roleText:
		it.children, it.value = nil, it.children[0].value
	}
}

func (it *item) chosenOptions() string {
	var chosen []string
	for _, option := range it.children {
		if option.state&selected != 0 {
			chosen = append(chosen, option.name)
		}
	}
	return clip(strings.Join(chosen, ", "), longestName)
}

// liftModals moves modal dialogs to the top: they come last in most pages,
// where a bounded view would not reach them, and nothing else can be used.
func liftModals(root *item) {
	var modals []*item
	var lift func(it *item)
	lift = func(it *item) {
		it.children = slices.DeleteFunc(it.children, func(child *item) bool {
			if child.state&modal != 0 {
				modals, child.parent = append(modals, child), root
			} else if child.bulky {
				lift(child)
			}
			return child.state&modal != 0
		})
	}
	lift(root)
	slices.Reverse(modals) // the last one opened is on top
	root.children = append(modals, root.children...)
}
