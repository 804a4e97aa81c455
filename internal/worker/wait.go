package worker

import (
	"context"
	"time"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/internal/api"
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
	case stuck && last.delivered && last.reply.Obstacle == string(executor.Push):
		return w.awaitPush(ctx, caller, s, req, last.reply, patience)
	case stuck || !last.delivered || !onPage && (req.JobID != "" || caller.Role == api.Dispatcher):
		if reply := w.follow(ctx, caller, s, patience); !onPage || reply.Error != nil {
			return reply, nil
		}
	}
	return w.actIn(ctx, caller, s, req)
}

// pushInterval is how often the page is read while a person answers on another
// device, which no event of ours reports.
const pushInterval = time.Second

// awaitPush carries the login on whenever the page has changed.
func (w *Worker) awaitPush(ctx context.Context, caller api.Caller, s *session, req api.Request, last api.Reply, patience <-chan time.Time) (api.Reply, error) {
	show, err := showOptions(req)
	if err != nil {
		return api.Reply{}, err
	}
	browser, err := w.enter(s)
	if err != nil {
		return api.Reply{}, err
	}
	defer w.leave(s)
	seen := last.URL + last.View
	for tick := time.Tick(pushInterval); ; {
		screen, err := browser.Do(ctx, executor.Action{Verb: executor.View})
		if err != nil {
			return api.Reply{}, w.cause(s, err)
		}
		if now := screen.URL.String() + screen.View.String(); now != seen {
			seen = now
			if reply, err := w.loginAgain(ctx, caller, s, show); err != nil || reply.Obstacle != string(executor.Push) {
				return reply, err
			}
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return api.Reply{}, errCutShort()
		case <-patience:
			return api.Reply{Session: s.id, Waiting: &api.Waiting{For: "person"}},
				fault.New("waiting", "the site still waits for a person to approve the login", "tell the account's owner, and run `keyusher wait` again")
		}
	}
}
