package login

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"keyusher/scrub"
	"keyusher/signs"
)

// Whose fault a failed login is: the site's, the code's or the password's.
// Every rejection is made here, since the last of these holds a password.

const (
	fixForFault = "close the session and log in again later; the password is not held"
	fixForCode  = "log in again, since the password is not held; if codes keep failing, the owner corrects the entry's TOTP key"
)

// Statuses with which frameworks answer a form that is out of date.
const statusPageExpired, statusLoginTimeout = 419, 440

// rejected ends a login that the site has refused, unless it has failed for a reason of its own.
func (r *reading) rejected(said signs.Message, wait time.Duration, evidence scrub.Wording, raw ...string) Move {
	if v, atFault := r.siteAtFault(); atFault {
		return v.after(wait).by("site-fault")
	}
	v := verdict(Rejected, evidence, raw...).saying(said)
	if v.ofCode = r.blamesCode(said); v.ofCode {
		v.Fix = fixForCode
	}
	return v.after(wait)
}

// presumedRejected is rejected where the site has given no reason that we can
// read. A stale token looks the same, and is likelier if the password has worked.
func (r *reading) presumedRejected(said signs.Message, wait time.Duration, evidence scrub.Wording, raw ...string) Move {
	m := r.rejected(said, wait, evidence, raw...)
	if m.Verdict.Outcome != Rejected || m.Verdict.ofCode || !r.Gate.PasswordHasWorked && !r.captchaCameBack() {
		return m
	}
	namesPassword := r.replySays(signs.BadCredentials, signs.Locked)
	unauthorized := r.answerStatus() == http.StatusUnauthorized || r.Tab.Status == http.StatusUnauthorized || r.replySays(signs.LoginFailed)
	_, namesCaptcha := r.signs.Find(signs.CaptchaFailed)
	switch {
	case r.captchaCameBack() && !namesPassword && (namesCaptcha || !unauthorized):
		return r.captchaAgain(said).after(wait).by("captcha-again")
	case namesPassword, unauthorized:
		return m
	}
	evidence = evidence.Then(say(", but it does not say that the password is wrong, which has worked before"))
	return verdict(Unconfirmed, evidence, raw...).saying(said).fixedBy(fixForFault).after(wait).by("has-worked")
}

// blamesCode takes a refusal that names neither for the code's, if the password beside it has worked.
func (r *reading) blamesCode(said signs.Message) bool {
	switch {
	case !r.codeSent || said.Kind == signs.Locked:
		return false
	case said.Kind == signs.BadCode:
		return true
	}
	return r.last.code && (!r.last.password && r.passwordSent || r.Gate.PasswordHasWorked && said.Kind != signs.BadCredentials)
}

func (r *reading) answerStatus() int { return r.Reply.Question.Status }

// siteAtFault returns the verdict on a login that the site could not judge. The
// reply outranks the page, whose script may have one message for every failure.
func (r *reading) siteAtFault() (Verdict, bool) {
	status, question := r.answerStatus(), r.Reply.Question
	said, _ := r.news.Find(signs.RateLimited, signs.ServerError, signs.Lapsed)
	_, named := r.news.Find(signs.BadCredentials, signs.Locked)
	if token, wrong := r.news.Find(signs.BadCode); wrong && !r.codeSent && r.codeForm == nil {
		said = token // one word serves for a code and for the form's token
	} else if wrong {
		named = true
	}
	fault := func(evidence scrub.Wording, raw ...string) (Verdict, bool) {
		return verdict(Unconfirmed, evidence, raw...).saying(said).fixedBy(fixForFault), true
	}
	switch {
	case status == http.StatusTooManyRequests:
		return verdict(Blocked, say("the site answered HTTP 429")).saying(said), true
	case status == http.StatusInternalServerError && (named && !question.ByScript || r.replySays(signs.BadCredentials)):
		return Verdict{}, false // some sites throw on a wrong password, and say so
	case status >= http.StatusInternalServerError, slices.Contains([]int{http.StatusRequestTimeout, statusPageExpired, statusLoginTimeout}, status):
		return fault(say("the site answered the login with HTTP %s"), strconv.Itoa(status))
	case question.Failed && status == 0 && (question.ByScript && r.Reply.FormOnTop || !named):
		return fault(say("the login request failed"))
	case r.replySays(signs.ServerError, signs.Lapsed), r.pageReportsFault(said) && !named:
		return fault(say("the site reports a fault of its own"))
	}
	return Verdict{}, false
}

func (r *reading) pageReportsFault(said signs.Message) bool {
	refusedByReply := r.Reply.Question.ByScript && r.answerStatus() == http.StatusUnauthorized || r.replySays(signs.BadCredentials)
	return said.Kind != signs.None && !refusedByReply
}

const accessDenied = "access_denied"

// ProviderErrors are the answers to an OAuth request that end a login.
var ProviderErrors = []string{accessDenied, "server_error", "temporarily_unavailable"}

// providerSaidNo outranks the page that the site makes of the provider's answer.
func providerSaidNo(r *reading) (Move, bool) {
	code := r.Gate.ProviderError
	if code == "" || !r.secretSent() {
		return Move{}, false
	}
	said, _ := r.news.Find(signs.Denied, signs.ServerError, signs.LoginFailed, signs.Error)
	v := verdict(Rejected, say("the sign-in provider answered %s"), code).saying(said)
	if code != accessDenied {
		v.Outcome, v.Fix = Unconfirmed, fixForFault
	}
	return v.after(r.scriptPatience()), true
}
