package match

import (
	"slices"
)

// Label names the kind of value that was taken out of a text.
type Label string

// The labels.
const (
	Password Label = "password"
	Username Label = "username"
	Code     Label = "code"
	Seed     Label = "totp-seed"
	Field    Label = "field"   // an extra vault field, as private as the username
	Session  Label = "session" // a cookie or storage value
	Token    Label = "token"   // a secret that the site shows
	Typed    Label = "typed"   // what a person typed during a take-over
	Kept     Label = "kept"    // a kept or generated secret that may be in a page
	Card     Label = "card"
	Hidden   Label = "hidden" // a field whose value was not read, for no more exact reason
)

// LabelOpen and LabelClose stand around a label's name.
const LabelOpen, LabelClose = "<secret>", "</secret>"

// Tag returns the label as views show it.
func (l Label) Tag() string { return LabelOpen + string(l) + LabelClose }

// Ranks orders the labels, for a stretch of text that two of them claim.
var Ranks = [...]Label{Password, Seed, Code, Typed, Kept, Card, Session, Token, Hidden, Username, Field}

func (l Label) outranks(other Label) bool {
	return slices.Index(Ranks[:], l) < slices.Index(Ranks[:], other)
}

// Private reports whether the label's values identify the account, and open nothing.
func (l Label) Private() bool { return l == Username || l == Field }

// Learned reports whether the label's values come from pages, not from the job.
func (l Label) Learned() bool { return l == Session || l == Token || l == Card || l == Hidden }
