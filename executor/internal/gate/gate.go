// Package gate is every way by which a secret enters a browser, and the state
// that permits it. Others tell a Gate of events, and ask it to put a secret
// somewhere. None can set or clear its state, and none gets a secret back.
//
// permit.go decides, and the other files each carry out one way in. guard.go
// watches what then leaves the browser, and learn.go keeps the scrubber informed.
package gate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"keyusher/executor/internal/chrome"
	"keyusher/login"
	"keyusher/origin"
	"keyusher/sandbox"
	"keyusher/scrub"
	"keyusher/secret"
)

// Recorder writes the audit trail of one session.
type Recorder interface {
	// Fill is called before a secret goes into a page. An error stops the fill.
	Fill(label scrub.Label, to origin.Origin) error
	// Stopped is called for each request that the guard stops.
	Stopped(to scrub.Text)
	// Ticked is called for a box that a form requires, such as one that accepts terms. An error stops the form.
	Ticked(box scrub.Text, at origin.Origin) error
}

// Egress is the browser's proxy, which sees the connections that no request shows.
type Egress interface {
	SendOnce(on bool)
	Restrict(keep func(sandbox.Connection) bool)
}

// Config is the approved job that a Gate serves.
type Config struct {
	URL      string
	Approved origin.Set // the URL's own origin first
	Secrets  secret.Source
	Attempts secret.Attempts
	Recorder Recorder
	Memory   secret.Memory // nil keeps nothing
	Mail     Mail          // nil leaves codes and links to a person
	Keeper   secret.Keeper // nil refuses to keep or generate
	Grants   secret.Grants
	Egress   Egress
	// OffClock runs a wait that is not the site's doing.
	OffClock func(wait func())
	// End ends the session.
	End func(cause error)
}

// Gate stands between one job's secrets and one browser.
type Gate struct {
	job      Config
	browser  *chrome.Browser
	scrubber *scrub.Scrubber
	// trusted adds to the approved origins those of their site that a login went
	// through. The scrubber reads it from any goroutine.
	trusted   atomic.Pointer[origin.Set]
	recording sync.Mutex // keeps the guard's audit records in order
	guessed   sync.Once

	// Guarded by the browser's lock, since its events read or change them.
	permit        permit
	guard         guard
	providers     providers
	authenticator authenticator
	bearers       []secret.Value // Authorization headers that the scrubber has yet to learn
	personsCode   secret.Value   // for the next code field
	hasWorked     bool           // the password, as the ledger said at the last form
	mail          login.Mail

	// The rest belongs to whoever holds the session's turn.
	credential    *secret.Credential
	code          secret.Code
	codeWasMailed bool
	endAttempt    func(secret.Attempt)
	endCode       func(secret.Attempt)
	codeOut       bool // the code of that attempt counts as sent
	before        beforeSubmit
	heard         heard
	memory        memory
	generated     map[string]secret.Kept // by name
	typing        string                 // a person's, since the focus last moved
	// typingSecret says that some of it went into a field that may ask for a secret.
	typingSecret bool
}

// New puts a browser that was never used under a gate.
func New(browser *chrome.Browser, job Config) *Gate {
	job.Keeper = cmp.Or[secret.Keeper](job.Keeper, noKeeper{})
	g := &Gate{job: job, browser: browser, generated: map[string]secret.Kept{}}
	g.permit = permit{approved: job.Approved, barred: documents{}, filled: documents{}}
	g.guard.logins, g.guard.blindTo = map[[sha256.Size]byte]bool{}, documents{}
	if job.Mail != nil {
		g.mail = login.Mail{Named: true, Texted: job.Mail.Texted()}
	}
	g.trusted.Store(&job.Approved)
	g.scrubber = scrub.New(g.Trusts)
	browser.Govern(policy{g})
	return g
}

// Scrubber knows every secret that has come near the browser.
func (g *Gate) Scrubber() *scrub.Scrubber { return g.scrubber }

// Trusts reports whether an origin is approved, or has been part of a login.
func (g *Gate) Trusts(o origin.Origin) bool { return g.trusted.Load().Has(o) }

func (g *Gate) trust(o origin.Origin) {
	if !g.Trusts(o) {
		g.trusted.Store(new(append(slices.Clone(*g.trusted.Load()), o)))
	}
}

// FirstParty reports whether a page may send the password to an address.
func (g *Gate) FirstParty(address string) bool { return g.job.Approved.HasSite(origin.Of(address)) }

// Standing is a copy of the gate's state, for the login's decision.
func (g *Gate) Standing() login.Standing {
	return chrome.Locked(g.browser, func() login.Standing {
		p := &g.permit
		standing := login.Standing{
			Approved: p.approved, Trusted: *g.trusted.Load(), FilledAt: p.filledAt,
			AgentMoved: p.agentMoved, AgentChosePage: p.agentChosePage, AgentTyped: p.barred.anyLive(),
			PersonIsDone: p.personIsDone, PersonGaveCode: g.HasPersonsCode(),
			Providers: slices.Concat(g.providers.asked, g.providers.closed), ReturnTo: g.providers.returnTo,
			ProviderError: g.providers.failure, PasswordHasWorked: g.hasWorked, Remembers: g.job.Memory != nil,
			PasskeyOffered: g.authenticator.via != nil, PasskeyUsed: g.authenticator.used,
			StoppedTo: g.guard.stoppedTo, Looped: g.guard.looped, Mail: g.mail,
		}
		if g.guard.challenge != nil {
			standing.Challenger = new(origin.Of(g.guard.challenge.Request.URL))
		}
		return standing
	})
}

// Vault says which secrets the entry has.
func (g *Gate) Vault(ctx context.Context) (login.Vault, error) {
	c, err := g.secrets(ctx)
	if err != nil {
		return login.Vault{}, err
	}
	has := login.Vault{Username: !c.Username.Empty(), Password: !c.Password.Empty(), Code: c.HasCode}
	for _, name := range slices.Sorted(maps.Keys(c.Fields)) {
		if standsForBlank(c.Fields[name]) {
			has.Blank = append(has.Blank, name)
		} else {
			has.Fields = append(has.Fields, name)
		}
	}
	if c.Passkey != nil {
		has.PasskeyFor = c.Passkey.RelyingParty
	}
	return has, nil
}

// secrets fetches the credential when it is first needed, and teaches it to the
// scrubber before any of it can reach a page.
func (g *Gate) secrets(ctx context.Context) (*secret.Credential, error) {
	if g.credential != nil {
		return g.credential, nil
	}
	c, err := g.job.Secrets.Credential(ctx)
	if err == nil {
		err = g.hideEarlier(ctx)
	}
	if err != nil {
		return nil, err
	}
	g.scrubber.Add(scrub.Password, c.Password)
	g.scrubber.Add(scrub.Username, c.Username)
	g.scrubber.Add(scrub.Seed, c.Seed)
	for _, value := range c.Fields {
		g.scrubber.Add(scrub.Field, value)
	}
	g.credential = &c
	return g.credential, g.recheckHeard()
}
