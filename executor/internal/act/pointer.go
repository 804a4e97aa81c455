package act

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/chromedp/cdproto/input"

	"keyusher/executor/internal/chrome"
	"keyusher/fault"
)

var errHolding = fault.New("not_usable", "a button of the mouse is still down", "run `keyusher mouse up` first")

// spot returns where an action points: at a target, at a place within it, or with no target at a place in the viewport.
func (s *Actor) spot(ctx context.Context, t *located, at *chrome.Point, pressing bool) (chrome.Spot, error) {
	if t != nil {
		spot, _, err := s.browser.SpotOf(ctx, t.Element, "point", chrome.Arg(at), chrome.Arg(pressing))
		return spot, err
	}
	if at == nil {
		return chrome.Spot{}, errNoTarget
	}
	seen, err := s.glance(ctx)
	if err != nil {
		return chrome.Spot{}, err
	}
	inside, err := chrome.Run[bool](ctx, seen.snap.Top(), "onScreen", chrome.Arg(at.X), chrome.Arg(at.Y))
	if err == nil && !inside {
		err = fault.New("not_usable", "that place is outside the viewport", "scroll, and read the new positions with `keyusher view --boxes`")
	}
	return chrome.Spot{Point: *at}, err
}

// shieldPage raises the shields for a gesture that could select.
func (s *Actor) shieldPage(ctx context.Context, t *located) error {
	if t != nil {
		return s.shield(ctx, t.sight) // another capture could renumber the target
	}
	seen, err := s.look(ctx)
	if err != nil {
		return err
	}
	return s.shield(ctx, seen)
}

// holdingKeys makes a gesture with an action's modifiers down.
func (s *Actor) holdingKeys(ctx context.Context, a Action, gesture func() error) (err error) {
	for _, name := range a.Modifiers {
		key, err := chrome.ParseChord(name)
		if err != nil || !key.IsModifier() {
			return fault.New("bad_request", "that is not a key to hold during a gesture", "use Shift, Control or Alt")
		}
		if err := s.hand.Hold(ctx, key, true); err != nil {
			return err
		}
		defer func() { _ = s.hand.Hold(ctx, key, false) }()
	}
	return gesture()
}

func (s *Actor) click(ctx context.Context, t *located, a Action) error {
	button, count := cmp.Or(a.Button, chrome.Left), max(1, a.Count)
	if s.hand.Holding != "" {
		return errHolding
	}
	simple := t != nil && a.At == nil && count == 1 && button == chrome.Left && len(a.Modifiers) == 0 && !s.hand.HoldsKeys()
	if simple {
		if done, err := s.clickWithoutPointer(ctx, t); done || err != nil {
			return err
		}
	} else if err := s.shieldPage(ctx, t); err != nil {
		return err
	}
	spot, err := s.spot(ctx, t, a.At, true)
	if chrome.Hindered(err, chrome.UnderTransparent) {
		if simple {
			return chrome.Activate(ctx, t.Element)
		}
		spot, err = s.hoverSpot(ctx, t, nil)
	}
	if err != nil {
		return err
	}
	if button == chrome.Right {
		s.barBrowserMenu(ctx)
	}
	if err := s.holdingKeys(ctx, a, func() error { return s.hand.Click(ctx, spot, button, count) }); err != nil {
		return err
	}
	if t != nil && askAfterwards[bool](ctx, s.browser, t.Doc, "pressMissed") {
		return &chrome.Hindrance{State: "moving", Target: t.Element}
	}
	return s.refuseCancelled(ctx)
}

// clickWithoutPointer does what a plain click would where a real one is needless or unsafe.
func (s *Actor) clickWithoutPointer(ctx context.Context, t *located) (done bool, err error) {
	switch field := t.fieldAt(t.node); {
	case t.node.Tag == "option":
		return true, t.Run(ctx, "pickOption")
	case (field.Tag == "textarea" || isEditor(field)) && editorBox(field).Contains(t.node) && s.holdsLabel(t.sight, field):
		return true, t.snap.Element(field).Run(ctx, "focusOn") // a caret in a secret would let a toolbar split it
	}
	return false, nil
}

// refuseCancelled ends a gesture's shields. One that was cancelled did nothing; one whose selection was emptied may have done the rest.
func (s *Actor) refuseCancelled(ctx context.Context) error {
	emptied, cancelled := s.lowerShields(ctx)
	if cancelled {
		return errCancelled
	}
	if emptied {
		s.browser.Advise(selectionEmptied)
	}
	return nil
}

func (s *Actor) barBrowserMenu(ctx context.Context) {
	for _, doc := range chrome.Locked(s.browser, s.browser.Documents) {
		askAfterwards[chrome.Nothing](ctx, s.browser, doc, "barBrowserMenu")
	}
}

