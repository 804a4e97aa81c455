package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/store/audit"
	"keyusher/scrub"
)

func (w *Worker) act(ctx context.Context, caller api.Caller, req api.Request) (api.Reply, error) {
	s, err := w.find(caller, req)
	if err != nil {
		return api.Reply{}, err
	}
	w.mu.Lock()
	s.login.movedOn = s.login.movedOn || s.seat == nil && req.Op != api.View && req.Op != api.Screenshot && req.Op != api.Tabs
	unfinished := !s.login.finished || !s.login.delivered && s.ended != nil
	w.mu.Unlock()
	if unfinished {
		// The action was meant for the page behind the login.
		if reply := w.follow(ctx, caller, s, nil); reply.Error != nil {
			return reply, nil
		}
	}
	return w.actIn(ctx, caller, s, req)
}

// batch runs each step as a call of its own, with that call's checks and audit record.
func (w *Worker) batch(ctx context.Context, caller api.Caller, req api.Request) (api.Reply, error) {
	unfit := func(step api.Request) bool { return step.Op == api.Batch || !slices.Contains(api.Actions(), step.Op) }
	if len(req.Steps) == 0 || len(req.Steps) > api.MostSteps || slices.ContainsFunc(req.Steps, unfit) {
		return api.Reply{}, fault.New(api.ErrSteps.Code, api.ErrSteps.Message, `give each step an action's op: {"steps": [{"op": "click", "target": "e7"}]}`)
	}
	ctx, cancel := context.WithTimeout(ctx, maxCallTime)
	defer cancel()
	call := func(step api.Request, last bool) api.Reply {
		if step.Session = ""; step.Op != api.Keep {
			step.Name = ""
		}
		run := w.act
		if step.Op == api.Wait {
			run = w.wait
		}
		reply, err := run(ctx, caller, step.ShownAs(req, last))
		if err != nil {
			reply.Error = fault.From(err)
		}
		return reply
	}
	return api.RunBatch(len(req.Steps),
		func(i int) api.Reply { return call(req.Steps[i], i == len(req.Steps)-1) },
		func() api.Reply { return call(api.Request{Op: api.View}, true) }), nil
}

func (w *Worker) actIn(ctx context.Context, caller api.Caller, s *session, req api.Request) (api.Reply, error) {
	browser, err := w.enter(s)
	if err != nil {
		return api.Reply{}, err
	}
	defer w.leave(s)
	stillOpen := api.Reply{Session: s.id}
	action, err := toAction(req)
	if err != nil {
		return stillOpen, err
	}
	event := s.event(audit.Action, caller)
	event.Op, event.Detail = string(req.Op), describe(browser, req)
	event.Page = w.pageOf(s)
	if !slices.Contains(s.grant.actions, req.Op) {
		return stillOpen, w.refuse(event, fault.New("not_allowed", fmt.Sprintf("this session's job allows only %v", s.grant.actions),
			"ask the dispatcher for a job that allows it"))
	}
	if reply, had := w.awaitAnswer(ctx, s, nil, repeats(action)); had {
		return reply, nil
	}
	if err := w.mayUseLogin(s, req, action); err != nil {
		return stillOpen, w.refuse(event, err)
	}
	if err := w.opts.Audit.Write(event); err != nil {
		return stillOpen, err
	}
	w.noteStep(s, browser, req)

	screen, err := w.do(ctx, s, browser, action)
	if errors.Is(err, executor.ErrWantsLogin) {
		return w.loginAgain(ctx, caller, s, action.Show)
	}
	reply, err := w.answer(s, browser, req, screen, err)
	w.notePage(s, reply)
	if !screen.Used.Empty() {
		event.Kind, event.Element, event.Page = audit.Used, shorten(screen.Used.String()), withoutQuery(screen.UsedOn.String())
		w.note(event)
	}
	select {
	case <-browser.Done():
		w.end(s, lost(browser))
		w.markReported(s)
	default:
		reply.Session, reply.SignedOut = s.id, browser.SignedOut()
	}
	if err != nil {
		err = w.cause(s, err)
		event.Reason = browser.Scrub(fault.From(err).Message).String()
		return reply, w.refuse(event, err)
	}
	return reply, nil
}

