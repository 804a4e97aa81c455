package executor

import (
	"context"
	"errors"
	"slices"
	"time"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/scrub"
)

// submission is a form that was sent, and how its page looked then.
type submission struct {
	doc     *document
	sent    *traffic
	refs    []int32  // of the fields that were filled
	fields  []string // their identities
	focus   element  // the last of them
	button  element
	caption string // of the form's own button
	retries int    // left, should the button's click send nothing

	said                   map[string]bool
	signOut                *dom.Node
	hadAccount, hadCaptcha bool
}

// stillThere reports whether a form has the very fields that were filled.
func (s *submission) stillThere(form *formdetect.Form) bool {
	return slices.ContainsFunc(form.Fields, func(f formdetect.Field) bool { return slices.Contains(s.refs, f.Node.Ref) })
}

// asksAgain reports whether a form asks for a field that was sent.
func (s *submission) asksAgain(form *formdetect.Form) bool {
	return slices.ContainsFunc(form.Fields, func(f formdetect.Field) bool { return slices.Contains(s.fields, identity(f.Node)) })
}

func captionOf(form *formdetect.Form) string {
	if form.Submit == nil {
		return ""
	}
	return form.Submit.Caption(80)
}

func (l *login) fillAndSubmit(ctx context.Context, r *reading, form *formdetect.Form) error {
	entries, err := l.plan(ctx, form)
	if err != nil {
		return err
	}
	if has(entries, scrub.Password) {
		if err := l.beginAttempt(ctx, !r.top().inert); err != nil {
			return err
		}
	}
	if err := l.offerPasskey(ctx, r); err != nil {
		return err
	}
	sub := l.newSubmission(r, form, entries)
	if r.top().inert && form.Submit != nil && form.Submit.Visible() {
		return l.submitInert(ctx, r, form, sub, entries)
	}
	delivered := locked(l.browser, func() int { return l.guard.delivered })
	var filled []int32
	for _, e := range entries {
		sub.sent, sub.focus = l.mark(), r.element(e.field)
		// A field that kept its secret through a stumble is not typed twice.
		if !e.field.Is(dom.Ours) || !e.field.Is(dom.Filled) || e.label == scrub.Code {
			err = l.fill(ctx, r, e)
		}
		if e.label == scrub.Password || e.label == scrub.Code {
			if l.sentItself(ctx, sub, e, delivered, err == nil && e.field == entries[len(entries)-1].field) {
				l.submitted(sub, entries)
				return nil
			}
		}
		if err != nil {
			return err
		}
		filled = append(filled, sub.focus.id)
	}
	// Typing a username, or leaving its field, can bring out the rest of the form, so it is read again.
	if form.Kind == formdetect.FirstStep && r.scripted && len(entries) > 0 && !entries[0].field.Is(dom.Ours) {
		if passwordField(form) != nil {
			_, err = run[nothing](ctx, sub.focus.doc, "leaveField")
		}
		return err
	}
	return l.submit(ctx, r, form, sub, entries, filled)
}

// submitInert sends a form that no script watches, so that nothing can happen between its fields.
func (l *login) submitInert(ctx context.Context, r *reading, form *formdetect.Form, sub *submission, entries []entry) error {
	sub.sent, sub.button, sub.retries = l.mark(), r.element(form.Submit), 2
	if len(entries) > 0 {
		sub.focus = r.element(entries[len(entries)-1].field)
	}
	sent, err := l.fillAndFollow(ctx, r, entries, sub.button)
	if errors.Is(err, errMoved) && locked(l.browser, sub.sent.silent) {
		return err // the page had gone before the call
	}
	if sent {
		l.submitted(sub, entries)
	}
	if sent || err != nil {
		return err
	}
	sub.retries = 0
	return l.submit(ctx, r, form, sub, entries, nil)
}

