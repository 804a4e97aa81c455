package scrub

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"keyusher/dom"
	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
	"keyusher/secret"
)

// Showing is a secret that a page shows under a label.
type Showing struct {
	Node *dom.Node
	// Value is empty for a field that was not read.
	Value secret.Value
	// Partial says that the page has blanked part of it.
	Partial bool
	// BeforeStop says that a full stop follows, which was taken for the sentence's.
	BeforeStop bool

	lead string // the unlabelled words before it
}

// Showings returns the secrets that elements hold or name: one, unless that is
// unclear. Words are those by which the agent found the elements.
func (s *Scrubber) Showings(page *dom.Page, elements []*dom.Node, words string) ([]Showing, error) {
	b := &builder{}
	view, err := s.read(page, b)
	if err != nil {
		return nil, err
	}
	all := append(s.showingsIn(&b.text), unreadIn(view, b.fields)...)
	// The text that names a secret, or the button that copies it, stands close by.
	const mostLevels = 4
	var near []Showing
	for level := 0; level < mostLevels && len(near) == 0; level++ {
		near = slices.DeleteFunc(slices.Clone(all), func(shown Showing) bool {
			return !slices.ContainsFunc(elements, func(n *dom.Node) bool { return n.Contains(shown.Node) })
		})
		elements = slices.Clone(elements)
		for i, n := range elements {
			elements[i] = cmp.Or(n.Parent, n)
		}
	}
	return joined(ledBy(near, words)), nil
}

// ledBy narrows secrets to those that directly follow the words, if any does.
func ledBy(showings []Showing, words string) (led []Showing) {
	readings := queries(words)
	key, follows := nameKey(readings[len(readings)-1].text), false
	for _, shown := range showings {
		lead := strings.TrimSpace(shown.lead)
		if follows = strings.Contains(squeeze(lead[strings.LastIndexByte(lead, '\n')+1:]), key) || follows && shown.continues(); follows {
			led = append(led, shown)
		}
	}
	if len(led) == 0 {
		return showings
	}
	return led
}

func (s *Scrubber) showingsIn(text *stream) (all []Showing) {
	const longestLead = 200
	s.mu.RLock()
	defer s.mu.RUnlock()
	from, lastStart, lastEnd := 0, 0, 0
	for _, h := range text.hits {
		value, lead := text.text[h.Start:h.End], text.text[max(from, h.Start-longestLead):h.Start]
		from = h.End
		_, calledSecret := s.shown[s.session.key(value)]
		pieces := text.piecesIn(h.Start, h.End)
		if h.Label.Private() || h.Label == Session && !calledSecret || len(pieces) == 0 {
			continue
		}
		start, end := text.asIssued(h, pieces)
		// The parts of one word, such as an id and its key, are one secret.
		if len(all) > 0 && (start < lastEnd || start > lastEnd && !strings.ContainsFunc(text.text[lastEnd:start], unicode.IsSpace)) {
			start, end, lead = lastStart, max(end, lastEnd), all[len(all)-1].lead
			all = all[:len(all)-1]
		}
		lastStart, lastEnd = start, end
		before, after := text.text[:start], text.text[end:]
		all = append(all, Showing{
			Node: pieces[0].item.node, Value: secret.New(text.text[start:end]), lead: lead,
			Partial: isBlanked(before, text.text[start:end], after), BeforeStop: strings.HasPrefix(after, "."),
		})
	}
	return all
}

// blanks are what sites put for the part of a secret that they leave out.
var blanks = [...]string{"***", "...", "**", "..", "•", "…", "●", "∗", "··", "###", "xxxx", "XXXX"}

// isBlanked reports whether a value has a blank in it or beside it. A space away, a lone dot is a separator.
// Whole secrets have pairs of signs too, so one of those counts only before a tail as short as sites leave.
func isBlanked(before, value, after string) bool {
	const longestTail = 8
	return slices.ContainsFunc(blanks[:], func(blank string) bool {
		lead := before[max(0, len(before)-len(blank)):]
		around := lead + value + after[:min(len(after), len(blank))]
		at := strings.LastIndex(around, blank)
		inWhole := len(blank) == 2 && at > len(lead) && at+len(blank)+longestTail < len(lead+value)
		return at >= 0 && !inWhole ||
			strings.HasSuffix(before, blank+blank+" ") || strings.HasPrefix(after, " "+blank+blank)
	})
}

// Blanked reports whether a site has left out part of a field's value.
func Blanked(value secret.Value) bool { return isBlanked("", value.Reveal(), "") }

