package login

import (
	"cmp"
	"fmt"
	"slices"

	"keyusher/dom"
	"keyusher/formdetect"
)

// loginStep applies to a form that asks for a username, a password or both.
func loginStep(r *reading) (Move, bool) {
	switch {
	case r.form == nil:
		return Move{}, false
	case r.httpAuth && !r.Gate.AgentChosePage && !r.failing() && !r.showsSignOut() && r.small():
		// The server in front has accepted the password, so its application may have it too.
		return Move{Kind: PassServer, Form: r.form}.by("behind-server"), true
	case r.passwordSent:
		return formAfterPassword(r)
	}
	return first(r, []rule{
		{"foreign", func(r *reading) (Move, bool) { return r.refuseOrigin(r.form) }},
		{"username-again", usernameAgain},
		{"retype", func(r *reading) (Move, bool) { return Move{Kind: StartAgain, retype: true}, r.retypeDue }},
		{"captcha", captchaInForm},
		{"required-box", tickRequiredBox},
		{"enable-password", enablePassword},
		{"fill", fillLoginForm},
	})
}

// refuseOrigin applies to a form that may not be filled.
func (r *reading) refuseOrigin(form *formdetect.Form) (Move, bool) {
	if r.Gate.MayFill(originOf(form)) {
		return Move{}, false
	}
	// A foreign frame may be one of several ways in.
	if r.Gate.MayFill(r.origin()) {
		if m, applies := wayIn(r); applies {
			return m, true
		}
	}
	if m, left := r.leave(shortly); left {
		return m, true
	}
	return verdict(Refused, say("the login form is on %s, which is not approved"), originOf(form).String()).after(soon), true
}

func usernameAgain(r *reading) (Move, bool) {
	if r.asksPassword() || r.Gate.PersonIsDone || !r.namedAt.Has(originOf(r.form)) || !r.last.asksAgain(r.form) {
		return Move{}, false
	}
	return r.personOrFormAgain(), true
}

func (r *reading) personOrFormAgain() Move {
	if m, applies := waitsForPerson(r); applies {
		return m
	}
	return r.formAgain(r.form)
}

// choosePassword applies where a step may mail a link or a code, and the page also offers a password.
func choosePassword(r *reading) (Move, bool) {
	i := slices.IndexFunc(r.found.Entrances, func(e formdetect.Entrance) bool { return e.ToPassword })
	atStep := r.form != nil || r.codeForm != nil || r.last != nil
	if i < 0 || !atStep || r.secretSent() || r.asksPassword() || r.Gate.PersonGaveCode || !r.vault().Password {
		return Move{}, false
	}
	return r.clickOnce(r.found.Entrances[i].Node, atOnce)
}

// tickRequiredBox ticks nothing for a form that will not be sent.
func tickRequiredBox(r *reading) (Move, bool) {
	box := requiredBox(r.Page.Page, r.form)
	if box == nil || r.plan(r.form).obstacle.Outcome != "" {
		return Move{}, false
	}
	return r.once(fmt.Sprint("tick ", r.Tab.Document, formdetect.NameOf(box)), Move{Kind: Tick, Control: box})
}

func captchaInForm(r *reading) (Move, bool) {
	return needsHuman(Captcha, say("the form has a CAPTCHA, so nothing was filled")).after(r.captchaPatience(r.form)), r.captchaStands(r.form)
}

// disabledPassword returns the field without which a whole form looks like a first step.
func disabledPassword(form *formdetect.Form) *dom.Node {
	if password := PasswordField(form); form.Kind == formdetect.FirstStep && password != nil && password.Visible() && password.Is(dom.Disabled) {
		return password
	}
	return nil
}

func enablePassword(r *reading) (Move, bool) {
	password := disabledPassword(r.form)
	if password == nil {
		return Move{}, false
	}
	return r.clickOnce(choiceBefore(r.form, password), atOnce)
}

func fillLoginForm(r *reading) (Move, bool) {
	form := r.form
	p := r.plan(form)
	if r.repeats(p) {
		return r.personOrFormAgain(), true
	}
	if p.obstacle.Outcome == "" && !r.Gate.PersonIsDone {
		p.obstacle = leftToPerson(form)
	}
	if r.isForAnother(form) {
		p.obstacle = needsHuman(OtherObstacle, say(`the form's field "%s" is fixed to another account`), formdetect.NameOf(form.FixedName)).
			fixedBy("the owner corrects the entry's username or its URL")
	}
	m := r.fill(form, p)
	unfolding := r.Tab.Animating || form.Kind != formdetect.Login && r.clickedOn == r.Tab.Document
	if unfolding && partlyConcealed(form) {
		m.name, m.After = "a part", soon // the rest may be sliding in
	}
	if disabledPassword(form) != nil && r.Tab.Scripted && form.Fields[0].Node.Is(dom.Ours) {
		m.After = soon // the username may yet enable it
	}
	return m, true
}

// isForAnother applies only before a step of ours, after which the site may write our own name in any way.
func (r *reading) isForAnother(form *formdetect.Form) bool {
	if form.FixedName == nil || r.last != nil || r.Gate.PersonIsDone || !r.vault().Username {
		return false
	}
	return knownOf(r, ProbeOtherName, form.FixedName, r.Answers.OtherName)
}

