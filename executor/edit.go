package executor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"

	"keyusher/dom"
	"keyusher/fault"
	"keyusher/formdetect"
	"keyusher/origin"
	"keyusher/scrub"
)

var errLabel = fault.New("secret_protected", "a label is never typed, and only the username's can be used outside a login",
	"to sign in, run `keyusher login --session ID`")

// run calls a script function that takes the element and answers with a state.
func (e element) run(ctx context.Context, function string, args ...*runtime.CallArgument) error {
	result, err := run[aim](ctx, e.doc, function, append([]*runtime.CallArgument{arg(e.id)}, args...)...)
	if err != nil {
		return err
	}
	return result.hindrance(e)
}

func (s *Session) clickTarget(ctx context.Context, t *located, count int64) error {
	if t.node != nil && t.node.Tag == "option" {
		return t.run(ctx, "pickOption")
	}
	return s.click(ctx, t.element, count)
}

// rightClick opens the page's own context menu.
func (s *Session) rightClick(ctx context.Context, t *located) error {
	at, err := s.pointAt(ctx, t.element)
	if err != nil {
		return err
	}
	down, up := mouse("mousePressed", at, 1), mouse("mouseReleased", at, 1)
	down.Button, down.Buttons, up.Button = "right", 2, "right"
	if _, err := run[nothing](ctx, t.doc, "barBrowserMenu"); err != nil {
		return err
	}
	send(t.doc.via, input.DispatchMouseEvent, mouse("mouseMoved", at, 0))
	send(t.doc.via, input.DispatchMouseEvent, down)
	return dispatched(ctx, start(t.doc.via, input.DispatchMouseEvent, up))
}

func (s *Session) hover(ctx context.Context, t *located) error {
	at, err := s.pointAt(ctx, t.element)
	if err != nil {
		return err
	}
	return dispatched(ctx, start(t.doc.via, input.DispatchMouseEvent, mouse("mouseMoved", at, 0)))
}

func (s *Session) check(ctx context.Context, t *located, want bool) error {
	state, err := run[string](ctx, t.doc, "checkedState", arg(t.id))
	switch {
	case err != nil || state == strconv.FormatBool(want):
		return err
	case state == "":
		return &hindrance{"not_a_field", t.element}
	}
	// Styled boxes hide the real one under their drawing.
	if err = s.click(ctx, t.element, 1); hindered(err, "buried") || hindered(err, "invisible") {
		return activate(ctx, t.element)
	}
	return err
}

// choose selects options of a list. A list that the page draws itself is opened,
// and its option clicked.
func (s *Session) choose(ctx context.Context, t *located, a Action) error {
	values := a.Values
	if len(values) == 0 {
		values = []string{a.Text}
	}
	err := t.run(ctx, "selectOptions", arg(values))
	if hindered(err, "no_option") {
		err = t.run(ctx, "selectOptions", arg(t.spelledOut(values)))
	}
	if hindered(err, "no_option") {
		if options, err := t.view.Render(scrub.Options{Within: refName(t.node)}, nil); err == nil {
			return fault.New("not_usable", "the list has no such option, or several", "choose one of its own:\n"+options.String())
		}
	}
	if !hindered(err, "not_a_field") || len(values) != 1 {
		return err
	}
	if err := s.click(ctx, t.element, 1); err != nil {
		return err
	}
	return s.withTarget(ctx, Action{Verb: Click, Target: values[0]}, func(option *located) error { return s.clickTarget(ctx, option, 1) })
}

// spelledOut replaces each value that is part of just one option's label by that label.
func (t *located) spelledOut(values []string) []string {
	labels := slices.Clone(values)
	for i, value := range values {
		if option := t.view.Option(t.node, value); option != nil {
			var text strings.Builder
			for n := range option.All() {
				text.WriteString(n.Text)
			}
			labels[i] = cmp.Or(option.Attr("label"), text.String())
		}
	}
	return labels
}

func refName(n *dom.Node) string { return "e" + strconv.Itoa(int(n.Ref)) }

// usernameFor releases the username to an approved origin, for an agent that wrote its label.
func (s *Session) usernameFor(to origin.Origin) (string, error) {
	if s.credential == nil || s.credential.Username.Empty() {
		return "", errLabel
	}
	if !s.approved.Has(to) {
		return "", errOrigin
	}
	return s.release(scrub.Username, s.credential.Username, to)
}

