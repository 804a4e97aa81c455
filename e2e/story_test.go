//go:build services

package e2e

import (
	"net/http"
	"net/url"
	"testing"

	"keyusher/testpages/apps"
	"keyusher/testpages/rig"
)

// reader is an agent that knows a site only from the views that it is given.
type reader struct {
	t    *testing.T
	door driver
	page string
}

func (r *reader) read(page string, err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v\n%s\nafter:\n%s", err, page, r.page)
	}
	r.page = page
}

// ref returns the ref of the first element whose line matches the pattern.
func (r *reader) ref(pattern string) string {
	r.t.Helper()
	return rig.Extract(r.t, `(?i)`+pattern+`[^\n]*?\[ref=(e\d+)\]`, r.page)
}

func (r *reader) click(pattern string) {
	r.t.Helper()
	r.read(r.door.click(r.ref(pattern)))
}

func (r *reader) fill(pattern, text string) {
	r.t.Helper()
	r.read(r.door.fill(r.ref(pattern), text))
}

func (r *reader) sees(pattern string) {
	r.t.Helper()
	rig.Extract(r.t, "("+pattern+")", r.page)
}

func TestWorkInGitea(t *testing.T) {
	for name, connect := range map[string]func(*testing.T, *worker) driver{
		"command line": func(_ *testing.T, w *worker) driver { return commandLine{w} },
		"MCP":          connectMCP,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site, w := apps.StartGitea(t), newWorker(t)
			site.EnrolTOTP(t)
			w.add("forge", site.URL, site.Account)
			w.serve()
			workInGitea(&reader{t: t, door: connect(t, w)})

			token := site.ShownToken.Load()
			if token == nil {
				t.Fatal("Gitea made no token")
			}
			w.secrets["access token"] = *token
			issue := site.API(t, url.UserPassword(site.Account.Username, *token), http.MethodGet, "/repos/"+site.Account.Username+"/almanac/issues/1", "")
			rig.Extract(t, `("title":"Tide table is off by an hour","body":"Since the clocks changed.")`, issue)
		})
	}
}

func workInGitea(r *reader) {
	r.read(r.door.login("forge"))
	r.sees("outcome: logged_in")

	r.read(r.door.wait("New Repository")) // a script draws it, which the verdict does not wait for
	r.click(`link "New Repository"`)
	r.fill(`textbox "Repository Name`, "almanac")
	r.click(`button "Create Repository"`)

	r.click(`link "Code"[^\n]*\n *- link "Issues"`)
	r.click(`"New Issue"`)
	r.fill(`textbox "Title`, "Tide table is off by an hour")
	r.fill(`textbox "Leave a comment`, "Since the clocks changed.")
	r.click(`button "Create Issue"`)
	r.sees("Since the clocks changed")

	r.click(`link "Issues"`)
	r.fill(`box "Search`, "moon")
	r.read(r.door.press("Enter"))
	r.sees("No results")
	r.fill(`box "Search`, "tide")
	r.read(r.door.press("Enter"))
	r.sees("Tide table is off by an hour")

	r.click(`"Profile and Settings`)
	r.click(`"Settings"`)
	r.click(`link "Applications"`)
	r.fill(`textbox "Token Name`, "reporting")
	r.click(`row: issue [^\n]*?radio "Read"`)
	r.click(`button "Generate Token"`)
	r.sees(`token has been generated`)
	r.sees(`<secret>token</secret>`)
	for _, format := range []string{"text", "html", "json"} {
		r.read(r.door.view(format))
		r.sees("reporting")
	}
	r.read(r.door.close())
}
