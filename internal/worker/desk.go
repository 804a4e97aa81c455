package worker

import (
	"context"
	"net"
	"sync"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/vault"
	"keyusher/secret"
)

// Desk is a worker as its owner has it.
type Desk interface {
	api.Service
	Overview() (Overview, error)
	// Picture shows a session's live page, and leaves its agent alone.
	Picture(ctx context.Context, session string) (executor.Picture, error)
	// TakeOver keeps the agent from a session until the Seat is released.
	TakeOver(ctx context.Context, session string) (Seat, error)
	// CorrectPassword replaces that of a held entry, which ends the hold.
	CorrectPassword(name string, password secret.Value) error
}

// Seat is a person's place at one session's browser.
type Seat interface {
	// Start is where on the page the person's part begins, or zero.
	Start() executor.Spot
	Input(context.Context, executor.Gesture) error
	// MayEnrol reports whether the page in a picture could make a passkey that the vault keeps.
	MayEnrol(executor.Picture) bool
	// EnrolPasskey waits for the site to make a passkey, and stores it in the vault.
	// It calls ready once the site may ask for one.
	EnrolPasskey(ctx context.Context, ready func()) error
	// Over gives the login's outcome or "session_ended", once the person is no longer needed.
	Over() <-chan string
	Release()
}

// attended is a Browser that a person can watch and help.
type attended interface {
	Picture(context.Context) (executor.Picture, error)
	TakeOver(context.Context) (*executor.Takeover, error)
	SupplyCode(secret.Value)
}

var _ attended = (*executor.Session)(nil)

var (
	errNoPage         = fault.New("waiting", "the session has no page yet", "try again once its login has begun")
	errNotCorrectable = fault.New("unknown_entry", "no held entry of that name has its password in the vault", "change it with `keyusher vault edit`, or in its back end")
)

// Desk returns the worker as the owner's console has it.
func (w *Worker) Desk() Desk { return desk{bound{w, api.Caller{Role: api.Owner}}} }

type desk struct{ bound }

// Picture counts as no call, so that watching keeps no session from going idle.
func (d desk) Picture(ctx context.Context, id string) (executor.Picture, error) {
	s, err := d.find(d.caller, api.Request{Session: id})
	if err != nil {
		return executor.Picture{}, err
	}
	d.mu.Lock()
	browser := s.browser
	d.mu.Unlock()
	if browser == nil {
		return executor.Picture{}, d.cause(s, errNoPage)
	}
	return browser.(attended).Picture(ctx)
}

func (d desk) CorrectPassword(name string, password secret.Value) error {
	if password.Empty() {
		return fault.New("usage", "the password is empty", "type the one that the site knows")
	}
	if d.opts.Vault == nil {
		return errNotCorrectable
	}
	entry, err := d.opts.Vault.Get(name)
	if err != nil {
		return err
	}
	if entry.Ref != nil || d.held(entry) == nil {
		return errNotCorrectable
	}
	if err := d.opts.Audit.Write(audit.Event{Kind: audit.Released, Caller: d.caller.String(), Name: name, Detail: "by a new password"}); err != nil {
		return err
	}
	return d.opts.Vault.Update(func(tx *vault.Tx) error {
		entry, err := tx.Get(name)
		if err != nil {
			return err
		}
		entry.Password = password
		return tx.Put(entry)
	})
}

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
func (d desk) TakeOver(ctx context.Context, id string) (Seat, error) {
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
	d.mu.Lock()
	if s.ended == nil && s.login.finished {
		d.resumeLocked(s) // for a login that had ended short of success
	}
	d.mu.Unlock()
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
		return errNoPage
	case t.s.seat != nil:
		return fault.New("taken_over", "another console has taken over this session", "hand it back there, or close that tab")
	}
	t.s.seat = t
	t.s.people.Add(1)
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

func (t *seat) Start() executor.Spot { return t.Takeover.Start }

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
		s.people.Add(-1)
		s.acting, s.interrupt = context.WithCancel(context.Background())
		w.mu.Unlock()
		close(t.released)
		w.leave(s)
	})
}

// MayEnrol follows WebAuthn, which wants a host's name and a secure context.
func (t *seat) MayEnrol(p executor.Picture) bool {
	secure := p.Origin.Secure() || p.Origin.Within("localhost")
	return !t.s.grant.signed() && p.Approved && secure && net.ParseIP(p.Origin.Host()) == nil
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
