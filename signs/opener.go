package signs

import (
	"slices"

	"keyusher/dom"
)

// Openers returns what may bring a hidden login into sight without looking like
// a way in: plain text that says to sign in, and the button of the menu that
// holds the form or a link to it. form is the page's hidden login form, or nil.
func Openers(page *dom.Page, form *dom.Node) (openers []*dom.Node) {
	o, hidden := outlineOf(page), form
	for i := 0; hidden == nil && i < min(len(o.controls), outerControls); i++ {
		if c := &o.controls[i]; !c.node.Visible() && sayingsIn(c.node.Caption(maxCaption)).has(isSignIn) {
			hidden = c.node
		}
	}
	if hidden == nil {
		return nil
	}
	const mostTexts, mostWords = 2, 3
	for _, text := range o.texts {
		if !text.IsText() || countWords(text.Text) > mostWords || len(openers) == mostTexts {
			continue
		}
		inControl := func(c control) bool { return c.node.Contains(text) }
		// A click on an element that holds more could land on something else.
		says := sayingsIn(text.Text)
		if says.has(saysSignIn) && !says.has(saysAbout) && countWords(text.Parent.Content(maxCaption)) == countWords(text.Text) &&
			!slices.ContainsFunc(o.controls, inControl) {
			openers = append(openers, text.Parent)
		}
	}
	if button := o.menuButton(hidden); button != nil {
		openers = append(openers, button)
	}
	return openers
}

// menuButton finds the nearest button that unfolds something, around a hidden node.
func (o *outline) menuButton(hidden *dom.Node) *dom.Node {
	const mostLevels = 3
	for around, level := hidden.Parent, 0; around != nil && level < mostLevels; around = around.Parent {
		if !around.Visible() {
			continue
		}
		level++
		if n := first(o.controls, func(c *control) bool { return c.unfolds() && around.Contains(c.node) }); n != nil {
			return n
		}
	}
	return nil
}

func (c *control) unfolds() bool {
	if href := c.node.Attr("href"); href != "" && href[0] != '#' || c.node.Attr("aria-expanded") == "true" {
		return false
	}
	caption := c.node.Caption(maxCaption)
	named := (hintsIn(c.node.Attr("aria-label")) | hintsIn(caption)).has(hintMenu) && countWords(caption) <= 3
	return named || caption == "☰" || c.node.Has("aria-expanded") || c.hints.has(hintMenu) && countWords(caption) == 0
}
