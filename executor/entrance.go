package executor

import (
	"context"
	"maps"
	"slices"
	"time"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/origin"
	"keyusher/signs"
)

// The rules that find the way to a form.

// wayIn applies to a page with no form but something that may lead to one.
func (l *login) wayIn(ctx context.Context, r *reading) (move, bool) {
	if l.passwordSent || l.codeSent {
		return move{}, false
	}
	// Another provider's button leads nowhere unless its origin can be approved.
	federates := len(l.approved) > 1 || l.home.Secure()
	var moves []move
	for _, entrance := range l.entrances(r) {
		wait := time.Duration(atOnce)
		if r.signs.Busy {
			wait = soon
		}
		if entrance.Federated && !federates {
			wait = soon // it is still tried, so that the verdict can name the origin
		}
		if m, untried := l.clickOnce(r, entrance.Node, max(wait, l.sinceLastClick(r))); untried {
			moves = append(moves, m)
		}
	}
	if len(moves) > 0 && l.moves < mostMoves/2 {
		m, click := moves[0], moves[0].act
		m.act = func(ctx context.Context) error {
			l.retreat, l.clickedOn = l.retreat || len(moves) > 1, r.top()
			return click(ctx)
		}
		return m, true
	}
	if m, applies := l.extraStep(ctx, r); applies {
		return m, true
	}
	if m, applies := l.clickOnce(r, r.signs.Onward, soon); applies && l.last == nil {
		return m, true
	}
	if m, applies := l.clickOnce(r, r.signs.Dismiss, shortly); applies || r.form != nil || l.last != nil {
		return m, applies
	}
	var hidden *dom.Node
	if form := r.found.Login(); form != nil {
		hidden = form.Root
	}
	for _, opener := range signs.Openers(r.page, hidden) {
		if m, untried := l.clickOnce(r, opener, soon); untried {
			return m, true
		}
	}
	return move{}, false
}

// entrances ranks the ways in, with links to origins that may not be filled last.
func (l *login) entrances(r *reading) []formdetect.Entrance {
	var near, far []formdetect.Entrance
	for _, e := range r.found.Entrances {
		if to := origin.Of(e.Node.Attr("href")); to.Opaque() || l.mayFill(to) {
			near = append(near, e)
		} else {
			far = append(far, e)
		}
	}
	const mostTried = 6
	return append(near, far...)[:min(len(r.found.Entrances), mostTried)]
}

// sinceLastClick gives an entrance time to work before the next is tried on the same page.
func (l *login) sinceLastClick(r *reading) time.Duration {
	if l.clickedOn == r.top() || l.last != nil && l.last.doc == r.top() {
		return soon
	}
	return atOnce
}

// extraStep applies to a small page that asks for one of the entry's extra
// fields alone, such as the tenant.
func (l *login) extraStep(ctx context.Context, r *reading) (move, bool) {
	var fields []*dom.Node
	for n := range r.page.Root.All() {
		if n.Tag == "input" && n.IsTextField() && n.Visible() && !n.Is(dom.Ours) {
			fields = append(fields, n)
		}
	}
	if len(fields) != 1 || !r.small() || !l.mayFill(fields[0].Owner().Origin) {
		return move{}, false
	}
	c, err := l.secrets(ctx)
	if err != nil {
		return move{}, false
	}
	if _, matches := formdetect.MatchExtra(fields[0], slices.Sorted(maps.Keys(c.Fields))); !matches {
		return move{}, false
	}
	form := &formdetect.Form{Kind: formdetect.FirstStep, Fields: []formdetect.Field{{Node: fields[0], Role: formdetect.RoleExtra}}}
	return l.once("extra "+identity(fields[0]), atOnce, l.fillMove(r, form).act)
}
