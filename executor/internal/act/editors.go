package act

import (
	"context"
	"errors"
	"slices"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/scrub"
)

// isKeySink reports whether an element only takes the keys for an editor that draws its text elsewhere.
func isKeySink(n *dom.Node) bool {
	const oneLine = 40
	if n.Tag == "textarea" {
		return n.Is(dom.Concealed) && n.Box.Height <= oneLine
	}
	return n.Attr("role") == "textbox" && !n.IsControl() && !n.Is(dom.Editable) && len(n.Children) == 0
}

func isEditor(n *dom.Node) bool { return n.Is(dom.Editable) || isKeySink(n) }

// editorBox returns the element in which a field's text is drawn.
func editorBox(field *dom.Node) *dom.Node {
	const mostLevels = 2
	box := field
	for level := 0; isKeySink(field) && level < mostLevels && box.Parent.Document == nil; level++ {
		if box = box.Parent; len(box.Children) > 1 && box.VisibleText(8) != "" {
			break
		}
	}
	return box
}

// dropLayerRefs leaves the layers and lines in which an editor draws its text
// to be read as text. They listen for the pointer, but are nothing to act on.
func dropLayerRefs(editor *dom.Node) {
	for n := range editorBox(editor).All() {
		if n != editor && (n.Tag == "div" || n.Tag == "span" || n.Tag == "pre") && !n.Is(dom.Clickable|dom.Editable) && !n.Has("tabindex") && (!n.Has("role") || n.Attr("role") == "presentation") {
			n.Ref, n.Flags = 0, n.Flags&^(dom.Barred|dom.Dimmed)
		}
	}
}

// fieldAt returns the field that an element is, lies in, labels or wraps; or else the element.
func (seen *sight) fieldAt(n *dom.Node) *dom.Node {
	if n.IsControl() || isEditor(n) {
		return n
	}
	if i := slices.IndexFunc(seen.editors, func(editor *dom.Node) bool { return editorBox(editor).Contains(n) }); i >= 0 {
		return seen.editors[i]
	}
	around := n
	if n.Tag == "label" && n.Attr("for") != "" {
		around = seen.snap.Page.Root
	}
	var fields []*dom.Node
	for inner := range around.All() {
		isField := (inner.IsControl() && !inner.IsButton() || isEditor(inner) || inner.Has("aria-valuenow")) && inner.Attr("aria-hidden") != "true"
		switch labelled := around != n && inner.Attr("id") == n.Attr("for") && inner.Owner() == n.Owner(); {
		case isField && inner.Ref != 0 && (around == n || labelled):
			fields = append(fields, inner)
		case labelled && inner.Tag == "textarea": // an editor has hidden it, and stands beside it
			fields = slices.DeleteFunc(slices.Clone(seen.editors), func(editor *dom.Node) bool { return !inner.NextElement().Contains(editor) })
		}
	}
	if len(fields) != 1 {
		return n
	}
	return fields[0]
}

// editorText is the answer of wholeText in js/editors.js. The text is raw.
type editorText struct {
	chrome.Aim
	Text   string `json:"text"`
	IsCode bool   `json:"isCode"`
}

func wholeText(ctx context.Context, editor chrome.Element) (editorText, error) {
	whole, err := chrome.Run[editorText](ctx, editor.Doc, "wholeText", chrome.Arg(editor.ID))
	if err != nil {
		return whole, err
	}
	return whole, whole.Err(editor)
}

// withWholeText returns the view in which to show one part. If that is a code
// editor, which draws only the lines in sight, its field holds the whole text.
func (s *Actor) withWholeText(ctx context.Context, seen *sight, part string) (view *scrub.View, within string, err error) {
	if len(seen.editors) == 0 || part == "" {
		return seen.view, part, nil
	}
	matches := seen.view.Locate(part)
	if len(matches) != 1 {
		return seen.view, part, nil
	}
	editor := seen.fieldAt(matches[0].Node)
	_, isRef := scrub.ParseRef(part)
	if !isEditor(editor) || editor != matches[0].Node && !isRef && !matches[0].Node.Contains(editorBox(editor)) {
		return seen.view, part, nil
	}
	element := seen.snap.Element(editor)
	whole, err := wholeText(ctx, element)
	if err != nil || !whole.IsCode {
		return seen.view, part, explain(err)
	}
	// The page that the agent has seen must stay as it is.
	copied, err := s.look(ctx)
	if err != nil {
		return nil, "", err
	}
	if editor = copied.nodeOf(element); editor == nil {
		return nil, "", errStaleRef
	}
	view, err = s.scrubber.ViewHolding(copied.snap.Page, editor, whole.Text)
	return view, refName(editor), s.endIfGuess(err)
}

func (s *Actor) endIfGuess(err error) error {
	if errors.Is(err, scrub.ErrGuess) {
		return s.gate.EndForGuess()
	}
	return err
}

// replace changes part of a field's text, and leaves the rest as it is.
func (s *Actor) replace(ctx context.Context, t *located, a Action) error {
	text, function := t.node.Value, "spliceField"
	switch {
	case isEditor(t.node):
		whole, err := wholeText(ctx, t.Element)
		if err != nil {
			return err
		}
		text, function = whole.Text, "spliceEditor"
	case t.node.Tag != "textarea" && !t.node.IsTextField():
		return &chrome.Hindrance{State: "not_a_field", Target: t.Element}
	}
	splices, err := s.scrubber.Splices(t.snap.Page, t.node, text, scrub.Replacement{Old: a.Old, New: a.Text, Every: a.Every})
	if err != nil {
		return s.endIfGuess(err)
	}
	return s.finishEdit(ctx, t, a, s.gate.SpliceForAgent(ctx, t.snap, t.Element, function, text, splices))
}
