package scrub

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// settle turns hits into stretches to replace: in order, apart, and each
// grown to the whole token around it.
func settle(text string, seams []int, hits []hit) []hit {
	hits = withoutProbes(text, hits)
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(a.start-b.start, b.end-a.end, a.serial-b.serial) })
	hits = merge(text, hits)
	for i := range hits {
		floor, ceiling := 0, len(text)
		if i > 0 {
			floor = hits[i-1].end
		}
		if i+1 < len(hits) {
			ceiling = hits[i+1].start
		}
		hits[i].widen(text, seams, floor, ceiling)
	}
	return merge(text, hits)
}

// withoutProbes drops each hit that starts or ends inside the hit of a secret
// learned before it. An agent can plant a token made of the words before a
// secret and a guess at its start, and watch whether the label grows over them.
func withoutProbes(text string, hits []hit) []hit {
	slices.SortFunc(hits, func(a, b hit) int { return a.serial - b.serial })
	if len(hits) == 0 || hits[0].serial == hits[len(hits)-1].serial {
		return hits
	}
	inside := make([]bool, len(text)+1)
	kept, marked := hits[:0], 0
	for _, h := range hits {
		for ; marked < len(kept) && kept[marked].serial < h.serial; marked++ {
			for at := kept[marked].start + 1; at < kept[marked].end && !kept[marked].label.private(); at++ {
				inside[at] = true
			}
		}
		if !inside[h.start] && !inside[h.end] {
			kept = append(kept, h)
		}
	}
	return kept
}

func merge(text string, hits []hit) []hit {
	merged := hits[:0]
	for _, h := range hits {
		if len(merged) == 0 || !merged[len(merged)-1].touches(text, h) {
			merged = append(merged, h)
			continue
		}
		last := &merged[len(merged)-1]
		start, end := last.start, max(last.end, h.end)
		switch {
		case h.label.outranks(last.label), h.label == last.label && h.whole && !last.whole:
			*last = h
		case h.label == last.label && h.whole == last.whole && !strings.Contains(last.marks, h.marks):
			last.marks += h.marks
		}
		last.start, last.end = start, end
	}
	return merged
}

// touches reports whether next overlaps the hit, or goes on with the same secret.
func (h *hit) touches(text string, next hit) bool {
	const gap = 8
	if next.start < h.end {
		return true
	}
	if next.start == h.end {
		return !h.fitted && !next.fitted
	}
	return h.label == next.label && !h.whole && !next.whole && next.start-h.end <= gap && !some(text[h.end:next.start], isAlnum)
}

func (h *hit) widen(text string, seams []int, floor, ceiling int) {
	if h.fitted {
		return
	}
	belongs := func(r rune) bool {
		if r < utf8.RuneSelf && (isAlnum(byte(r)) || oneOf(byte(r), h.marks)) || unicode.IsMark(r) {
			return true
		}
		return !h.whole && (joinsWord(r) || strings.ContainsRune("*•●∗", r))
	}
	// Text of the next element is no part of a secret that is already whole.
	stops := func(at int) bool { return h.whole && h.marks == "" && isSeam(seams, at) }
	for h.start > floor && !stops(h.start) {
		r, size := lastRune(text[floor:h.start])
		// Padding only ends a token: before one, = follows its name.
		if !belongs(r) || r == '=' && h.whole && h.marks != base85Marks {
			break
		}
		h.start -= size
	}
	for h.end < ceiling && !stops(h.end) {
		r, size := firstRune(text[h.end:ceiling])
		if !belongs(r) {
			break
		}
		h.end += size
	}
}

// replace returns text[start:end] with a label for each of the settled hits
// that reaches into it. No other label survives in it.
func replace(text string, start, end int, hits []hit, tag func(Label) string) string {
	if len(hits) == 0 {
		return disarm(text[start:end])
	}
	var out strings.Builder
	for _, h := range hits {
		out.WriteString(disarm(text[start:max(start, h.start)]))
		out.WriteString(tag(h.label))
		start = min(end, h.end)
	}
	out.WriteString(disarm(text[start:end]))
	return out.String()
}

// forgeries finds page text that could pass for a label, a ref or a result
// line. The group that matches is where a backslash spoils it.
var forgeries = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<()\s*/?\s*secret\b|\[\s*ref\s*()=|ref\s*()=\s*"?e\d+\b|keyusher():\s*\S+\s+(?:ok|failed)`)
})

func disarm(text string) string {
	if !mayForge(text) {
		return text
	}
	var out strings.Builder
	done := 0
	for _, found := range forgeries().FindAllStringSubmatchIndex(text, -1) {
		at := max(found[2], found[4], found[6], found[8])
		out.WriteString(text[done:at])
		out.WriteByte('\\')
		done = at
	}
	return out.String() + text[done:]
}

// mayForge spares nearly all text the regular expression.
func mayForge(text string) bool {
	for i := range len(text) {
		switch text[i] {
		case '<':
			if next := skip(text, i+1, func(c byte) bool { return isSpace(c) || c == '/' }); next < len(text) && (text[next]|0x20 == 's' || text[next] >= utf8.RuneSelf) {
				return true
			}
		case '=':
			if before := skipBack(text, i, isSpace); before > 0 && text[before-1]|0x20 == 'f' {
				return true
			}
		case ':':
			if i >= 3 && strings.EqualFold(text[i-3:i], "her") {
				return true
			}
		}
	}
	return false
}

// cut splits scrubbed text near limit bytes, at a space if one is close, and
// never inside a label or a character.
func cut(text string, limit int) (head, rest string) {
	if len(text) <= limit {
		return text, ""
	}
	at := limit
	if space := strings.LastIndexAny(text[:limit], " \n"); space > limit*3/4 {
		return text[:space], text[space+1:]
	}
	for at > 0 && !utf8.RuneStart(text[at]) {
		at--
	}
	if open := strings.LastIndex(text[:min(len(text), at+len(labelOpen)-1)], labelOpen); open >= 0 {
		at = max(at, open+strings.Index(text[open:], labelClose)+len(labelClose))
	}
	return text[:at], text[at:]
}

func clip(text string, limit int) string {
	head, rest := cut(text, limit)
	if rest != "" {
		return head + "…"
	}
	return head
}
