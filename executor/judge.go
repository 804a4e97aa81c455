package executor

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/chromedp/cdproto/network"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/scrub"
	"keyusher/signs"
)

// The rules that weigh evidence. A form that has gone proves nothing.

// showsSignOut reports whether the page has a way to sign out that means it.
// One-page applications keep theirs, hidden, on the login page too.
func (l *login) showsSignOut(r *reading) bool {
	now := r.signs.SignOut
	if now == nil || !l.trusts(now.Owner().Origin) && now.Owner() != r.page.Root.Document {
		return false
	}
	if l.last == nil || l.last.signOut == nil || l.codeSent && l.last.signOut.Visible() && r.codeForm == nil {
		return now.Visible() || l.last != nil && !r.offersSignIn()
	}
	return now.Visible() && (!l.last.signOut.Visible() || r.form == nil && !r.offersSignIn())
}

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
	if r.signs.SignOut != nil && r.signs.Account != nil || l.strangersView(ctx, r) == "protected" {
		return l.verdict(LoggedIn, evidence+"the page is closed to strangers").after(r.scriptPatience()), true
	}
	if r.signs.SignOut != nil || r.signs.Account != nil {
		return l.verdict(LoggedIn, evidence+"the page shows the account").after(soon), true
	}
	return move{}, false
}

// scriptPatience gives a page's scripts time to find that a session has expired.
func (r *reading) scriptPatience() time.Duration {
	if r.scripted {
		return shortly
	}
	return atOnce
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
	if l.last == nil || !l.passwordSent && !l.codeSent && !l.passkeyUsed() && !l.showsSignOut(r) {
		return move{}, false
	}
	said, complains := r.says(signs.Denied, signs.ServerError, signs.SignedOut, signs.Error)
	switch {
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden && !l.showsSignOut(r) && !l.httpAuth && said.Kind == signs.Denied:
		return l.verdict(Rejected, "the site answered HTTP %s", strconv.FormatInt(r.status, 10)).saying(said).after(shortly), true
	case l.atProvider(r):
		if m, left := l.leave(r, soon); left {
			return m, true
		}
		if m, untried := l.once("return home", r.patience(), func(context.Context) error { l.restart(); return nil }); untried {
			return m, true
		}
		return l.giveUp(r, quietPeriod, "the sign-in provider did not send the browser back"), true
	case l.showsSignOut(r):
		wait := time.Duration(atOnce)
		if r.signs.Busy || r.top().origin != l.home && l.filledAt.Has(r.top().origin) && r.scripted {
			wait = soon
		}
		return l.verdict(LoggedIn, "the form is gone and the page offers to sign out").after(wait), true
	case r.status >= http.StatusBadRequest:
		return l.giveUp(r, soon, "the site answered HTTP "+strconv.FormatInt(r.status, 10)), true
	case r.offersSignIn():
		return l.giveUp(r, quietPeriod, "the form is gone, but the page still offers to sign in"), true
	case complains && r.small(), r.asksMore() && !l.showsUsername(r):
		return move{}, false
	case l.httpAuth:
		return l.verdict(LoggedIn, "the site accepted the HTTP credentials").after(atOnce), true
	}
	return l.weigh(ctx, r)
}

// asksMore reports whether a small page is one more question, in words that we
// cannot read.
func (r *reading) asksMore() bool {
	if r.signs.Words > 40 || r.signs.Account != nil {
		return false
	}
	fields, links := 0, 0
	for n := range r.page.Root.All() {
		if n.Tag == "input" && n.IsTextField() && n.InputType() != "search" && n.Visible() ||
			n.Tag == "form" && strings.EqualFold(n.Attr("method"), http.MethodPost) && n.Visible() && n.VisibleText(1) != "" {
			fields++
		} else if n.Tag == "a" && n.Ref != 0 {
			links++
		}
	}
	return fields > 0 && links < 3
}

