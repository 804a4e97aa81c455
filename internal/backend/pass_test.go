//go:build services

package backend_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"keyusher/internal/backend"
)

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
