package worker

import (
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

// allowing is a Browser that acts on the owner's word.
type allowing interface {
	Allow(context.Context, *executor.Question) (executor.Screen, error)
}

var _ allowing = (*executor.Session)(nil)

// question is an action that waits for the owner, since it would put a secret into a form of the agent's choice.
type question struct {
	*executor.Question
	shown    api.Approval
	decision chan error // nil for the owner's yes
	done     chan struct{}
	reply    api.Reply // set before done closes

	// Worker.mu guards the rest.
	open, listed, allowed bool
	// overtaken says that the agent has seen the page since the owner's yes, so that the same action again is a new one.
	overtaken bool
}

// asking is a session's dealings with the owner after its login. Worker.mu guards it.
type asking struct {
	question *question // until the agent has its answer
	count    int
	// swapped says that a question went unanswered, so that the owner may have that one in mind.
	swapped  bool
	steps    []string
	lastView string
	// usedLogin says that the action which a dialog's late answer repeats may send the login's secrets.
	usedLogin bool
}

const mostSteps = 8

// noteStep keeps what the agent did, for the owner who has to judge its question.
func (w *Worker) noteStep(s *session, browser Browser, req api.Request) {
	if req.Op.OnlyLooks() {
		return
	}
	aim := shorten(browser.Scrub(strings.TrimSpace(req.Target + " " + req.URL)).String())
	entered := shorten(browser.Scrub(strings.Join(append([]string{req.Text}, req.Values...), " ")).String())
	w.mu.Lock()
	defer w.mu.Unlock()
	s.asking.usedLogin = s.asking.usedLogin || sendsLogin(req)
	if ref, isRef := scrub.ParseRef(req.Target); isRef {
		if before, _, found := strings.Cut(s.asking.lastView, fmt.Sprintf(" [ref=e%d]", ref)); found {
			aim = shorten(strings.TrimLeft(before[strings.LastIndexByte(before, '\n')+1:], " -"))
		}
	}
	step := strings.TrimSuffix(strings.TrimSpace(string(req.Op)+" "+aim)+": "+entered, ": ")
	s.asking.steps = append(s.asking.steps[max(0, len(s.asking.steps)-mostSteps+1):], step)
}

// answer turns an action's result into its reply, and puts a question to the owner.
func (w *Worker) answer(s *session, browser Browser, req api.Request, screen executor.Screen, err error) (api.Reply, error) {
	if q, asks := errors.AsType[*executor.Question](err); asks {
		return w.ask(s, browser, q)
	}
	w.mu.Lock()
	if !req.Op.OnlyLooks() {
		w.withdrawLocked(s)
		s.asking.usedLogin = s.asking.usedLogin && (err != nil || sendsLogin(req))
	} else if q := s.asking.question; q != nil && err == nil {
		q.overtaken = q.allowed
	}
	if !screen.View.Empty() && s.ended == nil {
		s.asking.lastView = screen.View.String()
	}
	w.mu.Unlock()
	return w.judged(s, screen, err)
}

// judged records the site's verdict on a confirmation that did not pass.
func (w *Worker) judged(s *session, screen executor.Screen, err error) (api.Reply, error) {
	unpassed, is := errors.AsType[*executor.Unpassed](err)
	if !is {
		return screenReply(screen), err
	}
	reply := verdictReply(unpassed.Verdict)
	w.mu.Lock()
	account := s.account
	w.mu.Unlock()
	if account != nil {
		account.quote(reply.Said)
	}
	event := s.event(audit.Outcome, s.grant.holder)
	event.Op, event.Result, event.Detail = string(api.Confirm), reply.Outcome, shorten(reply.Evidence)
	w.note(event)
	return reply, nil
}

func (w *Worker) ask(s *session, browser Browser, asked *executor.Question) (api.Reply, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if q := s.asking.question; q != nil && q.open && q.Errand.Is(asked.Errand) {
		return q.waiting(), nil
	}
	w.withdrawLocked(s)
	s.asking.count++
	q := &question{Question: asked, decision: make(chan error, 1), done: make(chan struct{}), open: true}
	q.shown = api.Approval{
		Session: s.id, Number: s.asking.count, Caller: s.grant.holder.String(), Name: s.grant.name(), Origins: []string{asked.Origin.String()},
		Secret: asked.Secret, URL: asked.URL.String(), Title: asked.Title.String(), Steps: slices.Clone(s.asking.steps),
		Asked: time.Now(), Until: time.Now().Add(w.limits.Approval.Duration),
	}
	for _, line := range asked.Form {
		q.shown.Form = append(q.shown.Form, line.String())
	}
	if err := w.opts.Audit.Write(q.event(s, audit.Asked)); err != nil {
		return api.Reply{}, err
	}
	w.tellOwner(s, "approval", "wants a secret filled into a form: keyusher approvals")
	s.asking.question = q
	s.calls++
	w.background.Go(func() {
		defer w.leave(s)
		defer close(q.done)
		reply, err := w.carryOut(s, browser, q)
		if err != nil {
			reply.Error = fault.From(w.refuse(q.event(s, audit.Refused), w.cause(s, err)))
		}
		q.reply = reply
	})
	return q.waiting(), nil
}

func (q *question) event(s *session, kind audit.Kind) audit.Event {
	event := s.event(kind, s.grant.holder)
	event.Label, event.Origin, event.Detail = q.Secret, q.Origin.String(), shorten(q.shown.URL)
	return event
}

func (q *question) waiting() api.Reply {
	return api.Reply{
		Session: q.shown.Session, Waiting: &api.Waiting{For: "approval", Until: q.shown.Until},
		Error: fault.New("waiting", "nothing is filled yet: the owner must allow this form, and finds it with `keyusher approvals`",
			"tell the owner, and run `keyusher wait`; any other action takes the request back"),
	}
}

// carryOut waits for the owner, and then acts whether or not the agent waits.
func (w *Worker) carryOut(s *session, browser Browser, q *question) (api.Reply, error) {
	expiry := time.AfterFunc(w.limits.Approval.Duration, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.dropLocked(s, q, fault.New("refused", fmt.Sprintf("the owner did not answer within %s", w.limits.Approval), "tell the owner, then repeat the action"))
	})
	defer expiry.Stop()
	select {
	case err := <-q.decision:
		if err != nil {
			return api.Reply{}, err
		}
	case <-s.ctx.Done():
		w.mu.Lock()
		defer w.mu.Unlock()
		w.dropLocked(s, q, s.ended)
		return api.Reply{}, s.ended
	}
	if err := w.usable(s.grant); err != nil {
		return api.Reply{}, err
	}
	event := q.event(s, audit.Approved)
	event.Detail = "by owner, for " + event.Detail
	if err := w.opts.Audit.Write(event); err != nil {
		return api.Reply{}, err
	}
	screen, err := browser.(allowing).Allow(s.ctx, q.Question)
	return w.judged(s, screen, err)
}

