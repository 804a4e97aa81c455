package executor

import (
	"slices"
	"strings"

	"github.com/chromedp/cdproto/fetch"

	"keyusher/scrub"
)

// A label would confirm a guess, so the password in an agent's text ends the
// session before any view can show one.

// heard is the text that the agent has given.
type heard struct {
	// keys is the end of all that it typed, joined, to catch a guess key by key.
	keys string
	// early is what it said while the password was still in the vault.
	early strings.Builder
}

const (
	longestKeyMemory   = 1024
	longestEarlyMemory = 1 << 20
)

// hear checks every text of an action.
func (s *Session) hear(a Action) error {
	texts := append([]string{a.Target, a.Text, a.URL, a.Show.Find, a.Show.Within}, a.Values...)
	typed := ""
	if a.Dialog != nil {
		typed = a.Dialog.Text
	}
	switch a.Verb {
	case Fill, Type:
		typed += a.Text
	case Press:
		if c, err := parseChord(a.Text); err == nil && c.key.Print && c.edits() {
			typed += c.key.Text
		}
	}
	if typed != "" {
		joined := s.heard.keys + typed
		texts = append(texts, joined)
		s.heard.keys = joined[max(0, len(joined)-longestKeyMemory):]
	}
	return s.hearTexts(texts...)
}

func (s *Session) hearTexts(texts ...string) error {
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	if s.credential == nil {
		for _, text := range texts {
			if s.heard.early.Len() < longestEarlyMemory {
				s.heard.early.WriteString(text + "\n")
			}
		}
	}
	if slices.ContainsFunc(texts, s.scrubber.Guessed) {
		return s.endForGuess()
	}
	return nil
}

// guesses ends the session if a stranger's page may have put the password into
// a request: it would see the request stopped, or the agent a label on the
// site's answer. The caller holds the lock.
func (s *Session) guesses(e *fetch.EventRequestPaused, body string, carries bool) bool {
	g, foreign, navigates := &s.guard, !s.firstParty(e.Request.URL), e.ResourceType == "Document"
	if g.guessed || g.loggingIn {
		return g.guessed
	}
	if g.strayed && (foreign && carries || navigates && !g.logins[digestOf(e.Request, body)]) && s.scrubber.Guessed(sentText(e.Request, body, foreign)) {
		g.guessed = true
		go func() { _ = s.endForGuess() }()
	}
	if f := s.frames[e.FrameID]; navigates && foreign && (f == nil || f.parent == nil) {
		g.strayed = true
	}
	return g.guessed
}

func (s *Session) recheckHeard() error {
	early := s.heard.early.String()
	s.heard.early.Reset()
	return s.hearTexts(early)
}

func (s *Session) endForGuess() error {
	s.job.Attempts.Hold("the password turned up in an agent's text or on a page of an origin that is not approved")
	s.end(scrub.ErrGuess)
	return scrub.ErrGuess
}
