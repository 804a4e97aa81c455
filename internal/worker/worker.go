// Package worker carries out the operations. It decides who may ask for what,
// keeps the sessions, and leaves the browser to the executor. Every door calls
// it through Worker.For.
package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/time/rate"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/config"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/ledger"
	"keyusher/internal/store/remember"
	"keyusher/internal/store/vault"
	"keyusher/scrub"
	"keyusher/secret"
)

// Browser is the worker's use of an executor.Session.
type Browser interface {
	Login(context.Context, scrub.Options) (executor.Verdict, error)
	Resume(context.Context, scrub.Options) (executor.Verdict, error)
	Do(context.Context, executor.Action) (executor.Screen, error)
	SignedOut() bool
	Scrub(string) scrub.Text
	Captures(ctx context.Context, withSteps bool) ([]executor.Capture, error)
	Trace() ([]byte, error)
	Done() <-chan struct{}
	Err() error
	Close()
}

// Browsers is the worker's use of an executor.Pool.
type Browsers interface {
	Open(context.Context, executor.Job) (Browser, error)
	Ready() int
}

// Options are a worker's parts.
type Options struct {
	Config   config.Config
	Browsers Browsers
	Ledger   *ledger.Ledger
	Audit    *audit.Log
	Log      zerolog.Logger

	// The rest may be left out.
	Vault    *vault.Vault
	Backends *backend.Registry
	Remember *remember.Store
	// AgentTokens maps each named agent to its token.
	AgentTokens map[string]secret.Value
	// MarkKey lets a change to a held secret be seen after a restart, and by
	// other workers that have it. It must not be stored with the ledger.
	// It is empty while the vault is locked.
	MarkKey func() secret.Value
	// SessionPrefix starts each session's id, so that a router can tell whose it is.
	SessionPrefix string
	// RoomChanged is called, under a lock, when Room may have changed.
	RoomChanged func()
}

// Worker runs logins and sessions for many callers.
type Worker struct {
	opts    Options
	limits  config.Limits
	metrics *metricSet
	slots   chan struct{} // one for each browser in use
	// tidy gives memory back after a pause. The runtime would keep what one
	// large page took for minutes.
	tidy     *time.Timer
	diskFull atomic.Bool

	// background counts the goroutines that Drain waits for at the very end.
	background sync.WaitGroup

	mu        sync.Mutex
	open      map[string]*session
	past      []*session // the latest that ended, so that callers learn why
	queued    int
	draining  bool
	changed   chan struct{} // while draining, told of each call or session that ends
	rates     map[api.Caller]*rate.Limiter
	reserved  map[*ledger.Job]bool // jobs that were promised room
	unsaved   map[*session]bool    // whose job's state the ledger has yet to get
	saving    bool
	rotations map[string]*rotation // by entry
	// swapped says that a request which the owner may have seen went unanswered.
	swapped bool
}

const tidyAfter = 2 * time.Second

// New returns a worker. Drain ends it.
func New(opts Options) *Worker {
	lasting, passing := opts.MarkKey, secret.New(rand.Text())
	opts.MarkKey = func() secret.Value {
		if lasting == nil || lasting().Empty() {
			return passing
		}
		return lasting()
	}
	w := &Worker{
		opts: opts, limits: opts.Config.Limits,
		slots:     make(chan struct{}, opts.Config.Limits.Sessions),
		open:      map[string]*session{},
		changed:   make(chan struct{}, 1),
		rates:     map[api.Caller]*rate.Limiter{},
		reserved:  map[*ledger.Job]bool{},
		unsaved:   map[*session]bool{},
		rotations: map[string]*rotation{},
	}
	w.metrics, w.tidy = newMetrics(w), time.AfterFunc(tidyAfter, debug.FreeOSMemory)
	return w
}

// For returns the worker as one caller has it. The door vouches for the caller.
func (w *Worker) For(caller api.Caller) api.Service { return bound{w, caller} }

type bound struct {
	*Worker
	caller api.Caller
}

func (b bound) Call(ctx context.Context, req api.Request) api.Reply {
	started := time.Now()
	reply, err := b.dispatch(ctx, b.caller, req)
	if err != nil {
		reply.Error = fault.From(err)
	}
	reply.OK = reply.Error == nil
	b.tidy.Reset(tidyAfter)
	b.observe(b.caller, req.Op, reply, started)
	return reply
}

// dispatch runs an operation. The Reply counts even beside an error.
func (w *Worker) dispatch(ctx context.Context, caller api.Caller, req api.Request) (api.Reply, error) {
	if !w.withinRate(caller) {
		return api.Reply{}, fault.New("rate_limited", fmt.Sprintf("more than %d calls a second came from %s", w.limits.CallsPerSecond, caller),
			"slow down; to wait for something, use `keyusher wait`")
	}
	if !known(req.Op) {
		return api.Reply{}, fault.New("usage", fmt.Sprintf("there is no operation %.40q", req.Op), "see `keyusher --help`, or GET /openapi.json")
	}
	if !caller.Role.May(req.Op) {
		return api.Reply{}, w.refuse(audit.Event{Caller: caller.String(), Op: string(req.Op)},
			fault.New("not_allowed", fmt.Sprintf("%s is not an operation of the %s's", req.Op, caller.Role),
				"leave it to the caller whose operation it is; docs/http-api.md lists them"))
	}
	switch req.Op {
	case api.Logins:
		return w.logins(caller)
	case api.Login:
		return w.login(ctx, caller, req)
	case api.Sessions:
		return api.Reply{Sessions: w.sessions(caller)}, nil
	case api.Close:
		return w.close(caller, req)
	case api.Wait:
		return w.wait(ctx, caller, req)
	case api.Batch:
		return w.batch(ctx, caller, req)
	case api.Code:
		return w.giveCode(ctx, caller, req)
	case api.JobState:
		return w.jobState(caller, req)
	case api.Revoke:
		return w.revoke(caller, req)
	case api.Approvals:
		return api.Reply{Approvals: w.approvals()}, nil
	case api.Approve, api.Deny:
		return w.decide(req)
	case api.Holds:
		return w.holds()
	case api.Release:
		return w.release(req)
	case api.Kept:
		return w.listKept()
	case api.Rotate:
		return w.rotate(ctx, req)
	case api.Reveal:
		return w.noteReveal(req)
	case api.Capture:
		return w.capture(ctx, caller, req)
	}
	return w.act(ctx, caller, req)
}

