package scrub

import (
	"regexp"
	"strings"
	"sync"
)

// Named is an agent's text with the label of a kept secret in it.
type Named struct {
	Name string
	// Fresh says that the label asks for a new password.
	Fresh bool
	// Before and After are the agent's own words around the label.
	Before, After string
}

const secretName = `[A-Za-z0-9][\w.-]{0,63}`

var (
	secretNames = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + secretName + `$`) })
	namedLabels = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:<|&lt;)\s*secret\s*(?:>|&gt;)\s*(?:(new|kept|keep)\s*:\s*)?(` + secretName + `)\s*(?:(?:<|&lt;)\\?/\s*secret\s*(?:>|&gt;)|$)`)
	})
)

// IsSecretName reports whether a secret can be kept under a name.
func IsSecretName(name string) bool { return secretNames().MatchString(name) }

// ParseNamed finds <secret>new:NAME</secret> or <secret>kept:NAME</secret> as a
// text's only label. "kept:" may be left out, unless the name is also a label's.
func ParseNamed(text string) (Named, bool) {
	at := namedLabels().FindStringSubmatchIndex(text)
	if at == nil {
		return Named{}, false
	}
	named := Named{Name: text[at[4]:at[5]], Before: text[:at[0]], After: text[at[1]:]}
	_, isLabel := labelNames()[strings.ToLower(named.Name)]
	if at[2] >= 0 {
		named.Fresh, isLabel = strings.EqualFold(text[at[2]:at[3]], "new"), false
	}
	if strings.Trim(named.Before+named.After, " \t\r\n\"'`") == "" {
		named.Before, named.After = "", ""
	}
	return named, !isLabel && !HasLabel(named.Before) && !HasLabel(named.After)
}
