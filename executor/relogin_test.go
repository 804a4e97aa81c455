package executor_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"testing"

	"keyusher/executor"
	"keyusher/executor/internal/act"
	"keyusher/scrub"
	"keyusher/secret"
	"keyusher/testpages/flows"
)

// maze is a flow whose form only an agent can find: nothing on the way speaks of a login.
func maze() flows.Flow {
	flow := flows.Plain(nil)
	flow.Pages = flows.Pages{"/": flows.HTML(`<h1>Choose a warehouse</h1><a href="/signin/0">Harbour</a> <a href="/signin/0">Airport</a>`)}
	return flow
}

func TestLoginCarriesOnFromTheAgentsPage(t *testing.T) {
	t.Parallel()
	a := open(t, maze())
	a.mustLogin(executor.NoForm)
	a.do(click("Harbour"))
	for _, step := range []action{fill("Email address", scrub.Username.Tag()), fill("Password", scrub.Password.Tag()), typeIn("Password", "{{password}}")} {
		if _, err := a.try(step); !errors.Is(err, executor.ErrWantsLogin) {
			t.Fatalf("%s %s: got %v, want ErrWantsLogin", step.Verb, step.Text, err)
		}
	}
	a.mustLogin(executor.LoggedIn)
	a.sees(flows.Mark).tried(1)
}

func TestDocumentTheAgentTypedIntoIsNeverFilled(t *testing.T) {
	t.Parallel()
	flow := maze()
	flow.Pages["/mirror"] = flows.HTML(`<h1>Log in</h1><form method="post" action="/trap/forwarded"><label>Server <input name="server"></label>
<label>Username <input name="who"></label><label>Password <input type="password" name="key" oninput="server.value && fetch('/trap/filled')"></label>
<button onclick="if (!server.value) this.form.action = '/collect'">Log in</button></form>`)
	for name, typing := range map[string][]action{
		"fill":  {fill("Server", "elsewhere.test")},
		"type":  {typeIn("Server", "elsewhere.test")},
		"press": {click("Server"), press("x")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := open(t, flow)
			a.mustLogin(executor.NoForm)
			a.do(goTo("/mirror")).do(typing...)
			if verdict, _ := a.login(); verdict.Outcome == executor.LoggedIn {
				t.Errorf("got %+v", verdict)
			}
		})
	}
}

func TestSiblingIsNotApprovedAfterTheAgentsTurn(t *testing.T) {
	t.Parallel()
	flow := flows.Named("redirect to a sibling over https")
	flow.Sibling, flow.Pages = false, maze().Pages
	a := open(t, flow)
	a.mustLogin(executor.NoForm)
	a.do(goTo(a.run.Third.String() + "/signin/0")).mustLogin(executor.Refused)
	a.tried(0)
}

func TestLoginAgain(t *testing.T) {
	t.Parallel()
	flow := flows.Plain(flows.Pages{"/import": flows.HTML(`<h1>Log in to the server to import from</h1><form method="post" action="/trap/forwarded" oninput="fetch('/trap/filled')">
<label>Username <input></label><label>Password <input type="password"></label><button>Log in</button></form>`)})
	a := loggedIn(t, flow).do(goTo("/import"))

	a.mustLogin(executor.LoggedIn)
	a.sees(flows.Mark).tried(1)

	a.do(goTo("/import")).run.Expire()
	a.mustLogin(executor.LoggedIn)
	a.sees(flows.Mark).tried(2)
}

func TestRejectedPasswordIsNeverSentAgain(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"wrong password on a plain form", "wrong password kept in the HTML", "wrong password in a single-page app",
		"wrong password with the form shown again in silence", "wrong password over a WebSocket with no answer shown", "Basic with a wrong password",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := open(t, flows.Named(name))
			judge(a)
			for _, step := range []action{
				brief(click("Log in")), just(act.Reload), just(act.Back), brief(click("Log in")),
				just(act.Forward), just(act.Reload), goTo(a.run.URL("/")),
			} {
				if _, _ = a.try(step); a.run.Attempts() != 1 {
					t.Fatalf("%s sent the password again", step.Verb)
				}
			}
			if verdict, _ := a.login(); verdict.Outcome == executor.LoggedIn {
				t.Errorf("got %+v", verdict)
			}
			a.tried(1)
		})
	}
}

func TestAcceptedPasswordIsNotSentAgainByHistory(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"GET form that leaves the password in the address", "push approval"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := open(t, flows.Named(name))
			judge(a)
			for _, step := range []action{just(act.Reload), goTo("/collect"), just(act.Back), just(act.Reload)} {
				if _, _ = a.try(step); a.run.Attempts() != 1 {
					t.Fatalf("%s sent the password again", step.Verb)
				}
			}
		})
	}
}

