//go:build services

package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"keyusher/internal/backend/vaulttest"
	"keyusher/testpages/apps"
	"keyusher/testpages/rig"
)

func TestRotationInRealApplications(t *testing.T) {
	for name, start := range map[string]func(rig.T) apps.App{
		"Django": apps.StartDjango, "DokuWiki": apps.StartDokuWiki,
		"Gitea": func(t rig.T) apps.App {
			site := apps.StartGitea(t)
			return apps.App{URL: site.URL, Account: site.Account}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := serveEmpty(t)
			site := start(t)
			w.add("site", site.URL, site.Account)
			w.add("stale", site.URL, site.Account)
			if output, err := w.ownerSays("vault", "rotate", "site"); err != nil {
				t.Fatal(output)
			}
			w.secrets["new password"] = w.entry("site").Password.Reveal()
			if fresh, stale := w.ask("login", "site"), w.ask("login", "stale"); fresh.Outcome != "logged_in" || stale.Outcome != "rejected" {
				t.Errorf("the new password ends %s, and the old %s", fresh.Outcome, stale.Outcome)
			}
		})
	}
}

func makeGiteaToken(w *worker) {
	r := &reader{t: w.t, door: commandLine{w}}
	r.read(w.run("open", "/user/settings/applications"))
	r.fill(`textbox "Token Name`, "reporting")
	r.click(`row: user [^\n]*?radio "Read"`)
	r.click(`button "Generate Token"`)
	r.read(w.run("keep", "token has been generated", "forge-token"))
}

func TestTheOwnerUsesAGiteaTokenThatAnAgentMade(t *testing.T) {
	w := serveEmpty(t)
	site := apps.StartGitea(t)
	w.add("forge", site.URL, site.Account, "--grant", "confirm")
	wantResult(t, "ok", w.ask("login", "forge"))
	makeGiteaToken(w)
	token, err := w.OwnerCommand("vault", "reveal", "forge-token").Output()
	rig.Check(t, err)
	w.secrets["token"] = strings.TrimSpace(string(token))
	user := rig.Output(t, exec.Command("curl", "-fsS", "--noproxy", "*", "-H", "Authorization: token "+w.secrets["token"], site.URL+"/api/v1/user"))
	rig.Extract(t, `("login":"`+site.Account.Username+`")`, user)

	// Its page for the password has two forms, and the one with more fields needs the owner.
	w.ask("open", "/user/settings/account")
	wantResult(t, "ambiguous_target", w.ask("confirm"))
	for _, field := range []string{"#password", "#retype"} {
		wantResult(t, "ok", w.ask("fill", field, "<secret>new:forge-password</secret>"))
	}
	wantResult(t, "waiting", w.ask("confirm"))
	if output, err := w.ownerSays("approve"); err != nil {
		t.Fatal(output)
	}
	rig.Extract(t, "(password has been updated)", wantResult(t, "ok", w.ask("wait")).View)
}

func TestAJobKeepsAGiteaTokenInVault(t *testing.T) {
	t.Parallel()
	site, vault, d := apps.StartGitea(t), vaulttest.Start(t), newDispatcher(t)
	vault.Put("apps/forge", map[string]any{"username": site.Account.Username, "password": site.Account.Password})
	vault.Write("sys/policies/acl/"+vaulttest.WorkerPolicy, map[string]any{"policy": `
path "secret/data/*"     { capabilities = ["create", "update", "read"] }
path "secret/metadata/*" { capabilities = ["list"] }`})
	w := serveJobs(t, d, vault, "")
	w.Token = wantResult(t, "ok", w.ask("dispatch", "--key", d.file, "--url", site.URL, "--secret", "team:apps/forge", "--keep", "team:apps/issued")).Token
	makeGiteaToken(w)
	kept, err := vault.Root.KVv2("secret").Get(t.Context(), "apps/issued/forge-token")
	rig.Check(t, err)
	if w.secrets["token"] = *site.ShownToken.Load(); kept.Data["value"] != w.secrets["token"] {
		t.Errorf("Vault has %v", kept.Data)
	}
}
