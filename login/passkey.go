package login

import (
	"keyusher/formdetect"
	"keyusher/scrub"
)

// passkeyStep applies to a page that offers to sign in with the vault's passkey.
func passkeyStep(r *reading) (Move, bool) {
	control := r.signs.UsePasskey
	switch {
	case r.Gate.PasskeyUsed && r.form != nil && r.Reply.FormOnTop && !r.passwordSent:
		return r.once("password after all", Move{Kind: Wait, After: quietPeriod})
	case r.Gate.PasskeyUsed || control == nil || !r.Gate.MayFill(r.origin()):
		return keyIsAsked(r)
	case !r.origin().Within(r.vault().PasskeyFor):
		return Move{}, false
	}
	m, untried := r.clickOnce(control, atOnce)
	if !untried {
		return r.once("passkey unasked", Move{Kind: Wait, After: quietPeriod})
	}
	m.Kind, m.Form = UsePasskey, &formdetect.Form{Fields: []formdetect.Field{{Node: control}}}
	if r.form != nil && !r.passwordSent && r.vault().Username {
		// A passkey that the site cannot discover is looked up by the username.
		if name := r.form.Field(formdetect.RoleUsername); name != nil {
			m.Entries = []Entry{{Field: name, Secret: scrub.Username}}
		}
	}
	return m, true
}

// keyIsAsked gives a page that says "touch your key" the time to get its answer
// from the authenticator, before a person is called.
func keyIsAsked(r *reading) (Move, bool) {
	if r.form != nil || r.codeForm != nil || !r.Gate.PasskeyOffered && !r.Gate.PasskeyUsed {
		return Move{}, false
	}
	m, applies := waitsForPerson(r)
	m.After = quietPeriod
	return m, applies && m.Verdict.Obstacle == Push && r.signs.Skip == nil
}
