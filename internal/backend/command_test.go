package backend_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyusher/internal/backend"
)

func openCommand(t *testing.T, cfg backend.CommandConfig) *backend.Registry {
	return open(t, backend.Config{Command: map[string]backend.CommandConfig{"cli": cfg}})
}

// The items follow the published shapes. Neither program is run.
func TestItemFormats(t *testing.T) {
	fill := strings.NewReplacer("PW", password, "SEED", seed)
	bitwarden := `{"id": "7ac9cae8", "name": "CRM", "deletedDate": null, "login": {"username": "mina", "password": "PW", "totp": "SEED"}, "fields": [
		{"name": "company", "value": "northwind", "type": 1}, {"name": "stay", "value": "true", "type": 2}, {"name": "link", "value": null, "type": 3}]}`
	for _, c := range []struct{ format, output, path, want string }{
		{"", `{"username": "mina", "password": "PW", "totp": "SEED", "fields": {"company": "northwind"}}`, "a", everything},
		{"", `PW`, "a", "!secret_malformed"},
		{"bitwarden", bitwarden, "7ac9cae8", everything},
		{"bitwarden", bitwarden, "CRM", everything},
		{"bitwarden", bitwarden, "C", "!secret_missing"},
		{"bitwarden", `{"id": "7a", "deletedDate": "2026-03-01T09:00:00.000Z", "login": {"password": "PW"}}`, "7a", "!secret_missing"},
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

// The stand-in keeps a cache as bw does.
func TestBitwardenIsSyncedFirst(t *testing.T) {
	server := writeFile(t, `{"name": "CRM", "login": {"password": "`+password+`"}}`)
	cache := writeFile(t, `{"name": "CRM", "login": {"password": "an old one"}}`)
	bw := filepath.Join(t.TempDir(), "bw")
	run(t, "", "install", writeFile(t, "#!/bin/sh\ncase $1 in sync) cp "+server+" "+cache+";; get) cat "+cache+";; esac\n"), bw)
	registry := openCommand(t, backend.CommandConfig{Run: []string{bw, "get", "item", "{path}"}, Format: "bitwarden"})
	expectFetch(t, registry, "cli:CRM", password)
	run(t, "", "rm", server)
	expectFetch(t, registry, "cli:CRM", "!backend_unreachable")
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
