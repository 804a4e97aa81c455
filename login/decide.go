// Package login decides what a login does next. It does no input or output,
// reads no clock and holds no secret: the executor observes, asks Decide, and acts.
package login

import (
	"strings"
	"time"
	"unicode"

	"keyusher/dom"
	"keyusher/scrub"
	"keyusher/signs"
)

// rule reads and returns data. Replay prints its name.
type rule struct {
	name   string
	decide func(*reading) (Move, bool)
}

// The first rule that applies wins, and those that can say no come before the one that can say yes.
var rules = []rule{
	{"interrupted", interrupted},
	{"http-challenge", httpChallenge},
	{"hindered", hindered},
	{"in-circles", inCircles},
	{"guard-stopped", guardStopped},
	{"stale-memory", staleMemory},
	{"provider-said-no", providerSaidNo},
	{"page-failed", pageFailed},
	{"site-said-no", siteSaidNo},
	{"already-in", alreadyIn},
	{"trust-device", trustDevice},
	{"passkey", passkeyStep},
	{"choose-password", choosePassword},
	{"code-form", codeStep},
	{"login-form", loginStep},
	{"interruption", interruption},
	{"further-field", furtherField},
	{"waits-for-person", waitsForPerson},
	{"signed-in", signedIn},
	{"way-in", wayIn},
	{"countdown", countdown},
	{"nothing-to-do", func(r *reading) (Move, bool) { return r.giveUp(r.patience()), true }},
}

// Decide returns the move for an observation. If a rule needs a fact that the
// observation lacks, the move is to Ask for it.
func Decide(s State, o Observation) Move {
	r := newReading(s, o)
	var m Move
	if s.confirming != nil {
		m = r.confirm()
	} else if m, _ = first(r, rules); r.lacking.Probe == "" {
		m = r.withMail(m)
	}
	if r.lacking.Probe != "" {
		r.lacking.Rule = m.Rule
		return r.lacking
	}
	return m
}

// first returns the move of the first rule that applies, or that lacks a fact.
func first(r *reading, rules []rule) (Move, bool) {
	for _, rule := range rules {
		if m, applies := rule.decide(r); applies || r.lacking.Probe != "" {
			return m.by(rule.name), true
		}
	}
	return Move{}, false
}

// by puts a rule's name before those of its parts.
func (m Move) by(name string) Move {
	m.Rule = strings.TrimSuffix(name+"/"+m.Rule, "/")
	return m
}

// mostMoves ends a login that goes round in circles.
const mostMoves = 24

func inCircles(r *reading) (Move, bool) {
	if r.moves <= mostMoves {
		return Move{}, false
	}
	return r.giveUpSaying(atOnce, say("the pages went round in circles")), true
}

// countdown applies to a page of a few words and a number, after a secret was sent.
func countdown(r *reading) (Move, bool) {
	const firstLines = 400
	if !r.secretSent() || !r.Tab.Scripted || !r.mayBeInterim() || len(r.signs.Messages) > 0 {
		return Move{}, false
	}
	return r.giveUp(BusyPeriod), strings.ContainsFunc(r.Root.VisibleText(firstLines), unicode.IsDigit)
}

// once names a move that is made at most once in a login.
func (r *reading) once(name string, m Move) (Move, bool) {
	m.name, m.once = name, true
	return m, !r.tried[name]
}

// clickOnce clicks a control of an approved origin that has not been tried.
func (r *reading) clickOnce(control *dom.Node, after time.Duration) (Move, bool) {
	if control == nil || !r.Gate.MayFill(control.Owner().Origin) {
		return Move{}, false
	}
	return r.once("click "+identity(control), Move{Kind: Click, Control: control, After: after})
}

// giveUp ends with no form, or unconfirmed if something was submitted.
func (r *reading) giveUp(after time.Duration) Move {
	if r.last == nil {
		return r.giveUpSaying(after, say("no login form, and no way to one, is on the page"))
	}
	return r.giveUpSaying(after, say("nothing on the page shows whether the login worked"))
}

// giveUpSaying first closes a popup that leads nowhere, since its opener may have the answer.
func (r *reading) giveUpSaying(after time.Duration, why scrub.Wording, raw ...string) Move {
	if m, left := r.leave(min(after, soon)); left {
		return m
	}
	outcome := NoForm
	said, found := r.news.Find(signs.Denied, signs.ServerError, signs.Lapsed, signs.Error, signs.Required, signs.SignedOut, signs.Demand)
	if r.last != nil {
		if outcome = Unconfirmed; !found {
			said, _ = r.complaint()
		}
	}
	m := verdict(outcome, why, raw...).saying(said).after(after)
	m.Deep = true
	return m
}

// leave backs out of a dead end, if there is somewhere else to look.
func (r *reading) leave(after time.Duration) (Move, bool) {
	if r.Tab.Popup && (r.last != nil || r.hasOtherEntrance) {
		return Move{Kind: ClosePopup, After: after}, true
	}
	if m, applies := r.forgetDevice(after); applies {
		return m, true
	}
	return Move{Kind: StartAgain, After: after, Deep: true}, r.hasOtherEntrance && r.last == nil && !r.Gate.AgentMoved
}
