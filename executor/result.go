package executor

import "keyusher/scrub"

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

// Verdict is the end of a login.
type Verdict struct {
	Outcome  Outcome
	Obstacle Obstacle
	// Evidence is our reason for the outcome.
	Evidence scrub.Text
	// Said is the site's own message, if it showed one.
	Said scrub.Text
	// Fix says what to do next. It is empty for LoggedIn.
	Fix string
	// Screen is the page at the end. It is empty if none could be read.
	Screen Screen

	// said is Said before it is scrubbed, which waits for the session's cookies.
	said string
}

// Screen is what an agent is shown after a call.
type Screen struct {
	URL, Title scrub.Text
	View       scrub.Text
	// Notes report dialogs, downloads, new tabs, refused requests and advice.
	Notes []scrub.Text
	// Tabs is set by the tab verbs, and whenever more than one tab is open.
	Tabs []Tab
}

// Tab is an open tab or popup.
type Tab struct {
	Index      int // from 0, in the order of opening
	URL, Title scrub.Text
	Current    bool
}

// Capture is a scrubbed page that replay can read, and what the detector chose
// on the live page.
type Capture struct {
	HTML     scrub.Text
	Decision string // the kind of the best form, as replay names it, or ""
}
