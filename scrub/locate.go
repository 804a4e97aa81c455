package scrub

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"keyusher/dom"
	"keyusher/fault"
	"keyusher/scrub/internal/match"
)

// Match is an element that a target names.
type Match struct {
	Node *dom.Node
	Line Text // as the text view shows it, with a link's target
	// Name is the element's role and name alone, and Row the text of the row or list item around it.
	Name, Row Text
	// Labelled says that the element is or holds a labelled value.
	Labelled bool
}

func refName(ref int32) string { return "e" + strconv.Itoa(int(ref)) }

// RefText returns a ref as a view writes it.
func RefText(ref int32) Text { return Text{refName(ref)} }

var refSpellings = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\[?(?:@|(?:aria-)?ref\s*[=:]\s*)?["'@]?e(\d+)["']?\]?$|^[^\[]*(?:\[[^\]]*\] ?)*\[ref=e(\d+)\]:?$`)
})

// ParseRef reads a ref in any spelling: e7, @e7, ref=e7, [ref=e7], or a line
// of a view that ends in one.
func ParseRef(target string) (int32, bool) {
	found := refSpellings().FindStringSubmatch(strings.TrimSpace(target))
	if found == nil {
		return 0, false
	}
	ref, err := strconv.ParseInt(found[1]+found[2], 10, 32)
	return int32(ref), err == nil && ref > 0
}

// query is a target given by its words.
type query struct {
	text string
	role role // roleNone for any
}

// selectors holds the ways that agents wrap a name. Each gives a role, then the name.
var selectors = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`^(text|label|placeholder|name|title|alt)\s*=\s*["']?(.*?)["']?$`),
		regexp.MustCompile(`^(?:- )?(\w+) ["'](.*)["'](?: \[[^\]]*\])*:?$`),
		regexp.MustCompile(`^role=(\w+)\[name=["']?(.*?)["']?\]$`),
		regexp.MustCompile(`^(\w*):(?:has-text|text|text-is|contains)\(["']?(.*?)["']?\)$`),
		regexp.MustCompile(`^(?:page\.)?getBy(?:Role\(["'](\w+)["'],\s*\{\s*name:\s*|\w+\()["'](.*?)["'][^"']*\)$`),
		regexp.MustCompile(`^()["'](.*)["']$`),
	}
})

// queries returns the readings of a target, the literal one first.
func queries(target string) []query {
	target = strings.TrimSpace(target)
	readings := []query{{text: target}}
	for _, selector := range selectors() {
		if found := selector.FindStringSubmatch(target); found != nil {
			q := query{strings.ReplaceAll(found[2], `\"`, `"`), rolesByName()[found[1]]}
			if found[1] == "a" {
				q.role = roleLink
			}
			// Agents often take a link for a button.
			return append(readings, q, query{text: q.text})
		}
	}
	return readings
}

// nameKey folds a name for comparing, without the marks that follow labels.
func nameKey(name string) string { return strings.Trim(squeeze(name), ":*~") }

// How well an item fits a query, best first.
const (
	fitsControlExactly = iota
	fitsControl
	fitsText
	fitsPartOfControl
	fitsPartOfText
	fitsOption
	fitsNot
)

func (q query) fit(it *item, key string) int {
	switch native := it.role == roleOption && it.node.Tag == "option"; {
	case q.role != roleNone && it.role != q.role, native && nameKey(it.name) != key:
		return fitsNot
	case native:
		return fitsOption
	case it.actionable() && it.name == q.text:
		return fitsControlExactly
	}
	best := fitsNot
	for i, text := range [...]string{it.name, it.hint, it.value} {
		if text == "" || i == 2 && it.role.is(field) {
			continue
		}
		fit := fitsControl
		if name := nameKey(text); !strings.Contains(name, key) {
			continue
		} else if name != key {
			if fit = fitsPartOfControl; it.actionable() && !startsWord(text, key) {
				continue
			}
		}
		if !it.actionable() {
			fit++
		}
		best = min(best, fit)
	}
	return best
}

// startsWord reports whether a key stands in a name from the start of a word, and
// ends within no number: "Edit" is not in "Credit", nor "Order 1" in "Order 12".
func startsWord(name, key string) bool {
	whole, done, last := squeeze(name), 0, ' '
	midNumber := map[int]bool{}
	var starts []int
	for _, r := range name {
		midNumber[done] = unicode.IsDigit(last) && unicode.IsDigit(r)
		midWord := hasCase(last) && hasCase(r) && (unicode.IsUpper(last) || unicode.IsLower(r))
		if !midNumber[done] && !midWord {
			starts = append(starts, done)
		}
		done, last = done+len(squeeze(string(r))), r
	}
	return slices.ContainsFunc(starts, func(at int) bool { return strings.HasPrefix(whole[at:], key) && !midNumber[at+len(key)] })
}

