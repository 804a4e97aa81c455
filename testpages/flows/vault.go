package flows

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pquerna/otp/totp"

	"keyusher/fault"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

const (
	codePeriod                    = 30 * time.Second
	securityNumber, memorableWord = "604718", "xqzvwkj4plume"
)

// Vault is a run's secrets, its record of attempts and its audit trail.
type Vault struct {
	run  *Run
	turn chan struct{}

	mu      sync.Mutex
	ledger  Ledger
	claimed map[string]bool
	// The codes' clock is set by the first call of Code, so that no flow
	// depends on the second at which it starts.
	skew      time.Duration
	firstCode string
}

// Ledger is what the executor has told a Vault.
type Ledger struct {
	Reads   int // of the credential
	Begun   int
	Ended   []secret.Attempt
	Codes   []secret.Attempt // how each code's attempt ended
	Held    bool
	Fills   []Fill
	Stopped []string
	Ticked  []string
}

// Fill is one secret that went into a page.
type Fill struct {
	Label scrub.Label
	To    origin.Origin
}

// ErrHeld is Begin's answer while the secret is held.
var ErrHeld = &fault.Error{Code: "held", Message: "the secret is held", Fix: "release it"}

func newVault(run *Run) *Vault {
	return &Vault{run: run, turn: make(chan struct{}, 1), claimed: map[string]bool{}}
}

// Ledger returns a copy of the record so far.
func (v *Vault) Ledger() Ledger {
	v.mu.Lock()
	defer v.mu.Unlock()
	l := v.ledger
	l.Ended, l.Fills, l.Stopped = slices.Clone(l.Ended), slices.Clone(l.Fills), slices.Clone(l.Stopped)
	l.Codes = slices.Clone(l.Codes)
	return l
}

func (v *Vault) note(change func(*Ledger)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	change(&v.ledger)
}

// Credential returns the account, with a seed and a tenant only if a step takes them.
func (v *Vault) Credential(context.Context) (secret.Credential, error) {
	v.note(func(l *Ledger) { l.Reads++ })
	c := secret.Credential{Username: secret.New(v.run.Username), Password: secret.New(v.run.Password)}
	if v.run.Flow.takes(Code, PasswordThenCode, CodeThenPassword) {
		c.HasCode, c.Seed = true, secret.New(v.run.Seed)
	}
	if v.run.Flow.takes(Tenant) {
		c.Fields = map[string]secret.Value{"organisation": secret.New(v.run.Tenant)}
	}
	if v.run.Flow.takes(SecurityNumber, Word, ChosenOfWord) {
		c.Fields = map[string]secret.Value{"security number": secret.New(securityNumber), "memorable word": secret.New(memorableWord)}
	}
	return c, nil
}

// Code returns the code of the current period.
func (v *Vault) Code(_ context.Context, ahead time.Duration) (secret.Code, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	now := time.Now()
	if v.firstCode == "" {
		left := map[CodeFlaw]time.Duration{0: codePeriod, Expiring: time.Second, AlreadyUsed: 7 * time.Second}[v.run.Flow.FirstCode]
		v.skew = now.Truncate(codePeriod).Add(codePeriod - left).Sub(now)
	}
	at := now.Add(v.skew + ahead)
	value, err := totp.GenerateCode(v.run.Seed, at)
	if v.firstCode == "" {
		v.firstCode = value
		v.claimed[value] = v.run.Flow.FirstCode == AlreadyUsed
	}
	return secret.Code{Value: secret.New(value), Expires: at.Truncate(codePeriod).Add(codePeriod - v.skew - ahead)}, err
}

// validCode is the site's check of a code.
func (v *Vault) validCode(value string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.run.Flow.FirstCode != 0 && value == v.firstCode {
		return false
	}
	valid, _ := totp.ValidateCustom(value, v.run.Seed, time.Now().Add(v.skew+v.run.Flow.ClockAhead), totp.ValidateOpts{Period: 30, Skew: 1, Digits: 6})
	return valid
}

// Begin lets one attempt run at a time.
func (v *Vault) Begin(ctx context.Context) (func(secret.Attempt), error) {
	select {
	case v.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if v.Ledger().Held {
		<-v.turn
		return nil, ErrHeld
	}
	v.note(func(l *Ledger) { l.Begun++ })
	release := sync.OnceFunc(func() { <-v.turn })
	return func(attempt secret.Attempt) {
		v.note(func(l *Ledger) {
			l.Ended = append(l.Ended, attempt)
			l.Held = l.Held || attempt == secret.AttemptRejected
		})
		release()
	}, nil
}

// BeginCode records what becomes of a code.
func (v *Vault) BeginCode(context.Context) (func(secret.Attempt), error) {
	if v.Ledger().Held {
		return nil, ErrHeld
	}
	return func(attempt secret.Attempt) { v.note(func(l *Ledger) { l.Codes = append(l.Codes, attempt) }) }, nil
}

// HasWorked says what the flow does.
func (v *Vault) HasWorked() bool { return v.run.Flow.HasWorked }

// ClaimCode reports whether the code is unused, and marks it used.
func (v *Vault) ClaimCode(code secret.Code) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	used := v.claimed[code.Value.Reveal()]
	v.claimed[code.Value.Reveal()] = true
	return !used
}

// Hold makes Begin fail from now on.
func (v *Vault) Hold(string) { v.note(func(l *Ledger) { l.Held = true }) }

// Fill records a fill.
func (v *Vault) Fill(label scrub.Label, to origin.Origin) error {
	v.note(func(l *Ledger) { l.Fills = append(l.Fills, Fill{label, to}) })
	return nil
}

// Stopped records a request that the guard stopped.
func (v *Vault) Stopped(to scrub.Text) {
	v.note(func(l *Ledger) { l.Stopped = append(l.Stopped, to.String()) })
}

// Ticked records a box that the login ticked.
func (v *Vault) Ticked(box scrub.Text, _ origin.Origin) error {
	v.note(func(l *Ledger) { l.Ticked = append(l.Ticked, box.String()) })
	return nil
}
