package worker

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/ledger"
	"keyusher/secret"
)

// account is one session's use of its secret: the source that the executor
// reads, and the user whom the ledger tells of a hold.
type account struct {
	secret.Source
	w *Worker
	s *session
	// read is kept because a wrapping token opens only once.
	read atomic.Pointer[secret.Credential]
	// made is the hold that the login under way has caused.
	made atomic.Pointer[ledger.Hold]
}

func (a *account) Credential(ctx context.Context) (secret.Credential, error) {
	if read := a.read.Load(); read != nil {
		return *read, nil
	}
	credential, err := a.Source.Credential(ctx)
	if err == nil {
		a.read.Store(&credential)
	}
	return credential, err
}

// markBytes is so few that even with the key a mark cannot confirm a guess. One
// change in 65,536 goes unseen for it, and leaves the hold to the owner.
const markBytes = 2

// Mark covers what must change to end a hold of that cause.
func (a *account) Mark(cause ledger.Cause) ledger.Mark {
	c := a.read.Load()
	if c == nil || !a.s.grant.inBackEnd() {
		return ledger.Mark{}
	}
	values := []secret.Value{secret.New(a.s.grant.secret.Name), c.Password}
	if cause != ledger.Guessed {
		values = append(values, c.Username, c.Seed)
		for _, name := range slices.Sorted(maps.Keys(c.Fields)) {
			values = append(values, c.Fields[name])
		}
	}
	return ledger.Mark{Key: a.w.digest(8), Digest: a.w.digest(markBytes, values...)}
}

func (w *Worker) digest(size int, values ...secret.Value) string {
	mac := hmac.New(sha256.New, []byte("hold marks\n"+w.opts.MarkKey().Reveal()))
	for _, value := range values {
		_, _ = fmt.Fprintf(mac, "%q", value.Reveal())
	}
	return hex.EncodeToString(mac.Sum(nil)[:size])
}

// releaseIfChanged reads a held secret from its back end, and ends the hold if it
// is another by now. A failure leaves the hold, which the caller then finds.
func (a *account) releaseIfChanged(ctx context.Context) {
	w, g := a.w, a.s.grant
	if !g.inBackEnd() {
		return
	}
	hold, held, err := w.opts.Ledger.HoldOn(g.secret)
	if !held || err != nil {
		return
	}
	released := false
	if _, err = a.Credential(ctx); err == nil {
		released, err = w.opts.Ledger.ReleaseIfChanged(ctx, hold, a.Mark(hold.Cause))
	}
	if err != nil {
		w.opts.Log.Warn().Err(err).Str("name", hold.Name).Msg("a held secret could not be compared with its back end's")
	} else if released {
		w.note(audit.Event{Kind: audit.Released, Caller: a.s.presenter.String(), Name: hold.Name, Detail: "by a change in its back end"})
	}
}

func (a *account) Attended() bool { return a.s.people.Load() > 0 }

func (a *account) Held(hold ledger.Hold) {
	a.made.Store(&hold)
	a.w.recordHold(a.s.event(audit.Held, a.s.presenter), hold)
	if !a.s.grant.rotating { // a rotation goes on to its other password, and reports how that ends
		a.w.tellOwner(a.s, "held", "is held: "+shorten(hold.Reason))
	}
}

// quote follows a login, since the site's words are scrubbed only at its end.
func (a *account) quote(said string) {
	hold := a.made.Swap(nil)
	if hold == nil || said == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), a.w.limits.Login.Duration)
	defer cancel()
	if err := a.w.opts.Ledger.Quote(ctx, *hold, shorten(said)); err != nil {
		a.w.opts.Log.Warn().Err(err).Str("name", hold.Name).Msg("the site's words were not added to a hold")
	}
}

func (w *Worker) recordHold(event audit.Event, hold ledger.Hold) {
	event.Result, event.Detail = string(hold.Cause), shorten(hold.Reason)
	w.note(event)
	w.metrics.count("keyusher_holds_total")
	w.opts.Log.Warn().Str("name", hold.Name).Str("cause", event.Result).Str("reason", event.Detail).Msg("a secret is held")
}

// Announce makes known the holds that a lost worker's attempts have caused.
func (w *Worker) Announce(holds []ledger.Hold) {
	for _, hold := range holds {
		name := cmp.Or(hold.Via.Name, hold.Name)
		w.recordHold(audit.Event{Kind: audit.Held, Name: name}, hold)
		w.notify(notice{Event: "held", Name: name, Origins: []string{}, Text: fmt.Sprintf("keyusher: the login %s is held: %s", name, hold.Reason)})
	}
}

// holds leaves out those on revisions that the owner has replaced.
func (w *Worker) holds() (api.Reply, error) {
	entries, err := w.entries(api.Caller{Role: api.Owner})
	if err != nil {
		return api.Reply{}, err
	}
	current := map[string]bool{}
	for _, e := range entries {
		current[secretOf(e).ID()] = w.held(e) != nil
	}
	holds, err := w.opts.Ledger.Holds()
	reply := api.Reply{Holds: []api.Hold{}}
	for _, hold := range holds {
		if hold.Revision == "" || current[hold.ID()] {
			reply.Holds = append(reply.Holds, api.Hold{Name: hold.Name, Cause: string(hold.Cause), Reason: hold.Reason, Said: hold.Said, Since: hold.Since})
		}
	}
	return reply, err
}

// release ends a hold, or a rest that the owner will not wait out.
func (w *Worker) release(req api.Request) (api.Reply, error) {
	meant := ledger.Secret{Name: req.Name}
	if w.opts.Vault != nil {
		if entry, err := w.opts.Vault.Get(req.Name); err == nil {
			meant = secretOf(entry)
		}
	}
	why := cmp.Or(w.opts.Ledger.Check(meant), w.opts.Ledger.Resting(meant))
	if why == nil {
		return api.Reply{}, fault.New("unknown_entry", "nothing of that name is held", "`keyusher holds` lists what is")
	} else if fault.From(why).Code != "held" {
		return api.Reply{}, why
	}
	if err := w.opts.Audit.Write(audit.Event{Kind: audit.Released, Caller: string(api.Owner), Name: meant.Name}); err != nil {
		return api.Reply{}, err
	}
	return api.Reply{}, w.opts.Ledger.Release(meant)
}
