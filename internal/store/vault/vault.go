// Package vault is the embedded vault: one encrypted file that only the holder
// of the passphrase can read or change.
package vault

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"

	"keyusher/fault"
	"keyusher/secret"
)

// FileName is the vault's name inside the home folder.
const FileName = "vault"

// ErrChanged is the failure of a Swap that another writer came before.
var ErrChanged = fault.New("vault_changed", "the vault was left as it was, since another writer kept changing it", "try again")

// Vault is a vault file. It follows other processes' changes, is safe for
// concurrent use, and holds nothing that needs closing.
type Vault struct {
	path string
	file File

	// writing keeps the key from changing under a write. Reads do not wait for it.
	writing sync.Mutex

	mu     sync.Mutex
	key    masterKey // empty while locked; it changes only under both locks
	head   []byte    // the start of the file that cached came from
	cached contents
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

// Locked returns the vault of a home folder, which refuses all use until Unlock.
func Locked(home string) *Vault {
	path := filepath.Join(home, FileName)
	return &Vault{path: path, file: onDisk(path)}
}

// Open unlocks the vault of a home folder.
func Open(home string, passphrase secret.Value) (*Vault, error) {
	v := Locked(home)
	if _, err := v.Unlock(passphrase); err != nil {
		return nil, err
	}
	return v, nil
}

// Attach returns the vault of a home folder that is reached through file, with
// the key that Unlock gave there.
func Attach(home string, file File, key secret.Value) *Vault {
	return &Vault{path: filepath.Join(home, FileName), file: file, key: masterKey{key}}
}

// OpenOrCreate is Open, but first makes an empty vault if there is none. Only
// a random passphrase or a test should have less than DefaultWorkFactor.
func OpenOrCreate(home string, passphrase secret.Value, workFactor int) (*Vault, error) {
	if !Exists(home) {
		_, sealed, err := sealAnew(contents{}, passphrase, workFactor)
		if err == nil {
			err = onDisk(filepath.Join(home, FileName)).create(sealed)
		}
		if err != nil {
			return nil, err
		}
	}
	return Open(home, passphrase)
}

// Unlock checks the passphrase against the file as it is now, and returns its
// key. Calls take turns, which bounds scrypt's memory and the rate of guesses.
func (v *Vault) Unlock(passphrase secret.Value) (key secret.Value, err error) {
	v.writing.Lock()
	defer v.writing.Unlock()
	defer debug.FreeOSMemory() // scrypt's table would stay resident for minutes
	onDisk(v.path).tidy()
	sealed, err := v.Sealed()
	if err != nil {
		return key, err
	}
	e, err := parseEnvelope(sealed)
	var unwrapped masterKey
	if err == nil {
		unwrapped, err = unwrap(e.wrappedKey, passphrase)
	}
	if err == nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		err = v.loadLocked(sealed, unwrapped)
	}
	if err != nil {
		return key, v.readFault(err)
	}
	v.key = unwrapped
	return unwrapped.identity, nil
}

// Get returns an entry as the file has it now.
func (v *Vault) Get(name string) (Entry, error) {
	all, err := v.current()
	if err != nil {
		return Entry{}, err
	}
	return all.entries.Get(name)
}

// List returns all entries in the order of their names.
func (v *Vault) List() ([]Entry, error) {
	all, err := v.current()
	return all.entries.List(), err
}

// SubKeys returns a 32-byte key for the purpose under each key that the vault
// has had, oldest first. None says anything about another. A locked vault has none.
func (v *Vault) SubKeys(purpose string) (keys [][]byte) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.key.identity.Empty() {
		return nil
	}
	for _, key := range append(slices.Clone(v.cached.formerKeys), v.key) {
		keys = append(keys, key.derive("sub-key "+purpose))
	}
	return keys
}

// OwnerToken opens the owner's socket. It changes with the passphrase, and is
// empty while the vault is locked.
func (v *Vault) OwnerToken() secret.Value {
	keys := v.SubKeys("owner token")
	if keys == nil {
		return secret.Value{}
	}
	return secret.New(hex.EncodeToString(keys[len(keys)-1]))
}

