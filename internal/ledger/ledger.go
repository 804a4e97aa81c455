// Package ledger remembers what must not happen twice: an attempt with a
// rejected password, a one-time code, and a signed job.
package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"keyusher/executor"
	"keyusher/fault"
)

// maxUnknown is how many attempts in a row may end with no verdict. Each of
// them could have counted towards a lock-out.
const maxUnknown = 3

// Secret identifies one version of a secret. A new Revision starts with a clean
// record, which is how editing an entry releases it.
type Secret struct {
	Name     string `json:"name"`
	Revision string `json:"revision,omitempty"`
	// Via is no part of the identity.
	Via Entry `json:"via,omitzero"`
}

// Entry is the vault entry through which a back end's secret is used.
type Entry struct {
	Name     string `json:"name"`
	Revision string `json:"revision"`
}

// ID is equal for two values that mean the same secret.
func (s Secret) ID() string { return fmt.Sprintf("%q/%s", s.Name, s.Revision) }

// Hold is a secret that may not be used, and why.
type Hold struct {
	Secret
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
}

// Err returns the refusal that a login gets.
func (h Hold) Err() error {
	return fault.Newf("held", fmt.Sprintf("do not retry; ask the owner to correct the secret, or to run `keyusher release %s`", h.Name),
		"%s is held so that the account is not locked: %s", h.Name, h.Reason)
}

// attempt is written before a password goes into a page, and removed once the
// site has accepted it.
type attempt struct {
	Secret
	Open    bool `json:"open,omitempty"`
	Unknown int  `json:"unknown,omitempty"` // earlier attempts in a row with no verdict
	// Unanswered is when the last of those ended.
	Unanswered time.Time `json:"unanswered,omitzero"`
}

const holdPrefix, attemptPrefix = "hold/", "attempt/"

const interrupted = "the worker stopped in the middle of an attempt, so the password may have been rejected"

// Ledger applies the rules to a Store.
type Ledger struct {
	// CoolDown is how long a secret rests after an attempt with no verdict. An
	// agent that retries at once must not multiply what may be a wrong attempt.
	CoolDown time.Duration

	store Store
	// unsaved has the holds that the store failed to take. They still count.
	unsaved sync.Map
	// codes are kept in memory alone, since a hash hides no six-digit number.
	codes *LocalStore
	// shared is set if other workers use the store too.
	shared bool
	// seen has the jobs that this worker knows to be used, and answers at once.
	seen Store
}

// New returns the Ledger kept in the store.
func New(store Store) *Ledger { return &Ledger{store: store, codes: InMemory(), seen: store} }

// NewShared returns the Ledger of a fleet, whose store is across a network.
func NewShared(store Store) *Ledger {
	return &Ledger{store: store, codes: InMemory(), shared: true, seen: InMemory()}
}

// Expires reports whether the values of a key, or of a prefix, are kept for a
// limited time, which is never longer than MaxKept.
func Expires(key string) bool {
	return !strings.HasPrefix(key, holdPrefix) && !strings.HasPrefix(key, attemptPrefix)
}

func get[T any](store Store, key string) (value T, found bool, err error) {
	data, err := store.Get(key)
	if data == nil || err != nil {
		return value, false, err
	}
	return value, true, json.Unmarshal(data, &value)
}

func put[T any](store Store, key string, value T, until time.Time) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return store.Put(key, data, until)
}

