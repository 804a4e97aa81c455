package login

import (
	"time"

	"keyusher/scrub"
	"keyusher/signs"
)

// Outcome is the verdict on a login.
type Outcome string

// The outcomes of a login.
const (
	LoggedIn    Outcome = "logged_in"
	Rejected    Outcome = "rejected"    // the site said no
	NeedsHuman  Outcome = "needs_human" // see Verdict.Obstacle
	NoForm      Outcome = "no_form"
	Refused     Outcome = "refused" // we said no
	Blocked     Outcome = "blocked" // a bot wall or a rate limit
	Unreachable Outcome = "unreachable"
	Unconfirmed Outcome = "unconfirmed"
)

// Obstacle is what a person has to deal with when the outcome is NeedsHuman.
type Obstacle string

// The obstacles.
const (
	Captcha         Obstacle = "captcha"
	SentCode        Obstacle = "code" // a code that the vault cannot make
	Push            Obstacle = "push" // an approval on another device, or an emailed link
	ExpiredPassword Obstacle = "expired_password"
	OtherObstacle   Obstacle = "other"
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

// Verdict is the end of a login, before it is scrubbed.
type Verdict struct {
	Outcome  Outcome
	Obstacle Obstacle
	// Evidence is our reason. Raw fills its %s.
	Evidence scrub.Wording
	Raw      []string
	// Said is the site's own message, if it showed one.
	Said string
	Fix  string
	// ofCode says that the site refused a one-time code, and not the password.
	ofCode bool
	// pastPassword says that the site has gone on to a step that only a right password reaches.
	pastPassword bool
}

// say makes a sentence of ours, and takes only a constant.
var say = scrub.Words

func verdict(outcome Outcome, evidence scrub.Wording, raw ...string) Verdict {
	return Verdict{Outcome: outcome, Evidence: evidence, Raw: raw, Fix: fixes[outcome]}
}

func needsHuman(obstacle Obstacle, evidence scrub.Wording, raw ...string) Verdict {
	v := verdict(NeedsHuman, evidence, raw...)
	v.Obstacle = obstacle
	return v
}

func (v Verdict) saying(m signs.Message) Verdict {
	v.Said = m.Text
	return v
}

func (v Verdict) fixedBy(fix string) Verdict {
	v.Fix = fix
	return v
}

func (v Verdict) after(wait time.Duration) Move { return Move{Kind: End, After: wait, Verdict: v} }

// Explain returns the evidence, with the page's parts of it scrubbed.
func (v Verdict) Explain(scrubber *scrub.Scrubber) scrub.Text {
	texts := make([]scrub.Text, len(v.Raw))
	for i, raw := range v.Raw {
		texts[i] = scrubber.Text(raw)
	}
	return v.Evidence.With(texts...)
}
