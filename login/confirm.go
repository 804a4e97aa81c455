package login

import (
	"net/http"
	"slices"
	"strconv"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/scrub"
	"keyusher/signs"
)

// A confirmation is a login of one form that stays where it is. LoggedIn says that the prompt was passed.

// confirmation is the prompt that was allowed, by what outlasts a reading.
type confirmation struct {
	field int32 // its first, by ref
	wants scrub.Label
	form  [32]byte
	bare  bool
}

// Confirming returns the state for answering a prompt.
func Confirming(p Prompt) State {
	return State{confirming: &confirmation{p.Fields()[0].Ref, p.Wants(), Fingerprint(p.Fields()...), p.Bare}}
}

var confirmRules = []rule{
	{"interrupted", interrupted},
	{"no-page", func(r *reading) (Move, bool) {
		return verdict(Unconfirmed, say("the site asks for HTTP credentials")).after(atOnce), r.Page == nil
	}},
	{"hindered", hindered},
	{"in-circles", inCircles},
	{"answer", answerPrompt},
	{"guard-stopped", guardStopped},
	{"page-failed", pageFailed},
	{"turned-away", turnedAway},
	{"secret-refused", secretRefused},
	{"prompt-again", promptAgain},
	{"objection", objectionToForm},
	{"passed", promptPassed},
}

// confirm is Decide for a confirmation, which never looks for another way in.
func (r *reading) confirm() Move {
	if r.Page != nil {
		r.form, r.codeForm = r.promptNow(), nil
		if r.form != nil && r.confirming.wants == scrub.Code {
			r.form, r.codeForm = nil, r.form
		}
	}
	m, _ := first(r, confirmRules)
	if !slices.Contains([]Kind{Fill, ClickAgain, PressEnter, ClickField, Uncover, Wait, End}, m.Kind) {
		m = verdict(Unconfirmed, say("nothing on the page shows whether the site took the secret")).after(longQuiet).by(m.Rule)
	}
	if fix, own := confirmFixes[m.Verdict.Outcome]; own {
		m.Verdict.Fix = fix
	}
	return m.by("confirm")
}

var confirmFixes = map[Outcome]string{
	NeedsHuman:  "ask the owner to take over in the console",
	NoForm:      "run `keyusher view`, clear away what covers the form, and confirm again",
	Unconfirmed: "read the view to see what the site did; correct the form before you confirm again",
}

// promptNow returns the prompt's form: the very same before it is sent, and afterwards any that asks the same again.
func (r *reading) promptNow() *formdetect.Form {
	for _, form := range r.found.Forms {
		for _, f := range form.Fields {
			if f.Node.Ref != r.confirming.field && (r.last == nil || !slices.Contains(r.last.fields, identity(f.Node))) {
				continue
			}
			for _, p := range r.Prompts(f.Node, r.confirming.wants) {
				if r.last == nil && Fingerprint(p.Fields()...) == r.confirming.form || r.last != nil && (r.last.stillThere(p.Form) || captionOf(p.Form) == r.last.caption) {
					return p.Form
				}
			}
		}
	}
	return nil
}

func (r *reading) prompt() *formdetect.Form {
	if r.form != nil {
		return r.form
	}
	return r.codeForm
}

func answerPrompt(r *reading) (Move, bool) {
	form := r.prompt()
	switch {
	case r.last != nil:
		return Move{}, false
	case form == nil:
		return verdict(NoForm, say("the form changed before it was sent")).after(shortly), true
	}
	r.Gate.AgentChosePage = false // the gate has the owner's word for this form
	return r.fill(form, r.plan(form)), true
}

// secretRefused applies when the site says in so many words that the secret is wrong.
func secretRefused(r *reading) (Move, bool) {
	said, ok := r.says(signs.BadCredentials, signs.Locked, signs.BadCode)
	v := verdict(Rejected, say("the site refused the password"))
	if v.ofCode = r.codeSent && said.Kind != signs.Locked && (said.Kind == signs.BadCode || !r.passwordSent); v.ofCode {
		v.Evidence, v.Fix = say("the site refused the code"), "confirm once more; if that fails too, the owner checks the entry's TOTP key"
	}
	// A page behind the prompt may list failed logins.
	return v.saying(said).after(r.wordsPatience()), ok && (r.prompt() != nil || r.small() || said.Prominent && !r.signs.Content || r.Reply.FormOnTop && said.Prominent)
}

// promptAgain judges a prompt as a login form that is back. A form with more in
// it may be refused for another field, and one among a page's settings stays after a success.
func promptAgain(r *reading) (Move, bool) {
	form := r.prompt()
	if form == nil {
		return Move{}, false
	}
	same := r.last.stillThere(form)
	standsAlone := r.small() && !r.signs.Content || dialogAround(form.Fields[0].Node) != nil
	if same && r.Reply.Silent || r.confirming.bare && (standsAlone || r.complains()) {
		return r.formAgain(form), true
	}
	return Move{}, false
}

func objectionToForm(r *reading) (Move, bool) {
	said, objects := r.says(signs.Error, signs.Denied, signs.Required, signs.ServerError, signs.SignedOut, signs.CaptchaFailed)
	objects = objects && (r.prompt() != nil || r.small() || r.Reply.FormOnTop)
	status := max(r.Reply.Question.Status, r.Tab.Status)
	if r.Reply.FormOnTop {
		status = r.Reply.Question.Status
	}
	// As at a login, a script's 404 for something without the password may be about anything. The page has the last word.
	aside := r.Reply.FormOnTop && status == http.StatusNotFound && r.Reply.Disguised && r.prompt() == nil
	switch {
	case r.confirming.bare && status == http.StatusUnauthorized:
		return verdict(Rejected, say("the site answered HTTP 401")).saying(said).after(shortly), true
	case status >= http.StatusBadRequest && !aside:
		return verdict(Unconfirmed, say("the site answered the form with HTTP %s"), strconv.Itoa(status)).saying(said).after(shortly), true
	case objects:
		return verdict(Unconfirmed, say("the site objects to the form")).saying(said).after(shortly), true
	case r.Reply.Question.Failed && status == 0, !aside && r.replyFails():
		return verdict(Unconfirmed, say("the form's request failed")).after(soon), true
	case r.confirming.bare && r.prompt() == nil && r.small() && slices.ContainsFunc(r.Prompts(nil, ""), func(p Prompt) bool { return p.SignsIn }):
		return verdict(Unconfirmed, say("the site has ended the session, and asks for a login")).after(shortly), true
	}
	return Move{}, false
}

func promptPassed(r *reading) (Move, bool) {
	wait := max(r.scriptPatience(), oneDrawing)
	switch {
	case r.Reply.PostPending:
		return verdict(Unconfirmed, say("the site has not answered the form")).after(BusyPeriod), true
	case r.prompt() != nil && r.last.stillThere(r.prompt()), r.busy() && r.Tab.Scripted:
		wait = soon
	}
	return verdict(LoggedIn, say("the site did not refuse the secret")).after(wait), true
}

// SharingPassword returns a field, and the others of its form that take the same new password.
func (p *Page) SharingPassword(field *dom.Node) []*dom.Node {
	for _, form := range p.found.Forms {
		if fields := newPasswordFields(form); slices.Contains(fields, field) {
			return append([]*dom.Node{field}, fields...)
		}
	}
	return []*dom.Node{field}
}

func newPasswordFields(form formdetect.Form) (fields []*dom.Node) {
	for _, f := range form.Fields {
		if f.Role == formdetect.RoleNewPassword {
			fields = append(fields, f.Node)
		}
	}
	return fields
}
