package scrub

import (
	"strings"
	"unicode/utf8"
)

const (
	// shortSecret is the length in characters under which a secret matches as a whole word only.
	shortSecret = 8
	// fragmentSymbols is the number of letters and digits in a row that give a secret away.
	fragmentSymbols = 10
	// anchorSymbols is how much of a briefer needle's end the scan looks out for.
	anchorSymbols = 3
	// longestWhole and mostPerAnchor bound the work of one comparison, since a
	// page chooses its own tokens. Fragments still find what they leave out.
	longestWhole  = 256
	mostPerAnchor = 64

	fragmentMask = 1<<(symbolBits*fragmentSymbols) - 1
	anchorMask   = 1<<(symbolBits*anchorSymbols) - 1
)

// needle is one spelling of a secret.
type needle struct {
	label Label
	// serial counts up as values are learned from pages. It is 0 for the job's.
	serial int
	// head, body and tail are the folded value. The body runs from the first
	// letter or digit to the last.
	head, body, tail string
	symbols          string
	marks            string // the punctuation that the value holds
	word             bool   // matches only as a whole word
	loose            bool   // the skeleton is enough; punctuation may differ
	tight            bool   // white space inside it is not overlooked
}

func newNeedle(label Label, value string, word bool) *needle {
	folded := fold(value)
	n := &needle{label: label, symbols: folded.symbols, word: word}
	isMark := func(r rune) bool { return foldRune(r).symbols == "" }
	rest := strings.TrimLeftFunc(folded.text, isMark)
	n.head, n.body = folded.text[:len(folded.text)-len(rest)], strings.TrimRightFunc(rest, isMark)
	n.tail = rest[len(n.body):]
	for _, r := range folded.text {
		if r < utf8.RuneSelf && isMark(r) && !strings.ContainsRune(n.marks, r) {
			n.marks += string(r)
		}
	}
	n.loose = len(n.symbols) >= fragmentSymbols || len(n.symbols) >= shortSecret && randomLooking(value)
	n.tight = !n.loose && !some(value, isDigit) && !some(value, isSpace)
	return n
}

// sieve answers "surely not" for most keys, in one memory access.
type sieve [1 << 12]uint64

func sieveBit(key uint64) (word uint64, bit uint64) {
	key = key * 0x9e3779b97f4a7c15 >> 46
	return key >> 6, 1 << (key & 63)
}

func (s *sieve) add(key uint64) {
	word, bit := sieveBit(key)
	s[word] |= bit
}

func (s *sieve) mayHave(key uint64) bool {
	word, bit := sieveBit(key)
	return s[word]&bit != 0
}

// index holds every needle. Adding one rebuilds nothing: the scan is a
// Rabin-Karp search whose rolling hash is the symbols themselves.
type index struct {
	sieve     sieve
	fragments map[uint64]*needle   // by ten symbols from inside the needle
	middles   map[uint64]*needle   // the same, between a token's blocks
	wholes    map[uint64][]*needle // by the needle's last ten symbols, or last three
	tiny      []*needle            // with too few symbols for an anchor
	starred   []*needle            // also looked for around a run of stars or dots
	shortest  int                  // in bytes, of all values
}

func newIndex() *index {
	return &index{fragments: map[uint64]*needle{}, middles: map[uint64]*needle{}, wholes: map[uint64][]*needle{}, shortest: shortSecret}
}

func pack(symbols string) (key uint64) {
	for i := range len(symbols) {
		key = key<<symbolBits | uint64(symbols[i])
	}
	return key
}

// addWhole makes the scan find the needle from end to end.
func (x *index) addWhole(n *needle) {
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
	if !n.label.learned() || len(x.wholes[key]) < mostPerAnchor {
		x.sieve.add(key)
		x.wholes[key] = append(x.wholes[key], n)
	}
}

// addFragments makes the scan find ten symbols of the needle, starting at
// every stride'th one, and its last ten.
func (x *index) addFragments(n *needle, stride int) {
	last := len(n.symbols) - fragmentSymbols
	for at := 0; last >= 0 && at < last+stride; at += stride {
		fragment := n.symbols[min(at, last):][:fragmentSymbols]
		if n.label.learned() && commonplace(fragment) {
			continue
		}
		key := pack(fragment)
		if known := x.fragments[key]; known == nil || n.label.outranks(known.label) {
			x.sieve.add(key)
			x.fragments[key] = n
		}
	}
}

// commonplace reports whether part of a token could be a timestamp or padding.
func commonplace(symbols string) bool {
	return every(symbols, func(symbol byte) bool { return symbol >= asciiSymbol('0') && symbol <= asciiSymbol('9') }) ||
		strings.Count(symbols, symbols[len(symbols)/2:][:1]) > len(symbols)/2+1
}

// addToken adds a value that the site made. Its fragments are blocks that do not
// overlap, since tokens start predictably. See mostMiddles for the rest.
func (x *index) addToken(label Label, value string, serial int) {
	n := newNeedle(label, value, false)
	if len(n.symbols) <= anchorSymbols {
		return
	}
	n.serial, n.word = serial, len(n.symbols) < fragmentSymbols
	x.addWhole(n)
	x.addFragments(n, fragmentSymbols)
	if len(n.symbols) <= longestWithMiddles && randomLooking(value) {
		x.addMiddles(n)
		backwards := newNeedle(label, reversed(value), n.word)
		backwards.serial = serial
		x.addWhole(backwards)
	}
}