func known(op api.Op) bool { return api.Agent.May(op) || api.Dispatcher.May(op) || api.Owner.May(op) }

func (w *Worker) withinRate(caller api.Caller) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.rates[caller] == nil {
		w.rates[caller] = rate.NewLimiter(rate.Limit(w.limits.CallsPerSecond), w.limits.CallsPerSecond)
	}
	return w.rates[caller].Allow()
}

// observe logs and counts a call. Nothing that the caller wrote is in either.
func (w *Worker) observe(caller api.Caller, op api.Op, reply api.Reply, started time.Time) {
	if !known(op) {
		op = "unknown"
	}
	result, event := "ok", w.opts.Log.Debug()
	if !reply.OK {
		result, event = reply.Error.Code, w.opts.Log.Info()
	}
	w.metrics.call(op, result, started)
	event.Stringer("caller", caller).Str("op", string(op)).Str("session", reply.Session).Str("result", result).
		Dur("ms", time.Since(started)).Msg("call")
}

// note records something that has already happened.
func (w *Worker) note(event audit.Event) {
	if err := w.opts.Audit.Write(event); err != nil {
		w.opts.Log.Error().Err(err).Str("kind", string(event.Kind)).Msg("an audit record was lost")
	}
}

// refuse records a refusal. Where its message may quote the caller, the event has a scrubbed Reason.
func (w *Worker) refuse(event audit.Event, err error) error {
	event.Kind, event.Result = audit.Refused, fault.From(err).Code
	event.Reason = shorten(cmp.Or(event.Reason, fault.From(err).Message))
	w.note(event)
	return err
}

// checkDisk returns why a login could not be recorded. Until it next passes,
// the worker has no room.
func (w *Worker) checkDisk() error {
	err := w.opts.Audit.Writable()
	w.diskFull.Store(err != nil)
	return err
}

// Ready returns why the worker would turn a login away, or nil.
func (w *Worker) Ready() error {
	if err := w.checkDisk(); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.draining:
		return errDraining()
	case len(w.slots) == cap(w.slots) && w.queued >= w.limits.Queue:
		return w.errBusy()
	}
	return nil
}

// Room returns how many more logins could start at once.
func (w *Worker) Room() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.roomLocked()
}

func (w *Worker) roomLocked() int {
	if w.draining || w.diskFull.Load() {
		return 0
	}
	taken := len(w.open)
	for j := range w.reserved {
		if len(w.pickLocked(func(s *session) bool { return s.grant.is(*j) })) == 0 {
			taken++
		}
	}
	return max(0, w.limits.Sessions-taken)
}

// Reserve keeps room for a job until release is called, so that jobs which
// arrive together do not all count on the same room. It returns nil for no room.
func (w *Worker) Reserve(j ledger.Job) (release func()) {
	if w.checkDisk() != nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.roomLocked() == 0 {
		return nil
	}
	w.reserved[&j] = true
	w.signal()
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.reserved, &j)
		w.signal()
	}
}

// Drain refuses new logins, lets the calls and logins under way finish, and
// ends every session. It takes no longer than the drain limit.
func (w *Worker) Drain() {
	w.mu.Lock()
	w.draining = true
	w.signal()
	w.mu.Unlock()
	linger, deadline := time.After(w.limits.Linger.Duration), time.After(w.limits.Drain.Duration)
	for {
		left := w.pick(func(*session) bool { return true })
		if len(left) == 0 {
			break
		}
		for _, s := range w.pick(func(s *session) bool {
			return deadline == nil || s.state == api.StateWaiting || s.asks() || linger == nil && s.calls == 0
		}) {
			w.end(s, errDraining())
		}
		select {
		case <-w.changed:
		case <-linger:
			linger = nil
		case <-deadline:
			deadline = nil
		}
	}
	w.background.Wait()
	w.tidy.Stop()
}

// signal wakes Drain, and whoever watches the room. It needs Worker.mu.
func (w *Worker) signal() {
	if w.opts.RoomChanged != nil {
		w.opts.RoomChanged()
	}
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

func errDraining() *fault.Error {
	return fault.New("draining", "the worker is shutting down", "log in again once it is back, or on another worker")
}

func (w *Worker) errBusy() error {
	return fault.New("busy", fmt.Sprintf("the worker is at its limit of %d sessions or of %d waiting logins", w.limits.Sessions, w.limits.Queue),
		"close a session that you no longer need, or try again later; the owner can raise limits.sessions or limits.queue")
}

// maxCallTime bounds the time that a request may ask for.
const maxCallTime = time.Hour

func timeout(req api.Request, otherwise time.Duration) time.Duration {
	asked := min(max(int64(req.TimeoutMS), 0), maxCallTime.Milliseconds())
	return cmp.Or(time.Duration(asked)*time.Millisecond, otherwise)
}
