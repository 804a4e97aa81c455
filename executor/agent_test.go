package executor_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"keyusher/executor"
	"keyusher/executor/internal/act"
	"keyusher/fault"
	"keyusher/scrub"
	"keyusher/testpages/flows"
)

type action = executor.Action

// hung is how long a call may take before a test gives up on it.
const hung = 90 * time.Second

// briefly bounds an action that is meant to time out.
const briefly = 400 * time.Millisecond

// agent drives one session. When its test ends, everything that it was shown,
// and the log, are searched for the run's secrets.
type agent struct {
	t       *testing.T
	run     *flows.Run
	session *executor.Session
	screen  executor.Screen // the latest
	seen    strings.Builder
}

// served counts the flows of each test, so that each has an account of its own.
var served sync.Map

func serve(t *testing.T, flow flows.Flow) *flows.Run {
	t.Helper()
	// A secret can meet a page's words by chance, so a seeded run always has the same ones.
	if seed := os.Getenv("RAPID_SEED"); seed != "" {
		count, _ := served.LoadOrStore(t.Name(), new(atomic.Int32))
		flow.AccountSeed = fmt.Sprint(seed, t.Name(), count.(*atomic.Int32).Add(1))
	}
	run, err := network.Start(flow)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		run.Close()
		for _, wrong := range run.Faults() {
			t.Error(wrong)
		}
	})
	return run
}

