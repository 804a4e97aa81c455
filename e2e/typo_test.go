package e2e

import (
	"strings"
	"testing"

	"keyusher/testpages/rig"
)

func TestMistypedCode(t *testing.T) {
	t.Parallel()
	site := textingShop(t)
	w := site.attend(t, "/")
	w.expect("needs_human", "login", "shop")
	typo := w.ownerCommand("code")
	typo.Stdin = strings.NewReader("7305194820")
	printed, _ := typo.Output() // it ends as the login does
	rig.Extract(t, `(outcome: needs_human)`, string(printed))
	rig.Extract(t, `(outcome: logged_in)`, w.asOwner(site.Answer, "code"))
	w.loggedIn()
	site.gotPasswords(t, 1)
}
