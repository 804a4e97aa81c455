package scrub

import (
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// maxDepth is how many encodings may be stacked on a secret.
	maxDepth = 8
	// A scan may read each byte this often, over all its decodings. Text that
	// needs more was built to stall us, and is hidden whole.
	workPerByte = 96
	workAtLeast = 1 << 20
)

// hit is a stretch of text to replace.
type hit struct {
	start, end int
	label      Label
	serial     int // of its needle
	// middle names a piece from between a token's blocks. It is 0 for any other hit.
	middle uint64
	// marks is the punctuation, beside letters and digits, of the token around the hit.
	marks   string
	whole   bool // it is the secret from end to end, not a fragment
	fitted  bool // nothing around it belongs to it
	word    bool // the secret matches as a whole word only
	stalled bool // it covers a text that could not be scanned
	delimit bool // it stands between delimiters, as a value of a query or of JSON does
}

// provesPassword reports whether the hit is too long to be chance.
func (h hit) provesPassword() bool { return h.label == Password && !h.word }

// scan finds the needles in one text and in all that it decodes to.
type scan struct {
	*index
	tables   *byteTables
	work     int
	inflater io.Reader // kept, since it is large
}

// find returns the hits in a text, in no order. Seams are the positions, in
// order, where text of two elements meets with no space between.
func (x *index) find(text string, seams []int) []hit {
	if len(x.wholes)+len(x.fragments)+len(x.tiny) == 0 {
		return nil
	}
	s := scan{index: x, tables: tables(), work: workAtLeast + workPerByte*len(text)}
	hits := s.layer(text, seams, 0)
	if s.work < 0 {
		return append(hits, hit{end: len(text), label: Hidden, whole: true, stalled: true})
	}
	return hits
}

func (s *scan) layer(text string, seams []int, depth int) []hit {
	if s.work -= len(text) + 16; s.work < 0 {
		return nil
	}
	hits := s.direct(text, seams)
	hits = s.findTiny(hits, text, seams)
	hits = s.findStarred(hits, text)
	if depth < maxDepth {
		hits = s.throughEscapes(hits, text, depth+1)
		hits = s.throughBase64(hits, text, depth+1)
		hits = s.throughNumbers(hits, text, depth+1)
	}
	return hits
}

// run is a series of fragments, each one symbol on from the last.
type run struct {
	needle      *needle
	first, last int // counts of symbols read
	end         int
	middle      uint64 // the first fragment, of a run between blocks
}

// extend adds the fragment that ends at a position, or starts a new run with it.
func (r *run) extend(hits []hit, text string, next run) []hit {
	if r.needle == nil || r.last != next.last-1 || r.needle.label != next.needle.label || r.needle.serial != next.needle.serial {
		hits, *r = r.close(hits, text), next
	}
	r.last, r.end = next.last, next.end
	return hits
}

// direct finds needles in the text as it stands.
func (s *scan) direct(text string, seams []int) (hits []hit) {
	var (
		register      uint64
		count         int
		open, between run
	)
	look := func(end int) {
		key := register & fragmentMask
		if n := s.fragments[key]; n != nil {
			hits = open.extend(hits, text, run{n, count, count, end, 0})
		} else if n := s.middles[key]; n != nil {
			hits = between.extend(hits, text, run{n, count, count, end, key})
		}
		if count > anchorSymbols {
			hits = s.compare(hits, s.wholes[key], text, end, seams)
		}
		hits = s.compare(hits, s.wholes[register&anchorMask], text, end, seams)
	}
	symbols, sieve := &s.tables.symbol, &s.sieve
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			i++
			if symbol := symbols[c]; symbol != 0 {
				register, count = register<<symbolBits|uint64(symbol), count+1
				if sieve.mayHave(register&fragmentMask) || sieve.mayHave(register&anchorMask) {
					look(i)
				}
			}
			continue
		}
		r, size := firstRune(text[i:])
		i += size
		for _, symbol := range []byte(foldRune(r).symbols) {
			register, count = register<<symbolBits|uint64(symbol), count+1
			if sieve.mayHave(register&fragmentMask) || sieve.mayHave(register&anchorMask) {
				look(i)
			}
		}
	}
	return between.close(open.close(hits, text), text)
}

