package remember

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"keyusher/origin"
	"keyusher/secret"
)

var (
	testKey = bytes.Repeat([]byte{7}, 32)
	crm     = Binding{Owner: "agent:sales", Name: "crm", Revision: "r1", URL: "https://crm.example.com/",
		Origins: origin.Set{origin.Of("https://a.example.com"), origin.Of("https://b.example.com")}}
)

func keys(all ...[]byte) func() [][]byte { return func() [][]byte { return all } }

// newStore returns a store whose clock the test moves.
func newStore(home string) (*Store, *time.Time) {
	s, now := New(home, keys(testKey)), time.Unix(1_800_000_000, 0)
	s.now = func() time.Time { return now }
	return s, &now
}

func save(t *testing.T, m secret.Memory, state string) {
	t.Helper()
	if err := m.Save(t.Context(), secret.New(state)); err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, m secret.Memory, want string) {
	t.Helper()
	if got, err := m.Load(t.Context()); err != nil || got.Reveal() != want {
		t.Errorf("loaded %q, %v; want %q", got.Reveal(), err, want)
	}
}

func sessionFiles(s *Store) []string {
	files, _ := filepath.Glob(filepath.Join(s.dir, "*"+sessionSuffix))
	return files
}

func TestVersion1StillOpens(t *testing.T) {
	s, _ := newStore("testdata/v1")
	expect(t, s.Memory(crm, time.Hour), "cookie=monster")
}

func TestASessionReturnsOnlyToItsBinding(t *testing.T) {
	home := t.TempDir()
	s, _ := newStore(home)
	save(t, s.Memory(crm, time.Hour), "cookie=monster")
	file := sessionFiles(s)[0]
	content, _ := os.ReadFile(file)
	if bytes.Contains(content, []byte("monster")) {
		t.Error("the state is in the clear")
	}
	for _, change := range []func(*Binding){
		func(b *Binding) { b.Owner = "agent:support" },
		func(b *Binding) { b.Name = "wiki" },
		func(b *Binding) { b.Revision = "r2" },
		func(b *Binding) { b.URL += "admin" },
		func(b *Binding) { b.Origins = b.Origins[:1] },
		func(b *Binding) { b.Owner, b.Name = "agent:salesc", "rm" },
	} {
		other := crm
		change(&other)
		m := s.Memory(other, time.Hour)
		expect(t, m, "")
		// Nor does a copy under the other's file name open.
		if err := os.WriteFile(m.(*memory).path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		expect(t, m, "")
	}
	reordered := crm
	reordered.Origins = origin.Set{crm.Origins[1], crm.Origins[0]}
	expect(t, s.Memory(reordered, time.Hour), "cookie=monster")
	expect(t, New(home, keys(bytes.Repeat([]byte{8}, 32))).Memory(crm, time.Hour), "")
	if s.Memory(crm, 0) != nil {
		t.Error("a job with no lifetime got a memory")
	}
}

func TestUseDoesNotProlongASession(t *testing.T) {
	s, now := newStore(t.TempDir())
	save(t, s.Memory(crm, time.Hour), "first")
	*now = now.Add(50 * time.Minute)
	expect(t, s.Memory(crm, 30*time.Minute), "")
	m := s.Memory(crm, time.Hour)
	expect(t, m, "first")
	save(t, m, "refreshed")
	expect(t, s.Memory(crm, time.Hour), "refreshed")
	*now = now.Add(10 * time.Minute)
	expect(t, s.Memory(crm, 24*time.Hour), "")
	save(t, m, "late")
	if len(sessionFiles(s)) != 0 {
		t.Error("an expired session is on disk")
	}
}

func TestTheExpiryCannotBeEdited(t *testing.T) {
	s, _ := newStore(t.TempDir())
	save(t, s.Memory(crm, time.Hour), "state")
	file := sessionFiles(s)[0]
	content, _ := os.ReadFile(file)
	if err := os.WriteFile(file, bytes.Replace(content, []byte(" 1800003600"), []byte(" 1900003600"), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, s.Memory(crm, time.Hour), "")
}

func TestSweepTakesOnlyTheExpired(t *testing.T) {
	s, now := newStore(t.TempDir())
	save(t, s.Memory(Binding{Name: "short"}, time.Minute), "state")
	save(t, s.Memory(crm, time.Hour), "state")
	*now = now.Add(time.Minute)
	if err := s.Sweep(); err != nil || len(sessionFiles(s)) != 1 {
		t.Errorf("%v, with %d files left", err, len(sessionFiles(s)))
	}
	expect(t, s.Memory(crm, time.Hour), "state")

	*now = now.Add(time.Hour)
	if save(t, s.Memory(Binding{Name: "later"}, time.Minute), "state"); len(sessionFiles(s)) != 1 {
		t.Error("a worker that keeps running keeps expired files")
	}
}

func TestForgetOutlastsAnOpenSession(t *testing.T) {
	for wiki, forget := range map[string]func(*Store) (int, error){
		"kept": func(s *Store) (int, error) { return s.Forget("crm") },
		"":     func(s *Store) (int, error) { return s.Forget("") },
	} {
		home := t.TempDir()
		worker, _ := newStore(home)
		open := worker.Memory(crm, time.Hour)
		save(t, open, "state")
		save(t, worker.Memory(Binding{Name: "wiki"}, time.Hour), "kept")
		if count, err := forget(New(home, keys(testKey))); err != nil || count == 0 {
			t.Fatalf("forgot %d, %v", count, err)
		}
		save(t, open, "saved on close")
		next := worker.Memory(crm, time.Hour)
		expect(t, next, "")
		expect(t, worker.Memory(Binding{Name: "wiki"}, time.Hour), wiki)
		save(t, next, "new login")
		expect(t, worker.Memory(crm, time.Hour), "new login")
		save(t, next, "")
		expect(t, worker.Memory(crm, time.Hour), "")
	}
}

func TestANewKeyKeepsSessionsAndShutsTheOldOneOut(t *testing.T) {
	home, all := t.TempDir(), [][]byte{testKey}
	s := New(home, func() [][]byte { return all })
	open := s.Memory(crm, time.Hour)
	save(t, open, "before")
	all = append(all, bytes.Repeat([]byte{9}, 32))
	expect(t, s.Memory(crm, time.Hour), "before")
	save(t, open, "after")
	expect(t, s.Memory(crm, time.Hour), "after")
	expect(t, New(home, keys(testKey)).Memory(crm, time.Hour), "")
	if count, err := s.Forget(crm.Name); count != 1 || err != nil {
		t.Errorf("forgot %d, %v", count, err)
	}
	if New(home, keys()).Memory(crm, time.Hour) != nil {
		t.Error("a locked vault remembers")
	}
}
