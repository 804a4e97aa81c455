package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/store/audit"
	"keyusher/secret"
)

// maxPast is how many ended sessions can still say why they ended.
const maxPast = 1024

// session is one job, from the request to the end of its browser.
type session struct {
	id    string
	grant *grant
	// presenter asked for the login. With a signed job, the holder may be another.
	presenter api.Caller
	token     secret.Value // of a signed job only
	opened    time.Time
	ctx       context.Context
	cancel    context.CancelFunc
	decision  chan bool     // the owner's, on a request for approval
	gone      chan struct{} // closed once the browser is
	stopped   atomic.Int32  // requests that the guard stopped
	people    atomic.Int32  // who have taken over, or are giving a code

	// Worker.mu guards the rest.
	state    api.State
	browser  Browser
	account  *account      // nil once ended, since it has the secrets
	login    *loginRun     // the latest
	resuming chan struct{} // set while the login waits for a person
	outcome  string
	obstacle string
	progress Progress
	seat     *seat // set while a person has the session
	asking   asking
	// acting is for the agent's actions, which interrupt ends when a person takes over.
	acting    context.Context
	interrupt context.CancelFunc
	claimed   bool // the ledger has the job
	calls     int  // under way, the login included
	lastUsed  time.Time
	idle      *time.Timer
	ended     *fault.Error
	trace     []byte // scrubbed, once it has ended
	announced bool   // a caller knows of the session
	reported  bool   // and of its end
}

func newSessionID(prefix string) string { return prefix + "s" + strings.ToLower(rand.Text()[:9]) }

// heldBy reports whether the caller may see and use the session.
func (s *session) heldBy(caller api.Caller) bool {
	if caller.Session != "" {
		return caller.Session == s.id
	}
	return caller.Role == api.Owner || caller == s.grant.holder || caller == s.presenter
}

func (s *session) event(kind audit.Kind, caller api.Caller) audit.Event {
	event := s.grant.event(kind, caller)
	event.Session = s.id
	return event
}

// pick returns the open sessions that match, oldest first. match runs under the lock.
func (w *Worker) pick(match func(*session) bool) []*session {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.pickLocked(match)
}

func (w *Worker) pickLocked(match func(*session) bool) []*session {
	var picked []*session
	for _, s := range w.open {
		if match(s) {
			picked = append(picked, s)
		}
	}
	slices.SortFunc(picked, func(a, b *session) int { return a.opened.Compare(b.opened) })
	return picked
}

// latestLocked returns the last session that matches, open or ended.
func (w *Worker) latestLocked(match func(*session) bool) *session {
	if open := w.pickLocked(match); len(open) > 0 {
		return open[len(open)-1]
	}
	for _, s := range slices.Backward(w.past) {
		if match(s) {
			return s
		}
	}
	return nil
}

// find returns the session that a request means. It may have ended.
func (w *Worker) find(caller api.Caller, req api.Request) (*session, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	id := cmp.Or(strings.ToLower(strings.TrimSpace(req.Session)), caller.Session)
	if s := w.open[id]; s != nil && s.heldBy(caller) {
		return s, nil
	}
	meant := func(s *session) bool {
		// Agents often give the login's name for its session.
		named := id == "" || s.id == id || strings.EqualFold(s.grant.title(), id)
		return named && s.heldBy(caller) && (req.JobID == "" || s.grant.job.ID == req.JobID)
	}
	if open := w.pickLocked(meant); len(open) > 1 {
		return nil, errSeveral(open)
	}
	if s := w.latestLocked(meant); s != nil && (id != "" || req.JobID != "" || !s.reported) {
		return s, nil
	}
	if id != "" || req.JobID != "" {
		return nil, fault.New("no_session", "you have no such session; a restart of the worker ends them all",
			"list yours with `keyusher sessions`, or open one with `keyusher login NAME`")
	}
	return nil, fault.New("no_session", "no session is open", "open one with `keyusher login NAME`; `keyusher logins` lists the names")
}

func errSeveral(sessions []*session) error {
	var list []string
	for _, s := range sessions[:min(len(sessions), 10)] {
		list = append(list, fmt.Sprintf("%s (%s)", s.id, s.grant.title()))
	}
	return fault.New("several_sessions", fmt.Sprintf("%d sessions could be meant: %s", len(sessions), strings.Join(list, ", ")),
		"say which with --session, such as --session "+sessions[len(sessions)-1].id)
}

// enter counts a call on the session, which keeps it from going idle. Each
// success needs a leave.
func (w *Worker) enter(s *session) (Browser, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.ended != nil {
		s.reported = true
		return nil, s.ended
	}
	s.calls++
	return s.browser, nil
}

