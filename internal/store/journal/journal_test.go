package journal

import (
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A limit on file size cuts a write short just as a full disk does.
func TestAFailedWriteLeavesNoHalfLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	file, _, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	first := strings.Repeat("a", 100_000)
	if err := file.Append([]byte(first)); err != nil {
		t.Fatal(err)
	}
	signal.Ignore(syscall.SIGXFSZ)
	var before syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100_005, Max: before.Max}); err != nil {
		t.Fatal(err)
	}
	full := file.Append([]byte("does not fit"))
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before); err != nil {
		t.Fatal(err)
	}
	if full == nil {
		t.Fatal("a write past the limit succeeded")
	}
	if err := file.Append([]byte("last")); err != nil {
		t.Fatal(err)
	}
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
	if content, _ := os.ReadFile(path); string(content) != first+"\nlast\n" {
		t.Errorf("the file ends %q", content[len(first):])
	}
}
