package formdetect

import (
	"cmp"
	"slices"

	"keyusher/dom"
)

// Fields that are chosen from, and not typed into.

// joinOptions lets the first of each set of radio buttons stand for the set.
func (o *outline) joinOptions(g *group) {
	firsts := map[string]*field{}
	for _, f := range g.having(senseRadio) {
		first := cmp.Or(firsts[f.node.Attr("name")], f)
		if first == f && f.node.Attr("name") != "" {
			firsts[f.node.Attr("name")], f.text = f, o.nameOfSet(f)
		}
		first.options, first.chosen = first.options+1, first.chosen || f.node.Is(dom.Checked)
	}
}

func (o *outline) nameOfSet(first *field) string {
	own := o.index.Label(first.node, maxText)
	for up := first.node.Parent; up != nil && up != first.form; up = up.Parent {
		if up.Attr("role") == "radiogroup" && o.index.Label(up, maxText) != "" {
			return o.index.Label(up, maxText)
		}
	}
	before := slices.DeleteFunc(o.textsBefore(first), func(text string) bool { return text == own })
	return cmp.Or(append(before, first.node.Attr("name"))...)
}

// unchosen reports whether a list still shows its request for a choice.
func (f *field) unchosen() bool { return f.sense == senseSelect && asksForChoice(f.node.Value) }

func asksForChoice(text string) bool {
	const mostWords = 5
	return text != "" && len(wordsOf(text)) <= mostWords && cuesIn(text).has(cueChoose)
}

// underDrawing reports whether a list is concealed for the sake of one that the page draws after it.
func (f *field) underDrawing() bool {
	if f.sense != senseSelect || !f.node.Is(dom.Concealed) || f.node.NextElement() == nil {
		return false
	}
	for n := range f.node.NextElement().All() {
		if isDrawnList(n) {
			return true
		}
	}
	return false
}

func isDrawnList(n *dom.Node) bool {
	return n.Tag != "select" && (n.Attr("role") == "combobox" || n.Attr("aria-haspopup") == "listbox") && n.Visible()
}

// UnchosenDrawing returns a list that the page draws itself, that asks for a choice and that no field stands for.
func (f *Form) UnchosenDrawing() *dom.Node {
	for n := range f.Root.All() {
		if !isDrawnList(n) {
			continue
		}
		text := n.VisibleText(maxText)
		standsFor := func(field Field) bool { return field.Node.Tag == "select" && field.Node.NextElement().Contains(n) }
		if asksForChoice(text) && !cuesIn(text+" "+NameOf(n)).has(cuePreference|cueOptional) && !slices.ContainsFunc(f.Fields, standsFor) {
			return n
		}
	}
	return nil
}
