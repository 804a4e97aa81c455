package worker

import (
	"context"
	"sync"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/audit"
	"keyusher/internal/console"
	"keyusher/scrub"
)

// attended is a Browser that a person can help.
type attended interface {
	TakeOver(context.Context) (*executor.Takeover, error)
	SupplyCode(scrub.Secret)
}

var _ attended = (*executor.Session)(nil)

// Desk returns the worker as the owner's console has it.
func (w *Worker) Desk() console.Desk { return desk{bound{w, api.Caller{Role: api.Owner}}} }

type desk struct{ bound }

// seat is a take-over of one session.
type seat struct {
	*executor.Takeover
	desk     desk
	s        *session
	taken    chan struct{} // closed once the browser has answered, with a Takeover or none
	over     chan string
	released chan struct{}
	release  sync.Once
}

// TakeOver stops what the agent is doing, and waits for a login that is under way.
func (d desk) TakeOver(ctx context.Context, id string) (console.Seat, error) {
	s, err := d.find(d.caller, api.Request{Session: id})
	if err != nil {
		return nil, err
	}
	browser, err := d.enter(s)
	if err != nil {
		return nil, err
	}
	t := &seat{desk: d, s: s, taken: make(chan struct{}), over: make(chan string, 1), released: make(chan struct{})}
	if err := t.reserve(browser); err != nil {
		d.leave(s)
		return nil, err
	}
	if err = d.record(s, d.caller, "take_over"); err == nil {
		t.Takeover, err = browser.(attended).TakeOver(ctx)
	}
	if close(t.taken); err != nil {
		t.Release()
		return nil, err
	}
	d.background.Go(func() {
		select {
		case <-s.ctx.Done():
			t.dismiss("session_ended")
		case <-t.released:
		}
	})
	return t, nil
}

func (t *seat) reserve(browser Browser) error {
	t.desk.mu.Lock()
	defer t.desk.mu.Unlock()
	switch {
	case browser == nil:
		return fault.New("waiting", "the session has no page yet", "take it over once its login has begun")
	case t.s.seat != nil:
		return fault.New("taken_over", "another console has taken over this session", "hand it back there, or close that tab")
	}
	t.s.seat = t
	t.s.interrupt()
	return nil
}

func (w *Worker) takenOver(s *session) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return s.seat != nil
}

// record writes a person's deed to the audit trail, before it is done.
func (w *Worker) record(s *session, caller api.Caller, op string) error {
	event := s.event(audit.Action, caller)
	event.Op = op
	return w.opts.Audit.Write(event)
}

func (t *seat) Over() <-chan string { return t.over }

func (t *seat) dismiss(why string) {
	select {
	case t.over <- why:
	default:
	}
	t.Release()
}

func (t *seat) Release() {
	t.release.Do(func() {
		w, s := t.desk, t.s
		if <-t.taken; t.Takeover != nil {
			t.Takeover.Release()
			event := s.event(audit.Action, w.caller)
			event.Op = "hand_back"
			w.note(event)
		}
		w.mu.Lock()
		s.seat = nil
		s.acting, s.interrupt = context.WithCancel(context.Background())
		w.mu.Unlock()
		close(t.released)
		w.leave(s)
	})
}

func (t *seat) EnrolPasskey(ctx context.Context, ready func()) error {
	w, g := t.desk, t.s.grant
	if g.signed() {
		return fault.New("not_allowed", "a signed job has no entry that could keep a passkey", "enrol it in a session of a vault entry")
	}
	if err := w.usable(g); err != nil {
		return err
	}
	if err := w.record(t.s, w.caller, "enrol_passkey"); err != nil {
		return err
	}
	passkey, err := t.Takeover.EnrolPasskey(ctx, ready)
	if err != nil {
		return err
	}
	return w.opts.Vault.SetPasskey(g.entry, passkey)
}
