package vault

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"filippo.io/age"
	"pgregory.net/rapid"

	"keyusher/fault"
	"keyusher/internal/backend"
	"keyusher/internal/totp"
	"keyusher/origin"
	"keyusher/secret"
)

const testWorkFactor = 4

var phrase = secret.New("caf\u00e9 on the corner")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func codeOf(err error) string {
	if err == nil {
		return ""
	}
	return fault.From(err).Code
}

func plainEntry(name string) Entry {
	return Entry{Name: name, URL: "https://example.com/login", Approval: Approved,
		Values: backend.Values{Username: secret.New("mina@example.com"), Password: secret.New("pässword-of-" + name)}}
}

// fullEntries use every part of the format, and are what testdata/v1 holds.
func fullEntries() []Entry {
	full := plainEntry("full")
	full.Origins, full.Reach = origin.Set{origin.Of("https://sso.example.com")}, origin.Set{origin.Of("http://10.0.0.5:81")}
	full.TOTP = must(totp.Parse("otpauth://totp/x?secret=JBSWY3DPEHPK3PXP&digits=8&period=60&algorithm=SHA256"))
	full.SetField("company", "northwind")
	full.Passkey = &secret.Passkey{RelyingParty: "example.com", ID: []byte{1, 2}, UserHandle: []byte{3}, PrivateKey: secret.New("cHJpdmF0ZQ==")}
	full.Approval, full.Remember, full.UploadDir, full.DownloadDir = Ask, 12*time.Hour, "/srv/in", "/srv/out"
	return []Entry{full, {Name: "referred", URL: "http://crm.internal/", Approval: Pending, Ref: &backend.Ref{Backend: "team", Path: "apps/crm", TOTP: "crm"}}}
}

func newVault(t testing.TB, entries ...Entry) (v *Vault, home string) {
	home = filepath.Join(t.TempDir(), "home")
	v = must(OpenOrCreate(home, phrase, testWorkFactor))
	if err := add(v, entries...); err != nil {
		t.Fatal(err)
	}
	return v, home
}

func add(v *Vault, entries ...Entry) error {
	return v.Update(func(tx *Tx) (err error) {
		for _, entry := range entries {
			err = errors.Join(err, tx.Add(entry))
		}
		return err
	})
}

func sameEntries(got, want []Entry) bool {
	records := func(entries []Entry) (list []record) {
		for _, e := range entries {
			e.Revision = ""
			list = append(list, newRecord(e))
		}
		return list
	}
	return reflect.DeepEqual(records(got), records(want))
}

func TestVersion1StillOpens(t *testing.T) {
	v := must(Open("testdata/v1", phrase))
	if !sameEntries(must(v.List()), fullEntries()) {
		t.Error("the entries differ")
	}
	if got := fmt.Sprintf("%x", v.SubKeys("test")[0]); got != version1SubKey {
		t.Errorf("the sub-key changed to %s, which loses all that was stored under one", got)
	}
}

func TestNothingIsInTheClear(t *testing.T) {
	v, home := newVault(t, fullEntries()...)
	shown := fmt.Sprintf("%v %+v %#v %#v %s", must(v.List()), must(v.List()), must(v.List()), v, must(json.Marshal(must(v.List()))))
	var stored []byte
	for _, file := range must(os.ReadDir(home)) {
		stored = append(stored, must(os.ReadFile(filepath.Join(home, file.Name())))...)
		if mode := must(file.Info()).Mode(); mode != 0o600 {
			t.Errorf("%s has mode %v", file.Name(), mode)
		}
	}
	for _, secret := range []string{"word-of", "mina@", "JBSWY3DP", "northwind", "cHJpdmF0ZQ", "AGE-SECRET"} {
		if bytes.Contains(stored, []byte(secret)) || strings.Contains(shown, secret) {
			t.Errorf("%s is in the clear", secret)
		}
	}
	if bytes.Contains(stored, []byte("example.com")) {
		t.Error("the file names a site")
	}
}

