// Package match finds known secrets in text, however a site writes them:
// restyled, split, escaped, encoded, compressed or cut short. Add them to an
// Index, Find their hits, and Settle those into the stretches to replace.
package match

import (
	"strings"
	"unicode/utf8"

	"keyusher/scrub/internal/chars"
)

const (
	// ShortSecret is the length in characters under which a secret matches as a whole word only.
	ShortSecret = 8
	// fragmentSymbols is the number of letters and digits in a row that give a secret away.
	fragmentSymbols = 10
	// anchorSymbols is how much of a briefer pattern's end the scan looks out for.
	anchorSymbols = 3
	// longestWhole and mostPerAnchor bound the work of one comparison, since a
	// page chooses its own tokens. Fragments still find what they leave out.
	longestWhole  = 256
	mostPerAnchor = 64

	fragmentMask = 1<<(chars.SymbolBits*fragmentSymbols) - 1
	anchorMask   = 1<<(chars.SymbolBits*anchorSymbols) - 1
)

// pattern is one spelling of a secret.
type pattern struct {
	label Label
	// serial counts up as values are learned from pages. It is 0 for the job's.
	serial int
	// head, body and tail are the folded value. The body runs from the first
	// letter or digit to the last.
	head, body, tail string
	symbols          string
	marks            string // the punctuation that the value holds
	everyday         string // the value, if it is a username that any text might hold
	word             bool   // matches only as a whole word
	anyPunctuation   bool   // the skeleton is enough; punctuation may differ
	noSpaces         bool   // white space inside it is not overlooked
}

func newPattern(label Label, value string, word bool) *pattern {
	folded := chars.Fold(value)
	n := &pattern{label: label, symbols: folded.Symbols, word: word}
	isMark := func(r rune) bool { return chars.FoldRune(r).Symbols == "" }
	rest := strings.TrimLeftFunc(folded.Text, isMark)
	n.head, n.body = folded.Text[:len(folded.Text)-len(rest)], strings.TrimRightFunc(rest, isMark)
	n.tail = rest[len(n.body):]
	for _, r := range folded.Text {
		if r < utf8.RuneSelf && isMark(r) && !strings.ContainsRune(n.marks, r) {
			n.marks += string(r)
		}
	}
	n.anyPunctuation = len(n.symbols) >= fragmentSymbols || len(n.symbols) >= ShortSecret && chars.RandomLooking(value)
	n.noSpaces = !n.anyPunctuation && !chars.Some(value, chars.IsDigit) && !chars.Some(value, chars.IsSpace)
	return n
}

// Index holds every pattern. Adding one rebuilds nothing: the scan is a
// Rabin-Karp search whose rolling hash is the symbols themselves. Only Has may be
// called from several goroutines at once.
type Index struct {
	sieve     chars.Sieve
	fragments map[uint64]*pattern   // by ten symbols from inside the pattern
	inner     map[uint64]*pattern   // the same, between a token's blocks
	wholes    map[uint64][]*pattern // by the pattern's last ten symbols, or last three
	tiny      []*pattern            // with too few symbols for an anchor
	elidable  []*pattern            // also looked for around a run of stars or dots
	shortest  int                   // in bytes, of all values
	rations   map[int][]uint64      // the inner pieces that got a label, by their token's serial
}

// NewIndex returns an Index that knows no secret.
func NewIndex() *Index {
	x := &Index{rations: map[int][]uint64{}}
	x.Clear()
	return x
}

// Clear forgets every secret, but not which of their inner pieces got a label.
func (x *Index) Clear() {
	*x = Index{
		fragments: map[uint64]*pattern{}, inner: map[uint64]*pattern{}, wholes: map[uint64][]*pattern{},
		shortest: ShortSecret, rations: x.rations,
	}
}

// Add looks for a value from now on. Serial counts up as values are learned
// from pages, and is 0 for the job's own.
func (x *Index) Add(label Label, value string, serial int) {
	// No guess at a kept secret ends the session, so its labels must not spell it out either.
	if label.Learned() || label == Kept && len(chars.Fold(value).Symbols) >= fragmentSymbols {
		x.addToken(label, value, serial)
	} else {
		x.addSecret(label, value)
	}
}

func pack(symbols string) (key uint64) {
	for i := range len(symbols) {
		key = key<<chars.SymbolBits | uint64(symbols[i])
	}
	return key
}

// addWhole makes the scan find the pattern from end to end.
func (x *Index) addWhole(n *pattern) {
	x.shortest = min(x.shortest, len(n.head)+len(n.body)+len(n.tail))
	anchor := anchorSymbols
	switch count := len(n.symbols); {
	case n.head == "" && n.body == "" || count > longestWhole && !n.word:
		return
	case count < anchorSymbols:
		x.tiny = append(x.tiny, n)
		return
	case count >= fragmentSymbols:
		anchor = fragmentSymbols
	}
	key := pack(n.symbols[len(n.symbols)-anchor:])
	for _, known := range x.wholes[key] {
		if known.label == n.label && known.word == n.word && known.head+known.body+known.tail == n.head+n.body+n.tail {
			return
		}
	}
	if !n.label.Learned() || len(x.wholes[key]) < mostPerAnchor {
		x.sieve.Add(key)
		x.wholes[key] = append(x.wholes[key], n)
	}
}

// addFragments makes the scan find ten symbols of the pattern, starting at
// every stride'th one, and its last ten.
func (x *Index) addFragments(n *pattern, stride int) {
	last := len(n.symbols) - fragmentSymbols
	for at := 0; last >= 0 && at < last+stride; at += stride {
		fragment := n.symbols[min(at, last):][:fragmentSymbols]
		if n.label.Learned() && commonplace(fragment) {
			continue
		}
		key := pack(fragment)
		if known := x.fragments[key]; known == nil || n.label.outranks(known.label) {
			x.sieve.Add(key)
			x.fragments[key] = n
		}
	}
}

// commonplace reports whether part of a token could be a timestamp or padding.
func commonplace(symbols string) bool {
	return chars.Every(symbols, func(symbol byte) bool { return symbol >= chars.ASCIISymbol('0') && symbol <= chars.ASCIISymbol('9') }) ||
		strings.Count(symbols, symbols[len(symbols)/2:][:1]) > len(symbols)/2+1
}

// addToken adds a value that the site made. Its fragments are blocks that do not
// overlap, since tokens start predictably. See mostInnerLabels for the rest.
func (x *Index) addToken(label Label, value string, serial int) {
	n := newPattern(label, value, false)
	if len(n.symbols) <= anchorSymbols {
		return
	}
	n.serial, n.word = serial, len(n.symbols) < fragmentSymbols
	x.addWhole(n)
	x.addFragments(n, fragmentSymbols)
	if len(n.symbols) <= longestWithInner && chars.RandomLooking(value) {
		x.addInnerPieces(n)
		backwards := newPattern(label, reversed(value), n.word)
		backwards.serial = serial
		x.addWhole(backwards)
	}
}
