package match

import (
	"strings"

	"keyusher/scrub/internal/chars"
)

// elidedSymbols is how much of a secret's two ends, together, gives it away.
const elidedSymbols = 8

// elision returns the length of the stars or dots at the start of a text that
// stand for something left out.
func elision(text string) int {
	rest := strings.TrimLeft(text, "*.•●·∗…")
	if length := len(text) - len(rest); length > 1 || length == 1 && text[0] == '*' {
		return length
	}
	return 0
}

// findElided finds a secret whose middle the site has left out.
func (s *scan) findElided(hits []Hit, text string) []Hit {
	if len(s.elidable) == 0 {
		return hits
	}
	const reach = 40
	notSpace := func(c byte) bool { return !chars.IsSpace(c) }
	for _, mark := range []string{"*", "..", "•", "●", "∗", "…"} {
		for at := 0; ; {
			found := strings.Index(text[at:], mark)
			if found < 0 {
				break
			}
			start := at + found
			at = start + elision(text[start:])
			before, after := text[max(0, start-reach):start], text[at:min(len(text), at+reach)]
			before, after = before[chars.SkipBack(before, len(before), notSpace):], after[:chars.Skip(after, 0, notSpace)]
			if len(before)+len(after) < elidedSymbols {
				continue
			}
			left, right := chars.Fold(before).Symbols, chars.Fold(after).Symbols
			for _, n := range s.elidable {
				head, tail := overlap(left, n.symbols), overlap(n.symbols, right)
				if head+tail >= elidedSymbols && (head > 0 && tail > 0 || !chars.PlainWord(before+" "+after)) {
					hits = append(hits, Hit{Start: start, End: at, Label: n.label, marks: n.marks})
				}
			}
		}
	}
	return hits
}

// overlap returns the length of the longest end of a that is a start of b.
func overlap(a, b string) int {
	for length := min(len(a), len(b)); length > 0; length-- {
		if a[len(a)-length:] == b[:length] {
			return length
		}
	}
	return 0
}
