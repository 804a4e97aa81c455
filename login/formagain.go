package login

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"keyusher/formdetect"
	"keyusher/scrub"
	"keyusher/signs"
)

// again is a form that is on the page after it was sent, when the site has not
// said no in words that we know.
type again struct {
	*reading
	form     *formdetect.Form
	question Question
	same     bool // its fields are the very ones that were filled
	redrawn  bool // the site has served it anew
	// said is what the site has said since, and complains that this is known to be against the form.
	said      signs.Message
	complains bool
}

// formAgain judges such a form.
func (r *reading) formAgain(form *formdetect.Form) Move {
	a := again{reading: r, form: form, question: r.Reply.Question, same: r.last.stillThere(form)}
	a.said, a.complains = r.complaint()
	if old, repeated := r.signs.Find(signs.BadCredentials, signs.LoginFailed, signs.BadCode, signs.Locked, signs.Error); a.said.Text == "" && repeated && !a.same {
		a.said = old
	}
	startedOver := r.passwordSent && form.Kind == formdetect.FirstStep && r.namedAt.Has(originOf(form)) && r.small()
	a.redrawn = !a.same && a.question.Navigation && (r.last.asksAgain(form) || startedOver)
	m, _ := first(r, []rule{
		{"nothing-sent", a.nothingSent},
		{"site-fault", a.siteFault},
		{"form-left-over", a.formLeftOver},
		{"refused", a.refused},
		{"way-in", wayIn},
		{"still-there", func(r *reading) (Move, bool) { return r.stillThere(longQuiet), true }},
	})
	return m.by("again")
}

func (r *reading) stillThere(after time.Duration) Move {
	return r.giveUpSaying(after, say("the form was sent, and is still there"))
}

// nothingSent repeats the click, since the page may have wired its button late, and then tries Enter.
func (a again) nothingSent(r *reading) (Move, bool) {
	switch {
	case !r.Reply.Silent:
		return Move{}, false
	case !a.same || r.last.lostText(a.form):
		return r.fillAnew(a.form, a.said, a.complains), true
	case r.last.retries == 0 || a.complains || r.signs.Busy || invalidField(a.form) != nil:
		return r.notSent(a.form, a.said), true
	case r.last.retries > 1:
		return Move{Kind: ClickAgain, After: lateWiring}, true
	}
	return Move{Kind: PressEnter, After: lateWiring}, true
}

func (a again) siteFault(r *reading) (Move, bool) {
	v, atFault := r.siteAtFault()
	if v.Said == "" {
		v.Said = a.said.Text
	}
	return v.after(a.patience()), atFault && !r.Reply.PostPending
}

// formLeftOver applies to a page that keeps its form after a success.
func (a again) formLeftOver(r *reading) (Move, bool) {
	return verdict(LoggedIn, say("the site issued a new credential, and the page now offers to sign out")).after(lateWiring),
		a.same && a.said.Text == "" && r.showsSignOut() && r.signOutIsNew() && r.gotCredential() && r.answeredInPlace() && !r.replyFails()
}

func (a again) refused(r *reading) (Move, bool) {
	status := r.answerStatus()
	switch {
	case a.mayBeOnItsWay():
		return Move{}, false
	case a.said.Text == "" && r.Reply.PostPending:
		// What has failed may be a question before the login's own.
		return r.stillThere(BusyPeriod).by("post-pending"), true
	case status >= http.StatusBadRequest && status != http.StatusNotFound && r.secretSent():
		return a.rejected(say("the site answered the login with HTTP %s, and the form is still there"), strconv.Itoa(status)).by("status"), true
	case a.complains && a.said.Kind != signs.Required:
		return r.presumedRejected(a.said, soon, say("the form is still there, with an error")).by("error-shown"), true
	case !r.secretSent() && (a.said.Text == "" || a.complains):
		return Move{}, false // a username alone is refused only in so many words
	case a.redrawn:
		return a.rejected(say("the site answered with the same form again")).by("redrawn"), true
	}
	return a.rejected(say("the site's reply to the login reports a failure")).by("reply"),
		r.replyFails() || a.same && a.question.Made && marksInvalid(a.form)
}

func (a again) mayBeOnItsWay() bool {
	_, welcomed := a.news.Find(signs.Success)
	return welcomed || a.signs.Busy && (a.said.Text == "" || !a.replyFails())
}

// patience gives two signs that agree less time than one.
func (a again) patience() time.Duration {
	if a.said.Text != "" || a.redrawn && !a.Tab.Scripted {
		return shortly
	}
	return soon
}

func (a again) rejected(evidence scrub.Wording, raw ...string) Move {
	return a.presumedRejected(a.said, a.patience(), evidence, raw...)
}

// formCameBack reports whether the page asks for what was sent. A large page
// that offers to sign out may hold a login form for another purpose.
func (r *reading) formCameBack() bool {
	form := cmp.Or(r.form, r.codeForm)
	if form == nil {
		return false
	}
	return r.last.stillThere(form) || r.last.asksAgain(form) && (!r.showsSignOut() || r.small() && !r.signs.Content)
}
