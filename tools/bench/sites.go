package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/pquerna/otp/totp"

	"keyusher/testpages/apps"
	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

// site is somewhere to log in. Its steps are for the peers: keyusher finds them itself.
// The peers sit out a site that has none.
type site struct {
	apps.App
	name  string
	steps []step
}

// step is one page of a login. With no button it ends with Enter.
type step struct {
	fields []field
	button string
}

type field struct {
	selector string
	role     flows.Role
}

func (f field) value(t rig.T, account apps.Account) string {
	if f.role == flows.Code {
		code, err := totp.GenerateCode(account.Seed, time.Now())
		rig.Check(t, err)
		return code
	}
	if f.role == flows.User {
		return account.Username
	}
	return account.Password
}

func both(user, password string) step {
	return step{fields: []field{{user, flows.User}, {password, flows.Password}}}
}

func only(selector string, role flows.Role) step { return step{fields: []field{{selector, role}}} }

// store gives the site a name of its own in the worker's vault.
func (b *bench) store(w *rig.Worker, app apps.App, steps ...step) site {
	b.entries++
	s := site{App: app, name: fmt.Sprint("site", b.entries), steps: steps}
	cmd := w.OwnerCommand(append([]string{"vault", "add", s.name, "--url", app.URL}, app.Flags...)...)
	if !slices.Contains(app.Flags, "--secret") {
		values, err := json.Marshal(app.Account)
		rig.Check(b.t, err)
		cmd.Args, cmd.Stdin = append(cmd.Args, "--from-json", "-"), bytes.NewReader(values)
	}
	rig.Output(b.t, cmd)
	return s
}

func (b *bench) serve(t rig.T, flow flows.Flow) apps.App {
	run := rig.Serve(t, b.network, flow)
	account := apps.Account{Username: run.Username, Password: run.Password, Seed: run.Seed}
	return apps.App{URL: run.URL("/"), Account: account, Inside: flows.Mark}
}

// plain is a two-field form, with the pages behind it.
func (b *bench) plain(t rig.T, w *rig.Worker, inside flows.Pages, flags ...string) site {
	app := b.serve(t, flows.Plain(inside))
	app.Flags = flags
	return b.store(w, app, both("#who", "#key"))
}
