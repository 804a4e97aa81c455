package apps

import (
	_ "embed"
	"encoding/json"
	"path/filepath"

	"keyusher/testpages/rig"
)

//go:embed allauth.py
var allauthSite string

// StartAllauth starts a Django site whose logins are django-allauth's, and which
// mails its codes from allauth@example.test. It asks for one after each password,
// and also offers a login by code alone. The usernames must be email addresses.
func StartAllauth(t rig.T, mail *Dovecot, accounts ...Account) App {
	t.Helper()
	dir, address := t.TempDir(), rig.FreeAddress()
	rig.WriteFile(t, filepath.Join(dir, "mailsite.py"), allauthSite)
	users, err := json.Marshal(accounts)
	rig.Check(t, err)
	cmd := rig.Program(t, dir, "django-admin", "runserver", "--noreload", "--skip-checks", "--pythonpath", dir, "--settings", "mailsite", address)
	cmd.Env = append(cmd.Env, "ACCOUNTS="+string(users), "IMAP_ADDRESS="+mail.Config.Address, "IMAP_CA="+mail.Config.CAFile,
		"IMAP_USER="+mail.Config.Username, "IMAP_PASSWORD="+mail.Password, "PYTHONDONTWRITEBYTECODE=1")
	rig.StartSite(t, cmd, "http://"+address+"/prepare")
	return App{URL: "http://" + address + "/", Account: accounts[0], Flags: []string{"--mail-from", "allauth@example.test"}, Inside: "Rota for March"}
}
