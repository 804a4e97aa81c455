package chrome

import (
	"context"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"
)

type CookieQuestion = Pending[storage.GetCookiesResult]

func (b *Browser) AskForCookies() CookieQuestion {
	return Start(b.Root, storage.GetCookies, storage.GetCookiesParams{})
}

func (b *Browser) Cookies(ctx context.Context) ([]*network.Cookie, error) {
	jar, err := b.AskForCookies().Wait(ctx)
	return jar.Cookies, err
}
