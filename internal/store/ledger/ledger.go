// Package ledger remembers what must not happen twice: an attempt with a
// rejected password, a one-time code, and a signed job.
package ledger

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"
)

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

const holdPrefix, attemptPrefix = "hold/", "attempt/"

// Ledger applies the rules to a Store.
type Ledger struct {
	// CoolDown is how long a secret rests after a first attempt with no verdict.
	// An agent that retries at once must not multiply what may be a wrong attempt.
	CoolDown time.Duration

	store Store
	// unsaved has the holds that the store failed to take. They still count.
	unsaved sync.Map
	// unclosed has, by key, the ends of attempts that it failed to take.
	unclosed sync.Map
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
