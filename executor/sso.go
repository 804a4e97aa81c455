package executor

import (
	"context"
	"net/url"
	"slices"

	"keyusher/origin"
)

// singleSignOn is what the navigations of a login have shown of a provider.
type singleSignOn struct {
	// providers are the origins that took the secrets for another origin's
	// sake. Their session would open every other application.
	providers origin.Set
	// asked are the origins that were sent an OAuth or SAML request.
	asked origin.Set
	// returnTo is where the first OAuth request wants its answer sent.
	returnTo string
	// refused says that a navigation to a provider was just stopped.
	refused bool
}

func (s *singleSignOn) addProviders(origins origin.Set, except ...origin.Origin) {
	for _, o := range origins {
		if !slices.Contains(except, o) && !s.providers.Has(o) {
			s.providers = append(s.providers, o)
		}
	}
}

// sawNavigation reads an authorization request. The caller holds the lock.
func (s *Session) sawNavigation(address string) {
	if s == nil || !s.guard.loggingIn {
		return
	}
	u, err := url.Parse(address)
	if err != nil {
		return
	}
	query := u.Query()
	oauth := query.Has("client_id") && (query.Has("redirect_uri") || query.Has("response_type"))
	if to := origin.Of(address); (oauth || query.Has("SAMLRequest")) && !s.sso.asked.Has(to) && len(s.sso.asked) < mostTracked {
		s.sso.asked = append(s.sso.asked, to)
	}
	if back := query.Get("redirect_uri"); oauth && back != "" {
		s.sso.returnTo = back
	}
}

// closedToAgent reports whether a frame may not go to an origin outside a
// login. The site itself may renew its session through a frame. The caller
// holds the lock.
func (s *Session) closedToAgent(to origin.Origin, f *frame) bool {
	if !s.sso.providers.Has(to) || s.takenOver.Load() {
		return false
	}
	return f == nil || f.parent == nil || !s.trusts(origin.Of(f.tab.top.url))
}

// keepFromProvider closes a provider that has had the password of a login with
// no verdict, since its session may be open all the same. On its page, the
// agent may only leave.
func (s *Session) keepFromProvider(verb Verb) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.login; l != nil && l.outcome != LoggedIn && (l.passwordSent || l.resumed) {
		s.sso.addProviders(s.sso.asked, s.home)
	}
	leaves := verb == Open || verb == NewTab || verb == SwitchTab || verb == CloseTab
	if !leaves && s.sso.providers.Has(origin.Of(s.current().top.url)) {
		return errProvider
	}
	return nil
}

// offLimits reports whether the agent is kept from seeing an origin's frames.
func (s *Session) offLimits(o origin.Origin) bool {
	return locked(s.browser, func() bool { return !s.guard.loggingIn && s.sso.providers.Has(o) })
}

// closeProviders puts the providers out of the agent's reach, once a login has
// landed, and closes their tabs.
func (l *login) closeProviders(landed origin.Origin) {
	l.update(func() {
		l.sso.addProviders(slices.Concat(l.filledAt, l.sso.asked), l.home, landed)
		for _, t := range l.tabs {
			if l.sso.providers.Has(origin.Of(t.top.url)) && t != l.current() {
				l.closeTab(t)
			}
		}
	})
}

// returnsHome reports whether a consent page hands its grant to the job's own origin.
func (l *login) returnsHome(ctx context.Context, doc *document) bool {
	addresses, err := run[[]string](ctx, doc, "returnAddresses")
	if asked := locked(l.browser, func() string { return l.sso.returnTo }); asked != "" {
		addresses = append(addresses, asked)
	}
	// With no address to read, as in SAML, only a flow that the site began will do.
	if err != nil || len(addresses) == 0 && l.agentMoved {
		return false
	}
	return !slices.ContainsFunc(addresses, func(address string) bool { return origin.Of(address) != l.home })
}
