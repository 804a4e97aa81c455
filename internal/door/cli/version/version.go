// Package version is apart from package cli because runtime/debug is initialised
// late, and would hold the agent's verbs back.
package version

import "runtime/debug"

// String is the version that the Go tool stamped into the binary.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
