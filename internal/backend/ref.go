package backend

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"keyusher/fault"
)

const (
	totpMark     = "#totp="
	maxRefLength = 1024
)

// Ref names a secret in a back end. Its text form is BACKEND:PATH, or
// BACKEND:PATH#totp=KEY. A valid Ref has exactly one spelling.
type Ref struct {
	Backend string `json:"backend"`
	Path    string `json:"path"`
	// TOTP names a key of Vault's TOTP engine, which then makes the codes.
	TOTP string `json:"totp,omitempty"`
	// Wrapped delivers the secret at Path in a single-use Vault response.
	Wrapped *Wrapped `json:"wrapped,omitempty"`
	// MailSuffices lets the secret lack a password, for a login that has a mailbox.
	MailSuffices bool `json:"-"`
}

// Wrapped is a response-wrapping token and the request that it must answer.
type Wrapped struct {
	Token WrappingToken `json:"token"`
	// CreationPath defaults to the KV read of the Ref's path: MOUNT/data/PATH.
	CreationPath string `json:"creation_path,omitempty"`
}

// WrappingToken opens a wrapped secret once, for whoever holds it. It prints as
// a placeholder but marshals as itself, since a job has to carry it.
type WrappingToken string

// Format writes a placeholder for every verb.
func (WrappingToken) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "[secret]") }

// ParseRef reads the text form.
func ParseRef(text string) (Ref, error) {
	ref, hasKey := splitRef(text)
	if hasKey && ref.TOTP == "" {
		return Ref{}, badRef("has no key after " + totpMark)
	}
	return ref, ref.Validate()
}

func splitRef(text string) (ref Ref, hasKey bool) {
	text, ref.TOTP, hasKey = strings.Cut(text, totpMark)
	ref.Backend, ref.Path, _ = strings.Cut(text, ":")
	return ref, hasKey
}

// String returns the text form. It never holds the wrapping token.
func (r Ref) String() string {
	if r.TOTP != "" {
		return r.Account() + totpMark + r.TOTP
	}
	return r.Account()
}

// Account returns BACKEND:PATH, which is the same for every Ref to one password.
func (r Ref) Account() string { return r.Backend + ":" + r.Path }

// Validate refuses a Ref that a back end could read as another one.
func (r Ref) Validate() error {
	switch {
	case len(r.String()) > maxRefLength:
		return badRef("is longer than 1024 bytes")
	case !isName(r.Backend):
		return badRef("does not start with a back end's name")
	case r.Path == "":
		return badRef("has no path")
	case !isPath(r.Path):
		return badRef(`has a path with an empty, "." or ".." part, a part that starts with "-", or one of % ? # \`)
	case r.TOTP != "" && !isName(r.TOTP):
		return badRef("has a TOTP key with characters other than letters, digits and _ - . @")
	case r.Wrapped != nil && (len(r.Wrapped.Token) > maxRefLength || !isName(string(r.Wrapped.Token))):
		return badRef("has an empty or malformed wrapping token")
	}
	return nil
}

// Within reports whether the scopes cover all that a valid Ref names.
//
//	team:              everything in the back end "team"
//	team:apps/crm      that secret and those below it, but not apps/crm-admin
//	team:#totp=crm     that key of the TOTP engine
//	team:#totp=crm-*   the keys that start with "crm-"
func (r Ref) Within(scopes []string) bool {
	pathCovered, keyCovered := false, r.TOTP == ""
	for _, text := range scopes {
		scope, err := parseScope(text)
		if err != nil || scope.Backend != r.Backend {
			continue
		}
		if scope.Path == "" && scope.TOTP == "" {
			pathCovered, keyCovered = true, true
		}
		if scope.Path != "" && strings.HasPrefix(r.Path+"/", scope.Path+"/") {
			pathCovered = true
		}
		if start, open := strings.CutSuffix(scope.TOTP, "*"); scope.TOTP == r.TOTP || open && strings.HasPrefix(r.TOTP, start) {
			keyCovered = true
		}
	}
	return pathCovered && keyCovered && r.Validate() == nil
}

// ValidateScope refuses a scope that Within would ignore.
func ValidateScope(text string) error {
	_, err := parseScope(text)
	return err
}

func parseScope(text string) (Ref, error) {
	scope, hasKey := splitRef(text)
	if scope.Path != "/" {
		scope.Path = strings.TrimSuffix(scope.Path, "/")
	}
	pathOK := scope.Path == "" || isPath(scope.Path) && !strings.Contains(scope.Path, "*")
	keyOK := !hasKey || scope.TOTP == "*" || isName(strings.TrimSuffix(scope.TOTP, "*"))
	if !strings.Contains(text, ":") || !isName(scope.Backend) || !pathOK || !keyOK {
		return Ref{}, fault.New("bad_config", fmt.Sprintf("%q is not a scope of secrets", text),
			`write "BACKEND:" for a whole back end, "BACKEND:PATH" for a path and all below it, or "BACKEND:#totp=KEY"`)
	}
	return scope, nil
}

func isName(text string) bool {
	return text != "" && text[0] != '.' && text[0] != '-' && !strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.@", r)
	})
}

func isPath(path string) bool {
	if !utf8.ValidString(path) || strings.ContainsAny(path, `%?#\`) ||
		strings.ContainsFunc(path, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return false
	}
	return !slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool {
		return part == "" || part == "." || part == ".." || part[0] == '-' || part != strings.TrimSpace(part)
	})
}

func badRef(cause string) error {
	return fault.New("bad_secret_ref", "the reference to the secret "+cause,
		"write it as BACKEND:PATH or BACKEND:PATH#totp=KEY, such as team:apps/crm")
}
