package login

import (
	"time"

	"keyusher/formdetect"
)

// The rules for a session that was there before this login began.

// staleMemory applies while a kept session has not opened the site.
func staleMemory(r *reading) (Move, bool) {
	if !r.remembered {
		return Move{}, false
	}
	if m, applies := alreadyIn(r); applies {
		return m.by("already-in"), true
	}
	wait := r.patience()
	if r.form != nil || r.offersSignIn() || r.failing() {
		wait = r.scriptPatience()
	}
	return Move{Kind: Forget, After: wait, name: forgetSession, once: true}, true
}

const forgetSession = "forget the session"

// forgetDevice applies when the cookies that were left of a stale session may be hiding the form.
func (r *reading) forgetDevice(after time.Duration) (Move, bool) {
	m, untried := r.once("forget the device", Move{Kind: Forget, After: after})
	return m, untried && r.tried[forgetSession] && r.last == nil && !r.Gate.AgentMoved
}

func alreadyIn(r *reading) (Move, bool) {
	if r.last != nil || !r.resumed && !r.remembered || r.isStepOfLogin() {
		return Move{}, false
	}
	open := say("the session was still open, so no password was sent: ")
	switch {
	case r.showsSignOut():
		return verdict(LoggedIn, open.Then(say("the page offers to sign out"))).after(r.scriptPatience()), true
	case r.form != nil || r.offersSignIn() || r.signs.Busy:
		return Move{}, false
	case r.signs.SignOut != nil && r.signs.Account != nil || r.strangersView() == closedToStrangers:
		return verdict(LoggedIn, open.Then(say("the page is closed to strangers"))).after(r.scriptPatience()), true
	}
	return verdict(LoggedIn, open.Then(say("the page shows the account"))).after(soon), r.signs.SignOut != nil || r.signs.Account != nil
}

func (r *reading) isStepOfLogin() bool {
	asks := r.codeForm != nil || r.form != nil && r.form.Kind == formdetect.Login
	return asks && r.small() || r.failing() || r.signs.Grant != nil || r.atProvider()
}
