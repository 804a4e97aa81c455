package scrub

import (
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Secrets are compared by their skeleton: letters and digits alone, without
// case, accents or compatibility forms. Each becomes a symbol of six bits, so
// the last ten of a text fit in one register.
const (
	symbolBits   = 6
	asciiSymbols = 36
	otherSymbols = 1<<symbolBits - 1 - asciiSymbols
)

// folding is what one character becomes.
type folding struct {
	text    string // with punctuation, without white space or invisible characters
	symbols string // one byte a letter or digit, never zero
}

// foldings is filled 256 characters at a time, as pages bring them up.
var foldings [(unicode.MaxRune + 1) >> 8]atomic.Pointer[[256]folding]

func foldRune(r rune) *folding {
	block := foldings[r>>8].Load()
	if block == nil {
		block = foldBlock(r &^ 0xff)
		foldings[r>>8].Store(block)
	}
	return &block[r&0xff]
}

func foldBlock(first rune) *[256]folding {
	var block [256]folding
	caseless := cases.Fold()
	for i := range block {
		if !unicode.IsGraphic(first + rune(i)) {
			continue
		}
		var text, symbols []byte
		// Upper case first, so that a dotless i equals the I that a site makes of it.
		for _, r := range norm.NFKD.String(caseless.String(strings.ToUpper(norm.NFKD.String(string(first + rune(i)))))) {
			switch {
			case unicode.IsSpace(r) || unicode.IsMark(r):
				continue
			case r < utf8.RuneSelf && isAlnum(byte(r)):
				symbols = append(symbols, asciiSymbol(byte(r)))
			case unicode.IsLetter(r) || unicode.IsNumber(r):
				symbols = append(symbols, byte(1+asciiSymbols+r%otherSymbols))
			}
			text = utf8.AppendRune(text, straighten(r))
		}
		block[i] = folding{string(text), string(symbols)}
	}
	return &block
}

// straighten undoes what typographic filters do to quotes and hyphens.
func straighten(r rune) rune {
	switch r {
	case '‘', '’':
		return '\''
	case '“', '”':
		return '"'
	case '‐', '–', '—':
		return '-'
	}
	return r
}

func asciiSymbol(c byte) byte {
	if isDigit(c) {
		return c - '0' + 27
	}
	return c&^0x20 - 'A' + 1
}

// fold returns the folded form of a whole text.
func fold(s string) folding {
	var text, symbols []byte
	for i := 0; i < len(s); {
		r, size := firstRune(s[i:])
		f := foldRune(r)
		text, symbols = append(text, f.text...), append(symbols, f.symbols...)
		i += size
	}
	return folding{string(text), string(symbols)}
}

// firstRune reads a byte that is not UTF-8 as Latin-1, which it mostly is.
func firstRune(s string) (rune, int) {
	r, size := utf8.DecodeRuneInString(s)
	if r == utf8.RuneError && size == 1 {
		r = rune(s[0])
	}
	return r, size
}

func lastRune(s string) (rune, int) {
	r, size := utf8.DecodeLastRuneInString(s)
	if r == utf8.RuneError && size == 1 {
		r = rune(s[len(s)-1])
	}
	return r, size
}

// joinsWord reports whether r continues a word. Scripts written without
// spaces never do, or no name could be a whole word in them.
func joinsWord(r rune) bool {
	return (r < 0xe00 || r >= 0x1e00 && r < 0x2000) && foldRune(r).symbols != ""
}

func isLower(c byte) bool  { return c-'a' < 26 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isHex(c byte) bool    { return isDigit(c) || (c|0x20)-'a' < 6 }
func isSpace(c byte) bool  { return c <= ' ' }

func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// skip returns the first position from i on whose byte fails the test.
func skip(s string, i int, test func(byte) bool) int {
	for i < len(s) && test(s[i]) {
		i++
	}
	return i
}

// skipBack returns the start of the bytes before i that pass the test.
func skipBack(s string, i int, test func(byte) bool) int {
	for i > 0 && test(s[i-1]) {
		i--
	}
	return i
}

func every(s string, test func(byte) bool) bool { return skip(s, 0, test) == len(s) }

func some(s string, test func(byte) bool) bool {
	for i := range len(s) {
		if test(s[i]) {
			return true
		}
	}
	return false
}

// class is a set of kinds of byte, for passes that must not branch on each.
type class uint8

const (
	lower class = 1 << iota
	upper
	digit
	joiner // the rest of the base64 alphabets
	other  // anything else but white space
)

type byteTables struct {
	class  [256]class
	symbol [utf8.RuneSelf]byte
}

var tables = sync.OnceValue(func() *byteTables {
	var t byteTables
	for i := range t.class {
		switch c := byte(i); {
		case isLower(c):
			t.class[c], t.symbol[c] = lower, asciiSymbol(c)
		case isUpper(c):
			t.class[c], t.symbol[c] = upper, asciiSymbol(c)
		case isDigit(c):
			t.class[c], t.symbol[c] = digit, asciiSymbol(c)
		case oneOf(c, "+/-_"):
			t.class[c] = joiner
		case !isSpace(c):
			t.class[c] = other
		}
	}
	return &t
})
