// Package scrub turns raw page text into what an agent may see. It holds Text, the
// Scrubber that alone makes it, and the views. Finding secrets is left to its
// packages match and shown. It does no input or output.
package scrub

import (
	"fmt"
	"strconv"
)

// Text has passed through a Scrubber. Outside this package only the empty Text
// can be made, so a field of this type cannot hold raw page text.
type Text struct{ s string }

// String returns the scrubbed text.
func (t Text) String() string { return t.s }

// MarshalText returns the scrubbed text.
func (t Text) MarshalText() ([]byte, error) { return []byte(t.s), nil }

// Empty reports whether there is no text.
func (t Text) Empty() bool { return t.s == "" }

// Only an untyped constant converts to a literal, so no computed string can
// pose as our own words.
type literal string

// Wording is a sentence of our own, with %s where scrubbed text goes. It is not
// scrubbed itself: a label in a known sentence would give its secret away.
type Wording struct{ format literal }

// Words makes a Wording of a constant.
func Words(format literal) Wording { return Wording{format} }

// Then joins two wordings.
func (w Wording) Then(next Wording) Wording { return Wording{w.format + next.format} }

// With puts scrubbed text into the wording.
func (w Wording) With(args ...Text) Text {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.s
	}
	return Text{fmt.Sprintf(string(w.format), values...)}
}

// Sayf is Words and With in one.
func Sayf(format literal, args ...Text) Text { return Words(format).With(args...) }

// Number returns a number in digits.
func Number(n int) Text { return Text{strconv.Itoa(n)} }
