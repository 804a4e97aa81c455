package executor

import (
	"time"

	"keyusher/signs"
)

var fixes = map[Outcome]string{
	Rejected:    "the owner corrects the entry or releases it; until then no further attempt is made",
	NeedsHuman:  "ask the owner to take over in the console, and run `keyusher wait`",
	NoForm:      "click your way to the login form and run `keyusher login --session ID`, or have the owner correct the entry's URL",
	Refused:     "if the origin is the site's own, the owner approves it with `keyusher vault edit NAME --origin ORIGIN`",
	Blocked:     "try again later, or ask the site to admit automated browsers",
	Unreachable: "check the entry's URL, and that the site is up",
	Unconfirmed: "read the view; `keyusher login --session ID` judges again without a second attempt",
}

// verdict makes a verdict. The raw texts fill the evidence's %s.
func (l *login) verdict(outcome Outcome, evidence string, raw ...string) Verdict {
	return Verdict{Outcome: outcome, Evidence: l.sayf(evidence, raw...), Fix: fixes[outcome]}
}

func (l *login) needsHuman(obstacle Obstacle, evidence string, raw ...string) Verdict {
	v := l.verdict(NeedsHuman, evidence, raw...)
	v.Obstacle = obstacle
	return v
}

func (v Verdict) saying(m signs.Message) Verdict {
	v.said = m.Text
	return v
}

func (v Verdict) after(wait time.Duration) move {
	return move{name: string(v.Outcome) + v.Evidence.String(), after: wait, verdict: v}
}

// earlyVerdict ends a login from inside a move.
type earlyVerdict struct{ Verdict }

func (e *earlyVerdict) Error() string { return string(e.Outcome) }
