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

// wait outlasts a take-over, follows a login that the caller has no answer to
// yet, and then waits for whatever the request names on the page.
func (w *Worker) wait(ctx context.Context, caller api.Caller, req api.Request) (api.Reply, error) {
	s, err := w.find(caller, req)
	if err != nil {
		return api.Reply{}, err
	}
	show, err := showOptions(req)
	if err != nil {
		return api.Reply{}, err
	}
	patience := time.After(timeout(req, executor.DefaultActionTimeout))
	onPage := caller.Role == api.Agent && (req.Text != "" || req.URL != "" || req.Target != "")
	if reply, had := w.awaitAnswer(ctx, s, patience, func(*question) bool { return caller.Role == api.Agent }); had && (!onPage || reply.Error != nil) {
		return reply, nil
	}
	for {
		w.mu.Lock()
		last, person := *s.login, s.resuming
		if onPage || !last.delivered || last.movedOn {
			person = nil
		}
		if s.seat != nil {
			person = s.seat.released
		}
		w.mu.Unlock()

		if person != nil {
			if reply, err := w.awaitPerson(ctx, s, person, patience); err != nil {
				return reply, err
			}
			continue
		}
		if !last.delivered || !onPage && (req.JobID != "" || caller.Role == api.Dispatcher) {
			reply := w.follow(ctx, caller, s, patience)
			if !onPage || reply.Error != nil {
				return w.withView(ctx, s, reply, show), nil
			}
		}
		if reply, err := w.actIn(ctx, caller, s, req); !errors.Is(err, executor.ErrTakenOver) || !w.takenOver(s) {
			return reply, err
		}
	}
}

// awaitPerson returns no error once done is closed.
func (w *Worker) awaitPerson(ctx context.Context, s *session, done <-chan struct{}, patience <-chan time.Time) (api.Reply, error) {
	if _, err := w.enter(s); err != nil {
		return api.Reply{}, err
	}
	defer w.leave(s)
	select {
	case <-done:
		return api.Reply{}, nil
	case <-ctx.Done():
		return api.Reply{}, errCutShort()
	case <-patience:
	}
	waiting := api.Reply{Session: s.id, Waiting: &api.Waiting{For: "person"}}
	if w.takenOver(s) {
		return waiting, fault.New("waiting", "a person has taken over this session", "run `keyusher wait` again")
	}
	return waiting, fault.New("waiting", "the login still needs a person", "tell the owner, and run `keyusher wait` again")
}

// withView adds the page as it is now to the answer of a login that went on by itself.
func (w *Worker) withView(ctx context.Context, s *session, reply api.Reply, show scrub.Options) api.Reply {
	w.mu.Lock()
	browser, resumed := s.browser, s.login.resumed
	w.mu.Unlock()
	if !resumed || browser == nil || reply.Outcome == "" {
		return reply
	}
	if screen, err := w.do(ctx, s, browser, executor.Action{Verb: executor.View, Show: show}); err == nil {
		page := screenReply(screen)
		reply.URL, reply.Title, reply.View, reply.Tabs = page.URL, page.Title, page.View, page.Tabs
		reply.Notes = append(page.Notes, reply.Notes...)
	}
	return reply
}

// resumption returns a channel that closes when a login that waits for a person
// has gone on, or nil if none waits.
func (w *Worker) resumption(s *session) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	return s.resuming
}

// resumeLocked has the login go on by itself when its obstacle is gone, whether or
// not anyone waits. Its verdict is the session's latest when s.resuming closes.
func (w *Worker) resumeLocked(s *session) {
	if s.resuming != nil {
		return
	}
	done, browser := make(chan struct{}), s.browser
	s.resuming = done
	w.background.Go(func() {
		defer close(done)
		verdict, err := browser.Resume(s.ctx, scrub.Options{})
		verdict = w.afterPerson(s, browser, verdict)
		w.mu.Lock()
		defer w.mu.Unlock()
		if s.resuming = nil; s.ended == nil && !errors.Is(err, executor.ErrNotWaiting) {
			w.runLocked(s, false, func() (executor.Verdict, error) { return verdict, err })
			s.login.resumed = true
		}
	})
}

// afterPerson ends a take-over that the login no longer needs, and leaves in the
// verdict nothing that was read before the scrubber knew what the person typed.
func (w *Worker) afterPerson(s *session, browser Browser, verdict executor.Verdict) executor.Verdict {
	said, notes := verdict.Said, verdict.Screen.Notes
	verdict.Said, verdict.Screen = scrub.Text{}, executor.Screen{}
	w.mu.Lock()
	seat := s.seat
	s.progress.saidToPerson = said.String()
	w.mu.Unlock()
	if seat != nil {
		if verdict.Outcome != executor.LoggedIn && agentCanGoOn(verdict.Outcome) || verdict.Outcome == "" {
			return verdict
		}
		seat.dismiss(string(verdict.Outcome))
	}
	verdict.Said = browser.Scrub(said.String())
	for _, note := range notes {
		verdict.Screen.Notes = append(verdict.Screen.Notes, browser.Scrub(note.String()))
	}
	return verdict
}
