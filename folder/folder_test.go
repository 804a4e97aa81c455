package folder

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAPathWithNoLinkOpens(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err = errors.Join(err, os.MkdirAll(dir+"/real/below", 0o700), os.Symlink("real", dir+"/link")); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]error{"/real/below/": nil, "/link": ErrLinked, "/link/below": ErrLinked, "/none": os.ErrNotExist} {
		root, err := Open(dir + path)
		if !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", path, err, want)
		} else if err == nil {
			_ = root.Close()
		}
	}
}
