package chars

import (
	"slices"
	"strings"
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
	SymbolBits   = 6
	asciiSymbols = 36
	otherSymbols = 1<<SymbolBits - 1 - asciiSymbols
)

// Folded is what one character becomes.
type Folded struct {
	Text    string // with punctuation, without white space or invisible characters
	Symbols string // one byte a letter or digit, never zero
}

// foldings is filled 256 characters at a time, as pages bring them up.
var foldings [(unicode.MaxRune + 1) >> 8]atomic.Pointer[[256]Folded]

// FoldRune returns the folded form of one character.
func FoldRune(r rune) *Folded {
	block := foldings[r>>8].Load()
	if block == nil {
		block = foldBlock(r &^ 0xff)
		foldings[r>>8].Store(block)
	}
	return &block[r&0xff]
}

// blankBlock stands for the thousands of blocks with no character, all of which a binary file brings up.
var blankBlock [256]Folded

func foldBlock(first rune) *[256]Folded {
	var block [256]Folded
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
			case r < utf8.RuneSelf && IsAlnum(byte(r)):
				symbols = append(symbols, ASCIISymbol(byte(r)))
			case unicode.IsLetter(r) || unicode.IsNumber(r):
				symbols = append(symbols, byte(1+asciiSymbols+r%otherSymbols))
			}
			text = utf8.AppendRune(text, Straighten(r))
		}
		block[i] = Folded{string(text), string(symbols)}
	}
	if block == blankBlock {
		return &blankBlock
	}
	return new(block)
}

// Straighten undoes what typographic filters do to quotes and hyphens.
func Straighten(r rune) rune {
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

// ASCIISymbol returns the symbol of a letter or digit.
func ASCIISymbol(c byte) byte {
	if IsDigit(c) {
		return c - '0' + 27
	}
	return c&^0x20 - 'A' + 1
}

// Fold returns the folded form of a whole text.
func Fold(s string) Folded {
	var text, symbols []byte
	for i := 0; i < len(s); {
		r, size := FirstRune(s[i:])
		f := FoldRune(r)
		text, symbols = append(text, f.Text...), append(symbols, f.Symbols...)
		i += size
	}
	return Folded{string(text), string(symbols)}
}

// FirstRune reads a byte that is not UTF-8 as Latin-1, which it mostly is.
func FirstRune(s string) (rune, int) {
	r, size := utf8.DecodeRuneInString(s)
	if r == utf8.RuneError && size == 1 {
		r = rune(s[0])
	}
	return r, size
}

// LastRune is FirstRune from the other end.
func LastRune(s string) (rune, int) {
	r, size := utf8.DecodeLastRuneInString(s)
	if r == utf8.RuneError && size == 1 {
		r = rune(s[len(s)-1])
	}
	return r, size
}

// JoinsWord reports whether r continues a word. Scripts written without
// spaces never do, or no name could be a whole word in them.
func JoinsWord(r rune) bool {
	return (r < 0xe00 || r >= 0x1e00 && r < 0x2000) && FoldRune(r).Symbols != ""
}

// WordEdge reports whether a word starts or ends at a position.
func WordEdge(text string, at int, seams []int) bool {
	if at == 0 || at == len(text) || IsSeam(seams, at) {
		return true
	}
	before, _ := LastRune(text[:at])
	after, _ := FirstRune(text[at:])
	return !JoinsWord(before) || !JoinsWord(after)
}

// IsSeam reports whether a position is one of the seams, where two elements' texts meet.
func IsSeam(seams []int, at int) bool {
	_, found := slices.BinarySearch(seams, at)
	return found
}
