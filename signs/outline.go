package signs

import "keyusher/dom"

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

	pinned     int // passages up to here stay: see forget
	openLayers int
	open       bool // the last passage takes more text
	classes    map[string]hint
}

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

func outlineOf(page *dom.Page) *outline {
	o := &outline{pinned: focusedPage, classes: map[string]hint{}}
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
	dialog := m.dialog(n)
	isLayer := dialog || n.Is(dom.Overlay) || m.hints.has(hintBanner) && n.Tag != "body" && n.Tag != "html"
	if isLayer {
		o.openLayers++
	}
	o.children(n, in)
	o.open = o.open && !apart
	if isLayer || own != nil || red {
		o.pin()
	}
	if own != nil {
		own.words, own.fields = o.words-words, len(o.fields) > fields
	}
	if m.hints.has(hintSpinner|hintAccount|hintCaptcha|hintChallenge) || n.Tag == "iframe" {
		o.marked = append(o.marked, marked{n, m.hints, words, o.words - words, in.style&inControl != 0})
	}
	if isLayer {
		o.openLayers--
		o.layers = append(o.layers, layer{dialog, span{passages, len(o.passages)},
			span{controls, len(o.controls)}, span{fields, len(o.fields)}, o.words - words})
	}
}

// enter notes what an element is, and reports whether to look inside it.
func (o *outline) enter(n *dom.Node, m markup, in *setting) bool {
	if isControl(n, m, in.style) {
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
			o.pin()
		}
	case n.InputType() == "radio":
		o.radios = true
	case n.InputType() == "hidden" || n.Tag == "textarea":
		o.carriers = append(o.carriers, n)
	}
}
