package gate

import (
	"context"
	"encoding/base64"
	"slices"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/webauthn"

	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

const passkeyLabel scrub.Label = "passkey"

// ErrNoPasskey ends an enrolment in which the site made none.
var ErrNoPasskey = fault.New("not_waiting", "the enrolment ended before the site made a passkey", "start it again, then add a passkey in the site's settings")

// authenticator is Chrome's virtual one. It exists only while a login may need
// the vault's passkey, or while the owner enrols one.
type authenticator struct {
	via  *chrome.Endpoint
	used bool
	made *webauthn.Credential
}

func (g policy) PasskeyUsed() {
	g.authenticator.used = true
	g.browser.Changes++
}

func (g policy) PasskeyMade(made *webauthn.Credential) { g.authenticator.made = made }

func (g *Gate) addAuthenticator(ctx context.Context, via *chrome.Endpoint) (webauthn.AuthenticatorID, error) {
	g.browser.Update(func() {
		g.dropAuthenticator()
		g.authenticator = authenticator{via: via}
	})
	chrome.Send(via, webauthn.Enable, webauthn.EnableParams{})
	added, err := chrome.Call(ctx, via, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{
		Options: &webauthn.VirtualAuthenticatorOptions{
			Protocol: "ctap2", Transport: "internal",
			HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
		},
	})
	return added.AuthenticatorID, err
}

// dropAuthenticator takes the passkey out of the browser. The caller holds the lock.
func (g *Gate) dropAuthenticator() {
	if g.authenticator.via != nil {
		chrome.Send(g.authenticator.via, webauthn.Disable, cdp.Empty{})
		g.authenticator.via = nil
	}
}

// WithdrawUsedPasskey takes the passkey out once the site has its answer, so
// that nothing that follows can make a new one.
func (g *Gate) WithdrawUsedPasskey() {
	g.browser.Update(func() {
		if g.authenticator.used {
			g.dropAuthenticator()
		}
	})
}

// OfferPasskey puts the vault's passkey into a tab of its relying party, where
// the page may ask for it as a first or a second factor.
func (g *Gate) OfferPasskey(ctx context.Context, snap *chrome.Snapshot) error {
	c, err := g.secrets(ctx)
	if err != nil || c.Passkey == nil {
		return err
	}
	key, via := c.Passkey, snap.Tab.Via
	r := request{label: passkeyLabel, value: key.PrivateKey, to: snap.Top().Origin, doc: snap.Top()}
	if !r.to.Within(key.RelyingParty) || g.allows(r) != nil || chrome.Locked(g.browser, func() bool { return g.authenticator.via == via }) {
		return nil
	}
	encoded, err := g.release(r)
	if err != nil {
		return err
	}
	private, _ := base64.StdEncoding.DecodeString(encoded) // Chrome refuses a damaged key
	id, err := g.addAuthenticator(ctx, via)
	if err != nil {
		return err
	}
	_, err = chrome.Call(ctx, via, cdp.Command[addedKey, cdp.Empty]{Method: webauthn.AddCredential.Method}, addedKey{id, storedKey{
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

// lastSignCount keeps the counter rising, as sites demand, though none is stored.
var lastSignCount atomic.Int64

func nextSignCount() int64 {
	const epoch = 1_700_000_000 // leaves a 31-bit count of seconds decades of room
	lastSignCount.Store(max(lastSignCount.Load(), time.Now().Unix()-epoch))
	return lastSignCount.Add(2)
}

// BeginEnrolment lets the site in the current tab create a passkey, while a person has the session.
func (g *Gate) BeginEnrolment(ctx context.Context) error {
	_, err := g.addAuthenticator(ctx, chrome.Locked(g.browser, g.browser.Current).Via)
	return err
}

// AwaitEnrolment returns the new passkey, for the vault. No copy stays in the browser.
func (g *Gate) AwaitEnrolment(ctx context.Context) (secret.Passkey, error) {
	defer g.browser.Update(g.dropAuthenticator)
	var made *webauthn.Credential
	g.browser.Until(ctx, chrome.Forever, func() bool {
		made = g.authenticator.made
		return made != nil || g.authenticator.via == nil
	})
	if made == nil {
		return secret.Passkey{}, ErrNoPasskey
	}
	// Chrome reports the passkey before the page has it.
	g.browser.Until(ctx, time.Second, func() bool { return g.authenticator.via == nil })
	if !slices.ContainsFunc(*g.trusted.Load(), func(o origin.Origin) bool { return o.Within(made.RpID) }) {
		return secret.Passkey{}, fault.New("refused", "the passkey is for a site that the entry does not approve, so it was not kept",
			"remove it in that site's settings, or approve the site with --origin and enrol again")
	}
	return secret.Passkey{
		RelyingParty: made.RpID, ID: made.CredentialID, UserHandle: made.UserHandle,
		PrivateKey: secret.New(base64.StdEncoding.EncodeToString(made.PrivateKey)),
	}, nil
}
