package act

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/scrub"
)

// focusedField returns the element that keys go to, or else the page.
func (s *Actor) focusedField(ctx context.Context) (*located, error) {
	seen, err := s.look(ctx)
	if err != nil {
		return nil, err
	}
	t := &located{Element: chrome.Element{Doc: seen.snap.Top()}, node: seen.snap.Page.Root, sight: seen}
	for n := range seen.snap.Page.Root.All() {
		if n.Is(dom.Focused) && n.Ref != 0 && t.node.Tag != "input" {
			t.Element, t.node = seen.snap.Element(n), n
		} else if n.Is(dom.Focused) && len(n.Children) == 1 && n.Children[0].Document != nil {
			t.Element = chrome.Element{Doc: seen.snap.Docs[n.Children[0].Document]}
		}
	}
	if t.node.Ref != 0 {
		matches := seen.view.Locate(refName(t.node))
		t.labelled = s.holdsLabel(seen, t.node) || len(matches) > 0 && matches[0].Labelled
		if len(matches) > 0 && s.turn.used.Empty() {
			s.turn.used, s.turn.usedOn = matches[0].Name, seen.view.URL()
		}
	}
	return t, nil
}

// typeText presses a key for each character, in a target or else where the focus is.
func (s *Actor) typeText(ctx context.Context, t *located, a Action) error {
	if t != nil {
		if err := t.Run(ctx, "focusOn"); err != nil {
			return err
		}
	}
	// The page may have passed the focus on, so the keys' real target is judged.
	t, err := s.focusedField(ctx)
	if err != nil {
		return err
	}
	if entered, err := s.enterSecret(ctx, t, a); entered {
		return err
	}
	if t.wantsLogin(a.Text) {
		return ErrWantsLogin
	}
	if err := s.claimFocus(ctx, t); err != nil {
		return err
	}
	room, err := chrome.Run[chrome.Aim](ctx, t.Doc, "roomForKeys", chrome.Arg(len(utf16.Encode([]rune(a.Text)))))
	if err = cmp.Or(err, room.Err(t.Element)); err != nil {
		return err
	}
	if isEditor(t.node) && strings.Contains(a.Text, "\n") {
		s.browser.Advise(scrub.Words("an editor may indent and complete what is typed; `fill` and `replace` write text exactly"))
	}
	if !t.node.IsControl() && !isEditor(t.node) {
		s.turn.verify = s.wantsAnswer(t.snap, "no field has the focus, and the page did nothing with the keys", "name the field: `keyusher type REF TEXT`")
	} else if t.node.Tag == "input" && !a.Submit && !strings.ContainsAny(a.Text, "\n\t") {
		s.turn.verify = tookKeys(t, a.Text)
	}
	if a.Submit {
		a.Text += "\n"
	}
	return s.gate.TypeForAgent(ctx, t.snap, t.Doc, a.Text)
}

// tookKeys returns a check that a field which still has the focus has dropped neither the end of a text nor all of it.
func tookKeys(t *located, text string) func(*chrome.Snapshot) error {
	return func(after *chrome.Snapshot) error {
		n := (&sight{snap: after}).nodeOf(t.Element)
		if n == nil || !n.Is(dom.Focused) || !n.Is(dom.Withheld) && strings.Contains(n.Value, text) {
			return nil
		}
		if most, err := strconv.Atoi(n.Attr("maxlength")); err == nil && most > 1 && n.Is(dom.Filled) && utf8.RuneCountInString(text) > most {
			return fault.New("not_usable", "the field took only the start of the text", "shorten the text, and write it with `fill`")
		}
		if n.InputType() == "number" && strings.Trim(text, "+-.,") != "" && !strings.ContainsFunc(text, unicode.IsDigit) {
			return fault.New("not_usable", "the field took none of the keys", "write a number, such as 12.5")
		}
		return nil
	}
}

// wantsAnswer returns a check that a page which shows its changes has changed, or sent something.
func (s *Actor) wantsAnswer(before *chrome.Snapshot, problem, fix string) func(*chrome.Snapshot) error {
	return func(after *chrome.Snapshot) error {
		for n := range after.Page.Root.All() {
			if n.Tag == "canvas" || n.Tag == "video" || n.Is(dom.Focused) && n.IsControl() {
				return nil
			}
		}
		if chrome.Locked(s.browser, func() bool { return after.Changes != before.Changes || !s.browser.Traffic.Silent() }) {
			return nil
		}
		return fault.New("not_usable", problem, fix)
	}
}

// claimFocus readies the focused field for the agent's keys, unless it holds a
// secret that the agent did not put there. An editor can bring one back by itself.
func (s *Actor) claimFocus(ctx context.Context, t *located) error {
	if t.labelled && isEditor(t.node) {
		return errLabelled
	}
	holdsText := t.node.Is(dom.Filled) || t.node.Tag == "select" // where keys search the options
	allowed, err := chrome.Run[bool](ctx, t.Doc, "claimFocused", chrome.Arg(t.labelled && holdsText))
	if err == nil && !allowed {
		return errLabelled
	}
	s.gate.AgentTyped(t.snap)
	return err
}

// couldEdit reports whether a chord could change a field's text, or move or copy within it.
func couldEdit(c chrome.Chord, field *dom.Node) bool {
	switch c.Key.Key {
	case "Enter":
		return c.Types() != "" && (field.Tag == "textarea" || isEditor(field))
	case "Tab":
		return isEditor(field)
	}
	return c.Key.Key != "Escape" && !c.IsModifier()
}

