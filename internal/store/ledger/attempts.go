package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"keyusher/fault"
	"keyusher/secret"
)

// A miss is an attempt that the site may have counted towards a lock-out. Times
// are in cool-downs, so that the default of a minute keeps under a rule of five in 15.
const (
	missesInWindow = 4
	window         = 16
	maxDoublings   = 4 // of the rest, which so never outlasts the window
)

// part is what an attempt sends. Each has its own record, since a password
// that is accepted says nothing of the code after it.
type part struct {
	prefix string
	// retries is how many misses in a row need no rest.
	retries int
	// patience is how many misses in a row hold a part that has never worked.
	patience int
	cause    Cause
	reason   string
}

var (
	passwordPart = part{attemptPrefix, 0, 3, Unanswered, "it has never worked, and %d attempts in a row ended with no answer that proved it right"}
	// A code's retry is for a slip of the finger, or a clock that was then corrected.
	codePart = part{attemptPrefix + "code/", 1, missesInWindow, WrongCodes, "the site has never accepted one of its codes, and %d in a row were tried"}
)

const interrupted = "the worker stopped in the middle of an attempt, so the password may have been rejected"

// history is the record of one part. It is marked open before the part goes into a page.
type history struct {
	Secret
	Open   bool      `json:"open,omitempty"`
	Opened time.Time `json:"opened,omitzero"`
	// Mark is for the hold that a crash would cause.
	Mark   Mark `json:"mark,omitzero"`
	Worked bool `json:"worked,omitempty"`
	// Misses counts those since it was last accepted.
	Misses   int         `json:"unknown,omitempty"`
	LastMiss time.Time   `json:"unanswered,omitzero"`
	Earlier  []time.Time `json:"earlier,omitempty"`
}

func (h history) missTimes() []time.Time {
	if h.Misses == 0 {
		return nil
	}
	return append(slices.Clone(h.Earlier), h.LastMiss)
}

func (h history) missed(at time.Time) history {
	times := h.missTimes()
	return history{Secret: h.Secret, Worked: h.Worked, Misses: h.Misses + 1, LastMiss: at, Earlier: times[max(0, len(times)-missesInWindow+1):]}
}

func (l *Ledger) history(p part, s Secret) (history, error) {
	h, _, err := get[history](l.store, p.prefix+s.ID())
	h.Secret = s
	return h, err
}

// Resting returns the refusal for a secret that must wait after its misses.
func (l *Ledger) Resting(s Secret) error { return l.resting(s, false) }

// resting lets a person try again at once, but not miss more often than the window allows.
func (l *Ledger) resting(s Secret, attended bool) error {
	var until time.Time
	var misses []time.Time
	notBefore := func(t time.Time) {
		if t.After(until) {
			until = t
		}
	}
	for _, p := range []part{passwordPart, codePart} {
		h, err := l.history(p, s)
		if err != nil {
			return err
		}
		if h.Misses > p.retries && !attended {
			notBefore(h.LastMiss.Add(l.CoolDown << min(h.Misses-p.retries-1, maxDoublings)))
		}
		if misses = append(misses, h.missTimes()...); h.Open {
			misses = append(misses, h.Opened) // it may yet be one
		}
	}
	if slices.SortFunc(misses, time.Time.Compare); len(misses) >= missesInWindow {
		notBefore(misses[len(misses)-missesInWindow].Add(window * l.CoolDown))
	}
	left := time.Until(until)
	if left <= 0 {
		return nil
	}
	return fault.New("held", s.Name+" rests so that the account is not locked: its last attempt got no clear answer, or its code was refused",
		fmt.Sprintf("try again in %d s", (left+time.Second-1)/time.Second))
}

// Recover settles each attempt that a worker's death cut short, and returns the
// holds that this makes. Begin would find them too, but only at the next login.
func (l *Ledger) Recover(ctx context.Context) ([]Hold, error) {
	histories, err := list[history](l.store, attemptPrefix)
	var made madeHolds
	for _, h := range histories {
		if !h.Open {
			continue
		}
		for _, p := range []part{passwordPart, codePart} {
			_, unlock, err := attempts{l, h.Secret, &made}.takeTurn(ctx, p)
			if err != nil {
				return made, err
			}
			unlock()
		}
	}
	return made, err
}

type madeHolds []Hold

func (m *madeHolds) Held(hold Hold) { *m = append(*m, hold) }
func (*madeHolds) Mark(Cause) Mark  { return Mark{} }
func (*madeHolds) Attended() bool   { return false }

// User is the login that makes attempts.
type User interface {
	// Held is called when the secret becomes held.
	Held(Hold)
	// Mark marks the value that the login has, if it can change unseen.
	Mark(Cause) Mark
	// Attended reports whether a person asks for this attempt.
	Attended() bool
}

// Attempts returns the executor's view of one secret. The user may be nil.
func (l *Ledger) Attempts(s Secret, user User) secret.Attempts {
	return attempts{l, s, cmp.Or[User](user, new(madeHolds))}
}

type attempts struct {
	*Ledger
	secret Secret
	user   User
}