// leftToPerson finds a part of a form that no secret goes into, and that a person would not pass by.
func leftToPerson(form *formdetect.Form) Verdict {
	if box := consentBox(form); box != nil {
		return needsHuman(OtherObstacle, say(`the form has a box, "%s", that is the owner's to tick`), formdetect.NameOf(box))
	}
	if list := form.UnchosenDrawing(); list != nil {
		return needsHuman(OtherObstacle, say(`the form has a list, "%s", in which nothing is chosen`), cmp.Or(formdetect.NameOf(list), list.VisibleText(dom.MaxName)))
	}
	for n := range form.Root.All() {
		if n.InputType() == "range" && n.Visible() {
			return needsHuman(Captcha, say(`the form has a slider, "%s", that is a person's to move`), formdetect.NameOf(n))
		}
		if form.Kind == formdetect.PasswordOnly && n.Is(dom.Editable) && n.Visible() && n.VisibleText(1) == "" {
			return needsHuman(OtherObstacle, say(`the form has an editor, "%s", in place of a field`), formdetect.NameOf(n))
		}
	}
	return Verdict{}
}

// formAfterPassword judges a login form that is there when the password is out.
func formAfterPassword(r *reading) (Move, bool) {
	form := r.form
	same := r.last.stillThere(form)
	if !same && r.servesAnotherPurpose(form) {
		return Move{}, false
	}
	if m, applies := first(r, []rule{
		{"with-code", passwordWithCode},
		{"new-captcha", newCaptcha},
		{"person-asks-again", personAsksAgain},
		{"another-secret", anotherSecret},
	}); applies {
		return m, true
	}
	if originOf(form) != r.last.origin && form.Kind == formdetect.FirstStep {
		return Move{}, false
	}
	m := r.personOrFormAgain()
	if m.Kind == End && m.Verdict.Said == "" && !r.codeSent && holdsUnseenCode(form) {
		m.After = max(m.After, quietPeriod) // the refusal may be a request for a code, whose field is unfolding
	}
	return m, true
}

// passwordWithCode applies when the site has added a field for a code to the
// form. Sending that again, with the password if the site has dropped it, is a step of the same attempt.
func passwordWithCode(r *reading) (Move, bool) {
	form := r.form
	if form.Field(formdetect.RoleCode) == nil || r.codeSent {
		return Move{}, false
	}
	password := form.Field(formdetect.RolePassword)
	switch {
	case password == nil || password.Is(dom.Filled) && (!r.last.hadCodeField || r.Gate.PersonGaveCode):
		return r.askedForCode(form), true
	case r.last.hadCodeField:
		return needsHuman(OtherObstacle, say("the form is still there, and its field for a code was left empty")).after(soon), r.Reply.Question.Made
	case r.captchaStands(form):
		return Move{}, false
	case r.complains() && !r.asksForCode() && form.Field(formdetect.RoleCode).Attr("autocomplete") != "one-time-code":
		return needsHuman(OtherObstacle, say("the site shows an error, and asks for the password again with a code")).after(soon), true
	}
	m := r.askedForCode(form)
	m.CodeAsked = true
	return m, true
}

func newCaptcha(r *reading) (Move, bool) {
	return needsHuman(Captcha, say("the site answered the password with a CAPTCHA")).after(r.captchaPatience(r.form)),
		r.captchaStands(r.form) && !r.last.hadCaptcha
}

// personAsksAgain applies when a person has dealt with the obstacle on an empty form.
func personAsksAgain(r *reading) (Move, bool) {
	password := r.form.Field(formdetect.RolePassword)
	empty := password != nil && (!password.Is(dom.Filled) || r.refilling)
	if !r.Gate.PersonIsDone || r.Gate.AgentChosePage || !empty || !r.Gate.MayFill(originOf(r.form)) {
		return Move{}, false
	}
	if m, stands := captchaInForm(r); stands {
		return m, true
	}
	m := r.fill(r.form, r.plan(r.form))
	m.again = m.Kind == Fill
	return m, true
}

// anotherSecret applies to a form that asks for a further secret, such as a PIN.
func anotherSecret(r *reading) (Move, bool) {
	form := r.form
	if r.last.stillThere(form) || form.Kind != formdetect.PasswordOnly || r.complains() {
		return Move{}, false
	}
	if m, applies := r.fillExtras(form); applies {
		return m, true
	}
	return needsHuman(OtherObstacle, say(`the site asks for another secret, "%s", after the password`), nameOf(form.Fields[0])).
		fixedBy(addField).after(soon), !r.last.asksAgain(form)
}

// fillExtras completes a step after the password from the vault's extra fields, each of them once.
func (r *reading) fillExtras(form *formdetect.Form) (Move, bool) {
	p := r.plan(form)
	for i := range p.entries {
		p.entries[i].Guarded = true
	}
	if !p.onlyExtras() || r.repeats(p) || !r.Gate.MayFill(originOf(form)) {
		return Move{}, false
	}
	return r.fill(form, p), true
}

// servesAnotherPurpose reports whether a form like a login's is part of a page
// inside the site, such as one that connects another system.
func (r *reading) servesAnotherPurpose(form *formdetect.Form) bool {
	switch again := r.formCameBack(); {
	case !again && r.showsSignOut():
		return true
	case !again && form.Kind != formdetect.Login && !r.small():
		return true
	case !r.signs.Content || r.complains() || captionOf(form) == r.last.caption:
		return false
	}
	// A lone password may be the login's next secret.
	return form.Kind != formdetect.PasswordOnly && r.gotCredential() && r.strangersView() == closedToStrangers
}
