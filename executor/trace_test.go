package executor_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"keyusher/login/trace"
)

var saveTraces = flag.String("traces", "", "a folder in which to save the trace of each flow")

// replaysAlike ends the session, and wants its trace to give the login's own moves with no browser.
func (a *agent) replaysAlike(name string) {
	a.t.Helper()
	a.session.Close()
	data, err := a.session.Trace()
	if err != nil {
		a.t.Fatal(err)
	}
	fmt.Fprintln(&a.seen, string(data))
	kept, err := trace.Parse(data)
	if err != nil {
		a.t.Fatal(err)
	}
	decided, err := kept.Replay()
	if err != nil {
		a.t.Fatal(err)
	}
	if last := decided[len(decided)-1]; last.Was != "" {
		a.t.Errorf("step %d was %q, and replays as %q by %s", len(decided), last.Was, trace.Name(last.Move), last.Move.Rule)
	}
	if *saveTraces != "" {
		file := strings.NewReplacer(" ", "-", "'", "", ",", "").Replace(strings.ToLower(name)) + ".trace.json"
		if err := os.WriteFile(filepath.Join(*saveTraces, file), data, 0o644); err != nil {
			a.t.Fatal(err)
		}
	}
}
