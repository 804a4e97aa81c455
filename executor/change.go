package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"keyusher/dom"
	"keyusher/executor/internal/act"
	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/login"
	"keyusher/origin"
)

// mostLeads bounds the search for the form.
const mostLeads = 15

var errNoChangeForm = fault.New("no_form", "no form that changes the password was found, so nothing was changed",
	"change it on the site, and store it with `keyusher vault edit NAME`")

// ChangePassword finds the site's form for it, has the job's Keeper store a new
// password, and sends the form. It acts as an agent would whose owner allows each
// step. Only a login can show whether the site has taken the new password.
func (s *Session) ChangePassword(ctx context.Context) error {
	return s.withTurn(ctx, func(ctx context.Context) error {
		form, err := s.findChangeForm(ctx)
		if err != nil {
			return err
		}
		for i, field := range form.New {
			sends := form.Current == nil && i == len(form.New)-1
			if err := s.doForOwner(ctx, Action{Verb: act.Fill, Target: refOf(field), Text: "<secret>new:password</secret>", Submit: sends}); err != nil || sends {
				return err
			}
		}
		return s.doForOwner(ctx, Action{Verb: act.Fill, Target: refOf(form.Current), Text: "<secret>password</secret>"})
	})
}

func refOf(n *dom.Node) string { return fmt.Sprint("e", n.Ref) }

func (s *Session) doForOwner(ctx context.Context, a Action) error {
	a.Dialog = &DialogAnswer{Accept: a.Verb == act.Fill}
	_, err := s.do(ctx, a)
	if q, ok := errors.AsType[*Question](err); ok {
		_, err = s.allow(ctx, q)
	}
	return err
}

// findChangeForm tries the well-known address, and then the leads from the page that the login came to.
func (s *Session) findChangeForm(ctx context.Context) (login.ChangeForm, error) {
	home, err := s.readPage(ctx)
	if err != nil {
		return login.ChangeForm{}, err
	}
	landed := home.Root.Document
	wellKnown := login.Lead{URL: landed.Origin.String() + "/.well-known/change-password"}
	next, leads, taken := wellKnown, home.Leads(nil), map[string]bool{}
	for range mostLeads {
		page, err := s.follow(ctx, next)
		if err != nil {
			return login.ChangeForm{}, err
		}
		if form, found := page.ChangeForm(next == wellKnown || next.PointsToChange()); found {
			return form, nil
		}
		taken[next.Name] = true
		leads = slices.DeleteFunc(page.Leads(leads), func(l login.Lead) bool {
			return taken[l.Name] || !s.gate.Trusts(l.Control.Owner().Origin) || l.URL != "" && !s.gate.Trusts(origin.Of(l.URL))
		})
		// The first page may hold the form itself, or a control that opens it.
		back := login.Lead{URL: landed.URL, Name: landed.URL}
		switch {
		case next == wellKnown && !taken[back.Name]:
			next = back
		case len(leads) == 0:
			return login.ChangeForm{}, errNoChangeForm
		default:
			next = leads[0]
		}
	}
	return login.ChangeForm{}, errNoChangeForm
}

// follow returns the page behind a lead, and past the site's prompt for the password.
// A lead that fails leaves whatever page is there.
func (s *Session) follow(ctx context.Context, lead login.Lead) (*login.Page, error) {
	step := Action{Verb: Open, URL: lead.URL}
	if lead.URL == "" {
		step = Action{Verb: act.Click, Target: refOf(lead.Control)}
	}
	_ = s.doForOwner(ctx, step)
	page, err := s.readPage(ctx)
	if err != nil || page.Checkpoint() == nil {
		return page, err
	}
	if err := s.doForOwner(ctx, Action{Verb: act.Confirm, Target: refOf(page.Checkpoint())}); err != nil {
		return nil, err
	}
	return s.readPage(ctx)
}

func (s *Session) readPage(ctx context.Context) (*login.Page, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, DefaultActionTimeout, chrome.ErrTimeout)
	defer cancel()
	snap, err := s.browser.Look(ctx, chrome.CaptureOptions{})
	if err != nil {
		return nil, err
	}
	return login.Read(snap.Page), nil
}

// SentPassword reports whether the last login used the password, and not a passkey or a link.
func (s *Session) SentPassword(ctx context.Context) (bool, error) {
	return inTurn(ctx, s, func(context.Context) (bool, error) { return s.loop.state.PasswordSent(), nil })
}
