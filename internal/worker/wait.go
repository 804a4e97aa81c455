package worker

import (
	"context"
	"errors"
	"time"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/scrub"
)

// wait follows a login that the caller has no answer to yet, and then waits for
// whatever the request names on the page.
func (w *Worker) wait(ctx context.Context, caller api.Caller, req api.Request) (api.Reply, error) {
	s, err := w.find(caller, req)
	if err != nil {
		return api.Reply{}, err
	}
	w.mu.Lock()
	last := *s.login
	w.mu.Unlock()
	patience := time.After(timeout(req, executor.DefaultActionTimeout))
	onPage := caller.Role == api.Agent && (req.Text != "" || req.URL != "" || req.Target != "")
	stuck := !onPage && !last.movedOn && last.reply.Outcome == string(executor.NeedsHuman)
	switch {
	case stuck && last.delivered:
		return w.awaitPerson(ctx, caller, s, req, patience)
	case !last.delivered || !onPage && (req.JobID != "" || caller.Role == api.Dispatcher):
		if reply := w.follow(ctx, caller, s, patience); !onPage || reply.Error != nil {
			return reply, nil
		}
	}
	return w.actIn(ctx, caller, s, req)
}

// awaitPerson answers as the login does once its obstacle is gone.
func (w *Worker) awaitPerson(ctx context.Context, caller api.Caller, s *session, req api.Request, patience <-chan time.Time) (api.Reply, error) {
	show, err := showOptions(req)
	if err != nil {
		return api.Reply{}, err
	}
	browser, err := w.enter(s)
	if err != nil {
		return api.Reply{}, err
	}
	defer w.leave(s)
	if err := w.usable(s.grant); err != nil {
		return w.refuseLogin(caller, s, err), nil
	}
	select {
	case <-w.resume(s, browser, show):
		if s.ctx.Err() != nil && w.answered(s) {
			return api.Reply{}, w.cause(s, s.ctx.Err())
		}
		return w.follow(ctx, caller, s, patience), nil
	case <-ctx.Done():
		return api.Reply{}, errCutShort()
	case <-patience:
		return api.Reply{Session: s.id, Waiting: &api.Waiting{For: "person"}},
			fault.New("waiting", "the login still needs a person", "tell the owner, and run `keyusher wait` again")
	}
}

func (w *Worker) answered(s *session) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return s.login.delivered
}

// resume has the login go on by itself when its obstacle is gone, whether or not
// anyone still waits. Its verdict is the session's latest when the channel closes.
func (w *Worker) resume(s *session, browser Browser, show scrub.Options) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.resuming != nil {
		return s.resuming
	}
	done := make(chan struct{})
	s.resuming = done
	w.background.Go(func() {
		defer close(done)
		verdict, err := browser.Resume(s.ctx, show)
		w.mu.Lock()
		defer w.mu.Unlock()
		if s.resuming = nil; s.ended == nil && !errors.Is(err, executor.ErrNotWaiting) {
			w.runLocked(s, false, func() (executor.Verdict, error) { return verdict, err })
		}
	})
	return done
}
