package login

import (
	"slices"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/signs"
)

// codeStep applies to a form that asks for a one-time code alone.
func codeStep(r *reading) (Move, bool) {
	switch {
	case r.codeForm == nil || r.form != nil && !r.passwordSent:
		return Move{}, false
	case r.last == nil && !r.Gate.AgentMoved && len(r.found.Entrances) > 0, r.codeFormIsInside():
		return Move{}, false
	case r.plan(r.codeForm).onlyExtras(): // a second secret that is called a code
		if m, applies := r.fillExtras(r.codeForm); applies {
			return m.by("second-secret"), true
		}
		return r.askedAgain(r.codeForm)
	case r.codeSent && !r.Gate.PersonGaveCode:
		return r.awaitAnotherCode(r.formAgain(r.codeForm)), true
	}
	return r.askedForCode(r.codeForm), true
}

func (r *reading) askedAgain(form *formdetect.Form) (Move, bool) {
	if m, foreign := r.refuseOrigin(form); foreign {
		return m.by("foreign"), true
	}
	return r.formAgain(form), true
}

// codeFormIsInside reports whether the form belongs to a page inside the site, such as its security settings.
func (r *reading) codeFormIsInside() bool {
	const longPage = 200
	if !r.showsSignOut() {
		return false
	}
	return r.signs.Words > longPage && !r.asksForCode() || r.codeSent && !r.formCameBack() && (r.signs.Content || !r.small())
}

func (r *reading) askedForCode(form *formdetect.Form) Move {
	if m, foreign := r.refuseOrigin(form); foreign {
		return m.by("foreign")
	}
	m := r.codeMove(form)
	m.PasswordAccepted = r.passwordSent
	return m
}

func (r *reading) codeMove(form *formdetect.Form) Move {
	sent, wasSent := r.signs.Find(signs.SentCode)
	_, fromApp := r.signs.Find(signs.AppCode)
	if r.vault().Code && !r.Gate.PersonGaveCode && !form.Enrols {
		if m, applies := r.clickOnce(authenticatorButton(r.Page.Page, form), atOnce); applies {
			return m.by("choose-authenticator")
		}
	}
	switch {
	case r.Gate.PersonGaveCode:
	case form.Enrols && !wasSent:
		if m, applies := r.clickOnce(r.signs.Skip, atOnce); applies {
			return m.by("skip-offer")
		}
		return newAuthenticator().after(atOnce)
	case !r.vault().Code:
		return r.seekPassword(needsHuman(SentCode, say("the site asks for a code, and the vault has none for it")).saying(sent))
	case wasSent && (!fromApp || r.signs.UseCode != nil):
		if m, applies := r.clickOnce(r.signs.UseCode, atOnce); applies {
			return m.by("choose-authenticator")
		}
		return r.seekPassword(needsHuman(SentCode, say("the site sent a code that only a person can read")).saying(sent))
	}
	return r.fill(form, r.planFields(form, r.openFields(form))).by("fill")
}

// openFields are those of a code's form that are still to be answered. What it has kept from the last step stays as it is.
func (r *reading) openFields(form *formdetect.Form) (open []formdetect.Field) {
	for _, f := range form.Fields {
		if !r.Gate.PersonGaveCode && passesOverAuthenticator(f.Node) {
			f.Needed, f.Unchosen = true, true
		}
		kept := f.Node.Is(dom.Filled) && !f.Unchosen
		if !r.passwordSent || f.Role == formdetect.RoleCode || !kept && (form.Kind.SignsIn() || f.Needed) {
			open = append(open, f)
		}
	}
	return open
}

// authenticatorButton returns the radio button that says that the code is an authenticator's, unless it is chosen already.
func authenticatorButton(page *dom.Page, form *formdetect.Form) *dom.Node {
	radios := inputs(form, "radio")
	if len(radios) == 0 {
		return nil
	}
	// Only a button's own name counts: the text before it is the previous option's.
	index := dom.NewIndex(page)
	apps := slices.DeleteFunc(radios, func(n *dom.Node) bool {
		return n.Is(dom.Disabled) || !signs.NamesAuthenticator(index.Name(n, dom.MaxName))
	})
	if len(apps) != 1 || apps[0].Is(dom.Checked) {
		return nil
	}
	return faceOf(page, apps[0])
}

// passesOverAuthenticator reports whether a list offers the authenticator, and has another second factor chosen.
func passesOverAuthenticator(list *dom.Node) bool {
	if list.Tag != "select" || signs.NamesAuthenticator(list.Value) {
		return false
	}
	for n := range list.All() {
		if n.IsText() && signs.NamesAuthenticator(n.Text) {
			return true
		}
	}
	return false
}

// seekPassword looks among a site's other ways in, before a code that stands in place of the password ends the login.
func (r *reading) seekPassword(otherwise Verdict) Move {
	i := slices.IndexFunc(r.found.Entrances, func(e formdetect.Entrance) bool { return e.ToOtherWays })
	if i >= 0 && !r.secretSent() && !r.Gate.Mail.Named && r.vault().Password {
		if m, untried := r.clickOnce(r.found.Entrances[i].Node, atOnce); untried {
			return m.by("other-ways")
		}
	}
	return otherwise.after(atOnce)
}
