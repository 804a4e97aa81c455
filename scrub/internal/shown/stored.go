package shown

import (
	"strings"
	"sync"

	"keyusher/dom"
	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
)

// IdentifierShaped reports whether a value is a UUID, or too short for what
// frameworks issue as a session.
func IdentifierShaped(value string) bool {
	const objectID, ulid = 24, 26
	return chars.IsUUID(value) || len(value) < 22 || len(value) == objectID && chars.HashShaped(value) ||
		len(value) == ulid && value[0] == '0' && !chars.Some(value, chars.IsLower)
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

// StoredTokens finds the token-like parts of a stored value, through JSON,
// escapes and base64. It also says whether a name marks each as a credential.
func StoredTokens(name, value string, found func(part string, credential bool)) {
	tokenParts(name, value, 0, found)
}

func tokenParts(name, value string, depth int, found func(part string, credential bool)) {
	const leastPart, deepest = 12, 3
	for range deepest {
		value = match.Unescape(value)
	}
	for at := 0; at < len(value); at++ {
		start := at
		if at = chars.Skip(value, start, isTokenByte); at-start < LeastNamed {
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
		if start > 0 && strings.HasPrefix(value[start-1:], "://") || strings.HasPrefix(value[at:], `":`) && !chars.RandomLooking(part) || chars.IsFileName(part) {
			continue
		}
		if chars.RandomLooking(part) || part == value && chars.Unbroken(part) || chars.Every(part, chars.IsDigit) && len(part) >= LeastToken || credential && len(part) >= leastPart && !chars.TextureOf(part).Wordy() {
			found(part, credential || knownFormat(part))
		}
		// A signed value is a payload and a signature, which a site may show apart.
		for piece := range strings.SplitSeq(strings.ReplaceAll(part, "--", "."), ".") {
			if len(piece) >= LeastToken && len(piece) < len(part) && chars.RandomLooking(piece) {
				found(piece, credential)
			}
			if len(piece) < LeastToken || depth >= deepest {
				continue
			}
			if decoded := match.Base64Text(piece); decoded != "" {
				tokenParts("", decoded, depth+1, found)
			}
		}
	}
}
