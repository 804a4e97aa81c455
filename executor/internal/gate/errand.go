package gate

import (
	"context"
	"errors"
	"slices"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/login"
	"keyusher/scrub"
	"keyusher/secret"
)

// After the login a secret goes only on an errand, and an errand begins only on
// the owner's word, or under a rule that the owner has set.

// ErrAskOwner answers an errand that needs the owner's word.
var ErrAskOwner = errors.New("the owner must allow it")

// Errand is the agent's wish for a secret in fields of a form, as that form stands now.
type Errand struct {
	label  scrub.Label
	doc    *chrome.Document
	fields []int32 // refs
	form   [32]byte
	moves  int // of the agent's, until then
}

func (g *Gate) newErrand(label scrub.Label, snap *chrome.Snapshot, fields ...*dom.Node) Errand {
	e := Errand{label: label, doc: snap.Element(fields[0]).Doc, form: login.Fingerprint(fields...)}
	for _, field := range fields {
		e.fields = append(e.fields, field.Ref)
	}
	g.browser.Update(func() { e.moves = g.permit.agentMoves })
	return e
}

// Is reports whether two errands are one: the agent has not acted between them, and the form has not changed.
func (e Errand) Is(other Errand) bool {
	return e.label == other.label && e.doc == other.doc && slices.Equal(e.fields, other.fields) && e.form == other.form && e.moves == other.moves
}

// OwnerAllows gives the owner's word for one errand, once.
func (g *Gate) OwnerAllows(e Errand) { g.browser.Update(func() { g.permit.allowed = e }) }

// begin starts an errand. Routine says that a rule of the owner's covers it.
func (p *permit) begin(e Errand, routine bool) error {
	allowed := e.Is(p.allowed)
	p.allowed = Errand{}
	switch {
	case !p.approved.Has(e.doc.Origin) && !p.filledAt.Has(e.doc.Origin):
		return errOrigin
	case p.loggingIn:
		return errChosen
	case e.label == scrub.Password && p.attempt != unspent:
		return errSpent
	case !allowed && !routine:
		return ErrAskOwner
	}
	p.errand = &e
	return nil
}

// checkErrand is check while an errand runs.
func (p *permit) checkErrand(r request) error {
	e := p.errand
	// A prompt for the password may also take a code, or a second secret such as a PIN.
	goesWithPassword := e.label == scrub.Password && (r.label == scrub.Code || r.label == scrub.Field)
	switch {
	case r.doc != e.doc || !slices.Contains(e.fields, r.field) || r.label != e.label && !goesWithPassword:
		return errChosen
	case r.label == scrub.Password && p.attempt != unspent:
		return errSpent
	}
	return nil
}

// BeginConfirm starts the answer to a prompt for the password or a code. Until
// EndConfirm the gate works as for a login, but fills only the prompt's fields.
func (g *Gate) BeginConfirm(snap *chrome.Snapshot, prompt login.Prompt) (Errand, error) {
	e := g.newErrand(prompt.Wants(), snap, prompt.Fields()...)
	return e, chrome.Locked(g.browser, func() error {
		return g.permit.begin(e, prompt.Bare && g.job.Grants.Has(secret.GrantConfirm))
	})
}

// EndConfirm settles the attempts and empties the fields. Unless the site has
// rejected the password, the ledger decides when it may be tried again.
func (g *Gate) EndConfirm(ctx context.Context, as login.Attempts) error {
	err := g.EndLogin(ctx, "", as, nil)
	g.browser.Update(func() {
		if p := &g.permit; p.errand.label == scrub.Password && !g.guard.rejected {
			p.attempt = unspent
		}
		g.permit.errand = nil
	})
	g.before = beforeSubmit{}
	g.AgentActed()
	return err
}
