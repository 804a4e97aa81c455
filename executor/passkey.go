package executor

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/webauthn"

	"keyusher/fault"
	"keyusher/formdetect"
	"keyusher/origin"
	"keyusher/scrub"
)

// authenticator is Chrome's virtual one. It exists only while a login may need
// the vault's passkey, or while the owner enrols one.
type authenticator struct {
	via      *endpoint
	asserted bool
	created  *webauthn.Credential
}

func (s *Session) addAuthenticator(ctx context.Context, via *endpoint) (webauthn.AuthenticatorID, error) {
	s.dropAuthenticator()
	s.update(func() { s.keys = authenticator{via: via} })
	send(via, webauthn.Enable, webauthn.EnableParams{})
	added, err := call(ctx, via, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{
		Options: &webauthn.VirtualAuthenticatorOptions{
			Protocol: "ctap2", Transport: "internal",
			HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
		},
	})
	return added.AuthenticatorID, err
}

func (s *Session) dropAuthenticator() { s.update(s.disableAuthenticator) }

func (s *Session) disableAuthenticator() {
	if s.keys.via != nil {
		send(s.keys.via, webauthn.Disable, cdp.Empty{})
		s.keys.via = nil
	}
}

func (s *Session) passkeyAsserted() {
	s.keys.asserted = true
	s.changes++
}

func (s *Session) passkeyCreated(_ *attachment, e *webauthn.EventCredentialAdded) {
	s.keys.created = e.Credential
}

func (l *login) passkeyUsed() bool { return locked(l.browser, func() bool { return l.keys.asserted }) }

// lastSignCount keeps the counter rising, as sites demand, though none is stored.
var lastSignCount atomic.Int64

func nextSignCount() int64 {
	const epoch = 1_700_000_000 // leaves a 31-bit count of seconds decades of room
	lastSignCount.Store(max(lastSignCount.Load(), time.Now().Unix()-epoch))
	return lastSignCount.Add(2)
}

// passkeyFor returns the vault's passkey if the page is its relying party's.
func (l *login) passkeyFor(r *reading) *Passkey {
	at := r.top().origin
	if l.credential == nil || l.credential.Passkey == nil || !l.mayFill(at) {
		return nil
	}
	if !l.credential.Passkey.serves(at) {
		return nil
	}
	return l.credential.Passkey
}

func (p Passkey) serves(o origin.Origin) bool {
	return o.Host() == p.RelyingParty || strings.HasSuffix(o.Host(), "."+p.RelyingParty)
}

// offerPasskey puts the passkey into the tab, where the page may ask for it as
// a first or a second factor.
func (l *login) offerPasskey(ctx context.Context, r *reading) error {
	key := l.passkeyFor(r)
	if key == nil || locked(l.browser, func() bool { return l.keys.via == r.tab.via }) {
		return nil
	}
	encoded, err := l.release(passkeyLabel, key.PrivateKey, r.top().origin)
	if err != nil {
		return err
	}
	l.noteFill(r.top().origin)
	private, _ := base64.StdEncoding.DecodeString(encoded) // Chrome refuses a damaged key
	id, err := l.addAuthenticator(ctx, r.tab.via)
	if err != nil {
		return err
	}
	_, err = call(ctx, r.tab.via, cdp.Command[addedKey, cdp.Empty]{Method: webauthn.AddCredential.Method}, addedKey{id, storedKey{
		ID: key.ID, RelyingParty: key.RelyingParty, PrivateKey: private, UserHandle: key.UserHandle,
		Resident: len(key.UserHandle) > 0, SignCount: nextSignCount(),
	}})
	return err
}

// addedKey stands in for cdproto's parameters, which always send an optional
// member about CMTG keys that makes Chrome refuse the passkey.
type addedKey struct {
	Authenticator webauthn.AuthenticatorID `json:"authenticatorId"`
	Key           storedKey                `json:"credential"`
}

type storedKey struct {
	ID           []byte `json:"credentialId"`
	RelyingParty string `json:"rpId"`
	PrivateKey   []byte `json:"privateKey"`
	UserHandle   []byte `json:"userHandle,omitempty"`
	Resident     bool   `json:"isResidentCredential"`
	SignCount    int64  `json:"signCount"`
}