func (l *login) newSubmission(r *reading, form *formdetect.Form, entries []entry) *submission {
	if l.last == nil && l.oldCookies.via == nil {
		l.oldCookies = l.askForCookies()
	}
	first := r.element(form.Fields[0].Node)
	sub := &submission{
		doc: first.doc, focus: first, said: map[string]bool{}, signOut: r.signs.SignOut,
		hadAccount: r.signs.Account != nil, hadCaptcha: r.hasCaptcha(form), caption: captionOf(form),
	}
	for _, m := range slices.Concat(r.signs.Messages, r.signs.Notices) {
		sub.said[m.Text] = true
	}
	for _, e := range entries {
		sub.refs, sub.fields = append(sub.refs, e.field.Ref), append(sub.fields, identity(e.field))
	}
	return sub
}

// sentItself reports whether typing a password or a code made the page submit.
func (l *login) sentItself(ctx context.Context, sub *submission, e entry, delivered int, complete bool) bool {
	asked := func() bool { return sub.doc.gone || sub.doc.frame.moving() }
	if e.label == scrub.Code {
		if !complete || sub.doc.inert {
			return false
		}
		// Pages wait a moment, so that the last digit can be seen.
		const pause = 350 * time.Millisecond
		return l.until(ctx, pause, func() bool { return asked() || l.question(sub.sent) != nil || sub.sent.frames > 0 })
	}
	// Only the guard knows whether a request that the typing caused holds the password.
	l.until(ctx, shortly, func() bool { return !l.unanswered(sub.sent) || l.guard.delivered > delivered })
	return locked(l.browser, func() bool { return l.guard.delivered > delivered || l.question(sub.sent) != nil && asked() })
}

// submit clicks the form's button, or presses Enter where there is none to click.
func (l *login) submit(ctx context.Context, r *reading, form *formdetect.Form, sub *submission, entries []entry, filled []int32) error {
	var at aim
	var err error = &hindrance{state: "invisible"}
	if form.Submit != nil && form.Submit.Visible() {
		sub.button = r.element(form.Submit)
		at, err = l.pointAtButton(ctx, r, sub.button, filled)
		if hindered(err, "disabled") && l.unlock(ctx, r, form) {
			at, err = l.pointAtButton(ctx, r, sub.button, filled)
		}
	}
	clickable := err == nil || hindered(err, "glazed")
	if clickable {
		sub.retries = 2
	} else {
		if !hindered(err, "invisible") && !hindered(err, "disabled") && !hindered(err, "buried") {
			return err
		}
		if err := sub.focus.run(ctx, "focusOn"); err != nil {
			return err
		}
		if hindered(err, "disabled") {
			sub.retries = 2 // it may be enabled yet
		}
		if text := form.UnmarkedButton(); form.Submit == nil && text != nil {
			sub.button, sub.retries = r.element(text), 2 // should Enter send nothing
		}
	}
	// From here on the attempt counts, whatever becomes of the event.
	sub.sent = l.mark()
	l.submitted(sub, entries)
	switch {
	case !clickable:
		return pressNamed(ctx, r.tab.via, "Enter")
	case err != nil:
		return activate(ctx, sub.button)
	}
	return clickAt(ctx, sub.button.doc.via, at, 1)
}

// pointAtButton gives a disabled button time to notice the filled fields, and a
// real key in each, which some pages wait for.
func (l *login) pointAtButton(ctx context.Context, r *reading, button element, filled []int32) (aim, error) {
	for began, nudged := time.Now(), false; ; nudged = true {
		at, err := l.pointAt(ctx, button, filled...)
		if !hindered(err, "disabled") && !hindered(err, "moving") || time.Since(began) > 2*soon {
			return at, err
		}
		for _, id := range filled {
			if !nudged && (element{button.doc, id}).run(ctx, "focusOn") == nil {
				err = pressNamed(ctx, r.tab.via, "End")
			}
		}
		if ctx.Err() != nil {
			return at, err
		}
		if nudged {
			l.until(ctx, stillness/2, button.doc.frame.moving)
		}
	}
}

func (l *login) submitted(sub *submission, entries []entry) {
	l.last, l.personal = sub, false
	l.update(func() { l.notices.dialogs = nil })
	l.passwordSent = l.passwordSent || has(entries, scrub.Password)
	if has(entries, scrub.Code) {
		l.codeSent, l.code = true, Code{}
	}
	if !l.passwordSent && (has(entries, scrub.Username) || len(entries) == 0) {
		l.namedAt = append(l.namedAt, sub.doc.origin)
	}
}