func (a attempts) Begin(ctx context.Context) (func(secret.Attempt), error) {
	return a.begin(ctx, passwordPart)
}

func (a attempts) BeginCode(ctx context.Context) (func(secret.Attempt), error) {
	return a.begin(ctx, codePart)
}

// HasWorked takes a record that cannot be read for none, which holds a password sooner.
func (a attempts) HasWorked() bool {
	h, _ := a.history(passwordPart, a.secret)
	return h.Worked
}

// takeTurn locks a part's record. One that is open then was left by a lost worker,
// or by a write that failed.
func (a attempts) takeTurn(ctx context.Context, p part) (h history, unlock func(), err error) {
	if unlock, err = a.store.Lock(ctx, p.prefix+a.secret.ID()); err != nil {
		return h, nil, err
	}
	h, err = a.history(p, a.secret)
	switch own, ended := a.unclosed.Load(p.prefix + a.secret.ID()); {
	case err != nil:
	case !h.Open:
		a.unclosed.Delete(p.prefix + a.secret.ID())
	case ended && own.(ending).opened.Equal(h.Opened):
		h = own.(ending).history
		err = a.save(p, h)
	case p == passwordPart && !h.Worked:
		a.hold(Interrupted, interrupted, h.Mark)
	default:
		h = h.missed(h.Opened)
		err = a.save(p, h)
	}
	if err != nil {
		unlock()
	}
	return h, unlock, err
}

func (a attempts) begin(ctx context.Context, p part) (func(secret.Attempt), error) {
	before, unlock, err := a.takeTurn(ctx, p)
	if err != nil {
		return nil, err
	}
	open := before
	if err = cmp.Or(a.Check(a.secret), a.resting(a.secret, a.user.Attended())); err == nil {
		if open.Open, open.Opened = true, time.Now().UTC(); !open.Worked {
			open.Mark = a.user.Mark(Interrupted)
		}
		// Not synced: the kernel keeps it through a kill, and a flush would
		// cost every login more than its typing does.
		if err = put(a.store, p.prefix+a.secret.ID(), open, time.Time{}); err != nil {
			a.unclosed.Store(p.prefix+a.secret.ID(), ending{p, open.Opened, before}) // it may have arrived
		}
	}
	if err != nil {
		unlock()
		return nil, err
	}
	var once sync.Once
	return func(result secret.Attempt) {
		once.Do(func() {
			defer unlock()
			a.end(ending{p, open.Opened, before}, result)
		})
	}, nil
}

// ending is the record that is to replace the one that was opened at that time.
type ending struct {
	part    part
	opened  time.Time
	history history
}

// end closes the attempt's record. If that fails, this worker tries again later,
// and until then others read the record as a crash: the safe side.
func (a attempts) end(e ending, result secret.Attempt) {
	switch {
	case result == secret.AttemptUnsent:
	case result == secret.AttemptAccepted:
		e.history = history{Secret: a.secret, Worked: true}
	case result == secret.AttemptRejected && e.part == passwordPart:
		a.Hold("the site rejected it")
		return
	default:
		e.history = e.history.missed(time.Now().UTC())
	}
	if a.save(e.part, e.history) != nil {
		a.unclosed.Store(e.part.prefix+a.secret.ID(), e)
	}
}

// CloseAttempts stores the ends that the store failed to take at the time.
func (l *Ledger) CloseAttempts(ctx context.Context) ([]Hold, error) {
	var made madeHolds
	for key, own := range l.unclosed.Range {
		e := own.(ending)
		_, unlock, err := attempts{l, e.history.Secret, &made}.takeTurn(ctx, e.part)
		if err != nil {
			return made, err
		}
		l.unclosed.Delete(key)
		unlock()
	}
	return made, nil
}

// save stores a closed record, and holds a part whose patience has run out.
func (a attempts) save(p part, h history) error {
	if !h.Worked && h.Misses >= p.patience {
		a.hold(p.cause, fmt.Sprintf(p.reason, h.Misses), a.user.Mark(p.cause))
	}
	return put(a.store, p.prefix+a.secret.ID(), h, time.Time{})
}

func (a attempts) Hold(reason string) {
	cause := Rejected
	if reason == secret.Guessed {
		cause = Guessed
	}
	a.hold(cause, reason, a.user.Mark(cause))
}

func (a attempts) hold(cause Cause, reason string, mark Mark) {
	hold := Hold{Secret: a.secret, Cause: cause, Reason: reason, Since: time.Now().UTC()}
	if mark != (Mark{}) {
		hold.Marks = []Mark{mark}
	}
	if a.create(hold) {
		a.user.Held(hold)
	}
}

// ClaimCode knows a code by its value, whichever entry made it, and across
// restarts and workers by its secret and period.
func (a attempts) ClaimCode(code secret.Code) bool {
	used, until := []byte("true"), code.Expires.Add(time.Minute)
	if fresh, _ := a.codes.Create(code.Value.Reveal(), used, until); !fresh {
		return false
	}
	fresh, err := a.store.Create(fmt.Sprintf("code/%q/%d", a.secret.Name, code.Expires.Unix()), used, until)
	return fresh || err != nil
}
