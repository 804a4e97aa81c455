package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"keyusher/fault"
	"keyusher/internal/store/journal"
)

// Store keeps the ledger's small values. Workers that share one share their
// holds and used jobs. A zero until keeps a value for good.
type Store interface {
	// Get returns nil for a key that is absent or expired.
	Get(key string) ([]byte, error)
	// Put sets a value. Nil removes it.
	Put(key string, value []byte, until time.Time) error
	// Create sets a value if the key is absent, and reports whether it was.
	Create(key string, value []byte, until time.Time) (bool, error)
	List(prefix string) (map[string][]byte, error)
	// Sync returns once what was written would outlast a power cut.
	Sync() error
	// Lock waits until nobody else has the key locked.
	Lock(ctx context.Context, key string) (unlock func(), err error)
}

// slack is how many dead lines the file may hold beyond its live ones.
const slack = 4096

// LocalStore is the Store of one worker: a map, and a journal of its changes.
type LocalStore struct {
	mu       sync.Mutex
	values   map[string]line
	locks    map[string]chan struct{}
	path     string
	file     *journal.File // nil keeps nothing on disk
	written  int           // lines since the last compaction
	kept     int           // lines that it kept
	outdated bool          // the file was read with lines that have no checksum
}

// InMemory returns a store that ends with the process.
func InMemory() *LocalStore {
	return &LocalStore{values: map[string]line{}, locks: map[string]chan struct{}{}}
}

// OpenFile returns the store that is kept at path. It has one writer.
func OpenFile(path string) (*LocalStore, error) {
	s, err := Snapshot(path)
	if err != nil {
		return nil, err
	}
	if s.file, _, err = journal.Open(path); err != nil {
		return nil, unwritable(err)
	}
	s.path = path
	s.compact()
	return s, nil
}

// Snapshot returns a copy in memory of the store at path, which a worker may have open.
func Snapshot(path string) (*LocalStore, error) {
	s := InMemory()
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, unwritable(err)
	}
	for text := range bytes.Lines(data) {
		s.written++
		l, sound := decodeLine(text[:len(text)-1])
		finished := bytes.HasSuffix(text, []byte("\n"))
		if !finished && !sound {
			break // so what it announced never happened
		}
		if !finished || !sound {
			return nil, fault.New("ledger_damaged", fmt.Sprintf("%s: line %d is damaged or of a newer format", path, s.written),
				"use the keyusher that wrote it, or remove that line, which may forget one hold or one used job")
		}
		s.values[l.Key], s.outdated = l, s.outdated || l.Version < formatVersion
	}
	return s, nil
}

// compact drops what is dead, once there is enough of it to pay for the work.
// If the new file cannot be written, the old one is still right.
func (s *LocalStore) compact() {
	if s.written < s.kept+slack && !s.outdated {
		return
	}
	maps.DeleteFunc(s.values, func(_ string, l line) bool { return !l.live() })
	s.written, s.kept, s.outdated = 0, len(s.values), false
	if s.file == nil {
		return
	}
	if fresh, err := s.rewrite(); err == nil {
		_ = s.file.Close()
		s.file = fresh
	}
}

func (s *LocalStore) rewrite() (*journal.File, error) {
	temporary := s.path + ".new"
	_ = os.Remove(temporary)
	fresh, _, err := journal.Open(temporary)
	if err != nil {
		return nil, err
	}
	for _, l := range s.values {
		if err = appendLine(fresh, l); err != nil {
			break
		}
	}
	if err == nil {
		err = fresh.Sync()
	}
	if err == nil {
		err = os.Rename(temporary, s.path)
	}
	if err != nil {
		return nil, errors.Join(err, fresh.Close(), os.Remove(temporary))
	}
	if dir, err := os.Open(filepath.Dir(s.path)); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return fresh, nil
}

func appendLine(file *journal.File, l line) error {
	text, err := l.encode()
	if err != nil {
		return err
	}
	return file.Append(text)
}

func (s *LocalStore) put(key string, value []byte, until time.Time) error {
	l := line{formatVersion, key, value, until}
	if s.file != nil {
		if err := appendLine(s.file, l); err != nil {
			return unwritable(err)
		}
	}
	if s.values[key] = l; value == nil {
		delete(s.values, key)
	}
	s.written++
	s.compact()
	return nil
}

// Get implements Store.
func (s *LocalStore) Get(key string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.values[key]; l.live() {
		return l.Value, nil
	}
	return nil, nil
}

// Put implements Store.
func (s *LocalStore) Put(key string, value []byte, until time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.put(key, value, until)
}

// Create implements Store.
func (s *LocalStore) Create(key string, value []byte, until time.Time) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values[key].live() {
		return false, nil
	}
	err := s.put(key, value, until)
	return err == nil, err
}

// List implements Store.
func (s *LocalStore) List(prefix string) (map[string][]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := map[string][]byte{}
	for key, l := range s.values {
		if strings.HasPrefix(key, prefix) && l.live() {
			found[key] = l.Value
		}
	}
	return found, nil
}

// Sync implements Store.
func (s *LocalStore) Sync() error {
	s.mu.Lock()
	file := s.file
	s.mu.Unlock()
	if file == nil {
		return nil
	}
	// A compaction that closed the file meanwhile has synced all it held.
	if err := file.Sync(); err != nil && !errors.Is(err, os.ErrClosed) {
		return unwritable(err)
	}
	return nil
}

// Lock implements Store.
func (s *LocalStore) Lock(ctx context.Context, key string) (func(), error) {
	for {
		s.mu.Lock()
		freed, taken := s.locks[key]
		if !taken {
			freed = make(chan struct{})
			s.locks[key] = freed
		}
		s.mu.Unlock()
		if !taken {
			return func() {
				s.mu.Lock()
				defer s.mu.Unlock()
				delete(s.locks, key)
				close(freed)
			}, nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// MoveTo hands every value to another store, whose own values win.
func (s *LocalStore) MoveTo(other Store) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, l := range s.values {
		if !l.live() {
			continue
		}
		if _, err := other.Create(key, l.Value, l.Until); err != nil {
			return err
		}
		if err := s.put(key, nil, time.Time{}); err != nil {
			return err
		}
	}
	return nil
}

// Close writes the store to the disk and closes it.
func (s *LocalStore) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}

func unwritable(err error) error {
	return fault.New("ledger_unwritable", fmt.Sprintf("the record of attempts cannot be kept: %v", err),
		"free some disk space, or correct the file's permissions")
}
