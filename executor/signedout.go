package executor

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"

	"keyusher/executor/internal/chrome"
	"keyusher/login"
	"keyusher/scrub"
	"keyusher/signs"
)

// work is where the agent is in a site that it was logged in to.
type work struct {
	signedOut atomic.Bool // the site has ended the session
	page      string      // the last address inside the site that can be asked for again
	read      *chrome.Snapshot
}

// SignedOut reports whether the site has ended the session since the last login.
func (s *Session) SignedOut() bool { return s.work.signedOut.Load() }

// followWork looks at what an action has led to, and tells the agent if the session has ended.
func (s *Session) followWork(screen *Screen) {
	if s.loop.ended.Outcome != LoggedIn {
		return
	}
	w, snap := &s.work, s.actor.LastSeen()
	switch {
	case s.gate.SentToSignIn():
		w.signedOut.Store(true)
	case snap == nil || snap == w.read || !s.gate.Trusts(snap.Top().Origin):
	case s.loop.state.SignedOut(snap.Page, s.arrival(snap)):
		w.signedOut.Store(true)
	case !s.SignedOut() || login.ShowsSession(snap.Page):
		s.workAt(snap)
	}
	if w.read = snap; s.SignedOut() {
		screen.Notes = append(screen.Notes,
			scrub.Words("the site has ended the session; `keyusher login --session ID` signs in again and returns to your page").With())
	}
}

func (s *Session) workAt(snap *chrome.Snapshot) {
	s.work.signedOut.Store(false)
	address := snap.Page.Root.Document.URL
	if address != s.work.page && !signs.LeadsOut(address) && !chrome.Locked(s.browser, snap.Tab.Top.Posted) && !s.gate.Scrubber().Carries(address) {
		s.work.page = address
	}
}

func (s *Session) arrival(snap *chrome.Snapshot) login.Arrival {
	return chrome.Locked(s.browser, func() login.Arrival {
		top, sent := snap.Tab.Top, s.browser.Traffic.Requests
		first := slices.IndexFunc(sent, func(r *chrome.Request) bool { return r.Kind == "Document" && r.OnTop() })
		return login.Arrival{
			From: s.work.page, Status: int(top.Status()), Redirected: first >= 0 && (sent[first].Redirected || sent[first].URL != top.URL),
			Refused: slices.ContainsFunc(sent, func(r *chrome.Request) bool {
				return r.Status == http.StatusUnauthorized && r.Fetched() && s.gate.FirstParty(r.URL)
			}),
		}
	})
}

// resumeWork follows a login. If the site had ended the session, it opens the
// agent's page as the agent would, so that the gate takes it for the agent's choice.
func (s *Session) resumeWork(ctx context.Context, v *Verdict, show scrub.Options) {
	landed, page, interrupted := s.actor.LastSeen(), s.work.page, s.work.signedOut.Swap(false)
	if landed != nil {
		s.workAt(landed)
	}
	if !interrupted || page == s.work.page || page == "" {
		return
	}
	screen, err := s.actor.Do(ctx, Action{Verb: Open, URL: page, Show: show})
	if err != nil {
		screen, _ = s.actor.Do(ctx, Action{Verb: View})
		screen.Notes = append(screen.Notes, scrub.Words("the page that you were on could not be opened again").With())
	}
	screen.Notes = append(v.Screen.Notes, screen.Notes...)
	s.followWork(&screen)
	v.Screen = screen
}