func TestOpenFaults(t *testing.T) {
	_, home := newVault(t)
	for _, c := range []struct{ home, passphrase, want string }{
		{home, "cafe\u0301 on the corner", ""},
		{home, "another", "wrong_passphrase"},
		{home, "", "no_passphrase"},
		{t.TempDir(), "another", "no_vault"},
	} {
		if _, err := Open(c.home, secret.New(c.passphrase)); codeOf(err) != c.want {
			t.Errorf("%q: got %v, want %s", c.passphrase, err, c.want)
		}
	}
}

func TestEveryChangeToTheFileIsNoticed(t *testing.T) {
	v, home := newVault(t, plainEntry("crm"))
	good := must(os.ReadFile(v.path))
	rapid.Check(t, func(t *rapid.T) {
		bad, at := bytes.Clone(good), rapid.IntRange(0, len(good)-1).Draw(t, "at")
		if rapid.Bool().Draw(t, "cut") {
			bad = bad[:at]
		} else {
			bad[at] ^= rapid.ByteMin(1).Draw(t, "flip")
		}
		if err := os.WriteFile(v.path, bad, 0o600); err != nil {
			t.Fatal(err)
		}
		_, openErr := OpenOrCreate(home, phrase, testWorkFactor)
		for _, err := range []error{openErr, add(v, plainEntry("new"))} {
			if code := codeOf(err); code != "vault_damaged" && (code != "vault_newer" || at > len(magic)+1) {
				t.Fatalf("got %v", err)
			}
		}
		if !bytes.Equal(must(os.ReadFile(v.path)), bad) {
			t.Fatal("a damaged vault was overwritten")
		}
	})
}

func TestTheRecipientAloneCannotWrite(t *testing.T) {
	v, home := newVault(t, plainEntry("crm"))
	e := must(parseEnvelope(must(v.Sealed())))
	recipient := must(age.ParseX25519Identity(v.key.identity.Reveal())).Recipient()
	e.body = must(encrypt(append([]byte("{}\n"), must(json.Marshal(newRecord(plainEntry("planted"))))...), recipient))
	if err := os.WriteFile(v.path, append(e.header(), e.body...), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(home, phrase); codeOf(err) != "vault_damaged" {
		t.Errorf("got %v", err)
	}
	if _, err := v.Get("planted"); err == nil {
		t.Error("a running worker took the planted entry")
	}
}

func TestAnOpenVaultFollowsChanges(t *testing.T) {
	owner, home := newVault(t, plainEntry("crm"))
	worker := must(Open(home, phrase))
	for i := range 20 { // all of one size, and within one tick of a file's clock
		entry := plainEntry("crm")
		entry.Password = secret.New(fmt.Sprintf("%02d", i))
		if err := owner.Update(func(tx *Tx) error { return tx.Put(entry) }); err != nil {
			t.Fatal(err)
		}
		if got := must(worker.Get("crm")).Password.Reveal(); got != entry.Password.Reveal() {
			t.Fatalf("change %d: got %s", i, got)
		}
	}
}

func TestOnlyEditAndReleaseChangeTheRevision(t *testing.T) {
	v, _ := newVault(t, plainEntry("crm"), plainEntry("other"))
	update := func(change func(*Tx) error) func() error { return func() error { return v.Update(change) } }
	for _, c := range []struct {
		name    string
		do      func() error
		changes bool
	}{
		{"release", update(func(tx *Tx) error { return tx.Release("crm") }), true},
		{"release another", update(func(tx *Tx) error { return tx.Release("other") }), false},
		{"approve", update(func(tx *Tx) error { return tx.SetApproval("crm", Ask) }), false},
		{"enrol", func() error { return v.SetPasskey("crm", *fullEntries()[0].Passkey) }, false},
		{"remove and add", update(func(tx *Tx) error { return errors.Join(tx.Remove("crm"), tx.Add(plainEntry("crm"))) }), true},
	} {
		before := must(v.Get("crm")).Revision
		if err := c.do(); err != nil || (must(v.Get("crm")).Revision != before) != c.changes {
			t.Errorf("%s: %v; want a new revision: %v", c.name, err, c.changes)
		}
	}
}

func TestSecretsHoldAnEnrolledPasskey(t *testing.T) {
	v, _ := newVault(t, plainEntry("crm"))
	if err := v.SetPasskey("crm", *fullEntries()[0].Passkey); err != nil {
		t.Fatal(err)
	}
	credential := must(must(must(v.Get("crm")).Secrets(nil)).Credential(t.Context()))
	if credential.Passkey.PrivateKey.Reveal() != "cHJpdmF0ZQ==" || credential.Password.Reveal() != "pässword-of-crm" || credential.HasCode {
		t.Errorf("got %+v", credential)
	}
}

func TestAFailedUpdateStoresNothing(t *testing.T) {
	v, _ := newVault(t, plainEntry("crm"))
	if err := add(v, plainEntry("new"), plainEntry("crm")); codeOf(err) != "entry_exists" {
		t.Fatalf("got %v", err)
	}
	if _, err := v.Get("new"); codeOf(err) != "unknown_entry" {
		t.Errorf("got %v", err)
	}
}

func TestValidateURL(t *testing.T) {
	for address, valid := range map[string]bool{
		"https://example.com/@me?next=/a@b":           true,
		"https://example.com/?use_password=true":      true,
		"https://example.com/#/password":              true,
		"https://me:hunter2@example.com/":             false,
		"https://example.com/?user=me&pwd=hunter2":    false,
		"https://example.com/?user[password]=hunter2": false,
		"https://example.com/#os_Password=hunter2":    false,
		"https://example.com/\x1b[2J":                 false,
		"file:///etc/hosts":                           false,
	} {
		if err := ValidateURL(address); (err == nil) != valid || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%q: got %v", address, err)
		}
	}
}

