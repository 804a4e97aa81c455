package gate

import (
	"os"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/fetch"

	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

// A label would confirm a guess, so the password in an agent's text ends the
// session before any view can show one.

// heard is the text that the agent has given.
type heard struct {
	// keys is the end of all that it typed, joined, to catch a guess key by key.
	keys string
	// early is what it said while the password was still in the vault.
	early strings.Builder
	// earlyUploads are the files that it gave then, by their paths in the sandbox.
	earlyUploads []string
}

const (
	longestKeyMemory   = 1024
	longestEarlyMemory = 1 << 20
)

// HearKeys is Hear for what the agent types, which joins what it typed before.
func (g *Gate) HearKeys(typed string) error {
	if typed == "" {
		return nil
	}
	joined := g.heard.keys + typed
	g.heard.keys = joined[max(0, len(joined)-longestKeyMemory):]
	return g.Hear(joined)
}

// Hear checks texts of the agent's.
func (g *Gate) Hear(texts ...string) error {
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	if g.credential == nil {
		for _, text := range texts {
			if g.heard.early.Len() < longestEarlyMemory {
				g.heard.early.WriteString(text + "\n")
			}
		}
	}
	if slices.ContainsFunc(texts, g.scrubber.Guessed) {
		return g.EndForGuess()
	}
	return nil
}

// HearUpload is Hear for a file that was copied into the sandbox.
func (g *Gate) HearUpload(pathInside string) error {
	g.browser.Update(func() { g.guard.agentGaveFile = true })
	if g.credential == nil {
		g.heard.earlyUploads = append(g.heard.earlyUploads, pathInside)
		return nil
	}
	file, err := g.browser.Box.OpenUpload(pathInside)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return g.HearFile(file)
}

// HearFile is Hear for a file of the agent's, or of a site that is not approved.
func (g *Gate) HearFile(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	guessed, err := g.scrubber.GuessedFile(file, info.Size())
	if guessed {
		return g.EndForGuess()
	}
	return err
}

func (g *Gate) recheckHeard() error {
	early := g.heard.early.String()
	g.heard.early.Reset()
	for _, path := range g.heard.earlyUploads {
		if err := g.HearUpload(path); err != nil {
			return err
		}
	}
	g.heard.earlyUploads = nil
	return g.Hear(early)
}

// TextFrom scrubs what a page wrote, and ends the session if that is a guess.
func (g *Gate) TextFrom(from origin.Origin, raw string) (scrub.Text, error) {
	text, err := g.scrubber.TextFrom(from, raw)
	if err != nil {
		return text, g.EndForGuess()
	}
	return text, nil
}

// guesses ends the session if a stranger's page may have put the password into
// a request: it would see the request stopped, or the agent a label on the
// site's answer. The caller holds the lock.
func (g *Gate) guesses(e *fetch.EventRequestPaused, body string, carries bool) bool {
	guard, foreign, navigates := &g.guard, !g.FirstParty(e.Request.URL), e.ResourceType == "Document"
	if guard.guessed || g.permit.loggingIn {
		return guard.guessed
	}
	couldTell := foreign && carries || navigates && !guard.logins[digestOf(e.Request, body)]
	if guard.visitedStranger && couldTell && g.scrubber.Guessed(sentText(e.Request, body, foreign)) {
		guard.guessed = true
		go func() { _ = g.EndForGuess() }()
	}
	if f := g.browser.Frames[e.FrameID]; navigates && foreign && (f == nil || f.Parent == nil) {
		guard.visitedStranger = true
	}
	return guard.guessed
}

// EndForGuess holds the secret and ends the session.
func (g *Gate) EndForGuess() error {
	g.guessed.Do(func() {
		g.job.Attempts.Hold(secret.Guessed)
		g.job.End(scrub.ErrGuess)
	})
	return scrub.ErrGuess
}
