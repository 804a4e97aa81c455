package act

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/executor/internal/gate"
	"keyusher/fault"
	"keyusher/login"
	"keyusher/scrub"
)

// The agent's wishes for a secret in a form, after the login.

// Question is the error of an action that waits for the owner's word, and what the owner is shown.
type Question struct {
	// Secret is "password", "code" or "kept:NAME".
	Secret             string
	Origin, URL, Title scrub.Text
	Form               []scrub.Text

	Errand gate.Errand
	Action Action
}

func (*Question) Error() string { return gate.ErrAskOwner.Error() }

// Confirmation is the error of an action that has begun to answer a prompt. The
// caller sees the answer through, and ends it at the gate.
type Confirmation struct{ Prompt login.Prompt }

func (*Confirmation) Error() string { return "a prompt is being answered" }

// leftUntouched reports whether an action has handed its work on, and done nothing to the page.
func leftUntouched(err error) bool {
	return errors.Is(err, ErrWantsLogin) || errors.As(err, new(*Question)) || errors.As(err, new(*Confirmation))
}

var (
	errNoPrompt = fault.New("not_found", "no form on the page asks for the password or a code",
		"do what brings the site's prompt up, then confirm; a dialog is answered with --dialog accept")
	errSignedOut = fault.New("not_usable", "this is a login, and no prompt inside the site", "run `keyusher login --session ID`")
)

// SignedIn says whether the session's last login has succeeded.
func (s *Actor) SignedIn(is bool) { s.signedIn = is }

func (s *Actor) confirm(ctx context.Context, a Action, t *located) error {
	var named *dom.Node
	var snap *chrome.Snapshot
	if t != nil {
		named, snap = t.node, t.snap
	} else {
		var err error
		if snap, err = s.browser.Look(ctx, chrome.CaptureOptions{}); err != nil {
			return err
		}
	}
	prompts := login.Read(snap.Page).Prompts(named, "")
	switch {
	case len(prompts) == 0:
		return errNoPrompt
	case len(prompts) > 1:
		var refs []string
		for _, p := range prompts {
			refs = append(refs, refName(p.Fields()[0]))
		}
		return fault.New("ambiguous_target", fmt.Sprintf("%d forms ask for the password or a code: at %s", len(refs), strings.Join(refs, ", ")),
			"name the field, as in `keyusher confirm "+refs[0]+"`")
	case !s.signedIn || prompts[0].SignsIn:
		return errSignedOut
	}
	return s.beginConfirm(ctx, a, snap, prompts[0])
}

func (s *Actor) beginConfirm(ctx context.Context, a Action, snap *chrome.Snapshot, prompt login.Prompt) error {
	if prompt.Lacks != nil {
		return fault.New("not_usable", "the form is sent as soon as it has the secret, and its field "+refName(prompt.Lacks)+" is still empty",
			"fill the other fields first, then run `keyusher confirm`")
	}
	errand, err := s.gate.BeginConfirm(snap, prompt)
	if err == nil {
		return &Confirmation{prompt}
	}
	return s.orAskOwner(ctx, err, &Question{Secret: string(prompt.Wants()), Errand: errand, Action: a}, snap, prompt.Fields()[0])
}

// enterSecret carries out a fill whose text is the label of a secret that may go
// into the field. It reports false for any other.
func (s *Actor) enterSecret(ctx context.Context, t *located, a Action) (entered bool, err error) {
	if named, ok := scrub.ParseNamed(a.Text); ok {
		return true, s.fillKept(ctx, t, a, named)
	}
	label, _ := scrub.ParseLabel(a.Text)
	if !s.signedIn || label != scrub.Password && label != scrub.Code {
		return false, nil
	}
	prompts := login.Read(t.snap.Page).Prompts(t.node, label)
	if len(prompts) == 0 || prompts[0].SignsIn {
		return false, nil
	}
	return true, s.beginConfirm(ctx, a, t.snap, prompts[0])
}

func (s *Actor) fillKept(ctx context.Context, t *located, a Action, named scrub.Named) error {
	switch {
	case !t.node.IsTextField():
		return fault.New("not_usable", "a kept or new secret goes only into a plain text or password field", "name such a field by its ref")
	case named.Fresh && named.Before+named.After != "":
		return fault.New("bad_request", "a new password is a field's whole value", "write <secret>new:NAME</secret> with nothing around it")
	}
	errand, err := s.gate.FillKept(ctx, t.snap, named, login.Read(t.snap.Page).SharingPassword(t.node)...)
	if err == nil && a.Submit {
		return chrome.PressNamed(ctx, t.snap.Tab.Via, "Enter")
	}
	return s.orAskOwner(ctx, err, &Question{Secret: "kept:" + named.Name, Errand: errand, Action: a}, t.snap, t.node)
}

// orAskOwner returns the gate's answer, or the question if that is to ask the owner.
func (s *Actor) orAskOwner(ctx context.Context, answer error, q *Question, snap *chrome.Snapshot, field *dom.Node) error {
	if !errors.Is(answer, gate.ErrAskOwner) {
		return answer
	}
	view, err := s.gate.View(ctx, snap)
	if err != nil {
		return err
	}
	doc := field.Owner()
	q.Origin, q.URL, q.Title, q.Form = s.scrubber.Text(doc.Origin.String()), s.scrubber.URL(doc.URL), view.Title(), view.Excerpt(login.Scope(field))
	return q
}
