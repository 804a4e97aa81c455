package chrome

import (
	"context"
	"math"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
)

// Point is a place, or a distance, in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Plus returns the point that lies a distance from p.
func (p Point) Plus(by Point) Point { return Point{p.X + by.X, p.Y + by.Y} }

// Button is a button of the mouse.
type Button = input.MouseButton

// The buttons.
const (
	Left   Button = "left"
	Right  Button = "right"
	Middle Button = "middle"
)

func bitOf(b Button) int64 { return map[Button]int64{Left: 1, Right: 2, Middle: 4}[b] }

// Hand is the agent's mouse and the keys that it holds down. Its calls must take turns.
type Hand struct {
	Browser *Browser
	// Vet judges the texts that a native drag would carry. An error cancels the drag.
	Vet func(ctx context.Context, texts []string) error

	At        Point  // in the tab's viewport
	Holding   Button // empty while no button is down
	modifiers int64
	carrying  *input.DragData
}

func (h *Hand) via() *Endpoint { return Locked(h.Browser, h.Browser.Current).Via }

func (h *Hand) event(kind input.DispatchMouseEventType, at Point) input.DispatchMouseEventParams {
	return input.DispatchMouseEventParams{Type: kind, X: at.X, Y: at.Y, Modifiers: h.modifiers, Button: h.Holding, Buttons: bitOf(h.Holding)}
}

func (h *Hand) dispatch(ctx context.Context, via *Endpoint, event input.DispatchMouseEventParams) error {
	return Dispatched(ctx, Start(via, input.DispatchMouseEvent, event))
}

// Spot is a place for the pointer.
type Spot struct {
	Point // in the tab's viewport
	// Via is the frame's process that has the place, and Local the point as that counts it. Nil leaves the finding to the browser.
	Via   *Endpoint
	Local Point
	// Overtaken says that something new has come under the pointer where it rests now.
	Overtaken bool
}

// leave readies a move to a spot. A menu that has opened under a resting pointer
// takes the first move for one within the item that is there, as a person's would be.
func (h *Hand) leave(ctx context.Context, to Spot) (*Endpoint, Point, error) {
	var err error
	if to.Overtaken {
		err = h.dispatch(ctx, h.via(), h.event("mouseMoved", h.At.Plus(Point{X: 1})))
	}
	if h.At = to.Point; to.Via == nil {
		return h.via(), to.Point, err
	}
	return to.Via, to.Local, err
}

// Click sends its events together: a lone move would wait for the next frame.
func (h *Hand) Click(ctx context.Context, spot Spot, button Button, count int) error {
	via, at, err := h.leave(ctx, spot)
	if err != nil {
		return err
	}
	event := h.event("mouseMoved", at)
	for n := range int64(count) {
		Send(via, input.DispatchMouseEvent, event)
		event.Type, event.Button, event.Buttons, event.ClickCount = "mousePressed", button, bitOf(button), n+1
		Send(via, input.DispatchMouseEvent, event)
		event.Type, event.Buttons = "mouseReleased", 0
	}
	return h.dispatch(ctx, via, event)
}

// Move takes the pointer to a spot: at once, or with a button down through the places between.
func (h *Hand) Move(ctx context.Context, to Spot) error {
	if h.Holding == "" {
		via, at, err := h.leave(ctx, to)
		if err != nil {
			return err
		}
		return h.dispatch(ctx, via, h.event("mouseMoved", at))
	}
	const stride, mostSteps = 10, 8
	from := h.At
	steps := min(mostSteps, max(1, math.Ceil(math.Hypot(to.X-from.X, to.Y-from.Y)/stride)))
	for step := 1.0; step <= steps; step++ {
		if err := h.Pull(ctx, Point{from.X + (to.X-from.X)*step/steps, from.Y + (to.Y-from.Y)*step/steps}); err != nil {
			return err
		}
	}
	return nil
}

// Pull is one move with the button down. The page may make a native drag of it.
func (h *Hand) Pull(ctx context.Context, to Point) error {
	if h.At = to; h.carrying != nil {
		return h.drag(ctx, "dragOver")
	}
	if err := h.dispatch(ctx, h.via(), h.event("mouseMoved", to)); err != nil {
		return err
	}
	return h.pickUp(ctx)
}

