package backend

import (
	"strings"

	"keyusher/fault"
	"keyusher/internal/totp"
	"keyusher/secret"
)

// fieldPrefix marks a key as an extra field of the login form. Keys with no
// known name, such as notes and recovery codes, are never read.
const fieldPrefix = "fields."

// pair is one key of a secret that has no fixed schema.
type pair struct{ key, value string }

// valuesOf finds an account's values among pairs, by their usual names.
func (n name) valuesOf(path string, pairs []pair) (Values, error) {
	first := func(keys ...string) string {
		for _, key := range keys {
			for _, p := range pairs {
				if p.value != "" && strings.EqualFold(p.key, key) {
					return p.value
				}
			}
		}
		return ""
	}
	v := Values{
		Username: secret.New(first("username", "login", "user", "email")),
		Password: secret.New(first("password", "pass")),
	}
	for _, p := range pairs {
		if field, ok := strings.CutPrefix(p.key, fieldPrefix); ok && field != "" {
			v.SetField(field, p.value)
		}
	}
	var err error
	v.TOTP, err = totp.Parse(first("totp", "otp", "otpauth"))
	return n.checked(path, v, err)
}

// checked names the back end and the path in what is wrong with some values.
func (n name) checked(path string, v Values, malformed error) (Values, error) {
	if malformed != nil {
		cause := fault.From(malformed)
		return Values{}, fault.New("secret_malformed", n.says("%s: %s", path, cause.Message), cause.Fix)
	}
	return v, nil
}

func (n name) missing(path, fix string) error {
	return fault.New("secret_missing", n.says("there is nothing at %s", path), fix)
}

// vaultOnly refuses the parts of a Ref that only a Vault server can honour.
func vaultOnly(ref Ref) error {
	if ref.TOTP != "" || ref.Wrapped != nil {
		return fault.New("bad_secret_ref", name(ref.Backend).says("only Vault and OpenBao have TOTP keys and wrapping tokens"),
			"give the path alone; the TOTP seed is read from the same entry")
	}
	return nil
}
