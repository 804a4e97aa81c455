package match

import (
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"keyusher/scrub/internal/chars"
)

const (
	// maxDepth is how many encodings may be stacked on a secret.
	maxDepth = 8
	// A scan may read each byte this often, over all its decodings. Text that
	// needs more was built to stall us, and is hidden whole.
	workPerByte = 96
	workAtLeast = 1 << 20
)

// Hit is a stretch of text to replace.
type Hit struct {
	Start, End int
	Label      Label
	serial     int // of its pattern
	// inner names a piece from between a token's blocks. It is 0 for any other hit.
	inner uint64
	// marks is the punctuation, beside letters and digits, of the token around the hit.
	marks     string
	whole     bool // it is the secret from end to end, not a fragment
	exact     bool // nothing around it belongs to it
	Word      bool // the secret matches as a whole word only
	Stalled   bool // it covers a text that could not be scanned
	Delimited bool // it stands between delimiters, as a value of a query or of JSON does
	// Everyday marks a username that is an everyday word, written out. Whether it
	// names the account is for the caller to judge. Restyled adds that it has
	// capitals or accents which the username lacks.
	Everyday, Restyled bool
}

// ProvesPassword reports whether the hit is too long to be chance.
func (h Hit) ProvesPassword() bool { return h.Label == Password && !h.Word }

// Inner reports whether the hit is a piece from between a token's blocks. Whatever
// answers each of those lets an agent walk along the token.
func (h Hit) Inner() bool { return h.inner != 0 }

// scan finds the patterns in one text and in all that it decodes to.
type scan struct {
	*Index
	tables   *chars.ByteTables
	work     int
	inflater io.Reader // kept, since it is large
}

// Find returns the hits in a text, in no order. Seams are the positions, in
// order, where text of two elements meets with no space between.
// It spends the tokens' rations of inner pieces, and so changes the index.
func (x *Index) Find(text string, seams []int) []Hit {
	return x.rationInner(text, x.search(text, seams))
}

// Has reports whether a text has a wanted hit. It changes nothing.
func (x *Index) Has(text string, wanted func(Hit) bool) bool {
	return slices.ContainsFunc(x.search(text, nil), func(h Hit) bool { return h.inner == 0 && wanted(h) })
}

func (x *Index) search(text string, seams []int) []Hit {
	if len(x.wholes)+len(x.fragments)+len(x.tiny) == 0 {
		return nil
	}
	s := scan{Index: x, tables: chars.Tables(), work: workAtLeast + workPerByte*len(text)}
	hits := s.layer(text, seams, 0)
	if s.work < 0 {
		return append(hits, Hit{End: len(text), Label: Hidden, whole: true, Stalled: true})
	}
	return hits
}

func (s *scan) layer(text string, seams []int, depth int) []Hit {
	if s.work -= len(text) + 16; s.work < 0 {
		return nil
	}
	hits := s.direct(text, seams)
	hits = s.findTiny(hits, text, seams)
	hits = s.findElided(hits, text)
	if depth < maxDepth {
		hits = s.throughEscapes(hits, text, depth+1)
		hits = s.throughBase64(hits, text, depth+1)
		hits = s.throughNumbers(hits, text, depth+1)
	}
	return hits
}

// run is a series of fragments, each one symbol on from the last.
type run struct {
	pattern     *pattern
	first, last int // counts of symbols read
	end         int
	inner       uint64 // the first fragment, of a run between blocks
}

// extend adds the fragment that ends at a position, or starts a new run with it.
func (r *run) extend(hits []Hit, text string, next run) []Hit {
	if r.pattern == nil || r.last != next.last-1 || r.pattern.label != next.pattern.label || r.pattern.serial != next.pattern.serial {
		hits, *r = r.close(hits, text), next
	}
	r.last, r.end = next.last, next.end
	return hits
}

// direct finds patterns in the text as it stands.
func (s *scan) direct(text string, seams []int) (hits []Hit) {
	var (
		register      uint64
		count         int
		open, between run
	)
	look := func(end int) {
		key := register & fragmentMask
		if n := s.fragments[key]; n != nil {
			hits = open.extend(hits, text, run{n, count, count, end, 0})
		} else if n := s.inner[key]; n != nil {
			hits = between.extend(hits, text, run{n, count, count, end, key})
		}
		if count > anchorSymbols {
			hits = s.compare(hits, s.wholes[key], text, end, seams)
		}
		hits = s.compare(hits, s.wholes[register&anchorMask], text, end, seams)
	}
	symbols, sieve := &s.tables.Symbol, &s.sieve
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			i++
			if symbol := symbols[c]; symbol != 0 {
				register, count = register<<chars.SymbolBits|uint64(symbol), count+1
				if sieve.MayHave(register&fragmentMask) || sieve.MayHave(register&anchorMask) {
					look(i)
				}
			}
			continue
		}
		r, size := chars.FirstRune(text[i:])
		i += size
		for _, symbol := range []byte(chars.FoldRune(r).Symbols) {
			register, count = register<<chars.SymbolBits|uint64(symbol), count+1
			if sieve.MayHave(register&fragmentMask) || sieve.MayHave(register&anchorMask) {
				look(i)
			}
		}
	}
	return between.close(open.close(hits, text), text)
}

