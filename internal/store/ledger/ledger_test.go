package ledger

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"keyusher/internal/api"
	"keyusher/secret"
)

// reopen starts a worker's ledger on a file that another may not have closed.
func reopen(t rapid.TB, path string) (*Ledger, *LocalStore) {
	store, err := OpenFile(path)
	if err != nil {
		t.Fatal(err)
	}
	l := New(store)
	if _, err := l.Recover(context.Background()); err != nil {
		t.Fatal(err)
	}
	return l, store
}

func TestHoldsFollowTheRulesAcrossKills(t *testing.T) {
	path, key := filepath.Join(t.TempDir(), "ledger"), Secret{Name: "crm", Revision: "1"}
	rapid.Check(t, func(t *rapid.T) {
		_ = os.Remove(path)
		l, store := reopen(t, path)
		defer func() { _ = store.file.Close() }()
		held, worked, unknown := false, false, 0
		restart := func(t *rapid.T) {
			_ = store.file.Close()
			l, store = reopen(t, path)
		}
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, 7), 1, 12).Draw(t, "steps") {
			switch result := secret.Attempt(min(step, int(secret.AttemptUnknown))); step {
			case 5:
				restart(t)
			case 6:
				held, worked, unknown = false, false, 0
				if err := l.Release(key); err != nil {
					t.Fatal(err)
				}
			default:
				end, err := l.Attempts(key, nil).Begin(context.Background())
				switch {
				case (err != nil) != held:
					t.Fatalf("held is %v, but Begin gave %v", held, err)
				case held:
				case step == 7:
					restart(t)
					held = !worked
				default:
					end(result)
					unknown = map[secret.Attempt]int{secret.AttemptUnsent: unknown, secret.AttemptUnknown: unknown + 1}[result]
					worked = worked || result == secret.AttemptAccepted
					held = result == secret.AttemptRejected || unknown == 3 && !worked
				}
			}
			if err := l.Check(key); (err != nil) != held {
				t.Fatalf("held is %v, but Check gave %v", held, err)
			}
			if err := l.Check(Secret{Name: "crm", Revision: "2"}); err != nil {
				t.Fatalf("a new revision is held: %v", err)
			}
		}
	})
}

func TestManyCallersMakeOneWrongAttempt(t *testing.T) {
	l := New(InMemory())
	var attempts atomic.Int32
	var told madeHolds
	var callers sync.WaitGroup
	for range 32 {
		callers.Go(func() {
			a := l.Attempts(Secret{Name: "crm"}, &told)
			if end, err := a.Begin(t.Context()); err == nil {
				attempts.Add(1)
				end(secret.AttemptRejected)
				a.Hold("again")
			}
		})
	}
	callers.Wait()
	if attempts.Load() != 1 || len(told) != 1 {
		t.Errorf("%d attempts, %d notices", attempts.Load(), len(told))
	}
}

func TestWithNoDiskNothingIsTriedAndHoldsStillCount(t *testing.T) {
	l, store := reopen(t, filepath.Join(t.TempDir(), "ledger"))
	_ = store.file.Close()
	a := l.Attempts(Secret{Name: "crm"}, nil)
	if _, err := a.Begin(t.Context()); err == nil {
		t.Error("an attempt began that could not be recorded")
	}
	a.Hold("guessed")
	if holds, _ := l.Holds(); len(holds) != 1 || l.Check(Secret{Name: "crm"}) == nil {
		t.Errorf("the hold was lost: %v", holds)
	}
}

func TestACodeAndAJobAreUsedOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger")
	l, store := reopen(t, path)
	code := secret.Code{Value: secret.New("481516"), Expires: time.Now().Add(time.Hour)}
	job := Job{Dispatcher: "a", ID: "1", Expires: code.Expires}
	claims := func(name string, job Job) [2]bool {
		fresh, err := l.ClaimJob(job, api.JobInfo{ID: job.ID})
		if err != nil {
			t.Fatal(err)
		}
		return [2]bool{l.Attempts(Secret{Name: name}, nil).ClaimCode(code), fresh}
	}
	if got := claims("crm", job); got != [2]bool{true, true} {
		t.Errorf("first use: %v", got)
	}
	if got := claims("same seed", Job{Dispatcher: "b", ID: "1"}); got != [2]bool{false, true} {
		t.Errorf("another entry and dispatcher: %v", got)
	}
	_ = store.Close()
	l, store = reopen(t, path)
	defer func() { _ = store.Close() }()
	if got := claims("crm", job); got != [2]bool{false, false} {
		t.Errorf("after a restart: %v", got)
	}
}

func TestTheFileStaysSmall(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger")
	l, store := reopen(t, path)
	l.Attempts(Secret{Name: "kept"}, nil).Hold("rejected")
	for i := range 5 * slack {
		if err := store.Put(fmt.Sprint(i), []byte("1"), time.Unix(1, 0)); err != nil {
			t.Fatal(err)
		}
	}
	_ = store.Close()
	l, store = reopen(t, path)
	defer func() { _ = store.Close() }()
	if len(store.values) > slack+2 || l.Check(Secret{Name: "kept"}) == nil {
		t.Errorf("%d values are left, and the hold is %v", len(store.values), l.Check(Secret{Name: "kept"}))
	}
}

func TestVersion1Opens(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	l, store := reopen(t, filepath.Join(dir, "v1.jsonl"))
	defer func() { _ = store.Close() }()
	holds, err := l.Holds()
	if err != nil || len(holds) != 2 || holds[0].Reason != "the site rejected it" || holds[1].Reason != interrupted {
		t.Errorf("holds: %+v, %v", holds, err)
	}
	if state, found, _ := l.JobState(Job{Dispatcher: "platform", ID: "j1"}); !found || state.Outcome != "logged_in" {
		t.Errorf("job: %+v", state)
	}
}

func BenchmarkAttempt(b *testing.B) {
	l, store := reopen(b, filepath.Join(b.TempDir(), "ledger"))
	defer func() { _ = store.Close() }()
	for b.Loop() {
		end, err := l.Attempts(Secret{Name: "crm"}, nil).Begin(b.Context())
		if err != nil {
			b.Fatal(err)
		}
		end(secret.AttemptAccepted)
	}
}

func TestAnyChangedCharacterIsNoticed(t *testing.T) {
	for _, kept := range []string{"v1.jsonl", "v2.jsonl"} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(dir, kept)
		l, store := reopen(t, path)
		if _, used, _ := l.JobState(Job{Dispatcher: "platform", ID: "j1"}); !used || l.Check(Secret{Name: "crm", Revision: "R1"}) == nil {
			t.Errorf("%s lost its job or its hold", kept)
		}
		_ = store.Close()
		sound, _ := os.ReadFile(path)
		for at := range sound {
			changed := bytes.Clone(sound)
			changed[at] ^= 3 // which also turns version 2 into 1
			if err := os.WriteFile(path, changed, 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := Snapshot(path); err == nil {
				t.Errorf("%s: a change at byte %d passed", kept, at)
			}
		}
	}
}
