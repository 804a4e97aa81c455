package worker

import (
	"cmp"
	"context"
	"slices"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/store/audit"
)

// The traces of the latest ended sessions are kept in memory, within these limits.
const (
	mostTraces     = 50
	mostTraceBytes = 16 << 20
)

// keepTrace keeps the scrubbed trace of an ended session, and forgets the oldest.
func (w *Worker) keepTrace(s *session, browser Browser) {
	trace, _ := browser.Trace() // a page that cannot be scrubbed leaves none
	w.mu.Lock()
	defer w.mu.Unlock()
	s.trace = trace
	count, size := 0, 0
	for _, past := range slices.Backward(w.past) {
		if past.trace == nil {
			continue
		}
		if count, size = count+1, size+len(past.trace); count > mostTraces || size > mostTraceBytes && count > 1 {
			past.trace = nil
		}
	}
}

// capture returns a session's trace and, while it is open, its page.
func (w *Worker) capture(ctx context.Context, caller api.Caller, req api.Request) (api.Reply, error) {
	s, err := w.find(caller, req)
	w.mu.Lock()
	if req.Session == "" && len(w.open) == 0 && len(w.past) > 0 {
		s, err = w.past[len(w.past)-1], nil
	}
	w.mu.Unlock()
	if err != nil {
		return api.Reply{}, err
	}
	event := s.event(audit.Action, caller)
	event.Op = string(req.Op)
	if err := w.opts.Audit.Write(event); err != nil {
		return api.Reply{}, err
	}
	browser, err := w.enter(s)
	if err != nil {
		return w.pastTrace(s)
	}
	defer w.leave(s)
	if browser == nil {
		return api.Reply{}, fault.New("waiting", "the session has no page yet", "capture it once its login has begun")
	}
	reply := api.Reply{Session: s.id}
	err = addCaptures(ctx, &reply, browser, false)
	return reply, err
}

func (w *Worker) pastTrace(s *session) (api.Reply, error) {
	<-s.gone
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.trace == nil {
		return api.Reply{}, fault.New("session_ended", "the session has ended, and has no trace: its login came to no verdict, or later ones have taken its place",
			"log in again, or run `keyusher capture NAME`")
	}
	return api.Reply{Session: s.id, Trace: string(s.trace)}, nil
}

// addCaptures adds the trace, even if the page cannot be read any more.
func addCaptures(ctx context.Context, reply *api.Reply, browser Browser, withSteps bool) error {
	captures, err := browser.Captures(ctx, withSteps)
	for _, c := range captures {
		reply.Captures = append(reply.Captures, api.CapturedPage{HTML: c.HTML.String(), Decision: c.Decision})
	}
	trace, traceErr := browser.Trace()
	reply.Trace = string(trace)
	return cmp.Or(err, traceErr)
}
