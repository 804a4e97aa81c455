package scrub

import (
	"slices"
	"sort"
	"unicode"
	"unicode/utf8"

	"keyusher/dom"
)

// stream joins many pieces of a page's text, so that one scan reads them all
// and finds a secret that is split over them.
type stream struct {
	raw       []byte
	text      string // raw, once it is complete
	pieces    []piece
	seams     []int
	addresses bool // the pieces are link targets
	unrelated bool // no piece speaks of another
	open      bool // the last piece may go on
	gap       bool // white space is due before more text
	// untrusted marks the pieces that are added now.
	untrusted bool
	hits      []hit
	// describe gives the setting of a piece. It is nil outside a view.
	describe func(*item) setting
}

// piece is one string of a view.
type piece struct {
	start, end int
	target     *string // receives the scrubbed text
	item       *item   // nil outside a view
	untrusted  bool    // it is from an origin that is not approved
}

// typed reports whether the piece is the value of a field that the agent wrote to.
func (p piece) typed() bool {
	return p.item != nil && p.item.node.Is(dom.Typed) && p.target != &p.item.name && p.target != &p.item.hint
}

// begin starts a piece, which write fills.
func (s *stream) begin(target *string, it *item) {
	s.raw = append(s.raw, '\n')
	s.pieces = append(s.pieces, piece{len(s.raw), len(s.raw), target, it, s.untrusted})
	s.open, s.gap = true, false
}

// add adds a whole piece, as one line.
func (s *stream) add(text string, target *string, it *item) {
	if text != "" {
		s.begin(target, it)
		s.write(text, false)
		s.open = false
	}
}

// write adds text to the last piece without what a reader would not see, or a
// terminal would obey. White space collapses unless it is to be kept.
func (s *stream) write(text string, keepSpace bool) {
	last := &s.pieces[len(s.pieces)-1]
	raw := slices.Grow(s.raw, len(text)+1)
	for i := 0; i < len(text); {
		if end := plainUntil(text, i); end > i && !s.gap {
			raw, i = append(raw, text[i:end]...), end
			continue
		}
		r, size := firstRune(text[i:])
		i += size
		if r <= ' ' || r >= 0x7f && !plainRune(r) {
			switch space := unicode.IsSpace(r); {
			case space && keepSpace && r != '\r':
				if r != '\n' && r != '\t' {
					r = ' '
				}
			case space:
				s.gap = !keepSpace
				continue
			case invisible(r, raw):
				continue
			}
		}
		if s.gap && len(raw) > last.start {
			raw = append(raw, ' ')
		}
		raw, s.gap = utf8.AppendRune(raw, r), false
	}
	s.raw, last.end = raw, len(raw)
}

// plainUntil returns the end of the words from a position on that need no cleaning.
func plainUntil(text string, start int) (end int) {
	end = start
	for at := start; at < len(text); {
		c := text[at]
		if c >= utf8.RuneSelf {
			r, size := utf8.DecodeRuneInString(text[at:])
			if !plainRune(r) {
				break
			}
			at += size - 1
		} else if c < ' ' || c == 0x7f || c == ' ' && (at == start || at > end) {
			break
		}
		if at++; c != ' ' {
			end = at
		}
	}
	return end
}

// plainRune covers the big scripts, whose blocks hold no space or control character.
func plainRune(r rune) bool { return r > 0xad && r < 0x600 || r > 0x3000 && r < 0xd800 }

// invisible keeps the joiners that some scripts and emoji need, but not after
// a Latin letter, where they could only disguise a forged label.
func invisible(r rune, before []byte) bool {
	if r == '\u200c' || r == '\u200d' {
		return before[len(before)-1] < utf8.RuneSelf
	}
	return unicode.IsControl(r) || unicode.Is(unicode.Cf, r)
}

// seam notes that the next text comes from another element.
func (s *stream) seam() {
	if at := len(s.raw); !s.gap && (len(s.seams) == 0 || s.seams[len(s.seams)-1] != at) {
		s.seams = append(s.seams, at)
	}
}

// piecesIn returns the pieces that a stretch reaches into.
func (s *stream) piecesIn(start, end int) []piece {
	first := sort.Search(len(s.pieces), func(i int) bool { return s.pieces[i].end > start })
	last := first
	for last < len(s.pieces) && s.pieces[last].start < end {
		last++
	}
	return s.pieces[first:last]
}

func (s *stream) setting(start, end int) (around setting) {
	if pieces := s.piecesIn(start, end); len(pieces) > 0 && s.describe != nil {
		const copyButton = 8
		around = s.describe(pieces[0].item)
		around.alone = pieces[0].end-pieces[0].start <= end-start+copyButton
	}
	return around
}

// scrubStreams gives each piece its scrubbed text. It reports whether the
// password showed on an unapproved origin, or with the help of the agent's
// typing. The caller holds the lock.
func (s *Scrubber) scrubStreams(tag func(Label) string, streams ...*stream) (guessed bool) {
	// What one stream reveals to be a secret is a secret in all of them.
	for _, st := range streams {
		st.text, st.raw = string(st.raw), nil
		st.hits = (&showing{text: st.text, seams: st.seams, addresses: st.addresses, unrelated: st.unrelated, setting: st.setting}).find()
		for _, h := range st.hits {
			s.remember(h.label, st.text[h.start:h.end])
		}
	}
	for _, st := range streams {
		for _, h := range s.rationMiddles(st.text, s.index.find(st.text, st.seams)) {
			if h.label == Password {
				pieces := st.piecesIn(h.start, h.end)
				untrusted := slices.ContainsFunc(pieces, func(p piece) bool { return p.untrusted })
				if untrusted && h.word {
					continue
				}
				guessed = guessed || untrusted || !h.word && slices.ContainsFunc(pieces, piece.typed)
			}
			st.hits = append(st.hits, h)
		}
		st.hits = settle(st.text, st.seams, st.hits)
	}
	for _, st := range streams {
		st.deliver(tag)
	}
	return guessed
}

func (s *stream) deliver(tag func(Label) string) {
	hits := s.hits
	for _, p := range s.pieces {
		for len(hits) > 0 && hits[0].end <= p.start {
			hits = hits[1:]
		}
		count := 0
		for count < len(hits) && hits[count].start < p.end {
			count++
		}
		*p.target = replace(s.text, p.start, p.end, hits[:count], tag)
	}
}
