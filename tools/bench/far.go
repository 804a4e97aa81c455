package main

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"keyusher/internal/api"
	"keyusher/testpages/apps"
	"keyusher/testpages/rig"
)

// farActions times actions in Gitea across the link: on a form, and on a long file.
func (b *bench) farActions() {
	const (
		onForm, onFile = "far form: ", "far file: "
		form, name     = "Create Repository", "Repository Name"
		lines, last    = 1000, "entry1000"
	)
	picture := api.Request{Op: api.Screenshot, Text: filepath.Join(b.t.TempDir(), "page.png")}
	formActions := b.wantedActions(onForm, []action{
		{name: "view", request: just(api.View), shows: form},
		{name: "reload", request: just(api.Reload), shows: form},
		{name: "click a link", request: at(api.Click, "Explore", ""), shows: "Organizations"},
		{name: "back", before: []api.Request{at(api.Click, "Explore", "")}, request: just(api.Back), shows: form},
		{name: "hover", request: at(api.Hover, form, ""), shows: form},
		{name: "fill", request: at(api.Fill, name, "orchard"), shows: "orchard"},
		{name: "type 20 keys", request: at(api.Type, name, "orchard-by-the-river"), shows: "orchard-by-the-river"},
		{name: "replace", request: api.Request{Op: api.Replace, Target: "Default Branch", Old: "main", Text: "trunk"}, shows: "trunk"},
		{name: "check", request: at(api.Check, "Make repository a template", ""), shows: form},
		{name: "press", request: at(api.Press, "", "Tab"), shows: form},
		{name: "scroll", request: at(api.Scroll, "", "down"), shows: form},
		{name: "screenshot", request: picture},
	})
	fileActions := b.wantedActions(onFile, []action{
		{name: "whole view", request: api.Request{Op: api.View, All: true}, shows: last},
		{name: "reload", request: just(api.Reload), shows: "Blame"},
		{name: "hover", request: at(api.Hover, "Blame", ""), shows: "Blame"},
		{name: "scroll", request: at(api.Scroll, "", "down"), shows: "Blame"},
		{name: "screenshot", request: picture},
	})
	if len(formActions)+len(fileActions) == 0 {
		return
	}
	rig.Check(b.t, rig.Run(b.t.Context(), func(t rig.T) {
		// Playwright MCP sits out, since the question that Gitea asks on leaving a changed form stops it.
		sides := b.sides
		t.Cleanup(func() { b.sides = sides })
		b.sides = sides[:min(len(sides), ourColumns+1)]
		g := apps.StartGitea(t)
		var code strings.Builder
		for n := 1; n <= lines; n++ {
			fmt.Fprintf(&code, "entry%d = record(%d, \"paid\")\n", n, 3*n)
		}
		// The account's name is a label in a view, so it must not be in an address.
		owner := url.UserPassword(g.Account.Username, g.Account.Password)
		g.API(t, owner, http.MethodPost, "/orgs", `{"username": "farm"}`)
		g.API(t, owner, http.MethodPost, "/orgs/farm/repos", `{"name": "books", "auto_init": true, "default_branch": "main"}`)
		g.API(t, owner, http.MethodPost, "/repos/farm/books/contents/ledger.py", `{"content": "`+base64.StdEncoding.EncodeToString([]byte(code.String()))+`"}`)
		site := acrossLink(t, g.URL)
		b.inSessions(b.store(b.worker, giteaAt(site, g), giteaForm), func(agents []*agent) {
			b.timeActions(agents, onForm, site+"/repo/create", formActions)
			b.timeActions(agents, onFile, site+"/farm/books/src/branch/main/ledger.py", fileActions)
		})
	}))
}
