package act

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"keyusher/dom"
)

// Dates, times and numbers as people write them.

// asFieldTakes rewrites a text into the one form that its field takes, if it can.
// The doubt is about which of a date's numbers is its month.
func asFieldTakes(field *dom.Node, text string) (value string, doubt bool) {
	kind := field.InputType()
	if kind == "number" || kind == "range" || kind == "" && field.Has("aria-valuenow") {
		return plainNumber(text), false
	}
	// The browser's fields show the month first. Dots are used only with the day first.
	days := []string{"2006-1-2", "2006/1/2", "2006.1.2", "1/2/2006", "2/1/2006", "1-2-2006", "2-1-2006", "2.1.2006", "1/2/06", "2/1/06",
		"January 2 2006", "Jan 2 2006", "2 January 2006", "2 Jan 2006", "2-Jan-2006", "20060102"}
	hours := []string{"15:04", "15:04:05", "3:04PM", "3:04:05PM", "3PM", "15.04", "3.04PM"}
	var layouts []string
	var form string
	switch kind {
	case "date":
		layouts, form = days, time.DateOnly
	case "time":
		layouts, form = hours, "15:04:05"
	case "month":
		layouts, form = []string{"2006-1", "2006/1", "1/2006", "1-2006", "1.2006", "January 2006", "Jan 2006"}, "2006-01"
	case "datetime-local":
		form = "2006-01-02T15:04:05"
		for _, day := range days {
			for _, hour := range hours {
				layouts = append(layouts, day+" "+hour)
			}
		}
	}
	if layouts == nil {
		return text, false
	}
	written := strings.ToUpper(text)
	for _, rule := range dateTidying() {
		written = rule.pattern.ReplaceAllString(written, rule.with)
	}
	for _, layout := range layouts {
		if read, err := time.Parse(layout, strings.TrimSpace(written)); err == nil {
			if value = read.Format(form); strings.HasSuffix(form, ":05") {
				value = strings.TrimSuffix(value, ":00")
			}
			return value, kind != "month" && (strings.HasPrefix(layout, "1/") || strings.HasPrefix(layout, "1-")) && read.Day() <= 12 && read.Day() != int(read.Month())
		}
	}
	return text, false
}

type rewriting struct {
	pattern *regexp.Regexp
	with    string
}

var dateTidying = sync.OnceValue(func() []rewriting {
	return []rewriting{
		{regexp.MustCompile(`^\s*(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.?`), ""},
		{regexp.MustCompile(`(\d)(?:ST|ND|RD|TH)\b`), "$1"},
		{regexp.MustCompile(`(\d)T(\d)`), "$1 $2"},
		{regexp.MustCompile(`\s*\b([AP])\.?M\b\.?`), "${1}M"},
		{regexp.MustCompile(`\bSEPT\b`), "SEP"},
		{regexp.MustCompile(`(?:,|\bOF\b|\bAT\b|\.\s|\s)+`), " "},
	}
})

var writtenNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:\+|(-))?\p{Sc}?\s*(?:(\d{1,3}(?:[, ]\d{3})+|\d*)(?:\.(\d+))?|(\d+),(\d{1,2}))\s*(?:%|\p{Sc}|px)?\s*$`)
})

// plainNumber drops a number's grouping and its sign of a unit.
func plainNumber(text string) string {
	parts := writtenNumber().FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3]+parts[4] == "" {
		return text
	}
	return strings.TrimSuffix(parts[1]+strings.NewReplacer(",", "", " ", "").Replace(parts[2]+parts[4])+"."+parts[3]+parts[5], ".")
}
