package executor

import (
	"context"
	"net/http"
	"strings"
	"time"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/signs"
)

// The rules for what stands between a form and the site.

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
	// A scripted page usually goes on by itself, and would then hand over twice.
	onwardWait := shortly
	if r.scripted || r.signs.Busy {
		onwardWait = quietPeriod - shortly
	}
	if m, applies := l.clickOnce(r, r.signs.Onward, onwardWait); applies && l.secretSent() && (!r.signs.Content || !l.admitted(ctx, r)) {
		return m, true
	}
	if r.signs.UseCode != nil && !l.codeSent && (r.small() || !l.showsSignOut(r)) && l.vaultHasCode(ctx) {
		return l.clickOnce(r, r.signs.UseCode, atOnce)
	}
	return move{}, false
}

// waitsForPerson applies to a page that asks for what no vault holds.
func (l *login) waitsForPerson(ctx context.Context, r *reading) (move, bool) {
	if m, ok := l.answers(ctx, r, signs.Push, signs.SentCode); ok && l.last != nil {
		if m.Kind == signs.SentCode {
			return l.needsHuman(SentCode, "the site sent a code that only a person can read").saying(m).after(soon), true
		}
		return l.needsHuman(Push, "the site waits for an approval from elsewhere").saying(m).after(atOnce), true
	}
	if r.form != nil {
		return move{}, false
	}
	signOut := l.showsSignOut(r)
	if r.signs.Captcha != nil && !l.captchaSolved(r, nil) && (r.small() || l.last != nil) && !r.offersSignIn() && !signOut {
		if m, walled := r.signs.Find(signs.BotWall); walled && l.last == nil && r.status >= http.StatusBadRequest {
			return l.verdict(Blocked, "the site turns the browser away").saying(m).after(quietPeriod), true
		}
		return l.needsHuman(Captcha, "the site shows a CAPTCHA").after(quietPeriod), true
	}
	if l.last == nil {
		return move{}, false
	}
	demand, demands := l.answers(ctx, r, signs.Demand)
	switch {
	case l.passwordSent && r.small() && r.asksNewPassword() && (demands || !signOut && !r.signs.Content || !l.admitted(ctx, r)):
		return l.needsHuman(ExpiredPassword, "the site answered with a form for a new password").saying(demand).after(shortly), true
	case l.secretSent() && !r.busy() && (demands || r.status < http.StatusBadRequest && !r.offersSignIn() && l.asksMore(ctx, r)):
		return l.needsHuman(OtherObstacle, "the site asks something more before it lets the user in").saying(demand).after(quietPeriod), true
	case r.small() && r.signs.UseCode != nil && !signOut:
		return l.needsHuman(SentCode, "the site asks for a second factor").after(soon), true
	}
	return move{}, false
}

// asksMore reports whether a small page is one more question, whatever its words.
func (l *login) asksMore(ctx context.Context, r *reading) bool {
	if r.asksNewPassword() && l.showsSignOut(r) {
		return !l.admitted(ctx, r) // a plain account page, unless it says that a change is due
	}
	return r.signs.Question == signs.AsksNextStep || r.signs.Question == signs.AsksSomething && !l.admitted(ctx, r)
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
