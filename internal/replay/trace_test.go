package replay

import (
	"os"
	"strings"
	"testing"
)

const keptTraces = "../../testpages/traces"

func TestKeptTracesAreDecidedAsExpected(t *testing.T) {
	for line := range strings.Lines(replay(t, paths(keptTraces), "")) {
		if !strings.HasSuffix(line, "[ok]\n") {
			t.Errorf("no expected result: %s", line)
		}
	}
}

func wantIn(t *testing.T, printed string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(printed, part) {
			t.Errorf("%q is not in\n%s", part, printed)
		}
	}
}

func TestTraceIsExplainedUpdatedAndCompared(t *testing.T) {
	data, err := os.ReadFile(keptTraces + "/wrong-password-on-a-plain-form.trace.json")
	if err != nil {
		t.Fatal(err)
	}
	kept := string(data)
	inFolder(t, map[string]string{
		"a.trace.json": kept, "renamed.txt": "\ufeff" + strings.ReplaceAll(kept, "\n", "\r\n"),
		"other.trace.json": strings.Replace(kept, `"move": "rejected"`, `"move": "logged_in"`, 1),
		"cut.trace.json":   kept[:len(kept)/2], "newer.trace.json": strings.Replace(kept, `"version": 1`, `"version": 99`, 1),
	})
	const moves = ": fill username password, rejected"
	wantIn(t, replay(t, Options{Paths: []string{"a.trace.json", "renamed.txt"}, Explain: true}, ""),
		"a.trace.json"+moves, "renamed.txt"+moves, "by login-form/fill", "by site-said-no/login-refused", "said: We do not recognise")
	wantIn(t, replay(t, Options{Paths: []string{"a.trace.json"}, JSON: true}, ""), `"moves":["fill username password","rejected"],"status":"unchecked"`)

	wantIn(t, replay(t, Options{Paths: []string{"other.trace.json"}, Report: "report.html"}, "replay_differs"), "expected logged_in, found rejected")
	wantIn(t, replay(t, Options{Paths: []string{"other.trace.json"}, Update: true}, ""), "[updated]")
	wantIn(t, replay(t, paths("other.trace.json"), ""), "[ok]")

	wantIn(t, replay(t, paths("cut.trace.json"), "bad_capture"), "not a whole trace")
	wantIn(t, replay(t, paths("newer.trace.json"), "bad_capture"), "upgrade")
}

func TestMissesAreExplained(t *testing.T) {
	inFolder(t, map[string]string{
		"script.html": `<div id=app></div>`, "script.expected.json": `{"login": true, "password": 3}`,
		"plain.html": `<h1>News</h1><input name=q>`, "plain.expected.json": `{"login": true}`,
		"typo.html": loginForm, "typo.expected.json": `{"login": true, "pasword": 0, "note": "ours"}`,
		"hidden.html": loginForm, "hidden.expected.json": `{"username": 0}`,
	})
	for range 2 {
		printed := replay(t, Options{Paths: []string{"."}, Report: "report.html"}, "replay_differs")
		wantIn(t, printed, "input 3, does not exist", "try --live", "no field is masked", `"pasword" in`, `did you mean "password"`, "input 0, is no text field")
		if strings.Contains(printed, "report.html") || strings.Contains(printed, `"note"`) {
			t.Errorf("the report or a key of the user's own was checked:\n%s", printed)
		}
	}
	report, _ := os.ReadFile("report.html")
	wantIn(t, string(report), "Legend", "input 3, does not exist")
}
