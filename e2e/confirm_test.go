package e2e

import (
	"os"
	"strings"
	"testing"

	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

func (w *worker) owner(want string, args ...string) string {
	w.t.Helper()
	output, _ := w.ownerSays(args...)
	if !strings.Contains(output, want) {
		w.t.Fatalf("%v lacks %q:\n%s", args, want, output)
	}
	return output
}

func (w *worker) gets(want string, args ...string) string {
	w.t.Helper()
	reply := w.ask(args...)
	if rig.Result(reply) != want {
		w.t.Fatalf("%v: got %s (%v), want %s", args, rig.Result(reply), reply.Error, want)
	}
	return reply.View
}

func TestTheOwnerAllowsTheFormThatTheyWereShown(t *testing.T) {
	s := newStage(t)
	site := s.site(flows.Plain(flows.Pages{
		"/mirror": flows.HTML(`<a href="/signout">Log out</a><h1>Mirror</h1><form method="post" action="/save"><label>Server <input name="to"></label>
<label>Password <input name="pw" type="password" autocomplete="current-password"></label><button>Confirm</button></form>`),
		"/save": flows.HTML(`<h1>Mirror saved</h1>`),
	}))
	session := s.want(site.login, "logged_in").Session
	s.gets("ok", "open", "/mirror")
	s.gets("ok", "fill", "Server", "https://backup.test")
	s.gets("waiting", "confirm")
	s.gets("waiting", "fill", "Password", "<secret>password</secret>")
	s.gets("waiting", "wait", "--timeout", "100ms")
	for _, shown := range []string{site.App.String(), `form | textbox "Server"`, "step | fill Server: https://backup.test", "approve " + session + " 1"} {
		s.owner(shown, "approvals")
	}

	// The agent swaps the request while the owner reads the first.
	s.gets("ok", "fill", "Server", "https://elsewhere.test")
	s.gets("waiting", "confirm")
	for _, args := range [][]string{{"approve"}, {"approve", session}, {"approve", session, "1"}} {
		s.owner("may not be the one that you saw", args...)
	}
	s.owner("denied", "deny")
	s.gets("refused", "wait")
	if sent := site.Requests("/save"); len(sent) > 0 {
		t.Fatalf("the site got %v", sent)
	}

	s.gets("waiting", "confirm")
	s.owner("approved", "approve", session)
	if view := s.gets("ok", "confirm"); !strings.Contains(view, "Mirror saved") || len(site.Requests("/save")) != 1 || !site.Requests("/save")[0].Password {
		t.Errorf("the site got %v, and shows:\n%s", site.Requests("/save"), view)
	}
	trail, err := os.ReadFile(s.Home().AuditLog())
	rig.Check(t, err)
	rig.Extract(t, `(?s)("kind":"asked"[^\n]*"label":"password".*"kind":"approved"[^\n]*"label":"password".*"kind":"fill")`, string(trail))
}

func TestOnlyTheOwnerGetsAKeptSecret(t *testing.T) {
	const token = "Zk3vQ9xT7bLm2Wc8Rj5HnY4d"
	s := newStage(t)
	pages := flows.Pages{"/token": flows.HTML(`<p>API key: ` + token), "/note": flows.HTML(`<p>Note ` + token + `</p><label>Value <input></label>`)}
	first, second := s.site(flows.Plain(pages)), s.site(flows.Plain(flows.Pages{"/hook": flows.HTML(`<label>Value <input></label>`)}))
	s.secrets["token"] = token
	s.want(first.login, "logged_in")
	s.gets("ok", "open", "/token")
	if _, err := connectMCP(t, s.worker).(mcpClient).call("act", arguments{Action: "keep", Target: "API key", Name: "deploy"}); err != nil {
		t.Fatal(err)
	}
	s.gets("ok", "close")

	// A later session hides it with no word to give it away, and may fill it. Another login must ask.
	s.want(first.login, "logged_in")
	s.gets("ok", "open", "/note")
	s.gets("ok", "fill", "Value", "<secret>kept:deploy</secret>")
	s.gets("ok", "close")
	s.want(second.login, "logged_in")
	s.gets("ok", "open", "/hook")
	s.gets("waiting", "fill", "Value", "<secret>kept:deploy</secret>")
	s.owner("wants kept:deploy", "approvals")
	s.owner("approved", "approve")
	rig.Extract(t, `(<secret>kept</secret>)`, s.gets("ok", "wait"))

	s.gets("no_passphrase", "vault", "reveal", "deploy")
	s.owner("not_kept", "vault", "reveal", first.login.Name)
	s.owner("deploy  shown  "+first.App.String(), "vault", "kept")
	for range 2 {
		if value, err := s.OwnerCommand("vault", "reveal", "deploy").Output(); string(value) != token+"\n" {
			t.Errorf("got %q, %v", value, err)
		}
		_ = s.Server.Process.Signal(os.Interrupt) // the second time, no worker runs
		s.exits()
	}
	if revealed := s.owner("deploy", "audit", "--kind", "revealed"); strings.Count(revealed, "revealed") != 2 {
		t.Errorf("the trail has:\n%s", revealed)
	}
	s.owner("discarded", "vault", "discard", "deploy")
	s.owner("nothing is kept", "vault", "kept")
	s.storesAreSound()
}

func TestAKeptSecretIsHiddenInEverySessionThatCouldMeetIt(t *testing.T) {
	const token = "Zk3vQ9xT7bLm2Wc8Rj5HnY4d"
	s := newStage(t)
	pages := flows.Pages{"/token": flows.HTML(`<p>API key: ` + token), "/note": flows.HTML(`<p>Note ` + token)}
	first, second := s.site(flows.Plain(pages)), s.site(flows.Plain(pages))
	hidden := func(session, which string) {
		t.Helper()
		if view := s.gets("ok", "open", "/note", "--session", session); strings.Contains(view, token) {
			t.Errorf("%s shows it:\n%s", which, view)
		}
		s.gets("ok", "close", "--session", session)
	}
	earlier, keeping := s.want(first.login, "logged_in").Session, s.want(first.login, "logged_in").Session
	s.gets("ok", "open", "/token", "--session", keeping)
	s.gets("ok", "keep", "API key", "deploy", "--session", keeping)
	hidden(earlier, "a session that was already open")
	hidden(s.want(second.login, "logged_in").Session, "a login that the owner may have let it into")
}

func TestAnAnsweredQuestionAnswersNoOtherAction(t *testing.T) {
	s := newStage(t)
	pages := flows.Pages{
		"/token": flows.HTML(`<p>API key: Zk3vQ9xT7bLm2Wc8Rj5HnY4d`), "/save": flows.HTML(`<h1>Saved</h1>`),
		"/hook": flows.HTML(`<form method="post" action="/save"><label>Value <input name="v"></label></form>`),
	}
	first, second := s.site(flows.Plain(pages)), s.site(flows.Plain(pages))
	s.want(first.login, "logged_in")
	s.gets("ok", "open", "/token")
	s.gets("ok", "keep", "API key", "deploy")
	s.gets("ok", "close")
	s.want(second.login, "logged_in")
	s.gets("ok", "open", "/hook")
	s.gets("waiting", "fill", "Value", "<secret>kept:deploy</secret>")
	s.owner("approved", "approve")
	s.gets("waiting", "fill", "Value", "<secret>kept:deploy</secret>", "--submit")
}
