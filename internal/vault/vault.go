// Package vault is the embedded vault: one encrypted file that only the holder
// of the passphrase can read or change.
package vault

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"

	"github.com/google/renameio/v2"
	"github.com/rogpeppe/go-internal/lockedfile"

	"keyusher/fault"
	"keyusher/scrub"
)

// FileName is the vault's name inside the home folder.
const FileName = "vault"

// Vault is an unlocked vault file. It follows other processes' changes, is safe
// for concurrent use, and holds nothing that needs closing.
type Vault struct {
	path string
	key  masterKey

	mu     sync.Mutex
	head   []byte // the start of the file that cached came from
	cached entries
}

// Exists reports whether a home folder has a vault, readable or not.
func Exists(home string) bool {
	_, err := os.Lstat(filepath.Join(home, FileName))
	return !errors.Is(err, fs.ErrNotExist)
}

// Missing is the error for a home folder without a vault.
func Missing(home string) error {
	return fault.New("no_vault", "there is no vault in "+home,
		"make one with `keyusher vault add NAME --url URL`, or set KEYUSHER_HOME to the folder that has it")
}

// Open unlocks the vault of a home folder. This is the only key derivation.
func Open(home string, passphrase scrub.Secret) (*Vault, error) {
	defer debug.FreeOSMemory() // scrypt's table would stay resident for minutes
	v := &Vault{path: filepath.Join(home, FileName)}
	e, _, err := v.readEnvelope()
	if err == nil {
		v.key, err = unwrap(e.wrappedKey, passphrase)
	}
	if err != nil {
		return nil, v.readFault(err)
	}
	if _, err := v.current(); err != nil {
		return nil, err
	}
	return v, nil
}

// OpenOrCreate is Open, but first makes an empty vault if there is none. Only
// a random passphrase or a test should have less than DefaultWorkFactor.
func OpenOrCreate(home string, passphrase scrub.Secret, workFactor int) (*Vault, error) {
	if Exists(home) {
		return Open(home, passphrase)
	}
	key, err := newMasterKey()
	if err != nil {
		return nil, err
	}
	wrappedKey, err := key.wrap(passphrase, workFactor)
	if err != nil {
		return nil, err
	}
	v := &Vault{path: filepath.Join(home, FileName), key: key}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, v.writeFault(err)
	}
	unlock, err := v.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if Exists(home) { // another process was quicker
		return Open(home, passphrase)
	}
	if err := v.write(wrappedKey, nil); err != nil {
		return nil, err
	}
	return v, nil
}

// Get returns an entry as the file has it now.
func (v *Vault) Get(name string) (Entry, error) {
	all, err := v.current()
	if err != nil {
		return Entry{}, err
	}
	return all.Get(name)
}

// List returns all entries in the order of their names.
func (v *Vault) List() ([]Entry, error) {
	all, err := v.current()
	return all.List(), err
}

// SubKey returns a 32-byte key that depends only on this vault and the purpose.
// It says nothing about the vault's own key or other purposes' keys.
func (v *Vault) SubKey(purpose string) []byte { return v.key.derive("sub-key " + purpose) }

// Update runs change while no other process can write, and stores all that it
// did or, after any error, nothing.
func (v *Vault) Update(change func(*Tx) error) error {
	return v.rewrite(func(tx *Tx, _ *envelope) error { return change(tx) })
}

// SetPassphrase wraps the vault's key in another passphrase. The key stays, so
// a vault that is open elsewhere goes on working, and so do sub-keys.
func (v *Vault) SetPassphrase(passphrase scrub.Secret, workFactor int) error {
	wrappedKey, err := v.key.wrap(passphrase, workFactor)
	if err != nil {
		return err
	}
	return v.rewrite(func(tx *Tx, e *envelope) error {
		e.wrappedKey, tx.changed = wrappedKey, true
		return nil
	})
}

func (v *Vault) rewrite(change func(*Tx, *envelope) error) error {
	unlock, err := v.lock()
	if err != nil {
		return err
	}
	defer unlock()
	e, _, err := v.readEnvelope()
	var tx Tx
	if err == nil {
		tx.entries, err = e.open(v.key)
	}
	if err != nil {
		return v.readFault(err)
	}
	if err := change(&tx, &e); err != nil || !tx.changed {
		return err
	}
	return v.write(e.wrappedKey, tx.entries)
}

// current returns the file's entries, and decrypts it only if it has changed.
// It compares the header: time stamps and inode numbers repeat between writes.
func (v *Vault) current() (entries, error) {
	head, err := readHead(v.path)
	if err != nil {
		return nil, v.readFault(err)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.cached != nil && bytes.Equal(head, v.head) {
		return v.cached, nil
	}
	e, head, err := v.readEnvelope()
	if err != nil {
		return nil, v.readFault(err)
	}
	all, err := e.open(v.key)
	if err != nil {
		return nil, v.readFault(err)
	}
	v.head, v.cached = head, all
	return all, nil
}

func readHead(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, headSize))
}

func (v *Vault) readEnvelope() (e envelope, head []byte, err error) {
	content, err := os.ReadFile(v.path)
	if err != nil {
		return envelope{}, nil, err
	}
	e, err = parseEnvelope(content)
	return e, bytes.Clone(content[:min(len(content), headSize)]), err
}

func (v *Vault) lock() (unlock func(), err error) {
	file, err := lockedfile.OpenFile(v.path+".lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, v.writeFault(err)
	}
	return func() { _ = file.Close() }, nil
}

func (v *Vault) write(wrappedKey []byte, all entries) error {
	content, err := seal(v.key, wrappedKey, all)
	if err != nil {
		return err
	}
	home := filepath.Dir(v.path)
	if err := renameio.WriteFile(v.path, content, 0o600, renameio.WithTempDir(home)); err != nil {
		return v.writeFault(err)
	}
	// The rename has happened, so a folder that cannot be synced is no failure.
	if dir, err := os.Open(home); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return nil
}

func (v *Vault) readFault(err error) error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Missing(filepath.Dir(v.path))
	case errors.Is(err, errNewer):
		return fault.New("vault_newer", v.path+" was written by a newer keyusher", "upgrade keyusher")
	case errors.Is(err, errDamaged):
		return fault.New("vault_damaged", v.path+" is damaged, or was changed without its passphrase",
			"restore it from a backup; if you replaced it with another vault, restart the worker")
	}
	return fault.New("vault_unreadable", fmt.Sprintf("the vault cannot be read: %v", err),
		"run keyusher as the user who owns the file")
}

func (v *Vault) writeFault(err error) error {
	return fault.New("vault_unwritable", fmt.Sprintf("the vault was left as it was, since it cannot be written: %v", err),
		"free some space or mend the permissions of "+filepath.Dir(v.path)+", and try again")
}
