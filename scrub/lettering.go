package scrub

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"keyusher/dom"
	"keyusher/scrub/internal/match"
	"keyusher/scrub/internal/shown"
)

// Lettering holds the words for a picture of a page, by the node that shows
// them. A node that a view would not read has none.
type Lettering struct {
	words map[*dom.Node]Run
	// Secretive says that the page shows a secret, or words that announce one.
	Secretive bool
}

// Run is the scrubbed words of a text node, a field or a picture.
type Run struct {
	Text Text
	// Replaced says that a secret was taken out, so the node's width must not show.
	Replaced bool
}

// Of returns a node's words, and whether it has any that may be drawn.
func (l *Lettering) Of(n *dom.Node) (Run, bool) {
	run, found := l.words[n]
	return run, found
}

// span places a text node in the text stream.
type span struct {
	node       *dom.Node
	item       *item
	start, end int
}

// Letter scrubs a page as View does, and then its text nodes once more in the
// lines in which a picture shows them, since styles can put letters in any order.
func (s *Scrubber) Letter(page *dom.Page, lines [][]*dom.Node) (*Lettering, error) {
	b := &builder{lettering: true}
	v, err := s.read(page, b)
	if err != nil {
		return nil, err
	}
	l := &Lettering{words: map[*dom.Node]Run{}}
	for it := range v.root.all() {
		l.Secretive = l.Secretive || it.holdsSecret() || hasSecretLabel(it.hint) || it.announcesSecret()
		if words, drawn := it.drawnWords(); drawn {
			l.words[it.node] = Run{Text{words}, strings.Contains(words, match.LabelOpen)}
		}
	}
	for _, at := range b.spans {
		if !at.item.inLabelledField() {
			l.words[at.node] = b.text.run(at)
		}
	}
	if s.scrubAsSeen(l, lines) {
		return nil, ErrGuess
	}
	return l, nil
}

// drawnWords returns what is written in a field, on a plain button or in a picture's stead.
func (it *item) drawnWords() (words string, drawn bool) {
	switch n := it.node; {
	case it.role.is(field) && n.IsControl():
		if n.Tag == "select" && it.value == "" {
			return it.chosenOptions(), true
		}
		if it.value == "" && it.hint == "" && placeholderOf(n) != "" {
			return it.name, true
		}
		return cmp.Or(it.value, it.hint), true
	case it.role.is(field):
		return it.value, strings.Contains(it.value, match.LabelOpen)
	case n.Tag == "input" && it.role == roleButton:
		return cmp.Or(it.value, it.name), true
	case it.role == roleOption && n.Tag == "option", it.role.isPicture():
		return it.name, true
	}
	return "", false
}

// inLabelledField reports whether the item is part of a field that is drawn from its value.
func (it *item) inLabelledField() bool {
	for ; it != nil; it = it.parent {
		if it.role.is(field) && strings.Contains(it.value, match.LabelOpen) {
			return true
		}
	}
	return false
}

// announcesSecret leaves out links and menus, which only lead to such a page.
func (it *item) announcesSecret() bool {
	if it.within(roleLink) != nil || it.within(roleNavigation) != nil || it.within(roleMenuItem) != nil {
		return false
	}
	return shown.Heralds(it.name) || shown.Heralds(it.value)
}

// run returns a text node's share of the scrubbed stream. A secret that is
// spread over several nodes has its label in the first.
func (s *stream) run(at span) Run {
	hits := s.hits[sort.Search(len(s.hits), func(i int) bool { return s.hits[i].End > at.start }):]
	hits = hits[:sort.Search(len(hits), func(i int) bool { return hits[i].Start >= at.end })]
	replaced := len(hits) > 0 || at.node.Parent.Is(dom.Masked)
	if len(hits) > 0 && hits[0].Start < at.start {
		at.start, hits = min(hits[0].End, at.end), hits[1:]
	}
	return Run{Text{strings.TrimSpace(replace(s.text, at.start, at.end, hits, Label.Tag))}, replaced}
}

// scrubAsSeen looks for the known secrets in the order of the picture, and reports a guess.
func (s *Scrubber) scrubAsSeen(l *Lettering, lines [][]*dom.Node) (guessed bool) {
	seen := stream{knownOnly: true}
	var spans []span
	for _, line := range lines {
		seen.endLine()
		for _, n := range line {
			if run, found := l.words[n]; found && !run.Replaced {
				seen.untrusted = !s.approved(n.Owner().Origin)
				seen.endPiece()
				seen.begin(new(string), &item{node: typedAround(n)})
				seen.write(run.Text.s, true)
				placed := seen.pieces[len(seen.pieces)-1]
				spans = append(spans, span{node: n, start: placed.start, end: placed.end})
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	guessed = s.scrubStreams(Label.Tag, &seen)
	for _, at := range spans {
		if run := seen.run(at); run.Replaced {
			l.words[at.node] = run
		}
	}
	l.Secretive = l.Secretive || slices.ContainsFunc(seen.hits, func(h match.Hit) bool { return !h.Label.Private() })
	return guessed
}

// typedAround returns the field around a node that the agent wrote to, or else the node.
func typedAround(n *dom.Node) *dom.Node {
	for around := n; around != nil; around = around.Parent {
		if around.Is(dom.Typed) {
			return around
		}
	}
	return n
}
