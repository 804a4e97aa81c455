package scrub

import (
	"regexp"
	"strings"
	"sync"

	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
)

// Label names the kind of value that was taken out of a text.
type Label = match.Label

// The labels.
const (
	Password = match.Password
	Username = match.Username
	Code     = match.Code
	Seed     = match.Seed
	Field    = match.Field
	Session  = match.Session
	Token    = match.Token
	Typed    = match.Typed
	Kept     = match.Kept
	Card     = match.Card
	Hidden   = match.Hidden
)

var labelNames = sync.OnceValue(func() map[string]Label {
	names := map[string]Label{
		"pass": Password, "passwd": Password, "pwd": Password,
		"user": Username, "email": Username, "login": Username,
		"totp": Code, "otp": Code, "seed": Seed,
	}
	for _, l := range match.Ranks {
		names[string(l)] = l
	}
	return names
})

// labelSpellings finds our tag: as we write it, escaped for HTML, JSON or an
// address, or with its end left off.
var labelSpellings = sync.OnceValue(func() *regexp.Regexp {
	const lt, gt, slash = `(?:<|&lt;|%3c|\\u003c)`, `(?:>|&gt;|%3e|\\u003e)`, `(?:\\?/|%2f)`
	return regexp.MustCompile(`(?i)` + lt + `\s*secret\s*` + gt + `\s*([\w-]*)\s*(?:` + lt + slash + `?\s*secret\s*` + gt + `)?`)
})

// placeholders finds what agents write for a label from habit. These count only
// as a whole value: inside a longer text they are ordinary template syntax.
var placeholders = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:<|\[|\{\{?|\$\{)\s*(?:secrets?[:. ]\s*)?([\w-]+)\s*(?:>|\]|\}\}?)$`)
})

// ParseLabel returns the label that s is, as a whole, in any spelling that
// agents write: <secret>password</secret>, <password>, {{password}} and the like.
func ParseLabel(s string) (Label, bool) {
	s = strings.Trim(s, " \t\r\n\"'`")
	found := labelSpellings().FindStringSubmatch(s)
	if found == nil || found[0] != s {
		if found = placeholders().FindStringSubmatch(s); found == nil {
			return "", false
		}
	}
	label, known := labelNames()[strings.ToLower(found[1])]
	return label, known
}

// HasLabel reports whether s is a label or holds one.
func HasLabel(s string) bool {
	_, whole := ParseLabel(s)
	return whole || labelSpellings().MatchString(s)
}

// ExpandLabel returns s with value wherever label stands as a word. One that is
// glued to a letter or digit stays: the value would not be recognised there.
func ExpandLabel(s string, label Label, value string) string {
	if whole, ok := ParseLabel(s); ok && whole == label {
		return value
	}
	var out strings.Builder
	done := 0
	for _, at := range labelSpellings().FindAllStringIndex(s, -1) {
		before := match.Unescape(s[max(0, at[0]-4):at[0]])
		glued := !chars.WordEdge(before+"a", len(before), nil) || !chars.WordEdge("a"+s[at[1]:min(len(s), at[1]+4)], 1, nil) || at[0] == done && done > 0
		if found, _ := ParseLabel(s[at[0]:at[1]]); found == label && !glued {
			out.WriteString(s[done:at[0]] + value)
			done = at[1]
		}
	}
	return out.String() + s[done:]
}

// hasSecretLabel reports whether scrubbed text has the label of something that opens an account.
func hasSecretLabel(scrubbed string) bool {
	for _, rest := range strings.Split(scrubbed, match.LabelOpen)[1:] {
		if name, _, _ := strings.Cut(rest, match.LabelClose); !Label(name).Private() {
			return true
		}
	}
	return false
}
