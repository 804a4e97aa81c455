package scrub

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"keyusher/fault"
)

var errNoTable = fault.New("not_found", "there is no table here to write as CSV", "run `view` for the page as text, or name the table with --within")

// csvWriter writes each table as records, with an empty line between tables.
type csvWriter struct{}

func (csvWriter) sheet(s sheet) []byte {
	var out bytes.Buffer
	for _, table := range tablesIn(nil, s.items) {
		if out.Len() > 0 {
			out.WriteByte('\n')
		}
		_ = csv.NewWriter(&out).WriteAll(records(table)) // memory takes everything
	}
	if s.more != "" {
		out.WriteString("# " + s.more + "\n")
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// item serves only to measure a page, for which the text is close enough.
func (csvWriter) item(out []byte, it *item, _ int) []byte { return textWriter{}.line(out, it) }

// tablesIn appends the innermost tables, and rows that were asked for alone.
func tablesIn(tables, items []*item) []*item {
	for _, it := range items {
		switch {
		case it.role == roleRow:
			return append(tables, &item{role: roleTable, children: items})
		case it.role == roleTable && slices.ContainsFunc(it.children, func(row *item) bool { return row.role == roleRow }):
			tables = append(tables, it)
		default:
			tables = tablesIn(tables, it.children)
		}
	}
	return tables
}

// records lays a table's cells out in a rectangle. A cell that spans rows or
// columns stands in the first of them.
func records(table *item) (rows [][]string) {
	var above covered
	width := 0
	for i, row := range table.children {
		if row.role != roleRow {
			if i > 0 || row.role != roleText { // the first is the caption
				rows = append(rows, []string{inert(cellText(row))})
			}
			continue
		}
		var record []string
		above.place(row, func(cell *item, skipped int) {
			record = append(append(record, make([]string, skipped)...), inert(cellText(cell)))
		})
		rows, width = append(rows, record), max(width, len(record))
	}
	for i, record := range rows {
		rows[i] = append(record, make([]string, max(0, min(width, widestSpan)-len(record)))...)
	}
	return rows
}

// cellText gives a field's value and a box's state, and not their names.
func cellText(cell *item) string {
	var parts []string
	for it := range cell.all() {
		switch {
		case it.role == roleOption && it.node.Tag == "option":
		case it.role.isBox():
			parts = append(parts, strconv.FormatBool(it.state&checked != 0))
		case it.role.is(field):
			parts = append(parts, it.value)
		default:
			parts = append(parts, it.name, it.value)
		}
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// formulaStarts finds where a spreadsheet could begin a formula: at the start of
// a cell, or after a semicolon, at which many split a line whatever its quotes.
var formulaStarts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|;)([ "]*[-=+@＝＋－＠])`) })

var signedNumbers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-+]?[\d.,]+%?$`) })

// inert puts an apostrophe before whatever could act as a formula.
func inert(cell string) string {
	if !strings.ContainsAny(cell, "-=+@＝＋－＠") || signedNumbers().MatchString(cell) {
		return cell
	}
	return formulaStarts().ReplaceAllString(cell, "$1'$2")
}
