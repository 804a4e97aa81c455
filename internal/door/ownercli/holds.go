package ownercli

import (
	"context"
	"slices"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/door/cli"
	"keyusher/internal/store/ledger"
	"keyusher/internal/store/vault"
)

// heldAs names an entry's password in the worker's ledger. One that lives in a
// back end shares its hold with every job that uses it.
func heldAs(e vault.Entry) ledger.Secret {
	if e.Ref != nil {
		return ledger.Secret{Name: e.Ref.Account()}
	}
	return ledger.Secret{Name: e.Name, Revision: e.Revision}
}

// IsHeld reports whether an entry is known to be held.
func IsHeld(home api.Home, v *vault.Vault, e vault.Entry) bool {
	_, installed := home.Installed()
	held, _ := unlocked{Vault: v, home: home, installed: installed}.holds()
	return held(e) != ""
}

// releaseShared asks the worker to end the holds that no new revision ends.
func (v unlocked) releaseShared(entries ...vault.Entry) error {
	if !slices.ContainsFunc(entries, func(e vault.Entry) bool { return e.Ref != nil }) {
		return nil
	}
	held, err := v.holds()
	if err != nil {
		return err
	}
	released := map[ledger.Secret]bool{}
	for _, e := range entries {
		secret := heldAs(e)
		if e.Ref == nil || held(e) == "" || released[secret] {
			continue
		}
		if _, err := v.callWorker(api.Request{Op: api.Release, Name: secret.Name}); err != nil {
			cause := fault.From(err)
			return fault.New(cause.Code, e.Name+" is still held, since only the worker releases a back end's secret: "+cause.Message, cause.Fix)
		}
		released[secret] = true
	}
	return nil
}

func (v unlocked) callWorker(request api.Request) (api.Reply, error) {
	reply := v.door().Call(context.Background(), request)
	return reply, cli.Failure(reply)
}

// holds returns why an entry is held, or "". A fleet keeps its holds in
// JetStream, so the running worker is asked first, and the file only without one.
func (v unlocked) holds() (reason func(vault.Entry) string, err error) {
	reasons := map[ledger.Secret]string{}
	reply, err := v.callWorker(api.Request{Op: api.Holds})
	if err == nil {
		for _, hold := range reply.Holds {
			reasons[ledger.Secret{Name: hold.Name}] = hold.Reason
		}
		// The worker lists only the holds of present revisions.
		return func(e vault.Entry) string { return reasons[ledger.Secret{Name: heldAs(e).Name}] }, nil
	}
	reason = func(e vault.Entry) string { return reasons[heldAs(e)] }
	if v.installed {
		return reason, err
	}
	store, err := ledger.Snapshot(v.home.Ledger())
	if err != nil {
		return reason, err
	}
	holds, err := ledger.New(store).Holds()
	for _, hold := range holds {
		reasons[hold.Secret] = hold.Reason
	}
	return reason, err
}
