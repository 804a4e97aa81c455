package scrub

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"keyusher/dom"
	"keyusher/scrub/internal/match"
	"keyusher/scrub/internal/shown"
	"keyusher/secret"
)

// field reads a field's value, or labels it unread: layer 1.
func (b *builder) field(it *item) {
	n := it.node
	value := n.Value
	switch {
	case n.Is(dom.Withheld|dom.Ours|dom.Masked) || n.InputType() == "password":
		if n.Is(dom.Filled) || value != "" || !n.IsControl() && len(n.Children) > 0 {
			it.value = withheldLabel(n).Tag()
		}
		if n.Tag == "select" {
			b.options(n, it, false)
		}
		return
	case n.Tag == "select":
		b.options(n, it, true)
		return
	case n.Is(dom.Editable):
		value = n.VisibleLines()
	case (n.Tag == "progress" || n.Tag == "meter") && n.Has("value"):
		value = cmp.Or(n.Attr("aria-valuetext"), n.Attr("value")+" of "+cmp.Or(n.Attr("max"), "1"))
	case !n.IsControl():
		// A widget's content is its value, or the choices that it offers.
		if value = cmp.Or(n.Attr("aria-valuetext"), n.Attr("aria-valuenow"), n.Attr("value")); value == "" {
			b.children(n, it)
		}
	}
	if value == "" {
		return
	}
	if label, secret := b.calledSecret(n); secret {
		it.value = label.Tag()
		b.unread = append(b.unread, value)
		return
	}
	it.lines = n.Tag == "textarea" || n.Is(dom.Editable)
	b.text.begin(&it.value, it)
	b.text.write(value, it.lines)
	placed := b.text.pieces[len(b.text.pieces)-1]
	b.fields = append(b.fields, fieldPiece{it, placed.start, placed.end})
	if n.Tag != "textarea" {
		b.values.add(value, new(string), it)
	}
}

// calledSecret judges a plain input by its label, where its markup says nothing.
func (b *builder) calledSecret(n *dom.Node) (Label, bool) {
	if n.InputType() != "text" && n.InputType() != "tel" {
		return "", false
	}
	label := b.labels().Label(n, dom.MaxName)
	if shown.NamesPassword(label) {
		return Password, true
	}
	label = " " + dom.Fold(label)
	return Card, slices.ContainsFunc([]string{" card number", " cvc", " cvv"}, func(end string) bool { return strings.HasSuffix(label, end) })
}

// options lists a select's choices, which a closed one does not render.
func (b *builder) options(list *dom.Node, it *item, showChoice bool) {
	namesakes := namesakesIn(list)
	for n := range list.All() {
		if n.Tag != "option" || n.Has("hidden") && !n.Is(dom.Checked) {
			continue
		}
		option := b.newItem(n, roleOption, it)
		if option.state = stateOf(n, roleOption); !showChoice {
			option.state &^= selected
		}
		label := n.OptionLabel()
		if namesakes[strings.TrimSpace(label)] > 1 {
			label = n.OptionPath()
		}
		b.text.begin(&option.name, option)
		b.text.write(label, false)
	}
}

// namesakesIn counts the options of each label, in a list that has groups to tell them apart by.
func namesakesIn(list *dom.Node) map[string]int {
	if !slices.ContainsFunc(list.Children, func(n *dom.Node) bool { return n.Tag == "optgroup" }) {
		return nil
	}
	counts := map[string]int{}
	for n := range list.All() {
		if n.Tag == "option" {
			counts[strings.TrimSpace(n.OptionLabel())]++
		}
	}
	return counts
}

func withheldLabel(n *dom.Node) Label {
	about := " " + dom.FoldName(n.Attr("autocomplete")+" "+n.Attr("name")+" "+n.Attr("id")) + " "
	says := func(words ...string) bool {
		for _, word := range words {
			if strings.Contains(about, " "+word) {
				return true
			}
		}
		return false
	}
	switch {
	case says("cc ", "ccnum", "card", "cvc", "cvv", "csc "):
		return Card
	case says("otp", "totp", "mfa", "2 fa", "code ", "one time") || n.Attr("maxlength") == "1":
		return Code
	case n.InputType() == "password" || n.Is(dom.Masked) || says("pass", "pw"):
		return Password
	case n.Is(dom.Ours) && n.Attr("inputmode") == "numeric":
		return Code
	case n.Is(dom.Ours):
		return Username
	}
	return Hidden
}

// labelledField is what a field held when it first got a label.
type labelledField struct {
	label Label
	parts []secret.Value
	times []int // that the value held each part
}

// intact reports whether no edit has touched the secrets in the field.
func (f *labelledField) intact(value string) bool {
	for i, part := range f.parts {
		if strings.Count(value, part.Reveal()) != f.times[i] {
			return false
		}
	}
	return len(f.parts) > 0
}

// keepLabels makes a field that was labelled once stay so. Otherwise an agent
// could edit a secret until no matcher knew it, and read the rest.
func (s *Scrubber) keepLabels(b *builder) {
	const mostParts = 32
	// Parts of one secret in several fields, with their labels between them.
	for _, h := range b.values.hits {
		for _, p := range b.values.piecesIn(h.Start, h.End) {
			if !strings.Contains(p.item.value, match.LabelOpen) {
				p.item.value = h.Label.Tag()
				s.labelField(p.item.node.Ref, &labelledField{label: h.Label})
			}
		}
	}
	for _, f := range b.fields {
		value, ref := b.text.text[f.start:f.end], f.item.node.Ref
		hits := b.text.hits[sort.Search(len(b.text.hits), func(i int) bool { return b.text.hits[i].End > f.start }):]
		hits = hits[:sort.Search(len(hits), func(i int) bool { return hits[i].Start >= f.end })]
		if known := s.fields[ref]; known != nil && (!known.intact(value) || len(hits) < len(known.parts)) {
			f.item.value, known.parts = known.label.Tag(), nil
			continue
		}
		if len(hits) == 0 {
			continue
		}
		labelled := &labelledField{label: hits[0].Label}
		for _, h := range hits[:min(len(hits), mostParts)] {
			part := value[max(h.Start, f.start)-f.start : min(h.End, f.end)-f.start]
			labelled.parts, labelled.times = append(labelled.parts, secret.New(strings.Clone(part))), append(labelled.times, strings.Count(value, part))
		}
		s.labelField(ref, labelled)
	}
}

func (s *Scrubber) labelField(ref int32, field *labelledField) {
	if ref != 0 {
		s.fields[ref] = field
	}
}
