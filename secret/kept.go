package secret

import (
	"context"

	"keyusher/fault"
)

// LargestKept bounds a kept secret, in bytes.
const LargestKept = 512 << 10

// Kept is a secret that came after a login: one that a site showed, or a
// password that was generated for it.
type Kept struct {
	Value  Value
	Kind   KeptKind
	Origin string // that showed it, or that it was generated for
	// Foreign says that another login than the asker's kept it.
	Foreign bool
}

// KeptKind says where a kept secret came from.
type KeptKind string

// The kinds.
const (
	KeptShown     KeptKind = "shown"
	KeptFile      KeptKind = "file"
	KeptGenerated KeptKind = "generated"
)

// Keeper stores one login's kept secrets by name. Its errors reach the caller as they are.
type Keeper interface {
	// Keep returns once the secret would survive a crash. It never overwrites.
	Keep(ctx context.Context, name string, kept Kept) error
	Fetch(ctx context.Context, name string) (Kept, error)
	// Earlier returns what earlier sessions kept and may have put into the login's site, so that it stays hidden.
	Earlier(ctx context.Context) ([]Kept, error)
}

// The errors of a Keeper. Neither repeats the name, which may be a secret given by mistake.
var (
	ErrNameTaken = fault.New("name_taken", "a secret is already kept under that name, and is never overwritten",
		"choose another name, or fill that secret with <secret>kept:NAME</secret>")
	ErrNotKept = fault.New("not_kept", "no secret is kept under that name",
		"check the name, which the owner finds with `keyusher vault kept`; <secret>new:NAME</secret> generates a password")
)
