package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/store/ledger"
)

// For returns the whole fleet as one caller has it. The worker that has a
// session decides what the caller may do with it.
func (m *Member) For(caller api.Caller) api.Service { return router{m, caller} }

type router struct {
	*Member
	caller api.Caller
}

// stranger is true of the local agent, since each machine's socket has its own.
// One reaches past its worker only with a session's id, which nobody guesses.
func (r router) stranger() bool { return r.caller == api.Caller{Role: api.Agent, Name: api.LocalAgent} }

func (r router) Call(ctx context.Context, req api.Request) api.Reply {
	stranger, session := r.stranger(), cmp.Or(r.caller.Session, req.Session)
	switch {
	case !r.caller.Role.May(req.Op):
		return r.here(ctx, req)
	case isJob(req):
		return r.runJob(ctx, req)
	case req.Op == api.JobState || req.Op == api.Revoke:
		return r.aboutJob(ctx, req)
	case slices.Contains([]api.Op{api.Logins, api.Holds, api.Release, api.Kept, api.Rotate, api.Reveal}, req.Op):
		return r.here(ctx, req)
	case req.Op == api.Sessions && r.caller.Session == "" && !stranger, req.Op == api.Approvals,
		req.Op == api.Close && req.All && session == "" && !stranger:
		return r.gather(ctx, req)
	case workerOf(session) != "":
		return r.at(ctx, session, req)
	case stranger:
		return r.here(ctx, req)
	case req.JobID != "":
		return r.inJob(ctx, req)
	}
	return r.inOnlySession(ctx, req)
}

func (r router) here(ctx context.Context, req api.Request) api.Reply {
	return r.callLocal(ctx, r.caller, req)
}

// callLocal offers any room that the call frees before its caller hears of it.
func (m *Member) callLocal(ctx context.Context, caller api.Caller, req api.Request) api.Reply {
	defer m.offerRoom()
	return m.local.For(caller).Call(ctx, req)
}

// at makes the call at the worker that has the session.
func (r router) at(ctx context.Context, session string, req api.Request) api.Reply {
	if !r.elsewhere(session) {
		return r.here(ctx, req)
	}
	return r.forward(ctx, workerOf(session), envelope{Caller: r.caller, Request: req})
}

func (m *Member) elsewhere(session string) bool {
	id := workerOf(session)
	return id != "" && id != m.id
}

func (m *Member) forward(ctx context.Context, id string, e envelope) api.Reply {
	reply, err := m.link.ask(ctx, workerPrefix+id, "", encode(e))
	if err == nil {
		m.peers.Store(id, true)
	} else if ctx.Err() == nil && !failedWith(api.Failure(err), "request_too_large", "fleet_unreachable") {
		m.peers.Delete(id) // until its next hello
	}
	if errors.Is(err, errNobody) {
		err = errLost()
	}
	return orFailure(reply, err)
}

func errLost() error {
	return fault.New("worker_lost", "the session's worker has stopped, or is cut off from the fleet; the call did not reach it",
		"a session ends with its worker and is never moved: open a new one with `keyusher login NAME`, or ask the dispatcher for a new job")
}

func failedWith(reply api.Reply, codes ...string) bool {
	return reply.Error != nil && slices.Contains(codes, reply.Error.Code)
}

func (m *Member) identify(signed string) (ledger.Job, error) {
	verified, err := m.trust.Verify(signed)
	if err != nil {
		return ledger.Job{}, err
	}
	return ledger.Job{Dispatcher: verified.Dispatcher, ID: verified.ID, Expires: verified.Expires.Time()}, nil
}