// weigh judges a page that has no way to sign out.
func (l *login) weigh(ctx context.Context, r *reading) (move, bool) {
	var evidence []string
	add := func(holds bool, what string) bool {
		if holds {
			evidence = append(evidence, what)
		}
		return holds
	}
	credential := add(l.gotCredential(ctx), "the site issued a new credential")
	_, welcomed := r.news.Find(signs.Success)
	personal := add(r.signs.Account != nil && !l.last.hadAccount || welcomed || l.showsUsername(r), "the page shows the account")
	if r.signs.Busy {
		if !credential || r.signs.Words == 0 || r.scripted && !personal || l.strangersView(ctx, r) != "protected" {
			return move{}, false
		}
		return l.verdict(LoggedIn, "the site issued a new credential, and the page is closed to strangers").after(r.patience()), true
	}
	wait := r.scriptPatience()
	if !credential || !personal {
		stranger := l.strangersView(ctx, r)
		protected := add(stranger == "protected", "the page is closed to strangers")
		posted := locked(l.browser, func() bool { return r.tab.top.loaded != nil && r.tab.top.loaded.method != http.MethodGet })
		switch {
		case protected && (credential || personal):
		case protected, credential && stranger == "" && (!posted || !r.small()), personal && welcomed:
			wait = soon
		default:
			return move{}, false
		}
	}
	// The name stays the same as evidence comes in, so that the wait does not start again.
	m := l.verdict(LoggedIn, "the form is gone, "+strings.Join(evidence, ", and ")).after(wait)
	m.name = "weighed"
	return m, true
}

func (l *login) showsUsername(r *reading) bool {
	if l.credential == nil || len(l.credential.Username.Reveal()) < 4 {
		return false
	}
	const nearTheTop = 20_000
	return strings.Contains(l.scrubber.Text(r.page.Root.VisibleText(nearTheTop)).String(), scrub.Username.Tag())
}

// strangersView says how the site answers the page's address without cookies.
func (l *login) strangersView(ctx context.Context, r *reading) string {
	address := r.page.Root.Document.URL
	answer, asked := l.stranger[address]
	fetched := locked(l.browser, func() bool { return r.tab.top.loaded != nil && r.tab.top.loaded.method == http.MethodGet })
	// Asking again must not send a password that a form put into the address.
	if !asked && fetched && !l.scrubber.Carries(address) {
		answer, _ = run[string](ctx, r.top(), "strangersView")
		l.stranger[address] = answer
	}
	return answer
}

// gotCredential reports whether the site has handed out a cookie or a token
// since the first submit.
func (l *login) gotCredential(ctx context.Context) bool {
	if l.oldCookies.via != nil && l.oldJar == nil {
		before, _ := l.oldCookies.wait(ctx)
		l.oldJar = append([]*network.Cookie{}, before.Cookies...)
	}
	jar, _ := l.cookies(ctx)
	for _, cookie := range jar {
		isOld := slices.ContainsFunc(l.oldJar, func(old *network.Cookie) bool { return old.Value == cookie.Value })
		if !isOld && l.ownCookie(cookie) && cookie.Value != "" && (cookie.HTTPOnly || tokenLike(cookie.Value)) {
			return true
		}
	}
	return l.newToken || locked(l.browser, func() bool {
		return slices.ContainsFunc(l.last.sent.requests, func(r *request) bool {
			return r.bearer != "" && r.status/100 == 2 && l.firstParty(r.url)
		})
	})
}

// ownCookie reports whether a cookie is sent to a trusted origin.
func (s *Session) ownCookie(cookie *network.Cookie) bool {
	for _, o := range *s.trusted.Load() {
		if o.Host() == strings.TrimPrefix(cookie.Domain, ".") || strings.HasPrefix(cookie.Domain, ".") && strings.HasSuffix(o.Host(), cookie.Domain) {
			return true
		}
	}
	return false
}

// sawStored notes the site storage of a capture. Each document reports a value once.
func (l *login) sawStored(values []scrub.Secret) {
	for _, value := range values {
		if text := value.Reveal(); !l.oldStorage[text] && tokenLike(text) {
			if l.last != nil {
				l.newToken = true
			} else if len(l.oldStorage) < mostTracked {
				l.oldStorage[text] = true
			}
		}
	}
}

