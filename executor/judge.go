package executor

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"keyusher/formdetect"
	"keyusher/signs"
)

// The rules that can say yes. A form that has gone proves nothing.

// alreadyIn applies when the site's session was there before this login began.
func (l *login) alreadyIn(ctx context.Context, r *reading) (move, bool) {
	if l.last != nil || !l.resumed && !l.remembered || r.codeForm != nil && r.small() || r.status >= http.StatusBadRequest {
		return move{}, false
	}
	if r.form != nil && r.small() && r.form.Kind == formdetect.Login || r.signs.Grant != nil || l.atProvider(r) {
		return move{}, false
	}
	const evidence = "the session was still open, so no password was sent: "
	if l.showsSignOut(r) {
		return l.verdict(LoggedIn, evidence+"the page offers to sign out").after(r.scriptPatience()), true
	}
	if r.form != nil || r.offersSignIn() || r.signs.Busy {
		return move{}, false
	}
	if r.signs.SignOut != nil && r.signs.Account != nil || l.strangersView(ctx, r) == closedToStrangers {
		return l.verdict(LoggedIn, evidence+"the page is closed to strangers").after(r.scriptPatience()), true
	}
	if r.signs.SignOut != nil || r.signs.Account != nil {
		return l.verdict(LoggedIn, evidence+"the page shows the account").after(soon), true
	}
	return move{}, false
}

// atProvider reports whether the page belongs to a sign-in provider that has
// yet to send the browser back.
func (l *login) atProvider(r *reading) bool {
	at := r.top().origin
	return at != l.home && locked(l.browser, func() bool {
		return l.sso.asked.Has(at) || l.sso.providers.Has(at) || r.tab.opener != nil && !r.tab.opener.closed
	})
}

// signedIn applies when a form was sent and no other is left.
func (l *login) signedIn(ctx context.Context, r *reading) (move, bool) {
	signOut := l.showsSignOut(r)
	// A username is enough where a provider's session is still open.
	if l.last == nil || !l.secretSent() && !l.passkeyUsed() && (!signOut || !l.admitted(ctx, r)) {
		return move{}, false
	}
	said, objects := l.answers(ctx, r, signs.Denied, signs.ServerError, signs.SignedOut, signs.Error, signs.Demand)
	status := strconv.FormatInt(r.status, 10)
	switch {
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden && !signOut && !l.httpAuth && said.Kind == signs.Denied:
		return l.verdict(Rejected, "the site answered HTTP %s", status).saying(said).after(shortly), true
	case said.Kind == signs.Denied && l.passwordSent && !signOut && r.small() && l.posted(l.answeringDocument(r)) && !l.atProvider(r) && !l.gotCredential(ctx, r):
		return l.verdict(Rejected, "the site refused the login").saying(said).after(soon), true
	case l.atProvider(r):
		return l.returnHome(r), true
	case r.status >= http.StatusBadRequest && (!signOut || objects || !l.admitted(ctx, r)):
		return l.giveUp(r, soon, "the site answered HTTP "+status), true
	case r.offersSignIn() && !signOut:
		return l.stillOutside(r), true
	case !signOut && l.replyRefused(ctx, r):
		return l.verdict(Rejected, "the site's reply to the login reports a failure").saying(said).after(quietPeriod), true
	case objects && r.small(), l.asksMore(ctx, r):
		return move{}, false
	case signOut && (l.signOutIsNew(r) || r.signs.SignOut.Visible() && l.admitted(ctx, r)):
		return l.verdict(LoggedIn, "the form is gone and the page offers to sign out").after(l.signOutPatience(ctx, r)), true
	case l.httpAuth:
		return l.verdict(LoggedIn, "the site accepted the HTTP credentials").after(atOnce), true
	}
	return l.weigh(ctx, r)
}

