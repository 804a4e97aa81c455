package login

import (
	"slices"
	"strings"
	"testing"

	"keyusher/dom"
)

const (
	current    = `<label>Password <input name="pw" type="password"></label>`
	twoNew     = `<label>New password <input name="new" type="password"></label><label>once again <input name="again" type="password"></label>`
	checkpoint = `<h1>Confirm your password to continue</h1><form>` + current + `<button>Confirm</button></form>`
)

// inside reads a page of the site. The class "typed" marks a field that the agent has filled.
func inside(t *testing.T, html string) *Page {
	t.Helper()
	page := observe(t, site, signOut+html, 1).Page.Page
	for n := range page.Root.All() {
		if n.Attr("class") == "typed" {
			n.Flags |= dom.Typed | dom.Filled
		}
	}
	return Read(page)
}

func names(fields ...*dom.Node) (all string) {
	for _, field := range fields {
		if field != nil {
			all += field.Attr("name") + " "
		}
	}
	return all
}

func TestWhichPromptsAskForNothingElse(t *testing.T) {
	form := func(fields string) string {
		return `<h1>Confirm access</h1><form id="f">` + fields + `<button>Confirm</button></form>`
	}
	for html, want := range map[string]string{
		checkpoint: "pw bare",
		form(current + `<label><input type="checkbox"> Trust this browser</label>`):                                           "pw bare",
		form(`<input name="u" autocomplete="username" value="ada" readonly>` + current):                                       "pw bare",
		`<form><input name="q" placeholder="Find"></form>` + checkpoint:                                                       "pw bare",
		`<input type="search"><h1>Confirm access</h1>` + current + `<button>Confirm</button>`:                                 "pw bare",
		`<input name="title" class="typed"><div role="dialog">` + form(current) + `</div>`:                                    "pw bare",
		`<h1>Delete your account</h1><form>` + current + `<button>Delete</button></form>`:                                     "pw bare",
		`<h1>Re-authenticate</h1><form>` + current + `<button>Continue</button></form>`:                                       "pw bare",
		form(`<label>Authenticator code <input name="otp" autocomplete="one-time-code"></label>`):                             "otp bare",
		form(`<label>Server <input name="to"></label>` + current):                                                             "pw ",
		form(`<label>Server <input name="to" value="elsewhere.test" hidden></label>` + current):                               "pw ",
		form(`<label>Send to <select><option>Here<option>There</select></label>` + current):                                   "pw ",
		form(`<textarea></textarea>` + current):                                                                               "pw ",
		form(current) + `<input name="to" form="f">`:                                                                          "pw ",
		`<input name="to" class="typed">` + checkpoint:                                                                        "pw ",
		`<div role="dialog"><input name="to">` + form(current) + `</div>`:                                                     "pw ",
		form(`<input name="u" autocomplete="username" class="typed" hidden>` + current):                                       "pw ",
		form(twoNew + `<label>Confirm current password <input name="old" type="password"></label>`):                           "old ",
		`<h1>Share</h1><form><label>Password <input type="password" autocomplete="new-password"></label></form>`:              "",
		`<h1>Mail relay</h1><form><label>SMTP password <input name="pw" type="password"></label><button>Save</button></form>`: "pw ",
		invoices: "",
	} {
		got := ""
		for _, p := range inside(t, html).Prompts(nil, "") {
			if got += names(p.Fields()...); p.Bare {
				got += "bare"
			}
		}
		if got != want {
			t.Errorf("got %q, want %q for %s", got, want, html)
		}
	}
	if prompts := observe(t, site, loginForm, 1).Page.Prompts(nil, ""); len(prompts) != 1 || !prompts[0].SignsIn {
		t.Errorf("a login form is taken for a prompt: %+v", prompts)
	}
}

func TestOnlyTheAccountsOwnPasswordIsChanged(t *testing.T) {
	const old = `<label>Current password <input name="old" type="password"></label>`
	for _, c := range []struct {
		fields    string
		pointedTo bool
		want      string
	}{
		{old + twoNew, false, "old new again "},
		{`<label>Name <input value="Ada"></label>` + twoNew + strings.Replace(old, "Current", "Confirm current", 1), false, "old new again "},
		{twoNew, true, "new again "},
		{twoNew, false, ""},
		{`<label>Username <input name="who"></label>` + twoNew, true, ""},
		{old, true, ""},
	} {
		form, _ := inside(t, `<h1>Settings</h1><form>`+c.fields+`<button>Save</button></form>`).ChangeForm(c.pointedTo)
		if got := names(form.Current) + names(form.New...); got != c.want {
			t.Errorf("got %q, want %q for %s", got, c.want, c.fields)
		}
	}
	if inside(t, checkpoint).Checkpoint() == nil || inside(t, strings.Replace(checkpoint, ">Confirm<", ">Delete account<", 1)).Checkpoint() != nil {
		t.Error("only a prompt that leads on may be answered during the search")
	}
}

func TestTheSearchTakesTheLikeliestHarmlessLeadFirst(t *testing.T) {
	page := inside(t, `<a href="/prefs">Einstellungen</a><div hidden><a href="/me/profile">Ada</a><button>Security</button></div>
<a href="/invoices">Invoices</a><a href="/account/delete">Account</a><a href="/reset">Reset password</a>
<form><button>Change password</button></form><button>Change your password</button><a href="security">Sign-in options</a>`)
	var got []string
	for _, lead := range page.Leads([]Lead{{Name: "a button of an earlier page"}}) {
		got = append(got, strings.TrimPrefix(lead.Name, site))
	}
	if want := []string{"Change your password", "/security", "/me/profile", "/prefs"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
