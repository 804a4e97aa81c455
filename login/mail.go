package login

import (
	"slices"

	"keyusher/dom"
	"keyusher/fault"
	"keyusher/formdetect"
	"keyusher/signs"
)

// Mail is the state of an entry's mailbox.
type Mail struct {
	Named  bool `json:"named,omitempty"`
	Texted bool `json:"texted,omitempty"`
	// Expected says that the login has done something for which the site may send a message, and has not looked yet.
	Expected bool `json:"expected,omitempty"`
	// Failure is why the last look gave no code or link.
	Failure *fault.Error `json:"failure,omitempty"`
}

// withMail has a mailbox do what the other rules would leave to a person.
func (r *reading) withMail(m Move) Move {
	if !r.Gate.Mail.Named || r.Page == nil || r.Interruption != "" || r.Hindrance.State != "" {
		return m
	}
	s := stuck{m}
	instead, applies := first(r, []rule{
		{"reset-page", linkLedToReset},
		{"link-refused", s.linkRefused},
		{"confirm-link", s.confirmLink},
		{"name-for-mail", s.nameForMail},
		{"ask-for-mail", s.askForMail},
		{"read", s.readMail},
	})
	if !applies {
		return m
	}
	return instead.by("mail")
}

// stuck is the move that the other rules chose.
type stuck struct{ Move }

// hasNoAnswer reports whether the login would end for want of a way on.
func (s stuck) hasNoAnswer() bool {
	v := s.Verdict
	return v.Outcome == Unconfirmed || v.Outcome == NoForm || v.Obstacle == OtherObstacle
}

// linkLedToReset ends the session, in which the agent could else choose the password.
func linkLedToReset(r *reading) (Move, bool) {
	return verdict(Refused, say("the emailed link led to a form for a new password")).
		fixedBy("the owner signs in by hand once, and sets the entry's URL to the login page").after(atOnce), r.linkOpened && r.small() && r.asksNewPassword()
}

// linkRefused keeps a link that has expired from holding the password.
func (s stuck) linkRefused(r *reading) (Move, bool) {
	v := needsHuman(Push, say("the site did not take its emailed link"))
	v.Said = s.Verdict.Said
	return v.after(s.After), r.linkOpened && s.Verdict.Outcome == Rejected
}

// confirmLink presses the button by which a site tells a person from a mail scanner.
func (s stuck) confirmLink(r *reading) (Move, bool) {
	if !r.linkOpened || !s.hasNoAnswer() || !r.small() || r.form != nil || r.showsSignOut() || r.Gate.AgentChosePage {
		return Move{}, false
	}
	return r.clickOnce(signs.SignInButton(r.Page.Page), shortly)
}

// mailRequest returns the control that has the site send a message, if the login may use it.
func (r *reading) mailRequest() *dom.Node {
	if r.codeSent || r.Gate.AgentChosePage || r.showsSignOut() && !r.small() {
		return nil
	}
	control := signs.MailRequest(r.Page.Page, r.Gate.Mail.Texted)
	if control == nil || !r.Gate.MayFill(control.Owner().Origin) || r.last != nil && r.last.caption == captionOf(&formdetect.Form{Submit: control}) {
		return nil
	}
	return control
}

func (r *reading) hasNoPassword() bool { return !r.secretSent() && !r.vault().Password }

// nameForMail sends the username by the button that asks for a message. The
// detector counts such a form as a way round the login, or as its second button.
func (s stuck) nameForMail(r *reading) (Move, bool) {
	if s.Kind != Click && !s.hasNoAnswer() {
		return Move{}, false
	}
	button := r.mailRequest()
	if button == nil || button.Tag == "a" || !r.hasNoPassword() {
		return Move{}, false
	}
	form := r.usernameFormOf(button)
	if form == nil {
		return Move{}, false
	}
	return r.once("name for mail", r.fill(form, r.plan(form)))
}

// usernameFormOf returns the lone field that a button sends, unless it is for something else than a login.
func (r *reading) usernameFormOf(button *dom.Node) *formdetect.Form {
	if r.codeForm != nil || slices.ContainsFunc(r.found.Forms, func(f formdetect.Form) bool { return !f.Kind.SignsIn() && f.Root.Contains(button) }) {
		return nil
	}
	for root := button.Parent; root != nil && root.Tag != "body"; root = root.Parent {
		var fields []formdetect.Field
		for n := range root.All() {
			if n.Tag == "input" && n.IsTextField() && n.InputType() != "password" && n.Visible() {
				fields = append(fields, formdetect.Field{Node: n, Role: formdetect.RoleUsername})
			}
		}
		if len(fields) == 1 {
			return &formdetect.Form{Kind: formdetect.Login, Root: root, Fields: fields, Submit: button}
		}
		if len(fields) > 1 || root.Tag == "form" {
			break
		}
	}
	return nil
}

// askForMail presses "Email me a code", where a site sends nothing unasked.
func (s stuck) askForMail(r *reading) (Move, bool) {
	_, sent := r.signs.Find(signs.SentCode, signs.Push)
	switch {
	case s.Verdict.Obstacle == SentCode && r.last != nil && (!sent || r.codeForm == nil):
	case s.hasNoAnswer() && (r.passwordSent && r.form == nil && r.small() || r.hasNoPassword()):
	default:
		return Move{}, false
	}
	control := r.mailRequest()
	m, untried := r.once("ask for mail", Move{Kind: AskForMail, Control: control, PasswordAccepted: r.passwordSent})
	sendsTheCodeForm := r.codeForm != nil && r.codeForm.Submit == control
	return m, untried && control != nil && !sendsTheCodeForm
}

func (s stuck) readMail(r *reading) (Move, bool) {
	if s.Kind != End || r.last == nil || r.Gate.AgentChosePage || !s.waitsForMail(r) {
		return Move{}, false
	}
	wantsCode, obstacle := r.codeForm != nil || s.Verdict.Obstacle == SentCode && (s.Form != nil || !signs.WordingOf(s.Verdict.Said).Link), Push
	if wantsCode {
		obstacle = SentCode
	}
	if failure := r.Gate.Mail.Failure; failure != nil {
		v := needsHuman(obstacle, say("the site waits for what it has sent, and %s"), failure.Message).fixedBy(failure.Fix)
		v.Said = s.Verdict.Said
		return v.after(atOnce), true
	}
	m := Move{Kind: ReadCode, After: s.After, PasswordAccepted: r.passwordSent}
	if wantsCode {
		return m, r.Gate.Mail.Expected
	}
	m.Kind, m.After = OpenLink, max(m.After, r.scriptPatience()) // a form for the code may be on its way
	return m, r.Gate.Mail.Expected && !r.linkOpened
}

func (s stuck) waitsForMail(r *reading) bool {
	if s.Verdict.Obstacle == SentCode {
		return true
	}
	if s.Verdict.Obstacle == Push && r.passwordSent {
		said := signs.WordingOf(s.Verdict.Said)
		return said.Link || said.Mailbox
	}
	// With no password, mail is the only way in, whatever the page's words.
	return s.Verdict.Obstacle == Push || s.Verdict.Outcome == Unconfirmed && !r.Reply.Silent && !r.failing() && r.hasNoPassword()
}

// afterLink returns the state once a sign-in link has taken the place of a code's form.
func (s State) afterLink(page *Page) State {
	sub := newSubmission(page, Move{Form: &formdetect.Form{Fields: []formdetect.Field{{Node: page.Root}}}})
	s.last, s.codeSent, s.linkOpened = sub, true, true
	return s
}
