package gate

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/runtime"

	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/origin"
	"keyusher/scrub"
)

// What the agent does. Its text reaches a page only through here, where the
// username takes the place of its label.

var errLabel = fault.New("secret_protected", "that label stands for nothing that may go there",
	"`keyusher confirm` answers a prompt for the password, `keyusher keep` names a secret for <secret>kept:NAME</secret>, and `keyusher login --session ID` signs in")

// AgentActed says that whatever page follows may be the agent's choice.
func (g *Gate) AgentActed() {
	g.browser.Update(func() {
		p := &g.permit
		p.agentMoved, p.agentChosePage, p.personIsDone = true, p.siteMayBeOpen, false
		p.agentMoves++
	})
}

// AgentTyped bars a page from every secret, frames and all: one frame can post another's fields.
func (g *Gate) AgentTyped(snap *chrome.Snapshot) {
	g.browser.Update(func() { g.permit.barred.add(slices.Collect(maps.Values(snap.Docs))...) })
}

// WriteForAgent calls a script function with a field, the agent's text and further arguments.
func (g *Gate) WriteForAgent(ctx context.Context, snap *chrome.Snapshot, field chrome.Element, function, text string, args ...*runtime.CallArgument) error {
	text, err := g.expand(text, field.Doc.Origin, nil)
	if err != nil {
		return err
	}
	g.AgentTyped(snap)
	return field.Run(ctx, function, append([]*runtime.CallArgument{chrome.Arg(text)}, args...)...)
}

// TypeForAgent presses a key for each character. The focus is in doc.
func (g *Gate) TypeForAgent(ctx context.Context, snap *chrome.Snapshot, doc *chrome.Document, text string) error {
	text, err := g.expand(text, doc.Origin, nil)
	if err != nil {
		return err
	}
	g.AgentTyped(snap)
	return chrome.TypeText(ctx, snap.Tab.Via, text)
}

// VisitForAgent loads an absolute address in the current tab, and explains a failure to.
func (g *Gate) VisitForAgent(ctx context.Context, address string) error {
	// A label in the host makes the origin opaque, which is never approved.
	address, err := g.expand(address, origin.Of(address), func(name string) string {
		return strings.NewReplacer("+", "%20", "%40", "@").Replace(url.QueryEscape(name))
	})
	if err != nil {
		return err
	}
	g.browser.Update(func() { g.providers.refused = false })
	failed, err := g.browser.Visit(ctx, address)
	if chrome.Locked(g.browser, func() bool { return g.providers.refused }) {
		return errProvider
	}
	if failed != nil {
		if failure := g.browser.LoadFailure(failed, g.scrubber); failure != nil {
			return failure
		}
	}
	return err
}

// expand returns an agent's text with the username for its label, escaped if need be.
func (g *Gate) expand(text string, to origin.Origin, escape func(string) string) (string, error) {
	if !scrub.HasLabel(text) {
		return text, nil
	}
	if scrub.HasLabel(scrub.ExpandLabel(text, scrub.Username, "")) || g.credential == nil || g.credential.Username.Empty() {
		return "", errLabel
	}
	name, err := g.release(request{label: scrub.Username, value: g.credential.Username, to: to, by: byAgent})
	if escape != nil {
		name = escape(name)
	}
	return scrub.ExpandLabel(text, scrub.Username, name), err
}