// hover moves the pointer. With a button down, that is part of a drag.
func (s *Actor) hover(ctx context.Context, t *located, a Action) error {
	spot, err := s.hoverSpot(ctx, t, a.At)
	if err != nil {
		return err
	}
	return s.holdingKeys(ctx, a, func() error { return s.hand.Move(ctx, spot) })
}

// hoverSpot is spot for a pointer that may rest on something transparent, or on what it carries.
func (s *Actor) hoverSpot(ctx context.Context, t *located, at *chrome.Point) (spot chrome.Spot, err error) {
	if s.hand.Holding == "" {
		if spot, err = s.spot(ctx, t, at, false); !chrome.Hindered(err, chrome.UnderTransparent) {
			return spot, err
		}
	}
	spot, _, err = s.dropSpot(ctx, t, nil, at, true)
	return spot, err
}

// dropSpot is spot for a pointer that carries something, which covers what is under it.
func (s *Actor) dropSpot(ctx context.Context, to, from *located, at *chrome.Point, scroll bool) (spot chrome.Spot, listed bool, err error) {
	if to == nil {
		spot, err = s.spot(ctx, nil, at, false)
		return spot, false, err
	}
	var source *int32
	if from != nil && from.Doc == to.Doc {
		source = &from.ID
	}
	spot, aim, err := s.browser.SpotOf(ctx, to.Element, "dropPoint", chrome.Arg(source), chrome.Arg(at), chrome.Arg(scroll))
	return spot, aim.Listed, err
}

// mouseDown presses a button, at a target or place if there is one.
func (s *Actor) mouseDown(ctx context.Context, t *located, a Action) error {
	if s.hand.Holding != "" {
		return errHolding
	}
	if err := s.shieldPage(ctx, t); err != nil {
		return err
	}
	if t != nil || a.At != nil {
		if err := s.hover(ctx, t, a); err != nil {
			return err
		}
	}
	if a.Button == chrome.Right {
		s.barBrowserMenu(ctx)
	}
	err := cmp.Or(s.holdButton(ctx, cmp.Or(a.Button, chrome.Left)), s.refuseCancelled(ctx))
	if err != nil {
		s.hand.LetGo(ctx)
	}
	return err
}

func (s *Actor) mouseUp(ctx context.Context) error {
	if s.hand.Holding == "" {
		return fault.New("not_usable", "no button of the mouse is down", "run `keyusher mouse down` first, or use `click` or `drag`")
	}
	var docs []*chrome.Document
	if s.nativeDrag {
		docs = chrome.Locked(s.browser, s.browser.Documents)
	}
	s.dragMissed(ctx, docs) // only where it ends counts
	if err := cmp.Or(s.hand.Up(ctx), s.refuseCancelled(ctx)); err != nil {
		return err
	}
	if s.dragMissed(ctx, docs) {
		s.endDragAtSource(ctx)
		return fault.New("not_usable", "nothing was dropped: the drag ended in another page or frame, which did not take it",
			"drop it in the page or frame where it began, or carry its text with `keyusher copy` and `paste`")
	}
	return nil
}

// dragMissed reports whether each of some documents says that no drag has landed in it since it was last asked.
func (s *Actor) dragMissed(ctx context.Context, docs []*chrome.Document) bool {
	missed := len(docs) > 0
	for _, doc := range docs {
		missed = askAfterwards[bool](ctx, s.browser, doc, "dragMissed") && missed
	}
	return missed
}

// endDragAtSource tells the page where a drag began that it is over. Chrome tells only the process where it ended.
func (s *Actor) endDragAtSource(ctx context.Context) {
	cancel := input.DispatchDragEventParams{Type: "dragCancel", X: s.pressedAt.X, Y: s.pressedAt.Y, Data: &input.DragData{Items: []*input.DragDataItem{}, DragOperationsMask: 1}}
	_ = chrome.Dispatched(ctx, chrome.Start(chrome.Locked(s.browser, s.browser.Current).Via, input.DispatchDragEvent, cancel))
}

func (s *Actor) holdButton(ctx context.Context, button chrome.Button) error {
	s.nativeDrag, s.pressedAt = false, s.hand.At
	return s.hand.Down(ctx, button)
}

// vetDrag is the Hand's question about a native drag.
func (s *Actor) vetDrag(ctx context.Context, texts []string) error {
	s.nativeDrag = true
	seen, err := s.look(ctx)
	if err != nil {
		return err
	}
	return s.gate.DragForAgent(seen.snap, texts, seen.view, s.shown) // a page may hide what is being dragged
}

