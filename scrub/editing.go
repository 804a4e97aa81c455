package scrub

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"keyusher/dom"
	"keyusher/fault"
	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
	"keyusher/scrub/internal/shown"
)

// What an action must know to edit or select around labels.

// Labelled returns the elements whose own text has a label in the view, and the fields that hold one.
func (v *View) Labelled() (texts, fields []*dom.Node) {
	hasLabel := map[*dom.Node]bool{}
	for it := range v.root.all() {
		switch {
		case it.role.is(field) && it.labelled():
			fields = append(fields, it.node)
			if it.node.Is(dom.Editable) {
				hasLabel[it.node] = true
			}
		case it.role.is(field) || it.node.Tag == "textarea": // or one of its lines
		case strings.Contains(it.value, match.LabelOpen) || strings.Contains(it.name, match.LabelOpen):
			hasLabel[it.node.Line()] = true
		}
	}
	if len(hasLabel) == 0 {
		return nil, fields
	}
	for it := range v.root.all() {
		if line := it.node.Line(); !hasLabel[line] && (it.name != "" || it.value != "") {
			hasLabel[line] = false
		}
	}
	// The rest of a secret may lie in further blocks, which the view has left out.
	inSecret := false
	for n := range v.root.node.All() {
		if !n.IsText() {
			inSecret = inSecret || hasLabel[n]
			continue
		}
		if labelled, shown := hasLabel[n.Line()]; shown {
			inSecret = labelled
		}
		if inSecret && n.Visible() && !chars.Every(n.Text, chars.IsSpace) {
			texts = append(texts, n.Parent)
		}
	}
	return slices.Compact(texts), fields
}

// holding runs a reading of a page in which a field is a text area that holds a
// text. The labels that it finds there are not tied to the field, whose next
// snapshot may show only some lines.
func (s *Scrubber) holding(field *dom.Node, text string, read func()) {
	s.mu.Lock()
	known := maps.Clone(s.fields)
	if old := s.fields[field.Ref]; old != nil && len(old.parts) > 0 {
		delete(s.fields, field.Ref)
	}
	s.mu.Unlock()
	if field.Value = text; !field.IsControl() {
		field.Tag, field.Children, field.Flags = "textarea", nil, field.Flags&^dom.Editable
	}
	read()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fields = known
}

// ViewHolding is View with an editor's whole text in its field. It changes the page.
func (s *Scrubber) ViewHolding(page *dom.Page, field *dom.Node, text string) (v *View, err error) {
	s.holding(field, text, func() { v, err = s.View(page) })
	return v, err
}

// KeepsLabel reports whether a ref's field has held a secret, which ties its label to that ref.
func (s *Scrubber) KeepsLabel(ref int32) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.fields[ref] != nil
}

// Splice puts a text in the place of a stretch of bytes.
type Splice struct {
	Start, End int
	Text       string
}

// Replacement is an agent's wish to change part of a text, as its view showed it.
type Replacement struct {
	Old, New string
	Every    bool // each place that has Old; otherwise there must be just one
}

var (
	errClosedField = fault.New("secret_protected", "the field holds a secret that no edit may come near", "replace its whole value with `fill`")
	errNearLabel   = fault.New("secret_protected", "the change would move a label, or join text to it",
		"leave each label in its place with the characters on either side, or replace the whole value with `fill`")
	errUnmarked = fault.New("secret_protected", "the change would take away the words by which a label's value is known to be a secret",
		"leave a word such as password or token before it and the signs around it, or take the label out too")
)

// marker stands for a label. No text of a view holds it.
const marker = "\x00"

// Splices finds a replacement in a field's whole text, which it searches as a
// view shows it: no search can probe a secret, and no splice cut, extend or uncover one.
// It changes the page.
func (s *Scrubber) Splices(page *dom.Page, field *dom.Node, text string, r Replacement) ([]Splice, error) {
	var b builder
	var err error
	if s.holding(field, text, func() { _, err = s.read(page, &b) }); err != nil {
		return nil, err
	}
	seen, places, err := b.marked(field, text)
	if err != nil {
		return nil, err
	}
	old, parts := strings.ReplaceAll(strings.ReplaceAll(r.Old, marker, ""), "\r\n", "\n"), []string{r.New}
	if labelSpellings().MatchString(old) && strings.Contains(seen, marker) {
		old, parts = labelSpellings().ReplaceAllString(old, marker), labelSpellings().Split(r.New, -1)
	}
	// The labels either all stay, with new text between them, or all go.
	oldParts := strings.Split(old, marker)
	if len(parts) == 1 {
		oldParts = []string{old}
	} else if !slices.Equal(labelSpellings().FindAllString(r.Old, -1), labelSpellings().FindAllString(r.New, -1)) {
		return nil, errNearLabel
	}
	count := strings.Count(seen, old)
	if old == "" || count == 0 {
		return nil, fault.New("not_found", "the field does not hold that text", "copy it from `keyusher view REF`, with its case, spaces and line breaks")
	}
	if count > 1 && !r.Every {
		return nil, fault.New("ambiguous_target", fmt.Sprintf("the field holds that text %d times", count), "give more of the text around it, or add --all")
	}
	var splices []Splice
	for at := 0; count > 0; count-- {
		at += strings.Index(seen[at:], old)
		for i, part := range oldParts {
			end := at + len(part)
			if joinsLabel(seen, at, end, parts[i]) {
				return nil, errNearLabel
			}
			if part != parts[i] {
				splices = append(splices, Splice{places[at], places[end], parts[i]})
			}
			if at = end; i < len(oldParts)-1 {
				at += len(marker)
			}
		}
	}
	return splices, s.checkStillMarked(page, &b, field, text, splices)
}

