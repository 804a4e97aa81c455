package login

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"keyusher/formdetect"
	"keyusher/scrub"
	"keyusher/signs"
)

// signedIn applies when a form was sent and no other is left. That alone proves nothing.
func signedIn(r *reading) (Move, bool) {
	// A username is enough where a provider's session is still open.
	if r.last == nil || !r.secretSent() && !r.Gate.PasskeyUsed && (!r.showsSignOut() || !r.admitted()) {
		return Move{}, false
	}
	if m, applies := first(r, []rule{
		{"denied", denied},
		{"at-provider", keptByProvider},
		{"error-status", errorStatus},
		{"still-outside", stillOutside},
		{"reply-refused", replyRefused},
		{"reply-contradicts", replyContradicts},
	}); applies {
		return m, true
	}
	if said, objects := r.objection(); objects && r.small() && !r.isOwnTrouble(said) || r.asksMore() {
		return Move{}, false
	}
	return first(r, []rule{
		{"unreadable", unreadable},
		{"sign-out", offersSignOut},
		{"http-credentials", func(r *reading) (Move, bool) {
			return verdict(LoggedIn, say("the site accepted the HTTP credentials")).after(atOnce), r.httpAuth
		}},
		{"weighed", weigh},
	})
}

// objection returns what the page says against a success, and whether that stands.
func (r *reading) objection() (signs.Message, bool) {
	return r.answers(signs.Denied, signs.ServerError, signs.Lapsed, signs.SignedOut, signs.Error, signs.Demand)
}

// isOwnTrouble reports whether an error is that of an application which has let the user in.
func (r *reading) isOwnTrouble(said signs.Message) bool {
	return (said.Kind == signs.ServerError || said.Kind == signs.Error) && r.hasMenu() && r.signs.Content && r.gotCredential() && r.siteConfirms()
}

func denied(r *reading) (Move, bool) {
	said, _ := r.objection()
	status, deniesAccess := r.Tab.Status, said.Kind == signs.Denied && !r.showsSignOut()
	if status == http.StatusUnauthorized || status == http.StatusForbidden && deniesAccess && !r.httpAuth {
		return r.presumedRejected(said, shortly, say("the site answered HTTP %s"), strconv.Itoa(status)), true
	}
	return r.presumedRejected(said, soon, say("the site refused the login")),
		deniesAccess && r.passwordSent && r.small() && r.Reply.Posted && !r.atProvider() && !r.gotCredential()
}

// keptByProvider applies to a provider that has the password and keeps the browser.
func keptByProvider(r *reading) (Move, bool) {
	if !r.atProvider() {
		return Move{}, false
	}
	if m, left := r.leave(soon); left {
		return m, true
	}
	if m, untried := r.once("return home", Move{Kind: StartAgain, After: r.patience()}); untried {
		return m, true
	}
	return r.giveUpSaying(quietPeriod, say("the sign-in provider did not send the browser back")), true
}

func errorStatus(r *reading) (Move, bool) {
	if _, objects := r.objection(); !r.failing() || r.showsSignOut() && !objects && r.admitted() {
		return Move{}, false
	}
	if v, atFault := r.siteAtFault(); atFault && !r.Tab.Popup {
		return v.after(soon).by("site-fault"), true
	}
	return r.giveUpSaying(soon, say("the site answered HTTP %s"), strconv.Itoa(r.Tab.Status)), true
}

// stillOutside applies to a page that offers to sign in after all. If the form
// is folded away in it, the site's answer may be too.
func stillOutside(r *reading) (Move, bool) {
	if !r.offersSignIn() || r.showsSignOut() {
		return Move{}, false
	}
	if form := r.found.Login(); form != nil && !r.last.stillThere(form) && r.last.asksAgain(form) && !r.busy() && !r.Gate.AgentMoved {
		way := r.found.Entrances[slices.IndexFunc(r.found.Entrances, func(e formdetect.Entrance) bool { return e.Plain })].Node
		href := way.Attr("href")
		staysOnPage := way.Tag != "a" || href == "" || strings.Contains(href, "#")
		if m, untried := r.once("unfold the form", Move{Kind: Unfold, Control: way, After: soon}); untried && staysOnPage && r.Gate.MayFill(way.Owner().Origin) {
			return m, true
		}
	}
	return r.giveUpSaying(quietPeriod, say("the form is gone, but the page still offers to sign in")), true
}

