package agent

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"keyusher/fault"
	"keyusher/internal/api"
)

// echoWorker shows each call as its view, and fails on the target "missing".
type echoWorker struct{ calls []string }

func (w *echoWorker) Call(_ context.Context, req api.Request) api.Reply {
	call := strings.TrimSpace(fmt.Sprint(req.Op, " ", req.Target, " ", req.Text, req.Find))
	w.calls = append(w.calls, call)
	if req.Target == "missing" {
		return api.Reply{Session: "s1", Error: fault.New("not_found", "nothing fits", "look again")}
	}
	if req.NoView {
		call = ""
	}
	return api.Reply{OK: true, Session: "s1", URL: "https://shop.test/", View: call}
}

func TestBatch(t *testing.T) {
	const both = "fill e3 New York|click #save"
	for _, c := range []struct {
		args                       []string
		stdin, calls, view, failed string
	}{
		{args: []string{`fill e3 "New York"`, "keyusher click #save", "--bail"}, calls: both, view: "click #save\n"},
		{stdin: `[["fill", "e3", "New York"], ["click", "#save"]]`, calls: both, view: "click #save\n"},
		{stdin: "\ufeff# the form\r\nfill e3 'New York'\r\n\r\nclick #save\r\n", calls: both, view: "click #save\n"},
		{args: []string{"fill e3 'a\nb'"}, calls: "fill e3 a\nb", view: "fill e3 a\nb\n"},
		{args: []string{"view e1", "get url", "back", "--find", "x"}, calls: "view e1|view|back  x", view: "view e1\nback  x\n"},
		{args: []string{"back", "click missing", "reload"}, calls: "back|click missing|view", view: "view\n", failed: "step 2 of 3"},
		{stdin: " ", failed: "from 1 to 100"},
	} {
		command, err := Parse(append([]string{"batch"}, c.args...))
		if err != nil || command.loadSteps(strings.NewReader(c.stdin)) != nil {
			t.Fatalf("%q %q cannot be read: %v", c.args, c.stdin, err)
		}
		worker := &echoWorker{}
		result := command.Run(t.Context(), worker)
		if got := strings.Join(worker.calls, "|"); got != c.calls || result.View != c.view {
			t.Errorf("%q %q made the calls %q and showed %q", c.args, c.stdin, got, result.View)
		}
		if result.OK != (c.failed == "") || !result.OK && !strings.Contains(result.Error.Message, c.failed) {
			t.Errorf("%q %q ended with %v", c.args, c.stdin, result.Error)
		}
	}
}
