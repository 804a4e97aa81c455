package signs

import (
	"slices"
	"strings"

	"keyusher/dom"
)

// passage is a run of text that reads as one line or paragraph.
type passage struct {
	setting
	from, to       int // in outline.texts
	at, words, own int // own words are those outside controls
}

// setting is what text takes from the elements around it.
type setting struct {
	holder *dom.Node
	alert  *alert
	style  style
}

type style uint8

const (
	inHeading style = 1 << iota
	inControl
	inLabel
	inItem    // of a list
	inRecord  // a table of data, a log, a quotation or a document being edited
	inLiteral // preformatted text
	inRed
)

func (o *outline) text(n *dom.Node, in setting) {
	words := countWords(n.Text)
	if !o.open {
		if words == 0 {
			return
		}
		o.forget()
		o.passages, o.open = append(o.passages, passage{setting: in, from: len(o.texts), at: o.words}), true
	}
	o.texts = append(o.texts, n)
	o.words += words
	p := &o.passages[len(o.passages)-1]
	p.to, p.words = len(o.texts), p.words+words
	if in.style&inControl == 0 {
		if p.own == 0 {
			p.setting = in
		}
		p.own += words
	}
}

func (o *outline) pin() { o.pinned = max(o.pinned, len(o.passages)) }

// forget keeps memory flat on a long page. Past the opening, it drops runs of
// plain passages that are too far from any field, layer or end to be a sign.
func (o *outline) forget() {
	const batch, kept = 512, 2 * reach // a passage has at least one word
	if len(o.passages)-o.pinned < batch+2*kept || o.openLayers > 0 {
		return
	}
	from, to := o.pinned+kept, len(o.passages)-kept
	dropped := o.passages[to].from - o.passages[from].from
	o.texts = slices.Delete(o.texts, o.passages[from].from, o.passages[to].from)
	o.passages = slices.Delete(o.passages, from, to)
	for i := from; i < len(o.passages); i++ {
		o.passages[i].from -= dropped
		o.passages[i].to -= dropped
	}
}

// textOf returns a passage with its white space collapsed.
func (o *outline) textOf(p *passage) string {
	var text strings.Builder
	for _, n := range o.texts[p.from:p.to] {
		if n.IsText() {
			text.WriteString(n.Text)
		} else {
			text.WriteByte(' ')
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

// sayings gathers what some passages say outside their controls.
func (o *outline) sayings(passages []passage) (found saying) {
	for i := range passages {
		if passages[i].own > 0 {
			found |= sayingsIn(o.textOf(&passages[i]))
		}
	}
	return found
}
