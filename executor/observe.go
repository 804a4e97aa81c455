package executor

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"keyusher/executor/internal/chrome"
	"keyusher/login"
	"keyusher/origin"
)

// observed is an observation, and the way back from its nodes to the live page.
type observed struct {
	login.Observation
	snap *chrome.Snapshot // nil while there is no page to read
	took time.Duration
}

func (o *observed) elements() int {
	if o.snap == nil {
		return 0
	}
	return o.snap.Elements
}

// observe waits for a document or an HTTP challenge, and reads it.
func (l *loginLoop) observe(ctx context.Context, deep bool) (*observed, error) {
	b := l.browser
	for {
		standing, challenged := l.gate.Standing(), false
		if !b.Until(ctx, chrome.Forever, func() bool {
			l.followPopups(standing)
			l.askAhead(standing.Approved[0])
			challenged = l.gate.ChallengeWaits()
			return challenged || !b.Current().Top.Moving()
		}) {
			return nil, chrome.Stopped(ctx)
		}
		if challenged {
			return &observed{Observation: login.Observation{Gate: l.gate.Standing()}}, nil
		}
		seen := chrome.Locked(b, func() uint64 { return b.Changes })
		if o, err := l.read(ctx, deep); !errors.Is(err, chrome.ErrMoved) {
			return o, err
		}
		b.ChangedSince(ctx, seen, 100*time.Millisecond)
	}
}

// followPopups moves into a popup that the way in has opened. Once the password
// is out, only an approved one can be part of the login. The caller holds the lock.
func (l *loginLoop) followPopups(standing login.Standing) {
	b := l.browser
	if !l.state.PasswordSent() || len(b.Tabs) > 0 && standing.MayFill(origin.Of(b.Tabs[len(b.Tabs)-1].Top.URL)) {
		b.FollowPopup(b.Traffic.Since)
	}
}

// read captures the page that is there now.
func (l *loginLoop) read(ctx context.Context, deep bool) (*observed, error) {
	began := time.Now()
	ctx, cancel := l.gate.UnlessChallenged(ctx)
	defer cancel()
	snap, err := l.browser.Capture(ctx, chrome.CaptureOptions{Login: true, ProbeAll: deep})
	if err != nil {
		return nil, err
	}
	l.gate.Reached(snap.Top().Origin)
	l.gate.WithdrawUsedPasskey()
	o := &observed{snap: snap}
	o.Page, o.Gate = login.Read(snap.Page), l.gate.Standing()
	o.Tab = login.Tab{
		Document: snap.Top().Number, Scripted: snap.Scripted, Animating: snap.Animating,
		Failure: l.browser.LoadFailure(snap.Tab, l.gate.Scrubber()),
	}
	l.browser.Update(func() {
		o.Tab.Status, o.Tab.Popup = int(snap.Tab.Top.Status()), snap.Tab.IsPopup()
		if l.last != nil {
			o.Reply, o.Dialogs = l.reply(snap), slices.Clone(l.browser.Dialogs.Texts)
		}
	})
	o.took = time.Since(began)
	return o, nil
}

// reply says what has become of the last submit. The caller holds the lock.
func (l *loginLoop) reply(snap *chrome.Snapshot) login.Reply {
	sent, form := l.last.sent, l.last.doc
	reply := login.Reply{
		Silent: sent.Silent(), Socket: sent.SocketFrames > 0,
		FormGone: form.Gone, FormOnTop: snap.Top() == form, Posted: l.answeringDocument(snap).Frame.Posted(),
	}
	reply.PostPending = !form.Gone && slices.ContainsFunc(sent.Requests, func(r *chrome.Request) bool {
		return r.Posted && r.Fetched() && r.InFlight() && time.Since(r.Began) < chrome.AnswerPatience && l.gate.FirstParty(r.URL)
	})
	q := l.question()
	reply.Disguised = l.disguised()
	for _, r := range sent.Requests {
		if r.Status == 0 || !l.gate.FirstParty(r.URL) {
			continue
		}
		reply.BearerAccepted = reply.BearerAccepted || r.Authorized && r.Status/100 == 2
		if r.Posted && r.Fetched() && q != nil && r.Began.After(q.Began) {
			reply.LaterStatus = int(r.Status)
		}
	}
	if q != nil {
		reply.Question = login.Question{Made: true, ByScript: q.Fetched(), Navigation: q.Kind == "Document", Status: int(q.Status), Failed: q.Failure != ""}
		if q.Status != 0 {
			reply.Question.SinceAnswer = snap.Taken.Sub(q.Answered)
		}
	}
	return reply
}

func (l *loginLoop) disguised() bool { return l.state.LastHeldPassword() && l.last.sent.Carrier == "" }

// question returns the request that asked the site. With the password disguised,
// the first post may only have fetched a salt, so it is the last that was refused,
// or else the last. The caller holds the lock.
func (l *loginLoop) question() *chrome.Request {
	q := l.browser.Question(l.last.sent)
	if q == nil || !q.Fetched() || !l.disguised() || l.last.doc.Gone {
		return q
	}
	for _, r := range l.last.sent.Requests {
		if r.Posted && r.Fetched() && !r.Stopped && l.gate.FirstParty(r.URL) && (r.Status >= http.StatusBadRequest || q.Status < http.StatusBadRequest && r.Status != 0) {
			q = r
		}
	}
	return q
}

// answeringDocument returns the document that shows the site's answer: that of
// the form's own frame, while the frame is on the page and is no provider's.
func (l *loginLoop) answeringDocument(snap *chrome.Snapshot) *chrome.Document {
	for _, doc := range snap.Docs {
		if l.last != nil && doc.Frame == l.last.doc.Frame && doc != l.last.doc && doc.Origin == snap.Top().Origin {
			return doc
		}
	}
	return snap.Top()
}