// expand returns the text to type for what the agent wrote.
func (s *Session) expand(t *located, text string) (string, error) {
	if !scrub.HasLabel(text) {
		return text, nil
	}
	inLogin := slices.ContainsFunc(formdetect.Detect(t.snap.page).Forms, func(f formdetect.Form) bool {
		return (f.Kind.SignsIn() || f.Kind == formdetect.Code) &&
			slices.ContainsFunc(f.Fields, func(field formdetect.Field) bool { return field.Node == t.node })
	})
	if inLogin {
		return "", ErrWantsLogin
	}
	if scrub.HasLabel(scrub.ExpandLabel(text, scrub.Username, "")) {
		return "", errLabel
	}
	name, err := s.usernameFor(t.doc.origin)
	return scrub.ExpandLabel(text, scrub.Username, name), err
}

func (s *Session) fillText(ctx context.Context, t *located, a Action) error {
	text, err := s.expand(t, a.Text)
	if err != nil {
		return err
	}
	s.markTyped(t.snap)
	if err := t.run(ctx, "fillText", arg(text), arg(t.labelled)); err != nil || !a.Submit {
		return err
	}
	return pressNamed(ctx, t.snap.tab.via, "Enter")
}

// markTyped bars the gate from a page, frames and all: one frame can post another's fields.
func (s *Session) markTyped(snap *snapshot) {
	for _, doc := range snap.docs {
		doc.typed = true
	}
}

// focusedField returns the element that keys go to, or else the page.
func (s *Session) focusedField(ctx context.Context) (*located, error) {
	snap, err := s.look(ctx, captureOptions{})
	if err != nil {
		return nil, err
	}
	view, err := s.view(ctx, snap)
	if err != nil {
		return nil, err
	}
	t := &located{element: element{doc: snap.top()}, node: snap.page.Root, snap: snap}
	for n := range snap.page.Root.All() {
		if n.Is(dom.Focused) && n.Ref != 0 && t.node.Tag != "input" {
			matches := view.Locate(refName(n))
			t.element, t.node, t.labelled = snap.element(n), n, len(matches) > 0 && matches[0].Labelled
		}
	}
	return t, nil
}

func (s *Session) sendKeys(ctx context.Context, t *located, a Action) error {
	var key chord
	if a.Verb == Press {
		var err error
		if key, err = parseChord(a.Text); err != nil {
			return err
		}
		if key.usesClipboard() {
			return errClipboard
		}
	}
	if t != nil {
		if err := t.run(ctx, "focusOn"); err != nil {
			return err
		}
	}
	// The page may have passed the focus on, so the keys' real target is judged.
	t, err := s.focusedField(ctx)
	if err != nil {
		return err
	}
	text := a.Text
	if a.Verb == Type {
		if text, err = s.expand(t, text); err != nil {
			return err
		}
	}
	if a.Verb == Type || key.edits() {
		if err := s.claimFocus(ctx, t); err != nil {
			return err
		}
	}
	via := t.snap.tab.via
	if a.Verb == Press {
		return press(ctx, via, key)
	}
	if a.Submit {
		text += "\n"
	}
	return typeText(ctx, via, text)
}

// claimFocus readies the focused field for the agent's keys, unless it holds a
// secret that the agent did not put there.
func (s *Session) claimFocus(ctx context.Context, t *located) error {
	holdsText := t.node.Is(dom.Filled|dom.Editable) || t.node.Tag == "select" // where keys search the options
	allowed, err := run[bool](ctx, t.doc, "claimFocused", arg(t.labelled && holdsText))
	if err == nil && !allowed {
		return errLabelled
	}
	s.markTyped(t.snap)
	return err
}

// scrollWay is the way argument of scrollPane in js/edit.js.
type scrollWay struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Pixels int `json:"pixels"`
}

func (s *Session) scroll(ctx context.Context, t *located, a Action) error {
	const allTheWay = 1 << 24
	direction := strings.ToLower(a.Text)
	if direction == "" && t == nil {
		direction = "down"
	}
	way, known := map[string]scrollWay{
		"": {}, "up": {0, -1, a.Amount}, "down": {0, 1, a.Amount}, "left": {-1, 0, a.Amount}, "right": {1, 0, a.Amount},
		"top": {0, -1, allTheWay}, "bottom": {0, 1, allTheWay},
	}[direction]
	if !known {
		return fault.New("bad_request", "that is no direction", "scroll up, down, left, right, top or bottom")
	}
	if t != nil {
		return t.run(ctx, "scrollPane", arg(way))
	}
	doc := locked(s.browser, func() *document { return s.current().top.doc })
	if doc == nil {
		return errMoved
	}
	if _, err := run[nothing](ctx, doc, "scrollPane", arg[*int](nil), arg(way)); !errors.Is(err, errMoved) {
		return err
	}
	return nil
}
