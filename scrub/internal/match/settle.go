package match

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"keyusher/scrub/internal/chars"
)

// Settle turns hits into stretches to replace: in order, apart, and each
// grown to the whole token around it.
func Settle(text string, seams []int, hits []Hit) []Hit {
	hits = withoutProbes(text, hits)
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(a.Start-b.Start, b.End-a.End, a.serial-b.serial) })
	hits = merge(text, hits)
	for i := range hits {
		floor, ceiling := 0, len(text)
		if i > 0 {
			floor = hits[i-1].End
		}
		if i+1 < len(hits) {
			ceiling = hits[i+1].Start
		}
		hits[i].widen(text, seams, floor, ceiling)
	}
	return merge(text, hits)
}

// withoutProbes drops each hit that starts or ends inside the hit of a secret
// learned before it. An agent can plant a token made of the words before a
// secret and a guess at its start, and watch whether the label grows over them.
func withoutProbes(text string, hits []Hit) []Hit {
	slices.SortFunc(hits, func(a, b Hit) int { return a.serial - b.serial })
	if len(hits) == 0 || hits[0].serial == hits[len(hits)-1].serial {
		return hits
	}
	inside := make([]bool, len(text)+1)
	kept, marked := hits[:0], 0
	for _, h := range hits {
		for ; marked < len(kept) && kept[marked].serial < h.serial; marked++ {
			for at := kept[marked].Start + 1; at < kept[marked].End && !kept[marked].Label.Private(); at++ {
				inside[at] = true
			}
		}
		if !inside[h.Start] && !inside[h.End] {
			kept = append(kept, h)
		}
	}
	return kept
}

func merge(text string, hits []Hit) []Hit {
	merged := hits[:0]
	for _, h := range hits {
		if len(merged) == 0 || !merged[len(merged)-1].touches(text, h) {
			merged = append(merged, h)
			continue
		}
		last := &merged[len(merged)-1]
		start, end := last.Start, max(last.End, h.End)
		switch {
		case h.Label.outranks(last.Label), h.Label == last.Label && h.whole && !last.whole:
			*last = h
		case h.Label == last.Label && h.whole == last.whole && !strings.Contains(last.marks, h.marks):
			last.marks += h.marks
		}
		last.Start, last.End = start, end
	}
	return merged
}

// touches reports whether next overlaps the hit, or goes on with the same secret.
func (h *Hit) touches(text string, next Hit) bool {
	const gap = 8
	if next.Start < h.End {
		return true
	}
	if next.Start == h.End {
		return !h.exact && !next.exact
	}
	return h.Label == next.Label && !h.whole && !next.whole && next.Start-h.End <= gap && !chars.Some(text[h.End:next.Start], chars.IsAlnum)
}

func (h *Hit) widen(text string, seams []int, floor, ceiling int) {
	if h.exact {
		return
	}
	belongs := func(r rune) bool {
		if r < utf8.RuneSelf && (chars.IsAlnum(byte(r)) || chars.OneOf(byte(r), h.marks)) || unicode.IsMark(r) {
			return true
		}
		return !h.whole && (chars.JoinsWord(r) || strings.ContainsRune("*•●∗", r))
	}
	// Text of the next element is no part of a secret that is already whole.
	stops := func(at int) bool { return h.whole && h.marks == "" && chars.IsSeam(seams, at) }
	for h.Start > floor && !stops(h.Start) {
		r, size := chars.LastRune(text[floor:h.Start])
		// Padding only ends a token: before one, = follows its name.
		if !belongs(r) || r == '=' && h.whole && h.marks != base85Marks {
			break
		}
		h.Start -= size
	}
	for h.End < ceiling && !stops(h.End) {
		r, size := chars.FirstRune(text[h.End:ceiling])
		if !belongs(r) {
			break
		}
		h.End += size
	}
}

// Exact is a hit on a whole secret whose ends are known.
func Exact(label Label, start, end int) Hit {
	return Hit{Start: start, End: end, Label: label, whole: true, exact: true}
}
