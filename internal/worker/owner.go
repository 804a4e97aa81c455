package worker

import (
	"context"
	"slices"
	"strings"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/audit"
	"keyusher/internal/ledger"
)

func (w *Worker) approvals() []api.Approval {
	list := []api.Approval{}
	for _, s := range w.pick(func(s *session) bool { return s.state == api.StateWaiting }) {
		list = append(list, api.Approval{
			Session: s.id, Caller: s.presenter.String(), Name: s.grant.entry, Origins: s.grant.originList(),
			Asked: s.opened, Until: s.opened.Add(w.limits.Approval.Duration),
		})
	}
	return list
}

// decide answers a request, named by its session or by its entry.
func (w *Worker) decide(req api.Request) (api.Reply, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	named := strings.TrimSpace(req.Session + req.Name)
	waiting := w.pickLocked(func(s *session) bool {
		return s.state == api.StateWaiting && (named == "" || named == s.id || named == s.grant.entry)
	})
	switch {
	case len(waiting) == 0:
		return api.Reply{}, fault.New("no_session", "no such request waits; it may have timed out or been answered",
			"`keyusher approvals` lists those that wait")
	case len(waiting) > 1:
		return api.Reply{}, errSeveral(waiting)
	}
	s := waiting[0]
	s.state = api.StateRunning
	s.decision <- req.Op == api.Approve
	return api.Reply{Session: s.id}, nil
}

// namedHold is a hold in force, and the entries whose password it is.
type namedHold struct {
	ledger.Hold
	entries []string
}

// currentHolds leaves out the holds on revisions that the owner has replaced.
func (w *Worker) currentHolds() ([]namedHold, error) {
	entries, err := w.entries(api.Caller{Role: api.Owner})
	if err != nil {
		return nil, err
	}
	users := map[string][]string{}
	for _, e := range entries {
		if id := secretOf(e).ID(); w.held(e) != nil {
			users[id] = append(users[id], e.Name)
		}
	}
	holds, err := w.opts.Ledger.Holds()
	var current []namedHold
	for _, hold := range holds {
		if hold.Revision == "" || users[hold.ID()] != nil {
			current = append(current, namedHold{hold, users[hold.ID()]})
		}
	}
	return current, err
}

func (w *Worker) holds() (api.Reply, error) {
	holds, err := w.currentHolds()
	reply := api.Reply{Holds: []api.Hold{}}
	for _, hold := range holds {
		reply.Holds = append(reply.Holds, api.Hold{Name: hold.Name, Reason: hold.Reason, Since: hold.Since})
	}
	return reply, err
}

func (w *Worker) release(req api.Request) (api.Reply, error) {
	holds, err := w.currentHolds()
	if err != nil {
		return api.Reply{}, err
	}
	at := slices.IndexFunc(holds, func(h namedHold) bool { return h.Name == req.Name || slices.Contains(h.entries, req.Name) })
	if at < 0 {
		return api.Reply{}, fault.New("unknown_entry", "nothing of that name is held", "`keyusher holds` lists what is")
	}
	if err := w.opts.Audit.Write(audit.Event{Kind: audit.Released, Caller: string(api.Owner), Name: holds[at].Name}); err != nil {
		return api.Reply{}, err
	}
	return api.Reply{}, w.opts.Ledger.Release(holds[at].Secret)
}

func (w *Worker) capture(ctx context.Context, caller api.Caller, req api.Request) (api.Reply, error) {
	s, err := w.find(caller, req)
	if err != nil {
		return api.Reply{}, err
	}
	browser, err := w.enter(s)
	if err != nil {
		return api.Reply{}, err
	}
	defer w.leave(s)
	if browser == nil {
		return api.Reply{}, fault.New("waiting", "the session has no page yet", "capture it once its login has begun")
	}
	event := s.event(audit.Action, caller)
	event.Op = string(req.Op)
	if err := w.opts.Audit.Write(event); err != nil {
		return api.Reply{}, err
	}
	pages, err := capturePages(ctx, browser)
	return api.Reply{Session: s.id, Captures: pages}, err
}

func capturePages(ctx context.Context, browser Browser) ([]api.CapturedPage, error) {
	captures, err := browser.Captures(ctx)
	var pages []api.CapturedPage
	for _, c := range captures {
		pages = append(pages, api.CapturedPage{HTML: c.HTML.String(), Decision: c.Decision})
	}
	return pages, err
}
