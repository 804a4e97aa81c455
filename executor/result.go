package executor

import (
	"keyusher/executor/internal/act"
	"keyusher/executor/internal/chrome"
	"keyusher/login"
	"keyusher/scrub"
)

// The types that callers share with the packages below.
type (
	Outcome      = login.Outcome
	Obstacle     = login.Obstacle
	Action       = act.Action
	Verb         = act.Verb
	Screen       = act.Screen
	Place        = chrome.Point
	Button       = chrome.Button
	DialogAnswer = chrome.DialogAnswer
)

// The outcomes and obstacles.
const (
	LoggedIn    = login.LoggedIn
	Rejected    = login.Rejected
	NeedsHuman  = login.NeedsHuman
	NoForm      = login.NoForm
	Refused     = login.Refused
	Blocked     = login.Blocked
	Unreachable = login.Unreachable
	Unconfirmed = login.Unconfirmed

	Captcha         = login.Captcha
	SentCode        = login.SentCode
	Push            = login.Push
	ExpiredPassword = login.ExpiredPassword
	OtherObstacle   = login.OtherObstacle
)

// The verbs that the worker itself uses. Any other is named as package api names it.
const (
	View = act.View
	Open = act.Open
	Wait = act.Wait
)

// DefaultActionTimeout bounds an action that sets no Timeout.
const DefaultActionTimeout = act.DefaultTimeout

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
}

// Capture is a scrubbed page that replay can read, and what the detector chose
// on the live page.
type Capture struct {
	HTML     scrub.Text
	Decision string // the kind of the best form, as replay names it, or ""
}
