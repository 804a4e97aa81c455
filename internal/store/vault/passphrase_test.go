package vault

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/google/renameio/v2"

	"keyusher/secret"
)

const version1SubKey = "556d6ff8e7a1cabf727ef833afd7208d078534c40941a19f95d2c38084a37e8c"

var newer = secret.New("another")

// testdata/v2 is testdata/v1 after one change of passphrase.
func TestVersion2StillOpens(t *testing.T) {
	v := must(Open("testdata/v2", newer))
	if keys := v.SubKeys("test"); !sameEntries(must(v.List()), fullEntries()) || len(keys) != 2 || fmt.Sprintf("%x", keys[0]) != version1SubKey {
		t.Error("the entries or the former key differ")
	}
}

func TestAnOldCopyOpensNothingStoredAfterANewPassphrase(t *testing.T) {
	home := t.TempDir()
	if err := os.CopyFS(home, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	worker, stale := must(Open(home, phrase)), must(Open(home, phrase))
	revision := must(worker.Get("full")).Revision
	if err := errors.Join(worker.SetPassphrase(newer, testWorkFactor), add(worker, plainEntry("wiki"))); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(home, phrase); codeOf(err) != "wrong_passphrase" {
		t.Errorf("the old passphrase gave %v", err)
	}
	if _, err := stale.key.decrypt(must(parseEnvelope(must(worker.Sealed()))).body); err == nil {
		t.Error("the old key decrypts the new file")
	}
	if add(stale, plainEntry("late")) == nil || stale.OwnerToken().Reveal() == worker.OwnerToken().Reveal() {
		t.Error("the old key still writes, or gives the owner's token")
	}
	v := must(Open(home, newer))
	if !sameEntries(must(v.List()), append(fullEntries(), plainEntry("wiki"))) || must(v.Get("full")).Revision != revision ||
		!bytes.Equal(v.SubKeys("test")[0], stale.SubKeys("test")[0]) {
		t.Error("an entry, a revision or a former sub-key changed")
	}
}

func TestAKilledChangeOfPassphraseLosesNothing(t *testing.T) {
	v, home := newVault(t, fullEntries()...)
	first, cmd := must(v.Sealed()), otherProcess(home, "rekey")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	inAWrite := func() bool { return !bytes.Equal(must(v.Sealed()), first) && len(onDisk(v.path).drafts()) > 0 }
	for deadline := time.Now().Add(10 * time.Second); !inAWrite() && time.Now().Before(deadline); {
		runtime.Gosched()
	}
	_, _ = cmd.Process.Kill(), cmd.Wait()
	after := must(Open(home, phrase))
	if !sameEntries(must(after.List()), fullEntries()) || !bytes.Equal(after.SubKeys("test")[0], v.SubKeys("test")[0]) || len(must(os.ReadDir(home))) != 2 {
		t.Errorf("an entry or a former key is lost, or a file is left: %v", must(os.ReadDir(home)))
	}
}

func TestALockedVaultGivesNothing(t *testing.T) {
	_, home := newVault(t, plainEntry("crm"))
	v := Locked(home)
	_, wrong := v.Unlock(newer)
	_, err := v.Get("crm")
	if codeOf(wrong) != "wrong_passphrase" || codeOf(err) != "vault_locked" || codeOf(add(v, plainEntry("new"))) != "vault_locked" || !v.OwnerToken().Empty() {
		t.Errorf("got %v and %v", wrong, err)
	}
	must(v.Unlock(phrase))
	must(v.Get("crm"))
}

func TestSwapTakesOnlyTheNextStateOfThisVault(t *testing.T) {
	v, _ := newVault(t)
	other, _ := newVault(t)
	first := must(v.Sealed())
	if err := add(v, plainEntry("crm")); err != nil {
		t.Fatal(err)
	}
	stale, foreign := v.Swap(Digest(first), first), v.Swap(Digest(must(v.Sealed())), must(other.Sealed()))
	if codeOf(stale) != "vault_changed" || codeOf(foreign) != "vault_damaged" || len(must(v.List())) != 1 {
		t.Errorf("got %v and %v", stale, foreign)
	}
}

func TestWhatAKilledWriterLeftIsDeleted(t *testing.T) {
	v, home := newVault(t)
	mine := filepath.Join(home, ".vault-notes")
	for use, next := range map[string]func() error{
		"a read":  func() error { _, err := Open(home, phrase); return err },
		"a write": func() error { return add(v, plainEntry("crm")) },
	} {
		// A kill leaves the pending file as it is.
		draft := must(renameio.NewPendingFile(v.path, renameio.WithTempDir(home)))
		if err := errors.Join(draft.Close(), os.WriteFile(mine, nil, 0o600), next()); err != nil {
			t.Fatal(err)
		}
		if left := must(filepath.Glob(filepath.Join(home, ".vault*"))); len(left) != 1 || left[0] != mine {
			t.Errorf("after %s there are %v", use, left)
		}
	}
}
