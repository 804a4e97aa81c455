package worker

import (
	"strings"

	"keyusher/fault"
	"keyusher/internal/api"
)

func (w *Worker) approvals() []api.Approval {
	list := []api.Approval{}
	for _, s := range w.pick(func(s *session) bool { return s.state == api.StateWaiting }) {
		list = append(list, api.Approval{
			Session: s.id, Caller: s.presenter.String(), Name: s.grant.entry, Origins: s.grant.originList(),
			Asked: s.opened, Until: s.opened.Add(w.limits.Approval.Duration),
		})
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.pickLocked((*session).asks) {
		list, s.asking.question.listed = append(list, s.asking.question.shown), true
	}
	return list
}

// decide answers a request, named by its session or by its entry.
func (w *Worker) decide(req api.Request) (api.Reply, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	named := strings.TrimSpace(req.Session + req.Name)
	waiting := w.pickLocked(func(s *session) bool {
		return (s.state == api.StateWaiting || s.asks()) && (named == "" || named == s.id || named == s.grant.entry)
	})
	switch {
	case len(waiting) == 0:
		return api.Reply{}, fault.New("no_session", "no such request waits; it may have timed out or been answered",
			"`keyusher approvals` lists those that wait")
	case len(waiting) > 1:
		return api.Reply{}, errSeveral(waiting)
	}
	s := waiting[0]
	if s.asks() {
		return api.Reply{Session: s.id}, w.decideLocked(s, req, named == s.id)
	}
	s.state = api.StateRunning
	s.decision <- req.Op == api.Approve
	return api.Reply{Session: s.id}, nil
}
