package main

import (
	"cmp"
	"context"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/client"
	"keyusher/internal/config"
	"keyusher/internal/door/cli"
	"keyusher/internal/door/ownercli"
	"keyusher/internal/serve"
	"keyusher/internal/store/vault"
)

// callAsOwner calls the worker on the owner's socket, whose token takes the passphrase.
func callAsOwner(home api.Home, cfg config.Config, req api.Request) api.Reply {
	token, err := serve.OwnToken(home)
	if err == nil && token.Empty() {
		token, err = serve.OwnerToken(cfg, func() (*vault.Vault, error) { return ownercli.Unlock(string(home)) })
	}
	// With no vault either, no worker runs here, which the call will say.
	if err != nil && fault.From(err).Code != "no_vault" {
		return api.Failure(err)
	}
	return client.Socket{Path: home.OwnerSocket(), Token: token.Reveal()}.Call(context.Background(), req)
}

// owner is what each of the owner's verbs on a worker needs.
type owner struct {
	out  *cli.Output
	home api.Home
	cfg  config.Config
}

func newOwner(out *cli.Output, home api.Home, cfg config.Config) owner { return owner{out, home, cfg} }

func (o owner) print(req api.Request) error {
	return o.out.PrintReply(req.Op, callAsOwner(o.home, o.cfg, req))
}

// confirm is print for a reply that has nothing to show.
func (o owner) confirm(req api.Request, done string) error {
	reply := callAsOwner(o.home, o.cfg, req)
	if reply.OK && !o.out.JSON {
		o.out.PrintText(done + " " + cmp.Or(reply.Session, req.Name))
	}
	return o.out.PrintReply(req.Op, reply)
}

type unlockVerb struct{}

func (unlockVerb) Run(out *cli.Output, home api.Home) error {
	if err := ownercli.UnlockWorker(home); err != nil {
		return err
	}
	out.Print(nil, "unlocked the vault")
	return nil
}

type approvalsVerb struct{}

func (approvalsVerb) Run(o owner) error { return o.print(api.Request{Op: api.Approvals}) }

type whichSession struct {
	Which   string `arg:"" optional:"" name:"session" help:"The session, or its entry's name. Leave it out if there is only one."`
	Session string `hidden:""`
}

func (w whichSession) request(op api.Op) api.Request {
	return api.Request{Op: op, Session: cmp.Or(w.Which, w.Session)}
}

type approveVerb struct {
	whichSession `embed:""`
	Number       int `arg:"" optional:"" help:"A form's request, as \"approvals\" numbers it."`
}

func (v approveVerb) Run(o owner) error {
	req := v.request(api.Approve)
	req.Number = v.Number
	return o.confirm(req, "approved")
}

type denyVerb struct {
	whichSession `embed:""`
}

func (v denyVerb) Run(o owner) error { return o.confirm(v.request(api.Deny), "denied") }

type holdsVerb struct{}

func (holdsVerb) Run(o owner) error { return o.print(api.Request{Op: api.Holds}) }

type releaseVerb struct {
	Name string `arg:"" help:"An entry, or a secret as \"holds\" lists it."`
}

func (v releaseVerb) Run(o owner) error {
	return o.confirm(api.Request{Op: api.Release, Name: v.Name}, "released")
}

type ownerVerb struct {
	Console  consoleVerb     `cmd:"" help:"Print a link that signs you in to the console, once."`
	Sessions allSessionsVerb `cmd:"" help:"List every caller's sessions."`
	Close    closeAnyVerb    `cmd:"" help:"End any caller's session."`
}

type allSessionsVerb struct{}

func (allSessionsVerb) Run(o owner) error { return o.print(api.Request{Op: api.Sessions}) }

type closeAnyVerb struct {
	whichSession `embed:""`
	All          bool `help:"Every session."`
}

func (v closeAnyVerb) Run(o owner) error {
	req := v.request(api.Close)
	req.All = v.All
	return o.print(req)
}
