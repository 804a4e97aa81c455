package formdetect

import (
	"slices"

	"keyusher/dom"
)

// refine corrects each field's sense by its neighbours, for fields whose type lies.
func (o *outline) refine(g *group) {
	o.joinRows(g)
	o.joinOptions(g)
	o.findBoxes(g)
	findMarkedCode(g)
	secrets := preferShown(g.having(senseSecret))
	if len(secrets) == 0 {
		o.findStandIn(g)
	}
	if len(secrets) >= 2 {
		first, last := secrets[0], secrets[len(secrets)-1]
		names := mIdentity
		if !slices.ContainsFunc(g.having(senseText), func(f *field) bool { return usernameRank(f) > 0 }) {
			names |= mIdent // beside a username, a masked "number" is a second secret
		}
		if first.row == nil && first.words().only(names, mPassword) && last.words().has(mPassword) || first.hints("username") {
			first.sense = senseText
		} else if last.joining == nil && last.row == nil && last.words().only(mCode|mOTP, mConfirm|mFresh) && !first.words().has(mCode|mOTP) {
			last.sense = senseCode
		}
	}
	o.findPlacedCode(g, len(secrets) > 0)
}

// findMarkedCode trusts autocomplete=one-time-code over a label that says
// "password", unless the field is the only one that could take the password.
func findMarkedCode(g *group) {
	hasPassword := slices.ContainsFunc(g.having(senseSecret), func(f *field) bool { return !f.hints("one-time-code") })
	for _, f := range g.fields {
		alone := len(g.fields) == 1 && !f.node.Is(dom.Masked)
		if f.hints("one-time-code") && f.typed() && f.caption().only(mPassword, mIdentity|mFresh|mConfirm) && f.joining == nil && (hasPassword || alone) {
			f.sense = senseCode
		}
	}
}

// findPassword prefers the secret that is called the password to a PIN or a security number before it.
func (o *outline) findPassword(secrets []*field) *field {
	const mostInLogin = 3
	if len(secrets) > 1 && len(secrets) <= mostInLogin {
		marked := slices.DeleteFunc(slices.Clone(secrets), func(f *field) bool { return !f.hints("current-password") })
		if len(marked) == 1 {
			return marked[0]
		}
		for _, f := range secrets {
			subject := o.wording(f)
			if f.row != nil {
				subject = f.row[0].Part.Subject
			}
			if f.words().has(mConfirm | mFresh) {
				break
			} else if namesPassword(subject) {
				return f
			}
		}
	}
	return secrets[0]
}

// findPlacedCode tells a code from a CAPTCHA and from other text, by where it stands.
func (o *outline) findPlacedCode(g *group, hasSecret bool) {
	afterSecret := false
	for _, f := range g.fields {
		placed := afterSecret || hasSecret && f.numeric() && f.codeSized()
		if placed && f.sense == senseText && f.words().only(mCode, mIdentity|mIdent|mTenant|mPersonal|mMessage|mPhone|mRecover) {
			f.sense = senseCode
		}
		if f.sense == senseCode && !f.hints("one-time-code") && len(g.fields) > 1 && f.maxLength() != 1 && o.besidePicture(f) {
			f.sense = senseCaptcha // "verification code" names both
		}
		afterSecret = afterSecret || f.sense == senseSecret
	}
}

// findBoxes marks a row of 4 to 8 one-character fields as a code.
func (o *outline) findBoxes(g *group) {
	const minBoxes, maxBoxes, maxWidth = 4, 8, 72
	isBox := func(f *field) bool {
		return f.typed() && f.row == nil && (f.maxLength() == 1 || f.node.Attr("size") == "1" || f.node.Box.Width > 0 && f.node.Box.Width <= maxWidth)
	}
	if f := g.fields; len(f) == 2 && f[0].typed() && f[1].typed() && f[0].row == nil && f[0].maxLength() == 3 && f[1].maxLength() == 3 {
		f[0].sense, f[1].sense = senseCode, senseCode // a code in two halves
	}
	for from := 0; from < len(g.fields); from++ {
		to := from
		for to < len(g.fields) && isBox(g.fields[to]) {
			to++
		}
		if to-from < minBoxes && from == 0 && len(g.fields) == 6 && !slices.ContainsFunc(g.fields, isNotBare) {
			to = 6
		}
		if to-from >= minBoxes && to-from <= maxBoxes {
			for _, f := range g.fields[from:to] {
				f.sense = senseCode
			}
		}
		from = to
	}
}

// isNotBare reports whether a field is more than an unlabelled place for digits.
func isNotBare(f *field) bool {
	return !f.typed() || f.label&^(mText|mCode|mOTP|mIdent|mNext) != 0 || !f.numeric() && !f.words().has(mCode|mOTP)
}

