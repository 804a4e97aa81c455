package executor_test

import (
	"testing"

	"keyusher/testpages/flows"
)

func TestFlows(t *testing.T) {
	t.Parallel()
	for _, flow := range flows.All() {
		t.Run(flow.Name, func(t *testing.T) {
			t.Parallel()
			a := open(t, flow)
			judge(a)
			a.replaysAlike(flow.Name)
		})
	}
}

// judge logs in and holds the verdict against what the site saw.
func judge(a *agent) {
	a.t.Helper()
	verdict, err := a.login()
	if err != nil {
		a.t.Fatal(err)
	}
	for _, wrong := range a.run.Judge(verdict) {
		a.t.Error(wrong)
	}
	if a.t.Failed() {
		a.t.Logf("%s at %s: %s\n%s", verdict.Outcome, verdict.Screen.URL, verdict.Evidence, verdict.Screen.View)
	}
}
