package executor

import (
	"context"
	"time"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/executor/internal/gate"
	"keyusher/formdetect"
	"keyusher/login"
)

// submission is the live side of a form that was sent.
type submission struct {
	doc    *chrome.Document
	sent   *chrome.Traffic
	focus  chrome.Element // the last field that was filled
	button chrome.Element
	filled []int32
}

const (
	// lastDigitPause is how long pages wait before they send a complete code, so that its last digit can be seen.
	lastDigitPause = 350 * time.Millisecond
	// guardPatience is how long a request that typing caused may take to reach the guard.
	guardPatience = 300 * time.Millisecond
	// answerPatience bounds a question to a page that may be on its way out.
	answerPatience = 250 * time.Millisecond
	// buttonPatience is how long a disabled button may take to notice the filled fields.
	buttonPatience = 2 * time.Second
)

func (l *loginLoop) prepare(ctx context.Context, snap *chrome.Snapshot, m login.Move) ([]gate.Filling, error) {
	fillings, err := l.gate.Prepare(ctx, snap, m.Entries)
	if err == nil {
		err = l.gate.OfferPasskey(ctx, snap)
		l.browser.AwaitPictures(ctx)
		l.gate.AboutToSubmit()
	}
	return fillings, err
}

// mark starts the record of what may become a submit's answer, which can come before the submit is known.
func (l *loginLoop) mark() *chrome.Traffic {
	l.forgetDialogs()
	return l.browser.Mark()
}

func (l *loginLoop) submitted(sub *submission, fillings []gate.Filling) {
	l.last = sub
	l.gate.Submitted(fillings)
}

func (l *loginLoop) fillAndSubmit(ctx context.Context, snap *chrome.Snapshot, m login.Move) (login.Result, error) {
	fillings, err := l.prepare(ctx, snap, m)
	if err != nil {
		return login.Result{}, err
	}
	first := snap.Element(m.Form.Fields[0].Node)
	sub, delivered := &submission{doc: first.Doc, focus: first}, chrome.Locked(l.browser, l.gate.Deliveries)
	for i, f := range fillings {
		sub.sent, sub.focus = l.mark(), f.Element
		// A field that kept its secret through a hindrance is not typed twice.
		if !f.Node.Is(dom.Ours) || !f.Node.Is(dom.Filled) || f.Node.Is(dom.Typed) || f.IsCode() {
			err = l.gate.Fill(ctx, f)
		}
		complete := err == nil && i == len(fillings)-1
		if f.IsPassword() && l.passwordSentItself(ctx, sub, delivered) || (f.IsCode() || f.IsPart()) && complete && snap.Scripted && l.boxesSentThemselves(ctx, sub) {
			l.submitted(sub, fillings)
			return login.Result{Sent: true}, nil
		}
		if err != nil {
			return login.Result{}, err
		}
	}
	// Typing a username, or leaving its field, can bring out the rest of the form, so it is read again.
	if m.Form.Kind == formdetect.FirstStep && snap.Scripted && len(fillings) > 0 && !fillings[0].Node.Is(dom.Ours) {
		if login.PasswordField(m.Form) != nil {
			_, err = chrome.Run[chrome.Nothing](ctx, sub.focus.Doc, "leaveField")
		}
		return login.Result{}, err
	}
	return l.submit(ctx, snap, m.Form, sub, fillings, delivered)
}

// submit sends a filled form, unless it is no longer what we meant it to be.
func (l *loginLoop) submit(ctx context.Context, snap *chrome.Snapshot, form *formdetect.Form, sub *submission, fillings []gate.Filling, delivered int) (login.Result, error) {
	for _, f := range fillings {
		sub.filled = append(sub.filled, f.Element.ID)
	}
	err := review(ctx, snap, form, sub.doc, sub.filled)
	if len(fillings) > 0 && chrome.Locked(l.browser, func() bool { return l.sentItself(sub, delivered) }) {
		l.submitted(sub, fillings) // as the last field was left
		return login.Result{Sent: true}, nil
	}
	if err != nil {
		return login.Result{}, err
	}
	send, repeatable, err := l.wayToSend(ctx, snap, form, sub)
	if err != nil {
		return login.Result{}, err
	}
	sub.sent = l.mark()
	if err = send(); err == nil {
		if why := l.whyUnsent(ctx, sub, delivered); why != nil {
			return login.Result{}, why
		}
	}
	// The attempt counts, whatever has become of the event.
	l.submitted(sub, fillings)
	return login.Result{Sent: true, Repeatable: repeatable}, err
}

func (sub *submission) leaving() bool { return sub.doc.Gone || sub.doc.Frame.Moving() }

// passwordSentItself reports whether typing the password made the page submit.
// Only the guard knows whether a request that the typing caused holds it.
func (l *loginLoop) passwordSentItself(ctx context.Context, sub *submission, delivered int) bool {
	b := l.browser
	b.Until(ctx, guardPatience, func() bool { return !b.Unanswered(sub.sent) || l.gate.Deliveries() > delivered })
	return chrome.Locked(b, func() bool { return l.sentItself(sub, delivered) })
}