// pickUp takes over the native drag that the page has begun, if it has.
func (h *Hand) pickUp(ctx context.Context) error {
	b := h.Browser
	if b.Update(func() { h.carrying, b.dragged = b.dragged, nil }); h.carrying == nil {
		return nil
	}
	h.carrying.Files = nil // they would be paths in the sandbox
	var texts []string
	for _, item := range h.carrying.Items {
		texts = append(texts, item.Data, item.Title)
	}
	if err := h.Vet(ctx, texts); err != nil {
		h.LetGo(ctx)
		return err
	}
	return h.drag(ctx, "dragEnter")
}

func (h *Hand) drag(ctx context.Context, kind input.DispatchDragEventType) error {
	event := input.DispatchDragEventParams{Type: kind, X: h.At.X, Y: h.At.Y, Data: h.carrying, Modifiers: h.modifiers}
	return Dispatched(ctx, Start(h.via(), input.DispatchDragEvent, event))
}

// interceptDrags is on only while the agent holds a button, so that a person's drags stay the browser's.
func (h *Hand) interceptDrags(on bool) {
	b := h.Browser
	b.Update(func() {
		b.dragged = nil
		for _, at := range b.targets {
			if at.tab != nil {
				Send(at.Endpoint, input.SetInterceptDrags, input.SetInterceptDragsParams{Enabled: on})
			}
		}
	})
}

// Down presses a button where the pointer is.
func (h *Hand) Down(ctx context.Context, button Button) error {
	h.Browser.DrawAll(ctx)
	h.interceptDrags(true)
	h.Holding = button
	event := h.event("mousePressed", h.At)
	event.ClickCount = 1
	return h.dispatch(ctx, h.via(), event)
}

// Up lets the button go, and drops what it carries.
func (h *Hand) Up(ctx context.Context) error { return h.release(ctx, "drop") }

// LetGo ends a gesture that has failed, and drops nothing.
func (h *Hand) LetGo(ctx context.Context) {
	if h.Holding != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Restlessness)
		defer cancel()
		_ = h.release(ctx, "dragCancel")
	}
}

func (h *Hand) release(ctx context.Context, endOfDrag input.DispatchDragEventType) error {
	defer func() {
		h.Holding, h.carrying = "", nil
		h.interceptDrags(false)
	}()
	if h.carrying != nil {
		return h.drag(ctx, endOfDrag)
	}
	event := h.event("mouseReleased", h.At)
	event.Buttons, event.ClickCount = 0, 1
	return h.dispatch(ctx, h.via(), event)
}

// Wheel turns the wheel where the pointer is.
func (h *Hand) Wheel(ctx context.Context, by Point) error {
	h.Browser.DrawAll(ctx)
	return TurnWheel(ctx, h.via(), h.At, by, h.modifiers)
}

// wheelEvent has both distances, as Chrome demands. The protocol's own type leaves out one that is zero.
type wheelEvent struct {
	Type string `json:"type"`
	Point
	DeltaX    float64 `json:"deltaX"`
	DeltaY    float64 `json:"deltaY"`
	Modifiers int64   `json:"modifiers"`
}

// TurnWheel turns the wheel at a point.
func TurnWheel(ctx context.Context, via *Endpoint, at, by Point, modifiers int64) error {
	command := cdp.Command[wheelEvent, cdp.Empty]{Method: input.DispatchMouseEvent.Method}
	return Dispatched(ctx, Start(via, command, wheelEvent{"mouseWheel", at, by.X, by.Y, modifiers}))
}

// Hold presses a key and keeps it down, or lets it go.
func (h *Hand) Hold(ctx context.Context, c Chord, down bool) error {
	if h.modifiers &^= modifierNamed(c.Key.Key); down {
		h.modifiers |= modifierNamed(c.Key.Key)
	}
	event, up := h.With(c).events()
	if !down {
		event = up
	}
	return Dispatched(ctx, Start(h.via(), input.DispatchKeyEvent, event))
}

// HoldsKeys reports whether a modifier is down.
func (h *Hand) HoldsKeys() bool { return h.modifiers != 0 }

// With returns a chord as the keys that are held make it.
func (h *Hand) With(c Chord) Chord { return c.with(h.modifiers) }
