package ledger

import (
	"encoding/json"
	"fmt"
	"time"

	"keyusher/internal/api"
)

// jobMemory is how long a job's state can be read after its last change, or
// after its expiry if that is later. It also covers clocks that disagree.
const jobMemory = time.Hour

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

// JobState returns what was last noted of the job.
func (l *Ledger) JobState(job Job) (state api.JobInfo, found bool, err error) {
	return get[api.JobInfo](l.store, job.key())
}
