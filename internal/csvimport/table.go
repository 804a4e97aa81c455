package csvimport

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"keyusher/fault"
	"keyusher/internal/backend"
)

const (
	// MaxSize bounds an export. Ten thousand entries take about 2 MiB.
	MaxSize = 64 << 20
	maxRows = 200_000
	// maxPreamble is how many lines may stand above the header.
	maxPreamble = 50
	// escapedQuote carries a \" past the CSV reader. readText refuses a file that holds it.
	escapedQuote = "\x00"
)

type column int

const (
	colURL column = iota
	colPassword
	colUsername
	colTitle
	colTOTP
	colFields
	colType
	colGroup
	colArchived
	columnCount
)

// headings lists each column's names in the exports, as foldHeading leaves
// them. A file may have several, and a row's value is in the first that it fills.
var headings = [columnCount][]string{
	colURL:      {"url", "loginuri", "website", "loginurl", "urls", "uri", "webaddress"},
	colPassword: {"password", "loginpassword"},
	colUsername: {"username", "loginusername", "loginname", "login", "user", "email", "username2", "username3"},
	colTitle:    {"title", "name", "account"},
	colTOTP:     {"totp", "logintotp", "otpauth", "otpurl", "otpsecret", "otp", "onetimepassword"},
	colFields:   {"fields"},
	colType:     {"type"},
	colGroup:    {"group"},
	colArchived: {"archived", "archiveddate"},
}

// layout is what the header says about the rows.
type layout struct {
	separator rune
	// spaced is set when a space follows each separator.
	spaced bool
	// backslashed is set for KeePass 1.x, which writes \" and \\ in a cell.
	backslashed bool
	width       int
	places      [columnCount][]int
}

// row is one record, and the line of the file on which it starts.
type row struct {
	line  int
	cells []string
}

func (l layout) cell(r row, c column) string {
	for _, i := range l.places[c] {
		if i < len(r.cells) && strings.TrimSpace(r.cells[i]) != "" {
			return strings.ReplaceAll(r.cells[i], escapedQuote, `"`)
		}
	}
	return ""
}

// reaches reports whether a row is long enough for those of the columns that the file has.
func (l layout) reaches(r row, columns ...column) bool {
	return !slices.ContainsFunc(columns, func(c column) bool { return len(l.places[c]) > 0 && l.places[c][0] >= len(r.cells) })
}

func (l layout) reader(text string) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = l.separator, -1, l.spaced
	return r
}

// splitLine reads one line, in which an unquoted cell may hold a quote.
func (l layout) splitLine(line string) []string {
	r := l.reader(line)
	r.LazyQuotes = true
	cells, _ := r.Read()
	return cells
}

func readTable(in io.Reader) (layout, []row, error) {
	text, err := readText(in)
	if err != nil {
		return layout{}, nil, err
	}
	number, offset := 0, 0
	for line := range strings.Lines(text) {
		if number++; number > maxPreamble {
			break
		}
		offset += len(line)
		l, isHeader, err := readHeader(line, number)
		if err != nil {
			return l, nil, err
		}
		if isHeader {
			rows, err := l.readRows(text[offset:], number)
			return l, rows, err
		}
	}
	return layout{}, nil, badCSV("no header row names both a URL column and a password column",
		"export as CSV, not JSON or an archive, and keep the row of column names, such as name,url,username,password")
}

func readText(in io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(in, MaxSize+1))
	if err != nil {
		return "", badCSV(fmt.Sprintf("the file cannot be read: %v", err), "give the path of the exported CSV file")
	}
	if len(content) > MaxSize {
		return "", badCSV("the file is larger than 64 MiB", "split it, and keep the header row in each part")
	}
	text := string(bytes.TrimSuffix(backend.DecodeText(content), []byte("\x1a")))
	if first, _, _ := strings.Cut(text, "\n"); strings.Contains(strings.TrimRight(first, "\r"), "\r") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	number := 0
	for line := range strings.Lines(text) {
		// A guess at another encoding could store a wrong password.
		if number++; !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", badCSV(fmt.Sprintf("line %d is not UTF-8 text, or holds a zero byte", number),
				`export it again as CSV, or in a spreadsheet save it as "CSV UTF-8"`)
		}
	}
	return text, nil
}

func readHeader(line string, number int) (l layout, isHeader bool, err error) {
	for _, separator := range ",;\t|" {
		gaps := strings.Count(line, string(separator))
		l = layout{separator: separator, spaced: separator != '\t' && strings.Count(line, string(separator)+" ") >= max(gaps-1, 1)}
		names := l.splitLine(line)
		for i := range names {
			names[i] = foldHeading(names[i])
		}
		l.width, l.backslashed = len(names), slices.Contains(names, "account") && slices.Contains(names, "loginname")
		twice := ""
		for c, aliases := range headings {
			for _, alias := range aliases {
				i := slices.Index(names, alias)
				if i < 0 {
					continue
				}
				if len(l.places[c]) == 0 && slices.Contains(names[i+1:], alias) {
					twice = alias
				}
				l.places[c] = append(l.places[c], i)
			}
		}
		if len(l.places[colURL]) == 0 || len(l.places[colPassword]) == 0 {
			continue
		}
		if twice != "" {
			return l, false, badCSV(fmt.Sprintf("the header on line %d has two %s columns", number, twice), "delete or rename one of them")
		}
		return l, true, nil
	}
	return l, false, nil
}

func foldHeading(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// readRows returns the rows below the header that hold anything.
func (l layout) readRows(body string, headerLine int) (rows []row, err error) {
	if l.backslashed {
		body = strings.NewReplacer(`\\`, `\`, `\"`, escapedQuote).Replace(body)
	}
	r := l.reader(body)
	for {
		start := r.InputOffset()
		cells, err := r.Read()
		if err == io.EOF {
			return rows, nil
		}
		var line int
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			line = malformed.StartLine
			if !errors.Is(err, csv.ErrBareQuote) || malformed.Line != line {
				// Where this cell ends is unknown, and so is where each later row starts.
				return nil, badCSV(fmt.Sprintf("a quoted cell in the row on line %d does not end properly", headerLine+line),
					`close its quotes, and double each " inside them; or export the file again`)
			}
			cells = l.splitLine(body[start:r.InputOffset()])
		} else {
			line, _ = r.FieldPos(0)
		}
		if !isBlank(cells) {
			rows = append(rows, row{headerLine + line, cells})
		}
		if len(rows) > maxRows {
			return nil, badCSV("the file has more than 200,000 rows", "split it, and keep the header row in each part")
		}
	}
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

func badCSV(cause, fix string) error {
	return fault.New("bad_csv", "nothing was imported: "+cause, fix)
}