func list[T any](store Store, prefix string) ([]T, error) {
	found, err := store.List(prefix)
	values := make([]T, 0, len(found))
	for _, data := range found {
		var value T
		if err := json.Unmarshal(data, &value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, err
}

// Recover holds each secret whose attempt was cut short by a worker's death.
// Begin would find them too; this lets them be listed and refused early.
func (l *Ledger) Recover(ctx context.Context) error {
	attempts, err := list[attempt](l.store, attemptPrefix)
	for _, a := range attempts {
		if a.Open {
			if end, err := l.Attempts(a.Secret, nil).Begin(ctx); err == nil {
				end(executor.AttemptUnsent)
			}
		}
	}
	return err
}

// Check returns the refusal for a secret that is held.
func (l *Ledger) Check(secret Secret) error {
	if hold, found := l.unsaved.Load(secret.ID()); found {
		return hold.(Hold).Err()
	}
	hold, found, err := get[Hold](l.store, holdPrefix+secret.ID())
	if found && err == nil {
		return hold.Err()
	}
	return err
}

// Holds lists the holds by name, on past revisions too.
func (l *Ledger) Holds() ([]Hold, error) {
	holds, err := list[Hold](l.store, holdPrefix)
	for _, hold := range l.unsaved.Range {
		holds = append(holds, hold.(Hold))
	}
	slices.SortFunc(holds, func(a, b Hold) int { return cmp.Compare(a.ID(), b.ID()) })
	return slices.CompactFunc(holds, func(a, b Hold) bool { return a.ID() == b.ID() }), err
}

// SaveHolds stores the holds that the store failed to take at the time.
func (l *Ledger) SaveHolds() error {
	for id, hold := range l.unsaved.Range {
		if err := put(l.store, holdPrefix+id.(string), hold.(Hold), time.Time{}); err != nil {
			return err
		}
		l.unsaved.Delete(id)
	}
	return nil
}

// Release lets the secret be tried again.
func (l *Ledger) Release(secret Secret) error {
	for _, prefix := range []string{attemptPrefix, holdPrefix} {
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

// Attempts returns the executor's view of one secret. onHold, if set, is told
// when the secret becomes held.
func (l *Ledger) Attempts(secret Secret, onHold func(reason string)) executor.Attempts {
	return attempts{l, secret, onHold}
}

type attempts struct {
	*Ledger
	secret Secret
	onHold func(string)
}

func (a attempts) Begin(ctx context.Context) (func(executor.Attempt), error) {
	key := attemptPrefix + a.secret.ID()
	unlock, err := a.store.Lock(ctx, key)
	if err != nil {
		return nil, err
	}
	before, _, err := get[attempt](a.store, key)
	if before.Open {
		a.Hold(interrupted)
	}
	if err = cmp.Or(err, a.Check(a.secret), a.resting(before)); err == nil {
		// Not synced: the kernel keeps it through a kill, and a flush would
		// cost every login more than its typing does.
		err = put(a.store, key, attempt{a.secret, true, before.Unknown, before.Unanswered}, time.Time{})
	}
	if err != nil {
		unlock()
		return nil, err
	}
	var once sync.Once
	return func(result executor.Attempt) {
		once.Do(func() {
			defer unlock()
			a.end(key, before, result)
		})
	}, nil
}

func (a attempts) resting(before attempt) error {
	left := time.Until(before.Unanswered.Add(a.CoolDown))
	if left <= 0 {
		return nil
	}
	return fault.Newf("held", fmt.Sprintf("try again in %.0f s", left.Seconds()+0.5),
		"the last attempt with %s got no clear answer, and may have been a wrong one", a.secret.Name)
}

// end closes the attempt's record. If that fails the record stays open, which
// holds the secret: the safe side.
func (a attempts) end(key string, before attempt, result executor.Attempt) {
	unknown, unanswered := before.Unknown, before.Unanswered
	switch result {
	case executor.AttemptUnsent:
	case executor.AttemptAccepted:
		unknown = 0
	case executor.AttemptRejected:
		a.Hold("the site rejected it")
		return
	case executor.AttemptUnknown:
		unanswered = time.Now().UTC()
		if unknown++; unknown >= maxUnknown {
			a.Hold(fmt.Sprintf("%d attempts in a row ended with no answer that proved it right", unknown))
			return
		}
	}
	if unknown == 0 {
		_ = a.store.Put(key, nil, time.Time{})
	} else {
		_ = put(a.store, key, attempt{Secret: a.secret, Unknown: unknown, Unanswered: unanswered}, time.Time{})
	}
}

func (a attempts) Hold(reason string) {
	hold := Hold{a.secret, reason, time.Now().UTC()}
	data, _ := json.Marshal(hold) // strings and a time always marshal
	created, err := a.store.Create(holdPrefix+a.secret.ID(), data, time.Time{})
	if err == nil && created {
		err = a.store.Sync()
	}
	if err != nil {
		_, known := a.unsaved.LoadOrStore(a.secret.ID(), hold)
		created = !known
	}
	if created && a.onHold != nil {
		a.onHold(reason)
	}
}

// ClaimCode knows a code by its value, whichever entry made it, and across
// restarts and workers by its secret and period.
func (a attempts) ClaimCode(code executor.Code) bool {
	used, until := []byte("true"), code.Expires.Add(time.Minute)
	if fresh, _ := a.codes.Create(code.Value.Reveal(), used, until); !fresh {
		return false
	}
	fresh, err := a.store.Create(fmt.Sprintf("code/%q/%d", a.secret.Name, code.Expires.Unix()), used, until)
	return fresh || err != nil
}
