package gate

import (
	"context"
	"maps"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"

	"keyusher/executor/internal/chrome"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
	"keyusher/signs"
)

// memory is what the gate holds of a session that is to be remembered.
type memory struct {
	landing       string     // where the last login ended
	kept          remembered // as last restored or saved
	stale         bool       // what is saved did not open the site
	stopRestoring func()     // nil unless site storage is being restored
}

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
	// Databases are those of IndexedDB, as js/databases.js packs them.
	Databases []string `json:"databases,omitempty"`
}

// Recall puts a kept session into the fresh browser, opens its landing page, and
// reports whether it did. A state that cannot be read is as good as none.
func (g *Gate) Recall(ctx context.Context) (bool, error) {
	if g.job.Memory == nil {
		return false, nil
	}
	state, err := g.job.Memory.Load(ctx)
	kept, readable := chrome.Decode[remembered]([]byte(state.Reveal()))
	if err != nil || !readable || kept.Version != memoryVersion {
		return false, nil
	}
	if err := g.allows(request{label: scrub.Session, to: g.job.Approved[0]}); err != nil {
		return false, err
	}
	// The page may show the password from its first moment.
	if _, err := g.secrets(ctx); err != nil {
		return false, err
	}
	g.browser.Update(func() {
		kept.Storage = slices.DeleteFunc(kept.Storage, func(s siteStorage) bool { return !g.permit.approves(s.Origin) })
		if !g.permit.approves(origin.Of(kept.Landing)) {
			kept.Landing = g.job.URL
		}
		g.permit.siteMayBeOpen, g.providers.closed = true, kept.Providers
	})
	if g.restore(ctx, kept) != nil {
		return false, context.Cause(ctx)
	}
	g.browser.Navigate(kept.Landing)
	return true, nil
}

func (g *Gate) restore(ctx context.Context, kept remembered) error {
	t := chrome.Locked(g.browser, g.browser.Current)
	if _, err := chrome.Call(ctx, g.browser.Root, storage.SetCookies, storage.SetCookiesParams{Cookies: kept.Cookies}); err != nil {
		return err
	}
	// The state is a JSON literal, so it stays data. Scripts run in the order they were added.
	added, err := chrome.Call(ctx, t.Via, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: "keyusher.restoreStorage(" + string(chrome.Encode(kept.Storage)) + ")", WorldName: chrome.WorldName,
	})
	g.memory.kept, g.memory.stopRestoring = kept, func() {
		chrome.Send(t.Via, page.RemoveScriptToEvaluateOnNewDocument, page.RemoveScriptToEvaluateOnNewDocumentParams(added))
	}
	return err
}

func (m *memory) endRestoring() {
	if m.stopRestoring != nil {
		m.stopRestoring()
		m.stopRestoring = nil
	}
}

// Forget clears away a kept session that has not opened the site, and starts a
// real login. The first time it leaves what may mark the device as trusted.
func (g *Gate) Forget(ctx context.Context, top *chrome.Document) {
	b, m := g.browser, &g.memory
	m.endRestoring()
	_, _ = chrome.Run[chrome.Nothing](ctx, top, "clearSessionStorage")
	_, _ = b.Visit(ctx, chrome.BlankPage) // so that no script stores anything more
	chrome.Send(b.Root, storage.ClearCookies, storage.ClearCookiesParams{})
	for _, stored := range m.kept.Storage {
		_, _ = chrome.Call(ctx, top.Frame.Tab.Via, storage.ClearDataForOrigin,
			storage.ClearDataForOriginParams{Origin: stored.Origin.String(), StorageTypes: "local_storage,indexeddb"})
	}
	marks := m.kept.deviceMarks()
	if m.kept = (remembered{}); !m.stale {
		_ = g.restore(ctx, marks) // without them the site asks for a code
	}
	m.stale = true
	b.Update(func() { g.permit.siteMayBeOpen = g.permit.attempt != unspent || len(m.kept.Cookies) > 0 })
	g.OpenJobURL(ctx)
}

// deviceMarks returns the cookies that outlive a browser, and the stored values that are named for the purpose.
func (r remembered) deviceMarks() (marks remembered) {
	marks.Cookies = slices.DeleteFunc(slices.Clone(r.Cookies), func(c *network.CookieParam) bool { return c.Expires == 0 })
	for _, stored := range r.Storage {
		local := maps.Clone(stored.Local)
		maps.DeleteFunc(local, func(name, _ string) bool { return !signs.NamesDevice(name) })
		marks.Storage = append(marks.Storage, siteStorage{Origin: stored.Origin, Local: local, Session: map[string]string{}})
	}
	return marks
}

// Remember keeps the site's session, if the job allows it. Failing to costs the
// next job a login, and this one nothing.
func (g *Gate) Remember(ctx context.Context) {
	if g.job.Memory == nil {
		return
	}
	jar, err := g.browser.Cookies(ctx)
	if err != nil {
		return
	}
	m := &g.memory
	kept := remembered{Version: memoryVersion, Landing: m.landing, Storage: m.kept.Storage}
	for _, c := range jar {
		// A session that was still open has not been to the host of its login.
		if !g.ownCookie(c) && !slices.ContainsFunc(m.kept.Cookies, func(old *network.CookieParam) bool { return old.Domain == c.Domain }) {
			continue
		}
		cookie := &network.CookieParam{
			Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Secure: c.Secure, HTTPOnly: c.HTTPOnly,
			SameSite: c.SameSite, SourceScheme: c.SourceScheme, SourcePort: c.SourcePort, PartitionKey: c.PartitionKey,
		}
		if !c.Session {
			cookie.Expires = cdp.TimeSinceEpoch(c.Expires)
		}
		kept.Cookies = append(kept.Cookies, cookie)
	}
	for _, doc := range chrome.Locked(g.browser, g.browser.Documents) {
		if g.Trusts(doc.Origin) {
			if stored, err := chrome.Run[siteStorage](ctx, doc, "readStorage"); err == nil {
				kept.Storage = append(slices.DeleteFunc(kept.Storage, func(old siteStorage) bool { return old.Origin == stored.Origin }), stored)
			}
		}
	}
	kept.Providers = chrome.Locked(g.browser, func() origin.Set { return g.providers.closed })
	if m.stale {
		_ = g.job.Memory.Save(ctx, secret.Value{}) // a real login starts the time anew
	}
	m.kept, m.stale = kept, false
	if g.job.Memory.Save(ctx, secret.New(string(chrome.Encode(kept)))) != nil {
		g.browser.Advise(scrub.Words("the session could not be remembered, so the next login will use the password"))
	}
}

// noteLanding keeps the address that a login ended on, if it can be asked for again.
func (g *Gate) noteLanding(snap *chrome.Snapshot) {
	g.memory.endRestoring()
	address := snap.Page.Root.Document.URL
	if g.memory.landing = address; chrome.Locked(g.browser, snap.Tab.Top.Posted) || g.scrubber.Carries(address) {
		g.memory.landing = g.job.URL
	}
}
