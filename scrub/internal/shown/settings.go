package shown

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Settings and tables that are written out as text keep a value apart from its name.

var namedValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:name|key)["']? ?[:=>] ?["']?([\w./:-]+)["']?(?:</\w+>)?,?\s*["'<]?[a-z]*value$`)
})

// nameOfValue returns the name in a text that ends as `name: DB_PASSWORD, value` does, in any markup.
func nameOfValue(before string) string {
	if !strings.HasSuffix(before, "alue") {
		return ""
	}
	if found := namedValue().FindStringSubmatch(before); found != nil {
		return found[1]
	}
	return ""
}

// secretColumns masks the cells below a heading such as "host,user,password".
func (s *finder) secretColumns() {
	const longestHeading = 400
	at := 0
	for at < len(s.Text) {
		line, _, _ := strings.Cut(s.Text[at:], "\n")
		read := len(line) + 1
		if sign := strings.IndexAny(line, ",;|\t"); sign >= 0 && len(line) <= longestHeading && mayNameSecret(line) {
			read = max(read, s.table(at, line[sign]))
		}
		at += read
	}
}

func mayNameSecret(line string) bool {
	return slices.ContainsFunc([]string{"ass", "ASS", "pwd", "ecret", "ECRET", "oken", "OKEN", "key", "Key", "KEY"}, func(part string) bool { return strings.Contains(line, part) })
}

// table reads the lines that are parted as the one at a position is, and returns their length.
func (s *finder) table(start int, separator byte) (length int) {
	const mostWords = 3
	rows := csv.NewReader(strings.NewReader(s.Text[start:]))
	rows.Comma, rows.TrimLeadingSpace = rune(separator), separator != '\t'
	heading, _ := rows.Read()
	var columns []int
	for i, name := range heading {
		if len(strings.Fields(name)) > mostWords || strings.ContainsAny(name, "=({:") {
			return 0
		}
		if said := readLabel(name, true); said.firmness == named && said.cues&(cueSecret|cuePassword) != 0 {
			columns = append(columns, i)
		}
	}
	for len(columns) > 0 {
		length = int(rows.InputOffset())
		cells, err := rows.Read()
		if err != nil {
			break
		}
		row := s.Text[start+length : start+int(rows.InputOffset())]
		for _, i := range columns {
			cell := strings.TrimSpace(cells[i])
			if at := strings.LastIndex(row, strings.ReplaceAll(cell, `"`, `""`)); at >= 0 && passwordLike(cell) && !strings.Contains(cell, " ") {
				s.addPassword(start+length+at, start+length+at+len(cell)+strings.Count(cell, `"`))
			}
		}
	}
	return length
}
