// Package secret holds the types that carry a secret from a vault towards a
// page: the value, an account's credential, and the record of attempts.
package secret

import (
	"fmt"
	"io"
)

const placeholder = "[secret]"

// Value is a secret that prints, logs and marshals as a placeholder. The value
// lives in a closure, which reflection cannot read. The zero Value is empty.
type Value struct{ reveal func() string }

// New wraps a value.
func New(value string) Value {
	if value == "" {
		return Value{}
	}
	return Value{func() string { return value }}
}

// Empty reports whether there is no value.
func (s Value) Empty() bool { return s.reveal == nil }

// Reveal returns the value. It is the only way out, so a search for its name
// finds every use of a secret.
func (s Value) Reveal() string {
	if s.Empty() {
		return ""
	}
	return s.reveal()
}

// Format writes the placeholder for every verb.
func (Value) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, placeholder) }

// MarshalText returns the placeholder.
func (Value) MarshalText() ([]byte, error) { return []byte(placeholder), nil }
