package act

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/scrub"
)

// scrollWay is a Way of js/scroll.js.
type scrollWay struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Pixels float64 `json:"pixels"`
}

// scrolled is the answer of scrollPane, with the size of a screen.
type scrolled struct {
	chrome.Aim
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

const (
	allTheWay       = 1 << 24
	nothingScrolled = "nothing scrolled: it is at its end, or has nothing more to show"
	scrollFix       = "the view has all that is loaded; to scroll a list or a pane, name it: `keyusher scroll down REF`"
)

func (s *Actor) scroll(ctx context.Context, t *located, a Action) error {
	direction, pixels := strings.ToLower(a.Text), float64(a.Amount)
	if direction == "" && t == nil {
		direction = "down"
	}
	way, known := map[string]scrollWay{
		"": {}, "up": {0, -1, pixels}, "down": {0, 1, pixels}, "left": {-1, 0, pixels}, "right": {1, 0, pixels},
		"top": {0, -1, allTheWay}, "bottom": {0, 1, allTheWay},
	}[direction]
	if !known {
		return fault.New("bad_request", "that is no direction", "scroll up, down, left, right, top or bottom")
	}
	doc, id := chrome.Locked(s.browser, func() *chrome.Document { return s.browser.Current().Top.Doc }), (*int32)(nil)
	if t != nil {
		doc, id = t.Doc, &t.ID
	} else if doc == nil {
		return chrome.ErrMoved
	}
	result, err := chrome.Run[scrolled](ctx, doc, "scrollPane", chrome.Arg(id), chrome.Arg(way))
	switch {
	case errors.Is(err, chrome.ErrMoved) && t == nil:
		return nil // the scroll has led to another page
	case err != nil:
		return err
	case result.State == "at_end":
		err = fault.New("not_usable", nothingScrolled, scrollFix)
	case result.State == "wheel":
		a.By = &chrome.Point{X: way.X * cmp.Or(way.Pixels, result.Width), Y: way.Y * cmp.Or(way.Pixels, result.Height)}
		if t == nil {
			a.At = &chrome.Point{X: result.Width / 2, Y: result.Height / 2}
		}
		if err = s.wheel(ctx, t, a); err != nil || way.Pixels != allTheWay {
			return err
		}
		s.turn.verify = nil
	default:
		return result.Err(chrome.Element{Doc: doc})
	}
	if err != nil && way.Pixels == allTheWay {
		s.browser.Advise(scrub.Words("nothing scrolled, since it was there already"))
		return nil
	}
	return err
}

// wheel turns the wheel over a target or a place, or else where the pointer is.
func (s *Actor) wheel(ctx context.Context, t *located, a Action) error {
	if a.By == nil {
		return fault.New("bad_request", "the wheel needs a distance", "write `keyusher mouse wheel DY`")
	}
	if t != nil || a.At != nil {
		if err := s.hover(ctx, t, Action{At: a.At}); err != nil {
			return err
		}
	}
	s.watchEffects(ctx, t, false, nothingScrolled, scrollFix)
	if err := s.holdingKeys(ctx, a, func() error { return s.hand.Wheel(ctx, *a.By) }); err != nil {
		return err
	}
	// The browser answers before it has scrolled.
	if doc := chrome.Locked(s.browser, func() *chrome.Document { return s.browser.Current().Top.Doc }); doc != nil {
		askAfterwards[chrome.Nothing](ctx, s.browser, doc, "scrollingEnds")
	}
	return nil
}
