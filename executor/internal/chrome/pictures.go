package chrome

import (
	"context"
	"maps"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
)

// askedPicture is a request for a picture that has gone out, and has no answer yet.
type askedPicture struct {
	address string
	sent    time.Time
}

// pictureSent notes a request that goes on to the site. The caller holds the lock.
func (b *Browser) pictureSent(e *fetch.EventRequestPaused) {
	if e.ResourceType != "Image" || isAnswered(e) {
		return
	}
	if len(b.pictures) >= MostTracked {
		b.forgetStalledPictures()
	}
	if len(b.pictures) < MostTracked {
		b.pictures[e.NetworkID] = askedPicture{e.Request.URL, time.Now()}
	}
}

func (b *Browser) forgetStalledPictures() {
	maps.DeleteFunc(b.pictures, func(_ network.RequestID, p askedPicture) bool { return time.Since(p.sent) > dataPatience })
}

// AwaitPictures waits until the site has begun to answer for each picture. A program
// may make one, and set cookies with it, which would overwrite those of a later request.
func (b *Browser) AwaitPictures(ctx context.Context) {
	b.Until(ctx, dataPatience, func() bool {
		b.forgetStalledPictures()
		for _, p := range b.pictures {
			if b.policy.FirstParty(p.address) {
				return false
			}
		}
		return true
	})
}
