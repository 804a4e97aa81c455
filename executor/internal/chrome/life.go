package chrome

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/target"

	"keyusher/fault"
	"keyusher/sandbox"
)

// Launch starts a browser in a sandbox, and returns once its first tab can be driven.
func Launch(ctx context.Context, launcher *sandbox.Launcher, limits Limits) (*Browser, error) {
	box, err := launcher.Start(ctx)
	if err != nil {
		return nil, err
	}
	replies, commands := box.Pipe()
	b := Connect(replies, commands, limits)
	b.Box = box
	// Interception reaches only what is loaded after it is first switched on.
	b.Intercept(false).Ignore()
	b.AllowDownloads(false)
	Send(b.Root, target.SetAutoAttach, holdChildren)
	if b.Until(ctx, time.Minute, func() bool { return b.tab != nil && !b.tab.Top.Moving() }) {
		b.drawCorner(ctx)
		return b, nil
	}
	err = cmp.Or(context.Cause(ctx), b.loss())
	b.Destroy()
	return nil, err
}

// Destroy returns when nothing of the browser is left.
func (b *Browser) Destroy() {
	b.Box.Destroy()
	_ = b.Root.conn.pipe.Close()
	<-b.Root.conn.lost
}

// Dead reports whether the browser is gone, or a tab has crashed.
func (b *Browser) Dead() bool {
	select {
	case <-b.Root.conn.lost:
	case <-b.crashed:
	default:
		return false
	}
	return true
}

// crash marks the browser as of no more use. The caller holds the lock.
func (b *Browser) crash() {
	if !b.Dead() {
		close(b.crashed)
	}
}

// AwaitLoss returns why the browser was lost, or nil if the context ends first.
func (b *Browser) AwaitLoss(ctx context.Context) error {
	select {
	case <-b.Root.conn.lost:
	case <-b.crashed:
	case <-ctx.Done():
		return nil
	}
	return b.loss()
}

// loss explains why the browser is gone, in the sandbox's words if it has any.
func (b *Browser) loss() error {
	select {
	case <-b.Root.conn.lost:
		select {
		case <-b.Box.Done():
		case <-time.After(2 * time.Second):
		}
	default:
	}
	if err := b.Box.Err(); err != nil && !errors.Is(err, context.Canceled) {
		return err
	}
	return ErrBrowserLost
}

// Stopped returns why a wait ended early.
func Stopped(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return ErrBrowserLost
}

// The failures of any call.
var (
	// ErrMoved says that the page changed under a call. Callers look again.
	ErrMoved = errors.New("the page changed")

	ErrBrowserLost  = fault.New("browser_lost", "the session's browser or its page crashed", "run `keyusher login NAME` for a new session")
	ErrPageTooLarge = fault.New("page_too_large", "the page is past the limit of elements, text or nesting", "open a smaller page, such as one page of the list")
	ErrTimeout      = fault.New("timeout", "the page did not answer in time", "run `keyusher view` to see where it stands, or give a longer --timeout")
)
