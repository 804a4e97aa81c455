package vault

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"

	"keyusher/secret"
)

func keep(v *Vault, name, value string) error {
	return v.Update(func(tx *Tx) error {
		return tx.Keep(Kept{Name: name, Entry: "full", Kept: secret.Kept{Value: secret.New(value), Kind: secret.KeptFile, Origin: "https://example.com"}})
	})
}

func TestAVersion1VaultKeepsSecretsThatNoOlderKeyusherCanDrop(t *testing.T) {
	const value = "\x00\xffnot text"
	home := t.TempDir()
	if err := os.CopyFS(home, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	v := must(Open(home, phrase))
	if err := keep(v, "full", value); err != nil || !sameEntries(must(v.List()), fullEntries()) {
		t.Fatalf("the entries differ: %v", err)
	}
	if !bytes.HasPrefix(must(v.Sealed()), []byte(magic+"2\n")) {
		t.Error("a keyusher that knows only version 1 would open the file")
	}
	if err := keep(v, "full", "another"); !errors.Is(err, secret.ErrNameTaken) {
		t.Errorf("a second secret of the name got %v", err)
	}
	if err := errors.Join(add(v, plainEntry("wiki")), v.SetPassphrase(newer, testWorkFactor)); err != nil {
		t.Fatal(err)
	}
	v = must(Open(home, newer))
	if k := must(v.FindKept("full")); k.Value.Reveal() != value || k.Origin != "https://example.com" || k.Entry != "full" {
		t.Errorf("got %+v", k)
	}
	if err := v.Update(func(tx *Tx) error { return tx.Discard("full") }); err != nil || len(must(v.Kept())) != 0 {
		t.Errorf("it was not discarded: %v", err)
	}
	if _, err := v.FindKept("wiki"); !errors.Is(err, secret.ErrNotKept) {
		t.Errorf("an entry's name got %v", err)
	}
}

func TestAFieldThatThisKeyusherWouldDropStopsIt(t *testing.T) {
	v, _ := newVault(t)
	for _, plain := range []string{`{"later":1}`, `{}{"name":"a","later":1}`} {
		e := must(parseEnvelope(must(v.Sealed())))
		e.body = must(v.key.encrypt([]byte(plain)))
		e.mac = e.sum(v.key)
		if _, err := e.open(v.key); !errors.Is(err, errNewer) {
			t.Errorf("%s got %v", plain, err)
		}
	}
}

func TestKeptSecretsAreBounded(t *testing.T) {
	v, _ := newVault(t)
	if err := keep(v, "large", strings.Repeat("x", mostKeptBytes+1)); codeOf(err) != "vault_full" {
		t.Errorf("got %v", err)
	}
}

func TestAFullVaultStillKeepsAPreviousPassword(t *testing.T) {
	v, _ := newVault(t, plainEntry("wiki"))
	old := must(v.Get("wiki"))
	err := v.Update(func(tx *Tx) (err error) {
		for i := range mostKept {
			err = errors.Join(err, tx.Keep(Kept{Name: strconv.Itoa(i)}))
		}
		return errors.Join(err, tx.AdoptPassword("wiki", old.Revision, secret.New("the generated one")))
	})
	if err != nil || codeOf(keep(v, "more", "x")) != "vault_full" {
		t.Fatalf("got %v, or the vault was not full", err)
	}
	if k := must(v.Kept())[mostKept]; k.Value.Reveal() != old.Password.Reveal() || k.Kind != KeptPrevious || k.Entry != "wiki" {
		t.Errorf("got %+v", k)
	}
}

func TestARotationNeverWritesOverTheOwnersEdit(t *testing.T) {
	v, _ := newVault(t, plainEntry("wiki"))
	proved := must(v.Get("wiki"))
	edited := proved
	edited.Password = secret.New("that of another account")
	if err := v.Update(func(tx *Tx) error { return tx.Put(edited) }); err != nil {
		t.Fatal(err)
	}
	err := v.Update(func(tx *Tx) error { return tx.AdoptPassword("wiki", proved.Revision, secret.New("the generated one")) })
	if codeOf(err) != "refused" || must(v.Get("wiki")).Password.Reveal() != edited.Password.Reveal() {
		t.Errorf("got %v, and the owner's password may be lost", err)
	}
}
