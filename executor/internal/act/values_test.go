package act

import (
	"testing"

	"keyusher/dom"
)

func TestValuesAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct {
		kind, written, want string
		doubt               bool
	}{
		{"date", "2031-04-09", "2031-04-09", false},
		{"date", "Wednesday, April 9th, 2031", "2031-04-09", false},
		{"date", "9 Sept. 2031", "2031-09-09", false},
		{"date", "9.4.2031", "2031-04-09", false},
		{"date", "04/09/2031", "2031-04-09", true},
		{"date", "25/12/2031", "2031-12-25", false},
		{"date", "31/02/2031", "31/02/2031", false},
		{"time", "12 a.m.", "00:00", false},
		{"time", "9:05:30", "09:05:30", false},
		{"month", "March 2031", "2031-03", false},
		{"datetime-local", "April 9, 2031 at 3pm", "2031-04-09T15:00", false},
		{"datetime-local", "2031-04-09T08:15", "2031-04-09T08:15", false},
		{"number", "$1,234.50", "1234.50", false},
		{"number", "-12,5", "-12.5", false},
		{"number", "1e3", "1e3", false},
		{"text", "1,234", "1,234", false},
	} {
		field := &dom.Node{Tag: "input", Attrs: []dom.Attr{{Name: "type", Value: c.kind}}}
		if got, doubt := asFieldTakes(field, c.written); got != c.want || doubt != c.doubt {
			t.Errorf("%s %q: got %q, doubt %v", c.kind, c.written, got, doubt)
		}
	}
}