// hasCase leaves out the scripts that put no space between their words.
func hasCase(r rune) bool { return unicode.IsUpper(r) || unicode.IsLower(r) }

func (v *View) locate(target string) []*item {
	if ref, ok := ParseRef(target); ok {
		for it := range v.root.all() {
			if it.ref() == ref {
				return []*item{it}
			}
		}
		return nil
	}
	for _, q := range queries(target) {
		var found []*item
		best, key := fitsOption, nameKey(q.text)
		if key == "" {
			key = squeeze(q.text)
		}
		for it := range v.root.all() {
			if fit := q.fit(it, key); key != "" && fit <= best {
				if fit < best {
					found, best = found[:0], fit
				}
				found = append(found, it)
			}
		}
		if len(found) > 0 {
			return narrow(found)
		}
	}
	if found := v.selected(target); found != nil {
		return narrow(found)
	}
	if place, inner, ok := strings.Cut(target, WithinMark); ok && !strings.Contains(inner, WithinMark) {
		return v.locateWithin(place, inner)
	}
	return nil
}

// narrow drops the matches that are surely not meant: wrappers of another match,
// those behind a modal dialog, disabled twins, and further links to the same place.
func narrow(found []*item) []*item {
	wrappers := map[*item]bool{}
	for _, it := range found {
		for around := it.parent; around != nil && around.role == roleGeneric; around = around.parent {
			wrappers[around] = wrappers[around] || it.role.is(control)
		}
	}
	found = slices.DeleteFunc(found, func(it *item) bool { return wrappers[it] })
	inModal := func(it *item) bool { dialog := it.within(roleDialog); return dialog != nil && dialog.state&modal != 0 }
	usable := func(it *item) bool { return it.state&disabled == 0 }
	for _, preferred := range []func(*item) bool{inModal, usable} {
		if slices.ContainsFunc(found, preferred) {
			found = slices.DeleteFunc(found, func(it *item) bool { return !preferred(it) })
		}
	}
	first := found[0]
	differs := func(it *item) bool { return it.href != first.href || it.node.Owner() != first.node.Owner() }
	if first.href != "" && first.href[0] != '#' && !strings.Contains(first.href, match.LabelOpen) && len(first.href) < longestHref &&
		!slices.ContainsFunc(found, differs) {
		// Any will do for a click, but only the one beside a box for a check.
		i := max(0, slices.IndexFunc(found, (*item).besideBox))
		return found[i : i+1]
	}
	return found
}

// besideBox reports whether the item's row, or else its parent, holds a box to tick.
func (it *item) besideBox() bool {
	const mostNodes = 200
	around, seen := cmp.Or(it.within(roleRow), it.parent), 0
	if around.parent == nil {
		return false
	}
	for n := range around.node.All() {
		if seen++; seen > mostNodes {
			break
		}
		if kind := n.InputType(); kind == "checkbox" || kind == "radio" {
			return true
		}
	}
	return false
}

// Locate returns the elements that a target names: a ref in any spelling, visible
// text, an accessible name, a placeholder or a selector, perhaps within a place. It matches scrubbed text
// only, and returns only the best kind of match: whole names before parts of
// names, and controls before plain text.
func (v *View) Locate(target string) []Match {
	const mostRows = 20
	found := v.locate(target)
	matches := make([]Match, len(found))
	for i, it := range found {
		matches[i] = Match{Node: it.node, Line: it.briefLine(), Name: it.roleAndName(), Labelled: it.labelled()}
		if row := cmp.Or(it.within(roleRow), it.within(roleListItem)); row != nil && row != it && i < mostRows {
			matches[i].Row = Text{clip(flatText(row), longestListing)}
		}
	}
	return matches
}

// Option returns the one option of a list that has the words, whole and in a row,
// in its scrubbed label; or nil.
func (v *View) Option(list *dom.Node, words string) (option *dom.Node) {
	spaced := func(text string) string {
		var parts []string
		for part := range strings.FieldsSeq(text) {
			if word := squeeze(strings.Trim(part, ",:;()/")); word != "" {
				parts = append(parts, word)
			}
		}
		return " " + strings.Join(parts, " ") + " "
	}
	want := spaced(words)
	if strings.TrimSpace(want) == "" {
		return nil
	}
	for it := range v.root.all() {
		if it.role != roleOption || it.node.Tag != "option" || !list.Contains(it.node) || !strings.Contains(spaced(flatText(it)), want) {
			continue
		}
		if option != nil {
			return nil
		}
		option = it.node
	}
	return option
}

