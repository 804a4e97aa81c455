package backend_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"keyusher/fault"
	"keyusher/internal/backend"
	"keyusher/internal/totp"
	"keyusher/secret"
)

const (
	password = "tide-pool-9741"
	seed     = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
	// everything is what describe gives for an account with every kind of value.
	everything = "mina " + password + " " + seed + " company=northwind"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expectFault(t *testing.T, err error, code string) {
	t.Helper()
	if err == nil || fault.From(err).Code != code || fault.From(err).Fix == "" || strings.Contains(err.Error(), password) {
		t.Errorf("got %v, want %s with a fix and no secret", err, code)
	}
}

func open(t *testing.T, cfg backend.Config) *backend.Registry {
	t.Helper()
	registry, err := backend.Open(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(registry.Close)
	return registry
}

func describe(c secret.Credential) string {
	text := c.Username.Reveal() + " " + c.Password.Reveal() + " " + c.Seed.Reveal()
	for _, name := range slices.Sorted(maps.Keys(c.Fields)) {
		text += fmt.Sprintf(" %s=%s", name, c.Fields[name].Reveal())
	}
	return strings.TrimSpace(text)
}

func fetchRef(t *testing.T, registry *backend.Registry, ref backend.Ref) (string, error) {
	secrets, err := registry.Secrets(ref)
	if err != nil {
		return "", err
	}
	credential, err := secrets.Credential(t.Context())
	return describe(credential), err
}

// expectFetch wants the described values, or after "!" a fault's code.
func expectFetch(t *testing.T, registry *backend.Registry, ref, want string) {
	t.Helper()
	got, err := fetchRef(t, registry, must(backend.ParseRef(ref)))
	if code, isFault := strings.CutPrefix(want, "!"); isFault {
		expectFault(t, err, code)
	} else if err != nil || got != want {
		t.Errorf("%s: got %q, %v; want %q", ref, got, err, want)
	}
}

// expectCode wants a code that the key gave at some time during the call.
func expectCode(t *testing.T, secrets secret.Source, key string) {
	t.Helper()
	before := time.Now()
	got, err := secrets.Code(t.Context(), 0)
	first, last := must(must(totp.Parse(key)).Code(before)), must(must(totp.Parse(key)).Code(time.Now()))
	valueOK := got.Value.Reveal() == first.Value.Reveal() || got.Value.Reveal() == last.Value.Reveal()
	if err != nil || !valueOK || !got.Expires.Equal(first.Expires) && !got.Expires.Equal(last.Expires) {
		t.Errorf("got %s until %v, %v; want %s until %v", got.Value.Reveal(), got.Expires, err, first.Value.Reveal(), first.Expires)
	}
}

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func run(t *testing.T, stdin string, command ...string) {
	t.Helper()
	if _, err := exec.LookPath(command[0]); err != nil {
		t.Fatalf("this test needs %s; on Debian run `apt-get install keepassxc pass gnupg`", command[0])
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin = strings.NewReader(stdin)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
}

func TestBadSettings(t *testing.T) {
	cat := backend.CommandConfig{Run: []string{"cat"}}
	for _, cfg := range []backend.Config{
		{Command: map[string]backend.CommandConfig{"a:b": cat}},
		{Command: map[string]backend.CommandConfig{"a": cat}, Vault: map[string]backend.VaultConfig{"a": {Address: "http://127.0.0.1"}}},
		{Command: map[string]backend.CommandConfig{"a": {}}},
		{Command: map[string]backend.CommandConfig{"a": {Run: []string{"cat {path}"}}}},
		{Command: map[string]backend.CommandConfig{"a": {Run: []string{"sh", "-c", "cat {path}"}}}},
		{Command: map[string]backend.CommandConfig{"a": {Run: []string{"no-such-program"}}}},
		{Command: map[string]backend.CommandConfig{"a": {Run: cat.Run, Format: "xml"}}},
		{Command: map[string]backend.CommandConfig{"a": {Run: cat.Run, Env: []string{"TOKEN=" + password}}}},
		{Vault: map[string]backend.VaultConfig{"a": {Address: "127.0.0.1:8200"}}},
		{Vault: map[string]backend.VaultConfig{"a": {Address: "http://me:" + password + "@127.0.0.1"}}},
		{Mailbox: map[string]backend.MailboxConfig{"a": {Address: "127.0.0.1", Username: "me"}}},
		{Mailbox: map[string]backend.MailboxConfig{"a": {Address: "imap://127.0.0.1", Username: "me", PasswordFile: "a"}}},
		{Mailbox: map[string]backend.MailboxConfig{"a": {Address: "127.0.0.1", Username: "me", PasswordFile: "a", TokenFile: "b"}}},
		{Texts: map[string]backend.TextsConfig{"a": {}}},
		{KeePass: map[string]backend.KeePassConfig{"a": {File: "a.kdbx"}}},
	} {
		_, err := backend.Open(cfg)
		expectFault(t, err, "bad_config")
	}
	expectFetch(t, nil, "team:a", "!unknown_backend")
}

func TestValuesFromJSON(t *testing.T) {
	old := must(backend.Values{}.WithJSON([]byte(`{"username":"mina","password":"` + password + `","totp":"` + seed + `","fields":{"company":"northwind"}}`)))
	for input, want := range map[string]string{
		"{}":                                     everything,
		"\ufeff{\r\n\"Password\": 0.10}\r\n":     "mina 0.10 " + seed + " company=northwind",
		`{"totp":"","username":null}`:            "mina " + password + "  company=northwind",
		`{"fields":{"company":"","branch":417}}`: "mina " + password + " " + seed + " branch=417",
	} {
		values, err := old.WithJSON([]byte(input))
		if got := describe(must(values.Secrets().Credential(t.Context()))); err != nil || got != want {
			t.Errorf("%s: got %q, %v", input, got, err)
		}
	}
	for _, input := range []string{"", "null", "[]", "%s", `{"password": %s}`, `{"%s": ""}`, `{"password": ["%s"]}`, `{"fields": "%s"}`,
		"{\"password\": \"%s\xe4\"}", `{"password": "%s"} {}`, `{"password": "%s", "Password": "b"}`} {
		_, err := old.WithJSON([]byte(strings.ReplaceAll(input, "%s", password)))
		expectFault(t, err, "bad_json")
	}
}
