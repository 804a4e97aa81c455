package vault

import (
	"time"

	"keyusher/fault"
	"keyusher/origin"
	"keyusher/secret"
)

// KeptPrevious is the kind of a password that a rotation has replaced. It is for the owner alone.
const KeptPrevious secret.KeptKind = "previous"

// SetNextPassword stores the password that a rotation is about to set beside the
// present one, or with the empty Value drops it. The entry keeps its revision, and
// must still have the one that the rotation began with.
func (tx *Tx) SetNextPassword(name, revision string, next secret.Value) error {
	entry, err := tx.unchanged(name, revision)
	if err == nil {
		entry.NextPassword = next
		tx.entries[name], tx.changed = entry, true
	}
	return err
}

// AdoptPassword makes a password that a login has proved the entry's only one, unless the owner has changed
// the entry since. The old one is kept, since a verdict can be false.
func (tx *Tx) AdoptPassword(name, revision string, proved secret.Value) error {
	entry, err := tx.unchanged(name, revision)
	if err != nil {
		return err
	}
	now := time.Now().UTC()
	previous := secret.Kept{Value: entry.Password, Kind: KeptPrevious, Origin: origin.Of(entry.URL).String()}
	if err := tx.Keep(Kept{"previous-" + name + now.Format("-20060102-150405.000"), previous, name, now}); err != nil {
		return err
	}
	entry.Password, entry.NextPassword = proved, secret.Value{}
	return tx.Put(entry)
}

func (tx *Tx) unchanged(name, revision string) (Entry, error) {
	entry, err := tx.Get(name)
	if err == nil && entry.Revision != revision {
		err = fault.New("refused", "the owner changed "+name+" during its rotation", "run `keyusher vault rotate "+name+"` again")
	}
	return entry, err
}
