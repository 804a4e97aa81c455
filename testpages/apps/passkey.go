package apps

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"keyusher/testpages/rig"
)

// KeyHolder is the shop's one user, as a relying party keeps it.
type KeyHolder struct {
	mu       sync.Mutex
	keys     []webauthn.Credential
	ceremony webauthn.SessionData
	logins   int
	faults   error
}

func (*KeyHolder) WebAuthnID() []byte                           { return []byte("customer-1") }
func (*KeyHolder) WebAuthnName() string                         { return "customer" }
func (*KeyHolder) WebAuthnDisplayName() string                  { return "Customer" }
func (k *KeyHolder) WebAuthnCredentials() []webauthn.Credential { return k.keys }

// Seen returns how many passkeys and logins by one the shop has, and what it found wrong with any.
func (k *KeyHolder) Seen() (keys, logins int, faults error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return len(k.keys), k.logins, k.faults
}

// ceremonyScript says on the page how a ceremony went.
const ceremonyScript = `<script>async function ceremony(verb, parse) {
	const options = await (await fetch("/begin/" + verb, {method: "POST"})).json();
	try {
		const made = await navigator.credentials[verb]({publicKey: PublicKeyCredential[parse](options.publicKey), signal: AbortSignal.timeout(window.patience ?? 60000)});
		if ((await fetch("/finish/" + verb, {method: "POST", body: JSON.stringify(made)})).ok) location = "/";
	} catch { document.querySelector("p").append(" No key for " + verb) }
}
const create = () => ceremony("create", "parseCreationOptionsFromJSON"), get = () => ceremony("get", "parseRequestOptionsFromJSON");
</script>`

// StartPasskeyShop takes a passkey in place of the password, or asks for it afterwards.
func StartPasskeyShop(t rig.T, secondFactor bool) (*Shop, *KeyHolder) {
	s, user := StartShop(t), &KeyHolder{}
	party, err := webauthn.New(&webauthn.Config{RPID: "localhost", RPDisplayName: "Harbour Supplies", RPOrigins: []string{s.URL}})
	rig.Check(t, err)
	offer := ceremonyScript + `<button type=button style="top: 570px" onclick="get()">Sign in with a passkey</button>`
	if secondFactor {
		offer = ""
	}
	s.ServeLogin(offer, ceremonyScript+`<button onclick="create()">Add a passkey</button>
		<button style="top: 570px" onclick="window.patience = 1500; get().then(create)">Check devices</button>`,
		func(w http.ResponseWriter, r *http.Request) {
			user.mu.Lock()
			defer user.mu.Unlock()
			if secondFactor && len(user.keys) > 0 {
				Show(w, ceremonyScript+`<p>Touch your security key.</p><script>get()</script>`)
				return
			}
			s.Admit(w, r)
		})
	s.HandleFunc("POST /{step}/{verb}", func(w http.ResponseWriter, r *http.Request) {
		user.mu.Lock()
		defer user.mu.Unlock()
		var ceremony *webauthn.SessionData
		var key *webauthn.Credential
		var err error
		switch r.URL.Path {
		case "/begin/create":
			var options *protocol.CredentialCreation
			options, ceremony, err = party.BeginRegistration(user, webauthn.WithResidentKeyRequirement(protocol.ResidentKeyRequirementRequired))
			_ = json.NewEncoder(w).Encode(options)
		case "/begin/get":
			var options *protocol.CredentialAssertion
			options, ceremony, err = party.BeginDiscoverableLogin(webauthn.WithUserVerification(protocol.VerificationRequired))
			_ = json.NewEncoder(w).Encode(options)
		case "/finish/create":
			if key, err = party.FinishRegistration(user, user.ceremony, r); err == nil {
				user.keys = append(user.keys, *key)
			}
		case "/finish/get":
			if key, err = party.FinishDiscoverableLogin(func(_, _ []byte) (webauthn.User, error) { return user, nil }, user.ceremony, r); err == nil {
				if key.Authenticator.CloneWarning {
					err = errors.New("the passkey's counter did not rise")
				}
				user.keys[0] = *key
				user.logins++
				http.SetCookie(w, &http.Cookie{Name: "session", Value: s.Session, Path: "/", HttpOnly: true})
			}
		}
		if err != nil {
			user.faults = errors.Join(user.faults, fmt.Errorf("%s: %w", r.URL.Path, err))
			w.WriteHeader(http.StatusBadRequest)
		} else if ceremony != nil {
			user.ceremony = *ceremony
		}
	})
	return s, user
}
