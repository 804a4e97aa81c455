package ledger

import (
	"encoding/json"
	"fmt"
	"time"

	"keyusher/internal/api"
	"keyusher/internal/job"
)

// jobMemory is how long a job's state can be read after its last change, or
// after its expiry if that is later. It also covers clocks that disagree.
const jobMemory = time.Hour

// MaxKept is the longest that a value with an expiry has to be kept.
const MaxKept = job.MaxValidity + 2*jobMemory

// Job identifies a signed job. Each dispatcher has its own ids.
type Job struct {
	Dispatcher, ID string
	Expires        time.Time
}

func (j Job) key() string { return fmt.Sprintf("job/%q/%s", j.Dispatcher, j.ID) }

func (j Job) until() time.Time { return time.Now().Add(max(time.Until(j.Expires), 0) + jobMemory) }

// ClaimJob marks the job used, on the disk, and reports whether it was unused.
func (l *Ledger) ClaimJob(job Job, state api.JobInfo) (bool, error) {
	data, err := json.Marshal(state)
	if err != nil {
		return false, err
	}
	fresh, err := l.store.Create(job.key(), data, job.until())
	if fresh {
		err = l.store.Sync()
	}
	return fresh && err == nil, err
}

// NoteJob replaces the state of a claimed job.
func (l *Ledger) NoteJob(job Job, state api.JobInfo) error {
	return put(l.store, job.key(), state, job.until())
}

// ReadJob returns what any worker last noted of the job.
func (l *Ledger) ReadJob(job Job) (state api.JobInfo, found bool, err error) {
	state, found, err = get[api.JobInfo](l.store, job.key())
	if found && err == nil && l.shared {
		err = put(l.seen, job.key(), state, time.Now().Add(time.Minute))
	}
	return state, found, err
}

// JobState never waits for a network, so of a shared store it knows only what
// ReadJob has just found. ClaimJob alone decides whether a job may run.
func (l *Ledger) JobState(job Job) (state api.JobInfo, found bool, err error) {
	return get[api.JobInfo](l.seen, job.key())
}

// Revoke leaves word for a session's worker, which may be out of reach now.
func (l *Ledger) Revoke(session string) error {
	return put(l.store, "revoked/"+session, true, time.Now().Add(MaxKept))
}

// Revoked reports whether Revoke was called for the session.
func (l *Ledger) Revoked(session string) (bool, error) {
	_, found, err := get[bool](l.store, "revoked/"+session)
	return found, err
}
