package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"keyusher/fault"
	"keyusher/internal/api"
)

// gather makes a call at every worker, and joins the lists in their replies.
// A worker that is gone has no sessions; any other failure is the call's.
func (r router) gather(ctx context.Context, req api.Request) api.Reply {
	all := r.here(ctx, req)
	if !all.OK {
		return all
	}
	var mu sync.Mutex
	var asked sync.WaitGroup
	for id := range r.peers.Range {
		asked.Go(func() {
			reply := r.forward(ctx, id.(string), envelope{Caller: r.caller, Request: req})
			mu.Lock()
			defer mu.Unlock()
			all.Sessions = append(all.Sessions, reply.Sessions...)
			all.Approvals = append(all.Approvals, reply.Approvals...)
			all.Closed = append(all.Closed, reply.Closed...)
			if !reply.OK && !failedWith(reply, "worker_lost") {
				all.OK, all.Error = false, reply.Error
			}
		})
	}
	asked.Wait()
	slices.SortFunc(all.Sessions, func(a, b api.SessionInfo) int { return a.Opened.Compare(b.Opened) })
	slices.SortFunc(all.Approvals, func(a, b api.Approval) int { return a.Asked.Compare(b.Asked) })
	return all
}

// inOnlySession finds the session of a call that gives its login's name, or none.
func (r router) inOnlySession(ctx context.Context, req api.Request) api.Reply {
	decides := req.Op == api.Approve || req.Op == api.Deny
	inSession := slices.Contains(append(api.Actions(), api.Close, api.Capture, api.Code), req.Op) ||
		req.Op == api.Login && (req.Session != "" || req.Name+req.URL == "")
	if r.caller.Role == api.Dispatcher || !decides && !inSession {
		return r.here(ctx, req)
	}
	name := strings.TrimSpace(req.Session)
	if decides {
		name = strings.TrimSpace(cmp.Or(req.Session, req.Name))
	}
	open := r.gather(ctx, api.Request{Op: api.Sessions})
	if !open.OK {
		return api.Failure(open.Error)
	}
	var meant []string
	for _, s := range open.Sessions {
		if (name == "" || name == s.ID || strings.EqualFold(name, s.Name)) && (!decides || s.State == api.StateWaiting) {
			meant = append(meant, s.ID)
		}
	}
	switch len(meant) {
	case 0:
		return r.here(ctx, req)
	case 1:
		if req.Session = meant[0]; decides {
			req.Name = ""
		}
		return r.at(ctx, req.Session, req)
	}
	return api.Failure(fault.New("several_sessions", fmt.Sprintf("%d sessions in the fleet could be meant; `keyusher sessions` lists them", len(meant)),
		"say which with --session, such as --session "+meant[len(meant)-1]))
}
