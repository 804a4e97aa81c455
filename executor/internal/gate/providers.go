package gate

import (
	"cmp"
	"net/url"
	"slices"

	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/login"
	"keyusher/origin"
)

var errProvider = fault.New("secret_protected", "the sign-in provider's session would open other applications, so it cannot be visited",
	"stay in the site; if its session has ended, run `keyusher login --session ID`")

// providers is what the navigations of a login have shown of single sign-on.
type providers struct {
	// closed are the origins that took the secrets for another origin's sake.
	// Their session would open every other application.
	closed origin.Set
	// asked are the origins that were sent an OAuth or SAML request.
	asked origin.Set
	// returnTo is where the last OAuth request wants its answer sent.
	returnTo string
	// failure is the error that a provider has sent back since the last submit, and failedIn the traffic that held it.
	failure  string
	failedIn *chrome.Traffic
	// askedAgain says that, outside a login, the site has sent a tab to sign in.
	askedAgain bool
	// refused says that a navigation to a closed one was just stopped.
	refused bool
}

func (p *providers) close(origins origin.Set, except ...origin.Origin) {
	for _, o := range origins {
		if !slices.Contains(except, o) && !p.closed.Has(o) {
			p.closed = append(p.closed, o)
		}
	}
}

func asksToSignIn(query url.Values) bool {
	return query.Has("client_id") && (query.Has("redirect_uri") || query.Has("response_type")) || query.Has("SAMLRequest")
}

// sawWork reads a navigation outside a login.
func (p *providers) sawWork(address string) {
	if u, err := url.Parse(address); err == nil && p.closed.Has(origin.Of(address)) && asksToSignIn(u.Query()) {
		p.askedAgain = true
	}
}

// SentToSignIn reports whether the site has sent the agent to its provider since the last call.
func (g *Gate) SentToSignIn() (sent bool) {
	g.browser.Update(func() { sent, g.providers.askedAgain = g.providers.askedAgain, false })
	return sent
}

// sawNavigation reads an authorization request, or the error in its answer.
func (p *providers) sawNavigation(address string, in *chrome.Traffic) {
	u, err := url.Parse(address)
	if err != nil {
		return
	}
	query := u.Query()
	if to := origin.Of(address); asksToSignIn(query) && !p.asked.Has(to) && len(p.asked) < chrome.MostTracked {
		p.asked = append(p.asked, to)
	}
	if back := query.Get("redirect_uri"); query.Has("client_id") && back != "" {
		p.returnTo = origin.Of(back).String()
	}
	fragment, _ := url.ParseQuery(u.EscapedFragment())
	if code := cmp.Or(query.Get("error"), fragment.Get("error")); len(p.asked) > 0 && p.failedIn != in && slices.Contains(login.ProviderErrors, code) {
		p.failure, p.failedIn = code, in
	}
}

// closedToAgent reports whether a frame may not go to an origin outside a
// login. The site itself may renew its session through a frame. The caller
// holds the lock.
func (g *Gate) closedToAgent(to origin.Origin, f *chrome.Frame) bool {
	if !g.providers.closed.Has(to) || g.permit.takenOver {
		return false
	}
	return f == nil || f.Parent == nil || !g.Trusts(origin.Of(f.Tab.Top.URL))
}

// KeepFromProvider closes a provider that has had the password of a login with
// no verdict, since its session may be open all the same. On its page, the
// agent may only leave.
func (g *Gate) KeepFromProvider(leaves bool) error {
	return chrome.Locked(g.browser, func() error {
		if g.permit.siteMayBeOpen {
			g.providers.close(g.providers.asked, g.job.Approved[0])
		}
		if !leaves && g.providers.closed.Has(origin.Of(g.browser.Current().Top.URL)) {
			return errProvider
		}
		return nil
	})
}

// OffLimits reports whether the agent is kept from an origin's frames.
func (g *Gate) OffLimits(o origin.Origin) bool {
	return chrome.Locked(g.browser, func() bool { return !g.permit.loggingIn && g.providers.closed.Has(o) })
}

// closeProviders puts the providers out of the agent's reach, once a login has
// landed, and closes their tabs. The caller holds the lock.
func (g *Gate) closeProviders(landed origin.Origin) {
	g.providers.close(slices.Concat(g.permit.filledAt, g.providers.asked), g.job.Approved[0], landed)
	g.providers.asked, g.permit.filledAt = nil, nil
	for _, t := range g.browser.Tabs {
		if g.providers.closed.Has(origin.Of(t.Top.URL)) && t != g.browser.Current() {
			g.browser.CloseTab(t)
		}
	}
}
