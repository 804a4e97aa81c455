package login

import (
	"net/http"
	"strconv"
	"time"

	"keyusher/fault"
	"keyusher/signs"
)

// The rules that end a login on the word of the guard, the browser or the site.

// guardStopped applies when what the submit sent was stopped.
func guardStopped(r *reading) (Move, bool) {
	switch {
	case r.last == nil:
		return Move{}, false
	case r.Gate.Looped:
		return verdict(Unconfirmed, say("the site redirects the password in a circle, so the request was stopped")).after(atOnce), true
	}
	onlyRequest := !r.Reply.FormGone && !r.Reply.Question.Made && !r.Reply.Socket
	return verdict(Refused, say("the page sends the password to %s, which is not approved, so the request was stopped"), r.Gate.StoppedTo).after(soon),
		onlyRequest && r.Gate.StoppedTo != ""
}

// pageFailed applies to an error page, the browser's or the server's.
func pageFailed(r *reading) (Move, bool) {
	failure, status := r.Tab.Failure, r.Tab.Status
	said, _ := r.news.Find(signs.RateLimited, signs.BotWall, signs.ServerError)
	switch {
	case status == http.StatusTooManyRequests:
		return verdict(Blocked, say("the site answered HTTP 429")).saying(said).after(atOnce), true
	case failure != nil && r.passwordSent && status == http.StatusUnauthorized:
		return r.rejected(said, atOnce, say("the site answered the password with HTTP 401")), true
	case failure != nil:
		if m, left := r.leave(atOnce); left {
			return m, true
		}
		return r.notLoaded(failure).after(atOnce), true
	case status < http.StatusInternalServerError || said.Kind == signs.BotWall || r.form != nil || r.signs.Captcha != nil:
		return Move{}, false
	case r.last != nil:
		return verdict(Unconfirmed, say("the site answered the login with HTTP %s"), strconv.Itoa(status)).saying(said).fixedBy(fixForFault).after(shortly), true
	}
	if m, applies := r.forgetDevice(shortly); applies {
		return m, true
	}
	return verdict(Unreachable, say("the site answered HTTP %s"), strconv.Itoa(status)).saying(said).after(shortly), true
}

func (r *reading) notLoaded(failure *fault.Error) Verdict {
	outcome := Unreachable
	if r.passwordSent {
		outcome = Unconfirmed
	} else if failure.Code == "private_address" {
		outcome = Refused
	}
	return verdict(outcome, say("%s"), failure.Message).fixedBy(failure.Fix)
}

// siteSaidNo applies when the site's own words end the login.
func siteSaidNo(r *reading) (Move, bool) {
	return first(r, []rule{
		{"turned-away", turnedAway},
		{"password-expired", passwordExpired},
		{"captcha-failed", captchaFailed},
		{"code-refused", codeRefused},
		{"login-refused", loginRefused},
	})
}

// wordsPatience waits out words that may be a hint which the typing brought up.
func (r *reading) wordsPatience() time.Duration {
	if r.Reply.PostPending {
		return shortly
	}
	return atOnce
}

func turnedAway(r *reading) (Move, bool) {
	said, ok := r.answers(signs.RateLimited, signs.BotWall)
	wait := r.wordsPatience()
	if said.Kind == signs.BotWall && r.Tab.Scripted {
		wait = longQuiet
	}
	return verdict(Blocked, say("the site turns the browser away")).saying(said).after(wait),
		ok && (r.last != nil || r.form == nil && !r.showsSignOut()) && r.signs.Captcha == nil
}

func passwordExpired(r *reading) (Move, bool) {
	said, ok := r.says(signs.Expired)
	return needsHuman(ExpiredPassword, say("the site wants the password changed")).saying(said).after(r.wordsPatience()),
		r.last != nil && ok && (r.asksNewPassword() || r.stands(said))
}

func captchaFailed(r *reading) (Move, bool) {
	said, ok := r.answers(signs.CaptchaFailed)
	return needsHuman(Captcha, say("the site wants a CAPTCHA solved")).saying(said).after(r.wordsPatience()),
		ok && r.last != nil && !r.Gate.PersonIsDone // with a new answer at hand, it is about the one before
}

func (r *reading) refusal() (signs.Message, bool) {
	return r.says(signs.BadCredentials, signs.Locked, signs.BadCode, signs.LoginFailed)
}

// codeAskedAgain reports whether a form for a code is there after one was sent.
func (r *reading) codeAskedAgain() bool { return r.codeSent && r.codeForm != nil }

func codeRefused(r *reading) (Move, bool) {
	said, ok := r.refusal()
	// With a new code at hand, the complaint is about the one before.
	if !ok || !r.codeAskedAgain() || r.Gate.PersonGaveCode {
		return Move{}, false
	}
	return r.awaitAnotherCode(r.rejected(said, r.wordsPatience(), say("the site refused the code"))), true
}

func loginRefused(r *reading) (Move, bool) {
	said, ok := r.refusal()
	if !ok || r.last == nil || r.codeAskedAgain() || said.Kind == signs.BadCode && !r.codeSent {
		return Move{}, false
	}
	wentOn := r.form == nil && r.codeForm != nil || !r.passwordSent && r.asksPassword() && !said.Prominent
	mayBeOldWarning := r.form == nil && !r.small() && !r.offersSignIn() && !r.failing()
	if wentOn || mayBeOldWarning || !r.stands(said) {
		return Move{}, false
	}
	return r.rejected(said, r.wordsPatience(), say("the site refused the login")), true
}

// answers returns a new message of one of the kinds, if it is about this login.
func (r *reading) answers(kinds ...signs.Kind) (signs.Message, bool) {
	m, ok := r.says(kinds...)
	return m, ok && r.stands(m)
}

// stands reports whether a message is the site's answer to the login, and not
// something that a page inside the site happens to say.
func (r *reading) stands(m signs.Message) bool {
	signOut := r.showsSignOut()
	switch {
	case r.last == nil || r.formCameBack(), r.form != nil && r.last.asksAgain(r.form) && captionOf(r.form) == r.last.caption:
		return true
	case !r.small():
		return !signOut || m.Subject
	case signOut && (m.Beside || m.Kind == signs.Error):
		return !r.admitted()
	case m.Beside, signOut && (m.Kind == signs.BadCredentials || m.Kind == signs.LoginFailed):
		return r.strangersView() != closedToStrangers
	}
	return true
}
