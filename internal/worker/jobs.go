package worker

import (
	"maps"
	"slices"
	"time"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/audit"
	"keyusher/internal/job"
	"keyusher/internal/ledger"
)

func errReplayed() error {
	return fault.New("job_replayed", "the job has already been used or revoked, and a job runs once", "ask the dispatcher for a new job")
}

// jobInfo needs Worker.mu.
func (s *session) jobInfo() *api.JobInfo {
	info := &api.JobInfo{ID: s.grant.job.ID, State: s.state, Session: s.id, Outcome: s.outcome}
	if s.ended != nil {
		info.Ended = s.ended.Message
	}
	return info
}

// claim uses up the session's job, if it has a signed one.
func (w *Worker) claim(s *session) error {
	if !s.grant.signed() {
		return nil
	}
	fresh, err := w.opts.Ledger.ClaimJob(s.grant.job, api.JobInfo{ID: s.grant.job.ID, State: api.StateRunning, Session: s.id})
	if err != nil {
		return err
	}
	if !fresh {
		return errReplayed()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.claimed = true; s.ended != nil {
		w.noteJobLocked(s)
		return s.ended
	}
	return nil
}

func (w *Worker) noteJobLocked(s *session) {
	if !s.claimed {
		return
	}
	if err := w.opts.Ledger.NoteJob(s.grant.job, *s.jobInfo()); err != nil {
		w.opts.Log.Error().Err(err).Str("session", s.id).Msg("a job's state was not saved")
	}
}

// jobInfo returns nil for a job that this worker never saw, or has forgotten.
func (w *Worker) jobInfo(j ledger.Job) (*api.JobInfo, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if open := w.pickLocked(func(s *session) bool { return s.grant.is(j) }); len(open) > 0 {
		return open[0].jobInfo(), nil
	}
	info, found, err := w.opts.Ledger.JobState(j)
	if !found || err != nil {
		return nil, err
	}
	if info.State != api.StateEnded {
		info.State, info.Ended = api.StateEnded, "its worker stopped"
	}
	return &info, nil
}

// jobsMeant returns the jobs that an id can mean: the dispatcher's own, or for
// the owner that of any dispatcher.
func (w *Worker) jobsMeant(caller api.Caller, id string) ([]ledger.Job, error) {
	dispatchers := []string{caller.Name}
	if caller.Role == api.Owner {
		dispatchers = slices.Sorted(maps.Keys(w.opts.Config.Dispatchers))
	}
	var jobs []ledger.Job
	for _, name := range dispatchers {
		// Its expiry is not known here, so assume the latest possible.
		jobs = append(jobs, ledger.Job{Dispatcher: name, ID: id, Expires: time.Now().Add(job.MaxValidity)})
	}
	return jobs, job.ValidateID(id)
}

func (w *Worker) jobState(caller api.Caller, req api.Request) (api.Reply, error) {
	jobs, err := w.jobsMeant(caller, req.JobID)
	if err != nil {
		return api.Reply{}, err
	}
	for _, j := range jobs {
		if info, err := w.jobInfo(j); info != nil || err != nil {
			return api.Reply{Job: info}, err
		}
	}
	return api.Reply{}, fault.New("unknown_job", "no job of that id has run here, or it ended and expired over an hour ago",
		"check the id and the dispatcher's key")
}

// revoke ends a job's session, and keeps a job that has not run from running.
func (w *Worker) revoke(caller api.Caller, req api.Request) (api.Reply, error) {
	jobs, err := w.jobsMeant(caller, req.JobID)
	if err != nil {
		return api.Reply{}, err
	}
	why := over("the " + string(caller.Role) + " revoked its job")
	for _, j := range jobs {
		unused, claimErr := w.opts.Ledger.ClaimJob(j, api.JobInfo{ID: j.ID, State: api.StateEnded, Ended: "it was revoked before it ran"})
		if unused {
			w.note(audit.Event{Kind: audit.Ended, Caller: caller.String(), Job: j.ID, Detail: "revoked before it ran"})
		}
		sessions := w.pick(func(s *session) bool { return s.grant.is(j) })
		for _, s := range sessions {
			w.end(s, why)
			<-s.gone
		}
		if claimErr != nil {
			return api.Reply{}, claimErr
		}
	}
	return w.jobState(caller, req)
}
