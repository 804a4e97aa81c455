package match

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/net/html"

	"keyusher/scrub/internal/chars"
)

// escapeReach is how much text on each side of an escape is decoded with it.
const escapeReach = 128

// escaping is a family of escapes that never disagree on what a text means.
type escaping struct {
	// starts holds the bytes that begin an escape.
	starts string
	// read decodes the escape at the start of text, and returns its length or 0.
	read func(out []byte, text string) ([]byte, int)
	// telling, if set, says whether an escape shows that the family is in use.
	telling func(text string, at int) bool
}

var (
	commonEscapes = escaping{starts: `%&\`, read: readCommon}
	escapings     = [...]escaping{
		commonEscapes,
		{starts: `\`, read: readCSS},
		{starts: `=`, read: readQuotedPrintable, telling: tellsQuotedPrintable},
		{starts: `U`, read: readCodePoint},
	}
)

// throughEscapes decodes the surroundings of each escape and scans them.
func (s *scan) throughEscapes(hits []Hit, text string, depth int) []Hit {
	for i := range escapings {
		e := &escapings[i]
		for done, at := 0, e.next(text, 0); at >= 0 && s.work >= 0; {
			start := done + chars.SkipBack(text[done:], max(0, at-done-escapeReach), chars.IsAlnum)
			end := at
			for ; at >= 0 && at < end+2*escapeReach; at = e.next(text, at+1) {
				end = at
			}
			done = chars.Skip(text, min(len(text), end+escapeReach), chars.IsAlnum)
			hits = append(hits, e.within(text[start:done], start, func(decoded string) []Hit { return s.layer(decoded, nil, depth) })...)
		}
	}
	return hits
}

// within runs a search on the decoded text, and places its hits in a larger
// text where this one starts at offset.
func (e *escaping) within(text string, offset int, search func(decoded string) []Hit) []Hit {
	decoded, _ := e.decode(text, false)
	if decoded == text {
		return nil
	}
	hits := search(decoded)
	if len(hits) == 0 {
		return nil
	}
	_, sources := e.decode(text, true)
	for i := range hits {
		h := &hits[i]
		last, length := int(sources[h.End-1]), 0
		if chars.OneOf(text[last], e.starts) {
			_, length = e.read(nil, text[last:])
		}
		h.Start, h.End, h.marks = offset+int(sources[h.Start]), offset+last+max(length, 1), h.marks+`%\`
	}
	return hits
}

// next returns the position of the first telling escape from at on, or -1.
func (e *escaping) next(text string, at int) int {
	var room [16]byte
	for ; at < len(text); at++ {
		found := strings.IndexAny(text[at:], e.starts)
		if found < 0 {
			break
		}
		at += found
		if e.telling != nil && !e.telling(text, at) {
			continue
		}
		if _, length := e.read(room[:0], text[at:]); length > 0 {
			return at
		}
	}
	return -1
}

// decode undoes one layer. If asked, it also returns where in text each
// decoded byte came from.
func (e *escaping) decode(text string, trace bool) (string, []int32) {
	out := make([]byte, 0, len(text))
	var sources []int32
	for at := 0; at < len(text); {
		length := 0
		if chars.OneOf(text[at], e.starts) {
			out, length = e.read(out, text[at:])
		}
		if length == 0 {
			if length = strings.IndexAny(text[at+1:], e.starts) + 1; length == 0 {
				length = len(text) - at
			}
			out = append(out, text[at:at+length]...)
			for i := 0; trace && i < length; i++ {
				sources = append(sources, int32(at+i))
			}
		}
		for trace && len(sources) < len(out) {
			sources = append(sources, int32(at))
		}
		at += length
	}
	return string(out), sources
}

// hexAt reads count hex digits at a position, or returns -1.
func hexAt(text string, at, count int) rune {
	if count == 0 || at+count > len(text) || !chars.Every(text[at:at+count], chars.IsHex) {
		return -1
	}
	value, err := strconv.ParseInt(text[at:at+count], 16, 32)
	if err != nil {
		return -1
	}
	return rune(value)
}

// readCommon also reads an escape that a line break, or the edge of a cell, has split.
func readCommon(out []byte, text string) ([]byte, int) {
	const reach = 16
	if decoded, length := readUnbroken(out, text); length > 0 && (text[0] != '&' || text[length-1] == ';') {
		return decoded, length
	}
	var joined [reach]byte
	var ends [reach]int
	count := 0
	for at := 0; at < min(len(text), 2*reach) && count < reach; at++ {
		if !chars.IsSpace(text[at]) {
			joined[count], ends[count] = text[at], at+1
			count++
		}
	}
	if ends[count-1] > count {
		if decoded, length := readUnbroken(out, string(joined[:count])); length > 0 {
			return decoded, ends[length-1]
		}
	}
	return readUnbroken(out, text)
}

func readUnbroken(out []byte, text string) ([]byte, int) {
	if len(text) < 2 {
		return out, 0
	}
	switch {
	case text[0] == '&':
		return readEntity(out, text)
	case text[1] == 'u':
		return readUTF16(out, text)
	case text[0] == '%':
		return readByte(out, text, 1)
	}
	switch c := text[1]; {
	case c == 'x' && hexAt(text, 2, 2) >= 0:
		return readByte(out, text, 2)
	case c == 'x':
		return readBraced(out, text)
	case c == 'U' && hexAt(text, 2, 8) >= 0:
		return utf8.AppendRune(out, hexAt(text, 2, 8)), 10
	case chars.OneOf(c, "nrt"):
		return append(out, '\n'), 2
	case !chars.IsAlnum(c) && c < utf8.RuneSelf:
		return append(out, c), 2
	case chars.IsDigit(c) && len(text) >= 4:
		if octal, err := strconv.ParseUint(text[1:4], 8, 8); err == nil {
			return append(out, byte(octal)), 4
		}
	}
	return out, 0
}

func readByte(out []byte, text string, at int) ([]byte, int) {
	if value := hexAt(text, at, 2); value >= 0 {
		return append(out, byte(value)), at + 2
	}
	return out, 0
}

// readUTF16 reads \u00e9 or %u00e9, or a surrogate pair of them.
func readUTF16(out []byte, text string) ([]byte, int) {
	unit := hexAt(text, 2, 4)
	if unit < 0 {
		return readBraced(out, text)
	}
	if utf16.IsSurrogate(unit) && strings.HasPrefix(text[6:], text[:2]) {
		if low := hexAt(text, 8, 4); low >= 0 {
			return utf8.AppendRune(out, utf16.DecodeRune(unit, low)), 12
		}
	}
	return utf8.AppendRune(out, unit), 6
}

// readBraced reads \u{e9} or \x{e9}.
func readBraced(out []byte, text string) ([]byte, int) {
	text = text[:min(len(text), 10)]
	if end := chars.Skip(text, 3, chars.IsHex); end > 3 && end < len(text) && text[2] == '{' && text[end] == '}' {
		return utf8.AppendRune(out, hexAt(text, 3, end-3)), end + 1
	}
	return out, 0
}

func readEntity(out []byte, text string) ([]byte, int) {
	const longestEntity = 33
	text = text[:min(len(text), longestEntity)]
	end := chars.Skip(text, 2, chars.IsAlnum)
	if end < len(text) && text[end] == ';' {
		end++
	} else if text[1] != '#' {
		return out, 0
	}
	if decoded := html.UnescapeString(text[:end]); decoded != text[:end] {
		return append(out, decoded...), end
	}
	return out, 0
}

func readCSS(out []byte, text string) ([]byte, int) {
	end := chars.Skip(text[:min(len(text), 7)], 1, chars.IsHex)
	r := hexAt(text, 1, end-1)
	if r < ' ' && r != '\n' && r != '\r' {
		return out, 0
	}
	if end < len(text) && text[end] == ' ' {
		end++
	}
	return utf8.AppendRune(out, r), end
}

func readQuotedPrintable(out []byte, text string) ([]byte, int) {
	if len(text) > 1 && chars.IsSpace(text[1]) {
		return out, chars.Skip(text[:min(len(text), 3)], 1, chars.IsSpace)
	}
	return readByte(out, text, 1)
}

// tellsQuotedPrintable passes over the likes of "?page=42" and "a = b".
func tellsQuotedPrintable(text string, at int) bool {
	if at > 0 && at+1 < len(text) && !chars.IsSpace(text[at-1]) && chars.IsSpace(text[at+1]) {
		return true
	}
	text = text[at:]
	value := hexAt(text, 1, 2)
	return value >= ' ' && (value >= 0xc0 || !chars.IsAlnum(byte(value)) && value < utf8.RuneSelf || len(text) > 3 && text[3] == '=')
}

// readCodePoint reads U+00E9.
func readCodePoint(out []byte, text string) ([]byte, int) {
	if end := chars.Skip(text[:min(len(text), 8)], 2, chars.IsHex); end >= 6 && text[1] == '+' {
		return utf8.AppendRune(out, hexAt(text, 2, end-2)), end
	}
	return out, 0
}

// Unescape undoes one layer of percent, entity and backslash escapes.
func Unescape(text string) string {
	decoded, _ := commonEscapes.decode(text, false)
	return decoded
}

// InUnescaped runs a search on what unescape makes of a text, and places its hits in the text.
func InUnescaped(text string, search func(decoded string) []Hit) []Hit {
	return commonEscapes.within(text, 0, search)
}