func (w *Worker) withdrawLocked(s *session) {
	if q := s.asking.question; q != nil {
		w.dropLocked(s, q, fault.New("refused", "a later action took the request back", "repeat the action to ask again"))
		s.asking.question = nil
	}
}

// dropLocked ends a question that the owner has not answered.
func (w *Worker) dropLocked(s *session, q *question, why error) {
	if q.open {
		q.open, s.asking.swapped, w.swapped = false, true, w.swapped || q.listed
		q.decision <- why
	}
}

func (s *session) asks() bool { return s.asking.question != nil && s.asking.question.open }

// decideLocked gives the owner's word. A yes must name the question by its number
// if another may have stood in its place when the owner looked.
func (w *Worker) decideLocked(s *session, req api.Request, bySession bool) error {
	q := s.asking.question
	unsure := req.Number == 0 && (s.asking.swapped || w.swapped && !bySession)
	switch {
	case req.Op == api.Deny:
		q.decision <- fault.New("refused", "the owner denied it", "do not ask again without the owner's word")
	case unsure || req.Number != 0 && req.Number != q.shown.Number:
		return fault.New("usage", "the request that waits may not be the one that you saw, since an agent has taken one back",
			"read it with `keyusher approvals`, and approve it by its session and number")
	default:
		q.allowed = true
		q.decision <- nil
	}
	q.open, s.asking.swapped, w.swapped = false, false, false
	return nil
}

// awaitAnswer follows the session's question, if it has one that the test picks,
// and answers as its action does.
func (w *Worker) awaitAnswer(ctx context.Context, s *session, patience <-chan time.Time, picks func(*question) bool) (reply api.Reply, had bool) {
	w.mu.Lock()
	q := s.asking.question
	had = q != nil && picks(q)
	w.mu.Unlock()
	if !had {
		return reply, false
	}
	select {
	case <-q.done:
	case <-patience:
		return q.waiting(), true
	case <-ctx.Done():
		return api.Reply{Error: errCutShort()}, true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.asking.question == q {
		s.asking.question = nil
	}
	if reply = q.reply; s.ended == nil {
		reply.Session = s.id
	}
	return reply, true
}

// repeats picks an answered question whose action the agent has asked for again, in place of waiting.
func repeats(a executor.Action) func(*question) bool {
	return func(q *question) bool {
		return !q.open && !q.overtaken && a.Verb == q.Action.Verb && a.Target == q.Action.Target && a.Text == q.Action.Text && a.Submit == q.Action.Submit
	}
}

// mayUseLogin refuses an action that could send the login's own password or code, once that is held or out of date.
func (w *Worker) mayUseLogin(s *session, req api.Request, a executor.Action) error {
	w.mu.Lock()
	replays := a.Verb == executor.View && a.Dialog != nil && s.asking.usedLogin
	w.mu.Unlock()
	if replays || sendsLogin(req) {
		return w.usable(s.grant)
	}
	return nil
}

func sendsLogin(req api.Request) bool {
	label, _ := scrub.ParseLabel(req.Text)
	return req.Op == api.Confirm || (req.Op == api.Fill || req.Op == api.Type) && (label == scrub.Password || label == scrub.Code)
}
