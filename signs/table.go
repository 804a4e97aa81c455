package signs

import "keyusher/dom"

// longTable is the number of rows from which a table's words are only counted.
const longTable = 50

// holdsData tells a table of records from one that lays a page or a form out,
// by its first rows: records have headers or many rows, and no password field.
func holdsData(table *dom.Node) bool {
	rows, cells, headers, seen := 0, 0, 0, 0
	for n := range table.All() {
		switch {
		case n.Tag == "tr":
			rows++
		case n.Tag == "td":
			cells++
		case n.Tag == "th":
			headers++
		case n.Tag == "table" && n != table, n.Tag == "input" && n.Is(dom.Masked|dom.Withheld) && n.IsTextField():
			return false
		}
		if seen++; seen > 300 {
			break
		}
	}
	return headers >= 2 && cells > 0 || rows >= 2 && cells >= 3*rows || rows >= 4 && cells >= 2*rows-1
}

func visibleWords(n *dom.Node) (words int) {
	for _, child := range n.Children {
		if !child.IsText() {
			words += visibleWords(child)
		} else if !n.Is(dom.Hidden) {
			words += countWords(child.Text)
		}
	}
	return words
}