// runJob runs an unused job where there is room, and takes a used one to the
// worker that can answer for it.
func (r router) runJob(ctx context.Context, req api.Request) api.Reply {
	id, err := r.identify(req.SignedJob)
	if err != nil {
		return r.here(ctx, req) // to be refused on the record
	}
	state, used, err := r.ledger.ReadJob(id)
	if err != nil {
		return api.Failure(err)
	}
	if !used {
		reply := r.place(ctx, req, id)
		if !failedWith(reply, "job_replayed") {
			return reply
		}
		// A copy of the request got there first.
		if state, used, _ = r.ledger.ReadJob(id); !used {
			return reply
		}
	}
	if state.State == api.StateEnded {
		return r.here(ctx, req)
	}
	reply := r.at(ctx, state.Session, req)
	if failedWith(reply, "worker_lost") {
		if reply = r.here(ctx, req); reply.Job != nil {
			markLost(reply.Job)
		}
	}
	return reply
}

// maxSpills bounds the offers of one job to workers that have just filled up.
const maxSpills = 8

// place sends a job on only when it is known not to have run.
func (r router) place(ctx context.Context, req api.Request, id ledger.Job) api.Reply {
	e := envelope{Caller: r.caller, Request: req}
	for range maxSpills {
		if reply, hadRoom := r.runIfRoom(ctx, e, id); hadRoom {
			return reply
		}
		if r.stranger() {
			break // elsewhere, the session would be that machine's local agent's
		}
		reply, err := r.link.ask(ctx, spillSubject, "", encode(e))
		if errors.Is(err, errNobody) {
			break
		}
		if !failedWith(reply, "busy", "draining") {
			return orFailure(reply, err)
		}
	}
	return r.here(ctx, req) // into this worker's queue
}

func (m *Member) runIfRoom(ctx context.Context, e envelope, id ledger.Job) (reply api.Reply, hadRoom bool) {
	release := m.local.Reserve(id)
	m.offerRoom()
	if release == nil {
		return reply, false
	}
	defer m.offerRoom()
	defer release()
	return m.local.For(e.Caller).Call(ctx, e.Request), true
}

func markLost(job *api.JobInfo) {
	if job.State != api.StateEnded {
		job.State, job.Ended = api.StateEnded, "its worker stopped, or is cut off from the fleet"
	}
}

// aboutJob reads or revokes a job. The local worker goes first: once it has
// used up a job that has not run, no other can start it.
func (r router) aboutJob(ctx context.Context, req api.Request) api.Reply {
	reply := r.here(ctx, req)
	if !reply.OK {
		return reply
	}
	jobs := []api.JobInfo{*reply.Job}
	if req.Op == api.Revoke && r.caller.Role == api.Owner {
		var err error
		if jobs, err = r.local.Jobs(r.caller, req.JobID); err != nil {
			return api.Failure(err)
		}
	}
	for _, job := range jobs {
		if job.State == api.StateEnded || workerOf(job.Session) == r.id {
			continue
		}
		if req.Op == api.Revoke {
			if err := r.ledger.Revoke(job.Session); err != nil {
				return api.Failure(err)
			}
		}
		if reply = r.atJob(ctx, job, req); !reply.OK {
			break
		}
	}
	return reply
}

func (r router) atJob(ctx context.Context, job api.JobInfo, req api.Request) api.Reply {
	if r.elsewhere(job.Session) {
		reply := r.at(ctx, job.Session, req)
		if !failedWith(reply, "worker_lost", "outcome_unknown") {
			return reply
		}
		if req.Op == api.Revoke {
			return api.Failure(fault.New("worker_lost", "the job's worker has stopped, or is cut off from the fleet, so it cannot confirm that the session is over",
				"the revocation is on record, and ends the session if that worker comes back; until then only its own doors could serve it"))
		}
	}
	markLost(&job)
	return api.Reply{OK: true, Job: &job}
}

// inJob makes a call in the session that is named by its job.
func (r router) inJob(ctx context.Context, req api.Request) api.Reply {
	jobs, err := r.local.Jobs(r.caller, req.JobID)
	if err != nil {
		return api.Failure(err)
	}
	for _, job := range jobs {
		if job.Session != "" {
			if reply := r.at(ctx, job.Session, req); !failedWith(reply, "no_session") {
				return reply
			}
		}
	}
	return r.here(ctx, req)
}
