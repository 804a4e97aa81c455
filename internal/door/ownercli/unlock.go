package ownercli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/client"
	"keyusher/internal/setup/share"
	"keyusher/internal/store/remember"
	"keyusher/internal/store/vault"
	"keyusher/secret"
)

// unlocked is the owner's vault. A verb uses it alike whether the file is in
// the home folder or with an installed worker.
type unlocked struct {
	*vault.Vault
	home       api.Home
	installed  bool
	passphrase secret.Value
}

// Unlock opens the owner's vault, with the passphrase from
// KEYUSHER_PASSPHRASE_FILE or a prompt. It asks nothing if there is no vault.
func Unlock(home string) (*vault.Vault, error) {
	v, err := open(api.Home(home), false)
	return v.Vault, err
}

// HasVault reports whether Unlock has one to open.
func HasVault(home api.Home) bool {
	_, installed := home.Installed()
	return installed || vault.Exists(string(home))
}

// UnlockWorker gives the running worker the passphrase.
func UnlockWorker(home api.Home) error {
	_, err := attach(home)
	return err
}

// SendPassphrase unlocks the worker on an owner's socket, and returns its vault.
func SendPassphrase(socket string, workerHome api.Home, passphrase secret.Value) (*vault.Vault, error) {
	door := &ownerDoor{client.Socket{Path: socket}}
	reply, err := door.ask(api.UnlockPath, api.VaultRequest{Passphrase: []byte(passphrase.Reveal())})
	if err != nil {
		return nil, err
	}
	v := vault.Attach(string(workerHome), door, secret.New(reply.Key))
	door.Token = v.OwnerToken().Reveal()
	return v, nil
}

// CopyAuditTrail fetches an installed worker's trail into a file with no name.
// Read as it arrives, one that was cut short would pass for whole.
func CopyAuditTrail(home api.Home) (*os.File, error) {
	v, err := attach(home)
	if err != nil {
		return nil, err
	}
	trail, err := v.door().Fetch(context.Background(), http.MethodGet, api.AuditPath, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = trail.Close() }()
	file, err := os.CreateTemp("", "keyusher-audit")
	if err == nil {
		_ = os.Remove(file.Name())
		if _, err = io.Copy(file, trail); err == nil {
			return file, nil
		}
		_ = file.Close()
	}
	return nil, fault.New("audit_missing", "the worker's audit trail cannot be fetched: "+err.Error(), "see that the worker runs, and that TMPDIR has room")
}

func unlock() (unlocked, error)         { return find(false) }
func unlockOrCreate() (unlocked, error) { return find(true) }

func find(create bool) (unlocked, error) {
	home, err := api.FindHome()
	if err != nil {
		return unlocked{}, err
	}
	return open(home, create)
}

func open(home api.Home, create bool) (v unlocked, err error) {
	if _, installed := home.Installed(); installed {
		return attach(home)
	}
	exists := vault.Exists(string(home))
	if !exists && !create {
		return v, vault.Missing(string(home))
	}
	v.home = home
	if v.passphrase, err = Passphrase(!exists); err == nil {
		v.Vault, err = vault.OpenOrCreate(string(home), v.passphrase, workFactor)
	}
	return v, err
}

// attach first sees that the worker runs, so that nobody types a passphrase in vain.
func attach(home api.Home) (v unlocked, err error) {
	v.home = home
	socket, workerHome := client.Socket{Path: home.OwnerSocket()}, home
	if installed, ok := home.Installed(); ok {
		v.installed, workerHome = true, installed.Home()
	}
	if reply := socket.Call(context.Background(), api.Request{Op: api.Holds}); reply.Error != nil && reply.Error.Code == "no_worker" {
		return v, reply.Error
	}
	if v.passphrase, err = Passphrase(false); err == nil {
		v.Vault, err = SendPassphrase(socket.Path, workerHome, v.passphrase)
	}
	return v, err
}

func (v unlocked) door() ownerDoor {
	return ownerDoor{client.Socket{Path: v.home.OwnerSocket(), Token: v.OwnerToken().Reveal()}}
}

// shareFolders lets an installed worker into an entry's granted folders.
func (v unlocked) shareFolders(entry vault.Entry) error {
	installed, ok := v.home.Installed()
	if !ok {
		return nil
	}
	worker, err := api.UserOf(string(installed.Home()))
	if err != nil {
		return err
	}
	return share.With{Worker: worker, Home: v.home}.Folders(entry)
}

// forgetSessions deletes those remembered under a name, or with no name all.
func (v unlocked) forgetSessions(name string) (int, error) {
	if !v.installed {
		return remember.Under(string(v.home), v.SubKeys).Forget(name)
	}
	reply, err := v.door().ask(api.ForgetPath, api.VaultRequest{Name: name})
	return reply.Forgotten, err
}

// ownerDoor is a worker's owner's socket, and the vault.File behind it.
type ownerDoor struct{ client.Socket }

func (d ownerDoor) ask(path string, req api.VaultRequest) (reply api.VaultReply, err error) {
	body, err := json.Marshal(req)
	if err == nil {
		body, err = d.exchange(http.MethodPost, path, body)
	}
	if err == nil {
		err = json.Unmarshal(body, &reply)
	}
	return reply, err
}

func (d ownerDoor) exchange(method, path string, body []byte) ([]byte, error) {
	answer, err := d.Fetch(context.Background(), method, path, body)
	if err != nil {
		return nil, err
	}
	defer func() { _ = answer.Close() }()
	if body, err = io.ReadAll(answer); err != nil {
		return nil, fault.New("no_worker", "the worker's answer was cut short", "check that it runs, and try again")
	}
	return body, nil
}

func (d ownerDoor) Open() (io.ReadCloser, error) {
	return d.Fetch(context.Background(), http.MethodGet, api.VaultPath, nil)
}

// Rewrite starts again when another writer came first. Some writer always gets
// through, so the bound is on how many may write at once.
func (d ownerDoor) Rewrite(change func([]byte) ([]byte, error)) error {
	const maxWriters = 100
	for range maxWriters {
		before, err := d.exchange(http.MethodGet, api.VaultPath, nil)
		if err != nil {
			return err
		}
		after, err := change(before)
		if err != nil || after == nil {
			return err
		}
		if _, err = d.exchange(http.MethodPut, api.VaultPath+"?digest="+vault.Digest(before), after); !errors.Is(err, vault.ErrChanged) {
			return err
		}
	}
	return vault.ErrChanged
}
