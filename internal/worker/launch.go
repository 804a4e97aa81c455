package worker

import (
	"context"
	"fmt"
	"strings"
	"time"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/remember"
	"keyusher/origin"
	"keyusher/scrub"
)

// launch takes a new session from its request to its browser. A signed job is
// used up last, so that one turned away for lack of room or disk can be sent again.
func (w *Worker) launch(s *session, hasSlot bool, job executor.Job) (Browser, error) {
	w.mu.Lock()
	w.signal()
	w.mu.Unlock()
	if !hasSlot {
		if err := w.queue(s); err != nil {
			return nil, err
		}
	}
	browser, err := w.opts.Browsers.Open(s.ctx, job)
	if err != nil {
		<-w.slots
		return nil, err
	}
	w.mu.Lock()
	ended := s.ended
	if ended == nil {
		s.browser, s.idle = browser, time.NewTimer(w.limits.Idle.Duration)
		w.background.Go(func() { w.keep(s, browser) })
	}
	w.mu.Unlock()
	if ended != nil {
		browser.Close()
		<-w.slots
		return nil, ended
	}
	event := s.event(audit.Approved, s.presenter)
	event.Origin, event.Detail = strings.Join(s.grant.originList(), " "), "by "+s.grant.approver.String()
	if !s.grant.signed() && !s.grant.ask {
		event.Detail = "in advance, by its entry"
	}
	if len(s.grant.grants) > 0 {
		event.Detail += fmt.Sprintf(", with the grants %v", s.grant.grants)
	}
	if err := w.opts.Audit.Write(event); err != nil {
		return nil, err
	}
	return browser, w.claim(s)
}

// queue waits for the owner, if the entry asks, and then takes a slot.
func (w *Worker) queue(s *session) error {
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.queued--
	}()
	if s.grant.ask {
		if err := w.awaitApproval(s); err != nil {
			return err
		}
	}
	select {
	case w.slots <- struct{}{}:
	case <-time.After(w.limits.QueueWait.Duration):
		return w.errBusy()
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	}
	err := w.usable(s.grant)
	if err != nil {
		<-w.slots
	}
	return err
}

func (w *Worker) awaitApproval(s *session) error {
	event := s.event(audit.Asked, s.presenter)
	event.Origin = strings.Join(s.grant.originList(), " ")
	if err := w.opts.Audit.Write(event); err != nil {
		return err
	}
	w.tellOwner(s, "approval", fmt.Sprintf("waits for you: keyusher approve %s", s.id))
	select {
	case approved := <-s.decision:
		if approved {
			return nil
		}
		return fault.New("refused", "the owner denied this login", "do not ask again without the owner's word")
	case <-time.After(w.limits.Approval.Duration):
		return fault.New("refused", fmt.Sprintf("the owner did not answer within %s", w.limits.Approval), "tell the owner, then log in again")
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	}
}

func (w *Worker) executorJob(s *session, a *account, limit time.Duration) executor.Job {
	g := s.grant
	job := executor.Job{
		URL: g.url, Origins: g.origins[1:], Reach: g.reach,
		Secrets: a, Keeper: w.keeper(s), Recorder: recorder{w, s}, Attempts: w.opts.Ledger.Attempts(g.secret, a),
		UploadDir: g.uploadDir, DownloadDir: g.downloadDir, Grants: g.grants, Timeout: limit,
		Series: g.series(), MayWait: w.mayWait(g),
	}
	if g.mail != nil {
		job.Mail = g.mail
	}
	if w.opts.Remember != nil {
		job.Memory = w.opts.Remember.Memory(remember.Binding{
			Owner: g.approver.String() + " for " + g.holder.String(), Name: g.name(), Revision: g.revision, URL: g.url, Origins: g.origins,
		}, g.remember)
	}
	return job
}

// recorder writes what the executor reports of one session.
type recorder struct {
	w *Worker
	s *session
}

func (r recorder) Fill(label scrub.Label, to origin.Origin) error {
	event := r.s.event(audit.Fill, r.s.presenter)
	event.Label, event.Origin = string(label), to.String()
	return r.w.opts.Audit.Write(event)
}

func (r recorder) Ticked(box scrub.Text, at origin.Origin) error {
	event := r.s.event(audit.Ticked, r.s.presenter)
	event.Detail, event.Origin = shorten(box.String()), at.String()
	return r.w.opts.Audit.Write(event)
}

// maxStopped bounds the records that one page can cause.
const maxStopped = 100

func (r recorder) Stopped(to scrub.Text) {
	r.w.metrics.count("keyusher_stopped_requests_total")
	if r.s.stopped.Add(1) <= maxStopped {
		event := r.s.event(audit.Stopped, r.s.presenter)
		event.Detail = shorten(to.String())
		r.w.note(event)
	}
}

// shorten bounds scrubbed text for a record. Cutting comes after scrubbing, or
// it could leave part of a secret that no longer matches.
func shorten(scrubbed string) string {
	const limit = 400
	if len(scrubbed) <= limit {
		return scrubbed
	}
	return strings.ToValidUTF8(scrubbed[:limit], "") + "…"
}
