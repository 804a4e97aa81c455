package executor_test

import (
	"strings"
	"testing"

	"keyusher/testpages/flows"
)

func TestChangePasswordFindsTheForm(t *testing.T) {
	const (
		home     = `<a href="/signout">Log out</a><h1>Invoices</h1><p>` + flows.Mark + `</p>`
		newTwice = `<label>New password <input name="new" type="password"></label><label>Repeat it <input name="again" type="password"></label><button>Save</button></form>`
		start    = `<form method="post" action="/change">`
		whole    = start + `<label>Current password <input name="old" type="password"></label>` + newTwice
	)
	for name, c := range map[string]struct {
		home  string
		pages flows.Pages
		want  string
	}{
		"on the first page": {home + whole, nil, "ok"},
		"behind a menu and a dialog": {home + `<button onclick="menu.hidden = false">My account</button><div id="menu" hidden><button onclick="box.showModal()">Change password</button></div>
<dialog id="box">` + whole + `</dialog>`, nil, "ok"},
		"behind a tab":                {home + `<a href="/me">Profile</a>`, flows.Pages{"/me": flows.HTML(`<a href="#pane" onclick="pane.hidden = false">Password</a><div id="pane" hidden>` + whole + `</div>`)}, "ok"},
		"with no current password":    {home, flows.Pages{"/.well-known/change-password": flows.Redirect("/new"), "/new": flows.HTML(start + newTwice)}, "ok"},
		"only another user's is here": {home + `<a href="/users">Accounts</a>`, flows.Pages{"/users": flows.HTML(`<h1>Edit Tomas</h1>` + start + newTwice)}, "no_form"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kept, posts, flow := newShelf(), make(chan string, 1), flows.Plain(flows.Pages{})
			flow.Home, flow.Inside["/change"] = c.home, saving(posts, "Your password has been changed.")
			for path, page := range c.pages {
				flow.Inside[path] = page
			}
			if err := loggedIn(t, flow, kept.serves).session.ChangePassword(t.Context()); outcomeOf(err) != c.want {
				t.Fatalf("got %v, want %s", err, c.want)
			}
			if made := kept.value("password"); c.want == "ok" && strings.Count(<-posts, made) != 2 || c.want != "ok" && made != "" {
				t.Errorf("the form was not sent with %q, or that was made in vain", made)
			}
		})
	}
}
