package scrub

import (
	"strings"
	"sync"
	"unicode"

	"keyusher/dom"
	"keyusher/fault"
	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
)

// ErrGuess says that the password showed on a page of an unapproved origin, or
// in what the agent typed. Its label would confirm a guess, so there is no view.
var ErrGuess = fault.New("password_guessed", "the password turned up where only a guess could have put it, so the session has ended",
	"ask the owner to look at the audit log and release the entry")

// View is a scrubbed page. Searching, paging and comparing all work on it and
// never on the page, so none of them can probe a secret. It does not change,
// and is safe for concurrent use.
type View struct {
	root       *item
	url, title string
	boxes      boxes
	squeezed   func() string // all its text, for Contains
	nameable   func(n *dom.Node, value string) bool
}

// View scrubs a page, which must not change afterwards.
func (s *Scrubber) View(page *dom.Page) (*View, error) {
	v, err := s.read(page, &builder{})
	if err != nil {
		return nil, err
	}
	nameByNeighbours(v.root)
	v.url, v.title = clip(v.url, longestLine), clip(v.title, longestName)
	shape(nil, v.root)
	liftModals(v.root)
	v.squeezed = sync.OnceValue(v.visibleText)
	return v, nil
}

// read returns a page's items, scrubbed but not yet shaped.
func (s *Scrubber) read(page *dom.Page, b *builder) (*View, error) {
	v := &View{root: &item{node: page.Root}, boxes: boxes{}, nameable: s.nameable}
	b.page, b.approved, b.boxes, b.labelled = page, s.approved, v.boxes, map[*dom.Node]*item{}
	b.links.addresses, b.names.unrelated, b.text.describe = true, true, b.describe
	top := page.Root.Document
	if top == nil {
		top = &dom.Document{}
	}
	b.enter(top)
	b.names.add(top.Title, &v.title, nil)
	b.links.add(top.URL, &v.url, nil)
	if !b.links.untrusted {
		b.paths = append(b.paths, top.URL)
	}
	b.walk(page.Root, v.root)
	if s.fill(b) {
		return nil, ErrGuess
	}
	if b.folds != nil {
		b.folds.keep(b)
	}
	for _, text := range b.labelTexts {
		field := b.labelled[text.label]
		text.item.absorbed = field != nil && len(field.name) <= longestName && strings.Contains(field.name, text.item.value) &&
			text.item.parent.node != text.label
	}
	return v, nil
}

// fill scrubs what the builder has gathered, and reports a guess.
func (s *Scrubber) fill(b *builder) (guessed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spareIdentifiers(b.paths)
	for _, value := range b.unread {
		if len(value) >= match.ShortSecret {
			s.remember(Hidden, value)
		}
	}
	guessed = s.scrubStreams(Label.Tag, b.streams()...)
	s.keepLabels(b)
	return guessed
}

// URL returns the top document's address.
func (v *View) URL() Text { return Text{v.url} }

// Title returns the top document's title.
func (v *View) Title() Text { return Text{v.title} }

func (v *View) visibleText() string {
	var all strings.Builder
	all.WriteString(v.title)
	for it := range v.root.all() {
		if !it.node.Is(dom.Faded) {
			all.WriteString(it.name)
			all.WriteString(it.value)
		}
	}
	return squeeze(all.String())
}

// Contains reports whether the view or its title shows the text, whatever its
// letter case and white space.
func (v *View) Contains(text string) bool { return strings.Contains(v.squeezed(), squeeze(text)) }

func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsControl(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(chars.Straighten(r))
	}, text)
}
