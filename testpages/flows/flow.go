// Package flows is a table of login flows and the loopback site that plays
// them. The site records attempts, traps and where each secret arrives, so a
// verdict is judged against what really happened.
//
// Page text may hold these placeholders:
//
//	{{app}} {{provider}} {{third}} {{outside}}  the origins of the four hosts
//	{{post}}                                    where the current step is sent
//	{{notice}}                                  the message after a refused attempt
//	{{user}} {{password}}                       the account, escaped for HTML
package flows

import (
	"slices"
	"time"

	"keyusher/executor"
)

// Flow is one way to log in, and the right verdict on it.
type Flow struct {
	Name string

	// App, Provider and Third place a host, as a scheme and a name from
	// Network. Empty means http on a loopback address of its own.
	App, Provider, Third string
	// Sibling says that Third is of the app's own site, and may have the password.
	Sibling bool

	// Steps are served by every host: the first at /, and each at /signin/N.
	Steps []Step
	// Pages add paths, or replace /. Inside adds paths that need the session.
	Pages, Inside Pages
	// Then answers the last step, in place of a redirect to the home page.
	Then Page
	// Refuse answers a wrong value, in place of the step with a notice.
	Refuse Page
	// Home replaces the page behind the login. It should show Mark.
	Home    string
	Session SessionKind
	// Latency delays the answer to each step.
	Latency time.Duration

	// Wrong is the role for which the vault holds a value that the site refuses.
	Wrong Role
	// Username and Password replace the made-up ones.
	Username, Password string
	// AccountSeed makes up the same account each time. If empty, the account is random.
	AccountSeed string
	// FirstCode says what is wrong with the code that the vault makes first.
	FirstCode CodeFlaw
	// HasWorked says that the site has accepted the password before.
	HasWorked bool
	// ClockAhead is how far the site's clock is ahead of ours.
	ClockAhead time.Duration
	// Timeout replaces the login's default bound, for pages that never answer.
	Timeout time.Duration

	// Want lists the outcomes that are true. Empty means logged in.
	Want     []executor.Outcome
	Obstacle executor.Obstacle
	// Said is the site's notice, which the verdict must quote.
	Said string
	// Evidence is a regular expression that the verdict's evidence must match.
	Evidence string
	// Unsent says that the password must not be tried at all.
	Unsent bool
	// Ticked is the box that the reply and the audit trail must say was ticked.
	Ticked string
	// Reaches is a path that some host must have been asked for.
	Reaches string
}

// Step is a page of a login, and what the site wants in each field that it sends.
type Step struct {
	HTML  string
	Takes Fields
}

// Fields gives the role of each field by name. Fields of one name are joined.
type Fields map[string]Role

// Role is what belongs in a field.
type Role int

// The roles.
const (
	User Role = iota + 1
	Password
	HashedPassword // SHA-256, in hex
	Code
	Tenant // the vault's extra field "organisation"
	Blank  // a decoy or an option, which must not be sent with a value
	UndashedUser
	PasswordAgain    // beside a code that the site has asked for, which is no new attempt
	PasswordThenCode // in one field
	CodeThenPassword
	ChosenOfPassword // its 2nd, 5th and 7th characters
	SecurityNumber   // the vault's extra field of that name
	Word             // the vault's extra field "memorable word"
	ChosenOfWord
)

// SessionKind is how the site knows a browser that has logged in.
type SessionKind int

// The kinds of session.
const (
	NewCookie  SessionKind = iota
	SameCookie             // set on the first visit, and never changed
	Bearer                 // a token that the page keeps and sends itself
)

// CodeFlaw is a reason not to use a one-time code.
type CodeFlaw int

// The flaws. The site refuses a code that has one.
const (
	Expiring CodeFlaw = iota + 1
	AlreadyUsed
)

// Mark is text that only a logged-in browser is shown.
const Mark = "Three invoices await review"

// All returns every flow.
func All() []Flow {
	return slices.Concat(finding(), filling(), successes(), failures(), plainHomes(), falseHomes(), oddAnswers(), foldedAway(), lockedForms(), codes(), signOn(), httpAuth(), origins(), guard(), hangs(),
		outages(), pretences(), oddForms())
}

// Named returns the flow of that name, and panics if there is none.
func Named(name string) Flow {
	all := All()
	if i := slices.IndexFunc(all, func(f Flow) bool { return f.Name == name }); i >= 0 {
		return all[i]
	}
	panic("no flow is named " + name)
}

// Plain returns the simplest flow, with the given pages behind its login.
func Plain(inside Pages) Flow {
	return Flow{Name: "plain form", Steps: plain(), Inside: inside}
}

func (f Flow) takes(roles ...Role) bool {
	for _, step := range f.Steps {
		for _, taken := range step.Takes {
			if slices.Contains(roles, taken) {
				return true
			}
		}
	}
	return false
}

func want(outcomes ...executor.Outcome) []executor.Outcome { return outcomes }
