package backend_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyusher/internal/backend"
)

func openCommand(t *testing.T, cfg backend.CommandConfig) *backend.Registry {
	return open(t, backend.Config{Command: map[string]backend.CommandConfig{"cli": cfg}})
}

func TestRealPass(t *testing.T) {
	// The agent's socket needs a short path.
	dir := must(os.MkdirTemp("/tmp", "pass"))
	t.Setenv("GNUPGHOME", dir)
	t.Setenv("PASSWORD_STORE_DIR", filepath.Join(dir, "store"))
	t.Cleanup(func() { _, _ = exec.Command("gpgconf", "--kill", "gpg-agent").Run(), os.RemoveAll(dir) })
	run(t, "", "gpg", "--batch", "--passphrase", "", "--quick-generate-key", "test@example.com", "future-default")
	run(t, "", "pass", "init", "test@example.com")
	run(t, password+"\nLogin: mina\nurl: https://example.com\notpauth://totp/x?secret="+seed+"\nfields.company: northwind\n", "pass", "insert", "-m", "web/crm")
	run(t, " a: b \n", "pass", "insert", "-m", "web/$(odd); name")
	run(t, "otpauth://totp/x?secret="+seed+"\n", "pass", "insert", "-m", "web/only-otp")

	cfg := backend.CommandConfig{Run: []string{"pass", "show", "{path}"}, Format: "pass", Env: []string{"GNUPGHOME", "PASSWORD_STORE_DIR"}, Timeout: backend.Timeout(time.Minute)}
	registry := openCommand(t, cfg)
	for ref, want := range map[string]string{
		"cli:web/crm": everything, "cli:web/$(odd); name": "a: b", "cli:web/only-otp": "!secret_malformed",
		"cli:web/none": "!secret_missing", "cli:web": "!secret_missing", "cli:web/crm#totp=crm": "!bad_secret_ref",
	} {
		expectFetch(t, registry, ref, want)
	}
	if err := os.RemoveAll(filepath.Join(dir, "private-keys-v1.d")); err != nil {
		t.Fatal(err)
	}
	expectFetch(t, registry, "cli:web/crm", "!backend_sealed")
}

// The items follow the published shapes. Neither program is run.
func TestItemFormats(t *testing.T) {
	fill := strings.NewReplacer("PW", password, "SEED", seed)
	bitwarden := `{"id": "7ac9cae8", "name": "CRM", "login": {"username": "mina", "password": "PW", "totp": "SEED"}, "fields": [
		{"name": "company", "value": "northwind", "type": 1}, {"name": "stay", "value": "true", "type": 2}, {"name": "link", "value": null, "type": 3}]}`
	for _, c := range []struct{ format, output, path, want string }{
		{"", `{"username": "mina", "password": "PW", "totp": "SEED", "fields": {"company": "northwind"}}`, "a", everything},
		{"", `PW`, "a", "!secret_malformed"},
		{"bitwarden", bitwarden, "7ac9cae8", everything},
		{"bitwarden", bitwarden, "CRM", everything},
		{"bitwarden", bitwarden, "C", "!secret_missing"},
		{"bitwarden", `{"name": "note", "login": null}`, "note", "!secret_malformed"},
		{"1password", `{"fields": [
			{"type": "STRING", "purpose": "USERNAME", "label": "E-Mail", "value": "mina"},
			{"type": "CONCEALED", "label": "password", "value": "an old one"},
			{"type": "CONCEALED", "purpose": "PASSWORD", "label": "Kennwort", "value": "PW"},
			{"type": "STRING", "purpose": "NOTES", "label": "notesPlain"},
			{"type": "OTP", "label": "code", "value": "otpauth://totp/x?secret=SEED", "totp": "123456"},
			{"type": "STRING", "label": "fields.company", "value": "northwind"}]}`, "a", everything},
		{"1password", `PW`, "a", "!secret_malformed"},
	} {
		registry := openCommand(t, backend.CommandConfig{Run: []string{"cat", writeFile(t, fill.Replace(c.output))}, Format: c.format})
		expectFetch(t, registry, "cli:"+c.path, c.want)
	}
}

func TestProgramsInTrouble(t *testing.T) {
	t.Setenv("GRANTED", "yes")
	t.Setenv("WITHHELD", "no")
	for script, want := range map[string]string{
		`echo "$GRANTED-$WITHHELD-$1"`:                             "yes--a b;*",
		"echo " + password + "; echo " + password + " >&2; exit 3": "!backend_failed",
		"echo Vault is locked. >&2; exit 1":                        "!backend_sealed",
		"echo Not found. >&2; exit 1":                              "!secret_missing",
		"echo More than one result was found. >&2; exit 1":         "!secret_ambiguous",
		"yes":  "!backend_failed",
		"true": "!secret_malformed",
	} {
		cfg := backend.CommandConfig{Run: []string{"sh", "-c", script, "sh", "{path}"}, Format: "pass", Env: []string{"GRANTED"}}
		expectFetch(t, openCommand(t, cfg), "cli:a b;*", want)
	}
	slow := backend.CommandConfig{Run: []string{"sh", "-c", "sleep 600 & wait"}, Timeout: backend.Timeout(50 * time.Millisecond)}
	expectFetch(t, openCommand(t, slow), "cli:a", "!backend_slow")
}

func TestNothingRunsUntilAFieldNeedsIt(t *testing.T) {
	log := writeFile(t, "")
	registry := openCommand(t, backend.CommandConfig{Run: []string{"sh", "-c", `printf x >>"$0"; echo a; echo totp: ` + seed, log}, Format: "pass"})
	secrets := must(registry.Secrets(backend.Ref{Backend: "cli", Path: "crm"}))
	if runs := len(must(os.ReadFile(log))); runs != 0 {
		t.Fatal("the program ran before a secret was needed")
	}
	must(secrets.Credential(t.Context()))
	expectCode(t, secrets, seed)
	if runs := len(must(os.ReadFile(log))); runs != 1 {
		t.Errorf("the program ran %d times for one job", runs)
	}
}