// sentItself is the answer so far. The caller holds the lock.
func (l *loginLoop) sentItself(sub *submission, delivered int) bool {
	return l.gate.Deliveries() > delivered || l.browser.Question(sub.sent) != nil && sub.leaving()
}

func (l *loginLoop) boxesSentThemselves(ctx context.Context, sub *submission) bool {
	return l.browser.Until(ctx, lastDigitPause, func() bool {
		return sub.leaving() || l.browser.Question(sub.sent) != nil || sub.sent.SocketFrames > 0
	})
}

// wayToSend returns a click on the form's button, or Enter where there is none to
// click, and whether there is more to try should that send nothing.
func (l *loginLoop) wayToSend(ctx context.Context, snap *chrome.Snapshot, form *formdetect.Form, sub *submission) (send func() error, repeatable bool, err error) {
	var at chrome.Aim
	err = &chrome.Hindrance{State: "invisible"}
	if form.Submit != nil && form.Submit.Visible() {
		sub.button = snap.Element(form.Submit)
		at, err = l.pointAtButton(ctx, snap, sub.button, sub.filled)
		if chrome.Hindered(err, "disabled") && l.unlock(ctx, snap, form) {
			if err := l.ticked(login.LockingBox(form)); err != nil {
				return nil, false, err
			}
			at, err = l.pointAtButton(ctx, snap, sub.button, sub.filled)
		}
	}
	disabled := chrome.Hindered(err, "disabled") // it may be enabled yet
	switch {
	case err == nil:
		return func() error { return chrome.ClickAt(ctx, sub.button.Doc.Via, at, 1) }, true, nil
	case chrome.Hindered(err, chrome.UnderTransparent):
		return func() error { return chrome.Activate(ctx, sub.button) }, true, nil
	case !disabled && !chrome.Hindered(err, "invisible") && !chrome.Hindered(err, "buried"):
		return nil, false, err
	}
	if text := form.UnmarkedButton(); form.Submit == nil && text != nil {
		sub.button, repeatable = snap.Element(text), true
	}
	return func() error { return chrome.PressNamed(ctx, snap.Tab.Via, "Enter") }, repeatable || disabled, sub.focus.Run(ctx, "focusOn")
}

// pointAtButton gives a disabled button time to notice the filled fields, and a
// real key in each, which some pages wait for.
func (l *loginLoop) pointAtButton(ctx context.Context, snap *chrome.Snapshot, button chrome.Element, filled []int32) (chrome.Aim, error) {
	for began, nudged := time.Now(), false; ; nudged = true {
		at, err := l.browser.PointAt(ctx, button, filled...)
		if !chrome.Hindered(err, "disabled") && !chrome.Hindered(err, "moving") || time.Since(began) > buttonPatience {
			return at, err
		}
		for _, id := range filled {
			if !nudged && (chrome.Element{Doc: button.Doc, ID: id}).Run(ctx, "focusOn") == nil {
				err = chrome.PressNamed(ctx, snap.Tab.Via, "End")
			}
		}
		if ctx.Err() != nil {
			return at, err
		}
		if nudged {
			l.browser.Until(ctx, chrome.Stillness/2, button.Doc.Frame.Moving)
		}
	}
}

// unlock ticks the one box that a disabled button may be waiting for, and
// reports whether that enabled it. If not, the tick is taken back.
func (l *loginLoop) unlock(ctx context.Context, snap *chrome.Snapshot, form *formdetect.Form) bool {
	b, box := l.browser, login.LockingBox(form)
	if box == nil || b.Click(ctx, snap.Element(box), 1) != nil {
		return false
	}
	b.AwaitReaction(ctx)
	if _, err := b.PointAt(ctx, snap.Element(form.Submit)); chrome.Hindered(err, "disabled") {
		_ = b.Click(ctx, snap.Element(box), 1)
		return false
	}
	return true
}

func (l *loginLoop) ticked(box *dom.Node) error {
	return l.gate.Ticked(formdetect.NameOf(box), box.Owner().Origin)
}

// submitAgain repeats a submit, unless it has sent something after all.
func (l *loginLoop) submitAgain(ctx context.Context, snap *chrome.Snapshot, how login.Kind) error {
	b, sub := l.browser, l.last
	if how == login.PressEnter {
		if err := sub.focus.Run(ctx, "focusOn"); err != nil || !chrome.Locked(b, sub.sent.Silent) {
			return err
		}
		return chrome.PressNamed(ctx, snap.Tab.Via, "Enter")
	}
	at, err := b.PointAt(ctx, sub.button, sub.filled...)
	if err != nil || !chrome.Locked(b, sub.sent.Silent) {
		return err
	}
	return chrome.ClickAt(ctx, sub.button.Doc.Via, at, 1)
}