// close adds the run as a hit, unless it is a word that any page might hold.
func (r *run) close(hits []hit, text string) []hit {
	if r.needle == nil {
		return hits
	}
	start := r.end
	for left := r.last - r.first + fragmentSymbols; left > 0 && start > 0; {
		c, size := lastRune(text[:start])
		start, left = start-size, left-len(foldRune(c).symbols)
	}
	if plainWord(text[start:r.end]) && elision(text[r.end:]) == 0 {
		return hits
	}
	h := hit{start: start, end: r.end, label: r.needle.label, serial: r.needle.serial, marks: r.needle.marks}
	if r.middle != 0 {
		h.middle = r.middle<<4 | uint64(r.last-r.first)
	}
	return append(hits, h)
}

// compare adds a hit for each of the needles whose last symbol ends at end.
func (s *scan) compare(hits []hit, needles []*needle, text string, end int, seams []int) []hit {
	for _, n := range needles {
		start, ok := n.bodyBefore(text, end)
		if s.work -= end - start; !ok || s.work < 0 {
			continue
		}
		start, hasHead := matchBack(text, start, n.head, false)
		stop, hasTail := matchForward(text, end, n.tail)
		if n.loose || hasHead && hasTail {
			hits = n.accept(hits, text, start, stop, seams)
		}
	}
	return hits
}

func (n *needle) bodyBefore(text string, end int) (start int, ok bool) {
	if n.loose {
		return matchBack(text, end, n.symbols, true)
	}
	start, ok = matchBack(text, end, n.body, false)
	return start, ok && (!n.tight || !strings.ContainsAny(text[start:end], " \n"))
}

// matchBack matches want against the folded text before end, and returns how far it got.
func matchBack(text string, end int, want string, skeleton bool) (start int, ok bool) {
	start = end
	for want != "" && end > 0 {
		r, size := lastRune(text[:end])
		folded := foldRune(r)
		got := folded.text
		if skeleton {
			got = folded.symbols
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
		r, size := firstRune(text[start:])
		got := foldRune(r).text
		if want, ok = strings.CutPrefix(want, got); !ok {
			return end, false
		}
		if start += size; got != "" {
			end = start
		}
	}
	return end, want == ""
}

// accept adds a match of the whole needle, if what stands around it allows.
func (n *needle) accept(hits []hit, text string, start, end int, seams []int) []hit {
	if n.word && (!wordEdge(text, start, seams) || !wordEdge(text, end, seams)) {
		return hits
	}
	h := hit{start: start, end: end, label: n.label, serial: n.serial, whole: true, word: n.word, fitted: n.word}
	if n.marks == base64Marks || n.marks == base85Marks {
		h.marks = n.marks
	}
	opens := start == 0 || oneOf(text[start-1], "=\"':>\n") || strings.HasSuffix(text[:start], ": ")
	h.delimit = opens && (end == len(text) || oneOf(text[end], "&\"';,<}@#\r\n"))
	return append(hits, h)
}

func wordEdge(text string, at int, seams []int) bool {
	if at == 0 || at == len(text) || isSeam(seams, at) {
		return true
	}
	before, _ := lastRune(text[:at])
	after, _ := firstRune(text[at:])
	return !joinsWord(before) || !joinsWord(after)
}

func isSeam(seams []int, at int) bool {
	_, found := slices.BinarySearch(seams, at)
	return found
}

// findTiny finds the needles that are nearly all punctuation, or one or two letters.
func (s *scan) findTiny(hits []hit, text string, seams []int) []hit {
	for _, n := range s.tiny {
		want := n.head + n.body + n.tail
		for start := 0; start < len(text); {
			r, size := firstRune(text[start:])
			if first := foldRune(r).text; first != "" && first[0] == want[0] {
				end, ok := matchForward(text, start, want)
				// A few marks with no letter count only where they stand alone.
				inProse := n.word && n.body == "" &&
					(start > 0 && !oneOf(text[start-1], " \n=\"") || end < len(text) && !oneOf(text[end], " \n&\""))
				if ok && !inProse && (!n.word || !strings.ContainsAny(text[start:end], " \n")) {
					hits = n.accept(hits, text, start, end, seams)
				}
			}
			start += size
		}
	}
	return hits
}
