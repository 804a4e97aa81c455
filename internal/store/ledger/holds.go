package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"keyusher/fault"
)

// Cause is the kind of a hold. One that version 1 made has none.
type Cause string

// The causes of a hold.
const (
	Rejected    Cause = "rejected"
	Guessed     Cause = "guessed"
	Unanswered  Cause = "unanswered"
	Interrupted Cause = "interrupted"
	WrongCodes  Cause = "wrong_codes"
)

// Hold is a secret that may not be used, and why.
type Hold struct {
	Secret
	Cause  Cause     `json:"cause,omitempty"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	// Said is the site's own message, scrubbed.
	Said  string `json:"said,omitempty"`
	Marks []Mark `json:"marks,omitempty"`
}

// Mark shows a worker that has the key whether a back end's value has changed.
// Key only names that key, which is never in the ledger.
type Mark struct {
	Key    string `json:"key"`
	Digest string `json:"digest"`
}

// maxMarks bounds a hold that outlasts many workers, each with a key of its own.
const maxMarks = 64

// Err returns the refusal that a login gets.
func (h Hold) Err() error {
	return fault.New("held", fmt.Sprintf("%s is held so that the account is not locked: %s", h.Name, h.Reason),
		fmt.Sprintf("do not retry; ask the owner to correct the secret, or to run `keyusher release %s`", h.Name))
}

// create reports whether the secret was free until now.
func (l *Ledger) create(hold Hold) bool {
	data, _ := json.Marshal(hold) // strings and a time always marshal
	created, err := l.store.Create(holdPrefix+hold.ID(), data, time.Time{})
	if err == nil && created {
		err = l.store.Sync()
	}
	if err != nil {
		_, known := l.unsaved.LoadOrStore(hold.ID(), &hold)
		return !known
	}
	return created
}

// HoldOn returns the secret's hold, if it has one.
func (l *Ledger) HoldOn(secret Secret) (hold Hold, found bool, err error) {
	if hold, found := l.unsaved.Load(secret.ID()); found {
		return *hold.(*Hold), true, nil
	}
	return get[Hold](l.store, holdPrefix+secret.ID())
}

// Check returns the refusal for a secret that is held.
func (l *Ledger) Check(secret Secret) error {
	hold, found, err := l.HoldOn(secret)
	if found && err == nil {
		return hold.Err()
	}
	return err
}

// Holds lists the holds by name, on past revisions too.
func (l *Ledger) Holds() ([]Hold, error) {
	holds, err := list[Hold](l.store, holdPrefix)
	for _, hold := range l.unsaved.Range {
		holds = append(holds, *hold.(*Hold))
	}
	slices.SortFunc(holds, func(a, b Hold) int { return cmp.Compare(a.ID(), b.ID()) })
	return slices.CompactFunc(holds, func(a, b Hold) bool { return a.ID() == b.ID() }), err
}

// SaveHolds stores the holds that the store failed to take at the time.
func (l *Ledger) SaveHolds() error {
	for id, hold := range l.unsaved.Range {
		if err := put(l.store, holdPrefix+id.(string), hold.(*Hold), time.Time{}); err != nil {
			return err
		}
		l.unsaved.Delete(id)
	}
	return nil
}

// amend calls change between attempts, if this very hold still stands.
func (l *Ledger) amend(ctx context.Context, hold Hold, change func(Hold) error) error {
	unlock, err := l.store.Lock(ctx, passwordPart.prefix+hold.ID())
	if err != nil {
		return err
	}
	defer unlock()
	now, found, err := l.HoldOn(hold.Secret)
	if err != nil || !found || !now.Since.Equal(hold.Since) {
		return err
	}
	return change(now)
}

// Quote adds the site's scrubbed words to a hold.
func (l *Ledger) Quote(ctx context.Context, hold Hold, said string) error {
	return l.amend(ctx, hold, func(hold Hold) error {
		hold.Said = said
		return put(l.store, holdPrefix+hold.ID(), hold, time.Time{})
	})
}

// ReleaseIfChanged ends a hold on another value than the one that the back end
// has now. Under a key that is new to the hold, it can only watch from now on.
func (l *Ledger) ReleaseIfChanged(ctx context.Context, hold Hold, now Mark) (released bool, err error) {
	err = l.amend(ctx, hold, func(hold Hold) error {
		at := slices.IndexFunc(hold.Marks, func(m Mark) bool { return m.Key == now.Key })
		if at < 0 {
			hold.Marks = append(hold.Marks[max(0, len(hold.Marks)-maxMarks+1):], now)
			return put(l.store, holdPrefix+hold.ID(), hold, time.Time{})
		}
		if released = hold.Marks[at] != now; released {
			return l.Release(hold.Secret)
		}
		return nil
	})
	return released && err == nil, err
}

// Release lets the secret be tried at once, as one that has never worked.
func (l *Ledger) Release(secret Secret) error {
	for _, prefix := range []string{passwordPart.prefix, codePart.prefix, holdPrefix} {
		if err := l.store.Put(prefix+secret.ID(), nil, time.Time{}); err != nil {
			return err
		}
	}
	l.unsaved.Delete(secret.ID())
	return nil
}

// ReleaseIfEdited releases a back end's secret that was held through an earlier
// revision of the same entry. secret.Via must be the entry as it is now.
func (l *Ledger) ReleaseIfEdited(secret Secret) (released bool) {
	if l.shared {
		return false // another revision may be another worker's entry, and no edit
	}
	hold, found, _ := get[Hold](l.store, holdPrefix+secret.ID())
	return found && hold.Via.Name == secret.Via.Name && hold.Via != secret.Via && l.Release(secret) == nil
}
