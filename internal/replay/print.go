package replay

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"keyusher/formdetect"
)

type printer struct {
	options        Options
	stdout, stderr io.Writer
}

func (p printer) note(line string) {
	_, _ = fmt.Fprintln(p.stderr, line) // results do not depend on it
}

func (p printer) result(r *result) error {
	shown := *r
	if !p.options.Explain { // they may have been gathered for the report
		shown.Forms, shown.Entrances = nil, nil
		if r.traced != nil {
			shown.traced = &traced{Moves: r.traced.Moves, Ends: r.traced.Ends}
		}
	}
	if p.options.JSON {
		encoder := json.NewEncoder(p.stdout)
		encoder.SetEscapeHTML(false)
		if r.traced != nil {
			return encoder.Encode(tracedLine{r.File, shown.traced, r.Status, r.Differences})
		}
		return encoder.Encode(shown)
	}
	_, err := io.WriteString(p.stdout, strings.Join(shown.lines(), "\n")+"\n")
	return err
}

func (r *result) lines() []string {
	head := printable(r.File) + ": "
	if r.Error != nil {
		return []string{head + "FAILED (" + r.Error.Code + "): " + r.Error.Message, "  fix: " + r.Error.Fix}
	}
	if r.traced != nil {
		head += strings.Join(r.traced.Moves, ", ")
	} else {
		head += r.decision()
	}
	switch r.Status {
	case matches, updated:
		head += " [" + string(r.Status) + "]"
	case differs:
		head += " [DIFFERS]"
	}
	lines := []string{head}
	for _, d := range r.Differences {
		lines = append(lines, fmt.Sprintf("  %s: expected %s, found %s", d.Key, d.Expected, d.Found))
	}
	return append(lines, r.Explanation()...)
}

func (c choice) decision() string {
	switch {
	case c.Login:
		return fmt.Sprintf("%s, username %s, password %s", c.Kind, numberText(c.Username), numberText(c.Password))
	case c.Kind != noForm:
		return fmt.Sprintf("no login (a %s form)", c.Kind)
	}
	return "no login"
}

// Explanation lists the notes, and each form and way in with its signals, or each move with its rule.
func (r *result) Explanation() (lines []string) {
	if r.traced != nil {
		return r.traced.explanation()
	}
	for _, note := range r.Notes {
		lines = append(lines, "  note: "+note)
	}
	for i, f := range r.Forms {
		head := fmt.Sprintf("  form %d: %s, confidence %.2f", i+1, f.Kind, f.Confidence)
		if !f.Visible {
			head += ", hidden"
		}
		lines = append(lines, head)
		for _, each := range f.Fields {
			lines = append(lines, fmt.Sprintf("    %-12s input %s %s", each.Role, numberText(each.Input), each.Name))
		}
		if f.Submit != "" {
			lines = append(lines, fmt.Sprintf("    %-12s %s", "submit", f.Submit))
		}
		lines = appendReasons(lines, f.Reasons)
	}
	for _, e := range r.Entrances {
		head := "  way in: " + e.Name
		if e.Federated {
			head += ", through another provider"
		}
		lines = appendReasons(append(lines, head), e.Reasons)
	}
	return lines
}

func appendReasons(lines []string, reasons []formdetect.Reason) []string {
	for _, reason := range reasons {
		lines = append(lines, fmt.Sprintf("    %+6.2f %s", reason.Weight, reason.Signal))
	}
	return lines
}

// printable quotes text that could forge a line or drive a terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.Quote(text)
	}
	return text
}
