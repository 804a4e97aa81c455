package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/ledger"
	"keyusher/internal/store/vault"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

// A rotation has one lasting state: from before the new password is typed until a
// fresh login has proved one of the two, the entry holds both.

// changing is a Browser that can change its account's password.
type changing interface {
	ChangePassword(context.Context) error
	SentPassword(context.Context) (bool, error)
}

var _ changing = (*executor.Session)(nil)

var theOwner = api.Caller{Role: api.Owner}

// rotation is an entry's latest.
type rotation struct {
	w    *Worker
	name string
	// byOwner is false for one that only finishes what a crash has left.
	byOwner bool
	done    chan struct{}
	shown   api.Rotation // guarded by Worker.mu
}

// rotate returns when the rotation has ended. That outlasts a caller who hangs up.
func (w *Worker) rotate(ctx context.Context, req api.Request) (api.Reply, error) {
	if w.opts.Vault == nil {
		return api.Reply{}, errNoVault
	}
	entry, err := w.opts.Vault.Get(req.Name)
	if err != nil {
		return api.Reply{}, err
	}
	if entry.Ref != nil || entry.Password.Empty() {
		return api.Reply{}, fault.New("unsupported", "the vault itself holds no password for "+entry.Name+", so it could not keep both during the change",
			"change the password on the site, and then where it is stored")
	}
	r := w.startRotation(entry.Name, true)
	if err := r.await(ctx); err != nil {
		return api.Reply{}, err
	}
	if !r.byOwner {
		return w.rotate(ctx, req)
	}
	return api.Reply{Rotations: []api.Rotation{r.shown}, Error: r.shown.Error}, nil
}

// awaitRotation lets a login wait for its entry's rotation, and finishes one that was cut short.
func (w *Worker) awaitRotation(ctx context.Context, caller api.Caller, name string) {
	entry, err := w.findEntry(caller, name)
	if err != nil {
		return
	}
	w.mu.Lock()
	r := w.rotations[entry.Name]
	w.mu.Unlock()
	if !entry.NextPassword.Empty() && entry.Approval == vault.Approved {
		r = w.startRotation(entry.Name, false)
	}
	if r != nil {
		_ = r.await(ctx) // the login finds out how it ended
	}
}

func (r *rotation) await(ctx context.Context) error {
	select {
	case <-r.done:
		return nil
	case <-ctx.Done():
		return errCutShort()
	}
}

// startRotation returns the one that is under way, if there is one.
func (w *Worker) startRotation(name string, byOwner bool) *rotation {
	w.mu.Lock()
	defer w.mu.Unlock()
	if r := w.rotations[name]; r != nil && r.shown.State.UnderWay() {
		return r
	}
	r := &rotation{w, name, byOwner, make(chan struct{}), api.Rotation{Name: name, State: api.Changing, Started: time.Now()}}
	w.rotations[name] = r
	w.background.Go(func() {
		defer close(r.done)
		state, err := r.run()
		event := audit.Event{Kind: audit.Rotated, Caller: theOwner.String(), Name: name, Result: string(state)}
		var failure *fault.Error
		if err != nil {
			failure = fault.From(err)
			event.Detail = shorten(failure.Message)
		}
		w.note(event)
		w.mu.Lock()
		defer w.mu.Unlock()
		r.shown.State, r.shown.Error = state, failure
	})
	return r
}

func (r *rotation) run() (api.RotationState, error) {
	entry, err := r.w.opts.Vault.Get(r.name)
	if err != nil {
		return api.Unchanged, err
	}
	if !entry.NextPassword.Empty() {
		if state, err := r.settle(entry, nil); state != api.Unchanged || !r.byOwner {
			return state, err
		}
	} else if !r.byOwner {
		return api.Unchanged, nil
	}
	r.enter(api.Changing)
	if err := r.unblock(secretOf(entry), ledger.Interrupted); err != nil {
		return api.Unchanged, err
	}
	refusal := r.inSession(false, func(s *session, browser changing) error { return browser.ChangePassword(s.ctx) })
	if entry, err = r.w.opts.Vault.Get(r.name); err != nil {
		return api.Unfinished, err
	} else if entry.NextPassword.Empty() {
		return api.Unchanged, cmp.Or(refusal, error(errUnchanged("the entry was changed meanwhile")))
	}
	return r.settle(entry, refusal)
}

