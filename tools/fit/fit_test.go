package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeCorpus(t *testing.T, files map[string]string) string {
	corpus := t.TempDir()
	if err := os.Mkdir(filepath.Join(corpus, "source"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(corpus, "source", name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return corpus
}

// The priors take a plain pair of fields for a login. These labels say that it
// is one only when its button says so.
func contraryCorpus(t *testing.T, sites int) string {
	var labels strings.Builder
	for i := range 40 {
		fmt.Fprintf(&labels, `{"file":"plain.html","site":"s%d","has_login":false}`+"\r\n\n", i%sites)
		fmt.Fprintf(&labels, `{"file":"login.html","site":"s%d","has_login":true,"logins":[{"username":[0],"password":[1]}]}`+"\n", i%sites)
	}
	labels.WriteString(`{"file":"login.html","site":"s0","has_login":true,"unlabelled_passwords":1}`)
	return writeCorpus(t, map[string]string{
		"labels.jsonl": labels.String(),
		"plain.html":   `<form><input><input type=password><button>Frob</button></form>`,
		"login.html":   `<form><input><input type=password><button>Sign in</button></form>`,
	})
}

func report(t *testing.T, corpus string) string {
	var out strings.Builder
	weights := filepath.Join(t.TempDir(), "weights.txt")
	if err := run(options{corpus: corpus, out: weights, folds: 4, pull: 2}, &out); err != nil {
		t.Fatal(err)
	}
	if written, err := os.ReadFile(weights); err != nil || !strings.Contains(string(written), "button-says-login") {
		t.Fatalf("weights: %q, %v", written, err)
	}
	return out.String()
}

func TestLabelsOverruleThePriors(t *testing.T) {
	got := report(t, contraryCorpus(t, 40))
	for _, want := range []string{"priors alone:    40/80", "fitted on all:   80/80", "cross-validated: 80/80"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestASiteNeverTrainsItsOwnFold(t *testing.T) {
	if got := report(t, contraryCorpus(t, 1)); !strings.Contains(got, "cross-validated: 40/80") {
		t.Errorf("a lone site was scored with its own labels:\n%s", got)
	}
}

func TestBadCorpusNamesTheCause(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"no labelled pages": {},
		"line 2":            {"labels.jsonl": "\n{"},
		"gone.html":         {"labels.jsonl": `{"file":"gone.html"}`},
	} {
		if _, err := readCorpus(writeCorpus(t, files)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
