package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/network"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/origin"
	"keyusher/passwords"
	"keyusher/scrub"
	"keyusher/secret"
)

// Secrets that are kept by name: those that a site shows, and generated passwords.

// longestFilled bounds a kept file that goes into a field, since the scrubber must learn it.
const longestFilled = 16 << 10

var (
	errOwn = fault.New("secret_protected", "that holds one of the login's own secrets, which are never kept",
		"name the token, key or password that the site has issued")
	errStranger = fault.New("refused", "a secret is kept only from an approved origin", "ask the owner to approve it with --origin, which holds from the next `keyusher login NAME`")
)

// Keep stores what a site has shown, unless the login itself rests on it.
func (g *Gate) Keep(ctx context.Context, name string, kept secret.Kept) error {
	if !g.Trusts(origin.Of(kept.Origin)) {
		return errStranger
	}
	if _, err := g.secrets(ctx); err != nil {
		return err
	}
	jar, err := g.browser.Cookies(ctx)
	if err != nil {
		return err
	}
	isCookie := func(c *network.Cookie) bool {
		return tokenLike(c.Value) && strings.Contains(kept.Value.Reveal(), c.Value)
	}
	if g.scrubber.HoldsOwn(kept.Value) || slices.ContainsFunc(jar, isCookie) {
		return errOwn
	}
	g.Hide(kept)
	return g.job.Keeper.Keep(ctx, name, kept)
}

// ReadMasked returns the value of a field that no capture reads.
func (g *Gate) ReadMasked(ctx context.Context, field chrome.Element) (secret.Value, error) {
	value, err := chrome.Run[string](ctx, field.Doc, "maskedValue", chrome.Arg(field.ID))
	return secret.New(value), err
}

// Hide teaches the scrubber a kept secret, from any goroutine. It leaves out a file, most of whose words are ordinary.
func (g *Gate) Hide(kept secret.Kept) {
	switch kept.Kind {
	case secret.KeptShown:
		g.scrubber.Add(scrub.Token, kept.Value)
	case secret.KeptGenerated:
		g.scrubber.Add(scrub.Kept, kept.Value)
	}
}

// hideEarlier keeps a secret that one session put into the site from showing in the next.
func (g *Gate) hideEarlier(ctx context.Context) error {
	earlier, err := g.job.Keeper.Earlier(ctx)
	for _, kept := range earlier {
		g.Hide(kept)
	}
	return err
}

// FillKept puts a kept secret into the first of the fields, or for a fresh name a
// password that fits them all. Away from its own login and origin, it needs the owner.
func (g *Gate) FillKept(ctx context.Context, snap *chrome.Snapshot, named scrub.Named, fields ...*dom.Node) (Errand, error) {
	field, e := snap.Element(fields[0]), g.newErrand(scrub.Label("kept:"+named.Name), snap, fields[0])
	kept, known := g.generated[named.Name]
	var err error
	switch {
	case known:
	case named.Fresh:
		kept = secret.Kept{Kind: secret.KeptGenerated, Origin: field.Doc.Origin.String()}
		kept.Value, err = passwords.Generate(fields...)
	default:
		kept, err = g.job.Keeper.Fetch(ctx, named.Name)
	}
	if err == nil {
		atHome := !kept.Foreign && kept.Origin == field.Doc.Origin.String()
		err = chrome.Locked(g.browser, func() error { return g.permit.begin(e, atHome) })
	}
	if err != nil {
		return e, err
	}
	defer g.browser.Update(func() { g.permit.errand = nil })
	if named.Fresh && !known {
		if err := g.job.Keeper.Keep(ctx, named.Name, kept); err != nil {
			return e, err
		}
		g.generated[named.Name] = kept
	}
	g.AgentTyped(snap)
	return e, g.writeKept(ctx, field, named, request{label: e.label, value: kept.Value, to: field.Doc.Origin, doc: field.Doc, field: fields[0].Ref})
}

// writeKept leaves the guard armed for as long as the field's document lives.
func (g *Gate) writeKept(ctx context.Context, field chrome.Element, named scrub.Named, r request) error {
	_, err := g.arm().Wait(ctx)
	if g.job.Egress.SendOnce(false); err != nil {
		return err
	}
	text, err := g.release(r)
	if err != nil {
		return err
	} else if len(text) > longestFilled {
		return &chrome.Hindrance{State: "too_long"}
	}
	g.scrubber.Add(scrub.Kept, r.value)
	g.browser.Update(func() { g.permit.filled.add(field.Doc) })
	return field.Run(ctx, "fillKept", chrome.Arg(named.Before+text+named.After), chrome.Arg(r.to.String()))
}

// noKeeper stands in for a job that has no place for kept secrets.
type noKeeper struct{}

var errNoKeeper = fault.New("not_allowed", "this job names no place for kept or generated secrets", "ask the dispatcher for a job with --keep BACKEND:PATH")

func (noKeeper) Keep(context.Context, string, secret.Kept) error { return errNoKeeper }
func (noKeeper) Fetch(context.Context, string) (secret.Kept, error) {
	return secret.Kept{}, errNoKeeper
}
func (noKeeper) Earlier(context.Context) ([]secret.Kept, error) { return nil, nil }
