package login

import (
	"slices"
	"strings"
	"time"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/signs"
)

// The rules for what stands between a form and the site.

// interruption applies to a page that a login can pass by itself.
func interruption(r *reading) (Move, bool) {
	if r.last == nil && !r.resumed {
		return Move{}, false
	}
	return first(r, []rule{
		{"consent", consent},
		{"skip-offer", func(r *reading) (Move, bool) { return r.clickOnce(r.signs.Skip, atOnce) }},
		{"go-on", goOn},
		{"choose-authenticator", chooseAuthenticator},
	})
}

func consent(r *reading) (Move, bool) {
	grant := r.signs.Grant
	if grant == nil {
		return Move{}, false
	}
	if !r.Gate.MayFill(grant.Owner().Origin) || !r.consentReturnsHome() {
		return verdict(Refused, say("a consent page would grant access to something other than the job's own origin")).
			fixedBy("the owner sets the entry's URL to the application that the consent is for").after(soon), true
	}
	if m, applies := r.clickOnce(grant, atOnce); applies {
		return m, true
	}
	return r.giveUpSaying(quietPeriod, say("the consent page did not go on")), true
}

func (r *reading) consentReturnsHome() bool {
	origins := knownOf(r, ProbeConsent, r.signs.Grant, r.Answers.Consent).ReturnsTo
	if r.Gate.ReturnTo != "" {
		origins = append(slices.Clip(origins), r.Gate.ReturnTo)
	}
	// With no address to read, as in SAML, only a flow that the site began will do.
	if len(origins) == 0 {
		return !r.Gate.AgentMoved
	}
	return !slices.ContainsFunc(origins, func(to string) bool { return to != r.Gate.home().String() })
}

func goOn(r *reading) (Move, bool) {
	wait := shortly
	if r.Tab.Scripted || r.signs.Busy {
		wait = onwardPatience // it would hand over twice
	}
	m, applies := r.clickOnce(r.signs.Onward, wait)
	return m, applies && r.secretSent() && (!r.signs.Content || !r.admitted())
}

func chooseAuthenticator(r *reading) (Move, bool) {
	m, applies := r.clickOnce(r.signs.UseCode, atOnce)
	return m, applies && !r.codeSent && (r.small() || !r.showsSignOut()) && r.vault().Code
}

// waitsForPerson applies to a page that asks for what no vault holds.
func waitsForPerson(r *reading) (Move, bool) {
	if m, applies := approvalElsewhere(r); applies || r.form != nil {
		return m.by("approval-elsewhere"), applies
	}
	if m, applies := captchaPage(r); applies || r.last == nil {
		return m.by("captcha"), applies
	}
	return first(r, []rule{
		{"new-password", newPasswordDue},
		{"further-question", furtherQuestion},
		{"second-factor", secondFactor},
	})
}

func approvalElsewhere(r *reading) (Move, bool) {
	said, ok := r.answers(signs.Push, signs.SentCode)
	m := needsHuman(Push, say("the site waits for an approval from elsewhere")).saying(said).after(atOnce)
	if said.Kind == signs.SentCode {
		m = needsHuman(SentCode, say("the site sent a code that only a person can read")).saying(said).after(soon)
	}
	return m, ok && r.last != nil
}

func captchaPage(r *reading) (Move, bool) {
	if r.signs.Captcha == nil || r.captchaSolved(nil) || !r.small() && r.last == nil || r.offersSignIn() || r.showsSignOut() {
		return Move{}, false
	}
	if said, walled := r.signs.Find(signs.BotWall); walled && r.last == nil && r.failing() {
		return verdict(Blocked, say("the site turns the browser away")).saying(said).after(quietPeriod), true
	}
	return needsHuman(Captcha, say("the site shows a CAPTCHA")).after(quietPeriod), true
}

func newPasswordDue(r *reading) (Move, bool) {
	demand, demands := r.answers(signs.Demand)
	return needsHuman(ExpiredPassword, say("the site answered with a form for a new password")).saying(demand).after(shortly),
		r.passwordSent && r.small() && r.asksNewPassword() && (demands || !r.showsSignOut() && !r.signs.Content || !r.admitted())
}

func furtherQuestion(r *reading) (Move, bool) {
	demand, demands := r.answers(signs.Demand)
	return needsHuman(OtherObstacle, say("the site asks something more before it lets the user in")).saying(demand).after(quietPeriod),
		r.secretSent() && !r.busy() && (demands || !r.failing() && !r.offersSignIn() && r.asksMore())
}

func secondFactor(r *reading) (Move, bool) {
	return needsHuman(SentCode, say("the site asks for a second factor")).after(soon), r.small() && r.signs.UseCode != nil && !r.showsSignOut()
}

// asksMore reports whether a small page is one more question, whatever its words.
func (r *reading) asksMore() bool {
	if r.asksNewPassword() && r.showsSignOut() {
		return !r.admitted() // a plain account page, unless it says that a change is due
	}
	return r.signs.Question == signs.AsksNextStep || r.signs.Question == signs.AsksSomething && !r.admitted()
}

// captchaStands reports whether a form cannot be sent without a person.
func (r *reading) captchaStands(form *formdetect.Form) bool {
	return r.hasCaptcha(form) && !r.captchaSolved(form.Field(formdetect.RoleCaptcha))
}

// captchaPatience gives a widget time to pass by itself.
func (r *reading) captchaPatience(form *formdetect.Form) time.Duration {
	if form.Field(formdetect.RoleCaptcha) != nil || !r.Tab.Scripted {
		return atOnce
	}
	return quietPeriod
}

// captchaSolved takes a person's word, a ticked box, or the token that a widget
// leaves in a hidden field.
func (r *reading) captchaSolved(answer *dom.Node) bool {
	if answer != nil {
		return r.Gate.PersonIsDone && answer.Is(dom.Filled)
	}
	if r.Gate.PersonIsDone || r.signs.Captcha.Is(dom.Checked) {
		return true
	}
	for n := range r.Root.All() {
		if name := strings.ToLower(n.Attr("name")); n.Is(dom.Filled) && !n.Visible() && strings.HasSuffix(name, "response") {
			return true
		}
	}
	return false
}
