package executor_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"keyusher/executor"
	"keyusher/executor/internal/act"
	"keyusher/secret"
	"keyusher/testpages/flows"
)

func logInRemembering(t *testing.T, run *flows.Run, kept *memory) *agent {
	t.Helper()
	job := run.Job()
	job.Memory = kept
	a := openIn(t, pool, run, job)
	a.mustLogin(executor.LoggedIn)
	return a.sees(flows.Mark)
}

func TestSessionInIndexedDBIsRemembered(t *testing.T) {
	t.Parallel()
	flow := flows.Named("token in IndexedDB")
	run, kept := serve(t, flow), &memory{}
	logInRemembering(t, run, kept).session.Close()
	again := logInRemembering(t, run, kept)
	again.tried(1)
	again.session.Close()
	run.Expire()
	logInRemembering(t, run, kept).tried(2)
}

func TestSessionKeptByTheFirstReleaseOpens(t *testing.T) {
	t.Parallel()
	run := serve(t, flows.Plain(nil))
	logInRemembering(t, run, &memory{}).session.Close()
	state := fmt.Sprintf(`{"version":1,"landing":%q,"cookies":[{"name":"app_session","value":%q,"domain":"127.0.0.1","path":"/","httpOnly":true}],
"storage":[{"origin":%q,"local":{},"session":{}}],"providers":[]}`, run.URL("/home"), run.Session, run.App)
	logInRemembering(t, run, &memory{state: secret.New(state)}).tried(1)
}

func TestTrustedDeviceOutlivesTheSession(t *testing.T) {
	t.Parallel()
	const trust = `document.cookie = 'device=known; max-age=9999; path=/'; localStorage.trustedDevice = 'known'; localStorage.draft = 'old'`
	for name, change := range map[string]func(code *flows.Step) []flows.Step{
		"by a box": func(code *flows.Step) []flows.Step {
			code.HTML = strings.Replace(code.HTML, "<button>", `<label><input type="checkbox" onchange="`+trust+`"> Trust this device for 30 days</label><button>`, 1)
			return nil
		},
		"by a button": func(*flows.Step) []flows.Step {
			return []flows.Step{{HTML: `<h1>Trust this browser?</h1><form method="post" action="{{post}}"><button>Not now</button><button onclick="` + trust + `">Trust</button></form>`}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			flow := flows.Named("code on a second page")
			more := change(&flow.Steps[1])
			flow.Steps = append(flow.Steps, more...)
			flow.Inside = flows.Pages{"/kept": flows.HTML(`<script>document.write('[', document.cookie, ' ', Object.keys(localStorage), ']')</script>`)}
			flow.Pages = flows.Pages{"/signin/1": func(v *flows.Visit) {
				if _, err := v.Request.Cookie("device"); err == nil && v.Request.Method == http.MethodGet {
					v.SkipSteps()
				} else {
					v.PlayStep()
				}
			}}
			run := serve(t, flow)
			kept := &memory{}
			logInRemembering(t, run, kept).session.Close()
			run.Expire()
			logInRemembering(t, run, kept).do(goTo("/kept")).sees("[device=known trustedDevice]").tried(2)
			if codes := len(run.Vault.Ledger().Codes); codes != 1 {
				t.Errorf("%d codes were used", codes)
			}
		})
	}
}

func TestStaleCookieThatHidesTheFormIsWiped(t *testing.T) {
	t.Parallel()
	flow := flows.Plain(flows.Pages{"/break": flows.Status(200, "<p>Set</p>", "Set-Cookie", "broken=1; Max-Age=9999")})
	flow.Pages = flows.Pages{"/": func(v *flows.Visit) {
		if _, err := v.Request.Cookie("broken"); err == nil {
			flows.Status(500, "<h1>Internal Server Error</h1>")(v)
		} else {
			v.PlayStep()
		}
	}}
	run, kept := serve(t, flow), &memory{}
	logInRemembering(t, run, kept).do(goTo("/break")).session.Close()
	run.Expire()
	logInRemembering(t, run, kept).tried(2)
}

func TestSessionThatTheSiteEndsIsToldOfAndResumed(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"plain form", "username first", "OIDC by redirect"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			flow := flows.Named(name)
			flow.Inside = flows.Pages{"/import": flows.HTML(`<a href="/home">Back</a><h1>Log in to the server to import from</h1>
<form method="post" action="/trap/forwarded" oninput="fetch('/trap/filled')"><label>Username <input name="a"></label>
<label>Password <input name="b" type="password"></label><button>Log in</button></form>`)}
			a := loggedIn(t, flow)
			if a.do(goTo("/signin/0"), goTo("/import")); a.session.SignedOut() {
				t.Fatal("a form that the agent asked for was taken for the session's end")
			}
			a.run.Expire()
			screen, _ := a.try(click("Back"))
			if !a.session.SignedOut() || !strings.Contains(fmt.Sprint(screen.Notes), "ended the session") {
				t.Fatalf("the session's end went untold: %v", screen.Notes)
			}
			a.mustLogin(executor.LoggedIn)
			if a.sees("server to import from").do(just(act.Reload)).tried(2); a.session.SignedOut() {
				t.Error("the session still counts as ended")
			}
		})
	}
}
