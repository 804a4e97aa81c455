package act

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/formdetect"
	"keyusher/scrub"
)

func (s *Actor) check(ctx context.Context, t *located, want bool) error {
	state, err := chrome.Run[string](ctx, t.Doc, "checkedState", chrome.Arg(t.ID))
	switch {
	case err != nil || state == strconv.FormatBool(want):
		return err
	case state == "" && want && t.node.Is(dom.Ticked):
		return nil
	case state == "":
		return &chrome.Hindrance{State: "not_a_field", Target: t.Element}
	case !want && t.node.InputType() == "radio":
		return fault.New("not_usable", "a radio button cannot be cleared", "check another one of its group")
	}
	isNow := func() string { return askAfterwards[string](ctx, s.browser, t.Doc, "checkedState", chrome.Arg(t.ID)) }
	// A click takes a mixed box to whichever state the page chooses.
	if err = s.clickBox(ctx, t); err == nil && state == "mixed" && isNow() == strconv.FormatBool(!want) {
		err = s.clickBox(ctx, t)
	}
	s.turn.verify = func(snap *chrome.Snapshot) error {
		// A box that has left the page, or the list that it was in, has had its effect.
		n := (&sight{snap: snap}).nodeOf(t.Element)
		if n == nil || slices.Contains([]string{"", strconv.FormatBool(want)}, isNow()) || !keepsText(t.snap, snap) {
			return nil
		}
		return fault.New("not_usable", "the box was clicked, and the page left it as it was", "run `keyusher view` to see what it wants first")
	}
	return err
}

// clickBox also reaches a box that is hidden under its drawing.
func (s *Actor) clickBox(ctx context.Context, t *located) error {
	err := s.click(ctx, t, Action{})
	if chrome.Hindered(err, "buried") || chrome.Hindered(err, "invisible") {
		return chrome.Activate(ctx, t.Element)
	}
	return err
}

// keepsText reports whether a page still says all that it did, whatever it has added.
func keepsText(before, after *chrome.Snapshot) bool {
	was, now := strings.Fields(before.Page.Root.VisibleText(comparedText)), strings.Fields(after.Page.Root.VisibleText(comparedText))
	for _, word := range now {
		if len(was) > 0 && was[0] == word {
			was = was[1:]
		}
	}
	return len(was) == 0
}

func refName(n *dom.Node) string { return "e" + strconv.Itoa(int(n.Ref)) }

// wantsLogin reports whether the agent has written a label for a field of a login's.
func (t *located) wantsLogin(text string) bool {
	return scrub.HasLabel(text) && slices.ContainsFunc(formdetect.Detect(t.snap.Page).Forms, func(f formdetect.Form) bool {
		return (f.Kind.SignsIn() || f.Kind == formdetect.Code) &&
			slices.ContainsFunc(f.Fields, func(field formdetect.Field) bool { return field.Node == t.node })
	})
}

func (s *Actor) fillText(ctx context.Context, t *located, a Action) error {
	if entered, err := s.enterSecret(ctx, t, a); entered {
		return err
	}
	if t.wantsLogin(a.Text) {
		return ErrWantsLogin
	}
	if isEditor(t.node) {
		err := s.finishEdit(ctx, t, a, s.gate.WriteForAgent(ctx, t.snap, t.Element, "fillEditor", a.Text))
		if err == nil {
			delete(s.closedEditors, t.Element)
		}
		return err
	}
	text, doubt := asFieldTakes(t.node, a.Text)
	if doubt {
		s.browser.Advise(scrub.Words("the date was read month first, as the field shows it; 2030-12-31 leaves no doubt"))
	}
	return s.finishEdit(ctx, t, a, s.gate.WriteForAgent(ctx, t.snap, t.Element, "fillText", text, chrome.Arg(t.labelled)))
}

// finishEdit takes the result of writing to a field, and submits if it is asked to.
func (s *Actor) finishEdit(ctx context.Context, t *located, a Action, err error) error {
	if chrome.Hindered(err, "respaced") {
		s.browser.Advise(scrub.Words("the editor has the words, but has changed spaces or empty lines"))
		err = nil
	}
	if err != nil || !a.Submit {
		return err
	}
	return chrome.PressNamed(ctx, t.snap.Tab.Via, "Enter")
}
