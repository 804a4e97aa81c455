package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"keyusher/internal/api"
	"keyusher/testpages/apps"
	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "keyusher-e2e-")
	if err == nil {
		binary, err = rig.Build(dir)
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// worker is `keyusher serve` in a home of its own. When its test ends, all
// that it printed, logged or stored is searched for the secrets.
type worker struct {
	*rig.Worker
	t       *testing.T
	root    string
	secrets map[string]string
	printed strings.Builder
}

func newWorker(t *testing.T) *worker {
	w := &worker{Worker: rig.NewWorker(t, binary), t: t, secrets: map[string]string{}}
	w.root = w.Root
	t.Cleanup(w.search)
	return w
}

func (w *worker) path(name string) string               { return w.Path(name) }
func (w *worker) serve()                                { w.Start() }
func (w *worker) ownerCommand(args ...string) *exec.Cmd { return w.OwnerCommand(args...) }

func (w *worker) command(ctx context.Context, args ...string) *exec.Cmd {
	return w.Command(ctx, args...)
}

func (w *worker) add(name, url string, a apps.Account, flags ...string) {
	w.t.Helper()
	maps.Copy(w.secrets, map[string]string{name + " password": a.Password, name + " username": a.Username, name + " seed": a.Seed})
	w.OpenVault(rig.QuickKey) // or each of the owner's commands would stretch the passphrase for a second
	values, _ := json.Marshal(a)
	cmd := w.ownerCommand(append([]string{"vault", "add", name, "--url", url, "--from-json", "-"}, flags...)...)
	cmd.Stdin = bytes.NewReader(values)
	output, err := cmd.CombinedOutput()
	w.printed.Write(output)
	if err != nil {
		w.t.Fatalf("vault add: %v\n%s", err, output)
	}
}

// run returns what a verb printed on standard output, and checks its result line.
func (w *worker) run(args ...string) (string, error) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), rig.Patience)
	defer cancel()
	var stderr strings.Builder
	cmd := w.command(ctx, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	fmt.Fprintln(&w.printed, string(stdout), stderr.String())
	lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
	if last := lines[len(lines)-1]; !strings.HasPrefix(last, "keyusher: ") || strings.Contains(last, " ok in ") != (err == nil) {
		w.t.Errorf("%s ended with %v and the line %q", args[0], err, last)
	}
	if err != nil {
		err = fmt.Errorf("%w: %s", err, stderr.String())
	}
	return string(stdout), err
}

func (w *worker) ask(args ...string) api.Reply {
	w.t.Helper()
	stdout, failure := w.run(append(args, "--json")...)
	var reply api.Reply
	if err := json.Unmarshal([]byte(stdout), &reply); err != nil || reply.OK != (failure == nil) {
		w.t.Fatalf("%s: %v, %v\n%s", args[0], failure, err, stdout)
	}
	// JSON's escapes would hide a secret from the search.
	fmt.Fprintf(&w.printed, "%+v\n", reply)
	return reply
}

func (w *worker) search() {
	places := map[string]string{"the output": w.printed.String()}
	err := filepath.WalkDir(w.root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		places[path] = string(content)
		return err
	})
	if err != nil {
		w.t.Error(err)
	}
	for place, text := range places {
		for name, secret := range w.secrets {
			if flows.Leaks(secret, text) {
				w.t.Errorf("the %s (%s) is in %s", name, secret, place)
				for line := range strings.Lines(text) {
					if flows.Leaks(secret, line) {
						w.t.Logf("first in: %.400s", line)
						break
					}
				}
			}
		}
	}
	if left, _ := os.ReadDir(w.path("tmp")); len(left) > 0 {
		w.t.Errorf("the worker left %v in its temporary folder", left)
	}
}