// Update stores all that change did or, after any error, nothing. If another
// writer comes between, change runs again on what that one stored.
func (v *Vault) Update(change func(*Tx) error) error {
	v.writing.Lock()
	defer v.writing.Unlock()
	var refusal error
	err := v.file.Rewrite(func(sealed []byte) ([]byte, error) {
		e, inside, err := unseal(sealed, v.key)
		if err != nil {
			return nil, err
		}
		tx := Tx{entries: inside.entries, kept: inside.kept}
		if refusal = change(&tx); refusal != nil || !tx.changed {
			return nil, nil
		}
		return seal(v.key, e.wrappedKey, inside)
	})
	if err != nil {
		return v.readFault(err)
	}
	return refusal
}

// SetPassphrase gives the vault a new key under a new passphrase, in one write,
// so that no older copy opens what is stored from now on. Any other Vault of
// this file needs Unlock again.
func (v *Vault) SetPassphrase(passphrase secret.Value, workFactor int) error {
	v.writing.Lock()
	defer v.writing.Unlock()
	v.mu.Lock()
	defer v.mu.Unlock()
	var key masterKey
	var resealed []byte
	err := v.file.Rewrite(func(sealed []byte) ([]byte, error) {
		_, inside, err := unseal(sealed, v.key)
		if err == nil {
			inside.formerKeys = append(inside.formerKeys, v.key)
			key, resealed, err = sealAnew(inside, passphrase, workFactor)
		}
		return resealed, err
	})
	if err == nil {
		v.key = key
		err = v.loadLocked(resealed, key)
	}
	return v.readFault(err)
}

// Sealed returns the file as it is, for the File of an attached Vault.
func (v *Vault) Sealed() ([]byte, error) {
	sealed, err := v.read(math.MaxInt64)
	return sealed, v.readFault(err)
}

// Swap stores the file that an attached Vault made of the one with that Digest.
func (v *Vault) Swap(digest string, sealed []byte) error {
	v.writing.Lock()
	defer v.writing.Unlock()
	return v.readFault(v.file.Rewrite(func(present []byte) ([]byte, error) {
		if Digest(present) != digest {
			return nil, ErrChanged
		}
		_, _, err := unseal(sealed, v.key)
		return sealed, err
	}))
}

// Digest names one state of a vault's file.
func Digest(sealed []byte) string { return fmt.Sprintf("%x", sha256.Sum256(sealed)) }

// current returns the file's contents, and decrypts it only if it has changed.
// It compares the header: time stamps and inode numbers repeat between writes.
func (v *Vault) current() (contents, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	head, err := v.read(headSize)
	if err == nil && (v.head == nil || !bytes.Equal(head, v.head)) {
		var sealed []byte
		if sealed, err = v.read(math.MaxInt64); err == nil {
			err = v.loadLocked(sealed, v.key)
		}
	}
	if err != nil {
		return contents{}, v.readFault(err)
	}
	return v.cached, nil
}

// loadLocked caches the file's contents, if the key opens it.
func (v *Vault) loadLocked(sealed []byte, key masterKey) error {
	_, inside, err := unseal(sealed, key)
	if err != nil {
		return err
	}
	v.head, v.cached = bytes.Clone(sealed[:min(len(sealed), headSize)]), inside
	return nil
}

func (v *Vault) read(limit int64) ([]byte, error) {
	file, err := v.file.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit))
}

func (v *Vault) readFault(err error) error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errLocked):
		return fault.New("vault_locked", "the worker's vault is locked, as it is after each start", "the owner runs `keyusher unlock`")
	case errors.Is(err, fs.ErrNotExist):
		return Missing(filepath.Dir(v.path))
	case errors.Is(err, errNewer):
		return fault.New("vault_newer", v.path+" was written by a newer keyusher", "upgrade keyusher")
	case errors.Is(err, errDamaged):
		return fault.New("vault_damaged", v.path+" is damaged, or was changed without its passphrase",
			"if its passphrase has just changed, try again; else restore a backup, and run `keyusher unlock` for a running worker")
	}
	return fault.New("vault_unreadable", fmt.Sprintf("the vault cannot be read: %v", err),
		"run keyusher as the user who owns the file")
}
