package login

import (
	"strings"
	"testing"

	"keyusher/dom"
)

func credential(o *Observation) { o.Answers.Credential = new(true) }
func closed(o *Observation)     { o.Answers.Stranger = new(closedToStrangers) }
func posted(o *Observation)     { o.Reply.Posted = true }
func scripted(o *Observation)   { o.Tab.Scripted = true }

func TestNoFalseSuccess(t *testing.T) {
	const unknown = `<h1>Angalia simu yako</h1><p>Tumetuma ombi kwa kifaa chako. Likubali ili kuendelea.</p>`
	sent, inside, long := pages(loginForm), signOut+invoices, strings.Repeat(invoices, 6)
	menu := strings.Repeat(`<a href="/x">Stock</a> `, 8)
	disguised := all(inPlace(200, "none"), credential, func(o *Observation) { o.Reply.Disguised = true })
	play(t, []scene{
		{name: "a page that we cannot read", sent: sent, html: signOut + unknown, with: all(credential, closed), rule: "signed-in/unreadable", ends: Unconfirmed, after: quietPeriod},
		{
			name: "a form that we cannot read", sent: sent, html: signOut + unknown + `<form method="post"><input name="a"><button>Tuma</button></form>`,
			with: all(credential, closed), rule: "waits-for-person/further-question", ends: NeedsHuman, after: quietPeriod,
		},
		{name: "a step under the site's whole menu", sent: sent, html: menu + signOut + `<h1>Insert your security key</h1>`, with: credential, rule: "waits-for-person/approval-elsewhere", ends: NeedsHuman},
		{name: "a step above a long footer", sent: sent, html: signOut + `<h2>Check your phone</h2>` + strings.Repeat(menu, 12), with: credential, rule: "waits-for-person/approval-elsewhere", ends: NeedsHuman},
		{name: "a card that is no page's subject", sent: sent, html: menu + signOut + `<h1>Overview</h1><h2>Verify your email address</h2>`, with: credential, rule: "signed-in/sign-out", ends: LoggedIn},
		{name: "a list that is named like a step", sent: sent, html: menu + signOut + `<h1>Invoices awaiting approval</h1>` + invoices, with: credential, rule: "signed-in/sign-out", ends: LoggedIn},
		{name: "a disguised password", sent: sent, html: inside, with: disguised, rule: "signed-in/sign-out", ends: LoggedIn, after: quietPeriod},
		{
			name: "a disguised password on its way", sent: sent, html: inside, with: all(disguised, func(o *Observation) { o.Reply.PostPending = true }),
			rule: "signed-in/sign-out", ends: LoggedIn, after: BusyPeriod,
		},
		{name: "a disguised password that the site confirms", sent: sent, html: inside, with: all(disguised, closed), rule: "signed-in/sign-out", ends: LoggedIn},
		{
			name: "a page that outlasts a refusal", sent: sent, html: inside, with: all(inPlace(401, "none"), credential),
			rule: "signed-in/reply-contradicts", ends: Unconfirmed, after: quietPeriod,
		},
		{name: "a cookie with the reply to the post", sent: sent, html: long, with: all(credential, posted), rule: "nothing-to-do", ends: Unconfirmed, after: quietPeriod},
		{name: "a cookie with a complaint", sent: sent, html: alert("Login failed") + long, with: credential, rule: "nothing-to-do", ends: Unconfirmed, after: quietPeriod},
	})
}

func TestSuccessWaitsOnlyForEvidence(t *testing.T) {
	sent, menu := pages(loginForm), strings.Repeat(`<a href="/x">Stock</a> `, 6)
	play(t, []scene{
		{name: "a bare page", sent: sent, html: invoices, with: all(scripted, credential, closed), rule: "signed-in/weighed/two-signs", ends: LoggedIn, after: shortly},
		{name: "an application", sent: sent, html: menu + invoices, with: all(scripted, credential, closed), rule: "signed-in/weighed/two-signs", ends: LoggedIn, after: oneDrawing},
		{
			name: "a token that the site takes", sent: sent, html: menu + invoices, rule: "signed-in/weighed/two-signs", ends: LoggedIn, after: oneDrawing,
			with: all(scripted, credential, inPlace(200, "none"), func(o *Observation) { o.Reply.BearerAccepted = true }),
		},
		{
			name: "a spinner in the user's own application", sent: sent, html: menu + `<p>Hello, Mira</p><progress></progress>`,
			with: all(scripted, credential, closed), rule: "signed-in/weighed/lasting-spinner", ends: LoggedIn, after: shortly,
		},
	})
	for html, complete := range map[string]bool{signOut + menu + invoices + invoices: true, signOut + menu + `<h1>Stock</h1>`: false} {
		if m := Decide(scene{sent: sent, html: html, with: all(scripted, credential)}.reach(t)); m.Complete != complete {
			t.Errorf("complete is %t by %s on %s", m.Complete, m.Rule, html)
		}
	}
}

func TestTrustingTheDevice(t *testing.T) {
	sent := pages(loginForm)
	remembers := func(o *Observation) { o.Gate.Remembers, o.Answers.Vault.Code = true, true }
	box := func(label string) string { return codeForm + `<label><input type="checkbox"> ` + label + `</label>` }
	play(t, []scene{
		{name: "a box", sent: sent, html: box("Don't ask again on this computer"), with: remembers, rule: "trust-device", kind: Click},
		{name: "another box", sent: sent, html: box("Send me the newsletter"), with: remembers, rule: "code-form/fill", kind: Fill},
		{name: "nothing is remembered", sent: sent, html: box("Trust this device"), rule: "code-form", ends: NeedsHuman},
		{name: "a page", sent: sent, html: `<h1>Trust this browser?</h1><button>Do not trust</button><button>Trust</button>`, with: remembers, rule: "trust-device", kind: Click},
	})
}

func TestSignedOut(t *testing.T) {
	s, _ := scene{sent: pages(loginForm)}.reach(t)
	const page = site + "/orders"
	for _, c := range []struct {
		name, at, html string
		by             Arrival
		want           bool
	}{
		{"sent to the form", site, loginForm, Arrival{Redirected: true}, true},
		{"the form in the page's place", page, loginForm, Arrival{}, true},
		{"a script is refused", page, signOut + invoices + alert("Your session has expired."), Arrival{Refused: true}, true},
		{"HTTP 401", page, `<h1>Unauthorized</h1>`, Arrival{Status: 401}, true},
		{"the form was asked for", site, loginForm, Arrival{}, false},
		{"another system's form", page, importForm, Arrival{Redirected: true}, false},
		{"a form beside a way to sign out", page, signOut + loginForm, Arrival{Redirected: true}, false},
		{"a prompt to confirm the password", page, `<h1>Sign in to confirm</h1><form><label>Password <input name="key" type="password"></label><button>Sign in</button></form>`, Arrival{Redirected: true}, false},
		{"one request is refused", page, invoices, Arrival{Refused: true}, false},
	} {
		seen := observe(t, c.at, c.html, 2).Page.Page
		for n := range seen.Root.All() {
			if n.InputType() == "password" {
				n.Flags |= dom.Masked
			}
		}
		if c.by.From = page; s.SignedOut(seen, c.by) != c.want {
			t.Errorf("%s: got %t", c.name, !c.want)
		}
	}
}