// armour is the first or last line of a key in PEM form.
var armour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-----(BEGIN|END) [A-Z0-9 ]+-----`) })

// asIssued places a labelled value with the parts that are no secret, but without which it
// does not work: a key's armour, an address that stands alone, the number before "12|…", and the signs at the ends of its field or element.
func (s *stream) asIssued(h match.Hit, in []piece) (start, end int) {
	const reach = 8 << 10
	from := max(0, h.Start-reach)
	around := s.text[from:min(len(s.text), h.End+reach)]
	lines := armour().FindAllStringIndex(around, -1)
	if next := slices.IndexFunc(lines, func(line []int) bool { return from+line[0] >= h.End }); next > 0 {
		if opens, closes := lines[next-1], lines[next]; strings.HasPrefix(around[opens[0]:], "-----BEGIN") && strings.HasPrefix(around[closes[0]:], "-----END") {
			return from + opens[0], from + closes[1]
		}
	}
	first, last := in[0], in[len(in)-1]
	before, after := s.text[min(first.start, h.Start):h.Start], s.text[h.End:max(last.end, h.End)]
	if whole := s.text[first.start:last.end]; strings.HasPrefix(whole, "http") && strings.Contains(before, "://") && !strings.ContainsAny(whole, " \n@") {
		return first.start, last.end
	}
	start, end = h.Start, h.End
	if word := before[strings.LastIndexAny(before, " \n")+1:]; len(word) > 1 && unicode.IsDigit(rune(word[0])) && !strings.ContainsFunc(word, unicode.IsLetter) {
		start -= len(word)
	}
	if last.item.node.IsControl() && start == first.start && !strings.ContainsFunc(after, unicode.IsSpace) {
		return start, end + len(after)
	}
	if lead, trail := signsAround(s.text[start:end], first.item.node.Line()); strings.HasSuffix(s.text[:start], lead) && strings.HasPrefix(after, trail) {
		start, end = start-len(lead), end+len(trail)
	}
	if end == h.End && first.item.lines && strings.TrimRight(before, `="'`) != before { // a setting is no sentence
		end += len(after) - len(strings.TrimLeft(after, "."))
	}
	return start, end
}

// signsAround returns the signs on each side of a value, in an element that holds nothing else and does not quote it.
func signsAround(value string, line *dom.Node) (lead, trail string) {
	for n := range line.All() {
		lead, trail, found := strings.Cut(strings.TrimSpace(n.Text), value)
		isSigns := chars.Every(lead+trail, func(c byte) bool { return chars.OneOf(c, ".,;:!?#$%&*+-/=@^_~|") })
		if found && isSigns && len(n.Parent.Children) == 1 {
			return lead, trail
		}
	}
	return "", ""
}

// unreadIn returns the fields that are labelled whole, but for those that the gate or the agent filled.
func unreadIn(view *View, read []fieldPiece) (all []Showing) {
	wasRead := map[*item]bool{}
	for _, piece := range read {
		wasRead[piece.item] = true
	}
	for it := range view.root.all() {
		if it.role.is(field) && it.node.IsTextField() && it.value != "" && !it.node.Is(dom.Ours|dom.Typed) && !wasRead[it] {
			all = append(all, Showing{Node: it.node, Value: secret.New(it.node.Value), Partial: isBlanked("", it.node.Value, ""), lead: it.name})
		}
	}
	return all
}

// continues reports whether no word stands between a secret and the one before.
func (s Showing) continues() bool {
	return !s.Value.Empty() && !s.Node.IsControl() && !strings.ContainsFunc(s.lead, unicode.IsLetter)
}

// joined drops repeats, and makes one secret, a line each, of a list such as recovery codes.
func joined(showings []Showing) []Showing {
	var distinct []Showing
	var values []string
	for _, shown := range showings {
		if value := shown.Value.Reveal(); value == "" || !slices.Contains(values, value) {
			distinct, values = append(distinct, shown), append(values, value)
		}
	}
	if len(distinct) < 2 || values[0] == "" || slices.ContainsFunc(distinct[1:], func(s Showing) bool { return !s.continues() }) {
		return distinct
	}
	distinct[0].Value = secret.New(strings.Join(values, "\n"))
	distinct[0].Partial = slices.ContainsFunc(distinct, func(s Showing) bool { return s.Partial })
	return distinct[:1]
}

// HoldsOwn reports whether a value holds, in any encoding, a secret that came
// from the vault or from a person, and not from the site.
func (s *Scrubber) HoldsOwn(value secret.Value) bool {
	own := New(s.approved)
	s.mu.RLock()
	for _, known := range s.known {
		if known.serial == 0 && !known.label.Private() {
			own.keep(known)
		}
	}
	s.mu.RUnlock()
	data := strings.NewReader(value.Reveal())
	found, _ := own.findsInFile(data, data.Size(), func(match.Hit) bool { return true }) // a string cannot fail
	return found
}

// Excerpt returns a line for each thing in a part of the page, under its heading.
// A long part loses text, but none of its fields.
func (v *View) Excerpt(part *dom.Node) (lines []Text) {
	const mostLines = 40
	var heading *item
	for it := range v.root.all() {
		inside := it != v.root && part.Contains(it.node)
		switch {
		case !inside && it.role == roleHeading:
			heading = it
		case !inside, it.parent != nil && it.parent.inline && it.role.is(words), it.absorbed, it.role == roleOption:
		case it.role.is(field), len(lines) < mostLines && (it.inline || it.role.is(control) || len(it.children) == 0):
			if len(lines) == 0 && heading != nil {
				lines = append(lines, heading.briefLine())
			}
			lines = append(lines, it.briefLine())
		}
	}
	return lines
}