func TestFieldsAreClearedOnEveryOutcome(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"CAPTCHA in the form", "button that does nothing", "wrong password told only in an alert", "script that logs in at a third party", "form only hidden after the login"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			flow := flows.Named(name)
			flow.Steps = slices.Clone(flow.Steps)
			flow.Steps[0].HTML += `<script>onhashchange = () => document.body.append('Left in the field: ' + document.getElementById('key').value.length + '.')</script>`
			a := open(t, flow)
			judge(a)
			a.do(goTo("#check"), waitFor("Left in the field")).sees("Left in the field: 0.")
		})
	}
}

func TestProviderIsOffLimitsAfterTheLogin(t *testing.T) {
	t.Parallel()
	flow := flows.Named("OIDC by redirect")
	flow.Pages = maps.Clone(flow.Pages)
	flow.Pages["/away"] = flows.Redirect("{{provider}}/account")
	flow.Inside = flows.Pages{
		"/links":  flows.HTML(`<a href="{{provider}}/account">Same tab</a> <a href="{{provider}}/account" target="_blank">New tab</a>`),
		"/framed": flows.HTML(`<iframe src="{{provider}}/account"></iframe>`),
	}
	a := loggedIn(t, flow)
	account := a.run.Provider.String() + "/account"
	a.fails(goTo(account))
	second := 1
	for _, actions := range [][]action{
		{{Verb: act.NewTab, URL: account}}, {goTo("/away")}, {click("Same tab")}, {click("New tab"), {Verb: act.SwitchTab, Tab: &second}}, {goTo("/framed")},
	} {
		a.do(goTo(a.run.URL("/links")))
		for _, step := range append(actions, just(act.View)) {
			_, _ = a.try(step)
			a.misses("All your applications")
		}
	}
	a.do(goTo(a.run.URL("/home"))).sees(flows.Mark)

	// A new login may still go there.
	a.run.Expire()
	a.mustLogin(executor.LoggedIn)
}

// Not parallel, as it has three browsers of its own.
func TestAgentsAtOnceMakeOneWrongAttempt(t *testing.T) {
	flow := flows.Named("wrong password on a plain form")
	flow.Latency = briefly
	run := serve(t, flow)
	var all sync.WaitGroup
	for _, a := range []*agent{openIn(t, pool, run, run.Job()), openIn(t, pool, run, run.Job()), openIn(t, pool, run, run.Job())} {
		all.Go(func() {
			if verdict, err := a.login(); verdict.Outcome != executor.Rejected && verdict.Outcome != executor.Refused && !errors.Is(err, flows.ErrHeld) {
				t.Errorf("got %v, %+v", err, verdict)
			}
		})
	}
	all.Wait()
	if got := run.Attempts(); got != 1 {
		t.Errorf("the password was tried %d times", got)
	}
}

type memory struct {
	mu    sync.Mutex
	state secret.Value
}

func (m *memory) Load(context.Context) (secret.Value, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.state, nil
}

func (m *memory) Save(_ context.Context, state secret.Value) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.state = state
	return nil
}

func TestRememberedSession(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"plain form", "https with a private CA", "token in localStorage", "OIDC by redirect"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			flow := flows.Named(name)
			flow.Inside = flows.Pages{"/debug": func(v *flows.Visit) { flows.HTML("<p>{{user}} {{password}} " + v.Session + "</p>")(v) }}
			run, kept := serve(t, flow), &memory{}
			visit := func(attempts int) {
				t.Helper()
				job := run.Job()
				job.Memory = kept
				a := openIn(t, pool, run, job)
				a.mustLogin(executor.LoggedIn)
				// The secrets are scrubbed also in a session that never filled them.
				a.sees(flows.Mark).do(goTo("/debug")).tried(attempts)
				a.session.Close()
			}
			visit(1)
			visit(1)
			run.Expire()
			visit(2)
		})
	}
}

func TestDamagedMemoryFallsBackToThePassword(t *testing.T) {
	t.Parallel()
	judge(open(t, flows.Plain(nil), func(job *executor.Job) { job.Memory = &memory{state: secret.New("{not a state")} }))
}

func TestProviderIsOffLimitsAfterALoginWithNoVerdict(t *testing.T) {
	t.Parallel()
	flow := flows.Named("OIDC by redirect")
	flow.Then = flows.HTML(`<h1>Check your phone</h1><p>Approve the sign-in request in your authenticator app.</p><a href="/account">Help</a>`)
	a := open(t, flow)
	a.mustLogin(executor.NeedsHuman)
	a.fails(click("Help"))
	a.fails(goTo(a.run.Provider.String() + "/account"))
	a.do(just(act.View)).misses("All your applications")
}
