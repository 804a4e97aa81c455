package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/store/audit"
	"keyusher/scrub"
	"keyusher/secret"
)

// loginRun is one login of a session. It runs on the session's context, not a
// request's: an attempt that a hang-up cut short would have no verdict.
type loginRun struct {
	done chan struct{}
	// Worker.mu guards the rest.
	reply     api.Reply
	finished  bool
	followers int
	delivered bool
	movedOn   bool // the agent has acted since
	// resumed means that it went on by itself. Its view is made when it is delivered.
	resumed bool
	// orphaned means that the only caller who knew of the session hung up.
	orphaned bool
}

// forgetPage frees the view of an ended session's login, once nobody waits for it.
func (r *loginRun) forgetPage() {
	if r.delivered && r.followers == 0 {
		r.reply.View = ""
	}
}

func (w *Worker) login(ctx context.Context, caller api.Caller, req api.Request) (api.Reply, error) {
	show, err := showOptions(req)
	if err != nil {
		return api.Reply{}, err
	}
	name := strings.TrimSpace(cmp.Or(req.Name, req.URL))
	if req.SignedJob == "" && caller.Role == api.Dispatcher {
		return api.Reply{}, fault.New("usage", "the request has no job", `send {"job": "…"}, as docs/jobs.md describes`)
	}
	if req.SignedJob == "" && (name == "" || req.Session != "" || caller.Session != "") {
		s, err := w.find(caller, req)
		if err != nil {
			return api.Reply{}, err
		}
		if name != "" && !strings.EqualFold(name, s.grant.title()) {
			return api.Reply{}, fault.New("usage", fmt.Sprintf("session %s is for %s", s.id, s.grant.title()),
				"leave out the name to sign this session in again, or the session to open a new one")
		}
		return w.loginAgain(ctx, caller, s, show)
	}

	var g *grant
	var secrets secret.Source
	if req.SignedJob != "" {
		g, secrets, err = w.grantJob(caller, req.SignedJob)
	} else {
		w.awaitRotation(ctx, caller, name)
		g, secrets, err = w.grantEntry(caller, name)
	}
	event := audit.Event{Caller: caller.String()}
	if g != nil {
		event = g.event(audit.Refused, caller)
	}
	event.Op = string(api.Login)
	var s *session
	if err == nil {
		s, err = w.start(ctx, caller, g, secrets, timeout(req, w.limits.Login.Duration), show)
	}
	if err != nil {
		reply := failedLogin(w.refuse(event, err))
		if g != nil && reply.Error.Code == "job_replayed" {
			reply.Job, _ = w.jobInfo(g.job)
		}
		return reply, nil
	}
	return w.withView(ctx, s, w.follow(ctx, caller, s, nil), show), nil
}

