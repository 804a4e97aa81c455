package ownercli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/cli"
	"keyusher/internal/client"
	"keyusher/internal/config"
	"keyusher/internal/ledger"
	"keyusher/internal/serve"
	"keyusher/internal/vault"
)

// heldAs names an entry's password in the worker's ledger. One that lives in a
// back end shares its hold with every job that uses it.
func heldAs(e vault.Entry) ledger.Secret {
	if e.Ref != nil {
		return ledger.Secret{Name: e.Ref.Account()}
	}
	return ledger.Secret{Name: e.Name, Revision: e.Revision}
}

// releaseShared asks the worker to end the holds that no new revision ends.
func (v unlocked) releaseShared(entries ...vault.Entry) error {
	if !slices.ContainsFunc(entries, func(e vault.Entry) bool { return e.Ref != nil }) {
		return nil
	}
	held, err := readHolds(v.home.Ledger())
	if err != nil {
		return err
	}
	for _, e := range entries {
		secret := heldAs(e)
		if _, isHeld := held[secret]; !isHeld || e.Ref == nil {
			continue
		}
		if err := v.callWorker(api.Request{Op: api.Release, Name: secret.Name}); err != nil {
			cause := fault.From(err)
			return fault.New(cause.Code, e.Name+" is still held, since only the worker releases a back end's secret: "+cause.Message, cause.Fix)
		}
		delete(held, secret)
	}
	return nil
}

func (v unlocked) callWorker(request api.Request) error {
	cfg, err := config.Load(v.home, "")
	if err != nil {
		return err
	}
	token, err := serve.OwnerToken(cfg, func() (*vault.Vault, error) { return v.Vault, nil })
	if err != nil {
		return err
	}
	return cli.Failure(client.Socket{Path: v.home.OwnerSocket(), Token: token.Reveal()}.Call(context.Background(), request))
}

// readHolds returns the reason for each hold. It opens a copy of the ledger:
// opening one may compact it, and a running worker must stay its only writer.
func readHolds(path string) (map[ledger.Secret]string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "keyusher")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path = filepath.Join(dir, filepath.Base(path))
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return nil, err
	}
	store, err := ledger.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = store.Close() }()
	holds, err := ledger.New(store).Holds()
	reasons := map[ledger.Secret]string{}
	for _, hold := range holds {
		reasons[hold.Secret] = hold.Reason
	}
	return reasons, err
}
