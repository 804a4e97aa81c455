package executor

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"keyusher/executor/internal/chrome"
	"keyusher/executor/internal/courier"
)

const (
	// formLife is well under the five minutes of the shortest-lived login forms in common use.
	formLife = time.Minute
	// waitAfterLogin is how long a browser is kept at the form of a site that was logged in to.
	waitAfterLogin = 3 * time.Minute
	// leastWait keeps many entries, each used once, from starting browsers only to end each other's.
	leastWait = 10 * time.Second
	// mostShunned bounds the memory of forms that did not bear waiting.
	mostShunned = 1024
)

// outfit is a browser that may go to one site.
type outfit struct {
	browser *chrome.Browser
	courier *courier.Courier
	// opened is when it went ahead to the job's URL, if it did. It is by the wall
	// clock, since timers stand still while a machine sleeps.
	opened time.Time
}

// waiter keeps a browser at one series' form. The browser has never had a job,
// and nothing that a waiter holds leads to a secret.
type waiter struct {
	lastLogin time.Time // guarded by Pool.mu
	offer     chan outfit
	dismiss   context.CancelFunc
}

// takeWaiting returns the browser that waits at a site's form, if its page is good.
func (p *Pool) takeWaiting(at site) (outfit, bool) {
	p.mu.Lock()
	w := p.waiters[at.form()]
	p.mu.Unlock()
	if w == nil {
		return outfit{}, false
	}
	select {
	case o := <-w.offer:
		p.forgetWaiter(at, w)
		if time.Since(o.opened) < formLife && chrome.Locked(o.browser, o.browser.AheadIsGood) {
			return o, true
		}
		o.discard()
	default:
	}
	return outfit{}, false
}

func (o outfit) discard() {
	o.courier.Discard()
	o.browser.Destroy()
}

// startWaiting has a browser wait at a site's form, if there is room for one.
func (p *Pool) startWaiting(at site, allowed func() bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w := p.waiters[at.form()]; w != nil {
		w.lastLogin = time.Now()
		return
	}
	if p.life.Err() != nil || p.shunned[at.form()] || p.roomToWait() == 0 && !p.dismissOldest(time.Now().Add(-leastWait)) {
		return
	}
	ctx, dismiss := context.WithCancel(p.life)
	w := &waiter{lastLogin: time.Now(), offer: make(chan outfit), dismiss: dismiss}
	p.waiters[at.form()] = w
	p.keeper.Go(func() {
		defer p.forgetWaiter(at, w)
		for again := true; again && allowed() && p.sinceLogin(w) < waitAfterLogin; {
			again = p.waitAtForm(ctx, at, w)
		}
	})
}

// roomToWait is how many more browsers may wait. The caller holds the lock.
func (p *Pool) roomToWait() int {
	return min(p.config.Waiting, max(0, cmp.Or(p.config.Sessions, math.MaxInt)-p.open)) - len(p.waiters)
}

// dismissOldest ends the waiter whose last login is the earliest, if that was
// before a time. The caller holds the lock.
func (p *Pool) dismissOldest(before time.Time) bool {
	oldest := ""
	for form, w := range p.waiters {
		if w.lastLogin.Before(before) {
			oldest, before = form, w.lastLogin
		}
	}
	if oldest != "" {
		p.waiters[oldest].dismiss()
		delete(p.waiters, oldest)
	}
	return oldest != ""
}

func (p *Pool) countSession(by int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open += by; p.roomToWait() < 0 {
		p.dismissOldest(time.Now())
	}
}

func (p *Pool) sinceLogin(w *waiter) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(w.lastLogin)
}

func (p *Pool) forgetWaiter(at site, w *waiter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.dismiss(); p.waiters[at.form()] == w {
		delete(p.waiters, at.form())
	}
}

// shun ends all waiting at a form, since a login from it has failed, perhaps for its age.
func (p *Pool) shun(at site) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.shunned) >= mostShunned {
		clear(p.shunned)
	}
	p.shunned[at.form()] = true
	if w := p.waiters[at.form()]; w != nil {
		w.dismiss()
	}
}

// waitAtForm offers one browser for as long as its form is good, and reports
// whether another is worth loading.
func (p *Pool) waitAtForm(ctx context.Context, at site, w *waiter) (again bool) {
	o, err := p.outfit(ctx, at)
	if p.wake(); err != nil {
		return false
	}
	o.opened = time.Now().Round(0)
	o.browser.OpenAhead(at.url)
	good, spoil := context.WithTimeout(ctx, formLife)
	defer spoil()
	p.keeper.Go(func() {
		defer spoil()
		watchForm(good, o.browser)
	})
	select {
	case w.offer <- o:
		return false
	case <-good.Done():
		o.discard()
		return errors.Is(good.Err(), context.DeadlineExceeded)
	}
}

// watchForm returns when a page has failed to load, or one of its cookies is
// halfway to its end: the form's token may be tied to it.
func watchForm(ctx context.Context, b *chrome.Browser) {
	loaded := func() bool { return !b.Current().Top.Moving() && b.Building(b.Current(), time.Time{}) == 0 }
	if !b.Until(ctx, formLife, func() bool { return !b.AheadIsGood() || loaded() }) || !chrome.Locked(b, b.AheadIsGood) {
		return
	}
	jar, err := b.Cookies(ctx)
	if err != nil {
		return
	}
	left := formLife
	for _, cookie := range jar {
		if !cookie.Session {
			left = min(left, time.Until(time.Unix(int64(cookie.Expires), 0))/2)
		}
	}
	select {
	case <-time.After(left):
	case <-ctx.Done():
	}
}