func openIn(t *testing.T, from *executor.Pool, run *flows.Run, job executor.Job) *agent {
	t.Helper()
	logStart := len(logged.String())
	session, err := from.Open(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	a := &agent{t: t, run: run, session: session}
	t.Cleanup(func() {
		session.Close()
		output := fmt.Sprint(a.seen.String(), logged.String()[logStart:], run.Vault.Ledger().Stopped, session.Err())
		for name, secret := range run.Secrets() {
			if flows.Leaks(secret, output) {
				t.Errorf("the %s (%s) is in the output:\n%s", name, secret, linesWith(secret, output))
			}
		}
	})
	return a
}

func linesWith(secret, output string) (lines string) {
	for line := range strings.Lines(output) {
		if flows.Leaks(secret, line) && len(lines) < 2000 {
			lines += line
		}
	}
	return lines
}

// open serves a flow and opens a session for it.
func open(t *testing.T, flow flows.Flow, changes ...func(*executor.Job)) *agent {
	t.Helper()
	run := serve(t, flow)
	job := run.Job()
	for _, change := range changes {
		change(&job)
	}
	return openIn(t, pool, run, job)
}

// loggedIn returns an agent that is past the flow's login.
func loggedIn(t *testing.T, flow flows.Flow, changes ...func(*executor.Job)) *agent {
	t.Helper()
	a := open(t, flow, changes...)
	a.mustLogin(executor.LoggedIn)
	return a
}

func (a *agent) keep(result fmt.Stringer, err error) {
	fmt.Fprintln(&a.seen, result, err)
}

// shown writes every field of a result, whatever fields are added to it.
type shown[T executor.Verdict | executor.Screen] struct{ result T }

func (s shown[T]) String() string { return fmt.Sprintf("%+v", s.result) }

func (a *agent) login() (executor.Verdict, error) {
	ctx, cancel := context.WithTimeout(a.t.Context(), hung)
	defer cancel()
	verdict, err := a.session.Login(ctx, scrub.Options{})
	a.keep(shown[executor.Verdict]{verdict}, err)
	a.screen = verdict.Screen
	return verdict, err
}

func (a *agent) mustLogin(want executor.Outcome) executor.Verdict {
	a.t.Helper()
	verdict, err := a.login()
	if err != nil || verdict.Outcome != want {
		a.t.Fatalf("login: %v, want %s\n%+v", err, want, verdict)
	}
	return verdict
}

func (a *agent) try(step action) (executor.Screen, error) {
	ctx, cancel := context.WithTimeout(a.t.Context(), hung)
	defer cancel()
	screen, err := a.session.Do(ctx, step)
	a.keep(shown[executor.Screen]{screen}, err)
	if err == nil {
		a.screen = screen
	}
	return screen, err
}

func (a *agent) do(actions ...action) *agent {
	a.t.Helper()
	for _, step := range actions {
		if _, err := a.try(step); err != nil {
			a.t.Fatalf("%s %s%s: %v\n%s", step.Verb, step.Target, step.URL, err, a.view())
		}
	}
	return a
}

// fails wants an error that names a cause and a fix.
func (a *agent) fails(step action) fault.Error {
	a.t.Helper()
	_, err := a.try(step)
	known, ok := errors.AsType[*fault.Error](err)
	if !ok || known.Code == "internal" || known.Message == "" || known.Fix == "" {
		a.t.Fatalf("%s %s%s: got %v, want an error with a cause and a fix\n%s", step.Verb, step.Target, step.URL, err, a.view())
	}
	return *known
}

func (a *agent) view() string { return a.screen.View.String() }

func (a *agent) sees(texts ...string) *agent {
	a.t.Helper()
	for _, text := range texts {
		if !strings.Contains(a.view(), text) {
			a.t.Fatalf("the view lacks %q:\n%s\nnotes: %s", text, a.view(), a.screen.Notes)
		}
	}
	return a
}

func (a *agent) misses(text string) *agent {
	a.t.Helper()
	if strings.Contains(a.view(), text) {
		a.t.Fatalf("the view holds %q:\n%s", text, a.view())
	}
	return a
}

func (a *agent) noted(text string) *agent {
	a.t.Helper()
	if !strings.Contains(fmt.Sprint(a.screen.Notes), text) {
		a.t.Fatalf("no note holds %q: %s", text, a.screen.Notes)
	}
	return a
}

func (a *agent) isAt(path string) *agent {
	a.t.Helper()
	if got := a.screen.URL.String(); got != a.run.URL(path) {
		a.t.Fatalf("the address is %s, want the path %s", got, path)
	}
	return a
}

func (a *agent) tried(want int) {
	a.t.Helper()
	if got := a.run.Attempts(); got != want {
		a.t.Errorf("the password was tried %d times, want %d", got, want)
	}
}

// ref returns the ref on the first line of the view that holds the text.
func (a *agent) ref(text string) string {
	a.t.Helper()
	match := regexp.MustCompile(regexp.QuoteMeta(text) + `.*?\bref=(e\d+)`).FindStringSubmatch(a.view())
	if match == nil {
		a.t.Fatalf("no ref follows %q:\n%s", text, a.view())
	}
	return match[1]
}

// inEveryFormat returns the whole page as text, HTML and JSON.
func (a *agent) inEveryFormat() []string {
	a.t.Helper()
	var views []string
	for _, format := range []scrub.Format{scrub.FormatJSON, scrub.FormatHTML, scrub.FormatText} {
		views = append(views, a.do(view(scrub.Options{Format: format, All: true})).view())
	}
	if !json.Valid([]byte(views[0])) {
		a.t.Errorf("the JSON view is not JSON:\n%s", views[0])
	}
	return views
}

func goTo(url string) action          { return action{Verb: act.Open, URL: url} }
func click(target string) action      { return action{Verb: act.Click, Target: target} }
func fill(target, text string) action { return action{Verb: act.Fill, Target: target, Text: text} }
func typeIn(target, text string) action {
	return action{Verb: act.Type, Target: target, Text: text}
}
func press(key string) action        { return action{Verb: act.Press, Text: key} }
func waitFor(text string) action     { return action{Verb: act.Wait, Text: text} }
func view(show scrub.Options) action { return action{Verb: act.View, Show: show} }
func just(verb executor.Verb) action { return action{Verb: verb} }

func on(verb executor.Verb, target string, values ...string) action {
	return action{Verb: verb, Target: target, Values: values}
}

func brief(step action) action {
	step.Timeout = briefly
	return step
}

// soon leaves a busy machine the time to learn why the action cannot succeed.
func soon(step action) action {
	step.Timeout = 2 * time.Second
	return step
}

// pageCase is a page behind a login, and what an agent does there.
type pageCase struct {
	name, html string
	test       func(a *agent)
}

// say is a script with which a page reports what happened to it.
const say = `<script>function say(text) { document.body.append(Object.assign(document.createElement('p'), {textContent: 'got ' + text})); }</script>`

// runCases plays the cases in one session, which saves a browser for each. A
// case that fails does not hand its session on. The other pages need no login,
// so that any host serves them.
func runCases(t *testing.T, others flows.Pages, cases []pageCase, changes ...func(*executor.Job)) {
	t.Parallel()
	flow := flows.Plain(flows.Pages{})
	flow.Pages = others
	for i, c := range cases {
		flow.Inside[fmt.Sprint("/case/", i)] = flows.HTML(say + "<body>" + c.html)
	}
	var a *agent
	for i, c := range cases {
		if a == nil {
			a = loggedIn(t, flow, changes...)
		}
		passed := t.Run(c.name, func(t *testing.T) {
			a.t = t
			c.test(a.do(goTo(fmt.Sprint(a.run.URL("/case/"), i))))
		})
		if !passed {
			a.session.Close()
			a = nil
		}
	}
}
