package executor

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"keyusher/fault"
	"keyusher/formdetect"
	"keyusher/signs"
)

// move is what the login does next, once the page has called for it for a while.
type move struct {
	// name tells this move from another across readings.
	name  string
	after time.Duration
	// act is nil when the move is the verdict.
	act     func(context.Context) error
	verdict Verdict
	// form is what the move fills, if it does.
	form *formdetect.Form
	// deep makes the next reading look for closed shadow roots everywhere.
	deep bool
}

// How long a page must call for a move before the move is made.
const (
	atOnce  = 0
	shortly = 300 * time.Millisecond
	soon    = time.Second
	// quietPeriod comes before giving up.
	quietPeriod = 3 * time.Second
	// busyPeriod replaces it on a page that says it is still working.
	busyPeriod = 10 * time.Second
)

// decide picks the move for a reading. The first rule that applies wins, and
// the rules that can say no come before the one that can say yes.
func (l *login) decide(ctx context.Context, r *reading) move {
	if l.moves > mostMoves {
		return l.giveUp(r, atOnce, "the pages went round in circles")
	}
	for _, rule := range []func(context.Context, *reading) (move, bool){
		l.guardStoppedLogin, l.staleMemory, l.pageFailed, l.siteSaidNo, l.alreadyIn, l.passkeyStep,
		l.codeStep, l.loginStep, l.interruption, l.waitsForPerson, l.signedIn, l.wayIn,
	} {
		if m, applies := rule(ctx, r); applies {
			return m
		}
	}
	return l.giveUp(r, r.patience(), "")
}

func (r *reading) patience() time.Duration {
	if r.signs.Busy && r.scripted {
		return busyPeriod
	}
	return quietPeriod
}

var fixes = map[Outcome]string{
	Rejected:    "the owner corrects the entry or releases it; until then no further attempt is made",
	NeedsHuman:  "ask the owner to take over in the console, and run `keyusher wait`",
	NoForm:      "click your way to the login form and run `keyusher login --session ID`, or have the owner correct the entry's URL",
	Refused:     "if the origin is the site's own, the owner approves it with `keyusher vault edit NAME --origin ORIGIN`",
	Blocked:     "try again later, or ask the site to admit automated browsers",
	Unreachable: "check the entry's URL, and that the site is up",
	Unconfirmed: "read the view; `keyusher login --session ID` judges again without a second attempt",
}

// verdict makes a verdict. The raw texts fill the evidence's %s.
func (l *login) verdict(outcome Outcome, evidence string, raw ...string) Verdict {
	return Verdict{Outcome: outcome, Evidence: l.sayf(evidence, raw...), Fix: fixes[outcome]}
}

func (l *login) needsHuman(obstacle Obstacle, evidence string, raw ...string) Verdict {
	v := l.verdict(NeedsHuman, evidence, raw...)
	v.Obstacle = obstacle
	return v
}

func (v Verdict) saying(m signs.Message) Verdict {
	v.said = m.Text
	return v
}

func (v Verdict) after(wait time.Duration) move {
	return move{name: string(v.Outcome) + v.Evidence.String(), after: wait, verdict: v}
}

// earlyVerdict ends a login from inside a move.
type earlyVerdict struct{ Verdict }

func (e *earlyVerdict) Error() string { return string(e.Outcome) }

// once is a move that is made at most once in a login.
func (l *login) once(name string, after time.Duration, act func(context.Context) error) (move, bool) {
	return move{name: name, after: after, act: func(ctx context.Context) error {
		err := act(ctx)
		l.tried[name] = err == nil
		return err
	}}, !l.tried[name]
}

// giveUp ends with no form, or unconfirmed if something was submitted. A popup
// that leads nowhere is closed first, since its opener may have the answer.
func (l *login) giveUp(r *reading, after time.Duration, why string) move {
	if m, left := l.leave(r, min(after, soon)); left {
		return m
	}
	v := l.verdict(NoForm, "no login form, and no way to one, is on the page")
	if l.last != nil {
		v = l.verdict(Unconfirmed, "nothing on the page shows whether the login worked")
	}
	if why != "" {
		v.Evidence = l.sayf(why)
	}
	if m, ok := r.news.Find(signs.Denied, signs.ServerError, signs.Error, signs.Required, signs.SignedOut); ok {
		v = v.saying(m)
	}
	m := v.after(after)
	m.deep = true
	return m
}

// leave backs out of a dead end, if there is somewhere else to look.
func (l *login) leave(r *reading, after time.Duration) (move, bool) {
	if locked(l.browser, func() bool { return r.tab.opener != nil && !r.tab.opener.closed }) && (l.last != nil || l.retreat) {
		return move{name: "close the popup", after: after, act: func(context.Context) error {
			l.update(func() { l.closeTab(r.tab) })
			return nil
		}}, true
	}
	return move{name: "start again", after: after, deep: true, act: func(context.Context) error {
		l.retreat = false
		l.restart()
		return nil
	}}, l.retreat && l.last == nil && !l.agentMoved
}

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
func (l *login) siteSaidNo(_ context.Context, r *reading) (move, bool) {
	inside := l.showsSignOut(r) && r.form == nil
	if m, ok := r.says(signs.RateLimited, signs.BotWall); ok && !inside && (l.last != nil || r.form == nil) && r.signs.Captcha == nil {
		wait := time.Duration(atOnce)
		if m.Kind == signs.BotWall && r.scripted {
			wait = 2 * quietPeriod // some walls let a patient browser through
		}
		return l.verdict(Blocked, "the site turns the browser away").saying(m).after(wait), true
	}
	if l.last == nil {
		return move{}, false
	}
	if m, ok := r.says(signs.Expired); ok && (!inside || r.small() || r.asksNewPassword()) {
		return l.needsHuman(ExpiredPassword, "the site wants the password changed").saying(m).after(atOnce), true
	}
	if m, ok := r.says(signs.CaptchaFailed); ok && !inside {
		return l.needsHuman(Captcha, "the site wants a CAPTCHA solved").saying(m).after(atOnce), true
	}
	m, ok := r.says(signs.BadCredentials, signs.Locked, signs.BadCode)
	switch {
	case !ok:
	case l.codeSent && r.codeForm != nil:
		return l.verdict(Rejected, "the site refused the code").saying(m).after(atOnce), true
	case inside && (m.Kind != signs.Locked || !m.Prominent || !r.small()), m.Kind == signs.BadCode && !l.codeSent:
	case r.form == nil && r.codeForm != nil, !l.passwordSent && l.asksPassword(r) && !m.Prominent:
		// The site has gone on to the next step.
	case r.form == nil && !r.small() && !r.offersSignIn() && r.status < http.StatusBadRequest:
		// An old warning on a page that may be the inside.
	default:
		return l.verdict(Rejected, "the site refused the login").saying(m).after(atOnce), true
	}
	return move{}, false
}
