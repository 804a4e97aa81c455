package vault

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"keyusher/fault"
	"keyusher/secret"
)

// Agents add to the kept secrets, and each write seals the whole vault anew.
// Previous passwords do not count, so that a full vault stops no rotation.
const (
	mostKept      = 2000
	mostKeptBytes = 16 << 20
)

// Kept is a secret that an agent kept or had generated, or that a rotation left.
type Kept struct {
	Name string
	secret.Kept
	// Entry is the login in whose session it came.
	Entry string
	Time  time.Time
}

// keptRecord is a Kept as it is stored inside the encryption. Its value is bytes, since a file need not be text.
type keptRecord struct {
	Value  []byte          `json:"value"`
	Kind   secret.KeptKind `json:"kind"`
	Origin string          `json:"origin"`
	Entry  string          `json:"entry"`
	Time   time.Time       `json:"time"`
}

// keptRecords are by name. These names are apart from those of entries, so none leads to a login's own secrets.
type keptRecords map[string]keptRecord

// Kept returns the kept secrets in the order of their names.
func (v *Vault) Kept() (list []Kept, err error) {
	inside, err := v.current()
	for _, name := range slices.Sorted(maps.Keys(inside.kept)) {
		r := inside.kept[name]
		list = append(list, Kept{name, secret.Kept{Value: secret.New(string(r.Value)), Kind: r.Kind, Origin: r.Origin}, r.Entry, r.Time})
	}
	return list, err
}

// FindKept returns the secret that is kept under a name.
func (v *Vault) FindKept(name string) (Kept, error) {
	list, err := v.Kept()
	if err != nil {
		return Kept{}, err
	}
	if i := slices.IndexFunc(list, func(k Kept) bool { return k.Name == name }); i >= 0 {
		return list[i], nil
	}
	return Kept{}, secret.ErrNotKept
}

// Keep stores a secret under a name that none has yet.
func (tx *Tx) Keep(k Kept) error {
	record := keptRecord{[]byte(k.Value.Reveal()), k.Kind, k.Origin, k.Entry, k.Time}
	count, size := 1, len(record.Value)
	for _, r := range tx.kept {
		if r.Kind != KeptPrevious {
			count, size = count+1, size+len(r.Value)
		}
	}
	if _, taken := tx.kept[k.Name]; taken {
		return secret.ErrNameTaken
	}
	if k.Kind != KeptPrevious && (count > mostKept || size > mostKeptBytes) {
		return fault.New("vault_full", fmt.Sprintf("the vault keeps at most %d secrets, of %d MiB together", mostKept, mostKeptBytes>>20),
			"ask the owner to make room with `keyusher vault discard NAME`")
	}
	tx.kept[k.Name], tx.changed = record, true
	return nil
}

// Discard deletes a kept secret.
func (tx *Tx) Discard(name string) error {
	if _, found := tx.kept[name]; !found {
		return secret.ErrNotKept
	}
	delete(tx.kept, name)
	tx.changed = true
	return nil
}
