package api

import (
	"time"

	"keyusher/fault"
)

// Reply is the answer to every operation. All of its page text is scrubbed.
type Reply struct {
	OK      bool   `json:"ok" doc:"For a login, true only when the outcome is logged_in."`
	Session string `json:"session,omitempty" doc:"Set while the session is open."`
	Token   string `json:"token,omitempty" doc:"For a signed job: the bearer token that opens this session alone."`

	Outcome  string `json:"outcome,omitempty" enum:"logged_in,rejected,needs_human,no_form,refused,blocked,unreachable,unconfirmed"`
	Obstacle string `json:"obstacle,omitempty" doc:"What a person has to deal with, for needs_human."`
	Evidence string `json:"evidence,omitempty" doc:"The reason for the outcome."`
	Said     string `json:"said,omitempty" doc:"The site's own message. Untrusted."`
	// SignedOut answers an action, not a login.
	SignedOut bool `json:"signed_out,omitempty" doc:"The site has ended the session. A login in it returns to the page that the agent was on."`

	URL     string   `json:"url,omitempty"`
	Title   string   `json:"title,omitempty"`
	View    string   `json:"view,omitempty" doc:"The page, with labels in place of secrets. Untrusted."`
	Picture []byte   `json:"picture,omitempty" doc:"For screenshot: a PNG in base64, drawn from the scrubbed page."`
	Notes   []string `json:"notes,omitempty" doc:"Dialogs, downloads, new tabs and advice."`
	Tabs    []Tab    `json:"tabs,omitempty"`

	// The lists are empty, not absent, in the answer to their own operation.
	Logins    []LoginInfo    `json:"logins,omitzero"`
	Sessions  []SessionInfo  `json:"sessions,omitzero"`
	Closed    []string       `json:"closed,omitzero" doc:"The sessions that the call ended."`
	Approvals []Approval     `json:"approvals,omitzero"`
	Kept      []KeptInfo     `json:"kept,omitzero"`
	Rotations []Rotation     `json:"rotations,omitzero"`
	Holds     []Hold         `json:"holds,omitzero"`
	Captures  []CapturedPage `json:"captures,omitzero"`
	// Trace is the content of a file for replay.
	Trace string `json:"trace,omitempty"`

	Job     *JobInfo     `json:"job,omitempty"`
	Waiting *Waiting     `json:"waiting,omitempty" doc:"Set while a login has no outcome yet. Call wait to follow it."`
	Error   *fault.Error `json:"error,omitempty"`
}

// Failure returns the Reply for an error.
func Failure(err error) Reply { return Reply{Error: fault.From(err)} }

// Tab is an open tab or popup.
type Tab struct {
	Index   int    `json:"index"`
	URL     string `json:"url"`
	Title   string `json:"title"`
	Current bool   `json:"current,omitempty"`
}

// LoginInfo is a login that an agent may ask for.
type LoginInfo struct {
	Name string `json:"name"`
	Site string `json:"site" doc:"The origin of the login page."`
	Ask  bool   `json:"ask,omitempty" doc:"The owner approves each use."`
	Held bool   `json:"held,omitempty" doc:"Refused until the owner releases it."`
}

// State is where a job and its session stand.
type State string

// The states, in the order that a job goes through them.
const (
	StateWaiting State = "waiting" // for the owner's approval
	StateRunning State = "running" // the login is queued or under way
	StateOpen    State = "open"
	StateEnded   State = "ended"
)

// SessionInfo is an open session.
type SessionInfo struct {
	ID        string    `json:"id"`
	Name      string    `json:"name" doc:"The entry, or the job's id."`
	Site      string    `json:"site"`
	Caller    string    `json:"caller" doc:"Who has the session."`
	State     State     `json:"state"`
	Outcome   string    `json:"outcome,omitempty"`
	Obstacle  string    `json:"obstacle,omitempty" doc:"What the login needs a person for."`
	SignedOut bool      `json:"signed_out,omitempty" doc:"The site has ended the session since its login."`
	TakenOver bool      `json:"taken_over,omitempty" doc:"A person has the session."`
	Opened    time.Time `json:"opened"`
	LastUsed  time.Time `json:"last_used"`
}

// JobInfo is the state of a signed job.
type JobInfo struct {
	ID      string `json:"id"`
	State   State  `json:"state"`
	Session string `json:"session,omitempty"`
	Outcome string `json:"outcome,omitempty"`
	Ended   string `json:"ended,omitempty" doc:"Why the session ended."`
}

// Waiting says what a login waits for.
type Waiting struct {
	For   string    `json:"for" enum:"approval,login,person"`
	Until time.Time `json:"until,omitzero" doc:"When the worker gives up."`
}

// Approval is a request that waits for the owner.
type Approval struct {
	Session string    `json:"session"`
	Caller  string    `json:"caller"`
	Name    string    `json:"name"`
	Origins []string  `json:"origins"`
	Asked   time.Time `json:"asked"`
	Until   time.Time `json:"until"`

	// The rest is set when a session wants a secret in a form, and its text is the page's or the agent's.
	Number int      `json:"number,omitempty" doc:"Approve it with this number, so that no later request can take its place."`
	Secret string   `json:"secret,omitempty" doc:"password, code or kept:NAME."`
	URL    string   `json:"url,omitempty"`
	Title  string   `json:"title,omitempty"`
	Form   []string `json:"form,omitempty" doc:"The form, as lines of a view. Untrusted."`
	Steps  []string `json:"steps,omitempty" doc:"The agent's last actions, oldest first. Untrusted."`
}

// Hold is a secret that no login may use until the owner releases it.
type Hold struct {
	Name   string    `json:"name"`
	Cause  string    `json:"cause,omitempty" doc:"rejected, guessed, unanswered, interrupted or wrong_codes."`
	Reason string    `json:"reason"`
	Said   string    `json:"said,omitempty" doc:"The site's own message, scrubbed."`
	Since  time.Time `json:"since"`
}

// CapturedPage is a scrubbed page that replay can read.
type CapturedPage struct {
	HTML     string `json:"html"`
	Decision string `json:"decision" doc:"What the detector chose on the live page."`
}