// signOutPatience gives a page that is still being drawn, or that may be a
// provider's, time to go on.
func (l *login) signOutPatience(ctx context.Context, r *reading) time.Duration {
	switch at := r.top().origin; {
	case (l.awaitsAnswer() || l.answerUndrawn(r)) && !l.gotCredential(ctx, r):
		return answerPatience // the post on its way may be the login, with the password hashed
	case r.busy() && r.scripted && r.small():
		return quietPeriod
	case r.busy(), at != l.home && l.filledAt.Has(at) && r.scripted:
		return soon
	case l.awaitsAnswer():
		return shortly // the page may be drawn in hope
	}
	return atOnce
}

// returnHome is the move for a provider that has the password and keeps the browser.
func (l *login) returnHome(r *reading) move {
	if m, left := l.leave(r, soon); left {
		return m
	}
	if m, untried := l.once("return home", r.patience(), func(context.Context) error { l.restart(); return nil }); untried {
		return m
	}
	return l.giveUp(r, quietPeriod, "the sign-in provider did not send the browser back")
}

// stillOutside is the move for a page that offers to sign in after all. If the
// form is folded away in it, the site's answer may be too.
func (l *login) stillOutside(r *reading) move {
	if form := r.found.Login(); form != nil && !l.last.stillThere(form) && l.last.asksAgain(form) && !r.busy() && !l.agentMoved {
		way := r.found.Entrances[slices.IndexFunc(r.found.Entrances, func(e formdetect.Entrance) bool { return e.Plain })].Node
		if href := way.Attr("href"); l.mayFill(way.Owner().Origin) && (way.Tag != "a" || href == "" || strings.Contains(href, "#")) {
			unfold := func(ctx context.Context) error { return l.click(ctx, r.element(way), 1) }
			if m, untried := l.once("unfold the form", soon, unfold); untried {
				return m
			}
		}
	}
	return l.giveUp(r, quietPeriod, "the form is gone, but the page still offers to sign in")
}

// weigh judges a page that shows no plain way to sign out. Two signs of
// different kinds settle it; one must stand for a while.
func (l *login) weigh(ctx context.Context, r *reading) (move, bool) {
	var evidence []string
	add := func(holds bool, what string) bool {
		if holds {
			evidence = append(evidence, what)
		}
		return holds
	}
	credential := add(l.gotCredential(ctx, r), "the site issued a new credential")
	_, welcomed := r.news.Find(signs.Success)
	// A short reply to the post may name the user only to turn them away.
	terse := r.small() && l.posted(l.answeringDocument(r))
	menu := r.signs.Account != nil && !l.last.hadAccount || l.showsSignOut(r) && l.last.signOut == nil
	named := !terse && l.showsUsername(r)
	personal := add(menu || welcomed || named, "the page shows the account")
	view := unknownToStrangers
	if !credential || !personal || r.busy() {
		view = l.strangersView(ctx, r)
	}
	closed := add(view == closedToStrangers, "the page is closed to strangers")
	differs := add(view == otherForStrangers, "a stranger is shown another page")

	var wait time.Duration
	switch {
	case r.busy():
		// An application may show a spinner for good, where a provider's page is only waiting.
		const furnished = 6
		if !credential || !closed || r.signs.Words == 0 || r.scripted && !personal && r.controls() < furnished {
			return move{}, false
		}
		if wait = r.patience(); r.controls() >= furnished {
			wait = quietPeriod
		}
	case credential && named && (!r.small() || r.signs.Content) && l.showsSignOut(r) && l.last.signOut == nil && r.top() != l.last.doc:
		// Beside all this, a way to sign out that a menu hides is as good as one on
		// show, unless the form's own script drew it.
		wait = max(min(r.scriptPatience(), stillness), l.signOutPatience(ctx, r))
	case credential && (personal || closed || differs), closed && personal:
		wait = r.scriptPatience()
	case closed, credential && view == unknownToStrangers && !terse, welcomed && l.showsUsername(r),
		menu && (differs || named || l.answeredInPlace(r)):
		wait = soon
	default:
		return move{}, false
	}
	if r.scripted && r.mayBeInterim() {
		wait = max(wait, quietPeriod)
	}
	// The name stays the same as evidence comes in, so that the wait does not start again.
	m := l.verdict(LoggedIn, "the form is gone, "+strings.Join(evidence, ", and ")).after(wait)
	m.name = "weighed"
	return m, true
}
