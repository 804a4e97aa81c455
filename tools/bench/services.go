package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"keyusher/internal/api"
	"keyusher/internal/backend/vaulttest"
	"keyusher/internal/door/fleet/natstest"
	"keyusher/internal/job"
	"keyusher/testpages/apps"
	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

// backends times the two-field login with its secret kept elsewhere.
func (b *bench) backends() {
	for _, c := range []struct {
		row  string
		keep func(rig.T, apps.Account) (setting string)
	}{{"login: secret from HashiCorp Vault", inVault}, {"login: secret from a KeePass file", inKeePass}} {
		b.ifWanted(func(t rig.T) {
			app := b.serve(t, flows.Plain(nil))
			app.Flags = []string{"--secret", "team:apps/shop"}
			b.useWorker(t, c.keep(t, app.Account))
			target := b.store(b.worker, app)
			b.atOurDoors(c.row, func(a *agent) { a.enter(target) })
		}, c.row)
	}
}

func inVault(t rig.T, a apps.Account) string {
	server := vaulttest.Start(t)
	server.Put("apps/shop", map[string]any{"username": a.Username, "password": a.Password})
	role := server.RoleConfig("bench", time.Hour)
	return fmt.Sprintf("backends.vault.team = {address = %q, role_id = %q, secret_id_file = %q}", role.Address, role.RoleID, role.SecretIDFile)
}

func inKeePass(t rig.T, a apps.Account) string {
	dir := t.TempDir()
	file, key := filepath.Join(dir, "team.kdbx"), filepath.Join(dir, "team.keyx")
	for _, args := range [][]string{
		{"db-create", "--decryption-time", "100", "--set-key-file", key, file},
		{"mkdir", "--no-password", "--key-file", key, file, "apps"},
		{"add", "--no-password", "--key-file", key, "--username", a.Username, "--password-prompt", file, "apps/shop"},
	} {
		cmd := rig.Program(t, dir, "keepassxc-cli", args...)
		cmd.Env, cmd.Stdin = append(cmd.Env, "LC_ALL=C.UTF-8"), strings.NewReader(a.Password+"\n")
		rig.Output(t, cmd)
	}
	return fmt.Sprintf("backends.keepass.team = {file = %q, key_file = %q}", file, key)
}

func (b *bench) newDispatcher(t rig.T) {
	b.desk = rig.NewWorker(t, b.binary)
	public, err := job.CreateKey(b.desk.Path("dispatcher.pem"))
	rig.Check(t, err)
	b.trust = []string{
		fmt.Sprintf(`dispatchers.bench = {key = "%s", secrets = ["files:account"], origins = ["*"]}`, public),
		fmt.Sprintf(`backends.command.files.run = ["cat", %q]`, b.desk.Path("{path}")),
	}
}

// dispatch returns the arguments that run a signed job for the application.
func (b *bench) dispatch(t rig.T, app apps.App, flags ...string) []string {
	account, err := json.Marshal(app.Account)
	rig.Check(t, err)
	rig.WriteFile(t, b.desk.Path("account"), string(account))
	return append([]string{"dispatch", "--key", b.desk.Path("dispatcher.pem"), "--url", app.URL, "--secret", "files:account"}, flags...)
}

// fleet times two workers on NATS, with TLS and JetStream.
func (b *bench) fleet() {
	const dispatched = "fleet: dispatch a signed job over NATS"
	whole, table := api.Request{Op: api.View, All: true}, shapes[0]
	views := []viewCase{
		{"fleet: view through another worker, table of 1 item", "small", whole, true},
		{fmt.Sprintf("fleet: view through another worker, table of %d items", 10*table.items), "large", whole, true},
	}
	b.ifWanted(func(t rig.T) {
		nats := natstest.Start(t)
		url := nats.As("worker").URL
		member := rig.NATSSettings(nats.As("worker")) + fmt.Sprintf("url = %q", url)
		b.desk.Configure(rig.NATSSettings(nats.As("dispatcher")))
		app := b.serve(t, flows.Plain(flows.Pages{"/small": flows.HTML(table.page(1)), "/large": flows.HTML(table.page(10 * table.items))}))
		dispatch := b.dispatch(t, app, "--nats", url, "--json")
		run := func() (login api.Reply) {
			printed, err := b.desk.Command(t.Context(), dispatch...).Output()
			if err != nil || json.Unmarshal(printed, &login) != nil || login.Outcome != "logged_in" {
				t.Fatalf("dispatch: %v\n%s", err, printed)
			}
			return login
		}

		// The first job runs before the worker whose doors are timed has joined.
		b.useWorker(t, member)
		far, token := b.worker, run().Token
		b.useWorker(t, member)
		quiet := func() {
			far.Await("keyusher_pool_ready", 2)
			b.quiet()
		}
		for round := 0; round < b.rounds && b.wants(dispatched); round++ {
			b.try(dispatched, b.sides[0], func() {
				var login api.Reply
				quiet()
				b.timed(dispatched, b.sides[0], func() { login = run() })
				rig.Output(t, b.desk.Command(t.Context(), "revoke", login.Job.ID, "--key", b.desk.Path("dispatcher.pem"), "--nats", url))
			})
		}
		b.worker.Token = token
		quiet()
		b.look(b.agents(t), app.URL, b.wanted(views))
	}, dispatched, views[0].row, views[1].row)
}