// start returns a new session whose login is under way, or the session that an
// earlier copy of this request began.
func (w *Worker) start(ctx context.Context, caller api.Caller, g *grant, secrets secret.Source, limit time.Duration, show scrub.Options) (*session, error) {
	s := &session{
		id: newSessionID(w.opts.SessionPrefix), grant: g, presenter: caller,
		decision: make(chan bool, 1), gone: make(chan struct{}), state: api.StateRunning,
	}
	a := &account{Source: secrets, w: w, s: s}
	s.account = a
	a.releaseIfChanged(ctx)
	unusable := cmp.Or(w.checkDisk(), w.usable(g))
	if unusable == nil && g.remember == 0 { // a remembered session may need no attempt
		unusable = w.opts.Ledger.Resting(g.secret)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if earlier, err := w.repeatLocked(caller, g); earlier != nil || err != nil {
		return earlier, err
	}
	switch {
	case unusable != nil:
		return nil, unusable
	case w.draining:
		return nil, errDraining()
	}
	// The slot is taken here, so that those who wait for one can be counted.
	hasSlot := false
	if !g.ask {
		select {
		case w.slots <- struct{}{}:
			hasSlot = true
		default:
		}
	}
	if !hasSlot {
		if w.queued >= w.limits.Queue {
			return nil, w.errBusy()
		}
		w.queued++
	}
	s.opened, s.lastUsed = time.Now(), time.Now()
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.acting, s.interrupt = context.WithCancel(context.Background())
	if g.ask {
		s.state = api.StateWaiting
	}
	if g.signed() {
		s.token = newSessionToken(s.id)
	}
	w.open[s.id] = s
	w.runLocked(s, true, func() (executor.Verdict, error) {
		browser, err := w.launch(s, hasSlot, w.executorJob(s, a, limit))
		if err != nil {
			return executor.Verdict{}, err
		}
		return browser.Login(s.ctx, show)
	})
	return s, nil
}

// repeatLocked finds the session that answers a repeated request.
func (w *Worker) repeatLocked(caller api.Caller, g *grant) (*session, error) {
	for _, s := range w.open {
		switch {
		case g.ask && s.state == api.StateWaiting && s.presenter == caller && s.grant.revision == g.revision:
			return s, nil
		case !g.signed() || !s.grant.is(g.job):
		case !s.grant.claims.Same(g.claims):
			return nil, fault.New("job_replayed", "the job's id belongs to an open job that asked for something else", "sign this one with an id of its own")
		case s.heldBy(caller) || caller == g.approver:
			return s, nil
		default:
			return nil, errReplayed()
		}
	}
	if !g.signed() {
		return nil, nil
	}
	_, used, err := w.opts.Ledger.JobState(g.job)
	if used {
		return nil, errReplayed()
	}
	return nil, err
}

// loginAgain carries a login on, or signs in anew, in an open session.
func (w *Worker) loginAgain(ctx context.Context, caller api.Caller, s *session, show scrub.Options) (api.Reply, error) {
	browser, err := w.enter(s)
	if err != nil {
		return api.Reply{}, err
	}
	defer w.leave(s)
	if err := w.usable(s.grant); err != nil {
		return w.refuseLogin(caller, s, err), nil
	}
	w.mu.Lock()
	if s.seat != nil {
		w.mu.Unlock()
		return api.Reply{Session: s.id}, executor.ErrTakenOver
	}
	w.withdrawLocked(s)
	if news := s.login.resumed && !s.login.delivered && !s.login.movedOn; s.state == api.StateOpen && browser != nil && !news {
		s.state = api.StateRunning
		w.runLocked(s, false, func() (executor.Verdict, error) { return browser.Login(s.ctx, show) })
	}
	w.mu.Unlock()
	return w.withView(ctx, s, w.follow(ctx, caller, s, nil), show), nil
}

// refuseLogin turns down a further login, and leaves the session as it is.
func (w *Worker) refuseLogin(caller api.Caller, s *session, why error) api.Reply {
	event := s.event(audit.Refused, caller)
	event.Op = string(api.Login)
	reply := failedLogin(w.refuse(event, why))
	reply.Session = s.id
	return reply
}

func (w *Worker) runLocked(s *session, first bool, login func() (executor.Verdict, error)) {
	run, account := &loginRun{done: make(chan struct{})}, s.account
	s.login = run
	s.calls++
	w.background.Go(func() {
		defer w.leave(s)
		started := time.Now()
		verdict, err := login()
		reply := verdictReply(verdict)
		if err != nil {
			reply = failedLogin(w.cause(s, err))
		}
		account.quote(reply.Said)
		w.recordLogin(s, reply, started)

		w.mu.Lock()
		if reply.Obstacle != "" && reply.Obstacle != s.obstacle && s.seat == nil {
			w.tellOwner(s, "needs_human", "needs a person ("+reply.Obstacle+"): keyusher owner console")
		}
		if reply.Outcome != "" {
			s.outcome, s.obstacle = reply.Outcome, reply.Obstacle
		}
		s.progress.noteLogin(reply)
		orphaned := run.orphaned && run.followers == 0
		w.mu.Unlock()
		switch {
		case err != nil && first:
			w.end(s, over("its login failed with "+reply.Error.Code))
		case err == nil && !agentCanGoOn(verdict.Outcome):
			w.end(s, over("its login ended as "+reply.Outcome))
		case orphaned:
			w.end(s, over("the caller hung up during the login"))
		}

		w.mu.Lock()
		defer w.mu.Unlock()
		if s.ended == nil {
			s.state = api.StateOpen
			w.noteJobLocked(s)
			if verdict.Outcome == executor.NeedsHuman || s.seat != nil {
				w.resumeLocked(s)
			}
		} else if reply.Error == nil {
			reply = api.Reply{Error: s.ended}
		}
		run.reply, run.finished = reply, true
		close(run.done)
	})
}

func agentCanGoOn(outcome executor.Outcome) bool {
	return outcome == executor.LoggedIn || outcome == executor.NoForm || outcome == executor.NeedsHuman || outcome == executor.Unconfirmed
}

// cause prefers the reason why a session ended to the error that this gave a call.
func (w *Worker) cause(s *session, err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.ended != nil {
		return s.ended
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return errCutShort()
	}
	return err
}

func errCutShort() *fault.Error {
	return fault.New("timeout", "the call was cut short before it had an answer", "view the page before you repeat it")
}

// failedLogin is the answer to a login that got no verdict from the site. Where
// we said no, that is its outcome.
func failedLogin(err error) api.Reply {
	reply := api.Failure(err)
	if e := reply.Error; e.Code == "held" || e.Code == "refused" {
		reply.Outcome, reply.Evidence, reply.Error = string(executor.Refused), e.Message, fault.New("refused", e.Message, e.Fix)
	}
	return reply
}

func (w *Worker) recordLogin(s *session, reply api.Reply, started time.Time) {
	event := s.event(audit.Outcome, s.presenter)
	event.Result, event.Detail = reply.Outcome, reply.Evidence
	if reply.Outcome == "" {
		event.Result, event.Detail = reply.Error.Code, reply.Error.Message
	}
	event.Detail = shorten(event.Detail)
	w.note(event)
	w.metrics.login(cmp.Or(reply.Outcome, "error"), started)
	w.opts.Log.Info().Str("session", s.id).Str("name", s.grant.title()).Stringer("caller", s.presenter).
		Str("result", event.Result).Str("evidence", event.Detail).Dur("ms", time.Since(started)).Msg("login")
}

// follow answers as the session's latest login does. With a nil patience it
// waits for the login but not for an approval; otherwise for both, until then.
func (w *Worker) follow(ctx context.Context, caller api.Caller, s *session, patience <-chan time.Time) api.Reply {
	w.mu.Lock()
	defer w.mu.Unlock()
	run := s.login
	if patience != nil || s.state != api.StateWaiting {
		run.followers++
		w.mu.Unlock()
		select {
		case <-run.done:
		case <-patience:
		case <-ctx.Done():
		}
		w.mu.Lock()
		run.followers--
	}
	if ctx.Err() != nil {
		// A signed job can be presented again, and an id that was given out can be used.
		if !s.announced && !s.grant.signed() {
			w.orphanLocked(s)
		}
		return api.Reply{Error: errCutShort()}
	}
	reply := run.reply
	if !run.finished {
		reply = w.waitingLocked(s)
	} else if run.delivered = true; s.ended != nil {
		s.reported = true
		run.forgetPage()
		if reply.Error == nil {
			reply = api.Reply{Outcome: reply.Outcome, Error: s.ended}
		}
	}
	s.announced = true
	if s.ended == nil {
		reply.Session = s.id
	}
	if s.grant.signed() {
		reply.Job = s.jobInfo()
		if s.ended == nil && caller.Session == "" {
			reply.Token = s.token.Reveal()
		}
	}
	return reply
}

// orphanLocked ends a session that nobody knows of: at once, unless its login
// is under way in a browser.
func (w *Worker) orphanLocked(s *session) {
	s.login.orphaned, s.reported = true, true
	if s.ended == nil && s.login.followers == 0 && (s.login.finished || s.browser == nil) {
		w.background.Go(func() { w.end(s, over("the caller hung up during the login")) })
	}
}

func (w *Worker) waitingLocked(s *session) api.Reply {
	const fix = "run `keyusher wait`, which answers as the login does"
	if s.state != api.StateWaiting {
		return api.Reply{Waiting: &api.Waiting{For: "login"}, Error: fault.New("waiting", "the login is still under way", fix)}
	}
	return api.Reply{
		Waiting: &api.Waiting{For: "approval", Until: s.opened.Add(w.limits.Approval.Duration)},
		Error:   fault.New("waiting", fmt.Sprintf("the login waits for the owner, who can run `keyusher approve %s`", s.id), fix),
	}
}
