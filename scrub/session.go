package scrub

import (
	"hash/maphash"
	"strings"

	"keyusher/scrub/internal/shown"
	"keyusher/secret"
)

// Bounds on what is remembered of cookies and storage. Past them the oldest
// values go; those still in the browser come back with the next call.
const (
	maxSessionBytes = 1 << 20
	maxPartsInValue = 2_000
	maxValuesSeen   = 50_000
	longestPart     = 8 << 10
)

// sessionPart is a token-like part of a cookie or storage value.
type sessionPart struct {
	value  secret.Value
	serial int
	// identifier says that it may be the site's name for something, such as a workspace.
	identifier bool
}

// sessionStore is layer 3.
type sessionStore struct {
	seed   maphash.Seed
	seen   map[uint64]struct{} // raw values already taken apart
	parts  map[uint64]*sessionPart
	order  []uint64 // of parts, oldest first
	bytes  int
	spared map[uint64]struct{}
}

func newSessionStore() sessionStore {
	return sessionStore{
		seed: maphash.MakeSeed(), seen: map[uint64]struct{}{}, parts: map[uint64]*sessionPart{}, spared: map[uint64]struct{}{},
	}
}

func (s *sessionStore) key(value string) uint64 { return maphash.String(s.seed, value) }

// AddStored scrubs the token-like parts of a cookie or storage value from now
// on. A name such as "sid" or "auth_token" marks even an identifier-shaped value
// as a credential. A value seen before costs one hash.
func (s *Scrubber) AddStored(name string, value secret.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	store, raw := &s.session, value.Reveal()
	seenKey := store.key(raw) ^ store.key(name)<<1
	if _, seen := store.seen[seenKey]; seen {
		return
	}
	if len(store.seen) >= maxValuesSeen {
		clear(store.seen)
	}
	store.seen[seenKey] = struct{}{}
	count := 0
	shown.StoredTokens(name, raw, func(part string, credential bool) {
		if count++; count <= maxPartsInValue || credential {
			s.addSessionPart(part[:min(len(part), longestPart)], credential)
		}
	})
	if store.bytes > maxSessionBytes {
		s.forgetOldSessionParts()
	}
}

func (s *Scrubber) addSessionPart(value string, credential bool) {
	store := &s.session
	key := store.key(value)
	part := store.parts[key]
	if part == nil {
		s.serial++
		part = &sessionPart{secret.New(strings.Clone(value)), s.serial, shown.IdentifierShaped(value)}
		store.parts[key], store.order, store.bytes = part, append(store.order, key), store.bytes+len(value)
	} else if !credential {
		return
	}
	if credential {
		part.identifier = false
		delete(store.spared, key)
	}
	if _, spared := store.spared[key]; !spared {
		s.index.Add(Session, value, part.serial)
	}
}

// forgetOldSessionParts drops half of the store, and the parts that may be
// identifiers first, so that a flood of them cannot push a credential out.
func (s *Scrubber) forgetOldSessionParts() {
	store := &s.session
	for _, identifiers := range []bool{true, false} {
		kept := store.order[:0]
		for _, key := range store.order {
			if part := store.parts[key]; store.bytes > maxSessionBytes/2 && part.identifier == identifiers {
				store.bytes -= len(part.value.Reveal())
				delete(store.parts, key)
				delete(store.spared, key)
			} else {
				kept = append(kept, key)
			}
		}
		store.order = kept
	}
	clear(store.seen)
	s.reindex()
}

// spareIdentifiers stops scrubbing the identifier-shaped values that are whole
// segments of the site's own paths. Only a whole value does that, so an agent
// that opens a guessed path learns nothing that it did not know.
func (s *Scrubber) spareIdentifiers(addresses []string) {
	store, changed := &s.session, false
	if len(store.parts) == 0 {
		return
	}
	for _, address := range addresses {
		path, _, _ := strings.Cut(address, "?")
		for segment := range strings.SplitSeq(path, "/") {
			if len(segment) < shown.LeastNamed {
				continue
			}
			key := store.key(strings.TrimSuffix(segment, "#"))
			if _, spared := store.spared[key]; !spared && store.parts[key] != nil && store.parts[key].identifier {
				store.spared[key], changed = struct{}{}, true
			}
		}
	}
	if changed {
		s.reindex()
	}
}
