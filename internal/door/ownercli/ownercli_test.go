package ownercli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"keyusher/internal/api"
	"keyusher/internal/door/cli"
	"keyusher/internal/store/ledger"
	"keyusher/internal/store/remember"
	"keyusher/internal/store/vault"
	"keyusher/secret"
)

const (
	phrase    = "sixteen blue herons"
	password  = "tide-pool-9741"
	seed      = "JBSWY3DPEHPK3PXP"
	valuesDoc = `{"username": "noor", "password": "` + password + `", "totp": "` + seed + `", "fields": {"company": "northwind"}}`
	addCRM    = "add crm --url https://crm.example.com/login --from-json -"
)

// TestMain makes the test binary `keyusher vault` when it is run by a test.
func TestMain(m *testing.M) {
	if os.Getenv("OWNERCLI_TEST_VERB") == "" {
		os.Exit(m.Run())
	}
	workFactor = 4
	var grammar struct {
		Vault
		JSON bool
	}
	out := cli.StandardOutput()
	parsed := kong.Parse(&grammar, kong.Bind(out))
	out.JSON = grammar.JSON
	os.Exit(out.Finish("vault", parsed.Run()))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// owner runs verbs in a home folder of its own.
type owner struct {
	*testing.T
	dir, home, passphraseFile string
}

func newOwner(t *testing.T) *owner {
	t.Parallel()
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	o := &owner{t, dir, filepath.Join(dir, "home"), filepath.Join(dir, "passphrase")}
	if err := os.WriteFile(o.passphraseFile, []byte("\ufeff"+phrase+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return o
}

func (o *owner) command(line string) *exec.Cmd {
	cmd := exec.Command(must(os.Executable()), strings.Fields(line)...)
	cmd.Dir = o.dir
	cmd.Env = []string{"OWNERCLI_TEST_VERB=1", api.EnvHome + "=" + o.home, EnvPassphraseFile + "=" + o.passphraseFile, "GORACE=atexit_sleep_ms=0"}
	return cmd
}

// expect runs a verb, and wants its output to hold each text and no secret.
func (o *owner) expect(line, stdin string, texts ...string) string {
	o.Helper()
	cmd := o.command(line)
	cmd.Stdin = strings.NewReader(stdin)
	output, _ := cmd.CombinedOutput()
	o.check(line, string(output), texts...)
	return string(output)
}

func (o *owner) check(line, output string, texts ...string) {
	o.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			o.Errorf("%s: no %q in\n%s", line, text, output)
		}
	}
	for _, secret := range []string{phrase, password, seed, "noor", "northwind"} {
		if strings.Contains(output, secret) {
			o.Errorf("%s printed a secret:\n%s", line, output)
		}
	}
}

func (o *owner) vault() *vault.Vault { return must(vault.Open(o.home, secret.New(phrase))) }

func (o *owner) expectValues(name, want string) {
	o.Helper()
	e := must(o.vault().Get(name))
	got := fmt.Sprint([]string{e.Username.Reveal(), e.Password.Reveal(), e.TOTP.Seed().Reveal(), e.Fields["company"].Reveal()})
	if got != want {
		o.Errorf("%s holds %s, want %s", name, got, want)
	}
}

func (o *owner) hold(name string) {
	store := must(ledger.OpenFile(api.Home(o.home).Ledger()))
	defer func() { _ = store.Close() }()
	ledger.New(store).Attempts(heldAs(must(o.vault().Get(name))), nil).Hold("the site rejected it")
}

func TestAnEntrysLife(t *testing.T) {
	o := newOwner(t)
	o.expect("list", "", "(no_vault)")
	if err := os.Mkdir(filepath.Join(o.dir, "files"), 0o700); err != nil {
		t.Fatal(err)
	}
	o.expect(addCRM+" --origin https://SSO.example.com:443/x --reach http://10.0.0.5 --ask --remember 7d --uploads files", valuesDoc, "added crm", " ok in")
	o.expectValues("crm", "[noor "+password+" "+seed+" northwind]")
	o.expect("list", "", "crm   ask", "username, password, totp, field:company; origin https://sso.example.com; reach http://10.0.0.5; remember 7d; uploads "+o.dir+"/files")
	o.expect(addCRM, `{}`, "(entry_exists)")

	o.expect("edit crm --from-json - --clear totp,uploads --no-ask --remember 0 --rename sales", `{"password": "new"}`, "edited sales for https://crm.example.com (approved)")
	o.expectValues("sales", "[noor new  northwind]")
	var listed struct{ Entries []summary }
	if err := json.NewDecoder(strings.NewReader(o.expect("list SAL --json", ""))).Decode(&listed); err != nil || len(listed.Entries) != 1 ||
		len(listed.Entries[0].Origins) != 1 || listed.Entries[0].Uploads+listed.Entries[0].Remember != "" {
		t.Errorf("listed %+v, %v", listed, err)
	}

	o.expect("edit sales --secret team:apps/crm#totp=crm", "", "from team:apps/crm#totp=crm")
	o.expectValues("sales", "[   ]")
	o.expect("edit sales --from-json -", `{"username": "noor"}`, "(bad_entry)")
	o.expect("edit sales --from-json -", valuesDoc, "): username, password")

	o.expect("remove sales nothing", "", "(unknown_entry)")
	o.expect("remove sales", "", "removed sales")
	o.expect("list --json", "", `"entries":[]`)
}

func TestBadInputMakesNoVault(t *testing.T) {
	o := newOwner(t)
	for line, code := range map[string]string{
		"add crm --url https://noor:" + password + "@crm.example.com": "bad_url",
		"add crm --url crm.example.com":                               "bad_url",
		addCRM + " --origin https://noor:" + password + "@a.example":  "bad_url",
		addCRM + " --origin https://*.example.com":                    "bad_url",
		addCRM + " --remember soon":                                   "usage",
		addCRM + " --downloads missing":                               "bad_entry",
		addCRM + " --uploads .":                                       "bad_entry",
		addCRM:                                                        "bad_json",
		`add crm --url https://a.example --from-json {"password":"` + password + `"}`: "bad_json",
		"add crm --url https://a.example --secret team:../a":                          "bad_secret_ref",
		"import -":       "bad_csv",
		"import missing": "bad_csv",
		"approve":        "usage",
	} {
		o.expect(line, `{"password": `+password+`}`, "("+code+")", "fix: ")
	}
	o.passphraseFile = phrase
	o.expect(addCRM, valuesDoc, "(no_passphrase)")
	o.passphraseFile = ""
	o.expect(addCRM, valuesDoc, "(no_passphrase)")
	if vault.Exists(o.home) {
		t.Error("a vault was made")
	}
}

func TestChangingThePassphrase(t *testing.T) {
	o := newOwner(t)
	o.expect("passphrase --new-file -", "newer", "(no_vault)")
	o.expect(addCRM, valuesDoc, "added crm")
	o.expect("passphrase", "newer", "(usage)")
	o.expect("passphrase --new-file -", "\nnewer", "(no_passphrase)")
	o.expect("passphrase --new-file -", "newer \n", "ends with a space")
	o.expect("passphrase --new-file "+password, "", "(no_passphrase)")
	o.expect("passphrase --new-file - --json", "\ufeffnewer\r\n", `{"ok":true}`, EnvPassphraseFile)
	o.expect("passphrase --new-file -", "newest", "(wrong_passphrase)")
	must(must(vault.Open(o.home, secret.New("newer"))).Get("crm"))
}

func TestImportedEntriesWaitForApproval(t *testing.T) {
	o := newOwner(t)
	o.expect(addCRM+" --ask", valuesDoc, "added crm")
	o.expect("import -", "name,url,username,password\nWiki,wiki.example.org,noor,"+password+"\nShop,shop.example.net,noor,"+password+"\nBank,,noor,"+password+"\n",
		"line 4 skipped: it has no http", "added 2, replaced 0, skipped 1")
	o.expect("edit wiki --no-ask", "", "(pending)")
	o.expect("approve wiki --ask", "", "approved wiki")
	o.expect("approve --all", "", "approved shop")
	o.expect("list", "", "crm   ask", "shop  approved", "wiki  ask")
}

func TestHolds(t *testing.T) {
	o := newOwner(t)
	o.expect(addCRM, valuesDoc, "added crm")
	for _, release := range []string{"release crm", "edit crm --remember 1h"} {
		o.hold("crm")
		o.expect("approve crm", "", "approved crm")
		before := must(os.ReadFile(api.Home(o.home).Ledger()))
		o.expect("list", "", "crm   held", "held: the site rejected it")
		o.expect(release, "", " ok in")
		o.expect("list", "", "crm   approved")
		if !bytes.Equal(before, must(os.ReadFile(api.Home(o.home).Ledger()))) {
			t.Error("a verb wrote to the worker's ledger")
		}
	}
	o.expect("add team --url https://a.example --secret team:apps/crm", "", "added team")
	o.hold("team")
	o.expect("release team", "", "team is still held", "(no_worker)")
	o.expect("list", "", "team  held")
}

func TestSessionsAreForgotten(t *testing.T) {
	o := newOwner(t)
	o.expect(addCRM+" --remember 1h", valuesDoc, "added crm")
	o.expect("forget crn", "", "(unknown_entry)")
	store := remember.Under(o.home, o.vault().SubKeys)
	for _, line := range []string{"forget crm", "forget --all", "edit crm --ask", "remove crm"} {
		if err := store.Memory(remember.Binding{Name: "crm"}, time.Hour).Save(t.Context(), secret.New("state")); err != nil {
			t.Fatal(err)
		}
		o.expect(line, "", " ok in")
		if !must(store.Memory(remember.Binding{Name: "crm"}, time.Hour).Load(t.Context())).Empty() {
			t.Errorf("%s left the session", line)
		}
	}
}
