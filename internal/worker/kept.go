package worker

import (
	"context"
	"time"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/vault"
	"keyusher/secret"
)

// keeper returns where a session's kept secrets go, or nil for a job that names no place.
func (w *Worker) keeper(s *session) secret.Keeper {
	var store secret.Keeper = entryKeeper{w, s.grant}
	switch g := s.grant; {
	case g.rotating:
		store = nextPasswordKeeper{w, g}
	case g.signed() && g.keeper == nil:
		return nil
	case g.signed():
		store = g.keeper
	}
	return recordedKeeper{store, w, s}
}

// recordedKeeper stores nothing without its audit record.
type recordedKeeper struct {
	secret.Keeper
	w *Worker
	s *session
}

func (k recordedKeeper) Keep(ctx context.Context, name string, kept secret.Kept) error {
	event := k.s.event(audit.Kept, k.s.grant.holder)
	event.Label, event.Origin, event.Detail = name, kept.Origin, string(kept.Kind)
	if err := k.w.opts.Audit.Write(event); err != nil {
		return err
	}
	if err := k.Keeper.Keep(ctx, name, kept); err != nil {
		return err
	}
	k.w.hideInOpenSessions(k.s.grant, kept)
	return nil
}

// hiding is a Browser that can learn a secret while it is at work.
type hiding interface{ Hide(secret.Kept) }

var _ hiding = (*executor.Session)(nil)

// hideInOpenSessions tells those that asked their Keeper too early to have heard of a secret.
func (w *Worker) hideInOpenSessions(from *grant, kept secret.Kept) {
	var browsers []hiding
	w.mu.Lock()
	for _, s := range w.open {
		g := s.grant
		sameAccount := g.approver == from.approver && g.secret.Name == from.secret.Name
		if browser, ok := s.browser.(hiding); ok && (sameAccount || !from.signed() && w.mayMeet(g, from.entry)) {
			browsers = append(browsers, browser)
		}
	}
	w.mu.Unlock()
	for _, browser := range browsers {
		browser.Hide(kept)
	}
}

// mayMeet reports whether a session's site may hold what was kept with an entry: its agent may have filled it there.
func (w *Worker) mayMeet(g *grant, entry string) bool {
	return !g.signed() && (g.entry == entry || w.mayAsk(g.holder, entry))
}

// entryKeeper keeps an entry's secrets in the worker's own vault.
type entryKeeper struct {
	w *Worker
	g *grant
}

func (k entryKeeper) Keep(_ context.Context, name string, kept secret.Kept) error {
	return k.w.opts.Vault.Update(func(tx *vault.Tx) error {
		return tx.Keep(vault.Kept{Name: name, Kept: kept, Entry: k.g.entry, Time: time.Now().UTC()})
	})
}

// Fetch hides what was kept with a login that the agent may not ask for, and every previous password.
func (k entryKeeper) Fetch(_ context.Context, name string) (secret.Kept, error) {
	kept, err := k.w.opts.Vault.FindKept(name)
	if err == nil && (kept.Kind == vault.KeptPrevious || !k.w.mayAsk(k.g.holder, kept.Entry)) {
		return secret.Kept{}, secret.ErrNotKept
	}
	kept.Foreign = kept.Entry != k.g.entry
	return kept.Kept, err
}

func (k entryKeeper) Earlier(context.Context) (met []secret.Kept, err error) {
	all, err := k.w.opts.Vault.Kept()
	for _, kept := range all {
		if kept.Kind != vault.KeptPrevious && k.w.mayMeet(k.g, kept.Entry) {
			met = append(met, kept.Kept)
		}
	}
	return met, err
}

// listKept names the vault's kept secrets, and its rotations.
func (w *Worker) listKept() (api.Reply, error) {
	reply := api.Reply{Kept: []api.KeptInfo{}, Rotations: []api.Rotation{}}
	if w.opts.Vault == nil {
		return reply, nil
	}
	all, err := w.opts.Vault.Kept()
	if err != nil {
		return reply, err
	}
	for _, k := range all {
		reply.Kept = append(reply.Kept, api.KeptInfo{Name: k.Name, Kind: string(k.Kind), Origin: k.Origin, Login: k.Entry, Time: k.Time})
	}
	reply.Rotations, err = w.listRotations()
	return reply, err
}

// noteReveal records that the owner's command is about to print a kept secret.
func (w *Worker) noteReveal(req api.Request) (api.Reply, error) {
	if w.opts.Vault == nil {
		return api.Reply{}, errNoVault
	}
	kept, err := w.opts.Vault.FindKept(req.Name)
	if err != nil {
		return api.Reply{}, err
	}
	return api.Reply{}, w.opts.Audit.Write(audit.Revealing(kept.Entry, kept.Name))
}

var errNoVault = fault.New("no_vault", "this worker has no vault of its own", "add an entry with `keyusher vault add`, and restart the worker")
