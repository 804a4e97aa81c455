package executor

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/chromedp/cdproto/network"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/signs"
)

// What became of a form that was sent.

// formAgain judges a form that is on the page after it was sent, when the site
// has not said no in words that we know.
func (l *login) formAgain(ctx context.Context, r *reading, form *formdetect.Form) move {
	question, same := l.lastQuestion(), l.last.stillThere(form)
	said, complains := r.complaint()
	if old, repeated := r.signs.Find(signs.BadCredentials, signs.BadCode, signs.Locked, signs.Error); said.Text == "" && repeated && !same {
		said = old
	}
	broken, isBroken := r.news.Find(signs.ServerError)
	_, welcomed := r.news.Find(signs.Success)
	startedOver := l.passwordSent && form.Kind == formdetect.FirstStep && l.namedAt.Has(originOf(form)) && r.small()
	redrawn := !same && question.kind == "Document" && (l.last.asksAgain(form) || startedOver)
	// Two signs that agree need less time than one.
	wait := soon
	if said.Text != "" || redrawn && !r.scripted {
		wait = shortly
	}
	rejected := func(wait time.Duration, evidence string, raw ...string) move {
		return l.verdict(Rejected, evidence, raw...).saying(said).after(wait)
	}
	switch {
	case same && locked(l.browser, l.last.sent.silent):
		if m, untried := l.retry(r); untried && !complains && !r.signs.Busy {
			return m
		}
		return l.giveUp(r, r.patience(), "the form was filled, but the page sent nothing")
	case question.status == http.StatusTooManyRequests:
		return l.verdict(Blocked, "the site answered HTTP 429").saying(said).after(shortly)
	case question.status >= http.StatusInternalServerError || isBroken || question.failure != "" && question.status == 0:
		return l.verdict(Unconfirmed, "the login request failed").saying(broken).after(soon)
	case same && said.Text == "" && l.showsSignOut(r) && l.signOutIsNew(r) && l.gotCredential(ctx, r) && l.answeredInPlace(r) && !l.replyFails(ctx):
		return l.verdict(LoggedIn, "the site issued a new credential, and the page now offers to sign out").after(2 * soon)
	case welcomed, r.signs.Busy && (said.Text == "" || !l.replyFails(ctx)):
	case said.Text == "" && l.awaitsAnswer():
		// What has failed may be a question before the login's own.
		return l.giveUp(r, busyPeriod, "the form was sent, and is still there")
	case question.status >= http.StatusBadRequest && question.status != http.StatusNotFound && l.secretSent():
		return rejected(wait, "the site answered the login with HTTP %s, and the form is still there", strconv.FormatInt(question.status, 10))
	case complains && said.Kind != signs.Required:
		return rejected(soon, "the form is still there, with an error")
	case !l.secretSent() && (said.Text == "" || complains):
		// A username alone is refused only in so many words.
	case redrawn:
		return rejected(wait, "the site answered with the same form again")
	case l.replyFails(ctx), same && question.id != "" && marksInvalid(form):
		return rejected(wait, "the site's reply to the login reports a failure")
	}
	if m, applies := l.wayIn(ctx, r); applies {
		return m
	}
	return l.giveUp(r, 2*quietPeriod, "the form was sent, and is still there")
}

// formCameBack reports whether the page asks for what was sent. A large page
// that offers to sign out may hold a login form for another purpose.
func (l *login) formCameBack(r *reading) bool {
	form := cmp.Or(r.form, r.codeForm)
	if form == nil {
		return false
	}
	return l.last.stillThere(form) || l.last.asksAgain(form) && (!l.showsSignOut(r) || r.small() && !r.signs.Content)
}

func marksInvalid(form *formdetect.Form) bool {
	return slices.ContainsFunc(form.Fields, func(f formdetect.Field) bool {
		return f.Node.Attr("aria-invalid") == "true" && f.Node.Is(dom.Ours)
	})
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

// lastQuestion returns the request that the last submit made, or the zero one.
func (l *login) lastQuestion() request {
	return locked(l.browser, func() request { return *cmp.Or(l.question(l.last.sent), &request{}) })
}

// awaitsAnswer reports whether the form's page has a post on its way to the site.
func (l *login) awaitsAnswer() bool {
	return l.last != nil && locked(l.browser, func() bool {
		return !l.last.doc.gone && slices.ContainsFunc(l.last.sent.requests, func(r *request) bool {
			return r.posted && r.fetched() && r.inFlight() && time.Since(r.began) < answerPatience && l.firstParty(r.url)
		})
	})
}

// answerUndrawn reports whether a reading was taken before the form's script has
// had time to show the reply to the login.
func (l *login) answerUndrawn(r *reading) bool {
	question := l.lastQuestion()
	return question.fetched() && l.answeringDocument(r) == l.last.doc && r.taken.Before(question.answered.Add(soon))
}

// answeredInPlace reports whether a script sent the form, and got a reply that
// is no error, in the document that is still there.
func (l *login) answeredInPlace(r *reading) bool {
	question, overSocket := l.lastQuestion(), locked(l.browser, func() bool { return l.last.sent.frames > 0 })
	return l.answeringDocument(r) == l.last.doc && (question.fetched() && question.status/100 == 2 || overSocket)
}

// replyFails reads the reply to a scripted login. It never leaves the executor.
func (l *login) replyFails(ctx context.Context) bool {
	question := l.lastQuestion()
	if !question.fetched() || !question.ended || locked(l.browser, func() bool { return l.last.doc.gone }) {
		return false
	}
	reply, _ := call(ctx, question.via, network.GetResponseBody, network.GetResponseBodyParams{RequestID: question.id})
	// A page in reply speaks for itself, once it is drawn.
	return !bytes.HasPrefix(bytes.TrimSpace(reply.Body), []byte("<")) && signs.Fails(string(reply.Body))
}

// replyRefused reports whether a script has put a short notice in the form's
// place after the site refused its request.
func (l *login) replyRefused(ctx context.Context, r *reading) bool {
	if !r.small() || r.busy() || l.answeringDocument(r) != l.last.doc || l.awaitsAnswer() {
		return false
	}
	status := l.lastQuestion().status
	refused := status == http.StatusUnauthorized || status == http.StatusForbidden || status < http.StatusInternalServerError && l.replyFails(ctx)
	return refused && l.strangersView(ctx, r) != closedToStrangers
}