// replyRefused applies when a script has put a short notice in the form's place
// after the site refused its request.
func replyRefused(r *reading) (Move, bool) {
	if r.showsSignOut() || !r.small() || r.busy() || !r.Reply.FormOnTop || r.Reply.PostPending {
		return Move{}, false
	}
	said, _ := r.objection()
	status := r.answerStatus()
	refused := status == http.StatusUnauthorized || status == http.StatusForbidden || status < http.StatusInternalServerError && r.replyFails()
	return r.presumedRejected(said, quietPeriod, say("the site's reply to the login reports a failure")),
		refused && r.strangersView() != closedToStrangers
}

// replyContradicts applies to a page that looks signed in, though the site refused its request.
func replyContradicts(r *reading) (Move, bool) {
	if !r.Reply.FormOnTop || r.Reply.PostPending || r.Reply.LaterStatus/100 == 2 {
		return Move{}, false
	}
	refused := r.answerStatus() >= http.StatusBadRequest || r.replySays(signs.BadCredentials, signs.LoginFailed, signs.Locked)
	if !refused || r.siteConfirms() {
		return Move{}, false
	}
	if r.showsSignOut() || r.busy() || r.answerStatus() == http.StatusNotFound {
		return r.giveUpSaying(r.patience(), say("the page has gone on, but the site's reply to the login reports a failure")), true
	}
	return r.presumedRejected(signs.Message{}, quietPeriod, say("the site's reply to the login reports a failure")), true
}

// unreadable applies to a page that may ask for an approval, or refuse the password,
// for all we know. Either can come with a cookie and a way to sign out.
func unreadable(r *reading) (Move, bool) {
	return r.giveUpSaying(r.patience(), say("the page leads nowhere, and is in a language that we cannot read, so it may be one more step")),
		r.signs.Unreadable && !r.httpAuth
}

func offersSignOut(r *reading) (Move, bool) {
	if !r.showsSignOut() || !r.signs.SignOut.Visible() || !r.signOutIsNew() && !r.admitted() {
		return Move{}, false
	}
	return r.loggedIn(r.signOutPatience(), say("the form is gone and the page offers to sign out")), true
}

// loggedIn is the verdict on a form that has gone.
func (r *reading) loggedIn(wait time.Duration, evidence scrub.Wording) Move {
	m := verdict(LoggedIn, evidence).after(max(wait, r.hopePatience()))
	// What a page from the server has yet to load is decoration.
	m.Complete = m.After <= oneDrawing && !r.Reply.FormOnTop && r.Furnished() && !r.busy() && r.showsSignOut() && r.gotCredential()
	if m.Complete {
		m.After = atOnce
	}
	return m
}

// hopePatience gives the form's own script time to take back a page that it drew
// before the site had judged the password. If that is disguised, any post may be
// the login, also one that is yet to come, and a cookie may have come with a salt.
func (r *reading) hopePatience() time.Duration {
	unanswered := r.Reply.PostPending || r.answerUndrawn()
	switch {
	case !r.Reply.FormOnTop:
		return atOnce
	case r.Reply.PostPending && r.answerStatus() == 0, unanswered && (!r.gotCredential() || r.replyFails()) && !r.siteConfirms():
		return BusyPeriod
	case !r.Reply.Disguised || r.Reply.Socket && r.gotCredential() || r.siteConfirms():
		return atOnce
	case unanswered || r.Reply.Silent:
		return BusyPeriod
	}
	return quietPeriod
}

// signOutPatience gives a page that is still being drawn, or that may be a
// provider's, time to go on.
func (r *reading) signOutPatience() time.Duration {
	switch at := r.origin(); {
	case r.busy() && r.Tab.Scripted && r.small():
		return quietPeriod
	case r.busy(), at != r.Gate.home() && r.Gate.FilledAt.Has(at) && r.Tab.Scripted:
		return soon
	}
	return atOnce
}
