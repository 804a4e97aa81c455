package login

import (
	"cmp"
	"slices"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/signs"
)

// A person's part of a login: where it is, and what follows a slip in it.

// captchaCameBack reports whether a form that was sent with a person's answer wants a new one.
func (r *reading) captchaCameBack() bool {
	_, failed := r.signs.Find(signs.CaptchaFailed)
	return r.form != nil && r.last != nil && r.last.hadCaptcha && (failed || r.form.Field(formdetect.RoleCaptcha) != nil)
}

// captchaAgain quotes the site's words even if it had them for the answer before.
func (r *reading) captchaAgain(said signs.Message) Verdict {
	if repeated, failed := r.signs.Find(signs.CaptchaFailed); failed && said.Text == "" {
		said = repeated
	}
	return needsHuman(Captcha, say("the site asks again, so the CAPTCHA's answer may have been wrong")).saying(said)
}

// awaitAnotherCode keeps a login open after a code that was not the vault's own.
// The site's words may be the very ones that it had for the code before.
func (r *reading) awaitAnotherCode(m Move) Move {
	said, saysWrong := r.signs.Find(signs.BadCode)
	if refused := m.Verdict.ofCode || saysWrong && m.Verdict.Outcome == Unconfirmed; !refused || r.vault().Code {
		return m
	}
	v := needsHuman(SentCode, say("the site refused the code"))
	v.Said, v.ofCode = cmp.Or(m.Verdict.Said, said.Text), true
	m.Verdict = v
	return m
}

// PersonsPlace returns the element at which a person's part begins, if the page has one.
func (p *Page) PersonsPlace() *dom.Node {
	var firstField *dom.Node
	for _, form := range p.found.Forms {
		if !form.Visible || len(form.Fields) == 0 {
			continue
		}
		if answer := cmp.Or(form.Field(formdetect.RoleCaptcha), form.Field(formdetect.RoleCode)); answer != nil {
			return answer
		}
		firstField = cmp.Or(firstField, form.Fields[0].Node)
	}
	for n := range p.Root.All() {
		if firstField == nil && n.IsTextField() && n.Visible() {
			firstField = n
		}
	}
	return cmp.Or(p.signs.Captcha, firstField)
}

// IsFreeForPerson reports whether a field may be given the focus: it is not the
// vault's to fill, and the person has not begun to type anywhere.
func (p *Page) IsFreeForPerson(field *dom.Node) bool {
	for n := range p.Root.All() {
		if n.Is(dom.Focused) && n.Is(dom.Ours) {
			return false
		}
	}
	form, _ := p.AwaitsVault()
	return field.IsTextField() && (form == nil || field != form.Field(formdetect.RoleUsername) && field != form.Field(formdetect.RolePassword))
}

// AwaitsVault returns a login form that is the vault's to complete, and its empty field.
func (p *Page) AwaitsVault() (*formdetect.Form, *dom.Node) {
	form := p.found.Login()
	if form == nil || !form.Visible {
		return nil, nil
	}
	field := cmp.Or(form.Field(formdetect.RolePassword), form.Field(formdetect.RoleUsername))
	if field == nil || field.Is(dom.Filled) {
		return nil, nil
	}
	return form, field
}

// PersonsAnswer returns the last field that a person has filled on a page that
// needs nothing of the vault's, and its form's button if that is known.
func (p *Page) PersonsAnswer() (field, button *dom.Node) {
	if form, _ := p.AwaitsVault(); form != nil {
		return nil, nil
	}
	for n := range p.Root.All() {
		if n.Is(dom.Ours) && n.Is(dom.Filled) && n.Visible() {
			field = n
		}
	}
	for _, form := range p.found.Forms {
		if slices.ContainsFunc(form.Fields, func(f formdetect.Field) bool { return f.Node == field }) {
			return field, form.Submit
		}
	}
	return field, nil
}
