package secret

import (
	"context"
	"time"
)

// Source is a vault's side of one job. Its errors reach the caller as they are.
type Source interface {
	// Credential is called once for a session, when a field first needs it.
	Credential(ctx context.Context) (Credential, error)
	// Code returns the one-time code that is valid now, at a site whose clock is
	// so far ahead of ours. It is called when a code field appears, and only if
	// Credential.HasCode.
	Code(ctx context.Context, ahead time.Duration) (Code, error)
}

// Credential is what a vault holds for one account. Any part may be empty.
type Credential struct {
	Username, Password Value
	// Fields go into extra inputs, matched by name or label.
	Fields  map[string]Value
	HasCode bool
	// Seed is the base32 TOTP seed, if the vault gives it out. It is never
	// filled, only scrubbed.
	Seed    Value
	Passkey *Passkey
}

// Code is a one-time code and the end of its period, by our clock.
type Code struct {
	Value   Value
	Expires time.Time
}

// Passkey is a WebAuthn credential for one relying party.
type Passkey struct {
	RelyingParty   string
	ID, UserHandle []byte
	PrivateKey     Value // PKCS #8, in standard base64
}

// Memory stores the cookies and site storage of one job's approved origins.
// The state is opaque, and as secret as a password.
type Memory interface {
	// Load returns the empty Value when nothing is kept.
	Load(ctx context.Context) (Value, error)
	// Save replaces what is kept. The empty Value forgets it.
	Save(ctx context.Context, state Value) error
}
