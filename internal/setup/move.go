package setup

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
)

// copyHome copies all but the paths that stay, and returns what it copied, each
// folder before its content. The copy gets the given settings, if any, in place of its own.
func copyHome(from, to place, stay []string, settings string) (copied []string, err error) {
	var names []string
	err = from.user.act(func() error {
		return fs.WalkDir(os.DirFS(string(from.Home)), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case !slices.Contains(stay, from.File(name)):
				names = append(names, name)
			case entry.IsDir():
				return fs.SkipDir
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if from.File(name) != from.Config() {
			if err := copyOne(from, to, name); err != nil {
				return nil, err
			}
		}
		copied = append(copied, from.File(name))
	}
	if settings != "" {
		err = to.user.act(func() error { return writeFile(to.Config(), strings.NewReader(settings), 0o600) })
	}
	return copied[1:], err // the folder itself stays
}

// copyOne reads through a link, so that the copy depends on nothing outside. It passes over sockets.
func copyOne(from, to place, name string) error {
	var info fs.FileInfo
	var source *os.File
	err := from.user.act(func() (err error) {
		if info, err = os.Stat(from.File(name)); err == nil && info.Mode().IsRegular() {
			source, err = os.Open(from.File(name))
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return to.user.act(func() error { return os.MkdirAll(to.File(name), 0o700) })
	case source == nil:
		return nil
	}
	defer func() { _ = source.Close() }()
	return to.user.act(func() error { return writeFile(to.File(name), source, info.Mode().Perm()&0o700|0o600) })
}

// flushDisks makes the copy outlast a power cut before the original goes.
func flushDisks() { syscall.Sync() }
