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
	// credential is the answer of gotCredential, once it has been asked.
	credential *bool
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
	if l.passwordSent && r.form != nil && !l.last.asksAgain(r.form) && r.small() && !r.signs.Content {
		if code := r.form.AsCode(); code != nil {
			r.form, r.codeForm = nil, code
		}
	}
	r.news = l.newsIn(r.signs)
	l.keepStep(r)
	return r
}

// newsIn keeps only what the site has said since the last submit, dialogs included.
func (l *login) newsIn(s signs.Signs) signs.Signs {
	if l.last == nil {
		return s
	}
	old := func(m signs.Message) bool { return l.last.said[m.Text] }
	s.Messages, s.Notices = slices.DeleteFunc(slices.Clone(s.Messages), old), slices.DeleteFunc(slices.Clone(s.Notices), old)
	for _, text := range locked(l.browser, func() []string { return l.notices.dialogs }) {
		if m := (signs.Message{Text: text, Kind: signs.Classify(text), Prominent: true}); m.Kind != signs.None {
			s.Messages = append(s.Messages, m)
		} else {
			s.Notices = append(s.Notices, m)
		}
	}
	return s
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

// complaint returns what the site has said against a form since it was sent.
// In words that we do not know, an announcement is only quoted.
func (r *reading) complaint() (said signs.Message, known bool) {
	if said, known = r.news.Find(signs.Error, signs.Denied, signs.Required); !known && len(r.news.Notices) > 0 {
		said = r.news.Notices[0]
	}
	return said, known
}

func (r *reading) complains() bool {
	_, complains := r.news.Find(signs.Error, signs.Denied)
	return complains
}

// small reports whether the page has room for one purpose alone.
func (r *reading) small() bool { return r.signs.Words <= 80 }

// busy reports whether the page is on its way to another. Without a script, a
// page of a few words is all that there will be.
func (r *reading) busy() bool {
	return r.signs.Busy && (!r.signs.Bare || r.scripted || r.signs.Words == 0)
}

// mayBeInterim reports whether a page has a few words and nothing to act on,
// as one has that a timer will replace.
func (r *reading) mayBeInterim() bool {
	const mostWords = 25
	return r.signs.Words <= mostWords && r.controls() == 0
}

// controls counts what can be acted on.
func (r *reading) controls() (count int) {
	for n := range r.page.Root.All() {
		if n.Ref != 0 {
			count++
		}
	}
	return count
}

// offersSignIn reports whether a visible control plainly invites the visitor to sign in.
func (r *reading) offersSignIn() bool {
	return slices.ContainsFunc(r.found.Entrances, func(e formdetect.Entrance) bool { return e.Plain })
}

func (l *login) asksPassword(r *reading) bool {
	return r.form != nil && r.form.Field(formdetect.RolePassword) != nil
}

func (r *reading) asksNewPassword() bool {
	return slices.ContainsFunc(r.found.Forms, func(f formdetect.Form) bool {
		return f.Visible && f.Kind != formdetect.SignUp && f.Field(formdetect.RoleNewPassword) != nil
	})
}

func (r *reading) asksForCode() bool {
	m, asks := r.signs.Find(signs.AppCode, signs.SentCode)
	return asks && m.Prominent
}

// identity names a control or field in a way that lasts through a reload.
func identity(n *dom.Node) string {
	return n.Owner().Origin.String() + "\n" + n.Tag + "\n" + n.Attr("name") + "\n" + n.VisibleText(80) + "\n" + n.Attr("aria-label")
}
