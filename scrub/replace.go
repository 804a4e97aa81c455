package scrub

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
)

// replace returns text[start:end] with a label for each of the settled hits
// that reaches into it. No other label survives in it.
func replace(text string, start, end int, hits []match.Hit, tag func(Label) string) string {
	if len(hits) == 0 {
		return disarm(text[start:end])
	}
	var out strings.Builder
	for _, h := range hits {
		out.WriteString(disarm(text[start:max(start, h.Start)]))
		out.WriteString(tag(h.Label))
		start = min(end, h.End)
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
			if next := chars.Skip(text, i+1, func(c byte) bool { return chars.IsSpace(c) || c == '/' }); next < len(text) && (text[next]|0x20 == 's' || text[next] >= utf8.RuneSelf) {
				return true
			}
		case '=':
			if before := chars.SkipBack(text, i, chars.IsSpace); before > 0 && text[before-1]|0x20 == 'f' {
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
	if open := strings.LastIndex(text[:min(len(text), at+len(match.LabelOpen)-1)], match.LabelOpen); open >= 0 {
		at = max(at, open+strings.Index(text[open:], match.LabelClose)+len(match.LabelClose))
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
