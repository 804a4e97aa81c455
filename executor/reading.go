package executor

import (
	"context"
	"errors"
	"slices"
	"time"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/origin"
	"keyusher/signs"
)

// reading is a snapshot with all that the detector and the signs make of it.
type reading struct {
	*snapshot
	found formdetect.Result
	signs signs.Signs
	// news are the signs with only the messages that came since the last submit.
	news   signs.Signs
	status int64
	took   time.Duration

	// form and codeForm are the visible forms to fill, if any.
	form, codeForm *formdetect.Form
}

// read waits for a document, answering HTTP challenges on the way, and reads it.
func (l *login) read(ctx context.Context, deep bool) (*reading, error) {
	for {
		challenged := false
		if !l.until(ctx, forever, func() bool {
			l.followPopups()
			challenged = l.guard.challenge != nil
			return challenged || !l.current().top.moving()
		}) {
			return nil, stopped(ctx)
		}
		if challenged {
			if err := l.answerChallenge(ctx); err != nil {
				return nil, err
			}
			continue
		}
		began, seen := time.Now(), locked(l.browser, func() uint64 { return l.changes })
		snap, err := l.captureUnlessChallenged(ctx, captureOptions{Login: true, ProbeAll: deep})
		if errors.Is(err, errMoved) {
			l.changedSince(ctx, seen, 100*time.Millisecond)
			continue
		}
		if err != nil {
			return nil, err
		}
		r := l.interpret(snap)
		r.took = time.Since(began)
		return r, nil
	}
}

func (l *login) interpret(snap *snapshot) *reading {
	r := &reading{snapshot: snap, found: formdetect.Detect(snap.page), signs: signs.Read(snap.page)}
	r.status = locked(l.browser, snap.tab.top.status)
	if at := snap.top().origin; l.mayFill(at) {
		l.trust(at)
	}
	r.form = l.pickForm(r, formdetect.Kind.SignsIn)
	r.codeForm = l.pickForm(r, func(kind formdetect.Kind) bool { return kind == formdetect.Code })
	r.news = r.signs
	if l.last != nil {
		r.news.Messages = slices.DeleteFunc(slices.Clone(r.signs.Messages), func(m signs.Message) bool { return l.last.said[m.Text] })
		for _, text := range locked(l.browser, func() []string { return l.notices.dialogs }) {
			if kind := signs.Classify(text); kind != signs.None {
				r.news.Messages = append(r.news.Messages, signs.Message{Text: text, Kind: kind, Prominent: true})
			}
		}
	}
	l.keepStep(r)
	return r
}

// pickForm returns the best visible form of a kind, an approved origin's first.
func (l *login) pickForm(r *reading, wanted func(formdetect.Kind) bool) (foreign *formdetect.Form) {
	for i := range r.found.Forms {
		form := &r.found.Forms[i]
		switch {
		case !form.Visible || !wanted(form.Kind):
		case l.mayFill(originOf(form)):
			return form
		case foreign == nil:
			foreign = form
		}
	}
	return foreign
}

func originOf(form *formdetect.Form) origin.Origin { return form.Fields[0].Node.Owner().Origin }

// followPopups moves into a popup that the way in has opened. Once the password
// is out, only an approved one can be part of the login. The caller holds the lock.
func (l *login) followPopups() {
	if !l.passwordSent {
		l.followPopup(l.traffic.since)
		return
	}
	if newest := l.tabs; len(newest) > 0 && l.mayFill(origin.Of(newest[len(newest)-1].top.url)) {
		l.followPopup(l.traffic.since)
	}
}

// says returns the first new message of one of the kinds that stands out, or
// that is on a page with little else.
func (r *reading) says(kinds ...signs.Kind) (signs.Message, bool) {
	m, ok := r.news.Find(kinds...)
	return m, ok && (m.Prominent || r.small() || r.form != nil || r.codeForm != nil)
}

// small reports whether the page has room for one purpose alone.
func (r *reading) small() bool { return r.signs.Words <= 80 }

// offersSignIn reports whether a visible control plainly invites the visitor to sign in.
func (r *reading) offersSignIn() bool {
	return slices.ContainsFunc(r.found.Entrances, func(e formdetect.Entrance) bool {
		return !e.Federated && slices.ContainsFunc(e.Reasons, func(reason formdetect.Reason) bool {
			return reason.Signal == "says-login" || reason.Signal == "says-login-among-others" || reason.Signal == "offers-password"
		})
	})
}

// identity names a control or field in a way that lasts through a reload.
func identity(n *dom.Node) string {
	return n.Owner().Origin.String() + "\n" + n.Tag + "\n" + n.Attr("name") + "\n" + n.VisibleText(80) + "\n" + n.Attr("aria-label")
}
