package gate

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/chromedp/cdproto/network"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

// The secrets that a site hands out: cookies, storage and bearer tokens.

// beforeSubmit is what the browser held before a login's first submit.
type beforeSubmit struct {
	submitted bool
	asked     chrome.CookieQuestion
	cookies   []*network.Cookie
	stored    map[string]bool
	newToken  bool // one has been stored since
}

func (g policy) RequestBegan(r *chrome.Request, authorization secret.Value) {
	if r.Kind == "Document" && g.permit.loggingIn {
		g.providers.sawNavigation(r.URL+r.Fragment, g.browser.Traffic)
	} else if r.Kind == "Document" && r.OnTop() {
		g.providers.sawWork(r.URL)
	}
	repeated := len(g.bearers) > 0 && g.bearers[len(g.bearers)-1].Reveal() == authorization.Reveal()
	if !authorization.Empty() && !repeated && len(g.bearers) < chrome.MostTracked {
		g.bearers = append(g.bearers, authorization)
	}
}

// Captured gives the scrubber what a snapshot and the requests before it have
// shown. A document reports each value once.
func (g policy) Captured(snap *chrome.Snapshot) {
	var bearers []secret.Value
	g.browser.Update(func() { bearers, g.bearers = g.bearers, nil })
	for _, header := range bearers {
		g.scrubber.AddStored("authorization", header)
	}
	for _, stored := range snap.Stored {
		g.scrubber.AddStored(stored.Name, stored.Value)
		g.before.sawStored(stored.Value.Reveal())
	}
	// Another password field's value stays hidden when the page reveals it.
	const leastMasked = 8
	for _, value := range snap.Masked {
		if len(value.Reveal()) >= leastMasked {
			g.scrubber.Add(scrub.Hidden, value)
		}
	}
}

func (b *beforeSubmit) sawStored(value string) {
	switch {
	case b.stored[value] || !tokenLike(value):
	case b.submitted:
		b.newToken = true
	case b.stored == nil:
		b.stored = map[string]bool{value: true}
	case len(b.stored) < chrome.MostTracked:
		b.stored[value] = true
	}
}

// tokenLike reports whether a value has a long run of letters and digits mixed.
func tokenLike(value string) bool {
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }) {
		if len(word) >= 16 && strings.ContainsFunc(word, unicode.IsLetter) && (strings.ContainsFunc(word, unicode.IsDigit) || len(word) >= 24) {
			return true
		}
	}
	return false
}

// AboutToSubmit notes the cookies that a login's first form is sent with.
func (g *Gate) AboutToSubmit() {
	if !g.before.submitted && !g.before.asked.Sent() {
		g.before.asked = g.browser.AskForCookies()
	}
}

// GotCredential reports whether the site has handed out a cookie or a stored
// token since the first submit.
func (g *Gate) GotCredential(ctx context.Context) bool {
	before := &g.before
	if before.newToken {
		return true
	}
	if before.asked.Sent() && before.cookies == nil {
		jar, _ := before.asked.Wait(ctx)
		before.cookies = append([]*network.Cookie{}, jar.Cookies...)
	}
	jar, _ := g.browser.Cookies(ctx)
	return slices.ContainsFunc(jar, func(cookie *network.Cookie) bool {
		isOld := slices.ContainsFunc(before.cookies, func(old *network.Cookie) bool { return old.Value == cookie.Value })
		return !isOld && g.ownCookie(cookie) && cookie.Value != "" && (cookie.HTTPOnly || tokenLike(cookie.Value))
	})
}

// ownCookie reports whether a cookie is sent to a trusted origin.
func (g *Gate) ownCookie(cookie *network.Cookie) bool {
	domain, withSubdomains := strings.CutPrefix(cookie.Domain, ".")
	return slices.ContainsFunc(*g.trusted.Load(), func(o origin.Origin) bool { return o.Host() == domain || withSubdomains && o.Within(domain) })
}

// ShowsUsername reports whether the username is near the top of a page.
func (g *Gate) ShowsUsername(page *dom.Page) bool {
	const nearTheTop, leastTelling = 20_000, 4
	return g.credential != nil && len(g.credential.Username.Reveal()) >= leastTelling &&
		g.scrubber.MentionsUsername(page.Root.VisibleText(nearTheTop))
}

// NamesAnother reports whether a name is plainly not the username, with or without a domain.
func (g *Gate) NamesAnother(name string) bool {
	bare := func(name string) string {
		name, _, _ = strings.Cut(name[strings.LastIndexByte(name, '\\')+1:], "@")
		return strings.ToLower(strings.TrimSpace(name))
	}
	return g.credential != nil && name != "" && !strings.ContainsAny(name, "*•") && bare(name) != bare(g.credential.Username.Reveal())
}

// LearnCookies runs after a capture, so that it has every cookie the page could show.
func (g *Gate) LearnCookies(ctx context.Context) error {
	return g.learnCookies(ctx, g.browser.AskForCookies())
}

func (g *Gate) learnCookies(ctx context.Context, asked chrome.CookieQuestion) error {
	jar, err := asked.Wait(ctx)
	for _, cookie := range jar.Cookies {
		g.scrubber.AddStored(cookie.Name, secret.New(cookie.Value))
	}
	return err
}

// View scrubs a snapshot. Whatever the agent learns of a page, it learns from here.
func (g *Gate) View(ctx context.Context, snap *chrome.Snapshot) (*scrub.View, error) {
	asked := snap.Cookies
	if snap.Cookies = (chrome.CookieQuestion{}); !asked.Sent() {
		asked = g.browser.AskForCookies()
	}
	if err := g.learnCookies(ctx, asked); err != nil {
		return nil, err
	}
	guess := func(typed secret.Value) bool { return g.scrubber.Guessed(typed.Reveal()) }
	if chrome.Locked(g.browser, func() bool { return g.guard.guessed }) || slices.ContainsFunc(snap.Typed, guess) {
		return nil, g.EndForGuess()
	}
	view, err := g.scrubber.View(snap.Page)
	if errors.Is(err, scrub.ErrGuess) {
		return nil, g.EndForGuess()
	}
	return view, err
}
