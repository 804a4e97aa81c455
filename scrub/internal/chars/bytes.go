// Package chars reads text by its characters: their kinds, their folded forms,
// and whether they spell words or look random. It knows nothing of secrets.
package chars

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// The kinds of ASCII byte. Control characters count as space.

func IsLower(c byte) bool  { return c-'a' < 26 }
func IsUpper(c byte) bool  { return c-'A' < 26 }
func IsDigit(c byte) bool  { return c-'0' < 10 }
func IsLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func IsAlnum(c byte) bool  { return IsLetter(c) || IsDigit(c) }
func IsHex(c byte) bool    { return IsDigit(c) || (c|0x20)-'a' < 6 }
func IsSpace(c byte) bool  { return c <= ' ' }

// OneOf reports whether a set holds c.
func OneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// Skip returns the first position from i on whose byte fails the test.
func Skip(s string, i int, test func(byte) bool) int {
	for i < len(s) && test(s[i]) {
		i++
	}
	return i
}

// SkipBack returns the start of the bytes before i that pass the test.
func SkipBack(s string, i int, test func(byte) bool) int {
	for i > 0 && test(s[i-1]) {
		i--
	}
	return i
}

// Every reports whether all bytes pass the test.
func Every(s string, test func(byte) bool) bool { return Skip(s, 0, test) == len(s) }

// Some reports whether any byte passes the test.
func Some(s string, test func(byte) bool) bool {
	for i := range len(s) {
		if test(s[i]) {
			return true
		}
	}
	return false
}

// Class is a set of kinds of byte, for passes that must not branch on each.
type Class uint8

// The classes. White space has none.
const (
	Lower Class = 1 << iota
	Upper
	Digit
	joiner      // the rest of the base64 alphabets
	Sign        // = and :
	Punctuation // anything else but white space

	Base64 = Lower | Upper | Digit | joiner
)

// ByteTables gives the class and the symbol of each byte.
type ByteTables struct {
	Class  [256]Class
	Symbol [utf8.RuneSelf]byte
}

// Tables returns the one ByteTables.
var Tables = sync.OnceValue(func() *ByteTables {
	var t ByteTables
	for i := range t.Class {
		switch c := byte(i); {
		case IsLower(c):
			t.Class[c], t.Symbol[c] = Lower, ASCIISymbol(c)
		case IsUpper(c):
			t.Class[c], t.Symbol[c] = Upper, ASCIISymbol(c)
		case IsDigit(c):
			t.Class[c], t.Symbol[c] = Digit, ASCIISymbol(c)
		case OneOf(c, "+/-_"):
			t.Class[c] = joiner
		case OneOf(c, "=:"):
			t.Class[c] = Sign
		case !IsSpace(c):
			t.Class[c] = Punctuation
		}
	}
	return &t
})
