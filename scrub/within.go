package scrub

import (
	"slices"

	"keyusher/dom"
)

// WithinMark joins a place and an element in it to one target, as in "Pear >> Remove".
const WithinMark = " >> "

// locateWithin finds an element in a place: a region, a heading's section, or
// the row, card or group that some words stand in.
func (v *View) locateWithin(place, target string) (found []*item) {
	matches := v.locate(target)
	holders := map[*dom.Node][]*item{}
	for _, it := range matches {
		for n := it.node; n != nil; n = n.Parent {
			holders[n] = append(holders[n], it)
		}
	}
	const mostAnchors = 200 // words that stand so often name no place
	anchors, met := v.locate(place), map[*dom.Node]bool{}
	if len(anchors) > mostAnchors {
		return nil
	}
	for _, anchor := range anchors {
		n := anchor.node
		for holders[n] == nil && anchor.role != roleHeading && !isUnit(n, holders) {
			n = n.Parent
		}
		if !met[n] && n.Tag != "body" {
			found, met[n] = append(found, holders[n]...), true
		}
	}
	if found != nil {
		return found
	}
	// Something outside may have been a better fit, so the region is searched by itself.
	region := *v
	region.root = &item{node: v.root.node, children: v.region(place)}
	return region.locate(target)
}

// isUnit reports whether an element holds all that belongs to the words in it: by its
// role, or since one of its likes has a match beside words of its own.
func isUnit(n *dom.Node, holders map[*dom.Node][]*item) bool {
	if n.Parent == nil || n.Tag == "body" {
		return true
	}
	switch roleOf(n) {
	case roleRow, roleListItem, roleArticle, roleGroup, roleForm, roleDialog:
		return true
	case roleCell:
		return false
	}
	return slices.ContainsFunc(n.Parent.Children, func(other *dom.Node) bool {
		return holders[other] != nil && other.Like(n) && hasWordsBeside(other, holders[other][0].node)
	})
}

// hasWordsBeside leaves out those of buttons and labels, which name no item.
func hasWordsBeside(n, match *dom.Node) bool {
	if n == match || n.IsControl() || n.Tag == "label" {
		return false
	}
	return hasWords(n.Text) || slices.ContainsFunc(n.Children, func(child *dom.Node) bool { return hasWordsBeside(child, match) })
}
