package login

import (
	"time"

	"keyusher/scrub"
	"keyusher/signs"
)

// evidence is what speaks for a session on a page with no plain way to sign out.
type evidence struct {
	*reading
	credential bool // a cookie or token has come since the first submit
	menu       bool // a user menu, or a hidden way to sign out, that the form's page lacked
	welcomed   bool
	named      bool
	// terse marks a short reply to the post, which may name the user only to turn them away.
	terse bool
	// doubted marks a page that may be a refusal, whose cookie then proves nothing.
	doubted  bool
	stranger StrangerView
}

func (e evidence) personal() bool { return e.menu || e.welcomed || e.named }
func (e evidence) closed() bool   { return e.stranger == closedToStrangers }

// tokenTaken says that the login was answered well, and the site has since accepted a token.
func (e evidence) tokenTaken() bool {
	return e.Reply.BearerAccepted && e.answeredInPlace() && !e.doubted
}

func (e evidence) differs() bool { return e.stranger == otherForStrangers }

// sessionSigns are the kinds of sign, as a verdict names them.
var sessionSigns = []struct {
	holds func(evidence) bool
	says  scrub.Wording
}{
	{func(e evidence) bool { return e.credential }, say("the site issued a new credential")},
	{evidence.tokenTaken, say("the site accepts it")},
	{evidence.personal, say("the page shows the account")},
	{evidence.closed, say("the page is closed to strangers")},
	{evidence.differs, say("a stranger is shown another page")},
}

// proofs are the sets of signs that are enough, and how long each must stand.
var proofs = []struct {
	name  string
	holds func(evidence) (time.Duration, bool)
}{
	{"lasting-spinner", evidence.lastingSpinner},
	{"sign-out-in-menu", evidence.signOutInMenu},
	{"two-signs", evidence.twoSigns},
	{"one-sign", evidence.oneSign},
}

func weigh(r *reading) (Move, bool) {
	if r.signs.Words == 0 && r.busy() {
		return Move{}, false
	}
	e := evidence{reading: r, credential: r.gotCredential(), terse: r.small() && r.Reply.Posted}
	_, e.welcomed = r.news.Find(signs.Success)
	e.menu = r.signs.Account != nil && !r.last.hadAccount || r.showsSignOut() && !r.last.hadSignOut
	e.named = !e.terse && r.showsUsername()
	e.doubted = e.mayBeRefusal()
	if !e.credential || !e.personal() && !e.tokenTaken() || e.doubted || r.busy() {
		e.stranger = r.strangersView()
	}
	if e.doubted && !e.closed() {
		return Move{}, false
	}
	for _, proof := range proofs {
		wait, holds := proof.holds(e)
		if !holds {
			continue
		}
		if r.Tab.Scripted && r.mayBeInterim() {
			wait = max(wait, quietPeriod)
		}
		// The name stays the same as evidence comes in, so that the wait does not start again.
		m := r.loggedIn(wait, e.wording()).by(proof.name)
		m.name = "weighed"
		return m, true
	}
	return Move{}, false
}

// mayBeRefusal looks for a failure in the reply, or on a new page for a complaint or a way back to the form.
func (e evidence) mayBeRefusal() bool {
	switch {
	case e.menu:
		return false
	case e.Reply.FormOnTop:
		return e.Reply.Question.ByScript && e.replyFails()
	}
	said, complains := e.news.Find(signs.BadCredentials, signs.LoginFailed, signs.Locked, signs.Denied, signs.Lapsed, signs.ServerError, signs.Error)
	form := e.last.address
	// Any page may link to itself, and to the site's root.
	leadsBack := form != e.last.origin.String()+"/" && form != withoutQuery(e.Root.Document.URL) && e.linksTo(form)
	return complains && said.Prominent || e.Reply.Posted && len(e.news.Notices) > 0 && !e.welcomed || leadsBack
}

func (e evidence) wording() scrub.Wording {
	all, joint := say("the form is gone"), say(", ")
	for _, sign := range sessionSigns {
		if sign.holds(e) {
			all, joint = all.Then(joint).Then(sign.says), say(", and ")
		}
	}
	return all
}

// lastingSpinner tells an application that shows a spinner for good from a provider's page that is only waiting.
func (e evidence) lastingSpinner() (time.Duration, bool) {
	confirmed, atHome := e.closed() || e.tokenTaken(), e.origin() == e.Gate.home()
	switch {
	case !e.busy() || !e.credential:
		return 0, false
	case !confirmed:
		return quietPeriod, e.hasMenu() && e.menu && e.answeredInPlace()
	case e.hasMenu() && atHome && e.personal():
		return shortly, true
	case e.hasMenu() && atHome:
		return soon, true
	case e.hasMenu():
		return quietPeriod, true
	}
	return e.patience(), !e.Tab.Scripted || e.personal()
}

// signOutInMenu takes a hidden way to sign out for one on show, beside all else,
// unless the form's own script drew it.
func (e evidence) signOutInMenu() (time.Duration, bool) {
	ownContent := !e.small() || e.signs.Content
	if e.busy() || !e.credential || !e.named || !ownContent || !e.showsSignOut() || e.last.hadSignOut || e.Reply.FormOnTop {
		return 0, false
	}
	return max(min(e.scriptPatience(), oneDrawing), e.signOutPatience()), true
}

func (e evidence) twoSigns() (time.Duration, bool) {
	wait := e.scriptPatience()
	if e.credential && e.hasMenu() && (e.closed() || e.tokenTaken() || e.menu && e.answeredInPlace()) {
		wait = min(wait, oneDrawing) // the site has spoken, so its scripts have nothing to object to
	}
	withCredential := e.personal() || e.closed() || e.differs() || e.tokenTaken()
	return wait, !e.busy() && (e.credential && withCredential || e.closed() && e.personal())
}

func (e evidence) oneSign() (time.Duration, bool) {
	notPlainlyPublic := e.credential && e.stranger == UnknownToStrangers && !e.Reply.Posted
	menuAndMore := e.menu && (e.differs() || e.named || e.answeredInPlace())
	wait := soon
	if e.hasMenu() && (e.closed() || e.answeredInPlace() && !e.Reply.PostPending && e.credential) {
		wait = shortly
	}
	return wait, !e.busy() && (e.closed() || notPlainlyPublic || e.welcomed && e.showsUsername() || menuAndMore)
}
