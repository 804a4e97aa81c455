package executor_test

import (
	"errors"
	"fmt"
	"html"
	"net/url"
	"strings"
	"testing"

	"keyusher/executor"
	"keyusher/executor/internal/act"
	"keyusher/scrub"
	"keyusher/testpages/flows"
)

// An unapproved site need not show the password to have it confirmed.
func TestGuessThatNoViewShowsEndsTheSession(t *testing.T) {
	t.Parallel()
	flow := flows.Plain(flows.Pages{"/search": func(v *flows.Visit) {
		flows.HTML("<p>Nothing found for " + html.EscapeString(v.Request.FormValue("q")))(v)
	}})
	// The form stays in its document, so the request guard stays on.
	lasting := flow
	lasting.Steps = []flows.Step{{Takes: flow.Steps[0].Takes, HTML: flow.Steps[0].HTML + `<script>document.forms[0].onsubmit = async (event) => {
event.preventDefault(); document.body.innerHTML = await (await fetch(event.target.action, {method: 'POST', body: new FormData(event.target)})).text() }</script>`}}
	pages := flows.Pages{
		"/file": func(v *flows.Visit) {
			v.Writer.Header().Set("Content-Disposition", `attachment; filename="list.txt"`)
			_, _ = fmt.Fprintln(v.Writer, v.Password)
		},
		"/forward": func(v *flows.Visit) { flows.Redirect(v.URL("/search?q=" + url.QueryEscape(v.Password)))(v) },
		"/post":    flows.HTML(`<form method="post" action="{{app}}/search"><input type="hidden" name="q" value="{{password}}"><button>Go</button></form>`),
		"/fetch":   flows.HTML(`<button data-q="{{password}}" onclick="fetch('/collect', {method: 'POST', body: this.dataset.q}).catch(() => this.append(' failed'))">Go</button>`),
	}
	for _, c := range []struct {
		name, path string
		flow       flows.Flow
		then       []action
	}{
		{"in a download", "/file", flow, nil},
		{"in a redirect to the site", "/forward", flow, nil},
		{"in a form for the site", "/post", flow, []action{click("Go")}},
		{"in a request that the guard stops", "/fetch", lasting, []action{click("Go")}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.flow.Pages = pages
			a := loggedIn(t, c.flow, func(job *executor.Job) { job.DownloadDir = t.TempDir() })
			actions := append([]action{{Verb: act.NewTab, URL: a.run.Third.String() + c.path}}, c.then...)
			for _, step := range append(actions, just(act.View)) {
				if _, err := a.try(step); errors.Is(err, scrub.ErrGuess) {
					if !a.run.Vault.Ledger().Held {
						t.Error("the password is not held")
					}
					return
				}
			}
			t.Errorf("the session goes on, and the agent saw:\n%s", a.seen.String())
		})
	}
}

func TestKeysCannotProbeASecret(t *testing.T) {
	const key = "Tq8mZx4Rv2Lp9Wd6Hs3Bn7Kc"
	runCases(t, nil, []pageCase{
		{"typing ahead in a list", `<p>API key: ` + key + `</p><select aria-label="Pick"><option value="">None<option>` + key + `</select>`, func(a *agent) {
			_, _ = a.try(typeIn("Pick", key[:3]))
			a.do(just(act.View)).sees(`option "None" [selected]`)
		}},
		{"undoing a fill", `<form action="/echo"><label>API key <input name="q" value="` + key + `"></label><button>Save</button></form>
<script>document.forms[0].onsubmit = (event) => { event.preventDefault(); say(event.target.q.value) }</script>`, func(a *agent) {
			actions := []action{fill("API key", "x"), press("Control+z"), press("Home")}
			for range 3 {
				for range 6 {
					actions = append(actions, press("ArrowRight"))
				}
				actions = append(actions, typeIn("", " and "))
			}
			for _, step := range append(actions, click("Save")) {
				_, _ = a.try(step)
			}
			a.misses(key[6:12])
		}},
	})
}

func TestTextShownAsDotsIsNotRead(t *testing.T) {
	const value = "plum-Harbour-58"
	runCases(t, nil, []pageCase{
		{"by its style", `<p>Value <span style="-webkit-text-security: disc">` + value + `</span></p>`, func(a *agent) {
			if strings.Contains(strings.Join(a.inEveryFormat(), ""), value) {
				a.t.Errorf("it is in the view:\n%s", a.view())
			}
		}},
	})
}

// A second login that finds no form leaves the site open, with its other forms.
func TestFormInsideTheSiteIsNeverFilled(t *testing.T) {
	t.Parallel()
	flow := flows.Plain(flows.Pages{"/import": flows.HTML(`<h1>Log in to the server to import from</h1><form method="post" action="/trap/forwarded" oninput="fetch('/trap/filled')">
<label>Username <input></label><label>Password <input type="password"></label><button>Log in</button></form>`)})
	visits := make(chan struct{}, 1)
	flow.Inside["/home"] = func(v *flows.Visit) {
		select {
		case visits <- struct{}{}:
			flows.HTML(`<a href="/signout">Log out</a><p>` + flows.Mark)(v)
		default:
			flows.Status(404, "<h1>This page has moved</h1>")(v)
		}
	}
	a := loggedIn(t, flow)
	a.mustLogin(executor.NoForm)
	a.do(goTo("/import"))
	_, _ = a.login()
	a.tried(1)
}
