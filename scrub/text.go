// Package scrub turns raw page text into what an agent may see. It holds the
// secret type, the matchers that find a secret however a site writes it, and
// the views. It does no input or output.
package scrub

// Text has passed through a Scrubber. Outside this package only the empty Text
// can be made, so a field of this type cannot hold raw page text.
type Text struct{ s string }

// String returns the scrubbed text.
func (t Text) String() string { return t.s }

// MarshalText returns the scrubbed text.
func (t Text) MarshalText() ([]byte, error) { return []byte(t.s), nil }

// Empty reports whether there is no text.
func (t Text) Empty() bool { return t.s == "" }
