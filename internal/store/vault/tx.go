package vault

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"

	"keyusher/fault"
)

// entries is a vault's content by name.
type entries map[string]Entry

// Get returns the entry with a name.
func (all entries) Get(name string) (Entry, error) {
	entry, found := all[name]
	if !found {
		return Entry{}, fault.New("unknown_entry", fmt.Sprintf("the vault has no entry named %.*q", MaxNameLength, name),
			"check the name; the owner lists entries with `keyusher vault list` and adds one with `keyusher vault add`")
	}
	return entry, nil
}

// Has reports whether a name is taken.
func (all entries) Has(name string) bool {
	_, found := all[name]
	return found
}

// List returns the entries in the order of their names.
func (all entries) List() []Entry {
	list := make([]Entry, 0, len(all))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		list = append(list, all[name])
	}
	return list
}

// Tx is the vault's content during an Update.
type Tx struct {
	entries
	kept    keptRecords
	changed bool
}

// Add stores a new entry, and refuses a name that is taken.
func (tx *Tx) Add(entry Entry) error {
	if tx.Has(entry.Name) {
		return NameTaken(entry.Name)
	}
	return tx.Put(entry)
}

// NameTaken is the refusal to add an entry over another.
func NameTaken(name string) error {
	return fault.New("entry_exists", fmt.Sprintf("the vault already has an entry named %q", name),
		"choose another name, or change that entry with `keyusher vault edit`")
}

// Put adds or replaces an entry, under a new revision.
func (tx *Tx) Put(entry Entry) error {
	if err := entry.Validate(); err != nil {
		return err
	}
	entry.Revision = rand.Text()
	tx.entries[entry.Name], tx.changed = entry, true
	return nil
}

// SetApproval changes who may use an entry. It keeps the revision, so that
// approving an entry does not release it.
func (tx *Tx) SetApproval(name string, approval Approval) error {
	entry, err := tx.Get(name)
	if err != nil {
		return err
	}
	entry.Approval = approval
	if err := entry.Validate(); err != nil {
		return err
	}
	tx.entries[name], tx.changed = entry, true
	return nil
}

// Release gives an entry a new revision, which ends any hold on it.
func (tx *Tx) Release(name string) error {
	entry, err := tx.Get(name)
	if err != nil {
		return err
	}
	return tx.Put(entry)
}

// Remove deletes an entry.
func (tx *Tx) Remove(name string) error {
	if _, err := tx.Get(name); err != nil {
		return err
	}
	delete(tx.entries, name)
	tx.changed = true
	return nil
}
