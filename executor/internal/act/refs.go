package act

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
)

// A framework draws a new item into the elements of an old one. A ref names
// the item, so such an element gets a new ref and its old one goes stale.

// meaning is what an element stands for. Its texts are raw, and only ever compared with each other.
type meaning struct {
	name string
	// item is the first words of the row, card or list item that the element is or is in, and row all its text.
	item, row string
	href      string
}

// meanings holds each element's meaning in the last view that had it.
type meanings struct {
	byDoc  map[*chrome.Document]map[int32]meaning
	latest []meaning // of the last view alone
}

// renewRefs compares a snapshot with the views before it.
func (s *Actor) renewRefs(snap *chrome.Snapshot) {
	if !snap.Scripted || snap.Measures.Scene { // which cuts each text into its lines
		return
	}
	known := &s.meanings
	s.browser.Update(func() {
		maps.DeleteFunc(known.byDoc, func(doc *chrome.Document, _ map[int32]meaning) bool { return doc.Gone })
	})
	type change struct {
		node     *dom.Node
		was, now meaning
	}
	var changes []change
	var all []meaning
	rows := rowReader{}
	for n := range snap.Page.Root.All() {
		if n.Ref == 0 || n.Is(dom.Withheld|dom.Scrollable) || isKeySink(n) {
			continue
		}
		element, now := snap.Element(n), rows.meaningOf(n)
		if known.byDoc[element.Doc] == nil {
			known.byDoc[element.Doc] = map[int32]meaning{}
		}
		// A label that a field keeps is tied to its ref.
		if was, met := known.byDoc[element.Doc][element.ID]; met && was != now && !s.scrubber.KeepsLabel(n.Ref) {
			changes = append(changes, change{n, was, now})
		}
		known.byDoc[element.Doc][element.ID], all = now, append(all, now)
	}
	if len(changes) > 0 {
		before, after := censusOf(known.latest), censusOf(all)
		for _, c := range changes {
			element := snap.Element(c.node)
			if standsForAnother(c.was, c.now, before, after, element == s.lastUsed) {
				s.browser.Renew(element.Doc, c.node)
			}
		}
	}
	known.latest = all
}

// census counts a view's elements by meaning, and by name without its digits.
type census struct {
	meanings map[meaning]int
	patterns map[string]int
}

func censusOf(all []meaning) census {
	c := census{map[meaning]int{}, map[string]int{}}
	for _, m := range all {
		c.meanings[m]++
		c.patterns[withoutDigits(m.name)]++
	}
	return c
}

// standsForAnother tells another item from the same one in another state, such as a toggle, a counter or a row's status.
func standsForAnother(was, now meaning, before, after census, justUsed bool) bool {
	movedBetweenElements := func(m meaning) bool { return m.name+m.row != "" && before.meanings[m] == 1 && after.meanings[m] == 1 }
	switch {
	case was.href != "" && was.href == now.href:
		return false
	case movedBetweenElements(was) || movedBetweenElements(now):
		return true
	case was.item != now.item && was.item != "" && now.item != "" && (was.item != was.name || !justUsed):
		return true
	case was.name == now.name || justUsed:
		return false
	case was.href != now.href:
		return true
	case withoutDigits(was.name) == withoutDigits(now.name):
		return now.item == "" && after.patterns[withoutDigits(now.name)] > 1 && strings.ContainsFunc(now.name, unicode.IsLetter)
	}
	// "Delete a" and "Delete b" are one wording for two items. "Play" and "Pause" are not.
	wasWords, nowWords := strings.Fields(was.name), strings.Fields(now.name)
	return len(wasWords) > 1 && len(nowWords) > 1 && (wasWords[0] == nowWords[0] || wasWords[len(wasWords)-1] == nowWords[len(nowWords)-1])
}

func withoutDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, text)
}

// rowReader reads the meanings of one snapshot, and each row once.
type rowReader map[*dom.Node]meaning

const longestName, longestRow, mostRowLevels = 80, 400, 8

func (rows rowReader) meaningOf(n *dom.Node) (m meaning) {
	for around, level := n, 0; around != nil && level < mostRowLevels && m.item == ""; around, level = around.Parent, level+1 {
		m = rows.read(around)
	}
	if m.name = n.Attr("aria-label"); m.name == "" && !n.Is(dom.Editable|dom.Picture) {
		if m.name = n.VisibleText(longestName + 1); len(m.name) >= longestName {
			m.name = "" // a pane's text is no name
		}
	}
	if m.name == "" {
		m.name = n.Attr("title")
	}
	if href := n.Attr("href"); len(href) > 1 && !strings.HasPrefix(href, "javascript:") {
		m.href = href
	}
	return m
}

func (rows rowReader) read(n *dom.Node) meaning {
	m, done := rows[n]
	if done || !isRow(n) {
		return m
	}
	if m.row = n.VisibleText(longestRow + 1); len(m.row) < longestRow || n.Tag == "tr" || n.Tag == "article" {
		m.item = firstWords(n)
	}
	if m.item == "" {
		m.row = ""
	}
	rows[n] = m
	return m
}

// isRow reports whether an element is an item of a series, by its markup or by having a twin.
func isRow(n *dom.Node) bool {
	if n.Tag == "tr" || n.Tag == "li" || n.Tag == "article" || slices.Contains([]string{"row", "listitem", "option", "treeitem", "article"}, n.Attr("role")) {
		return true
	}
	if !n.Is(dom.Block|dom.Boxed) || n.Parent == nil || n.IsControl() || n.Tag == "td" || n.Tag == "th" {
		return false
	}
	const mostCompared = 8
	return slices.ContainsFunc(n.Parent.Children[:min(mostCompared, len(n.Parent.Children))], func(other *dom.Node) bool {
		return other != n && other.Like(n) && len(other.Children) == len(n.Children) && len(n.Children) > 1
	})
}

// firstWords returns the first text that could name an item: no button's, no entry, and no count or age.
func firstWords(n *dom.Node) string {
	if n.IsControl() || n.Is(dom.Editable) || n.Attr("role") == "button" || n.Attr("role") == "combobox" {
		return ""
	}
	text := ""
	for i, child := range n.Children {
		if !child.IsText() {
			text = firstWords(child)
		} else if text += child.Text; i+1 < len(n.Children) && n.Children[i+1].IsText() {
			continue
		} else if text = strings.TrimSpace(text); !child.Visible() || !couldName(text) {
			text = ""
		}
		if text != "" {
			break
		}
	}
	return text
}

func couldName(text string) bool {
	const shortestNumber = 4 // of an order or an invoice
	if len(text)-len(withoutDigits(text)) >= shortestNumber {
		return !strings.Contains(text, ":") // or it is a time
	}
	return strings.ContainsFunc(text, unicode.IsLetter) && !unicode.IsDigit(rune(text[0]))
}
