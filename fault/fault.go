// Package fault is the one error type that reaches a user: a stable code, the
// cause and the fix.
package fault

import (
	"errors"
)

// Error is a failure that a user can act on. Message and Fix never hold a
// secret, and quote a page only through a scrub.Text.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// New returns an Error. Write the code as a literal: a test matches the codes
// in the source against docs/errors.md.
func New(code, message, fix string) *Error {
	return &Error{Code: code, Message: message, Fix: fix}
}

func (e *Error) Error() string { return e.Code + ": " + e.Message + "; fix: " + e.Fix }

// Is makes errors.Is compare codes, so a sentinel matches a reworded copy.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code == e.Code
}

// From returns the Error inside err, or wraps err as an internal one.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return New("internal", err.Error(), "run `keyusher doctor`; if it finds nothing, report this as a bug")
}
