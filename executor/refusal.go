package executor

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"keyusher/fault"
	"keyusher/signs"
)

// The rules that end a login on the word of the guard, the browser or the site.

// guardStoppedLogin applies when the only thing that the submit sent was stopped.
func (l *login) guardStoppedLogin(_ context.Context, r *reading) (move, bool) {
	if l.last == nil {
		return move{}, false
	}
	to := locked(l.browser, func() string {
		if l.last.doc.gone || l.question(l.last.sent) != nil || l.last.sent.frames > 0 {
			return ""
		}
		return l.guard.stoppedTo
	})
	return l.verdict(Refused, "the page sends the password to %s, which is not approved, so the request was stopped", to).after(soon), to != ""
}

// pageFailed applies to an error page, the browser's or the server's.
func (l *login) pageFailed(_ context.Context, r *reading) (move, bool) {
	failure := l.loadFailure(r.tab)
	status, said := strconv.FormatInt(r.status, 10), signs.Message{}
	if m, ok := r.news.Find(signs.RateLimited, signs.BotWall, signs.ServerError); ok {
		said = m
	}
	switch {
	case r.status == http.StatusTooManyRequests:
		return l.verdict(Blocked, "the site answered HTTP 429").saying(said).after(atOnce), true
	case failure != nil && l.passwordSent && r.status == http.StatusUnauthorized:
		return l.verdict(Rejected, "the site answered the password with HTTP 401").after(atOnce), true
	case failure != nil:
		if m, left := l.leave(r, atOnce); left {
			return m, true
		}
		return l.failed(failure).after(atOnce), true
	case r.status < http.StatusInternalServerError || said.Kind == signs.BotWall || r.form != nil || r.signs.Captcha != nil:
		return move{}, false
	case l.last != nil:
		return l.verdict(Unconfirmed, "the site answered the login with HTTP %s", status).saying(said).after(shortly), true
	}
	return l.verdict(Unreachable, "the site answered HTTP %s", status).saying(said).after(shortly), true
}

// failed turns a failure to load into a verdict. Its message is scrubbed already.
func (l *login) failed(failure *fault.Error) Verdict {
	outcome := Unreachable
	if l.passwordSent {
		outcome = Unconfirmed
	} else if failure.Code == "private_address" {
		outcome = Refused
	}
	v := l.verdict(outcome, "%s", failure.Message)
	v.Fix = failure.Fix
	return v
}

// siteSaidNo applies when the site's own words end the login.
func (l *login) siteSaidNo(ctx context.Context, r *reading) (move, bool) {
	wait := time.Duration(atOnce)
	if l.awaitsAnswer() {
		wait = shortly // the words may be a hint that the typing brought up
	}
	if m, ok := l.answers(ctx, r, signs.RateLimited, signs.BotWall); ok && (l.last != nil || r.form == nil && !l.showsSignOut(r)) && r.signs.Captcha == nil {
		if m.Kind == signs.BotWall && r.scripted {
			wait = 2 * quietPeriod // some walls let a patient browser through
		}
		return l.verdict(Blocked, "the site turns the browser away").saying(m).after(wait), true
	}
	if l.last == nil {
		return move{}, false
	}
	m, expired := r.says(signs.Expired)
	if expired && (r.asksNewPassword() || l.stands(ctx, r, m)) {
		return l.needsHuman(ExpiredPassword, "the site wants the password changed").saying(m).after(wait), true
	}
	if m, ok := l.answers(ctx, r, signs.CaptchaFailed); ok {
		return l.needsHuman(Captcha, "the site wants a CAPTCHA solved").saying(m).after(wait), true
	}
	m, ok := r.says(signs.BadCredentials, signs.Locked, signs.BadCode)
	switch {
	case !ok:
	case l.codeSent && r.codeForm != nil && l.hasSentCode():
		// The complaint is about the code before this one.
	case l.codeSent && r.codeForm != nil && m.Kind != signs.Locked && !l.credential.HasCode:
		return l.needsHuman(SentCode, "the site refused the code").saying(m).after(wait), true
	case l.codeSent && r.codeForm != nil:
		return l.verdict(Rejected, "the site refused the code").saying(m).after(wait), true
	case m.Kind == signs.BadCode && !l.codeSent:
	case r.form == nil && r.codeForm != nil, !l.passwordSent && l.asksPassword(r) && !m.Prominent:
		// The site has gone on to the next step.
	case r.form == nil && !r.small() && !r.offersSignIn() && r.status < http.StatusBadRequest:
		// An old warning on a page that may be the inside.
	case l.stands(ctx, r, m):
		return l.verdict(Rejected, "the site refused the login").saying(m).after(wait), true
	}
	return move{}, false
}

// answers returns a new message of one of the kinds, if it is about this login.
func (l *login) answers(ctx context.Context, r *reading, kinds ...signs.Kind) (signs.Message, bool) {
	m, ok := r.says(kinds...)
	return m, ok && l.stands(ctx, r, m)
}

// stands reports whether a message is the site's answer to the login, and not
// something that a page inside the site happens to say.
func (l *login) stands(ctx context.Context, r *reading, m signs.Message) bool {
	signOut := l.showsSignOut(r)
	switch {
	case l.last == nil || l.formCameBack(r), r.form != nil && l.last.asksAgain(r.form) && captionOf(r.form) == l.last.caption:
		return true
	case !r.small():
		return !signOut
	case signOut && (m.Beside || m.Kind == signs.Error):
		return !l.admitted(ctx, r)
	case m.Beside, signOut && m.Kind == signs.BadCredentials:
		return l.strangersView(ctx, r) != closedToStrangers
	}
	return true
}
