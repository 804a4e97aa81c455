package executor

import (
	"context"
	"strings"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/signs"
)

const warmUpPage = `<!doctype html><h1>Sign in</h1><form onsubmit="return false"><label>Name <input type=email></label>
<label>Password <input type=password></label><button>Go on</button></form><p>Some <a href=#>text</a></p>`

// warmUp lays out a blank form and uses it, so that fonts, style sheets and the
// input path are loaded before a job waits for them. It touches no network.
func (b *browser) warmUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	t := b.first
	doc := locked(b, func() *document { return t.top.doc })
	if doc == nil {
		return
	}
	_, _ = call(ctx, t.via, page.SetDocumentContent, page.SetDocumentContentParams{FrameID: t.top.id, HTML: warmUpPage})
	_, _ = run[nothing](ctx, doc, "capture", arg(captureOptions{Login: true, MaxNodes: 100, MaxDepth: dom.MaxDepth, MaxText: dom.MaxBytes}))
	const nameField, passwordField, button = 1, 2, 3
	_, _ = run[nothing](ctx, doc, "fillText", arg(nameField), arg("a"), arg(false))
	_, _ = run[nothing](ctx, doc, "fillText", arg(passwordField), arg("b"), arg(false))
	if at, err := run[aim](ctx, doc, "aim", arg(button), arg([]int32{})); err == nil {
		_ = clickAt(ctx, t.via, at, 1)
	}
	_, _ = runAsPerson[nothing](ctx, doc, "fillAndFollow", arg([]filling{{ID: nameField, Text: "a@b", Origin: "null", Type: "email"}}), arg(button))
	_, _ = call(ctx, t.via, input.DispatchMouseEvent, mouse("mouseMoved", aim{X: -1, Y: -1}, 0))
	_, _ = call(ctx, t.via, page.SetDocumentContent, page.SetDocumentContentParams{FrameID: t.top.id})
}

// warmVocabularies builds the word lists that the first login would wait for.
func warmVocabularies() {
	signs.Warm()
	if blank, err := dom.Parse(strings.NewReader(warmUpPage)); err == nil {
		formdetect.Detect(blank)
	}
}
