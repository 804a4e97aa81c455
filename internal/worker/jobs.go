package worker

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/job"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/ledger"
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

// noteJobLocked has the job's state saved, but not under the lock: the ledger
// may be across a network.
func (w *Worker) noteJobLocked(s *session) {
	if s.claimed {
		w.unsaved[s] = true
		w.saveJobsLocked()
	}
}

// saveJobsLocked keeps to one writer, so that a job's states arrive in order.
// What fails stays for the next turn.
func (w *Worker) saveJobsLocked() {
	if w.saving || len(w.unsaved) == 0 {
		return
	}
	w.saving = true
	w.background.Go(func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		defer func() { w.saving = false }()
		for len(w.unsaved) > 0 {
			for s := range w.unsaved {
				delete(w.unsaved, s)
				info := s.jobInfo()
				w.mu.Unlock()
				err := w.opts.Ledger.NoteJob(s.grant.job, *info)
				w.mu.Lock()
				if err != nil {
					w.unsaved[s] = true
					w.opts.Log.Error().Err(err).Str("session", s.id).Msg("a job's state was not saved")
					return
				}
			}
		}
	})
}

// CatchUp brings the worker and a shared ledger into step after time apart. It
// also renews the records of open jobs, which would expire before a long session.
func (w *Worker) CatchUp(ctx context.Context) error {
	if err := w.opts.Ledger.SaveHolds(); err != nil {
		return err
	}
	holds, err := w.opts.Ledger.CloseAttempts(ctx)
	if w.Announce(holds); err != nil {
		return err
	}
	for _, s := range w.pick(func(s *session) bool { return s.claimed }) {
		revoked, err := w.opts.Ledger.Revoked(s.id)
		if err != nil {
			return err
		}
		if revoked {
			w.end(s, over("its job was revoked"))
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.draining { // Drain saves them all, and may be past waiting for more
		for _, s := range w.open {
			w.noteJobLocked(s)
		}
		w.saveJobsLocked()
	}
	return nil
}

// jobInfo returns nil for a job that no worker saw, or that is forgotten. The
// state of another worker's job is the last that it noted.
func (w *Worker) jobInfo(j ledger.Job) (*api.JobInfo, error) {
	if info := w.ownJobInfo(func(s *session) bool { return s.ended == nil && s.grant.is(j) }); info != nil {
		return info, nil
	}
	info, found, err := w.opts.Ledger.ReadJob(j)
	if !found || err != nil {
		return nil, err
	}
	if info.State == api.StateEnded || !strings.HasPrefix(info.Session, w.opts.SessionPrefix) {
		return &info, nil
	}
	// The ledger may be a moment behind.
	if own := w.ownJobInfo(func(s *session) bool { return s.id == info.Session }); own != nil {
		return own, nil
	}
	info.State, info.Ended = api.StateEnded, "its worker stopped"
	return &info, nil
}

func (w *Worker) ownJobInfo(match func(*session) bool) *api.JobInfo {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s := w.latestLocked(match); s != nil {
		return s.jobInfo()
	}
	return nil
}

// Jobs returns the state of each used job that the id can mean to the caller.
// It is for a router, and grants nothing.
func (w *Worker) Jobs(caller api.Caller, id string) ([]api.JobInfo, error) {
	jobs, err := w.jobsMeant(caller, id)
	if err != nil {
		return nil, err
	}
	var used []api.JobInfo
	for _, j := range jobs {
		if info, err := w.jobInfo(j); err != nil {
			return nil, err
		} else if info != nil {
			used = append(used, *info)
		}
	}
	return used, nil
}

// jobsMeant returns the jobs that an id can mean: the dispatcher's own, or for
// others that of any dispatcher.
func (w *Worker) jobsMeant(caller api.Caller, id string) ([]ledger.Job, error) {
	dispatchers := []string{caller.Name}
	if caller.Role != api.Dispatcher {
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
	jobs, err := w.Jobs(caller, req.JobID)
	if err != nil {
		return api.Reply{}, err
	}
	if len(jobs) > 0 {
		return api.Reply{Job: &jobs[0]}, nil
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
