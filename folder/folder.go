// Package folder opens a granted folder, whose path may be in an agent's hands.
package folder

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"keyusher/fault"
)

// ErrLinked is the refusal of a folder whose path leads somewhere else.
var ErrLinked = fault.New("outside_sandbox", "a granted folder has been replaced by a link",
	"put the folder back, or ask the owner to grant the other one")

// Open opens the folder at a path that had no link in it when it was granted.
// An agent could otherwise point it at the worker's own files. It judges what
// was opened, so a path that changes meanwhile gains nothing.
func Open(path string) (*os.Root, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	opened, err := whereIs(root)
	if err == nil && opened != filepath.Clean(path) {
		err = ErrLinked
	}
	if err != nil {
		_ = root.Close()
		return nil, err
	}
	return root, nil
}

func whereIs(root *os.Root) (string, error) {
	if runtime.GOOS != "linux" {
		return filepath.EvalSymlinks(root.Name())
	}
	dir, err := root.Open(".")
	if err != nil {
		return "", err
	}
	defer func() { _ = dir.Close() }()
	return os.Readlink(fmt.Sprint("/proc/self/fd/", dir.Fd()))
}
