package gate

import (
	"context"
	"unicode/utf8"

	"keyusher/executor/internal/chrome"
	"keyusher/scrub"
	"keyusher/secret"
)

// What a person does during a take-over.

// TakeOver reports whether the session was free for a person to take.
func (g *Gate) TakeOver() (free bool) {
	g.browser.Update(func() { free, g.permit.takenOver = !g.permit.takenOver, true })
	return free
}

// TakenOver reports whether a person has the session.
func (g *Gate) TakenOver() bool {
	return chrome.Locked(g.browser, func() bool { return g.permit.takenOver })
}

// HandBack ends a take-over, and empties the fields that the person typed into.
func (g *Gate) HandBack(ctx context.Context) error {
	g.PersonLeftField()
	defer g.browser.Update(func() {
		g.dropAuthenticator()
		g.permit.takenOver = false
	})
	return g.clearFields(ctx, false)
}

// PersonIsDone says that the person has dealt with the obstacle, and asks for the login to go on.
func (g *Gate) PersonIsDone() {
	g.browser.Update(func() { g.permit.personIsDone = g.permit.takenOver })
}

// TypeForPerson types into fields that no view will read.
func (g *Gate) TypeForPerson(ctx context.Context, via *chrome.Endpoint, text secret.Value) error {
	g.browser.Update(func() { g.permit.siteMayBeOpen = true }) // they may be signing in by hand
	for _, r := range text.Reveal() {
		g.typing += string(r)
		field := ""
		// Code boxes pass the focus on with each key.
		for _, doc := range chrome.Locked(g.browser, g.browser.Documents) {
			if words, err := chrome.Run[string](ctx, doc, "claimForPerson"); err == nil {
				field += words
				g.browser.Update(func() { g.permit.filled.add(doc) })
			}
		}
		g.typingSecret = g.typingSecret || scrub.MayAskForSecret(field)
		if err := chrome.TypeText(ctx, via, string(r)); err != nil {
			return err
		}
	}
	return nil
}

// PersonErased takes back the last character that they typed.
func (g *Gate) PersonErased() {
	_, size := utf8.DecodeLastRuneInString(g.typing)
	g.typing = g.typing[:len(g.typing)-size]
}

// PersonLeftField teaches the scrubber what they have typed.
func (g *Gate) PersonLeftField() {
	g.scrubber.AddTyped(secret.New(g.typing), g.typingSecret)
	g.typing, g.typingSecret = "", false
}
