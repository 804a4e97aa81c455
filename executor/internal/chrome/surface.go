package chrome

import (
	"context"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
)

// No agent is shown the browser's own pixels. So the first tab is laid out in its whole
// window and drawn only in one corner, which the page cannot tell, until something needs the rest.

// surface is the area that Chrome draws, in pixels.
type surface struct {
	Width  int64 `json:"width"`
	Height int64 `json:"height"`
}

// The protocol's package leaves this command out, as deprecated. A browser that lacks it draws everything.
var setSurface = cdp.Command[surface, cdp.Empty]{Method: "Emulation.setVisibleSize"}

var corner = surface{16, 16}

// drawCorner is for a tab that has yet to load a page.
func (b *Browser) drawCorner(ctx context.Context) {
	t := Locked(b, b.Current)
	metrics, err := Call(ctx, t.Via, page.GetLayoutMetrics, cdp.Empty{})
	if err != nil || metrics.CSSLayoutViewport == nil || metrics.CSSLayoutViewport.ClientHeight <= corner.Height {
		return
	}
	whole := surface{metrics.CSSLayoutViewport.ClientWidth, metrics.CSSLayoutViewport.ClientHeight}
	layout := emulation.SetDeviceMetricsOverrideParams{Width: whole.Width, Height: whole.Height, DontSetVisibleSize: new(true)}
	if _, err := Call(ctx, t.Via, emulation.SetDeviceMetricsOverride, layout); err == nil {
		b.Update(func() { t.whole = &whole })
		Send(t.Via, setSurface, corner)
	}
}

// widen has all of a tab drawn from now on, and reports whether that is new. The caller holds the lock.
func (t *Tab) widen() bool {
	if t.whole == nil {
		return false
	}
	Send(t.Via, setSurface, *t.whole)
	t.whole = nil
	return true
}

// DrawAll returns once all of the current tab is drawn. A photograph needs that, and so
// does whatever the browser routes by what it has drawn: the wheel, and a held button.
func (b *Browser) DrawAll(ctx context.Context) {
	doc := Locked(b, func() *Document {
		if t := b.Current(); t.widen() && !t.Top.Moving() {
			return t.Top.Doc
		}
		return nil
	})
	if doc == nil {
		return
	}
	// A page that may run no script never answers.
	ctx, cancel := context.WithTimeout(ctx, Restlessness/4)
	defer cancel()
	for range 2 { // the first may have begun before the change
		_, _ = Run[Nothing](ctx, doc, "nextFrame")
	}
}
