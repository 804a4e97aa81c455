package signs

import (
	"strings"

	"keyusher/dom"
)

// outline is what one walk gathers from a page. Places are counted in visible
// words, which says how near two things are whatever the markup between them.
type outline struct {
	words    int
	texts    []*dom.Node // visible text nodes, which passages index
	passages []passage
	controls []control
	fields   []field     // visible text fields
	layers   []layer     // inner ones first
	marked   []marked    // visible elements whose markup hints at a sign
	carriers []*dom.Node // hidden inputs and the like, refresh tags and forms
	radios   bool

	open    bool // the last passage takes more text
	classes map[string]hint
}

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

// alert is an element that announces its text. Its size tells a message from a
// whole region that happens to be named like one.
type alert struct {
	words  int
	alarm  bool
	fields bool
}

type field struct {
	node *dom.Node
	at   int
}

type marked struct {
	node      *dom.Node
	hints     hint
	at, words int
	inControl bool
}

// layer is a dialog, a banner or something else that lies over the page.
type layer struct {
	dialog                     bool
	passages, controls, fields span
	words                      int
}

type span struct{ from, to int }

// longTable is the number of rows from which a table's words are only counted.
const longTable = 50

func outlineOf(page *dom.Page) *outline {
	o := &outline{classes: map[string]hint{}}
	o.children(page.Root, setting{holder: page.Root})
	return o
}

func (o *outline) children(n *dom.Node, in setting) {
	shown := !n.Is(dom.Hidden | dom.Concealed)
	for _, child := range n.Children {
		if !child.IsText() {
			o.element(child, in)
		} else if shown {
			o.text(child, in)
		}
	}
}

func (o *outline) text(n *dom.Node, in setting) {
	words := countWords(n.Text)
	if !o.open {
		if words == 0 {
			return
		}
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

func (o *outline) element(n *dom.Node, in setting) {
	m := o.markupOf(n)
	if !o.enter(n, m, &in) {
		return
	}
	if n.Is(dom.Hidden) {
		o.children(n, in)
		return
	}
	own := m.alert(n)
	red := n.Is(dom.Alarming) && in.style&inRed == 0
	apart := n.Is(dom.Block) && n.Tag != "br" || own != nil || red && in.alert == nil || n.Tag == "td" || n.Tag == "label"
	if apart {
		o.open, in.holder = false, n
	}
	if red {
		in.style |= inRed
	}
	if own != nil {
		own.alarm = own.alarm || in.alert != nil && in.alert.alarm && !m.hints.has(hintCalm)
		in.alert = own
	}
	words, passages, controls, fields := o.words, len(o.passages), len(o.controls), len(o.fields)
	o.children(n, in)
	o.open = o.open && !apart
	if own != nil {
		own.words, own.fields = o.words-words, len(o.fields) > fields
	}
	if m.hints.has(hintSpinner|hintAccount|hintCaptcha|hintChallenge) || n.Tag == "iframe" {
		o.marked = append(o.marked, marked{n, m.hints, words, o.words - words, in.style&inControl != 0})
	}
	if dialog := m.dialog(n); dialog || n.Is(dom.Overlay) || m.hints.has(hintBanner) && n.Tag != "body" && n.Tag != "html" {
		o.layers = append(o.layers, layer{dialog, span{passages, len(o.passages)},
			span{controls, len(o.controls)}, span{fields, len(o.fields)}, o.words - words})
	}
}

// enter notes what an element is, and reports whether to look inside it.
func (o *outline) enter(n *dom.Node, m markup, in *setting) bool {
	if isControl(n, m.role, in.style) {
		o.controls = append(o.controls, control{node: n, hints: m.hints, at: o.words})
		in.style |= inControl
	}
	switch n.Tag {
	case "input", "textarea":
		o.input(n)
		return false
	case "select", "script", "style":
		return false
	case "meta", "form", "body":
		o.carriers = append(o.carriers, n)
	case "br":
		if o.open {
			o.text(n, *in) // stands for a space
		}
	case "h1", "h2", "h3", "h4", "legend":
		in.style |= inHeading
	case "label":
		in.style |= inLabel
	case "li", "dd":
		in.style |= inItem
	case "pre", "code", "samp":
		in.style |= inLiteral
	case "blockquote":
		in.style |= inRecord
	case "tbody":
		if len(n.Children) > 2*longTable && holdsData(n) {
			o.words += visibleWords(n)
			return false
		}
	case "table":
		if holdsData(n) {
			in.style |= inRecord
		}
	}
	switch m.role {
	case "heading":
		in.style |= inHeading
	case "log", "feed", "grid", "table", "treegrid":
		in.style |= inRecord
	}
	if n.Is(dom.Editable) {
		in.style |= inRecord
	}
	return true
}

func (o *outline) input(n *dom.Node) {
	switch {
	case n.IsTextField() && n.Visible():
		if n.InputType() != "search" {
			o.fields = append(o.fields, field{n, o.words})
		}
	case n.InputType() == "radio":
		o.radios = true
	case n.InputType() == "hidden" || n.Tag == "textarea":
		o.carriers = append(o.carriers, n)
	}
}

// holdsData tells a table of records from one that lays a page or a form out,
// by its first rows: records have headers or many rows, and no password field.
func holdsData(table *dom.Node) bool {
	rows, cells, headers, seen := 0, 0, 0, 0
	for n := range table.All() {
		switch {
		case n.Tag == "tr":
			rows++
		case n.Tag == "td":
			cells++
		case n.Tag == "th":
			headers++
		case n.Tag == "table" && n != table, n.Tag == "input" && n.Is(dom.Masked|dom.Withheld) && n.IsTextField():
			return false
		}
		if seen++; seen > 300 {
			break
		}
	}
	return headers >= 2 && cells > 0 || rows >= 2 && cells >= 3*rows || rows >= 4 && cells >= 2*rows-1
}

func visibleWords(n *dom.Node) (words int) {
	for _, child := range n.Children {
		if !child.IsText() {
			words += visibleWords(child)
		} else if !n.Is(dom.Hidden) {
			words += countWords(child.Text)
		}
	}
	return words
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
