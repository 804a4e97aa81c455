package agent

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"keyusher/fault"
	"keyusher/internal/api"
)

// slowWorker answers `before` until `at` has passed, as a worker would after
// waiting as long as each call allows.
type slowWorker struct {
	at     time.Time
	before api.Reply
	calls  []api.Request
}

func (w *slowWorker) Call(_ context.Context, req api.Request) api.Reply {
	w.calls = append(w.calls, req)
	allowed := 25 * time.Second
	if req.TimeoutMS > 0 {
		allowed = time.Duration(req.TimeoutMS) * time.Millisecond
	}
	<-time.After(min(allowed, time.Until(w.at)))
	if time.Now().Before(w.at) {
		return w.before
	}
	return api.Reply{OK: true}
}

func TestWaiting(t *testing.T) {
	timedOut := api.Failure(fault.New("timeout", "not yet", "wait"))
	waitingFor := func(what string) api.Reply { return api.Reply{Session: "s1", Waiting: &api.Waiting{For: what}} }
	const comes = 150 * time.Second
	for _, test := range []struct {
		line           string
		before         api.Reply
		ok             bool
		took           time.Duration
		progressLines  int
		laterInSession string
	}{
		{"wait --text Done --timeout 5m", timedOut, true, comes, 2, ""},
		{"wait --text Done --timeout 90s", timedOut, false, 90 * time.Second, 1, ""},
		{"wait --text Done", timedOut, false, 25 * time.Second, 0, ""},
		{"click e7 --timeout 61s", timedOut, false, 61 * time.Second, 1, ""},
		{"wait --person", waitingFor("person"), true, comes, 2, "s1"},
		{"wait --person --timeout 70s", waitingFor("person"), false, 70 * time.Second, 1, "s1"},
		{"login shop", waitingFor("login"), true, comes, 2, "s1"},
		{"login shop", waitingFor("approval"), false, 25 * time.Second, 0, ""},
		{"wait 170s", timedOut, true, 170 * time.Second, 2, ""},
	} {
		t.Run(test.line, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, err := Parse(split(test.line))
				if err != nil {
					t.Fatal(err)
				}
				start, lines := time.Now(), 0
				worker := &slowWorker{at: start.Add(comes), before: test.before}
				stop := Every(time.Minute, func(time.Duration) { lines++ })
				result := c.Run(t.Context(), worker)
				stop()
				if took := time.Since(start); result.OK != test.ok || took != test.took || lines != test.progressLines {
					t.Errorf("ok %v after %v on the fake clock, with %d progress lines", result.OK, took, lines)
				}
				if slices.ContainsFunc(worker.calls[1:], func(req api.Request) bool {
					return req.Op != api.Wait || req.Name != "" || req.Session != test.laterInSession
				}) {
					t.Errorf("a later call is not a wait in the same session: %+v", worker.calls)
				}
			})
		})
	}
}

func TestStateIsNotReadFromPageText(t *testing.T) {
	for view, want := range map[string]bool{
		`- checkbox "Agree" [checked] [ref=e1]`:                    true,
		`- checkbox "Agree \" [checked]" [ref=e1]`:                 false,
		`- textbox "Note" [ref=e1]: [checked]`:                     false,
		"- group \"All\"\n  - checkbox \"One\" [checked] [ref=e1]": false,
	} {
		if hasState(view, "[checked]") != want {
			t.Errorf("%s: want %v", view, want)
		}
	}
}
