package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyusher/fault"
	"keyusher/formdetect"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/config"
	"keyusher/internal/door/cli"
	"keyusher/internal/door/ownercli"
	"keyusher/internal/replay"
	"keyusher/internal/serve"
	"keyusher/internal/worker"
	"keyusher/origin"
)

type captureVerb struct {
	What      string `arg:"" optional:"" name:"url|name" help:"An address, to save its page; or an entry, to log in and save each step. With neither, a session of the worker's: its login's trace, and its page if it is still open."`
	Login     bool   `help:"With an address: log in as \"try\" does, and save each step."`
	Session   string `placeholder:"ID" help:"The session, by its id or entry. It may have ended."`
	Out       string `short:"o" default:"." placeholder:"DIR" help:"The folder for the files."`
	Name      string `placeholder:"NAME" help:"What the files are called. The default is the entry, the host or the session."`
	siteFlags `embed:""`
}

func (v captureVerb) Run(out *cli.Output, home api.Home, cfg config.Config) error {
	// The folder comes first: a login is not to be spent on files that cannot be saved.
	if err := os.MkdirAll(v.Out, 0o755); err != nil {
		return errUnsaved(err)
	}
	name, reply := v.capture(home, cfg)
	if len(reply.Captures) == 0 && reply.Trace == "" {
		return cli.Failure(reply)
	}
	files, err := saveCaptures(v.Out, cmp.Or(v.Name, name), reply)
	verdict := api.Reply{Outcome: reply.Outcome, Evidence: reply.Evidence}
	// A login that failed is what capture is for, so only saving can fail now.
	return out.Report(struct {
		Outcome  string   `json:"outcome,omitempty"`
		Evidence string   `json:"evidence,omitempty"`
		Files    []string `json:"files"`
	}{reply.Outcome, reply.Evidence, files}, cli.Describe(api.Capture, verdict)+strings.Join(files, "\n"), err)
}

// capture returns the pages, and a name for them.
func (v captureVerb) capture(home api.Home, cfg config.Config) (string, api.Reply) {
	switch {
	case v.What != "" && v.Session != "":
		return "", api.Failure(fault.New("usage", "there are two things to capture", "give an address, an entry or --session"))
	case v.What == "":
		reply := callAsOwner(home, cfg, api.Request{Op: api.Capture, Session: v.Session})
		return reply.Session, reply
	case !strings.Contains(v.What, "://") && ownercli.HasVault(home) && !v.Login && v.FromJSON == "":
		return v.What, v.captureEntry(home, cfg)
	}
	job, err := v.job(v.What, v.Login || v.FromJSON != "")
	if err != nil {
		return "", api.Failure(err)
	}
	job.Capture = true
	return origin.Of(job.URL).Host(), serve.Once(interruptible(), cfg, job)
}

func (v captureVerb) captureEntry(home api.Home, cfg config.Config) api.Reply {
	entries, err := ownercli.Unlock(string(home))
	if err != nil {
		return api.Failure(err)
	}
	entry, err := entries.Get(v.What)
	if err != nil {
		unknown := fault.From(err)
		return api.Failure(fault.New(unknown.Code, unknown.Message, unknown.Fix+"; write an address with https://"))
	}
	if ownercli.IsHeld(home, entries, entry) {
		return api.Failure(fault.New("refused", "the entry is held, and another attempt could lock the account",
			"check its password, then run `keyusher vault release` on it"))
	}
	approved, reach, err := v.parse()
	if err != nil {
		return api.Failure(err)
	}
	backends, err := backend.Open(cfg.Backends)
	if err != nil {
		return api.Failure(err)
	}
	defer backends.Close()
	secrets, err := entry.Secrets(backends)
	if err != nil {
		return api.Failure(err)
	}
	return serve.Once(interruptible(), cfg, worker.OneOff{
		URL: entry.URL, Origins: slices.Concat(entry.Origins, approved), Reach: slices.Concat(entry.Reach, reach),
		Secrets: secrets, Timeout: v.Timeout, Capture: true,
	})
}

// saveCaptures writes NAME-1.html and so on, each with the live decision as its
// expected result, and NAME-1.trace.json.
func saveCaptures(dir, name string, reply api.Reply) (files []string, err error) {
	name = strings.NewReplacer("/", "-", ":", "-", " ", "-").Replace(strings.TrimSuffix(name, ".html"))
	for _, page := range reply.Captures {
		file, err := saveNumbered(dir, name, ".html", page.HTML)
		if err != nil {
			return files, err
		}
		files = append(files, file)
		if err := replay.Expect(file, formdetect.Kind(page.Decision)); err != nil {
			return files, err
		}
	}
	if reply.Trace == "" {
		return files, nil
	}
	file, err := saveNumbered(dir, name, replay.TraceSuffix, reply.Trace)
	if err != nil {
		return files, err
	}
	return append(files, file), nil
}

// saveNumbered passes over numbers that a file or its expected result has taken.
func saveNumbered(dir, name, ending, content string) (string, error) {
	taken := func(path string) bool { _, err := os.Lstat(path); return err == nil }
	for number := 1; ; number++ {
		file := filepath.Join(dir, fmt.Sprintf("%s-%d%s", name, number, ending))
		if taken(file) || taken(replay.ExpectedName(file)) {
			continue
		}
		// Scrubbed pages still hold what the account can see.
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			return "", errUnsaved(err)
		}
		return file, nil
	}
}

func errUnsaved(err error) error {
	return fault.New("cannot_write", fmt.Sprintf("the pages cannot be saved: %v", err), "give --out a folder that you can write to")
}
