package sandbox

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Main must be the first call of main and of TestMain. On macOS it does nothing.
func Main() {}

// ReapOrphans does nothing on macOS, where the worker is never process 1.
func ReapOrphans() {}

// ScheduleAsBatch does nothing on macOS, which has no such policy.
func ScheduleAsBatch() {}

// DisableCoreDumps keeps the worker's memory out of files and debuggers.
func DisableCoreDumps() error {
	return errors.Join(unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}), unix.PtraceDenyAttach())
}

func startInNamespaces(context.Context, launch) (*cell, error) { return nil, errors.ErrUnsupported }

func measureGroup(group int) (total usage) {
	sizes, _ := exec.Command("/bin/ps", "-o", "rss=", "-g", strconv.Itoa(group)).Output()
	for size := range strings.FieldsSeq(string(sizes)) {
		kib, _ := strconv.ParseInt(size, 10, 64)
		total.bytes += kib << 10
		total.processes++
	}
	return total
}

func (l *Launcher) probeIsolation(*tab) []Check {
	return []Check{finding("isolation", "macOS has no namespaces: the browser has Chrome's own sandbox, a temporary profile and the proxy", nil)}
}
