package vault

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/rogpeppe/go-internal/lockedfile"

	"keyusher/fault"
)

// File keeps a vault's encrypted bytes: on disk, or with a worker whose folder
// the owner cannot enter.
type File interface {
	Open() (io.ReadCloser, error)
	// Rewrite stores what change makes of the content, unless that is nil, and
	// loses no other writer's change. It may call change more than once.
	Rewrite(change func(content []byte) ([]byte, error)) error
}

// onDisk is the File at a path.
type onDisk string

func (path onDisk) Open() (io.ReadCloser, error) { return os.Open(string(path)) }

func (path onDisk) Rewrite(change func([]byte) ([]byte, error)) error {
	unlock, err := path.lock()
	if err != nil {
		return err
	}
	defer unlock()
	content, err := os.ReadFile(string(path))
	if err == nil {
		content, err = change(content)
	}
	if err != nil || content == nil {
		return err
	}
	return path.write(content)
}

// create leaves a file alone that another process was quicker to make.
func (path onDisk) create(content []byte) error {
	if err := os.MkdirAll(path.home(), 0o700); err != nil {
		return path.writeFault(err)
	}
	unlock, err := path.lock()
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Lstat(string(path)); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return path.write(content)
}

func (path onDisk) home() string { return filepath.Dir(string(path)) }

// lock also deletes the drafts, which can then only be those of killed writers.
func (path onDisk) lock() (unlock func(), err error) {
	file, err := lockedfile.OpenFile(string(path)+".lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, path.writeFault(err)
	}
	for _, draft := range path.drafts() {
		_ = os.Remove(draft) // the next writer tries again
	}
	return func() { _ = file.Close() }, nil
}

// tidy deletes what a killed writer left. With nothing to delete it takes no
// lock, so a vault on a read-only disk opens.
func (path onDisk) tidy() {
	if len(path.drafts()) > 0 {
		if unlock, err := path.lock(); err == nil {
			unlock()
		}
	}
}

// drafts lists renameio's temporary files: a dot, the name and a number.
func (path onDisk) drafts() (paths []string) {
	files, _ := os.ReadDir(path.home())
	for _, file := range files {
		if number, ok := strings.CutPrefix(file.Name(), "."+FileName); ok && number != "" && strings.Trim(number, "0123456789") == "" {
			paths = append(paths, filepath.Join(path.home(), file.Name()))
		}
	}
	return paths
}

func (path onDisk) write(content []byte) error {
	if err := renameio.WriteFile(string(path), content, 0o600, renameio.WithTempDir(path.home())); err != nil {
		return path.writeFault(err)
	}
	// The rename has happened, so a folder that cannot be synced is no failure.
	if dir, err := os.Open(path.home()); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return nil
}

func (path onDisk) writeFault(err error) error {
	return fault.New("vault_unwritable", fmt.Sprintf("the vault was left as it was, since it cannot be written: %v", err),
		"free some space or mend the permissions of "+path.home()+", and try again")
}
