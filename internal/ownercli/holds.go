package ownercli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"keyusher/internal/ledger"
)

// readHolds opens a copy of the ledger, since opening one may repair or compact
// it, and a running worker must stay its only writer.
func readHolds(path string) ([]ledger.Hold, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "keyusher")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path = filepath.Join(dir, filepath.Base(path))
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return nil, err
	}
	store, err := ledger.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = store.Close() }()
	return ledger.New(store).Holds()
}
