// Package share lets an installed worker into the owner's granted folders and
// files. It runs with the owner's rights, so it gives away only what is theirs.
package share

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"keyusher/fault"
	"keyusher/internal/acl"
	"keyusher/internal/api"
	"keyusher/internal/store/vault"
)

const (
	listName   = "shared.json"
	othersRead = 0o004
)

// With is a worker's user, and the owner's home folder that lists what it has been given.
type With struct {
	Worker int
	Home   api.Home
}

// given is a line of that list.
type given struct {
	Path string `json:"path"`
	// MadeReadable is set if the file's mode was changed.
	MadeReadable bool `json:"made_readable,omitempty"`
}

// Folders opens an entry's granted folders.
func (w With) Folders(e vault.Entry) error {
	if e.UploadDir != "" {
		if err := w.give(given{Path: e.UploadDir}, w.uploads); err != nil {
			return err
		}
	}
	if e.DownloadDir == "" {
		return nil
	}
	return w.give(given{Path: e.DownloadDir}, func(dir string) error {
		// A download belongs to the worker, so the owner needs a right to it.
		return errors.Join(acl.Allow(dir, w.Worker, acl.Read|acl.Write|acl.Enter), acl.AllowInNew(dir, os.Geteuid(), acl.Read|acl.Write))
	})
}

func (w With) uploads(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			err = errors.Join(acl.Allow(path, w.Worker, acl.Read|acl.Enter), acl.AllowInNew(path, w.Worker, acl.Read|acl.Enter))
		case entry.Type().IsRegular():
			err = acl.Allow(path, w.Worker, acl.Read)
		}
		if err != nil && (path != dir || othersMay(dir, acl.Read|acl.Enter)) {
			return nil // what is not the owner's stays as it is
		}
		return err
	})
}

// File opens a file that its program replaces at each save, as KeePassXC does.
// The mode outlives that and an access list does not, so the file is made
// readable to all who reach it, behind a folder that keeps other users out.
func (w With) File(path string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return refusal(path, err)
	}
	closed := !othersMay(path, acl.Read)
	if closed && !slices.ContainsFunc(Parents(path), func(dir string) bool { return !othersMay(dir, acl.Enter) }) {
		return fault.New("cannot_write", fmt.Sprintf("the worker cannot be given %s without every user getting it", path),
			fmt.Sprintf("run `chmod o= %s`, or move the file to a folder that others cannot enter", filepath.Dir(path)))
	}
	return w.give(given{path, closed}, func(path string) error {
		if !closed {
			return nil
		}
		return changeMode(path, func(mode fs.FileMode) fs.FileMode { return mode | othersRead })
	})
}

// give lists a path before it opens it and the way to it, so that TakeBack misses nothing.
func (w With) give(item given, open func(path string) error) error {
	if list := w.list(); !slices.Contains(list, item) {
		text, _ := json.Marshal(append(list, item)) // it always marshals
		if err := errors.Join(os.MkdirAll(string(w.Home), 0o700), renameio.WriteFile(w.Home.File(listName), text, 0o600)); err != nil {
			return refusal(item.Path, err)
		}
	}
	for _, dir := range Parents(item.Path) {
		if !othersMay(dir, acl.Enter) {
			if err := acl.Allow(dir, w.Worker, acl.Enter); err != nil {
				return refusal(item.Path, err)
			}
		}
	}
	return refusal(item.Path, open(item.Path))
}

// TakeBack undoes all that was given, as far as it is still there and the owner's.
func (w With) TakeBack() {
	for _, item := range w.list() {
		for _, dir := range Parents(item.Path) {
			_ = acl.Revoke(dir, w.Worker)
		}
		if item.MadeReadable {
			_ = changeMode(item.Path, func(mode fs.FileMode) fs.FileMode { return mode &^ othersRead })
		}
		_ = filepath.WalkDir(item.Path, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type()&fs.ModeSymlink == 0 {
				_ = acl.Revoke(path, w.Worker, os.Geteuid())
			}
			return nil
		})
	}
	_ = os.Remove(w.Home.File(listName))
}

// Paths lists what has been given, and the list's own file.
func (w With) Paths() []string {
	paths := []string{w.Home.File(listName)}
	for _, item := range w.list() {
		paths = append(paths, item.Path)
	}
	return paths
}

func (w With) list() (list []given) {
	if text, err := os.ReadFile(w.Home.File(listName)); err == nil {
		_ = json.Unmarshal(text, &list) // a damaged list starts afresh
	}
	return list
}

// Parents lists the folders above an absolute path, the nearest first.
func Parents(path string) (dirs []string) {
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		dirs = append(dirs, parent)
	}
	return dirs
}

func othersMay(path string, rights acl.Rights) bool {
	info, err := os.Stat(path)
	return err == nil && acl.Rights(info.Mode().Perm())&rights == rights
}

func changeMode(path string, change func(fs.FileMode) fs.FileMode) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return os.Chmod(path, change(info.Mode()))
}

func refusal(path string, err error) error {
	if err == nil {
		return nil
	}
	return fault.New("cannot_write", fmt.Sprintf("the worker cannot be given %s: %v", path, err),
		"use one that you own, on a file system with access control lists, such as ext4, XFS or Btrfs")
}