// close adds the run as a hit, unless it is a word that any page might hold.
func (r *run) close(hits []Hit, text string) []Hit {
	if r.pattern == nil {
		return hits
	}
	start := r.end
	for left := r.last - r.first + fragmentSymbols; left > 0 && start > 0; {
		c, size := chars.LastRune(text[:start])
		start, left = start-size, left-len(chars.FoldRune(c).Symbols)
	}
	if chars.PlainWord(text[start:r.end]) && elision(text[r.end:]) == 0 {
		return hits
	}
	h := Hit{Start: start, End: r.end, Label: r.pattern.label, serial: r.pattern.serial, marks: r.pattern.marks}
	if r.inner != 0 {
		h.inner = r.inner<<4 | uint64(r.last-r.first)
	}
	return append(hits, h)
}

// compare adds a hit for each of the patterns whose last symbol ends at end.
func (s *scan) compare(hits []Hit, patterns []*pattern, text string, end int, seams []int) []Hit {
	for _, n := range patterns {
		start, ok := n.bodyBefore(text, end)
		if s.work -= end - start; !ok || s.work < 0 {
			continue
		}
		start, hasHead := matchBack(text, start, n.head, false)
		stop, hasTail := matchForward(text, end, n.tail)
		if n.anyPunctuation || hasHead && hasTail {
			hits = n.accept(hits, text, start, stop, seams)
		}
	}
	return hits
}

func (n *pattern) bodyBefore(text string, end int) (start int, ok bool) {
	if n.anyPunctuation {
		return matchBack(text, end, n.symbols, true)
	}
	start, ok = matchBack(text, end, n.body, false)
	return start, ok && (!n.noSpaces || !strings.ContainsAny(text[start:end], " \n"))
}

// matchBack matches want against the folded text before end, and returns how far it got.
func matchBack(text string, end int, want string, skeleton bool) (start int, ok bool) {
	start = end
	for want != "" && end > 0 {
		r, size := chars.LastRune(text[:end])
		folded := chars.FoldRune(r)
		got := folded.Text
		if skeleton {
			got = folded.Symbols
		}
		if want, ok = strings.CutSuffix(want, got); !ok {
			return start, false
		}
		if end -= size; got != "" {
			start = end
		}
	}
	return start, want == ""
}

func matchForward(text string, start int, want string) (end int, ok bool) {
	end = start
	for want != "" && start < len(text) {
		r, size := chars.FirstRune(text[start:])
		got := chars.FoldRune(r).Text
		if want, ok = strings.CutPrefix(want, got); !ok {
			return end, false
		}
		if start += size; got != "" {
			end = start
		}
	}
	return end, want == ""
}

// accept adds a match of the whole pattern, if what stands around it allows.
func (n *pattern) accept(hits []Hit, text string, start, end int, seams []int) []Hit {
	if n.word && (!chars.WordEdge(text, start, seams) || !chars.WordEdge(text, end, seams)) {
		return hits
	}
	h := Hit{Start: start, End: end, Label: n.label, serial: n.serial, whole: true, Word: n.word, exact: n.word || n.label.Private()}
	if written := text[start:end]; n.everyday != "" {
		h.Everyday, h.Restyled = true, written != n.everyday && written != strings.ToLower(n.everyday)
	}
	if n.marks == base64Marks || n.marks == base85Marks {
		h.marks = n.marks
	}
	opens := start == 0 || chars.OneOf(text[start-1], "=\"':>\n") || strings.HasSuffix(text[:start], ": ")
	h.Delimited = opens && (end == len(text) || chars.OneOf(text[end], "&\"';,<}@#\r\n"))
	return append(hits, h)
}

// findTiny finds the patterns that are nearly all punctuation, or one or two letters.
func (s *scan) findTiny(hits []Hit, text string, seams []int) []Hit {
	for _, n := range s.tiny {
		want := n.head + n.body + n.tail
		for start := 0; start < len(text); {
			r, size := chars.FirstRune(text[start:])
			if first := chars.FoldRune(r).Text; first != "" && first[0] == want[0] {
				end, ok := matchForward(text, start, want)
				// A few marks with no letter count only where they stand alone.
				inProse := n.word && n.body == "" &&
					(start > 0 && !chars.OneOf(text[start-1], " \n=\"") || end < len(text) && !chars.OneOf(text[end], " \n&\""))
				if ok && !inProse && (!n.word || !strings.ContainsAny(text[start:end], " \n")) {
					hits = n.accept(hits, text, start, end, seams)
				}
			}
			start += size
		}
	}
	return hits
}
