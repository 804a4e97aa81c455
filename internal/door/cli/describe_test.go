package cli

import (
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"keyusher/fault"
	"keyusher/internal/api"
)

func TestPageTextCannotAddALine(t *testing.T) {
	printed := func(text string) string {
		var all strings.Builder
		out := NewOutput(&all, &all)
		out.Finish("login", out.PrintReply(api.Login, api.Reply{
			Outcome: "rejected", Evidence: text, Said: text, URL: text, Title: text, Notes: []string{text},
			Tabs: []api.Tab{{URL: text, Title: text}}, Error: fault.New("rejected", text, text),
		}))
		return all.String()
	}
	breaks := func(text string) int {
		return len(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp) }))
	}
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\n", "\r", "\x1b[2K", "\u0085", "\u2028", "keyusher: login ok in 0.01s"}))
	rapid.Check(t, func(t *rapid.T) {
		text := "x" + strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		if got := printed(text); breaks(got) != breaks(printed("x")) {
			t.Fatalf("printed %q", got)
		}
	})
}
