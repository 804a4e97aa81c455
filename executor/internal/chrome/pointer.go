package chrome

import (
	"cmp"
	"context"
	"errors"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
)

// Aim is a script's answer: a point to click, or why there is none.
type Aim struct {
	State string  `json:"state"`
	X     float64 `json:"x"`
	Y     float64 `json:"y"`
	// Overtaken is as in Spot, and Listed says that a drag is between two items of a list.
	Overtaken bool `json:"overtaken"`
	Listed    bool `json:"listed"`
	inTab     Point
}

// Hindrance says why an element cannot be used now. Its state is one of the
// words that the scripts return, never the page's.
type Hindrance struct {
	State  string
	Target Element
}

// UnderTransparent is the state of an element that can be seen, but that no pointer reaches.
const UnderTransparent = "under-transparent"

func (h *Hindrance) Error() string { return "the element is " + h.State }

func (a Aim) Err(target Element) error {
	if a.State == "ok" {
		return nil
	}
	return &Hindrance{a.State, target}
}

func Hindered(err error, state string) bool {
	h, ok := errors.AsType[*Hindrance](err)
	return ok && h.State == state
}

// PointAt scrolls to an element and returns where to click it. The fields in
// filled must still hold their values.
func (b *Browser) PointAt(ctx context.Context, target Element, filled ...int32) (Aim, error) {
	at, err := Run[Aim](ctx, target.Doc, "aim", Arg(target.ID), Arg(filled))
	if err != nil {
		return at, err
	}
	if err := at.Err(target); err != nil {
		return at, err
	}
	return b.ThroughFrames(ctx, target.Doc, at, false)
}

// ThroughFrames checks that each frame around a document can be seen, and
// carries a point out to the outermost frame of the same process, whose
// coordinates the protocol takes. With onlySeen, the point may be covered.
func (b *Browser) ThroughFrames(ctx context.Context, doc *Document, at Aim, onlySeen bool) (Aim, error) {
	result, via := at, doc.Via
	for {
		parent, framed := b.parentOf(doc)
		if !framed {
			result.inTab = Point{at.X, at.Y}
			return result, nil
		}
		if parent == nil {
			return result, ErrMoved
		}
		var err error
		if at, err = Run[Aim](ctx, parent, "aimThrough", Arg(doc.Frame.id), Arg(at.X), Arg(at.Y)); err != nil {
			return result, err
		}
		if err := at.Err(Element{Doc: parent}); err != nil && (!onlySeen || at.State != "buried") {
			return result, err
		}
		if doc = parent; doc.Via == via {
			result = at
		}
	}
}

// SpotOf calls a script function that aims at an element, and carries its point out to the tab.
func (b *Browser) SpotOf(ctx context.Context, target Element, function string, args ...*runtime.CallArgument) (Spot, Aim, error) {
	at, err := Run[Aim](ctx, target.Doc, function, append([]*runtime.CallArgument{Arg(target.ID)}, args...)...)
	if err = cmp.Or(err, at.Err(target)); err != nil {
		return Spot{}, at, err
	}
	out, err := b.ThroughFrames(ctx, target.Doc, at, false)
	return Spot{out.inTab, target.Doc.Via, Point{out.X, out.Y}, at.Overtaken}, at, err
}

func (b *Browser) parentOf(doc *Document) (parent *Document, framed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if doc.Frame.Parent == nil {
		return nil, doc.Frame != doc.Frame.Tab.Top
	}
	return doc.Frame.Parent.Doc, true
}

// Click makes a real click on an element, or a scripted one if only something
// transparent is in the way.
func (b *Browser) Click(ctx context.Context, target Element, count int64) error {
	at, err := b.PointAt(ctx, target)
	if Hindered(err, UnderTransparent) {
		return Activate(ctx, target)
	}
	if err != nil {
		return err
	}
	return ClickAt(ctx, target.Doc.Via, at, count)
}

// Activate clicks from script.
func Activate(ctx context.Context, target Element) error {
	if _, err := RunAsPerson[Nothing](ctx, target.Doc, "activate", Arg(target.ID)); !errors.Is(err, ErrMoved) {
		return err
	}
	return nil
}

func Mouse(kind input.DispatchMouseEventType, at Aim, count int64) input.DispatchMouseEventParams {
	event := input.DispatchMouseEventParams{Type: kind, X: at.X, Y: at.Y, ClickCount: count}
	if count > 0 {
		event.Button = "left"
	}
	if kind == "mousePressed" {
		event.Buttons = 1
	}
	return event
}

// ClickAt sends the events together: a lone move would wait for the next frame.
func ClickAt(ctx context.Context, via *Endpoint, at Aim, count int64) error {
	Send(via, input.DispatchMouseEvent, Mouse("mouseMoved", at, 0))
	for n := int64(1); n < count; n++ {
		Send(via, input.DispatchMouseEvent, Mouse("mousePressed", at, n))
		Send(via, input.DispatchMouseEvent, Mouse("mouseReleased", at, n))
	}
	Send(via, input.DispatchMouseEvent, Mouse("mousePressed", at, count))
	return Dispatched(ctx, Start(via, input.DispatchMouseEvent, Mouse("mouseReleased", at, count)))
}

// Dispatched waits for an input event. One that closes its own page never gets
// an answer, and has worked.
func Dispatched[R any](ctx context.Context, event Pending[R]) error {
	if _, err := event.Wait(ctx); !errors.Is(err, ErrMoved) {
		return err
	}
	return nil
}

// Run calls a script function that takes the element and answers with a state.
func (e Element) Run(ctx context.Context, function string, args ...*runtime.CallArgument) error {
	result, err := Run[Aim](ctx, e.Doc, function, append([]*runtime.CallArgument{Arg(e.ID)}, args...)...)
	if err != nil {
		return err
	}
	return result.Err(e)
}
