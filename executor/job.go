// Package executor runs one job in one browser: the login loop, the fill gate,
// the request guard and the agent's actions. It is the only user of the
// DevTools protocol, and all page text that it returns is a scrub.Text.
package executor

import (
	"context"
	"time"

	"keyusher/origin"
	"keyusher/scrub"
)

// Job is an approved login: where to go, which origins may have the secrets,
// and where those come from.
type Job struct {
	URL string
	// Origins are approved for secrets, beside the URL's own.
	Origins origin.Set
	// Reach lists private addresses that pages may load from, without secrets.
	Reach origin.Set

	Secrets  Secrets
	Attempts Attempts
	Recorder Recorder
	// Memory keeps the site's session between jobs. Nil keeps nothing.
	Memory Memory

	// UploadDir and DownloadDir grant a folder each. Empty grants none.
	UploadDir, DownloadDir string
	// Timeout bounds a login, apart from a wait for the next code or for
	// another job's attempt. Zero means DefaultLoginTimeout.
	Timeout time.Duration
	// KeepSteps keeps each page that the login decided on, for Session.Captures.
	KeepSteps bool
}

// DefaultLoginTimeout bounds a login whose job sets no Timeout.
const DefaultLoginTimeout = 30 * time.Second

// Secrets is a vault's side of one job. Its errors reach the caller as they are.
type Secrets interface {
	// Credential is called once for a session, when a field first needs it.
	Credential(ctx context.Context) (Credential, error)
	// Code returns the one-time code that is valid now. It is called when a
	// code field appears, and only if Credential.HasCode.
	Code(ctx context.Context) (Code, error)
}

// Credential is what a vault holds for one account. Any part may be empty.
type Credential struct {
	Username, Password scrub.Secret
	// Fields go into extra inputs, matched by name or label.
	Fields  map[string]scrub.Secret
	HasCode bool
	// Seed is the base32 TOTP seed, if the vault gives it out. It is never
	// filled, only scrubbed.
	Seed    scrub.Secret
	Passkey *Passkey
}

// Code is a one-time code and the end of its period.
type Code struct {
	Value   scrub.Secret
	Expires time.Time
}

// Passkey is a WebAuthn credential for one relying party.
type Passkey struct {
	RelyingParty   string
	ID, UserHandle []byte
	PrivateKey     scrub.Secret // PKCS #8, in standard base64
}

// Attempts is the record that keeps an account from being locked. It is shared
// by all jobs for the same secret.
type Attempts interface {
	// Begin is called before the password goes into a page. It waits for any
	// other job's attempt to end, and fails if the secret is held. The executor
	// calls end exactly once, as soon as it knows what became of the password.
	Begin(ctx context.Context) (end func(Attempt), err error)
	// ClaimCode reports whether the code is unused, and marks it used.
	ClaimCode(code Code) bool
	// Hold stops further logins until the owner releases the secret. The
	// executor calls it for each rejected login and for a guessed password.
	Hold(reason string)
}

// Attempt says what became of a password.
type Attempt int

// The ends of an attempt.
const (
	AttemptUnsent   Attempt = iota // it never left the browser
	AttemptAccepted                // the site went on to the next step
	AttemptRejected                // the site said no
	AttemptUnknown                 // it was sent, and the answer proves nothing
)

// Recorder writes the audit trail of one session.
type Recorder interface {
	// Fill is called before a secret goes into a page. An error stops the fill.
	Fill(label scrub.Label, to origin.Origin) error
	// Stopped is called for each request that the guard stops.
	Stopped(to scrub.Text)
}

// Memory stores the cookies and site storage of one job's approved origins.
// The state is opaque, and as secret as a password.
type Memory interface {
	// Load returns the empty Secret when nothing is kept.
	Load(ctx context.Context) (scrub.Secret, error)
	// Save replaces what is kept. The empty Secret forgets it.
	Save(ctx context.Context, state scrub.Secret) error
}
