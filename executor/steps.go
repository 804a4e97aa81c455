package executor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/origin"
	"keyusher/signs"
)

// The rules that find something to fill or click.

func (l *login) asksPassword(r *reading) bool {
	return r.form != nil && r.form.Field(formdetect.RolePassword) != nil
}

func (r *reading) asksNewPassword() bool {
	return slices.ContainsFunc(r.found.Forms, func(f formdetect.Form) bool {
		return f.Visible && f.Kind != formdetect.SignUp && f.Field(formdetect.RoleNewPassword) != nil
	})
}

func (r *reading) asksForCode() bool {
	m, asks := r.signs.Find(signs.AppCode, signs.SentCode)
	return asks && m.Prominent
}

func (r *reading) complains() bool {
	_, complains := r.news.Find(signs.Error, signs.Denied)
	return complains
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

// loginStep applies to a form that asks for a username, a password or both.
func (l *login) loginStep(ctx context.Context, r *reading) (move, bool) {
	form := r.form
	if form == nil {
		return move{}, false
	}
	if l.httpAuth && r.status < 400 && !l.showsSignOut(r) && r.small() {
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
	if l.captchaStands(r, form) {
		return l.needsHuman(Captcha, "the form has a CAPTCHA, so nothing was filled").after(r.captchaPatience(form)), true
	}
	return l.fillMove(r, form), true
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
	case !same && (l.showsSignOut(r) || form.Kind != formdetect.Login && !l.last.asksAgain(form) && !r.small()):
		return move{}, false // a page inside the site that has a form like a login's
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

// clickOnce clicks a control of an approved origin that has not been tried.
func (l *login) clickOnce(r *reading, control *dom.Node, after time.Duration) (move, bool) {
	if control == nil || !l.mayFill(control.Owner().Origin) {
		return move{}, false
	}
	return l.once("click "+identity(control), after, func(ctx context.Context) error {
		l.mark()
		return l.click(ctx, r.element(control), 1)
	})
}

// interruption applies to a page that stands between a login and the site.
func (l *login) interruption(ctx context.Context, r *reading) (move, bool) {
	if l.last == nil && !l.resumed {
		return move{}, false
	}
	if grant := r.signs.Grant; grant != nil {
		if !l.mayFill(grant.Owner().Origin) || !l.returnsHome(ctx, r.element(grant).doc) {
			v := l.verdict(Refused, "a consent page would grant access to something other than the job's own origin")
			v.Fix = "the owner sets the entry's URL to the application that the consent is for"
			return v.after(soon), true
		}
		if m, applies := l.clickOnce(r, grant, atOnce); applies {
			return m, true
		}
		return l.giveUp(r, quietPeriod, "the consent page did not go on"), true
	}
	if m, applies := l.clickOnce(r, r.signs.Skip, atOnce); applies {
		return m, true
	}
	if r.signs.UseCode != nil && !l.codeSent && (r.small() || !l.showsSignOut(r)) && l.vaultHasCode(ctx) {
		return l.clickOnce(r, r.signs.UseCode, atOnce)
	}
	return move{}, false
}

// waitsForPerson applies to a page that asks for what no vault holds.
func (l *login) waitsForPerson(_ context.Context, r *reading) (move, bool) {
	inside := l.showsSignOut(r)
	if m, ok := r.says(signs.Push, signs.SentCode); ok && l.last != nil && (!inside || r.signs.Words <= 40) {
		if m.Kind == signs.SentCode {
			return l.needsHuman(SentCode, "the site sent a code that only a person can read").saying(m).after(soon), true
		}
		return l.needsHuman(Push, "the site waits for an approval from elsewhere").saying(m).after(atOnce), true
	}
	switch {
	case inside || r.form != nil:
	case r.signs.Captcha != nil && !l.captchaSolved(r, nil) && (r.small() || l.last != nil) && !r.offersSignIn():
		if m, walled := r.signs.Find(signs.BotWall); walled && l.last == nil && r.status >= 400 {
			return l.verdict(Blocked, "the site turns the browser away").saying(m).after(quietPeriod), true
		}
		return l.needsHuman(Captcha, "the site shows a CAPTCHA").after(quietPeriod), true
	case l.passwordSent && r.small() && r.asksNewPassword() && r.signs.Account == nil:
		return l.needsHuman(ExpiredPassword, "the site answered with a form for a new password").after(shortly), true
	case l.secretSent() && r.asksMore() && !r.signs.Busy && r.status < 400 && !r.offersSignIn() && !l.showsUsername(r):
		return l.needsHuman(OtherObstacle, "the site asks something more before it lets the user in").after(quietPeriod), true
	case l.last != nil && r.small() && r.signs.UseCode != nil:
		return l.needsHuman(SentCode, "the site asks for a second factor").after(soon), true
	}
	return move{}, false
}

// wayIn applies to a page with no form but something that may lead to one.
func (l *login) wayIn(ctx context.Context, r *reading) (move, bool) {
	if l.passwordSent || l.codeSent {
		return move{}, false
	}
	// Another provider's button leads nowhere unless its origin can be approved.
	federates := len(l.approved) > 1 || l.home.Secure()
	var moves []move
	for _, entrance := range l.entrances(r) {
		wait := time.Duration(atOnce)
		if r.signs.Busy {
			wait = soon
		}
		if entrance.Federated && !federates {
			wait = soon // it is still tried, so that the verdict can name the origin
		}
		if m, untried := l.clickOnce(r, entrance.Node, max(wait, l.sinceLastClick(r))); untried {
			moves = append(moves, m)
		}
	}
	if len(moves) > 0 && l.moves < mostMoves/2 {
		m, click := moves[0], moves[0].act
		m.act = func(ctx context.Context) error {
			l.retreat, l.clickedOn = l.retreat || len(moves) > 1, r.top()
			return click(ctx)
		}
		return m, true
	}
	if m, applies := l.extraStep(ctx, r); applies {
		return m, true
	}
	return l.clickOnce(r, r.signs.Dismiss, shortly)
}

// entrances ranks the ways in, with links to origins that may not be filled last.
func (l *login) entrances(r *reading) []formdetect.Entrance {
	var near, far []formdetect.Entrance
	for _, e := range r.found.Entrances {
		if to := origin.Of(e.Node.Attr("href")); to.Opaque() || l.mayFill(to) {
			near = append(near, e)
		} else {
			far = append(far, e)
		}
	}
	const mostTried = 6
	return append(near, far...)[:min(len(r.found.Entrances), mostTried)]
}

// sinceLastClick gives an entrance time to work before the next is tried on the same page.
func (l *login) sinceLastClick(r *reading) time.Duration {
	if l.clickedOn == r.top() || l.last != nil && l.last.doc == r.top() {
		return soon
	}
	return atOnce
}

// extraStep applies to a small page that asks for one of the entry's extra
// fields alone, such as the tenant.
func (l *login) extraStep(ctx context.Context, r *reading) (move, bool) {
	var fields []*dom.Node
	for n := range r.page.Root.All() {
		if n.Tag == "input" && n.IsTextField() && n.Visible() && !n.Is(dom.Ours) {
			fields = append(fields, n)
		}
	}
	if len(fields) != 1 || !r.small() || !l.mayFill(fields[0].Owner().Origin) {
		return move{}, false
	}
	c, err := l.secrets(ctx)
	if err != nil {
		return move{}, false
	}
	if _, matches := formdetect.MatchExtra(fields[0], slices.Sorted(maps.Keys(c.Fields))); !matches {
		return move{}, false
	}
	form := &formdetect.Form{Kind: formdetect.FirstStep, Fields: []formdetect.Field{{Node: fields[0], Role: formdetect.RoleExtra}}}
	return l.once("extra "+identity(fields[0]), atOnce, l.fillMove(r, form).act)
}

// stumblePatience bounds the tries at a move that the page keeps from being made.
const stumblePatience = 5 * time.Second

// stumble clears away what hindered a move, and reports when to stop trying.
func (l *login) stumble(ctx context.Context, r *reading, trying time.Duration) (v Verdict, over bool) {
	h := l.stumbled
	switch {
	case h == nil:
		return v, false
	case h.state == "too_long":
		v = l.verdict(Refused, "the vault's value is longer than its field allows, so nothing was sent")
		v.Fix = "the owner stores the value as the site knows it; a site may have cut it short when it was set"
		return v, true
	case h.state == "no_option":
		return l.needsHuman(OtherObstacle, "a list in the form has no option for the entry's field"), true
	case trying > stumblePatience && l.last != nil && l.passwordSent:
		return l.verdict(Unconfirmed, "the page's next control stayed "+h.state), true
	case trying > stumblePatience:
		return l.verdict(NoForm, "the form or the way to it stayed "+h.state+", so it was not used"), true
	case h.state == "readonly":
		_ = l.click(ctx, h.target, 1)
	case h.state == "covered" || h.state == "buried":
		if r.signs.Dismiss == nil || errors.As(l.click(ctx, r.element(r.signs.Dismiss), 1), &h) {
			if trying > soon {
				_ = pressNamed(ctx, r.tab.via, "Escape")
			}
		}
	}
	return v, false
}

// captchaStands reports whether a form cannot be sent without a person.
func (l *login) captchaStands(r *reading, form *formdetect.Form) bool {
	return r.hasCaptcha(form) && !l.captchaSolved(r, form.Field(formdetect.RoleCaptcha))
}

func (r *reading) hasCaptcha(form *formdetect.Form) bool {
	return r.signs.Captcha != nil || form.Field(formdetect.RoleCaptcha) != nil
}

// captchaPatience gives a widget time to pass by itself.
func (r *reading) captchaPatience(form *formdetect.Form) time.Duration {
	if form.Field(formdetect.RoleCaptcha) != nil || !r.scripted {
		return atOnce
	}
	return quietPeriod
}

// captchaSolved takes a person's word, a ticked box, or the token that a widget
// leaves in a hidden field.
func (l *login) captchaSolved(r *reading, answer *dom.Node) bool {
	if answer != nil {
		return l.personal && answer.Is(dom.Filled)
	}
	if l.personal || r.signs.Captcha.Is(dom.Checked) {
		return true
	}
	for n := range r.page.Root.All() {
		if name := strings.ToLower(n.Attr("name")); n.Is(dom.Filled) && !n.Visible() && strings.HasSuffix(name, "response") {
			return true
		}
	}
	return false
}
