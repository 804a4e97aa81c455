package login

import (
	"time"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/scrub"
)

// Kind is what a move does.
type Kind string

// The kinds of move, with the fields of Move that each reads.
const (
	Fill            Kind = "fill"        // Form, Entries: fills and submits
	Click           Kind = "click"       // Control
	Tick            Kind = "tick"        // Control: a box that the form requires, or its label
	Unfold          Kind = "unfold"      // Control: a click that leaves the last submit's record open
	ClickAgain      Kind = "click_again" // the last submit's button
	PressEnter      Kind = "press_enter" // in the last submit's last field
	UsePasskey      Kind = "use_passkey" // Entries, Control
	AnswerChallenge Kind = "answer_challenge"
	AskForMail      Kind = "ask_for_mail" // Control: a click that has the site send a message
	ReadCode        Kind = "read_code"    // from the mailbox, for the next fill
	OpenLink        Kind = "open_link"    // from the mailbox
	PassServer      Kind = "pass_server"  // an HTTP challenge was accepted, and a form follows
	ClosePopup      Kind = "close_popup"
	StartAgain      Kind = "start_again"
	Forget          Kind = "forget"      // wipes a remembered session, and starts again
	ClickField      Kind = "click_field" // the one that hindered the last move
	Uncover         Kind = "uncover"     // Control, if any, and else Escape if that is set
	Wait            Kind = "wait"
	Ask             Kind = "ask" // Probe, and Control for a consent: then decide on the same page again
	End             Kind = "end" // Verdict
)

// Move is what a login does next, once the page has called for it for a while.
type Move struct {
	Kind Kind
	// Rule names the rule that chose it, from the general to the particular.
	Rule string
	// After is how long every reading must give the same move before it is made.
	After time.Duration
	// Complete says that nothing which the page is still loading can change the move.
	Complete bool
	// Deep makes the next reading look for closed shadow roots everywhere.
	Deep bool

	Control *dom.Node
	Form    *formdetect.Form
	Entries []Entry
	Escape  bool
	Probe   Probe
	Verdict Verdict
	// PasswordAccepted says that the site has gone on to a further step.
	PasswordAccepted bool
	// CodeAsked says that the step is the same form, with a new field for a code.
	CodeAsked bool
	// Anew fills a form whose submit has sent nothing, and whose fields the page has since emptied.
	Anew bool

	// name tells moves of one kind apart across readings.
	name string
	once bool // a move of that name is made once in a login
	// entrance marks a click on a way in, and hasOthers that it is one of several.
	entrance, hasOthers bool
	// again marks a further attempt, which a person has asked for.
	again bool
	// retype says that the form must be loaded again, and typed key by key.
	retype bool
}

// Entry is a field, and which secret goes there.
type Entry struct {
	Field  *dom.Node
	Secret scrub.Label
	Name   string // of an extra field of the vault's
	// A code is cut into Parts, one for each box.
	Part, Parts int
	// Any other secret may be spread over boxes of these Widths, of which this is
	// number Part, or be asked for by the Positions of some characters.
	Widths, Positions []int
	// A username with one of these Affixes is cut in two.
	Affixes []formdetect.Affix
	// Joining, if set, adds the one-time code.
	Joining *formdetect.Joining
	// Guarded marks an extra field that is a second secret, not a name.
	Guarded bool
	ByKeys  bool
}

// HasCode reports whether the field gets a one-time code, or part of one.
func (e Entry) HasCode() bool { return e.Secret == scrub.Code || e.Joining != nil }

// Same reports whether two readings have called for one move.
func (m Move) Same(other Move) bool {
	if m.Kind != other.Kind || m.name != other.name {
		return false
	}
	return m.name != "" || m.Verdict.Outcome == other.Verdict.Outcome && m.Verdict.Evidence == other.Verdict.Evidence
}

// Result is how far a move got.
type Result struct {
	Made bool `json:"made,omitempty"`
	// Sent says that a form counts as sent, whatever became of the move.
	Sent bool `json:"sent,omitempty"`
	// Repeatable says that it may be sent again, should the page send nothing.
	Repeatable bool `json:"repeatable,omitempty"`
}
