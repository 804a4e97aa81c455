package dom

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold prepares text for keyword matching: lower case, no accents or
// compatibility forms, and one space for each run of anything but letters and
// digits. Apostrophes vanish, so "Don’t" gives "dont".
func Fold(text string) string { return string(trimGaps(appendFold(nil, text, false))) }

// FoldName is Fold for ids, classes and addresses. It also splits camel case,
// and letters from digits: "txtUserName2" gives "txt user name 2".
func FoldName(name string) string { return string(trimGaps(appendFold(nil, name, true))) }

func trimGaps(folded []byte) []byte { return folded[1:max(1, len(folded)-1)] }

// appendFold appends folded text with a space at either end.
func appendFold(out []byte, text string, split bool) []byte {
	out = append(out, ' ')
	var previous byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(text[i:])
			out = appendDecomposed(out, r, text[i:i+size])
			i += size - 1
		case isLower(c) || isUpper(c) || isDigit(c):
			if split && startsWord(previous, text[i:]) || previous >= utf8.RuneSelf && endsUnspaced(out) {
				out = appendGap(out)
			}
			out = append(out, c|0x20) // digits have this bit already
		case c != '\'':
			out = appendGap(out)
		}
		previous = c
	}
	return appendGap(out)
}

func startsWord(previous byte, rest string) bool {
	switch c := rest[0]; {
	case isDigit(c):
		return isLower(previous) || isUpper(previous)
	case isDigit(previous):
		return true
	case isUpper(c):
		return isLower(previous) || isUpper(previous) && len(rest) > 1 && isLower(rest[1])
	}
	return false
}

func appendDecomposed(out []byte, r rune, encoded string) []byte {
	if r == utf8.RuneError || r == '´' {
		return out
	}
	parts := norm.NFKD.PropertiesString(encoded).Decomposition()
	if parts == nil {
		return appendRune(out, r)
	}
	for _, part := range string(parts) {
		out = appendRune(out, part)
	}
	return out
}

func appendRune(out []byte, r rune) []byte {
	switch r = unicode.ToLower(r); r {
	case 'ß':
		return append(out, "ss"...)
	case 'ı':
		r = 'i'
	case 'ł':
		r = 'l'
	case 'đ':
		r = 'd'
	case 'ø':
		r = 'o'
	case 'ς':
		r = 'σ'
	case 'ی', 'ى': // Persian and Arabic keyboards type these for each other
		r = 'ي'
	case 'ک':
		r = 'ك'
	case '’', '‘', 'ʼ', '\'', 'ـ', '\u00ad', '\u200b', '\u200d', '\u200e', '\u200f', '\ufeff':
		return out
	}
	switch {
	case unicode.IsLetter(r) || unicode.IsDigit(r):
		if last := out[len(out)-1]; unspaced(r) && last < utf8.RuneSelf || r < utf8.RuneSelf && endsUnspaced(out) {
			out = appendGap(out)
		}
	case !unicode.IsMark(r):
		return appendGap(out)
	case r < 0x900 || r >= 0xfe00: // accents and vowel points; marks from Devanagari on spell the word
		return out
	}
	return utf8.AppendRune(out, r)
}

// unspaced reports whether a letter's script puts no space around a word:
// Thai, Lao, Burmese, Khmer, Chinese, Japanese, and Korean with its particles.
func unspaced(r rune) bool {
	return r >= 0xe00 && r < 0x10a0 || r >= 0x1100 && r < 0x1200 || r >= 0x1780 && r < 0x1800 || r >= 0x2e80 && r < 0xd800
}

func endsUnspaced(out []byte) bool {
	r, _ := utf8.DecodeLastRune(out)
	return unspaced(r)
}

func appendGap(out []byte) []byte {
	if out[len(out)-1] == ' ' {
		return out
	}
	return append(out, ' ')
}

func isLower(c byte) bool { return c-'a' < 26 }
func isUpper(c byte) bool { return c-'A' < 26 }
func isDigit(c byte) bool { return c-'0' < 10 }