func (w *Worker) leave(s *session) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s.calls--
	s.lastUsed = time.Now()
	if s.idle != nil && s.ended == nil {
		s.idle.Reset(w.limits.Idle.Duration)
	}
	w.signal()
}

// keep owns a session's browser and slot until the session ends, for any reason.
func (w *Worker) keep(s *session, browser Browser) {
	lifetime := min(cmp.Or(s.grant.lifetime, w.limits.Lifetime.Duration), w.limits.Lifetime.Duration)
	tooOld := time.NewTimer(lifetime)
	defer tooOld.Stop()
	for s.ctx.Err() == nil {
		select {
		case <-s.ctx.Done():
		case <-browser.Done():
			w.end(s, lost(browser))
		case <-tooOld.C:
			w.end(s, over(fmt.Sprintf("it reached its lifetime of %s", lifetime)))
		case <-s.idle.C:
			w.mu.Lock()
			idle := s.calls == 0 && time.Since(s.lastUsed) >= w.limits.Idle.Duration
			w.mu.Unlock()
			if idle {
				w.end(s, over(fmt.Sprintf("it was idle for %s", w.limits.Idle)))
			}
		}
	}
	var tracing sync.WaitGroup
	tracing.Go(func() { w.keepTrace(s, browser) })
	browser.Close()
	<-w.slots
	tracing.Wait()
	close(s.gone)
}

func lost(browser Browser) *fault.Error {
	if err := browser.Err(); err != nil {
		return fault.From(err)
	}
	return over("its browser closed")
}

func over(why string) *fault.Error {
	return fault.New("session_ended", "the session has ended: "+why, "open a new one with `keyusher login NAME`, or ask the dispatcher for a new job")
}

// end ends a session, if it is still open. Its browser is gone when s.gone closes.
func (w *Worker) end(s *session, why *fault.Error) {
	w.mu.Lock()
	if s.ended != nil {
		w.mu.Unlock()
		return
	}
	w.swapped = w.swapped || s.state == api.StateWaiting
	s.state, s.ended = api.StateEnded, why
	delete(w.open, s.id)
	if w.past = append(w.past, s); len(w.past) > maxPast {
		delete(w.rates, api.Caller{Role: api.Agent, Session: w.past[0].id})
		w.past = slices.Delete(w.past, 0, 1)
	}
	if s.browser == nil {
		close(s.gone)
	}
	s.browser, s.account, s.asking.lastView = nil, nil, ""
	s.login.forgetPage()
	w.noteJobLocked(s)
	// Counted so that Drain outlasts the record below.
	w.background.Add(1)
	defer w.background.Done()
	w.signal()
	w.mu.Unlock()

	s.cancel()
	event := s.event(audit.Ended, s.grant.holder)
	event.Result, event.Detail = why.Code, why.Message
	w.note(event)
	w.metrics.ended(why.Code)
	w.opts.Log.Info().Str("session", s.id).Str("code", why.Code).Str("why", why.Message).Msg("session ended")
}

func (w *Worker) sessions(caller api.Caller) []api.SessionInfo {
	w.mu.Lock()
	defer w.mu.Unlock()
	list := []api.SessionInfo{}
	for _, s := range w.pickLocked(func(s *session) bool { return s.heldBy(caller) }) {
		list = append(list, api.SessionInfo{
			ID: s.id, Name: s.grant.title(), Site: s.grant.origins[0].String(), Caller: s.grant.holder.String(),
			State: s.state, Outcome: s.outcome, Obstacle: s.obstacle, TakenOver: s.seat != nil, Opened: s.opened, LastUsed: s.lastUsed,
			SignedOut: s.browser != nil && s.browser.SignedOut(),
		})
	}
	return list
}

// close returns once the browsers are gone. Closing an ended session succeeds.
func (w *Worker) close(caller api.Caller, req api.Request) (api.Reply, error) {
	var sessions []*session
	if req.All && req.Session == "" {
		sessions = w.pick(func(s *session) bool { return s.heldBy(caller) })
	} else {
		s, err := w.find(caller, req)
		if err != nil {
			return api.Reply{}, err
		}
		sessions = append(sessions, s)
	}
	if caller.Role == api.Agent && slices.ContainsFunc(sessions, w.takenOver) {
		return api.Reply{}, executor.ErrTakenOver
	}
	reply := api.Reply{Closed: []string{}}
	for _, s := range sessions {
		w.end(s, over("the "+string(caller.Role)+" closed it"))
		reply.Closed = append(reply.Closed, s.id)
	}
	for _, s := range sessions {
		<-s.gone
		if caller.Role != api.Owner {
			w.markReported(s)
		}
	}
	return reply, nil
}

func (w *Worker) markReported(s *session) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s.reported = true
}