// briefLine shows a link's target, which may be all that tells it from its namesakes.
func (it *item) briefLine() Text {
	return Text{clip(strings.TrimPrefix(string(textWriter{targets: true}.line(nil, it)), "- "), longestName+longestListing)}
}

// roleAndName leaves out what a field holds.
func (it *item) roleAndName() Text {
	name := cmp.Or(it.name, it.hint)
	if name == "" && !it.role.is(field) && len(it.children) <= 1 {
		name = flatText(it)
	}
	if name == "" {
		return Text{it.role.String()}
	}
	return Text{it.role.String() + " " + strconv.Quote(clip(name, longestName))}
}

func (it *item) labelled() bool {
	for part := range it.all() {
		if strings.Contains(part.value, match.LabelOpen) || !part.role.is(field) && strings.Contains(part.name, match.LabelOpen) {
			return true
		}
	}
	return false
}

// Suggest returns the lines of up to five controls whose names come close to a
// target that Locate did not find.
func (v *View) Suggest(target string) []Text {
	const most, leastLikeness = 5, 0.3
	readings := queries(target)
	want := letterPairs(readings[len(readings)-1].text)
	type candidate struct {
		item     *item
		likeness float64
	}
	var near []candidate
	for it := range v.root.all() {
		if !it.actionable() || it.name == "" {
			continue
		}
		pairs, shared := letterPairs(it.name), 0
		for _, pair := range pairs {
			if _, ok := slices.BinarySearch(want, pair); ok {
				shared++
			}
		}
		if likeness := float64(2*shared) / float64(len(want)+len(pairs)); likeness >= leastLikeness {
			near = append(near, candidate{it, likeness})
		}
	}
	slices.SortStableFunc(near, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	var lines []Text
	for _, c := range near[:min(most, len(near))] {
		lines = append(lines, c.item.briefLine())
	}
	return lines
}

// letterPairs returns the sorted set of a name's neighbouring bytes.
func letterPairs(name string) (pairs []string) {
	key := " " + nameKey(name) + " "
	for i := range len(key) - 1 {
		pairs = append(pairs, key[i:i+2])
	}
	slices.Sort(pairs)
	return slices.Compact(pairs)
}

// part returns the items that Options.Within names.
func (v *View) part(within string) ([]*item, error) {
	if within == "" {
		return v.root.children, nil
	}
	if _, isRef := ParseRef(within); !isRef {
		if items := v.region(within); items != nil {
			return items, nil
		}
		if items := v.selected(within); items != nil {
			return items, nil
		}
	}
	if found := v.locate(within); len(found) > 0 {
		return found[:1], nil
	}
	return nil, fault.New("not_found", "the page has no element, heading or region by that ref or name",
		"run `view` for current refs, or `view --find TEXT`")
}

// region finds a container by its name, its role or its caption, or the section
// under a heading. A whole name wins over part of one.
func (v *View) region(within string) []*item {
	for _, q := range queries(within) {
		key := nameKey(q.text)
		var partly []*item
		for it := range v.root.all() {
			if it == v.root || q.role != roleNone && it.role != q.role || it.role != roleHeading && (len(it.children) == 0 || it.inline) {
				continue
			}
			name := it.name
			if name == "" && (it.role == roleHeading || it.children[0].role == roleText && (it.role == roleTable || it.role == roleGroup)) {
				name = flatText(it.children[:min(1, len(it.children))]...)
			}
			if name = nameKey(name); name == key || it.role.String() == key {
				return section(it)
			}
			if partly == nil && key != "" && strings.Contains(name, key) {
				partly = section(it)
			}
		}
		if partly != nil {
			return partly
		}
	}
	return nil
}

// section returns a container, or a heading with all up to the next of its rank.
func section(it *item) []*item {
	if it.role != roleHeading {
		return []*item{it}
	}
	var items []*item
	for next := range unfolded(it.parent.children) {
		if items != nil && next.role == roleHeading && next.level() <= it.level() {
			break
		}
		if items != nil || next.role == roleHeading && sameNode(next.node, it.node) {
			items = append(items, next)
		}
	}
	return items
}
