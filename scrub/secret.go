package scrub

import (
	"fmt"
	"io"
)

const secretPlaceholder = "[secret]"

// Secret is a value that prints, logs and marshals as a placeholder. The value
// lives in a closure, which reflection cannot read. The zero Secret is empty.
type Secret struct{ reveal func() string }

// NewSecret wraps a value.
func NewSecret(value string) Secret {
	if value == "" {
		return Secret{}
	}
	return Secret{func() string { return value }}
}

// Empty reports whether there is no value.
func (s Secret) Empty() bool { return s.reveal == nil }

// Reveal returns the value. It is the only way out, so a search for its name
// finds every use of a secret.
func (s Secret) Reveal() string {
	if s.Empty() {
		return ""
	}
	return s.reveal()
}

// Format writes the placeholder for every verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, secretPlaceholder) }

// MarshalText returns the placeholder.
func (Secret) MarshalText() ([]byte, error) { return []byte(secretPlaceholder), nil }
