package executor

import (
	"context"
	"errors"

	"github.com/chromedp/cdproto/input"
)

// aim is a script's answer: a point to click, or why there is none.
type aim struct {
	State string  `json:"state"`
	X     float64 `json:"x"`
	Y     float64 `json:"y"`
}

// hindrance says why an element cannot be used now. Its state is one of the
// words that the scripts return, never the page's.
type hindrance struct {
	state  string
	target element
}

func (h *hindrance) Error() string { return "the element is " + h.state }

func (a aim) hindrance(target element) error {
	if a.State == "ok" {
		return nil
	}
	return &hindrance{a.State, target}
}

func hindered(err error, state string) bool {
	h, ok := errors.AsType[*hindrance](err)
	return ok && h.state == state
}

// pointAt scrolls to an element and returns where to click it. The fields in
// filled must still hold their values.
func (s *Session) pointAt(ctx context.Context, target element, filled ...int32) (aim, error) {
	at, err := run[aim](ctx, target.doc, "aim", arg(target.id), arg(filled))
	if err != nil {
		return at, err
	}
	if err := at.hindrance(target); err != nil {
		return at, err
	}
	return s.throughFrames(ctx, target.doc, at, false)
}

// throughFrames checks that each frame around a document can be seen, and
// carries a point out to the outermost frame of the same process, whose
// coordinates the protocol takes. With onlySeen, the point may be covered.
func (s *Session) throughFrames(ctx context.Context, doc *document, at aim, onlySeen bool) (aim, error) {
	result, via := at, doc.via
	for {
		parent, framed := s.parentOf(doc)
		if !framed {
			return result, nil
		}
		if parent == nil {
			return result, errMoved
		}
		var err error
		if at, err = run[aim](ctx, parent, "aimThrough", arg(doc.frame.id), arg(at.X), arg(at.Y)); err != nil {
			return result, err
		}
		if err := at.hindrance(element{doc: parent}); err != nil && (!onlySeen || at.State != "buried") {
			return result, err
		}
		if doc = parent; doc.via == via {
			result = at
		}
	}
}

func (b *browser) parentOf(doc *document) (parent *document, framed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if doc.frame.parent == nil {
		return nil, doc.frame != doc.frame.tab.top
	}
	return doc.frame.parent.doc, true
}

// click makes a real click on an element, or a scripted one if only something
// transparent is in the way.
func (s *Session) click(ctx context.Context, target element, count int64) error {
	// With no script to tell the difference, the three mouse events and the
	// frames that they cause to be drawn are time lost.
	if target.doc.inert && count == 1 {
		if followed, err := runAsPerson[bool](ctx, target.doc, "follow", arg(target.id)); followed || err != nil {
			return err
		}
	}
	at, err := s.pointAt(ctx, target)
	if hindered(err, "glazed") {
		return activate(ctx, target)
	}
	if err != nil {
		return err
	}
	return clickAt(ctx, target.doc.via, at, count)
}

// activate clicks from script.
func activate(ctx context.Context, target element) error {
	if _, err := runAsPerson[nothing](ctx, target.doc, "activate", arg(target.id)); !errors.Is(err, errMoved) {
		return err
	}
	return nil
}

func mouse(kind input.DispatchMouseEventType, at aim, count int64) input.DispatchMouseEventParams {
	event := input.DispatchMouseEventParams{Type: kind, X: at.X, Y: at.Y, ClickCount: count}
	if count > 0 {
		event.Button = "left"
	}
	if kind == "mousePressed" {
		event.Buttons = 1
	}
	return event
}

// clickAt sends the events together: a lone move would wait for the next frame.
func clickAt(ctx context.Context, via *endpoint, at aim, count int64) error {
	send(via, input.DispatchMouseEvent, mouse("mouseMoved", at, 0))
	for n := int64(1); n < count; n++ {
		send(via, input.DispatchMouseEvent, mouse("mousePressed", at, n))
		send(via, input.DispatchMouseEvent, mouse("mouseReleased", at, n))
	}
	send(via, input.DispatchMouseEvent, mouse("mousePressed", at, count))
	return dispatched(ctx, start(via, input.DispatchMouseEvent, mouse("mouseReleased", at, count)))
}

// dispatched waits for an input event. One that closes its own page never gets
// an answer, and has worked.
func dispatched[R any](ctx context.Context, event pending[R]) error {
	if _, err := event.wait(ctx); !errors.Is(err, errMoved) {
		return err
	}
	return nil
}
