package executor

import (
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"

	"keyusher/scrub"
)

type cookieQuestion = pending[storage.GetCookiesResult]

func (b *browser) askForCookies() cookieQuestion {
	return start(b.root, storage.GetCookies, storage.GetCookiesParams{})
}

func (s *Session) cookies(ctx context.Context) ([]*network.Cookie, error) {
	jar, err := s.askForCookies().wait(ctx)
	return jar.Cookies, err
}

// absorb gives the scrubber the credentials that a snapshot and the requests
// before it have shown. Each is reported once, so every snapshot must come here.
func (s *Session) absorb(snap *snapshot) {
	var bearers []scrub.Secret
	s.update(func() { bearers, s.bearers = s.bearers, nil })
	for _, header := range bearers {
		s.scrubber.AddStored("authorization", header)
	}
	for _, stored := range snap.stored {
		s.scrubber.AddStored(stored.name, stored.value)
		if s.login != nil {
			s.login.sawStored([]scrub.Secret{stored.value})
		}
	}
	// Another password field's value stays hidden when the page reveals it.
	const leastMasked = 8
	for _, value := range snap.masked {
		if len(value.Reveal()) >= leastMasked {
			s.scrubber.Add(scrub.Hidden, value)
		}
	}
}

// learnCookies runs after a capture, so that it has every cookie the page could
// show. It takes the answer to an earlier question, if there is one.
func (s *Session) learnCookies(ctx context.Context, asked cookieQuestion) error {
	if asked.via == nil {
		asked = s.askForCookies()
	}
	jar, err := asked.wait(ctx)
	for _, cookie := range jar.Cookies {
		s.scrubber.AddStored(cookie.Name, scrub.NewSecret(cookie.Value))
	}
	return err
}

// view scrubs a snapshot. Whatever the agent learns of a page, it learns from here.
func (s *Session) view(ctx context.Context, snap *snapshot) (*scrub.View, error) {
	asked := snap.jar
	snap.jar = cookieQuestion{}
	if err := s.learnCookies(ctx, asked); err != nil {
		return nil, err
	}
	if locked(s.browser, func() bool { return s.guard.guessed }) {
		<-s.life.Done()
		return nil, scrub.ErrGuess
	}
	for _, value := range snap.typed {
		if s.scrubber.Guessed(value.Reveal()) {
			return nil, s.endForGuess()
		}
	}
	view, err := s.scrubber.View(snap.page)
	if errors.Is(err, scrub.ErrGuess) {
		return nil, s.endForGuess()
	}
	return view, err
}

// unchanged returns the last snapshot that was shown, if its page cannot have
// changed since. Paging through a long page then reads it once.
func (s *Session) unchanged() *snapshot {
	snap := s.lastSeen
	if snap == nil || !snap.top().inert || snap.animating {
		return nil
	}
	return locked(s.browser, func() *snapshot {
		if snap.changes != s.changes || snap.tab != s.current() {
			return nil
		}
		return snap
	})
}

// screenTimeout bounds the last questions to the browser, which may have frozen.
const screenTimeout = 10 * time.Second

func (s *Session) screen(ctx context.Context, snap *snapshot, show scrub.Options, listTabs bool) (Screen, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, screenTimeout, errTimeout)
	defer cancel()
	view, err := s.view(ctx, snap)
	if err != nil {
		return Screen{}, err
	}
	screen := Screen{URL: view.URL(), Title: view.Title()}
	if screen.View, err = view.Render(show, s.shown); err != nil {
		return Screen{}, err
	}
	s.shown, s.lastSeen = view, snap
	if s.saveDownloads(); s.Err() != nil {
		return Screen{}, s.Err()
	}
	if screen.Notes, err = s.takeNotes(); err != nil {
		return Screen{}, err
	}
	if listTabs || locked(s.browser, func() bool { return len(s.tabs) > 1 }) {
		if screen.Tabs, err = s.listTabs(ctx); err != nil {
			return Screen{}, err
		}
	}
	return screen, nil
}