// findStandIn finds a plain text field that takes the password: one that is
// revealed, or that the page swaps for a real password field on focus.
func (o *outline) findStandIn(g *group) {
	texts := g.having(senseText)
	for _, f := range g.having(senseCode) {
		if f.node.Is(dom.Masked) && f.words().has(mPassword) && f.maxLength() != 1 && len(texts) > 0 {
			f.sense = senseSecret // beside a username, the only masked field is its password
			return
		}
	}
	for i, f := range texts {
		const rivals = mIdentity | mRecover | mSearch | mPhone
		named := f.label.only(mPassword, rivals|mCode) || f.hints("current-password") ||
			f.name.only(mPassword, mRecover|mEmail|mCode) && f.caption().only(mPassword, rivals|mCode)
		follows := i > 0 && !f.name.has(rivals) &&
			(f.near.only(mPassword, rivals|mCode) || f.words()&^(mText|mLogin|mPassword) == 0 && !f.label.has(mText) && o.hasUnseenTwin(f))
		if (named || follows) && f.node.InputType() != "email" || i > 0 && f.label.only(mPassword, rivals|mCode) {
			f.sense = senseSecret
		}
	}
}

// hasUnseenTwin reports whether a hidden password field stands right beside f.
func (o *outline) hasUnseenTwin(f *field) bool {
	for _, at := range []int{f.at - 1, f.at + 1} {
		if at < len(o.spots) && o.node(at).InputType() == "password" && !o.node(at).Visible() {
			return true
		}
	}
	return false
}

// besidePicture reports whether a picture of a CAPTCHA's shape is next to the field.
func (o *outline) besidePicture(f *field) bool {
	const reach = 6
	for at := max(f.at-reach, 0); at < min(f.at+reach, len(o.spots)); at++ {
		if n := o.node(at); n.Tag == "canvas" || n.Tag == "img" && (at > f.at || readAttrs(n, "src", "id", "class", "alt").has(mCaptcha|mOTP|mCode)) {
			return true
		}
	}
	return false
}

// usernameRank says how much a text field looks like a username, wherever it is.
func usernameRank(f *field) float64 {
	rank, caption, kind := 0.0, f.caption(), f.node.InputType()
	switch {
	case f.hints("username"):
		rank += 4
	case f.hints("email") || kind == "email":
		rank += 2
	}
	switch {
	case f.label.has(mIdentity):
		rank += 3
	case caption.only(mTenant|mService, mIdentity|mLogin):
		rank -= 3
	case caption.has(mPersonal|mMessage) && !caption.has(mIdentity), f.label.has(mPassword | mRecover):
		rank -= 2
	case caption.has(mIdentity) || f.label.has(mLogin):
		rank += 2
	case caption.has(mPhone | mAccount | mIdent | mLogin):
		rank++
	}
	switch {
	case f.name.has(mPassword) && !f.name.has(mEmail):
		rank -= 3
	case f.name.has(mIdentity):
		rank += 2
	case f.name.has(mTenant | mPersonal | mService | mMessage):
		rank--
	case f.name.has(mLogin | mPhone | mAccount | mIdent):
		rank++
	}
	if f.node.Attr("tabindex") == "-1" || f.node.Attr("aria-hidden") == "true" {
		rank -= 4 // how honeypots keep people out
	}
	return rank
}

// findUsername walks back from the password, or through the whole group when there is none.
func findUsername(g *group, password *field) *field {
	var best *field
	bestRank, distance := -2.5, 0.0
	for _, f := range slices.Backward(g.fields) {
		if f.sense != senseText {
			continue
		}
		rank := usernameRank(f)
		switch {
		case password == nil:
			rank += 0.01 * distance
			distance++
		case f.at > password.at:
			rank -= 5
		default:
			rank -= min(0.6*distance, 2)
			distance++
		}
		if !f.shown() && (password == nil || password.shown()) || f.node.Is(dom.Disabled) {
			rank -= 4
		}
		if rank > bestRank {
			best, bestRank = f, rank
		}
	}
	return best
}

// roles lists the fields that have a role in a form of the given kind.
func (c *Candidate) roles(kind Kind) []Field {
	var fields []Field
	for _, f := range c.group.fields {
		if role := c.role(f, kind); role != "" {
			fields = append(fields, c.fields(f, role)...)
		}
	}
	return fields
}

func (c *Candidate) role(f *field, kind Kind) Role {
	switch {
	case f == c.username && c.Shape == LoneUsername && f.namesTenant():
		return RoleExtra // a step that asks only where to sign in
	case f == c.username:
		return RoleUsername
	case f == c.password && kind.SignsIn():
		return RolePassword
	case (f.options > 1 || f.underDrawing()) && (kind.SignsIn() || kind == Code) && f.shown():
		return RoleExtra
	case c.visible && (!f.node.Visible() || !f.shown()), f.settled():
		return ""
	}
	switch f.sense {
	case senseSecret:
		return c.secretRole(f, kind)
	case senseCode:
		return RoleCode
	case senseCaptcha:
		return RoleCaptcha
	case senseText, senseSelect:
		return RoleExtra
	case senseOther:
		if kind := f.node.InputType(); kind == "date" || kind == "month" {
			return RoleExtra
		}
	case senseCheckbox:
		if f.words().has(mRemember) {
			return RoleRemember
		}
	}
	return ""
}

func (c *Candidate) secretRole(f *field, kind Kind) Role {
	switch {
	case kind.SignsIn() && c.password != nil:
		return RoleExtra // a PIN beside the password
	case kind.SignsIn():
		return ""
	case f.saysCurrent(), f == c.password && len(c.secrets) >= 3 && !slices.ContainsFunc(c.secrets, (*field).saysCurrent):
		return RolePassword
	}
	return RoleNewPassword
}

func (f *field) saysCurrent() bool { return f.words().has(mCurrent) || f.hints("current-password") }
