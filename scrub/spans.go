package scrub

import "strconv"

const widestSpan = 100

// covered holds, for each column of a table, the rows that a cell above still covers.
type covered []int

// place gives each cell of the next row the number of columns before it that other cells span.
func (c *covered) place(row *item, at func(cell *item, skipped int)) {
	column, written := 0, 0
	for _, cell := range row.children {
		for column < len(*c) && (*c)[column] > 0 {
			column++
		}
		at(cell, min(column-written, widestSpan))
		written = column + 1
		down := spanOf(cell, "rowspan")
		for range min(spanOf(cell, "colspan"), max(widestSpan-column, 1)) {
			if column++; down > 1 {
				*c = append(*c, make([]int, max(0, column-len(*c)))...)
				(*c)[column-1] = down
			}
		}
	}
	for column := range *c {
		(*c)[column]--
	}
}

// alignRows keeps the cells of a view's rows under their headings.
func alignRows(items []*item) {
	var above covered
	for _, row := range items {
		if row.role == roleRow {
			above.place(row, func(cell *item, skipped int) { cell.skipped = uint8(skipped) })
		}
	}
}

func spanOf(cell *item, attribute string) int {
	if !cell.node.Has(attribute) {
		return 1
	}
	span, _ := strconv.Atoi(cell.node.Attr(attribute))
	return max(span, 1)
}
