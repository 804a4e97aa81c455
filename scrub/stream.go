package scrub

import (
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"keyusher/dom"
	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
	"keyusher/scrub/internal/shown"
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
	anonymous bool // the username is hidden wherever it stands
	knownOnly bool // the pieces are in no order that words could be read in
	open      bool // the last piece may go on
	adjoins   bool // the next piece is on the line of the last
	gap       bool // white space is due before more text
	// untrusted marks the pieces that are added now.
	untrusted bool
	hits      []match.Hit
	// opened holds the pieces of the fold that a rule last asked about.
	opened struct {
		of     *item
		pieces []piece
	}
	// describe gives the setting of a piece. It is nil outside a view.
	describe func(*item) shown.Setting
}

// piece is one string of a view.
type piece struct {
	start, end int
	target     *string // receives the scrubbed text; nil for a fold
	item       *item   // nil outside a view
	untrusted  bool    // it is from an origin that is not approved
}

// typed reports whether the piece is the value of a field that the agent wrote to.
func (p piece) typed() bool {
	return p.item != nil && p.item.node.Is(dom.Typed) && p.target != &p.item.name && p.target != &p.item.hint
}

// begin starts a piece, which write fills.
func (s *stream) begin(target *string, it *item) {
	switch {
	case !s.adjoins:
		s.raw = append(s.raw, '\n')
	case s.gap:
		s.raw = append(s.raw, ' ')
	default:
		s.seam()
	}
	s.pieces = append(s.pieces, piece{len(s.raw), len(s.raw), target, it, s.untrusted})
	s.open, s.gap, s.adjoins = true, false, false
}

// endLine ends the last piece, and the line that the scan reads it in.
func (s *stream) endLine() { s.open, s.adjoins = false, false }

// endPiece ends the last piece, but the scan reads the next as its continuation.
func (s *stream) endPiece() { s.open, s.adjoins = false, s.open || s.adjoins }

// breakLine starts a new line in the last piece. Unless forced, it leaves no line empty.
func (s *stream) breakLine(force bool) {
	if s.gap = false; force || s.raw[len(s.raw)-1] != '\n' {
		s.write("\n", true)
	}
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
		r, size := chars.FirstRune(text[i:])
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
		if s.gap && len(raw) > last.start && raw[len(raw)-1] != '\n' {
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
	if at := len(s.raw); len(s.seams) == 0 || s.seams[len(s.seams)-1] != at {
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

func (s *stream) source() shown.Source {
	return shown.Source{Text: s.text, Seams: s.seams, Addresses: s.addresses, Unrelated: s.unrelated, Setting: s.setting, Menu: s.menu, Paired: s.paired}
}

// paired is false for a form's row, and for two plain cells that may head columns.
func (s *stream) paired(name, value int, hasColon bool) bool {
	pieces := s.piecesIn(name, value+1)
	if s.describe == nil || len(pieces) != 2 || pieces[1].item.role != roleText || pieces[1].item.parent.role.is(control) {
		return false
	}
	term, cell := pieces[0].item.node.Line(), pieces[1].item.node.Line()
	row := cell
	if cell.Tag == "td" {
		row = cell.Parent
	}
	for n := range row.All() {
		if n.IsControl() && !n.IsButton() {
			return false
		}
	}
	return term.Tag == "dt" && cell.Tag == "dd" || cell.Tag == "td" && term.Parent == row && (hasColon || term.Tag == "th")
}

// menu yields the texts of the links to other pages that stand in a menu, or next to another link.
func (s *stream) menu(yield func(start, end int) bool) {
	if s.describe == nil {
		return
	}
	for i, p := range s.pieces {
		link := p.item.within(roleLink)
		if link == nil || strings.HasPrefix(link.node.Attr("href"), "#") { // a tab labels its panel
			continue
		}
		inMenu := link.within(roleNavigation) != nil || link.within(roleMenu) != nil || link.within(roleBanner) != nil
		for _, next := range s.pieces[max(0, i-1):min(len(s.pieces), i+2)] {
			other := next.item.within(roleLink)
			inMenu = inMenu || other != nil && other != link && link.within(roleRow) == nil
		}
		if inMenu && !yield(p.start, p.end) {
			return
		}
	}
}

func (s *stream) setting(start, end int) (around shown.Setting) {
	if pieces := s.piecesIn(start, end); len(pieces) > 0 && s.describe != nil {
		const copyButton = 8
		if it := pieces[0].item; it.fold != nil {
			if s.opened.of != it {
				s.opened.of, s.opened.pieces = it, it.fold.textPieces()
			}
			if pieces = (&stream{pieces: s.opened.pieces}).piecesIn(start, end); len(pieces) == 0 {
				return around
			}
		}
		around = s.describe(pieces[0].item)
		around.Alone = pieces[0].end-pieces[0].start <= end-start+copyButton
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
		if !st.knownOnly {
			st.hits = shown.Find(st.source())
		}
		for _, h := range st.hits {
			s.remember(h.Label, st.text[h.Start:h.End])
		}
	}
	for _, st := range streams {
		source := st.source()
		for _, h := range s.index.Find(st.text, st.seams) {
			if h.Label == Username && !st.anonymous && (s.showsUsername || h.Everyday && !source.NamesAccount(h)) {
				continue
			}
			if h.Label == Password {
				pieces := st.piecesIn(h.Start, h.End)
				untrusted := slices.ContainsFunc(pieces, func(p piece) bool { return p.untrusted })
				if untrusted && h.Word {
					continue
				}
				guessed = guessed || untrusted || !h.Word && slices.ContainsFunc(pieces, piece.typed)
			}
			st.hits = append(st.hits, h)
		}
		st.hits = match.Settle(st.text, st.seams, st.hits)
	}
	for _, st := range streams {
		st.deliver(tag)
	}
	return guessed
}

func (s *stream) deliver(tag func(Label) string) {
	hits := s.hits
	for _, p := range s.pieces {
		for len(hits) > 0 && hits[0].End <= p.start {
			hits = hits[1:]
		}
		if p.target == nil {
			continue // a fold delivers its own
		}
		count := 0
		for count < len(hits) && hits[count].Start < p.end {
			count++
		}
		*p.target = replace(s.text, p.start, p.end, hits[:count], tag)
	}
}
