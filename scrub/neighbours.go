package scrub

import (
	"cmp"
	"strings"

	"keyusher/dom"
	"keyusher/scrub/internal/match"
)

// nameByNeighbours names each field that no label names by the words beside it,
// as a person would. It copies scrubbed text, so a name shows nothing new.
func nameByNeighbours(parent *item) {
	for i, it := range parent.children {
		if nameByNeighbours(it); !it.unnamed {
			continue
		}
		sides := []*item{wordsBefore(parent, i)}
		if !it.role.is(field) && it.role != roleButton && i+1 < len(parent.children) {
			sides = []*item{parent.children[i+1], sides[0]} // a box stands before its words
		}
		for _, words := range sides {
			if words != nil && it.takeName(words) {
				break
			}
		}
	}
}

// wordsBefore returns what precedes a child: in its parent, or in the cell that names a form's row.
func wordsBefore(parent *item, i int) *item {
	if i > 0 {
		return parent.children[i-1]
	}
	if parent.role != roleCell {
		return nil
	}
	cells := parent.parent.children
	for at, cell := range cells[:len(cells)-1] {
		if cells[at+1] != parent || len(cell.children) != 1 {
			continue
		}
		if words := cell.children[0]; len(cells) == 2 || inLabel(words.node) || strings.HasSuffix(words.value, ":") {
			return words
		}
	}
	return nil
}

func (it *item) takeName(words *item) bool {
	const longestLabel, longestWords, mostWords = 120, 40, 4
	name := strings.TrimSpace(words.value)
	if words.role != roleText || words.absorbed || words.lent || !hasWords(name) || len(name) > longestLabel ||
		strings.ContainsAny(name, "\n") || strings.Contains(name, match.LabelOpen) || !near(words.node, it.node) {
		return false
	}
	hasPlaceholder := placeholderOf(it.node) != ""
	if !inLabel(words.node) && (!it.node.IsControl() && !it.role.isBox() || hasPlaceholder || len(name) > longestWords || strings.Count(name, " ") >= mostWords || strings.HasSuffix(name, ".")) {
		return false
	}
	if hasPlaceholder {
		it.hint = cmp.Or(it.hint, it.name)
	}
	it.name, words.lent = name, true
	words.absorbed = inLabel(words.node) && words.parent == it.parent
	return true
}

func inLabel(n *dom.Node) bool { return n.Tag == "label" || n.Parent != nil && n.Parent.Tag == "label" }

// near reports whether two elements meet within a few levels of each.
func near(a, b *dom.Node) bool {
	const mostLevels = 4
	for up := 0; a != nil && up < mostLevels; a, up = a.Parent, up+1 {
		for n, level := b, 0; n != nil && level < mostLevels; n, level = n.Parent, level+1 {
			if n == a {
				return true
			}
		}
	}
	return false
}