// tokenLike reports whether a value has a long run of letters and digits mixed.
func tokenLike(value string) bool {
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }) {
		if len(word) >= 16 && strings.ContainsFunc(word, unicode.IsLetter) && (strings.ContainsFunc(word, unicode.IsDigit) || len(word) >= 24) {
			return true
		}
	}
	return false
}

// formAgain judges a form that is on the page after it was sent, when the site
// has not said no in words that we know.
func (l *login) formAgain(ctx context.Context, r *reading, form *formdetect.Form) move {
	var question request
	var silent bool
	l.update(func() {
		if silent = l.last.sent.silent(); l.question(l.last.sent) != nil {
			question = *l.question(l.last.sent)
		}
	})
	same, status := l.last.stillThere(form), strconv.FormatInt(question.status, 10)
	said, complains := r.news.Find(signs.Error, signs.Denied, signs.Required)
	if old, repeated := r.signs.Find(signs.BadCredentials, signs.BadCode, signs.Locked, signs.Error); !complains && repeated && !same {
		said = old
	}
	broken, isBroken := r.news.Find(signs.ServerError)
	_, welcomed := r.news.Find(signs.Success)
	switch {
	case silent && same:
		if m, untried := l.retry(r); untried && !complains && !r.signs.Busy {
			return m
		}
		return l.giveUp(r, r.patience(), "the form was filled, but the page sent nothing")
	case question.status == http.StatusTooManyRequests:
		return l.verdict(Blocked, "the site answered HTTP 429").saying(said).after(shortly)
	case question.status >= http.StatusInternalServerError || isBroken || question.failure != "" && question.status == 0:
		return l.verdict(Unconfirmed, "the login request failed").saying(broken).after(soon)
	case welcomed || r.signs.Busy:
	case question.status >= http.StatusBadRequest && question.status != http.StatusNotFound && l.secretSent():
		return l.verdict(Rejected, "the site answered the login with HTTP %s, and the form is still there", status).saying(said).after(soon)
	case complains && said.Kind != signs.Required:
		return l.verdict(Rejected, "the form is still there, with an error").saying(said).after(soon)
	case !l.secretSent():
	case !same && question.kind == "Document" && l.last.asksAgain(form):
		return l.verdict(Rejected, "the site answered with the same form again").saying(said).after(max(shortly, 3*r.scriptPatience()))
	case same && l.replyRefuses(ctx, question), same && question.id != "" && marksInvalid(form):
		return l.verdict(Rejected, "the site's reply to the login reports a failure").saying(said).after(soon)
	}
	if m, applies := l.wayIn(ctx, r); applies {
		return m
	}
	return l.giveUp(r, 2*quietPeriod, "the form was sent, and is still there")
}

func (l *login) secretSent() bool { return l.passwordSent || l.codeSent }

func marksInvalid(form *formdetect.Form) bool {
	return slices.ContainsFunc(form.Fields, func(f formdetect.Field) bool {
		return f.Node.Attr("aria-invalid") == "true" && f.Node.Is(dom.Ours)
	})
}

// replyRefuses reads the reply to a scripted login. It never leaves the executor.
func (l *login) replyRefuses(ctx context.Context, question request) bool {
	if !question.fetched() || !question.ended {
		return false
	}
	reply, _ := call(ctx, question.via, network.GetResponseBody, network.GetResponseBodyParams{RequestID: question.id})
	return slices.Contains([]signs.Kind{signs.BadCredentials, signs.BadCode, signs.Locked, signs.Error}, signs.Classify(string(reply.Body)))
}

// retry repeats a click that has sent nothing at all, since the page may have
// wired its button late, and then tries Enter.
func (l *login) retry(r *reading) (move, bool) {
	sub := l.last
	return move{name: "retry", after: 2 * soon, act: func(ctx context.Context) error {
		if sub.retries--; sub.retries > 0 {
			at, err := l.pointAt(ctx, sub.button)
			if err != nil || !locked(l.browser, sub.sent.silent) {
				return err
			}
			return clickAt(ctx, sub.button.doc.via, at, 1)
		}
		if err := sub.focus.run(ctx, "focusOn"); err != nil || !locked(l.browser, sub.sent.silent) {
			return err
		}
		return pressNamed(ctx, r.tab.via, "Enter")
	}}, sub.retries > 0
}
