package cli

// The exit codes. Each stands for one kind of remedy.
const (
	ExitOK      = 0
	ExitFailed  = 1 // the verb ran and did not succeed
	ExitUsage   = 2 // the command is malformed
	ExitSetup   = 3 // the worker, browser, sandbox or vault needs the owner
	ExitRefused = 4 // we said no
	ExitLogin   = 5 // the site did not let us in
	ExitPerson  = 6 // a person has to act; wait follows it
	ExitTimeout = 7 // time ran out
	ExitSession = 8 // there is no session to act on
)

// ExitCode returns the exit code for an error's code.
func ExitCode(code string) int {
	switch code {
	case "usage":
		return ExitUsage
	case "no_worker":
		return ExitSetup
	case "refused":
		return ExitRefused
	case "rejected", "no_form", "blocked", "unreachable", "unconfirmed":
		return ExitLogin
	case "needs_human", "waiting":
		return ExitPerson
	case "timeout":
		return ExitTimeout
	case "no_session":
		return ExitSession
	}
	return ExitFailed
}
