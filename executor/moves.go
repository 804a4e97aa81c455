package executor

import (
	"context"
	"errors"
	"time"

	"keyusher/executor/internal/chrome"
	"keyusher/login"
)

// make carries out a move.
func (l *loginLoop) make(ctx context.Context, o *observed, m login.Move) (result login.Result, err error) {
	b := l.browser
	if m.PasswordAccepted {
		l.gate.PasswordAccepted()
	}
	if m.CodeAsked {
		l.gate.CodeAsked()
	}
	switch m.Kind {
	case login.Fill:
		if m.Anew && !l.gate.TakeBack() {
			return result, chrome.ErrMoved
		}
		return l.fillAndSubmit(ctx, o.snap, m)
	case login.UsePasskey:
		err = l.usePasskey(ctx, o.snap, m)
		result.Sent = err == nil
	case login.AnswerChallenge:
		if err = l.gate.AnswerChallenge(ctx); err == nil {
			l.last, result.Sent = &submission{doc: &chrome.Document{Gone: true}, sent: &chrome.Traffic{Since: time.Now()}}, true
		}
	case login.Click:
		b.Mark()
		err = b.Click(ctx, o.snap.Element(m.Control), 1)
	case login.Tick:
		if err = b.Click(ctx, o.snap.Element(m.Control), 1); err == nil {
			err = l.ticked(m.Control)
		}
	case login.AskForMail:
		if err = l.gate.ExpectMail(ctx); err == nil {
			b.Mark()
			err = b.Click(ctx, o.snap.Element(m.Control), 1)
		}
	case login.ReadCode:
		err = l.gate.ReadCode(ctx)
	case login.OpenLink:
		sub := &submission{doc: o.snap.Top(), sent: l.mark()}
		if result.Sent, err = l.gate.OpenLink(ctx); result.Sent {
			l.submitted(sub, nil)
		}
	case login.Unfold:
		err = b.Click(ctx, o.snap.Element(m.Control), 1)
	case login.ClickAgain, login.PressEnter:
		err = l.submitAgain(ctx, o.snap, m.Kind)
	case login.PassServer:
		l.gate.ServerAccepted()
	case login.ClosePopup:
		b.Update(func() { b.CloseTab(o.snap.Tab) })
	case login.StartAgain:
		l.gate.OpenJobURL(ctx)
	case login.Forget:
		l.gate.Forget(ctx, o.snap.Top())
	}
	return result, err
}

func (l *loginLoop) usePasskey(ctx context.Context, snap *chrome.Snapshot, m login.Move) error {
	fillings, err := l.prepare(ctx, snap, m)
	for _, f := range fillings {
		if err == nil {
			err = l.gate.Fill(ctx, f)
		}
	}
	if err != nil {
		return err
	}
	control := snap.Element(m.Control)
	sub := &submission{doc: control.Doc, sent: l.mark()}
	if err = l.browser.Click(ctx, control, 1); err == nil {
		l.submitted(sub, fillings)
	}
	return err
}

// clearAway makes the rules' answer to a hindrance. Whether it worked shows at the next try.
func (l *loginLoop) clearAway(ctx context.Context, o *observed, m login.Move, hindered chrome.Element) {
	switch m.Kind {
	case login.ClickField:
		_ = l.browser.Click(ctx, hindered, 1)
	case login.Uncover:
		stillCovered := m.Control == nil || errors.As(l.browser.Click(ctx, o.snap.Element(m.Control), 1), new(*chrome.Hindrance))
		if stillCovered && m.Escape {
			_ = chrome.PressNamed(ctx, o.snap.Tab.Via, "Escape")
		}
	}
}
