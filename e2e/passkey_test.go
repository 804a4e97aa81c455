package e2e

import (
	"strings"
	"testing"

	"keyusher/testpages/apps"
)

func TestPasskey(t *testing.T)               { enrolAndLogIn(t, false, 1) }
func TestPasskeyAsSecondFactor(t *testing.T) { enrolAndLogIn(t, true, 3) }

// WebAuthn refuses a host that is an IP address.
func TestNoPasskeyIsOfferedWhereNoneCanWork(t *testing.T) {
	t.Parallel()
	site := plainShop(t)
	site.URL = strings.Replace(site.URL, "localhost", "127.0.0.1", 1)
	w := site.attend(t, "/")
	w.expect("ok", "login", "shop")
	owner := openConsole(w)
	owner.sees("#sessions", "logged in")
	owner.takeOver("#sessions", site.URL)
	if evaluate[bool](owner, `document.querySelector("#enrol").checkVisibility()`) {
		t.Error("a passkey is offered")
	}
}

func enrolAndLogIn(t *testing.T, secondFactor bool, passwords int32) {
	t.Parallel()
	started, user := apps.StartPasskeyShop(t, secondFactor)
	site := &shop{started}
	w := site.attend(t, "/")
	agentHasNone := func(keys, logins int) {
		t.Helper()
		w.expect("ok", "click", "Check devices")
		w.expect("ok", "wait", "--text", "No key for get No key for create", "--timeout", "60s")
		w.expect("ok", "reload")
		if gotKeys, gotLogins, faults := user.Seen(); gotKeys != keys || gotLogins != logins || faults != nil {
			t.Fatalf("the site has %d passkeys and %d logins by one, want %d and %d; faults: %v", gotKeys, gotLogins, keys, logins, faults)
		}
	}
	w.expect("ok", "login", "shop")
	owner := openConsole(w)
	enrol := func() {
		owner.takeOver("#sessions", site.URL)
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
