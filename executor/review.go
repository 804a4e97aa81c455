package executor

import (
	"context"
	"errors"
	"time"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/formdetect"
	"keyusher/login"
)

// The checks that a filled form is what we meant it to be. js/review.js is the page's half.

// fieldHindrance is a hindrance that comes with the page's own words.
type fieldHindrance struct {
	*chrome.Hindrance
	said string
}

func (h fieldHindrance) Unwrap() error { return h.Hindrance }

func hindranceOf(f chrome.Finding, doc *chrome.Document) error {
	if f.State == "ok" {
		return nil
	}
	return fieldHindrance{&chrome.Hindrance{State: f.State, Target: chrome.Element{Doc: doc, ID: f.Field}}, f.Said}
}

// describe turns what kept a move from being made into an observation.
func (o *observed) describe(h *chrome.Hindrance, err error, since time.Time) login.Hindrance {
	withWords, _ := errors.AsType[fieldHindrance](err)
	described := login.Hindrance{State: h.State, Trying: time.Since(since), Said: withWords.said}
	if h.Target.ID == 0 || o.snap == nil {
		return described
	}
	for n := range o.snap.Page.Root.All() {
		if isField(n) && o.snap.Element(n) == h.Target {
			described.Field = formdetect.NameOf(n)
		}
	}
	return described
}

func isField(n *dom.Node) bool { return n.IsControl() && !n.IsButton() }

// review fails if a field has lost what it was given, or if the form has gained a field.
func review(ctx context.Context, snap *chrome.Snapshot, form *formdetect.Form, doc *chrome.Document, filled []int32) error {
	described := struct {
		Filled []int32 `json:"filled"`
		Known  []int32 `json:"known"`
		Root   int32   `json:"root"`
		Button int32   `json:"button"`
	}{Filled: append([]int32{}, filled...), Known: []int32{}}
	if form.Submit != nil && form.Submit.Visible() {
		described.Button = snap.Element(form.Submit).ID
	}
	if form.Root != nil && form.Root.Document == nil {
		described.Root = snap.Element(form.Root).ID
		for n := range form.Root.All() {
			if n.IsControl() && n.Ref != 0 {
				described.Known = append(described.Known, snap.Element(n).ID)
			}
		}
	}
	found, err := chrome.Run[chrome.Finding](ctx, doc, "review", chrome.Arg(described))
	if err != nil {
		return err
	}
	return hindranceOf(found, doc)
}

// whyUnsent returns a hindrance if the press is known to have sent nothing. In any doubt the form counts as sent.
func (l *loginLoop) whyUnsent(ctx context.Context, sub *submission, delivered int) error {
	b := l.browser
	mayBeSent := func() bool {
		return sub.leaving() || b.Question(sub.sent) != nil || sub.sent.SocketFrames > 0 || l.gate.Deliveries() > delivered
	}
	if chrome.Locked(b, mayBeSent) {
		return nil
	}
	brief, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	found, err := chrome.Run[chrome.Finding](brief, sub.doc, "whyUnsent")
	if err != nil || found.State == "ok" || b.Until(ctx, guardPatience, mayBeSent) {
		return nil
	}
	return hindranceOf(found, sub.doc)
}
