package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"keyusher/fault"
)

const namespacesFix = "allow user namespaces: in Docker or Kubernetes use the security options in deploy/; " +
	"on Ubuntu 24.04 load deploy/apparmor/keyusher; elsewhere raise the sysctl user.max_user_namespaces " +
	"(docs/deploy.md has each)"

// startFault gives a failure to start a browser its fix.
func startFault(err error) error {
	if _, known := errors.AsType[*fault.Error](err); known || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return fault.New("no_sandbox", fmt.Sprintf("the browser could not be started: %v", err),
		"check the worker's free memory and limits on files and processes; `keyusher doctor` tests each layer")
}

// exitFault explains a browser that ended by itself.
func exitFault(state *os.ProcessState, startupLog string) *fault.Error {
	var last string
	for line := range strings.Lines(startupLog) {
		line = strings.TrimSpace(line)
		switch {
		case strings.Contains(line, "No usable sandbox"), strings.Contains(line, "SUID sandbox"), strings.Contains(line, "Failed to move to new namespace"):
			return fault.New("no_sandbox", "Chrome could not start its own sandbox", namespacesFix)
		case strings.Contains(line, "error while loading shared libraries"):
			return fault.New("no_browser", line, "install the browser's libraries in the system's library folders")
		case last == "" && (strings.Contains(line, "FATAL") || strings.Contains(line, "Check failed")):
			last = ": " + line
		}
	}
	return lostFault(fmt.Sprintf("the browser ended (%v)%s", state, last))
}

func lostFault(how string) *fault.Error {
	return fault.New("browser_lost", how, "log in again; if it keeps happening, run `keyusher doctor`")
}
