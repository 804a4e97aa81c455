package executor

import (
	"context"
	"net/http"
	"slices"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/signs"
)

// The rules that find a form to fill.

// loginStep applies to a form that asks for a username, a password or both.
func (l *login) loginStep(ctx context.Context, r *reading) (move, bool) {
	form := r.form
	if form == nil {
		return move{}, false
	}
	if l.httpAuth && r.status < http.StatusBadRequest && !l.showsSignOut(r) && r.small() {
		// The server in front has accepted the password, so its application may have it too.
		l.finishAttempt(AttemptAccepted)
		l.httpAuth, l.passwordSent = false, false
	}
	if l.passwordSent {
		return l.formAfterPassword(ctx, r)
	}
	at := originOf(form)
	if !l.mayFill(at) {
		return l.refuseOrigin(ctx, r, form), true
	}
	if !l.asksPassword(r) && l.namedAt.Has(at) && l.last.asksAgain(form) {
		if m, applies := l.waitsForPerson(ctx, r); applies {
			return m, true
		}
		return l.formAgain(ctx, r, form), true
	}
	// The form at hand may mail a link, where the page also offers a password.
	if i := slices.IndexFunc(r.found.Entrances, func(e formdetect.Entrance) bool { return e.ToPassword }); i >= 0 && !l.asksPassword(r) {
		if m, applies := l.clickOnce(r, r.found.Entrances[i].Node, atOnce); applies {
			return m, true
		}
	}
	if l.captchaStands(r, form) {
		return l.needsHuman(Captcha, "the form has a CAPTCHA, so nothing was filled").after(r.captchaPatience(form)), true
	}
	if m, applies := l.clickOnce(r, requiredBox(form), atOnce); applies {
		return m, true
	}
	fill := l.fillMove(r, form)
	if (r.animating || form.Kind != formdetect.Login && l.clickedOn == r.top()) && partlyConcealed(form) {
		fill.name, fill.after = "fill a part", soon // the rest may be sliding in
	}
	if password := passwordField(form); form.Kind == formdetect.FirstStep && password != nil && password.Visible() && password.Is(dom.Disabled) {
		// The form is whole, and sent now it would only lack its password.
		if m, applies := l.clickOnce(r, choiceBefore(form, password), atOnce); applies {
			return m, true
		}
		if r.scripted && form.Fields[0].Node.Is(dom.Ours) {
			fill.after = soon
		}
	}
	return fill, true
}

// refuseOrigin is the move for a form that may not be filled.
func (l *login) refuseOrigin(ctx context.Context, r *reading, form *formdetect.Form) move {
	// A foreign frame may be one of several ways in.
	if l.mayFill(r.top().origin) {
		if m, applies := l.wayIn(ctx, r); applies {
			return m
		}
	}
	if m, left := l.leave(r, shortly); left {
		return m
	}
	return l.verdict(Refused, "the login form is on %s, which is not approved", originOf(form).String()).after(soon)
}

func (l *login) fillMove(r *reading, form *formdetect.Form) move {
	return move{name: "fill", form: form, act: func(ctx context.Context) error { return l.fillAndSubmit(ctx, r, form) }}
}

// formAfterPassword judges a login form that is there when the password is out.
func (l *login) formAfterPassword(ctx context.Context, r *reading) (move, bool) {
	form := r.form
	password, code := form.Field(formdetect.RolePassword), form.Field(formdetect.RoleCode)
	same := l.last.stillThere(form)
	switch {
	case !same && l.servesAnotherPurpose(ctx, r, form):
		return move{}, false
	case code != nil && !l.codeSent && password != nil && password.Is(dom.Filled):
		return l.askedForCode(ctx, r, form), true
	case code != nil && !l.codeSent:
		return l.needsHuman(OtherObstacle, "the site asks for the password again with a code, and a job makes one attempt").after(soon), true
	case l.captchaStands(r, form) && !l.last.hadCaptcha:
		return l.needsHuman(Captcha, "the site answered the password with a CAPTCHA").after(r.captchaPatience(form)), true
	case l.personal && password != nil && !password.Is(dom.Filled) && l.mayFill(originOf(form)):
		// A person who has dealt with the obstacle asks for this attempt.
		l.passwordSent, l.codeSent = false, false
		return l.fillMove(r, form), true
	case !same && form.Kind == formdetect.PasswordOnly && !l.last.asksAgain(form) && !r.complains():
		return l.needsHuman(OtherObstacle, "the site asks for another secret after the password").after(soon), true
	case originOf(form) != l.last.doc.origin && form.Kind == formdetect.FirstStep:
		return move{}, false
	}
	if m, applies := l.waitsForPerson(ctx, r); applies {
		return m, true
	}
	return l.formAgain(ctx, r, form), true
}

// servesAnotherPurpose reports whether a form like a login's is part of a page
// inside the site, such as one that connects another system.
func (l *login) servesAnotherPurpose(ctx context.Context, r *reading, form *formdetect.Form) bool {
	switch again := l.formCameBack(r); {
	case !again && l.showsSignOut(r):
		return true
	case !again && form.Kind != formdetect.Login && !r.small():
		return true
	case !r.signs.Content || r.complains() || captionOf(form) == l.last.caption:
		return false
	}
	// A lone password may be the login's next secret.
	return form.Kind != formdetect.PasswordOnly && l.gotCredential(ctx, r) && l.strangersView(ctx, r) == closedToStrangers
}

// codeStep applies to a form that asks for a one-time code alone.
func (l *login) codeStep(ctx context.Context, r *reading) (move, bool) {
	form := r.codeForm
	switch {
	case form == nil || r.form != nil && !l.passwordSent:
		return move{}, false
	case l.last == nil && !l.agentMoved && len(r.found.Entrances) > 0:
		return move{}, false
	case l.showsSignOut(r) && r.signs.Words > 200 && !r.asksForCode():
		return move{}, false // a page inside the site, such as its security settings
	case l.codeSent && !l.formCameBack(r) && (r.signs.Content || !r.small()) && l.showsSignOut(r):
		return move{}, false
	case l.codeSent && !l.hasSentCode():
		return l.formAgain(ctx, r, form), true
	}
	return l.askedForCode(ctx, r, form), true
}

func (l *login) askedForCode(ctx context.Context, r *reading, form *formdetect.Form) move {
	if !l.mayFill(originOf(form)) {
		return l.refuseOrigin(ctx, r, form)
	}
	if l.passwordSent {
		l.finishAttempt(AttemptAccepted)
	}
	if l.hasSentCode() {
		return l.fillMove(r, form)
	}
	sent, wasSent := r.signs.Find(signs.SentCode)
	_, fromApp := r.signs.Find(signs.AppCode)
	if !l.vaultHasCode(ctx) {
		return l.needsHuman(SentCode, "the site asks for a code, and the vault has none for it").saying(sent).after(atOnce)
	}
	if !wasSent || fromApp && r.signs.UseCode == nil {
		return l.fillMove(r, form)
	}
	if m, applies := l.clickOnce(r, r.signs.UseCode, atOnce); applies {
		return m
	}
	return l.needsHuman(SentCode, "the site sent a code that only a person can read").saying(sent).after(atOnce)
}

// vaultHasCode takes a vault's failure for a yes: the fill then reports it.
func (l *login) vaultHasCode(ctx context.Context) bool {
	c, err := l.secrets(ctx)
	return err != nil || c.HasCode
}

func (l *login) secretSent() bool { return l.passwordSent || l.codeSent }