// checkStillMarked refuses splices after which the words alone would no longer give
// a secret away. No session remembers a plain word, and the next remembers nothing.
func (s *Scrubber) checkStillMarked(page *dom.Page, before *builder, field *dom.Node, text string, splices []Splice) error {
	was := before.byWordsAlone(field, text)
	if was == [2]string{text, text} {
		return nil
	}
	var after builder
	field.Value = spliced(text, splices)
	if _, err := New(s.approved).read(page, &after); err != nil {
		return err
	}
	for i, now := range after.byWordsAlone(field, field.Value) {
		for at, c := range []byte(spliced(was[i], splices)) {
			if c == marker[0] && now[at] != c {
				return errUnmarked
			}
		}
	}
	return nil
}

func spliced(text string, splices []Splice) string {
	var out strings.Builder
	done := 0
	for _, s := range splices {
		out.WriteString(text[done:s.Start] + s.Text)
		done = s.End
	}
	return out.String() + text[done:]
}

// byWordsAlone returns a field's text with a marker on each character that the rules
// for shown secrets hide: in this page, and in one that has only that text.
func (b *builder) byWordsAlone(field *dom.Node, raw string) [2]string {
	f, found := b.pieceOf(field)
	if !found {
		return [2]string{raw, raw}
	}
	_, places := f.rewrite(raw)
	blank := func(source shown.Source, shift int) string {
		out := []byte(raw)
		for _, h := range shown.Find(source) {
			for at := max(0, h.Start-shift); at < min(h.End-shift, len(places)); at++ {
				out[places[at]] = marker[0]
			}
		}
		return string(out)
	}
	return [2]string{blank(b.text.source(), f.start), blank(shown.Source{Text: b.text.text[f.start:f.end]}, 0)}
}

// joinsLabel reports whether a splice puts a new character, other than a space, next to a label.
func joinsLabel(seen string, start, end int, text string) bool {
	differs := func(was, now rune) bool { return now != was && now != utf8.RuneError && !unicode.IsSpace(now) }
	wasFirst, _ := utf8.DecodeRuneInString(seen[start:])
	wasLast, _ := utf8.DecodeLastRuneInString(seen[:end])
	first, _ := utf8.DecodeRuneInString(text + seen[end:min(len(seen), end+utf8.UTFMax)])
	last, _ := utf8.DecodeLastRuneInString(seen[max(0, start-utf8.UTFMax):start] + text)
	return strings.HasSuffix(seen[:start], marker) && differs(wasFirst, first) || strings.HasPrefix(seen[end:], marker) && differs(wasLast, last)
}

func (b *builder) pieceOf(field *dom.Node) (fieldPiece, bool) {
	i := slices.IndexFunc(b.fields, func(f fieldPiece) bool { return f.item.node == field })
	if i < 0 {
		return fieldPiece{}, false
	}
	return b.fields[i], true
}

// marked returns a field's text as the view has it, with a marker for each
// label, and the place in the raw text of each of its bytes and of its end.
func (b *builder) marked(field *dom.Node, raw string) (text string, places []int, err error) {
	f, found := b.pieceOf(field)
	if raw == "" && !field.Is(dom.Filled) {
		return "", nil, nil
	} else if !found {
		return "", nil, errClosedField
	}
	if _, whole := ParseLabel(f.item.value); whole && strings.HasPrefix(f.item.value, match.LabelOpen) {
		return "", nil, errClosedField
	}
	hits := slices.DeleteFunc(slices.Clone(b.text.hits), func(h match.Hit) bool { return h.End <= f.start || h.Start >= f.end })
	if slices.ContainsFunc(hits, func(h match.Hit) bool { return h.Label == Session || !h.Label.Learned() && !h.Label.Private() }) {
		return "", nil, errClosedField // a page that draws the text could be made to respell it
	}
	clean, origins := f.rewrite(raw)
	if clean != b.text.text[f.start:f.end] {
		return "", nil, errClosedField
	}
	var out []byte
	for i, at := range origins {
		for len(hits) > 0 && hits[0].End <= f.start+i {
			hits = hits[1:]
		}
		switch {
		case len(hits) == 0 || f.start+i < hits[0].Start:
			out, places = append(out, clean[i]), append(places, at)
		case i == max(hits[0].Start-f.start, 0):
			out, places = append(out, marker...), append(places, at)
		}
	}
	return string(out), append(places, len(raw)), nil
}

// rewrite writes a field's text again, a character at a time, to show where in the raw text each byte has come from.
func (f fieldPiece) rewrite(raw string) (clean string, places []int) {
	var again stream
	again.begin(new(string), nil)
	start := len(again.raw)
	for at, r := range raw {
		from := len(again.raw)
		again.write(string(r), f.item.lines)
		for _, c := range again.raw[from:] {
			if places = append(places, at); c == ' ' && !unicode.IsSpace(r) {
				places[len(places)-1] = len(strings.TrimRightFunc(raw[:at], unicode.IsSpace)) // a gap is written late
			}
		}
	}
	return string(again.raw[start:]), places
}
