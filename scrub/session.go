package scrub

import (
	"hash/maphash"
	"strings"
	"sync"
	"unicode/utf8"

	"keyusher/dom"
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
	value  Secret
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

// AddSession takes the browser's cookie and storage values, and scrubs their
// token-like parts from then on. A value seen before costs one hash.
func (s *Scrubber) AddSession(values []Secret) {
	for _, value := range values {
		s.AddStored("", value)
	}
}

// AddStored is AddSession for one value whose name is known. A name such as
// "sid" or "auth_token" marks even an identifier-shaped value as a credential.
func (s *Scrubber) AddStored(name string, value Secret) {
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
	tokenParts(name, raw, 0, func(part string, credential bool) {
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
		part = &sessionPart{NewSecret(strings.Clone(value)), s.serial, identifierShaped(value)}
		store.parts[key], store.order, store.bytes = part, append(store.order, key), store.bytes+len(value)
	} else if !credential {
		return
	}
	if credential {
		part.identifier = false
		delete(store.spared, key)
	}
	if _, spared := store.spared[key]; !spared {
		s.index.addToken(Session, value, part.serial)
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
			if len(segment) < leastNamed {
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

// identifierShaped reports whether a value is a UUID, or too short for what
// frameworks issue as a session.
func identifierShaped(value string) bool {
	const objectID, ulid = 24, 26
	return isUUID(value) || len(value) < 22 || len(value) == objectID && hashShaped(value) ||
		len(value) == ulid && value[0] == '0' && !some(value, isLower)
}

// The lists of storedNames, as bits of a match.
const (
	storedCredential uint64 = 1 << iota
	storedOrdinary
)

var storedNames = sync.OnceValue(func() *dom.Vocabulary {
	return dom.NewVocabulary(
		`*token* | *secret* | *session* | *sessid* | sess | sid | *auth | authorization | jwt | bearer | *csrf* | *xsrf* |
		credential* | *password* | api key | apikey | access | refresh | remember*`,
		`id | ids | uuid | guid | sha | hash | commit | oid | etag | version | revision | slug | name | title | url | path | href | email | sub`,
	)
})

// tokenParts finds the token-like parts of a stored value, through JSON,
// escapes and base64. It also says whether a name marks each as a credential.
func tokenParts(name, value string, depth int, found func(part string, credential bool)) {
	const leastPart, deepest = 12, 3
	for range deepest {
		value, _ = commonEscapes.decode(value, false)
	}
	for at := 0; at < len(value); at++ {
		start := at
		if at = skip(value, start, isTokenByte); at-start < leastNamed {
			continue
		}
		part, key := value[start:at], name
		if label, explicit := labelBefore(value, start); explicit && len(label) > 1 {
			key = label
		}
		lists := storedNames().MatchName(key)
		credential := lists&storedCredential != 0
		if !credential && (len(part) < leastPart || lists&storedOrdinary != 0 && key != name) {
			continue
		}
		if start > 0 && strings.HasPrefix(value[start-1:], "://") || strings.HasPrefix(value[at:], `":`) && !randomLooking(part) || isFileName(part) {
			continue
		}
		if randomLooking(part) || part == value && unbroken(part) || every(part, isDigit) && len(part) >= leastToken || credential && len(part) >= leastPart && !textureOf(part).wordy() {
			found(part, credential || knownFormat(part))
		}
		// A signed value is a payload and a signature, which a site may show apart.
		for piece := range strings.SplitSeq(strings.ReplaceAll(part, "--", "."), ".") {
			if len(piece) >= leastToken && len(piece) < len(part) && randomLooking(piece) {
				found(piece, credential)
			}
			if decoded := base64Text(piece); decoded != "" && depth < deepest {
				tokenParts("", decoded, depth+1, found)
			}
		}
	}
}

// base64Text returns what s decodes to, if that is text.
func base64Text(s string) string {
	if len(s) < leastToken {
		return ""
	}
	digits := make([]byte, 0, len(s))
	base64Radix.digitsOf(s, 0, len(s), func(_, value int) { digits = append(digits, byte(value)) })
	decoded := string(base64Radix.unpack(nil, digits))
	if !utf8.ValidString(decoded) || some(decoded, func(c byte) bool { return c < '\t' }) {
		return ""
	}
	return decoded
}