func TestValuesSurviveOrAreRefused(t *testing.T) {
	v, _ := newVault(t)
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) })).Draw(t, "password")
		entry := plainEntry("crm")
		entry.Password = secret.New(password)
		err := v.Update(func(tx *Tx) error { return tx.Put(entry) })
		if codeOf(err) == "bad_entry" && strings.ToValidUTF8(password, "") != password {
			return
		}
		if err != nil || must(v.Get("crm")).Password.Reveal() != password {
			t.Fatalf("the password changed: %v", err)
		}
	})
}

// TestMain lets the test binary act as another keyusher process.
func TestMain(m *testing.M) {
	home := os.Getenv("VAULT_TEST_HOME")
	if home == "" {
		os.Exit(m.Run())
	}
	if os.Args[1] == "disk-full" {
		_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100, Max: 100})
	}
	v, err := OpenOrCreate(home, phrase, testWorkFactor)
	for os.Args[1] == "rekey" && err == nil {
		err = v.SetPassphrase(phrase, testWorkFactor)
	}
	for i := 0; i < 5 && err == nil; i++ {
		err = add(v, plainEntry(fmt.Sprint(os.Args[1], i)))
	}
	fmt.Print(codeOf(err))
}

func otherProcess(home, name string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], name)
	cmd.Env = append(os.Environ(), "VAULT_TEST_HOME="+home)
	return cmd
}

func TestProcessesLoseNoWrite(t *testing.T) {
	home := filepath.Join(t.TempDir(), "home")
	var running []*exec.Cmd
	for _, name := range []string{"a", "b", "c", "d"} {
		cmd := otherProcess(home, name)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		running = append(running, cmd)
	}
	for _, cmd := range running {
		if err := cmd.Wait(); err != nil {
			t.Fatal(err)
		}
	}
	if got := len(must(must(Open(home, phrase)).List())); got != 20 {
		t.Errorf("%d of 20 entries were kept", got)
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	v, home := newVault(t, fullEntries()...)
	if got := string(must(otherProcess(home, "disk-full").Output())); !strings.HasPrefix(got, "vault_unwritable") {
		t.Errorf("got %q", got)
	}
	if !sameEntries(must(v.List()), fullEntries()) || len(must(os.ReadDir(home))) != 2 {
		t.Error("the failed write left a trace")
	}
}

func BenchmarkTenThousand(b *testing.B) {
	entries := make([]Entry, 10_000)
	for i := range entries {
		entries[i] = plainEntry(fmt.Sprint("site-", i))
	}
	v, _ := newVault(b, entries...)
	must(v.List())
	b.Run("get", func(b *testing.B) {
		for b.Loop() {
			must(v.Get("site-5000"))
		}
	})
	b.Run("get after a change", func(b *testing.B) {
		for b.Loop() {
			v.head = nil
			must(v.Get("site-5000"))
		}
	})
}