// do runs an action that gives way to a person, and to the login that waits for one.
func (w *Worker) do(ctx context.Context, s *session, browser Browser, action executor.Action) (screen executor.Screen, err error) {
	w.mu.Lock()
	acting := s.acting
	w.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(acting, cancel)()

	// A wait has the browser to itself, so it is cut into spells while a login may go on.
	const spell = time.Second
	for acting.Err() == nil {
		left := cmp.Or(action.Timeout, executor.DefaultActionTimeout)
		if action.Verb != executor.Wait || left <= 2*spell || w.resumption(s) == nil || action.Text+action.URL+action.Target == "" {
			screen, err = browser.Do(ctx, action)
			break
		}
		brief := action
		brief.Timeout, action.Timeout = spell, left-spell
		if screen, err = browser.Do(ctx, brief); err == nil || fault.From(err).Code != "timeout" || ctx.Err() != nil {
			break
		}
	}
	if acting.Err() != nil {
		return executor.Screen{}, executor.ErrTakenOver
	}
	return screen, err
}

// describe says what an action was aimed at. Of entered text it gives only the
// length, since that may be a secret which the scrubber does not know.
func describe(browser Browser, req api.Request) string {
	aim := strings.TrimSpace(req.Target + " " + req.URL + req.To)
	if req.Op == api.Upload {
		aim += " " + strings.Join(req.Values, " ")
	}
	if aim != "" {
		aim = shorten(browser.Scrub(aim).String())
	}
	if req.Op == api.Fill || req.Op == api.Type || req.Op == api.Replace {
		aim += fmt.Sprintf(" (%d bytes)", len(req.Text))
	}
	return strings.TrimSpace(aim)
}

func toAction(req api.Request) (executor.Action, error) {
	show, err := showOptions(req)
	action := executor.Action{
		Verb: executor.Verb(req.Op), Target: req.Target, Text: req.Text, URL: req.URL, Values: req.Values,
		Amount: req.Amount, Tab: req.Tab, Submit: req.Submit, Gone: req.Gone,
		Old: req.Old, Every: req.Every, To: req.To, Button: executor.Button(req.Button), Count: req.Count, Modifiers: req.Modifiers,
		At: (*executor.Place)(req.At), ToAt: (*executor.Place)(req.ToAt), By: (*executor.Place)(req.By),
		Timeout: timeout(req, 0), Show: show, Unseen: req.NoView,
	}
	if action.Show.Picture = req.Op == api.Screenshot; action.Show.Picture && req.Target == "" {
		action.Verb = executor.View
	} else if action.Show.Picture {
		action.Verb, action.Text, action.Amount = executor.Verb(api.Scroll), "", 0
	}
	if req.Op == api.Keep {
		action.Text = cmp.Or(req.Name, req.Text)
	}
	switch strings.ToLower(req.Dialog) {
	case "":
		if req.DialogText != "" {
			action.Dialog = &executor.DialogAnswer{Accept: true, Text: req.DialogText}
		}
	case "accept", "ok", "yes", "confirm":
		action.Dialog = &executor.DialogAnswer{Accept: true, Text: req.DialogText}
	case "dismiss", "cancel", "no":
	default:
		err = fault.New("usage", "that is not an answer to a dialog", "use accept or dismiss; a prompt's text goes in dialog_text")
	}
	return action, err
}

func showOptions(req api.Request) (scrub.Options, error) {
	show := scrub.Options{All: req.All, Page: req.Page, Find: req.Find, Controls: req.Controls, Changes: req.Changes, Boxes: req.Boxes}
	switch format := scrub.Format(strings.ToLower(req.Format)); format {
	case "":
	case scrub.FormatText, scrub.FormatHTML, scrub.FormatJSON, scrub.FormatCSV:
		show.Format = format
	default:
		return show, fault.New("usage", "that is not a format of a view", "use text, html, json or csv")
	}
	return show, nil
}

func screenReply(screen executor.Screen) api.Reply {
	reply := api.Reply{URL: screen.URL.String(), Title: screen.Title.String(), View: screen.View.String(), Picture: screen.Picture}
	for _, note := range screen.Notes {
		reply.Notes = append(reply.Notes, note.String())
	}
	for _, tab := range screen.Tabs {
		reply.Tabs = append(reply.Tabs, api.Tab{Index: tab.Index, URL: tab.URL.String(), Title: tab.Title.String(), Current: tab.Current})
	}
	return reply
}

func verdictReply(verdict executor.Verdict) api.Reply {
	reply := screenReply(verdict.Screen)
	reply.Outcome, reply.Obstacle = string(verdict.Outcome), string(verdict.Obstacle)
	reply.Evidence, reply.Said = verdict.Evidence.String(), verdict.Said.String()
	if verdict.Outcome != executor.LoggedIn {
		reply.Error = &fault.Error{Code: reply.Outcome, Message: reply.Evidence, Fix: verdict.Fix}
	}
	return reply
}