const passkeyLabel scrub.Label = "passkey"

// passkeyStep applies to a page that offers to sign in with the vault's passkey.
func (l *login) passkeyStep(ctx context.Context, r *reading) (move, bool) {
	if l.passkeyUsed() {
		// The site has its answer. Nothing that follows may make a new passkey.
		l.dropAuthenticator()
		if r.form != nil && l.last != nil && l.last.doc == r.top() && !l.passwordSent {
			return l.once("password after all", quietPeriod, func(context.Context) error { return nil })
		}
		return l.keyIsAsked(ctx, r)
	}
	control := r.signs.UsePasskey
	if control == nil || !l.mayFill(r.top().origin) {
		return l.keyIsAsked(ctx, r)
	}
	if _, err := l.secrets(ctx); err != nil || l.passkeyFor(r) == nil {
		return move{}, false
	}
	m, untried := l.clickOnce(r, control, atOnce)
	if !untried {
		return l.once("passkey unasked", quietPeriod, func(context.Context) error { return nil })
	}
	click := m.act
	m.act = func(ctx context.Context) error {
		if err := l.offerPasskey(ctx, r); err != nil {
			return err
		}
		form := &formdetect.Form{Fields: []formdetect.Field{{Node: control}}}
		if r.form != nil && !l.passwordSent {
			// A passkey that the site cannot discover is looked up by the username.
			if name := r.form.Field(formdetect.RoleUsername); name != nil && !l.credential.Username.Empty() {
				if err := l.fill(ctx, r, entry{name, scrub.Username, l.credential.Username}); err != nil {
					return err
				}
			}
		}
		sub := l.newSubmission(r, form, nil)
		if err := click(ctx); err != nil {
			return err
		}
		sub.sent = locked(l.browser, func() *traffic { return l.traffic })
		l.last = sub
		return nil
	}
	return m, true
}

// keyIsAsked gives a page that says "touch your key" the time to get its answer
// from the authenticator, before a person is called.
func (l *login) keyIsAsked(ctx context.Context, r *reading) (move, bool) {
	if r.form != nil || r.codeForm != nil || !locked(l.browser, func() bool { return l.keys.via != nil || l.keys.asserted }) {
		return move{}, false
	}
	m, applies := l.waitsForPerson(ctx, r)
	m.after = quietPeriod
	return m, applies && m.verdict.Obstacle == Push && r.signs.Skip == nil
}

// EnrolPasskey lets the site create one passkey, while the person drives it
// there, and returns the passkey for the vault. It calls ready once the site may
// ask. No copy stays in the browser.
func (t *Takeover) EnrolPasskey(ctx context.Context, ready func()) (Passkey, error) {
	s := t.s
	// In turn, so that no authenticator is added after Release has taken it away.
	if _, err := inTurn(ctx, s, func(ctx context.Context) (webauthn.AuthenticatorID, error) {
		if t.released {
			return "", errNoPasskey
		}
		return s.addAuthenticator(ctx, locked(s.browser, s.current).via)
	}); err != nil {
		return Passkey{}, err
	}
	defer s.dropAuthenticator()
	ready()
	var created *webauthn.Credential
	s.until(ctx, forever, func() bool {
		created = s.keys.created
		return created != nil || s.keys.via == nil
	})
	if created == nil {
		return Passkey{}, errNoPasskey
	}
	// Chrome reports the passkey before the page has it.
	s.until(ctx, soon, func() bool { return s.keys.via == nil })
	made := Passkey{created.RpID, created.CredentialID, created.UserHandle, scrub.NewSecret(base64.StdEncoding.EncodeToString(created.PrivateKey))}
	if !slices.ContainsFunc(*s.trusted.Load(), made.serves) {
		return Passkey{}, fault.New("refused", "the passkey is for a site that the entry does not approve, so it was not kept",
			"remove it in that site's settings, or approve the site with --origin and enrol again")
	}
	return made, nil
}

var errNoPasskey = fault.New("not_waiting", "the enrolment ended before the site made a passkey", "start it again, then add a passkey in the site's settings")