func (r *rotation) enter(state api.RotationState) {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	r.shown.State = state
}

// settle finds out which password the site has. It tries the likelier first, since a wrong one counts against the account.
func (r *rotation) settle(entry vault.Entry, refusal error) (api.RotationState, error) {
	r.enter(api.Proving)
	why, oldFirst := explain(refusal)
	var failure error
	for _, next := range []bool{!oldFirst, oldFirst} {
		err := r.prove(entry, next)
		switch {
		case err == nil && next:
			return r.store(api.Rotated, nil, func(tx *vault.Tx) error { return tx.AdoptPassword(entry.Name, entry.Revision, entry.NextPassword) })
		case err == nil:
			return r.keepOld(entry, why)
		case !r.byOwner && !speaksAgainst(err):
			return api.Unfinished, errUnfinished(entry.Name, err)
		}
		failure = cmp.Or(failure, err)
	}
	return api.Unfinished, errUnfinished(entry.Name, failure)
}

// speaksAgainst reports whether a login's failure may be its password's fault.
func speaksAgainst(err error) bool {
	code := executor.Outcome(fault.From(err).Code)
	return code == executor.Rejected || code == executor.Unconfirmed
}

// explain says why a change may have failed, and whether that is likely. A lost browser or a slow site tells nothing.
func explain(refusal error) (why string, likely bool) {
	unpassed, judged := errors.AsType[*executor.Unpassed](refusal)
	switch {
	case refusal == nil:
		return "the site did not take the new one", false
	case !judged:
		failure := fault.From(refusal)
		return failure.Message, !slices.Contains([]string{"browser_lost", "session_ended", "timeout", "draining"}, failure.Code)
	case !unpassed.Verdict.Said.Empty():
		return fmt.Sprintf("the site said %q", unpassed.Verdict.Said), true
	}
	return unpassed.Error(), unpassed.Verdict.Outcome != executor.Unconfirmed
}

// keepOld ends a rotation whose old password still works. The new one may yet
// take effect, as after a slow request or an emailed link, and so becomes a kept secret.
func (r *rotation) keepOld(entry vault.Entry, why string) (api.RotationState, error) {
	now := time.Now().UTC()
	spare := vault.Kept{Name: "unused-" + now.Format("20060102-150405.000"), Time: now}
	spare.Kept = secret.Kept{Value: entry.NextPassword, Kind: secret.KeptGenerated, Origin: origin.Of(entry.URL).String()}
	why += fmt.Sprintf("; should the site take the new one later, `keyusher vault reveal %s` prints it", spare.Name)
	return r.store(api.Unchanged, errUnchanged(why), func(tx *vault.Tx) error {
		return cmp.Or(tx.SetNextPassword(entry.Name, entry.Revision, secret.Value{}), tx.Keep(spare))
	})
}

func (r *rotation) store(state api.RotationState, result error, change func(*vault.Tx) error) (api.RotationState, error) {
	if err := r.w.opts.Vault.Update(change); err != nil {
		return api.Unfinished, errUnfinished(r.name, err)
	}
	return state, result
}

var errRejectedBefore = fault.New("rejected", "the site has rejected it", "")

// unblock ends a password's rest, or its hold of one of the causes. The owner's command is their word for one more try.
func (r *rotation) unblock(which ledger.Secret, causes ...ledger.Cause) error {
	book := r.w.opts.Ledger
	hold, held, err := book.HoldOn(which)
	if err != nil || !r.byOwner || held && !slices.Contains(causes, hold.Cause) || !held && book.Resting(which) == nil {
		return err
	}
	if err := r.w.opts.Audit.Write(audit.Event{Kind: audit.Released, Caller: theOwner.String(), Name: r.name, Detail: "for a rotation"}); err != nil {
		return err
	}
	return book.Release(which)
}

