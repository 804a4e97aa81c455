// Package api is the worker's vocabulary: the operations, one Request, one
// Reply, and the Service interface that the worker and every client share. The
// agent's command imports it, so it stays free of heavy imports.
package api

import (
	"context"
	"slices"
)

// Service answers operations for one caller. A failure is a Reply with an Error.
type Service interface {
	Call(ctx context.Context, req Request) Reply
}

// Op names an operation.
type Op string

// The agent's operations on logins and sessions.
const (
	Logins   Op = "logins"
	Login    Op = "login" // Name, or SignedJob, or Session to carry on or sign in again
	Sessions Op = "sessions"
	Close    Op = "close" // Session, or All
)

// The agent's actions in a session. Each has the name of its executor.Verb.
const (
	View        Op = "view"
	Open        Op = "open"
	Click       Op = "click"
	DoubleClick Op = "double_click"
	Fill        Op = "fill"
	Type        Op = "type"
	Select      Op = "select"
	Check       Op = "check"
	Uncheck     Op = "uncheck"
	Press       Op = "press"
	Hover       Op = "hover"
	Focus       Op = "focus"
	Scroll      Op = "scroll"
	Back        Op = "back"
	Forward     Op = "forward"
	Reload      Op = "reload"
	Tabs        Op = "tabs"
	SwitchTab   Op = "tab"
	NewTab      Op = "new_tab"
	CloseTab    Op = "close_tab"
	Upload      Op = "upload"
	Replace     Op = "replace"
	SelectText  Op = "select_text"
	Copy        Op = "copy"
	Drag        Op = "drag"
	MouseDown   Op = "mouse_down"
	MouseUp     Op = "mouse_up"
	Wheel       Op = "wheel"
	KeyDown     Op = "key_down"
	KeyUp       Op = "key_up"
	// Batch runs Steps in turn. It has no verb in the executor, and needs no place in a job's list.
	Batch Op = "batch"
	// Screenshot is a view that is drawn, after a scroll to Target if there is one.
	Screenshot Op = "screenshot"
	Confirm    Op = "confirm" // answers a prompt for the password or a code; Target is optional
	Keep       Op = "keep"    // Target, Name
	// Wait follows a login that is under way (by Session or JobID) and then
	// answers as that login does. Otherwise it waits for Text, URL or Target.
	// If time runs out on a login, the Reply has Waiting set: call again.
	Wait Op = "wait"
)

// The dispatcher's operations. It runs a job with Login and SignedJob.
const (
	JobState Op = "job"    // JobID
	Revoke   Op = "revoke" // JobID
	// Code gives an emailed or texted Code to the login that waits for one, named
	// by Session or JobID, and answers with what became of that login.
	Code Op = "code"
)

// The owner's operations. The owner also has Sessions, Close, JobState,
// Revoke and Code, over everyone's sessions and jobs.
const (
	Approvals Op = "approvals"
	Approve   Op = "approve" // Session and Number, or the only request that waits
	Deny      Op = "deny"    // as Approve
	Holds     Op = "holds"
	Release   Op = "release" // Name: an entry, or a secret as Holds lists it
	Capture   Op = "capture" // Session
	Kept      Op = "kept"    // lists the kept secrets by name, and the rotations
	Rotate    Op = "rotate"  // Name; it answers when the rotation has ended
	Reveal    Op = "reveal"  // Name; records that the owner's command prints it, and returns nothing
	Console   Op = "console" // answered by the owner's door, with a sign-in link in URL
)

// Actions lists the operations that act on a page.
func Actions() []Op {
	return []Op{
		View, Open, Click, DoubleClick, Fill, Type, Select, Check, Uncheck, Press, Hover, Focus,
		Scroll, Back, Forward, Reload, Tabs, SwitchTab, NewTab, CloseTab, Upload, Confirm, Keep, Wait, Screenshot,
		Replace, SelectText, Copy, Drag, MouseDown, MouseUp, Wheel, KeyDown, KeyUp, Batch,
	}
}

// AgentOps lists all that an agent may call.
func AgentOps() []Op { return append([]Op{Logins, Login, Sessions, Close}, Actions()...) }

// DispatcherOps lists all that a dispatcher may call.
func DispatcherOps() []Op { return []Op{Login, Wait, JobState, Revoke, Code} }

// OwnerOps lists all that the owner may call.
func OwnerOps() []Op {
	return []Op{Approvals, Approve, Deny, Holds, Release, Kept, Rotate, Reveal, Capture, Sessions, Close, JobState, Revoke, Code}
}

// Path is where the operation is served over HTTP: POST a Request as JSON, and
// read a Reply whatever the status. A token goes in "Authorization: Bearer".
func (op Op) Path() string { return "/v1/" + string(op) }

// Role is a kind of caller.
type Role string

// The roles.
const (
	Agent      Role = "agent"
	Dispatcher Role = "dispatcher"
	Owner      Role = "owner"
)

// May reports whether the role has the operation.
func (r Role) May(op Op) bool {
	switch r {
	case Agent:
		return slices.Contains(AgentOps(), op)
	case Dispatcher:
		return slices.Contains(DispatcherOps(), op)
	case Owner:
		return slices.Contains(OwnerOps(), op)
	}
	return false
}

// Caller is who makes a call. A door works it out; no Request can claim it.
type Caller struct {
	Role Role   `json:"role"`
	Name string `json:"name,omitempty"`
	// Session is set for the bearer of a session's token, who has that session alone.
	Session string `json:"session,omitempty"`
}

// LocalAgent is the name of whoever calls on the agent's socket with no token.
const LocalAgent = "local"

func (c Caller) String() string {
	switch {
	case c.Session != "":
		return "token:" + c.Session
	case c.Name != "":
		return string(c.Role) + ":" + c.Name
	}
	return string(c.Role)
}
