package match

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"keyusher/scrub/internal/chars"
)

const (
	base64Marks = "+/-_=%"
	wrappedLine = 16 // the shortest line that a run may go on after
)

// radix is an encoding that spends a fixed number of bits on each character.
type radix struct {
	bits  int
	block int // characters after which bytes and characters line up again
	// value returns what a character stands for, or -1.
	value func(c byte) int
	marks string
}

var (
	base64Radix = radix{6, 4, base64Value, base64Marks}
	base32Radix = radix{5, 8, base32Value, "="}
	hexRadix    = radix{4, 2, hexValue, ":"}
)

func base64Value(c byte) int {
	switch {
	case chars.IsUpper(c):
		return int(c - 'A')
	case chars.IsLower(c):
		return int(c-'a') + 26
	case chars.IsDigit(c):
		return int(c-'0') + 52
	case c == '+' || c == '-':
		return 62
	case c == '/' || c == '_':
		return 63
	}
	return -1
}

func base32Value(c byte) int {
	switch {
	case chars.IsLetter(c):
		return int(c|0x20) - 'a'
	case c >= '2' && c <= '7':
		return int(c-'2') + 26
	}
	return -1
}

func hexValue(c byte) int {
	switch {
	case chars.IsDigit(c):
		return int(c - '0')
	case chars.IsHex(c):
		return int(c|0x20) - 'a' + 10
	}
	return -1
}

// leastBytes is the length of the shortest decoded text worth a scan.
func (s *scan) leastBytes() int { return max(s.shortest, 4) }

// throughBase64 decodes each run that could be base64 or base32, and scans it.
func (s *scan) throughBase64(hits []Hit, text string, depth int) []Hit {
	classes, least := &s.tables.Class, (s.leastBytes()*8+5)/6
	inRun := func(c byte) bool { return classes[c]&chars.Base64 != 0 }
	// Probing one byte in every few finds each run that is long enough.
	for at := least - 1; at < len(text) && s.work >= 0; at += least {
		if !inRun(text[at]) {
			continue
		}
		start, end := chars.SkipBack(text, at, inRun), chars.Skip(text, at, inRun)
		at = end
		if end-start < least {
			continue
		}
		var seen chars.Class
		for i := start + 1; i < end; i++ {
			seen |= classes[text[i]]
		}
		if seen&chars.Upper == 0 && (seen&chars.Lower == 0 || seen&chars.Digit == 0) {
			continue
		}
		for line := start; end-line >= wrappedLine; {
			line = chars.Skip(text[:min(len(text), end+wrappedLine)], end, chars.IsSpace)
			if next := chars.Skip(text, line, inRun); next > line {
				end = next
			}
		}
		at = end
		if seen&chars.Upper != 0 {
			hits = s.throughRadix(hits, text, start, end, &base64Radix, depth)
		}
		if seen&(chars.Upper|chars.Lower) != chars.Upper|chars.Lower || end-start >= 2*wrappedLine {
			hits = s.throughBase32(hits, text[:end], start, depth)
		}
	}
	return hits
}

func (s *scan) throughBase32(hits []Hit, text string, at, depth int) []Hit {
	for ; at < len(text); at++ {
		start := at
		var seen chars.Class
		for ; at < len(text) && (base32Value(text[at]) >= 0 || chars.IsSpace(text[at])); at++ {
			if seen |= s.tables.Class[text[at]]; seen&(chars.Upper|chars.Lower) == chars.Upper|chars.Lower {
				at--
				break
			}
		}
		if (at-start)*base32Radix.bits >= s.leastBytes()*8 {
			hits = s.throughRadix(hits, text, start, at+min(1, len(text)-at), &base32Radix, depth)
		}
	}
	return hits
}

// digitsOf calls visit with the position and value of each digit in text[start:end].
func (r *radix) digitsOf(text string, start, end int, visit func(at, value int)) {
	for at := start; at < end; at++ {
		if r.bits == 4 && at+1 < end && text[at] == '0' && text[at+1]|0x20 == 'x' {
			continue
		}
		if value := r.value(text[at]); value >= 0 {
			visit(at, value)
		}
	}
}

// unpack appends the bytes that digits stand for.
func (r *radix) unpack(out, digits []byte) []byte {
	var register uint
	held := 0
	for _, value := range digits {
		register, held = register<<r.bits|uint(value), held+r.bits
		if held >= 8 {
			held -= 8
			out = append(out, byte(register>>held))
		}
	}
	return out
}

// throughRadix scans what a run decodes to, from each place in a block:
// nothing says where the encoded part of the run begins.
func (s *scan) throughRadix(hits []Hit, text string, start, end int, r *radix, depth int) []Hit {
	var digitRoom, byteRoom [128]byte
	digits := digitRoom[:0]
	r.digitsOf(text, start, end, func(_, value int) { digits = append(digits, byte(value)) })
	var places []int
	decoded := byteRoom[:0]
	for offset := 0; offset < r.block && (len(digits)-offset)*r.bits >= s.leastBytes()*8; offset++ {
		decoded = r.unpack(decoded[:0], digits[offset:])
		found := s.inBytes(decoded, depth)
		if packed(decoded) || offset == 0 && r == &base64Radix && mayBeDeflated(decoded) {
			found = append(found, s.inPacked(decoded, depth)...)
		}
		for _, h := range found {
			if places == nil {
				r.digitsOf(text, start, end, func(at, _ int) { places = append(places, at) })
			}
			h.Start, h.End = places[offset+h.Start*8/r.bits], places[offset+(h.End*8-1)/r.bits]+1
			// Slashes are base64 too, but a name is not worth the rest of an address.
			if h.marks, h.exact, h.Everyday = r.marks, false, false; h.Label.Private() {
				h.marks = ""
			}
			hits = append(hits, h)
		}
	}
	return hits
}

