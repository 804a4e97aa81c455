package replay

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"os"
	"strings"
)

//go:embed report.html
var reportTemplate string

// isReport reports whether a file starts as every report does.
func isReport(path string) bool {
	signature, _, _ := strings.Cut(reportTemplate, "{{")
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	start := make([]byte, len(signature))
	_, err = io.ReadFull(f, start)
	return err == nil && string(start) == signature
}

// Checked counts the pages that were compared with an expected result.
func (s *summary) Checked() int { return s.Matched + s.Differed }

// Share is the percentage of the checked pages that matched. It rounds down,
// so that a run with a miss never shows 100.
func (s *summary) Share() string {
	return fmt.Sprintf("%.1f", float64(1000*s.Matched/max(1, s.Checked()))/10)
}

// MissesThat counts the misses of one class.
func (s *summary) MissesThat(class string) (count int) {
	for _, miss := range s.Misses {
		if miss.Class() == class {
			count++
		}
	}
	return count
}

// Class says what a miss would have done to a real login.
func (r *result) Class() string {
	switch {
	case r.traced != nil:
		return "other moves"
	case r.Differences[0].Key == "kind":
		return "wrong kind"
	case r.Differences[0].Key != "login":
		return "wrong fields"
	case r.Login:
		return "false fill"
	}
	return "missed login"
}

func writeReport(name string, sum *summary) error {
	// A drawing goes into a sandboxed frame as escaped text, never as markup of the report.
	page, err := template.New("report").Funcs(template.FuncMap{
		"srcdoc": func(drawing string) template.HTMLAttr {
			return template.HTMLAttr(`srcdoc="` + template.HTMLEscapeString(drawing) + `"`)
		},
		"lines": func(lines []string) string { return strings.Join(lines, "\n") },
	}).Parse(reportTemplate)
	var report bytes.Buffer
	if err == nil {
		err = page.Execute(&report, sum)
	}
	if err != nil {
		return fmt.Errorf("drawing the report: %w", err)
	}
	return writeFile(name, report.Bytes())
}