// drag takes a target or a place to another, or by a distance.
func (s *Actor) drag(ctx context.Context, from *located, a Action) error {
	if s.hand.Holding != "" {
		return errHolding
	}
	to, err := s.dragEnds(ctx, from, a)
	if err != nil {
		return err
	}
	if to != nil { // into sight first, so that it stays there if both fit
		if _, _, err := s.dropSpot(ctx, to, from, a.ToAt, true); err != nil {
			return err
		}
	}
	start, err := s.hoverSpot(ctx, from, a.At)
	if err != nil {
		return err
	}
	end := func(scroll bool) (chrome.Spot, bool, error) {
		if a.By != nil {
			return chrome.Spot{Point: start.Plus(*a.By)}, false, nil
		}
		return s.dropSpot(ctx, to, from, a.ToAt, scroll)
	}
	goal, listed, err := end(false)
	if err != nil && to == nil {
		return err
	}
	// A list rearranges itself under the drag, so the place that counts is the one before it.
	fixed := err == nil && (listed || to == nil)
	s.watchEffects(ctx, from, a.To == "", "the drag moved nothing",
		"drag by the item's handle, to a place that takes it; or go step by step with `keyusher mouse down`, `mouse move X Y` and `mouse up`")
	defer s.hand.LetGo(ctx)
	err = s.holdingKeys(ctx, a, func() error {
		if err := s.grab(ctx, start, goal.Point, cmp.Or(a.Button, chrome.Left)); err != nil {
			return err
		}
		if !fixed {
			if goal, _, err = end(true); err != nil {
				return err
			}
		}
		if err := s.hand.Move(ctx, goal); err != nil {
			return err
		}
		if err := s.dwell(ctx, cmp.Or(to, from)); err != nil {
			return err
		}
		return s.mouseUp(ctx)
	})
	if errors.Is(err, chrome.ErrMoved) {
		return errStaleRef
	}
	return explain(err) // and so is not tried again
}

// dragEnds finds a drag's destination, and shields the page. Both ends get ids that outlast a capture.
func (s *Actor) dragEnds(ctx context.Context, from *located, a Action) (to *located, err error) {
	if (a.By != nil) == (a.To != "" || a.ToAt != nil) {
		return nil, fault.New("bad_request", "a drag needs one destination", "write `keyusher drag FROM TO`, or `keyusher drag FROM --by DX,DY`")
	}
	if from != nil {
		if from.Element, err = lasting(ctx, from.Element, false); err != nil {
			return nil, err
		}
	}
	if used := s.turn.used; a.To != "" {
		err = s.withTarget(ctx, Action{Verb: Drag, Target: a.To, Timeout: a.Timeout}, func(found *located) (err error) {
			to = found
			to.Element, err = lasting(ctx, to.Element, false)
			return err
		})
		s.turn.used = used
	}
	return to, cmp.Or(err, s.shieldPage(ctx, nil))
}

// grab presses at a spot, and moves far enough towards a goal for any page to call it a drag.
func (s *Actor) grab(ctx context.Context, at chrome.Spot, goal chrome.Point, button chrome.Button) error {
	at.Via = nil // the browser must know which frame has the button
	if err := cmp.Or(s.hand.Move(ctx, at), s.holdButton(ctx, button)); err != nil {
		return err
	}
	distance := math.Hypot(goal.X-at.X, goal.Y-at.Y)
	for _, step := range []float64{3, 7, 12} {
		if step < distance {
			if err := s.hand.Pull(ctx, at.Plus(chrome.Point{X: (goal.X - at.X) * step / distance, Y: (goal.Y - at.Y) * step / distance})); err != nil {
				return err
			}
		}
	}
	return nil
}

// dwell rests a drag over its goal until the page has made room. Some look for the pointer only now and then.
func (s *Actor) dwell(ctx context.Context, over *located) error {
	const poll, fewestPolls, mostPolls = 60 * time.Millisecond, 2, 15
	for polls := 1; polls <= mostPolls; polls++ {
		s.browser.Until(ctx, poll, func() bool { return false })
		sliding := over != nil && askAfterwards[bool](ctx, s.browser, over.Doc, "makingRoom")
		if err := s.hand.Pull(ctx, s.hand.At); err != nil || !sliding && polls >= fewestPolls {
			return err
		}
	}
	return nil
}

// watchEffects makes the action fail if it turns out to have changed nothing.
func (s *Actor) watchEffects(ctx context.Context, t *located, selecting bool, problem, fix string) {
	doc, id := chrome.Locked(s.browser, func() *chrome.Document { return s.browser.Current().Top.Doc }), (*int32)(nil)
	if t != nil {
		doc, id = t.Doc, &t.ID
	}
	if doc == nil {
		return
	}
	askAfterwards[chrome.Nothing](ctx, s.browser, doc, "watchEffects", chrome.Arg(id))
	s.turn.verify = func(*chrome.Snapshot) error {
		if !askAfterwards[bool](ctx, s.browser, doc, "hadNoEffect", chrome.Arg(selecting)) || !chrome.Locked(s.browser, func() bool { return s.browser.Traffic.Silent() }) {
			return nil
		}
		return fault.New("not_usable", problem, fix)
	}
}
