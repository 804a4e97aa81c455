package cli

import "strings"

// The exit codes. Each stands for one kind of remedy.
const (
	ExitOK      = 0
	ExitFailed  = 1 // the verb ran and did not succeed
	ExitUsage   = 2 // the command is malformed
	ExitSetup   = 3 // the worker, browser, sandbox or vault needs the owner
	ExitRefused = 4 // we said no
	ExitLogin   = 5 // the site could not be reached, or did not let us in
	ExitPerson  = 6 // a person has to act; wait follows it
	ExitTimeout = 7 // time ran out
	ExitSession = 8 // there is no session to act on
)

// ExitCode returns the exit code for an error's code.
func ExitCode(code string) int {
	switch code {
	case "usage", "bad_request", "bad_url", "unsupported", "request_too_large":
		return ExitUsage
	case "no_worker", "no_browser", "no_sandbox", "bad_config", "check_failed", "already_serving", "cannot_listen", "busy", "draining",
		"same_user", "setup_failed", "no_vault", "no_passphrase", "wrong_passphrase", "fleet_unreachable":
		return ExitSetup
	case "refused", "held", "not_allowed", "unauthorized", "private_address", "outside_sandbox", "password_guessed", "secret_protected", "rate_limited":
		return ExitRefused
	case "rejected", "no_form", "blocked", "unreachable", "unconfirmed", "bad_certificate":
		return ExitLogin
	case "needs_human", "waiting", "taken_over":
		return ExitPerson
	case "timeout", "outcome_unknown":
		return ExitTimeout
	case "no_session", "several_sessions", "session_ended", "browser_lost", "worker_lost":
		return ExitSession
	}
	switch family, _, _ := strings.Cut(code, "_"); family {
	case "vault", "backend", "secret", "wrapping", "audit", "ledger":
		return ExitSetup
	case "job":
		return ExitRefused
	}
	return ExitFailed
}
