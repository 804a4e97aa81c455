package login

import (
	"slices"
	"time"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/scrub"
	"keyusher/signs"
)

// The rules for a login that cannot go on as it would.

// interrupted applies when no more pages will be read.
func interrupted(r *reading) (Move, bool) {
	v := verdict(NoForm, say("no login form could be used in time"))
	switch {
	case r.Interruption == "":
		return Move{}, false
	case r.Interruption == PageTooLarge:
		v = verdict(NoForm, say("the page is too large to read")).
			fixedBy("the owner sets the entry's URL to a smaller page with the form, or raises limits.page_nodes")
	case r.last != nil:
		v = verdict(Unconfirmed, say("the site gave no clear answer in time"))
	case r.Interruption == TimeUpLoading:
		v = verdict(Unreachable, say("the site did not answer in time"))
	case r.pending.Outcome != "" && r.pending.Outcome != LoggedIn:
		v = r.pending
	}
	return v.after(atOnce), true
}

// httpChallenge applies while a server asks for Basic or Digest credentials.
func httpChallenge(r *reading) (Move, bool) {
	switch from := r.Gate.Challenger; {
	case r.Page != nil:
		return Move{}, false
	case from == nil:
		return Move{Kind: Wait}, true
	case !r.Gate.MayFill(*from):
		return verdict(Refused, say("%s asks for HTTP credentials, and is not approved"), from.String()).after(atOnce), true
	case r.httpAuth:
		return verdict(Rejected, say("the site asked for the HTTP credentials again")).after(atOnce), true
	case r.passwordSent:
		return needsHuman(OtherObstacle, say("the site asks for HTTP credentials too, and a job makes one attempt")).after(atOnce), true
	}
	return Move{Kind: AnswerChallenge}, true
}

const correctEntry = "the owner corrects the entry, or takes over in the console"

// fieldFaults are the hindrances that keep a form from being what we meant it
// to be, and how long each is tried. The %s is the field's name.
var fieldFaults = map[string]struct {
	says     scrub.Wording
	patience time.Duration
}{
	Misfit:            {say(`the vault's value does not fit the boxes of "%s"`), atOnce},
	"no_option":       {say(`the list "%s" has no option for the vault's value`), atOnce},
	"altered":         {say(`the page changed what was typed into "%s"`), atOnce},
	"takes_keys":      {say(`the field "%s" takes its text from a script`), atOnce},
	"invalid_empty":   {say(`the browser stopped it, since "%s" may not be empty`), atOnce},
	"invalid_type":    {say(`the browser stopped it, since "%s" takes another kind of value, such as an email address`), atOnce},
	"invalid_pattern": {say(`the browser stopped it, since the value of "%s" is not in the format that the page demands`), atOnce},
	"invalid_length":  {say(`the browser stopped it, since the value of "%s" is not of the length that the page demands`), atOnce},
	"invalid":         {say(`the browser stopped it, since the page does not accept the value of "%s"`), atOnce},
	"readonly":        {say(`the field "%s" cannot be typed into, as with keys on the screen`), lateWiring},
	"emptied":         {say(`the page keeps emptying "%s"`), hindrancePatience},
	"gone":            {say(`the page keeps replacing "%s"`), hindrancePatience},
}

// hindered clears away what kept a move from being made, or stops trying.
func hindered(r *reading) (Move, bool) {
	h := r.Hindrance
	fault, isFault := fieldFaults[h.State]
	switch {
	case h.State == "":
		return Move{}, false
	case h.State == TooLong:
		return verdict(Refused, say(`the vault's value is longer than the field "%s" allows, so nothing was sent`), h.Field).
			fixedBy("the owner stores the value as the site knows it; a site may have cut it short when it was set").after(atOnce), true
	case h.State == CodeMisfit:
		return needsHuman(SentCode, say("the form's boxes do not fit the length of the code")).after(atOnce), true
	case (h.State == "altered" || h.State == "takes_keys") && r.mayRetype():
		return Move{Kind: Wait, retype: true}, true
	case isFault && h.Trying >= fault.patience && (h.Field != "" || fault.patience == atOnce):
		v := needsHuman(OtherObstacle, say("the form was not sent: ").Then(fault.says), h.Field)
		return v.saying(signs.Message{Text: h.Said}).fixedBy(correctEntry).after(atOnce), true
	case h.Trying > hindrancePatience && r.passwordSent:
		return verdict(Unconfirmed, say("the page's next control stayed %s"), h.State).after(atOnce), true
	case h.Trying > hindrancePatience:
		return verdict(NoForm, say("the form or the way to it stayed %s, so it was not used"), h.State).after(atOnce), true
	case h.State == "readonly":
		return Move{Kind: ClickField}, true
	case h.State == "covered" || h.State == "buried":
		return Move{Kind: Uncover, Control: r.signs.Dismiss, Escape: h.Trying > soon}, true
	}
	return Move{Kind: Wait}, true
}

// fillAnew applies when a page has sent nothing and emptied its form, as one does that a framework takes over late.
func (r *reading) fillAnew(form *formdetect.Form, said signs.Message, complains bool) Move {
	m, untried := r.once("fill anew", r.fill(form, r.plan(form)))
	if !untried || m.Kind != Fill || complains || r.signs.Busy || r.codeSent || r.last.retries == 0 || r.Reply.FormGone {
		return r.notSent(form, said)
	}
	m.Anew, m.After = true, lateWiring
	return m
}

// lostText reports whether a field that was filled is empty now.
func (s *submission) lostText(form *formdetect.Form) bool {
	return slices.ContainsFunc(form.Fields, func(f formdetect.Field) bool { return slices.Contains(s.refs, f.Node.Ref) && !f.Node.Is(dom.Filled) })
}

// notSent is the verdict on a filled form that the page's own script has kept back.
func (r *reading) notSent(form *formdetect.Form, said signs.Message) Move {
	v := needsHuman(OtherObstacle, say("the form was filled, but the page sent nothing"))
	if field := invalidField(form); field != nil {
		v = needsHuman(OtherObstacle, say(`the form was not sent: the page marks "%s" as invalid`), formdetect.NameOf(field))
	}
	return v.saying(said).fixedBy(correctEntry).after(r.patience())
}

// mayRetype reports whether loading the form again would lose nothing.
func (r *reading) mayRetype() bool {
	return !r.byKeys && !r.secretSent() && len(r.fieldsSent) == 0 && !r.Gate.AgentMoved && !r.Gate.PersonIsDone
}
