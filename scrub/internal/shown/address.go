package shown

import (
	"iter"
	"strings"
	"sync"

	"keyusher/dom"
	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
)

// The lists of parameterNames, as bits of a match.
const (
	parameterPassword uint64 = 1 << iota // masked whatever it holds
	parameterSecret                      // masked unless it is very short
	parameterSuspect                     // masked if it looks random
	parameterHarmless
	pathSecret // the path segment after it is masked if it looks random
)

var parameterNames = sync.OnceValue(func() *dom.Vocabulary {
	return dom.NewVocabulary(
		`*password | passwd | pwd | pw | passphrase | passcode | otp | totp`,
		`*token | *secret | *apikey | api key | access key | private key | *sessionid | session id | *sessid | sesskey |
		signature | credential | credentials | jwt | assertion | saml response | samlart | authorization | csrf* | xsrf*`,
		`key | code | sig | hmac | auth | sid | session | sess | ticket | nonce | *nonce | state | verifier | pass | sectok | invite`,
		`page | next | continuation | cursor | sort | type | name | method | public | forgot | change | show`,
		`token | reset | *password | magic | invite | invites | invitation | invitations | join | confirm |
		 confirmation | verify | activate | hooks | *webhook | webhooks`,
	)
})

// addressSecrets finds the credentials that an address carries, also in
// another address that is escaped inside it.
func addressSecrets(address string, depth int) (hits []match.Hit) {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		start := len(address) - len(rest)
		authority := rest[:chars.Skip(rest, 0, func(c byte) bool { return !chars.OneOf(c, `/?#"`) })]
		// What is no port is a password, whose own "/" or "#" nobody escaped.
		if _, port, _ := strings.Cut(authority, ":"); chars.Some(port, chars.IsLetter) && !strings.ContainsAny(authority, "@[{$<") {
			authority = rest[:strings.IndexByte(rest, '@')+1]
		}
		if end := strings.LastIndexByte(authority, '@'); end > 0 {
			if colon := strings.IndexByte(authority[:end], ':'); colon >= 0 && colon+1 < end {
				hits = append(hits, match.Exact(match.Token, start+colon+1, start+end))
			} else if chars.RandomLooking(authority[:end]) {
				hits = append(hits, match.Exact(match.Token, start, start+end))
			}
		}
	}
	hits = pathSecrets(hits, address)
	for at := 0; ; {
		found := strings.IndexAny(address[at:], "?&#;")
		if found < 0 {
			break
		}
		at += found + 1
		pair := address[at:chars.Skip(address, at, func(c byte) bool { return !chars.OneOf(c, "?&#;\"'<>") })]
		if name, value, _ := strings.Cut(pair, "="); value != "" && secretParameter(name, value) {
			hits = append(hits, match.Exact(match.Token, at+len(name)+1, at+len(pair)))
		}
	}
	if depth < 3 && strings.Contains(address, "%") {
		hits = append(hits, match.InUnescaped(address, func(decoded string) []match.Hit { return addressSecrets(decoded, depth+1) })...)
	}
	return hits
}

func secretParameter(name, value string) bool {
	switch lists := parameterNames().MatchName(name); {
	case lists&parameterHarmless != 0:
		return false
	case lists&parameterPassword != 0:
		return len(value) > 3 && value != "true" && value != "false"
	case lists&parameterSecret != 0:
		return len(value) >= 6
	case lists&parameterSuspect != 0:
		decoded := match.Unescape(value)
		return len(decoded) >= 12 && chars.RandomLooking(decoded)
	}
	return false
}

// randomSegments yields where each random-looking segment of a path starts, and
// the segment without a file's extension.
func randomSegments(address string) iter.Seq2[int, string] {
	const leastToken = 20
	return func(yield func(int, string) bool) {
		path := address[:chars.Skip(address, 0, func(c byte) bool { return !chars.OneOf(c, "?#\"") })]
		for at := strings.IndexByte(path, '/') + 1; at > 0 && at < len(path); {
			end := chars.Skip(path, at, func(c byte) bool { return c != '/' })
			segment, isHost := strings.TrimRight(path[at:end], ".,)"), strings.HasSuffix(path[:at], "//")
			if chars.IsFileName(segment) {
				segment = segment[:strings.LastIndexByte(segment, '.')]
			}
			if len(segment) >= leastToken && !isHost && chars.RandomLooking(segment) && !yield(at, segment) {
				return
			}
			at = end + 1
		}
	}
}

// pathSecrets finds the tokens of reset links, invitations and webhooks.
func pathSecrets(hits []match.Hit, address string) []match.Hit {
	for at, segment := range randomSegments(address) {
		lead := address[max(0, at-80):at]
		if chars.HashShaped(segment) { // mostly an identifier, unless the word before says otherwise
			if !chars.IsUUID(segment) {
				lead = strings.TrimRight(lead, "/0123456789") + "/"
			}
			lead = lead[strings.LastIndexByte(lead[:len(lead)-1], '/')+1:]
		}
		isFile := chars.IsFileName(strings.TrimRight(address[at:chars.Skip(address, at, func(c byte) bool { return !chars.OneOf(c, "/?#\"") })], ".,)"))
		if !isFile && (strings.HasPrefix(segment, "private-") || parameterNames().MatchName(lead)&pathSecret != 0) {
			hits = append(hits, match.Exact(match.Token, at, at+len(segment)))
		}
	}
	return hits
}

// privateAddress masks the random parts of an address that the page calls private, a webhook's or the like.
func (s *finder) privateAddress(start, end int) {
	const both = cuePrivate | cueAddress
	if s.Addresses {
		return
	}
	judged := false
	for at, segment := range randomSegments(s.Text[start:end]) {
		if !judged {
			before, _ := s.context(start, end)
			label, _ := labelBefore(before, len(before))
			if s.Setting != nil {
				label += "\n" + s.Setting(start, end).Label
			}
			if judged = true; cueWords().MatchName(label)&both != both {
				return
			}
		}
		s.add(match.Token, start+at, start+at+len(segment))
	}
}
