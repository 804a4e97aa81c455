package executor

import (
	"context"
	"strings"
	"time"
	"unicode"

	"keyusher/dom"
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
	if l.secretSent() && r.scripted && r.mayBeInterim() && len(r.signs.Messages) == 0 && strings.ContainsFunc(r.page.Root.VisibleText(400), unicode.IsDigit) {
		return l.giveUp(r, busyPeriod, "") // it may be counting down
	}
	return l.giveUp(r, r.patience(), "")
}

func (r *reading) patience() time.Duration {
	if r.signs.Busy && r.scripted {
		return busyPeriod
	}
	return quietPeriod
}

// scriptPatience gives a page's scripts time to find that a session has expired.
func (r *reading) scriptPatience() time.Duration {
	if r.scripted {
		return shortly
	}
	return atOnce
}

// once is a move that is made at most once in a login.
func (l *login) once(name string, after time.Duration, act func(context.Context) error) (move, bool) {
	return move{name: name, after: after, act: func(ctx context.Context) error {
		err := act(ctx)
		l.tried[name] = err == nil
		return err
	}}, !l.tried[name]
}

// clickOnce clicks a control of an approved origin that has not been tried.
func (l *login) clickOnce(r *reading, control *dom.Node, after time.Duration) (move, bool) {
	if control == nil || !l.mayFill(control.Owner().Origin) {
		return move{}, false
	}
	return l.once("click "+identity(control), after, func(ctx context.Context) error {
		l.mark()
		return l.click(ctx, r.element(control), 1)
	})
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
	if m, ok := r.news.Find(signs.Denied, signs.ServerError, signs.Error, signs.Required, signs.SignedOut, signs.Demand); ok {
		v = v.saying(m)
	} else if l.last != nil {
		m, _ = r.complaint()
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
