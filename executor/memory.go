package executor

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"

	"keyusher/origin"
	"keyusher/scrub"
)

const memoryVersion = 1

// remembered is the state that a Memory keeps.
type remembered struct {
	Version int `json:"version"`
	// Landing is the page that the login ended on. The job's URL may show its
	// form to anyone, so this is where the session is checked.
	Landing   string                 `json:"landing"`
	Cookies   []*network.CookieParam `json:"cookies"`
	Storage   []siteStorage          `json:"storage"`
	Providers origin.Set             `json:"providers"`
}

// siteStorage is Stored in js/storage.js.
type siteStorage struct {
	Origin  origin.Origin     `json:"origin"`
	Local   map[string]string `json:"local"`
	Session map[string]string `json:"session"`
}

// recall puts a kept session into the fresh browser and opens its landing page.
// A state that cannot be read is as good as none.
func (l *login) recall(ctx context.Context) (bool, error) {
	state, err := l.job.Memory.Load(ctx)
	kept, readable := decode[remembered]([]byte(state.Reveal()))
	if err != nil || !readable || kept.Version != memoryVersion {
		return false, nil
	}
	// The page may show the password from its first moment.
	if _, err := l.secrets(ctx); err != nil {
		return false, err
	}
	if _, err := call(ctx, l.root, storage.SetCookies, storage.SetCookiesParams{Cookies: kept.Cookies}); err != nil {
		return false, context.Cause(ctx)
	}
	kept.Storage = slices.DeleteFunc(kept.Storage, func(s siteStorage) bool { return !l.mayFill(s.Origin) })
	t := locked(l.browser, func() *tab {
		l.sso.providers = kept.Providers
		l.mayHaveStored++
		return l.current()
	})
	// The state is a JSON literal, so it stays data. Scripts run in the order they were added.
	added, err := call(ctx, t.via, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: "keyusher.restoreStorage(" + string(encode(kept.Storage)) + ")", WorldName: worldName,
	})
	if err != nil {
		return false, err
	}
	l.stopRestoring = func() {
		send(t.via, page.RemoveScriptToEvaluateOnNewDocument, page.RemoveScriptToEvaluateOnNewDocumentParams(added))
	}
	if l.landing = kept.Landing; !l.mayFill(origin.Of(l.landing)) {
		l.landing = l.job.URL
	}
	l.navigate(l.landing)
	return true, nil
}

// staleMemory applies when a kept session has not opened the site. It wipes
// the session, so that a real login follows in a clean browser.
func (l *login) staleMemory(ctx context.Context, r *reading) (move, bool) {
	if !l.remembered {
		return move{}, false
	}
	if m, applies := l.alreadyIn(ctx, r); applies {
		return m, true
	}
	wait := r.patience()
	if r.form != nil || r.offersSignIn() || r.status >= http.StatusBadRequest {
		wait = r.scriptPatience()
	}
	return move{name: "forget", after: wait, act: func(ctx context.Context) error {
		l.remembered = false
		l.stopRestoring()
		_ = l.job.Memory.Save(ctx, scrub.Secret{}) // the next success overwrites it anyway
		_, _ = run[nothing](ctx, r.top(), "clearStorage")
		send(l.root, storage.ClearCookies, storage.ClearCookiesParams{})
		l.restart()
		return nil
	}}, true
}

// remember keeps the site's session, if the job allows it. Failing to costs the
// next job a login, and this one nothing.
func (s *Session) remember(ctx context.Context) {
	if s.job.Memory == nil {
		return
	}
	jar, err := s.cookies(ctx)
	if err != nil {
		return
	}
	kept := remembered{Version: memoryVersion, Landing: s.landing}
	for _, c := range slices.DeleteFunc(jar, func(c *network.Cookie) bool { return !s.ownCookie(c) }) {
		cookie := &network.CookieParam{
			Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Secure: c.Secure, HTTPOnly: c.HTTPOnly,
			SameSite: c.SameSite, SourceScheme: c.SourceScheme, SourcePort: c.SourcePort, PartitionKey: c.PartitionKey,
		}
		if !c.Session {
			cookie.Expires = cdp.TimeSinceEpoch(c.Expires)
		}
		kept.Cookies = append(kept.Cookies, cookie)
	}
	for _, doc := range locked(s.browser, s.documents) {
		if s.trusts(doc.origin) {
			if stored, err := run[siteStorage](ctx, doc, "readStorage"); err == nil {
				s.storage = append(slices.DeleteFunc(s.storage, func(old siteStorage) bool { return old.Origin == stored.Origin }), stored)
			}
		}
	}
	kept.Storage, kept.Providers = s.storage, locked(s.browser, func() origin.Set { return s.sso.providers })
	if s.job.Memory.Save(ctx, scrub.NewSecret(string(encode(kept)))) != nil {
		s.advise("the session could not be remembered, so the next login will use the password")
	}
}

// noteLanding keeps the address that a login ended on, if it can be asked for again.
func (l *login) noteLanding(r *reading) {
	l.stopRestoring()
	address := r.page.Root.Document.URL
	posted := locked(l.browser, r.tab.top.posted)
	if l.landing = address; posted || l.scrubber.Carries(address) {
		l.landing = l.job.URL
	}
}

// rememberAtClose keeps the tokens that the site has renewed since the login.
func (s *Session) rememberAtClose() {
	if s.job.Memory == nil {
		return
	}
	ctx, cancel := s.aftermath(time.Second)
	defer cancel()
	_, _ = inTurn(ctx, s, func(ctx context.Context) (struct{}, error) {
		if s.login != nil && s.login.outcome == LoggedIn {
			s.remember(ctx)
		}
		return struct{}{}, nil
	})
}
