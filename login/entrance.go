package login

import (
	"time"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/origin"
	"keyusher/signs"
)

// wayIn applies to a page with no form but something that may lead to one.
func wayIn(r *reading) (Move, bool) {
	if r.secretSent() {
		return Move{}, false
	}
	return first(r, []rule{
		{"entrance", entrance},
		{"extra-field", extraField},
		{"go-on", func(r *reading) (Move, bool) {
			m, applies := r.clickOnce(r.signs.Onward, soon)
			return m, applies && r.last == nil
		}},
		{"dismiss", func(r *reading) (Move, bool) { return r.clickOnce(r.signs.Dismiss, shortly) }},
		{"open-menu", openMenu},
		{"unknown-field", unknownField},
	})
}

func entrance(r *reading) (Move, bool) {
	// Another provider's button leads nowhere unless its origin can be approved.
	// It is still tried, so that the verdict can name the origin.
	federates := len(r.Gate.Approved) > 1 || r.Gate.home().Secure()
	var moves []Move
	for _, e := range r.entrances() {
		wait := r.sinceLastClick()
		if r.signs.Busy || e.Federated && !federates {
			wait = soon
		}
		if m, untried := r.clickOnce(e.Node, wait); untried {
			moves = append(moves, m)
		}
	}
	if len(moves) == 0 || r.moves >= mostMoves/2 {
		return Move{}, false
	}
	moves[0].entrance, moves[0].hasOthers = true, len(moves) > 1
	return moves[0], true
}

// entrances ranks the ways in, with links to origins that may not be filled last.
func (r *reading) entrances() []formdetect.Entrance {
	var near, far []formdetect.Entrance
	for _, e := range r.found.Entrances {
		if to := origin.Of(e.Node.Attr("href")); to.Opaque() || r.Gate.MayFill(to) {
			near = append(near, e)
		} else {
			far = append(far, e)
		}
	}
	const mostTried = 6
	return append(near, far...)[:min(len(r.found.Entrances), mostTried)]
}

// sinceLastClick gives an entrance time to work before the next is tried on the same page.
func (r *reading) sinceLastClick() time.Duration {
	if r.clickedOn == r.Tab.Document || r.Reply.FormOnTop {
		return soon
	}
	return atOnce
}

// extraField applies to a small page that asks for one of the entry's extra
// fields alone, such as the tenant.
func extraField(r *reading) (Move, bool) {
	form := r.loneField()
	if form == nil || !r.Gate.MayFill(originOf(form)) || !r.plan(form).onlyExtras() {
		return Move{}, false
	}
	return r.once("extra "+identity(form.Fields[0].Node), r.fill(form, r.plan(form)))
}

// unknownField applies when the step after a username asks for something that is no form of ours.
func unknownField(r *reading) (Move, bool) {
	if r.last == nil || r.form != nil || r.signs.Question == signs.AsksNothing || !r.vault().Password {
		return Move{}, false
	}
	form := r.loneField()
	if form == nil {
		return Move{}, false
	}
	return needsHuman(OtherObstacle, say(`the site asks for "%s" in place of the password`), nameOf(form.Fields[0])).fixedBy(addField).after(quietPeriod), true
}

// furtherField answers a question after the password, if the vault has a field of its name.
func furtherField(r *reading) (Move, bool) {
	if !r.passwordSent || r.form != nil || r.busy() || r.signs.Question != signs.AsksNextStep {
		return Move{}, false
	}
	if form := r.loneField(); form != nil {
		return r.fillExtras(form)
	}
	return Move{}, false
}

// loneField returns the only field of a small page, as a form.
func (r *reading) loneField() *formdetect.Form {
	var fields []formdetect.Field
	for n := range r.Root.All() {
		if n.Tag == "input" && n.IsTextField() && n.Visible() && !n.Is(dom.Ours) {
			fields = append(fields, formdetect.Field{Node: n, Role: formdetect.RoleExtra})
		}
	}
	if len(fields) != 1 || !r.small() {
		return nil
	}
	return &formdetect.Form{Kind: formdetect.FirstStep, Fields: fields}
}

// openMenu tries what may unfold a hidden form, or a link to one.
func openMenu(r *reading) (Move, bool) {
	if r.form != nil || r.last != nil {
		return Move{}, false
	}
	var hidden *dom.Node
	if form := r.found.Login(); form != nil {
		hidden = form.Root
	}
	for _, opener := range signs.Openers(r.Page.Page, hidden) {
		if m, untried := r.clickOnce(opener, soon); untried {
			return m, true
		}
	}
	return Move{}, false
}
