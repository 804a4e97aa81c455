package e2e

import (
	"encoding/json"
	"net/http"
	"sync"
	"testing"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"
)

// keyHolder is the shop's one user, as a relying party keeps it.
type keyHolder struct {
	mu       sync.Mutex
	keys     []webauthn.Credential
	ceremony webauthn.SessionData
	logins   int
}

func (*keyHolder) WebAuthnID() []byte                           { return []byte("customer-1") }
func (*keyHolder) WebAuthnName() string                         { return "customer" }
func (*keyHolder) WebAuthnDisplayName() string                  { return "Customer" }
func (k *keyHolder) WebAuthnCredentials() []webauthn.Credential { return k.keys }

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

// passkeyShop takes a passkey in place of the password, or asks for it afterwards.
func passkeyShop(t *testing.T, secondFactor bool) (*shop, *keyHolder) {
	s, user := newShop(t), &keyHolder{}
	party, err := webauthn.New(&webauthn.Config{RPID: "localhost", RPDisplayName: "Harbour Supplies", RPOrigins: []string{s.url}})
	if err != nil {
		t.Fatal(err)
	}
	offer := ceremonyScript + `<button type=button style="top: 570px" onclick="get()">Sign in with a passkey</button>`
	if secondFactor {
		offer = ""
	}
	s.serveLogin(offer, ceremonyScript+`<button onclick="create()">Add a passkey</button>
		<button style="top: 570px" onclick="window.patience = 1500; get().then(create)">Check devices</button>`,
		func(w http.ResponseWriter, r *http.Request) {
			user.mu.Lock()
			defer user.mu.Unlock()
			if secondFactor && len(user.keys) > 0 {
				show(w, ceremonyScript+`<p>Touch your security key.</p><script>get()</script>`)
				return
			}
			s.admit(w, r)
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
					t.Error("the passkey's counter did not rise")
				}
				user.keys[0] = *key
				user.logins++
				http.SetCookie(w, &http.Cookie{Name: "session", Value: s.session, Path: "/", HttpOnly: true})
			}
		}
		if err != nil {
			t.Errorf("%s: %v", r.URL.Path, err)
			w.WriteHeader(http.StatusBadRequest)
		} else if ceremony != nil {
			user.ceremony = *ceremony
		}
	})
	return s, user
}

func TestPasskey(t *testing.T)               { enrolAndLogIn(t, false, 1) }
func TestPasskeyAsSecondFactor(t *testing.T) { enrolAndLogIn(t, true, 3) }

func enrolAndLogIn(t *testing.T, secondFactor bool, passwords int32) {
	t.Parallel()
	site, user := passkeyShop(t, secondFactor)
	w := site.attend(t, "/")
	agentHasNone := func(keys, logins int) {
		t.Helper()
		w.expect("ok", "click", "Check devices")
		w.expect("ok", "wait", "--text", "No key for get No key for create", "--timeout", "60s")
		w.expect("ok", "reload")
		user.mu.Lock()
		defer user.mu.Unlock()
		if len(user.keys) != keys || user.logins != logins {
			t.Fatalf("the site has %d passkeys and %d logins by one, want %d and %d", len(user.keys), user.logins, keys, logins)
		}
	}
	w.expect("ok", "login", "shop")
	owner := openConsole(w)
	enrol := func() {
		owner.takeOver("#sessions", site.url)
		owner.press("#seat", "Enrol a passkey")
		owner.sees("#seat-advice", "Now add a passkey")
	}
	handBack := func() {
		owner.press("#seat", "Hand back")
		w.expect("ok", "wait", "--timeout", "60s")
	}

	// An enrolment that is given up leaves the agent no authenticator.
	enrol()
	handBack()
	agentHasNone(0, 0)

	enrol()
	owner.click(buttonSpot)
	owner.sees("#seat-advice", "The passkey is in the vault")
	handBack()
	agentHasNone(1, 0)

	for login := 1; login <= 2; login++ {
		w.expect("ok", "close")
		w.expect("ok", "login", "shop")
		agentHasNone(1, login)
	}
	site.gotPasswords(t, passwords)
}
