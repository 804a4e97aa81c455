package scrub

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

const base64Marks = "+/-_=%"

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
	case isUpper(c):
		return int(c - 'A')
	case isLower(c):
		return int(c-'a') + 26
	case isDigit(c):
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
	case isLetter(c):
		return int(c|0x20) - 'a'
	case c >= '2' && c <= '7':
		return int(c-'2') + 26
	}
	return -1
}

func hexValue(c byte) int {
	switch {
	case isDigit(c):
		return int(c - '0')
	case isHex(c):
		return int(c|0x20) - 'a' + 10
	}
	return -1
}

// leastBytes is the length of the shortest decoded text worth a scan.
func (s *scan) leastBytes() int { return max(s.shortest, 4) }

// throughBase64 decodes each run that could be base64 or base32, and scans it.
func (s *scan) throughBase64(hits []hit, text string, depth int) []hit {
	const wrappedLine = 16
	classes, least := &s.tables.class, (s.leastBytes()*8+5)/6
	inRun := func(c byte) bool { return classes[c]&^other != 0 }
	// Probing one byte in every few finds each run that is long enough.
	for at := least - 1; at < len(text) && s.work >= 0; at += least {
		if !inRun(text[at]) {
			continue
		}
		start, end := skipBack(text, at, inRun), skip(text, at, inRun)
		at = end
		if end-start < least {
			continue
		}
		var seen class
		for i := start + 1; i < end; i++ {
			seen |= classes[text[i]]
		}
		if seen&upper == 0 && (seen&lower == 0 || seen&digit == 0) {
			continue
		}
		for line := start; end-line >= wrappedLine; {
			line = skip(text[:min(len(text), end+wrappedLine)], end, isSpace)
			if next := skip(text, line, inRun); next > line {
				end = next
			}
		}
		at = end
		if seen&upper != 0 {
			hits = s.throughRadix(hits, text, start, end, &base64Radix, depth)
		}
		if seen&(upper|lower) != upper|lower || end-start >= 2*wrappedLine {
			hits = s.throughBase32(hits, text[:end], start, depth)
		}
	}
	return hits
}

func (s *scan) throughBase32(hits []hit, text string, at, depth int) []hit {
	for ; at < len(text); at++ {
		start := at
		var seen class
		for ; at < len(text) && (base32Value(text[at]) >= 0 || isSpace(text[at])); at++ {
			if seen |= s.tables.class[text[at]]; seen&(upper|lower) == upper|lower {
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
func (s *scan) throughRadix(hits []hit, text string, start, end int, r *radix, depth int) []hit {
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
			h.start, h.end = places[offset+h.start*8/r.bits], places[offset+(h.end*8-1)/r.bits]+1
			h.marks, h.fitted = r.marks, false
			hits = append(hits, h)
		}
	}
	return hits
}

// inBytes scans the stretches of decoded bytes that read as text.
func (s *scan) inBytes(data []byte, depth int) (hits []hit) {
	s.work -= len(data) / 4
	// Noise has short streaks. Even a short secret in long data has text around it.
	enough := max(s.leastBytes(), min(len(data)/4, 14))
	start, streak, readable := 0, 0, false
	for at := 0; at <= len(data); at++ {
		switch {
		case at == len(data) || data[at] < ' ' && data[at] != 0 && data[at]-'\t' > '\r'-'\t':
			if readable {
				for _, h := range s.layer(string(data[start:at]), nil, depth) {
					h.start, h.end = h.start+start, h.end+start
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
func (s *scan) throughNumbers(hits []hit, text string, depth int) []hit {
	hexDone, listDone := 0, 0
	for at := 0; at < len(text) && s.work >= 0; at++ {
		if !isDigit(text[at]) {
			continue
		}
		if at >= hexDone {
			start := hexDone + skipBack(text[hexDone:], at-hexDone, isHex)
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
	return skip(text[:min(len(text), end+numberGap)], end, func(c byte) bool { return !isAlnum(c) })
}

// hexRun returns the end of the hex digits at start, in groups of whole bytes, and their count.
func hexRun(text string, start int) (end, digits int) {
	for at := start; ; at = nextNumber(text, end) {
		if at+2 < len(text) && text[at] == '0' && text[at+1]|0x20 == 'x' && isHex(text[at+2]) {
			at += 2
		}
		stop := skip(text, at, isHex)
		if stop == at {
			return end, digits
		}
		if end, digits = stop, digits+stop-at; (stop-at)%2 != 0 {
			return end, digits
		}
	}
}

// throughList scans a list of character codes, and returns where it ends.
func (s *scan) throughList(hits []hit, text string, at, depth int) ([]hit, int) {
	var byteRoom [32]byte
	var placeRoom [32]int
	decoded, places := byteRoom[:0], placeRoom[:0]
	end := skip(text, at, isDigit)
	for stop := end; stop > at && stop-at <= 8; stop = skip(text, at, isDigit) {
		number, base := text[at:stop], 10
		if len(number) >= 7 && strings.Trim(number, "01") == "" {
			base = 2
		}
		code, _ := strconv.ParseInt(number, base, 32) // eight digits cannot fail
		switch signed := at >= 2 && text[at-1] == '-' && !isDigit(text[at-2]); {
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
			h.start, h.end, h.fitted = places[h.start], skip(text, places[h.end-1], isDigit), true
			hits = append(hits, h)
		}
	}
	return hits, end
}