// prove logs in with one of the two passwords.
func (r *rotation) prove(entry vault.Entry, next bool) error {
	which := secretOf(entry)
	if next {
		which = nextSecret(entry.Name, entry.Revision)
	}
	if err := r.unblock(which, ledger.Interrupted, ledger.Unanswered, ledger.Rejected); err != nil {
		return err
	}
	if hold, held, _ := r.w.opts.Ledger.HoldOn(which); held && hold.Cause == ledger.Rejected {
		return errRejectedBefore
	}
	return r.inSession(next, func(s *session, browser changing) error {
		sent, err := browser.SentPassword(s.ctx)
		if err == nil && !sent {
			err = fault.New("unconfirmed", "the site let the login in without the password, which proves nothing", "")
		}
		return err
	})
}

// inSession logs in with a fresh browser, and does some work there. Like any
// login, it waits for the owner where the site wants a person.
func (r *rotation) inSession(next bool, work func(*session, changing) error) error {
	w, ctx := r.w, context.Background()
	entry, err := w.opts.Vault.Get(r.name)
	if err != nil {
		return err
	}
	g, _, err := w.grantEntry(theOwner, r.name)
	if err != nil {
		return err
	}
	g.ask, g.remember, g.rotating, entry.Passkey = false, 0, true, nil
	if next {
		g.secret, entry.Password = nextSecret(g.entry, g.revision), entry.NextPassword
	}
	s, err := w.start(ctx, theOwner, g, entry.Values.Secrets(), w.limits.Login.Duration, scrub.Options{})
	if err != nil {
		return err
	}
	defer func() {
		w.end(s, over("its part of the rotation is done"))
		<-s.gone
	}()
	reply, patience := w.follow(ctx, theOwner, s, nil), time.After(w.limits.Approval.Duration)
	for reply.Outcome == string(executor.NeedsHuman) && r.byOwner {
		if person := w.resumption(s); person != nil {
			if _, err := w.awaitPerson(ctx, s, person, patience); err != nil {
				return reply.Error
			}
		}
		reply = w.follow(ctx, theOwner, s, nil)
		if w.resumption(s) == nil {
			break
		}
	}
	if reply.Error != nil {
		return reply.Error
	}
	browser, err := w.enter(s)
	if err != nil {
		return err
	}
	defer w.leave(s)
	if err = work(s, browser.(changing)); err != nil {
		return w.cause(s, err)
	}
	return nil
}

// nextSecret names a rotation's new password in the ledger, so that its refusal does not hold the old.
func nextSecret(name, revision string) ledger.Secret {
	return ledger.Secret{Name: name, Revision: revision + "-next"}
}

// nextPasswordKeeper stores the password that a rotation's session generates.
type nextPasswordKeeper struct {
	w *Worker
	g *grant
}

func (k nextPasswordKeeper) Keep(_ context.Context, _ string, kept secret.Kept) error {
	// The ledger may still know an earlier rotation's.
	if err := k.w.opts.Ledger.Release(nextSecret(k.g.entry, k.g.revision)); err != nil {
		return err
	}
	return k.w.opts.Vault.Update(func(tx *vault.Tx) error { return tx.SetNextPassword(k.g.entry, k.g.revision, kept.Value) })
}

func (nextPasswordKeeper) Fetch(context.Context, string) (secret.Kept, error) {
	return secret.Kept{}, secret.ErrNotKept
}

func (nextPasswordKeeper) Earlier(context.Context) ([]secret.Kept, error) { return nil, nil }

func errUnchanged(why string) *fault.Error {
	return fault.New("not_rotated", "the old password stays: "+why, "change it on the site, and store it with `keyusher vault edit NAME`")
}

func errUnfinished(name string, cause error) error {
	return fault.New("rotation_unfinished", fmt.Sprintf("%s keeps its old and its new password, since no login has proved either: %s", name, fault.From(cause).Message),
		fmt.Sprintf("the owner runs `keyusher vault rotate %s`, which carries on", name))
}

// listRotations has each entry's latest since the worker started, and those that an earlier worker left.
func (w *Worker) listRotations() ([]api.Rotation, error) {
	entries, err := w.opts.Vault.List()
	w.mu.Lock()
	defer w.mu.Unlock()
	list := []api.Rotation{}
	for _, entry := range entries {
		if r := w.rotations[entry.Name]; r != nil {
			list = append(list, r.shown)
		} else if !entry.NextPassword.Empty() {
			list = append(list, api.Rotation{Name: entry.Name, State: api.Unfinished})
		}
	}
	return list, err
}