// inBytes scans the stretches of decoded bytes that read as text.
func (s *scan) inBytes(data []byte, depth int) (hits []Hit) {
	s.work -= len(data) / 4
	// Noise has short streaks. Even a short secret in long data has text around it.
	enough := max(s.leastBytes(), min(len(data)/4, 14))
	start, streak, readable := 0, 0, false
	for at := 0; at <= len(data); at++ {
		switch {
		case at == len(data) || data[at] < ' ' && data[at] != 0 && data[at]-'\t' > '\r'-'\t':
			if readable {
				for _, h := range s.layer(string(data[start:at]), nil, depth) {
					h.Start, h.End = h.Start+start, h.End+start
					hits = append(hits, h)
				}
			}
			start, streak, readable = at+1, 0, false
		case data[at] == 0: // half of a UTF-16 unit
		case data[at] < utf8.RuneSelf:
			streak++
		default:
			if _, size := utf8.DecodeRune(data[at:]); size > 1 {
				streak, at = streak+size, at+size-1
			} else if data[at] < 0xa0 || at == 0 || data[at-1] >= utf8.RuneSelf { // else a letter in Latin-1
				streak = 0
			}
		}
		readable = readable || streak >= enough
	}
	return hits
}

// numberGap is the most that may stand between two numbers of a list, as in "', '".
const numberGap = 4

// throughNumbers scans what hex, and lists of decimal or binary bytes, decode
// to. Text in hex has a digit in nearly every pair, so digits lead the way.
func (s *scan) throughNumbers(hits []Hit, text string, depth int) []Hit {
	hexDone, listDone := 0, 0
	for at := 0; at < len(text) && s.work >= 0; at++ {
		if !chars.IsDigit(text[at]) {
			continue
		}
		if at >= hexDone {
			start := hexDone + chars.SkipBack(text[hexDone:], at-hexDone, chars.IsHex)
			var digits int
			if hexDone, digits = hexRun(text, start); digits >= 2*s.leastBytes() {
				hits = s.throughRadix(hits, text, start, hexDone, &hexRadix, depth)
			}
		}
		if at >= listDone {
			hits, listDone = s.throughList(hits, text, at, depth)
		}
		at = min(hexDone, listDone) - 1
	}
	return hits
}

func nextNumber(text string, end int) int {
	return chars.Skip(text[:min(len(text), end+numberGap)], end, func(c byte) bool { return !chars.IsAlnum(c) })
}

// hexRun returns the end of the hex digits at start, in groups of whole bytes, and their count.
func hexRun(text string, start int) (end, digits int) {
	for at := start; ; at = nextNumber(text, end) {
		if at+2 < len(text) && text[at] == '0' && text[at+1]|0x20 == 'x' && chars.IsHex(text[at+2]) {
			at += 2
		}
		stop := chars.Skip(text, at, chars.IsHex)
		if stop == at {
			return end, digits
		}
		if end, digits = stop, digits+stop-at; (stop-at)%2 != 0 {
			return end, digits
		}
	}
}

// throughList scans a list of character codes, and returns where it ends.
func (s *scan) throughList(hits []Hit, text string, at, depth int) ([]Hit, int) {
	var byteRoom [32]byte
	var placeRoom [32]int
	decoded, places := byteRoom[:0], placeRoom[:0]
	end := chars.Skip(text, at, chars.IsDigit)
	for stop := end; stop > at && stop-at <= 8; stop = chars.Skip(text, at, chars.IsDigit) {
		number, base := text[at:stop], 10
		if len(number) >= 7 && strings.Trim(number, "01") == "" {
			base = 2
		}
		code, _ := strconv.ParseInt(number, base, 32) // eight digits cannot fail
		switch signed := at >= 2 && text[at-1] == '-' && !chars.IsDigit(text[at-2]); {
		case signed && code <= 128:
			decoded = append(decoded, byte(-code))
		case code < 256:
			decoded = append(decoded, byte(code))
		default:
			decoded = utf8.AppendRune(decoded, rune(code))
		}
		for len(places) < len(decoded) {
			places = append(places, at)
		}
		end, at = stop, nextNumber(text, stop)
	}
	if len(decoded) >= s.leastBytes() && places[0] != places[len(places)-1] {
		for _, h := range s.inBytes(decoded, depth) {
			h.Start, h.End = places[h.Start], chars.Skip(text, places[h.End-1], chars.IsDigit)
			h.exact, h.Everyday = true, false
			hits = append(hits, h)
		}
	}
	return hits, end
}

// Base64Text returns what s decodes to, if that is text.
func Base64Text(s string) string {
	digits := make([]byte, 0, len(s))
	base64Radix.digitsOf(s, 0, len(s), func(_, value int) { digits = append(digits, byte(value)) })
	decoded := string(base64Radix.unpack(nil, digits))
	if !utf8.ValidString(decoded) || chars.Some(decoded, func(c byte) bool { return c < '\t' }) {
		return ""
	}
	return decoded
}
