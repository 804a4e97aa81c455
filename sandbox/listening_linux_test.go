package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// listeners returns the addresses at which a process holds a listening TCP socket, in its own network.
func listeners(pid int) (addresses []string) {
	held := map[string]bool{}
	for _, descriptor := range must(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))) {
		target, _ := os.Readlink(descriptor)
		held[target] = true
	}
	for _, table := range []string{"tcp", "tcp6"} {
		rows, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, table))
		for row := range strings.Lines(string(rows)) {
			const address, state, inode, listening = 1, 3, 9, "0A"
			if columns := strings.Fields(row); len(columns) > inode && columns[state] == listening && held["socket:["+columns[inode]+"]"] {
				addresses = append(addresses, columns[address])
			}
		}
	}
	return addresses
}

func TestNoProcessOfABrowserListens(t *testing.T) {
	if serve(t, say("")); len(listeners(os.Getpid())) == 0 {
		t.Fatal("the test does not see a listener of its own")
	}
	for _, isolation := range isolations {
		b, _ := start(t, newLauncher(t, Config{Isolation: isolation}))
		seen := 0
		for _, entry := range must(os.ReadDir("/proc")) {
			pid, _ := strconv.Atoi(entry.Name())
			if group, err := unix.Getpgid(pid); pid == 0 || err != nil || group != b.cell.cmd.Process.Pid {
				continue
			}
			if seen++; len(listeners(pid)) > 0 {
				t.Errorf("%s: process %d listens at %s", isolation, pid, listeners(pid))
			}
		}
		if seen < 3 {
			t.Errorf("%s: only %d of the browser's processes were found", isolation, seen)
		}
	}
}
