// Package remember keeps sites' sessions between logins: encrypted, for a
// limited time, and for one owner and account only.
package remember

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/renameio/v2"

	"keyusher/fault"
	"keyusher/origin"
	"keyusher/secret"
)

// KeyPurpose names the vault's sub-key that New takes.
const KeyPurpose = "remembered sessions"

const (
	folderName    = "remembered"
	sessionSuffix = ".session"
	// A generation file changes with each Forget, so that a session which was
	// open at the time cannot bring back what was forgotten.
	generationSuffix = ".generation"
)

// Store is the remembered sessions of a home folder. Several processes may use
// one folder at once.
type Store struct {
	dir  string
	keys func() [][]byte
	now  func() time.Time
	// sweptIn is the hour of the last sweep that a Save began.
	sweptIn atomic.Int64
}

// Binding says whose session is kept. A session is given back only to a Binding
// that is equal in every part.
type Binding struct {
	// Owner is the caller whose job it is.
	Owner string
	// Name is the entry's name or the secret's reference, as Forget takes it.
	Name string
	// Revision is the entry's, so that an edit starts afresh.
	Revision string
	URL      string
	Origins  origin.Set
}

// New returns the store of a home folder. It touches no file. keys gives the
// keys so far, oldest first, or none while the vault is locked. The first names
// the files, the last encrypts, and any decrypts.
func New(home string, keys func() [][]byte) *Store {
	return &Store{dir: filepath.Join(home, folderName), keys: keys, now: time.Now}
}

// Under returns the store whose keys come from a vault, such as with its SubKeys.
func Under(home string, subKeys func(purpose string) [][]byte) *Store {
	return New(home, func() [][]byte { return subKeys(KeyPurpose) })
}

// Memory returns one job's access to its session, which is kept for at most
// lifetime from its first Save. With no lifetime or no key it returns nil.
func (s *Store) Memory(b Binding, lifetime time.Duration) secret.Memory {
	if lifetime <= 0 || len(s.keys()) == 0 {
		return nil
	}
	origins := make([]string, len(b.Origins))
	for i, o := range b.Origins {
		origins[i] = o.String()
	}
	slices.Sort(origins)
	binding := append([]string{b.Owner, b.Name, b.Revision, b.URL}, slices.Compact(origins)...)
	generation := s.generation(b.Name)
	return &memory{
		store: s, name: b.Name, generation: generation, lifetime: lifetime,
		path:    filepath.Join(s.dir, s.hideName(b.Name)+"-"+hex.EncodeToString(derive(s.keys()[0], "file", binding...)[:16])+sessionSuffix),
		binding: append(binding, generation),
	}
}

// Forget deletes every owner's session under a name, or with no name every
// session, and says how many there were.
func (s *Store) Forget(name string) (int, error) {
	// On a full disk this fails, and the sessions must go all the same.
	markErr := s.write(s.generationPath(name), []byte(rand.Text()))
	prefix := s.hideName(name)
	count, err := s.remove(func(file string) bool { return name == "" || strings.HasPrefix(file, prefix) })
	return count, storeFault(errors.Join(err, markErr))
}

// Sweep deletes the sessions that have expired. They are unusable before that.
// It also deletes the drafts, whose names start with a dot, of killed writers.
func (s *Store) Sweep() error {
	files, _ := os.ReadDir(s.dir) // remove reports it
	for _, file := range files {
		if info, err := file.Info(); err == nil && file.Name()[0] == '.' && time.Since(info.ModTime()) > time.Minute {
			_ = os.Remove(filepath.Join(s.dir, file.Name()))
		}
	}
	_, err := s.remove(func(file string) bool {
		h, err := readHeader(filepath.Join(s.dir, file))
		return err == nil && !s.now().Before(h.expires)
	})
	return storeFault(err)
}

func (s *Store) remove(matches func(file string) bool) (count int, err error) {
	files, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, file := range files {
		if strings.HasSuffix(file.Name(), sessionSuffix) && matches(file.Name()) {
			err = errors.Join(err, removeFile(filepath.Join(s.dir, file.Name())))
			count++
		}
	}
	return count, err
}

func (s *Store) write(path string, content []byte) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(s.dir))
}

// generation is a text that changes whenever the name's sessions are forgotten.
func (s *Store) generation(name string) string {
	own, _ := os.ReadFile(s.generationPath(name))
	all, _ := os.ReadFile(s.generationPath(""))
	return string(own) + "/" + string(all)
}

func (s *Store) generationPath(name string) string {
	return filepath.Join(s.dir, s.hideName(name)+generationSuffix)
}

func (s *Store) hideName(name string) string {
	return hex.EncodeToString(derive(s.keys()[0], "name", name)[:16])
}

func derive(key []byte, purpose string, parts ...string) []byte {
	mac := hmac.New(sha256.New, key)
	_, _ = fmt.Fprintf(mac, "%s %q", purpose, parts) // quoting keeps the parts apart
	return mac.Sum(nil)
}

func removeFile(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func storeFault(err error) error {
	if err == nil {
		return nil
	}
	return fault.New("cannot_write", fmt.Sprintf("the remembered sessions cannot be changed: %v", err),
		"free some space or mend the permissions of that folder")
}