// chords reads the keys of an action, in their order.
func (a Action) chords() ([]chrome.Chord, error) {
	chords, err := chrome.ParseChords(a.Text)
	if err == nil && len(chords)*max(1, a.Count) > mostRepeats {
		return nil, errTooMany
	}
	return slices.Repeat(chords, max(1, a.Count)), err
}

// pressKeys presses keys, or holds them down, and judges each by the field that it goes to.
func (s *Actor) pressKeys(ctx context.Context, t *located, a Action) error {
	chords, err := a.chords()
	if err != nil {
		return err
	}
	if t != nil {
		if err = t.Run(ctx, "focusOn"); chrome.Hindered(err, "unfocusable") {
			_, err = chrome.Run[chrome.Nothing](ctx, t.Doc, "leaveField") // the keys are the page's, and not another field's
		}
	}
	for i := 0; i < len(chords) && err == nil; i++ {
		c := s.hand.With(chords[i])
		// One more of the same arrow or letter finds the same field.
		if i == 0 || chords[i] != chords[i-1] || c.Key.Key == "Enter" || c.Key.Key == "Tab" || c.Pastes() {
			if i > 0 {
				s.browser.AwaitReaction(ctx)
			}
			if t, err = s.focusedField(ctx); err == nil {
				err = s.admitKey(ctx, t, c)
			}
		}
		if err != nil {
			return explain(err) // and so is not tried again, with the keys before it
		}
		if a.Verb == KeyDown {
			err = s.hand.Hold(ctx, c, true)
		} else {
			err = chrome.Press(ctx, t.snap.Tab.Via, c)
		}
		if c.Pastes() {
			askAfterwards[chrome.Nothing](ctx, s.browser, t.Doc, "treatPastes", chrome.Arg("held"))
		}
	}
	return err
}

// admitKey readies the page for a key, unless that could cut, move or copy a secret.
func (s *Actor) admitKey(ctx context.Context, t *located, c chrome.Chord) error {
	if !couldEdit(c, t.node) {
		return nil
	}
	if err := cmp.Or(s.claimFocus(ctx, t), s.shield(ctx, t.sight)); err != nil {
		return err
	}
	switch {
	case c.Copies():
		s.copiedFrom = t.view
		if emptied, _ := s.lowerShields(ctx); emptied {
			return errSelected
		}
		return s.shield(ctx, t.sight)
	case c.Pastes():
		texts, err := chrome.PeekClipboard(ctx, t.Doc)
		if err != nil {
			return err
		}
		if len(texts) > 0 && texts[0] == s.copiedText {
			err = s.gate.CarryForAgent(t.snap, texts)
		} else {
			err = s.gate.PasteForAgent(t.snap, texts, t.view, s.copiedFrom)
		}
		if err != nil {
			return err
		}
		if strings.Join(texts, "") == "" && (t.node.Tag == "textarea" && !isEditor(t.node) || t.node.IsTextField()) {
			return fault.New("not_usable", "the clipboard is empty", "run `keyusher copy REF` first, or write the text with `fill`")
		}
		_, err = chrome.Run[chrome.Nothing](ctx, t.Doc, "treatPastes", chrome.Arg("allowed"))
		return err
	}
	return nil
}

// releaseKeys lets held keys go.
func (s *Actor) releaseKeys(ctx context.Context, a Action) error {
	chords, err := a.chords()
	for _, c := range chords {
		err = cmp.Or(err, s.hand.Hold(ctx, c, false))
	}
	return err
}

// selectText selects an element's text, or some words of it.
func (s *Actor) selectText(ctx context.Context, t *located, a Action) error {
	if isKeySink(t.node) || isEditor(t.node) && a.Text == "" {
		if a.Text != "" {
			return fault.New("not_usable", "only all of a code editor's text can be selected", "change a part with `keyusher replace REF OLD NEW`")
		}
		return s.pressKeys(ctx, t, Action{Verb: Press, Text: "Control+a"})
	}
	words, around := a.Text, t.node
	if _, isRef := scrub.ParseRef(a.Target); !isRef && words == "" && !around.IsControl() && t.view.Contains(a.Target) &&
		strings.Contains(strings.ToLower(around.Line().VisibleText(dom.MaxBytes)), strings.ToLower(a.Target)) {
		words = a.Target
	}
	if words != "" && !around.IsControl() {
		around = around.Line()
	}
	// The page's script searches raw text, so there must be no secret in its reach.
	texts, fields := t.sight.labelled()
	if s.holdsLabel(t.sight, t.node) || slices.ContainsFunc(slices.Concat(texts, fields), around.Contains) {
		return errSelected
	}
	if !t.view.Contains(words) {
		return &chrome.Hindrance{State: "no_text", Target: t.Element}
	}
	return t.snap.Element(around).Run(ctx, "selectText", chrome.Arg(words))
}

// copyText copies a target's text, the agent's own, or else the selection.
func (s *Actor) copyText(ctx context.Context, t *located, a Action) error {
	if t != nil {
		if err := s.selectText(ctx, t, a); err != nil {
			return err
		}
	} else if a.Text != "" {
		seen, err := s.glance(ctx)
		if err != nil {
			return err
		}
		s.copiedText = a.Text
		return s.gate.CopyForAgent(ctx, seen.snap.Top(), a.Text)
	}
	focus, err := s.focusedField(ctx)
	if err != nil {
		return err
	}
	if err := s.pressKeys(ctx, nil, Action{Verb: Press, Text: "Control+c"}); err != nil {
		return err
	}
	if askAfterwards[bool](ctx, s.browser, focus.Doc, "copiedNothing") {
		return fault.New("not_usable", "no text is selected, so nothing was copied", "name an element that has text, as in `keyusher copy REF`")
	}
	return nil
}
