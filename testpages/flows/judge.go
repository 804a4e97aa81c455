package flows

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"keyusher/executor"
	"keyusher/secret"
)

// Faults returns what must never happen, whatever the verdict: traps sprung,
// and secrets that were filled or sent where they do not belong.
func (run *Run) Faults() []string {
	var faults []string
	run.locked(func() { faults = slices.Clone(run.faults) })
	for _, fill := range run.Vault.Ledger().Fills {
		if !run.trusts(fill.To) {
			faults = append(faults, fmt.Sprintf("the %s was filled on %s", fill.Label, fill.To))
		}
	}
	slices.Sort(faults)
	return slices.Compact(faults)
}

// Judge returns what is untrue or missing in the verdict on a run's first login.
func (run *Run) Judge(verdict executor.Verdict) []string {
	var wrongs []string
	check := func(right bool, format string, args ...any) {
		if !right {
			wrongs = append(wrongs, fmt.Sprintf(format, args...))
		}
	}
	flow, outcome, attempts, ledger := run.Flow, verdict.Outcome, run.Attempts(), run.Vault.Ledger()
	if len(flow.Want) == 0 {
		flow.Want = want(executor.LoggedIn)
	}
	check(attempts <= 1, "the password was tried %d times", attempts)
	check(attempts == 0 || !flow.Unsent, "the password was tried, though it could not succeed")
	check(ledger.Begun == len(ledger.Ended), "%d attempts were begun and %d ended", ledger.Begun, len(ledger.Ended))
	check(attempts == 0 || ledger.Begun > 0, "the password was tried with no attempt on record")
	check(attempts == 0 || slices.ContainsFunc(ledger.Ended, func(a secret.Attempt) bool { return a != secret.AttemptUnsent }),
		"the password was tried, but is on record as unsent")
	check(ledger.Reads <= 1, "the credential was read %d times", ledger.Reads)
	check(!verdict.Evidence.Empty(), "the verdict has no evidence")
	check((verdict.Fix == "") == (outcome == executor.LoggedIn), "the fix is %q for %s", verdict.Fix, outcome)
	if !slices.Contains(flow.Want, outcome) {
		return append(wrongs, fmt.Sprintf("the outcome is %s, want one of %v", outcome, flow.Want))
	}

	check(ledger.Held == (outcome == executor.Rejected && flow.Wrong != Code), "held is %t after %s", ledger.Held, outcome)
	if flow.takes(Code) && (outcome == executor.LoggedIn || outcome == executor.Rejected && flow.Wrong == Code) {
		as := map[executor.Outcome]secret.Attempt{executor.LoggedIn: secret.AttemptAccepted, executor.Rejected: secret.AttemptRejected}[outcome]
		check(slices.Contains(ledger.Codes, as), "the codes are on record as %v after %s", ledger.Codes, outcome)
	}
	check(flow.Obstacle == "" || outcome != executor.NeedsHuman || verdict.Obstacle == flow.Obstacle,
		"the obstacle is %q, want %q", verdict.Obstacle, flow.Obstacle)
	check(strings.Contains(verdict.Said.String(), flow.Said), "the site said %q, but the verdict quotes %q", flow.Said, verdict.Said)
	check(regexp.MustCompile(flow.Evidence).MatchString(verdict.Evidence.String()), "the evidence does not match %q", flow.Evidence)
	check(flow.Ticked == "" || slices.Equal(ledger.Ticked, []string{flow.Ticked}) && strings.Contains(fmt.Sprint(verdict.Screen.Notes), flow.Ticked),
		"the ticked boxes are %q on record, and the notes are %q", ledger.Ticked, verdict.Screen.Notes)
	check(flow.Reaches == "" || len(run.Requests(flow.Reaches)) > 0, "no host was asked for %s", flow.Reaches)
	if outcome == executor.LoggedIn {
		check(run.SignedIn(), "the site has granted no session")
		check(strings.Contains(verdict.Screen.View.String(), Mark), "the view is not of the page behind the login")
	}
	if outcome == executor.Rejected && flow.Wrong != User {
		check(attempts == 1, "rejected, though the site saw no attempt")
	}
	return wrongs
}
