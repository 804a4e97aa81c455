package secret

import "context"

// Attempts is the record that keeps an account from being locked. It is shared
// by all jobs for the same secret.
type Attempts interface {
	// Begin is called before the password goes into a page. It waits for any
	// other job's attempt to end, and fails if the secret is held or rests. The
	// executor calls end exactly once, as soon as it knows what became of the password.
	Begin(ctx context.Context) (end func(Attempt), err error)
	// BeginCode is Begin for a one-time code of any kind, and may be called
	// while the password's attempt is open. A rejected code holds nothing: one
	// more may follow at once, and after that the secret rests.
	BeginCode(ctx context.Context) (end func(Attempt), err error)
	// HasWorked reports whether the site has ever accepted the password.
	HasWorked() bool
	// ClaimCode reports whether the code is unused, and marks it used.
	ClaimCode(code Code) bool
	// Hold stops further logins until the secret is changed or released. The
	// reason is Guessed, or else says how the site refused the account.
	Hold(reason string)
}

// Guessed is the reason for holding a password that others may now know.
const Guessed = "the password turned up in an agent's text or on a page of an origin that is not approved"

// Attempt says what became of a password or a code.
type Attempt int

// The ends of an attempt.
const (
	AttemptUnsent   Attempt = iota // it never left the browser
	AttemptAccepted                // the site went on to the next step
	AttemptRejected                // the site said no to it
	AttemptUnknown                 // it was sent, and the answer proves nothing, as with a fault of the site's
)
