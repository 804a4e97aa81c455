package chrome

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"

	"keyusher/dom"
)

// WarmUpPage is a plain login form.
const WarmUpPage = `<!doctype html><h1>Sign in</h1><form onsubmit="return false"><label>Name <input type=email></label>
<label>Password <input type=password></label><button>Go on</button></form><p>Some <a href=#>text</a></p>`

// WarmUp lays out a blank form and uses it, so that fonts, style sheets and the
// input path are loaded before a job waits for them. It touches no network.
func (b *Browser) WarmUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	t := Locked(b, b.Current)
	doc := Locked(b, func() *Document { return t.Top.Doc })
	if doc == nil {
		return
	}
	_, _ = Call(ctx, t.Via, page.SetDocumentContent, page.SetDocumentContentParams{FrameID: t.Top.id, HTML: WarmUpPage})
	_, _ = Run[Nothing](ctx, doc, "capture", Arg(CaptureOptions{Login: true, MaxNodes: 100, MaxDepth: dom.MaxDepth, MaxText: dom.MaxBytes}))
	const nameField, passwordField, button = 1, 2, 3
	// An invalid value would bring up a bubble, whose layer takes 12 MiB to draw.
	_, _ = Run[Nothing](ctx, doc, "fillText", Arg(nameField), Arg("a@b"), Arg(false))
	_, _ = Run[Nothing](ctx, doc, "fillText", Arg(passwordField), Arg("b"), Arg(false))
	_, _ = Run[Nothing](ctx, doc, "beforeAction", Arg(false))
	if at, err := Run[Aim](ctx, doc, "point", Arg(button), Arg[*Point](nil), Arg(true)); err == nil {
		_ = ClickAt(ctx, t.Via, at, 1)
	}
	_, _ = Call(ctx, t.Via, input.DispatchMouseEvent, Mouse("mouseMoved", Aim{X: -1, Y: -1}, 0))
	_, _ = Call(ctx, t.Via, page.SetDocumentContent, page.SetDocumentContentParams{FrameID: t.Top.id})
}
