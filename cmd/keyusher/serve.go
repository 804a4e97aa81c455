package main

import (
	"cmp"
	"context"

	"keyusher/internal/api"
	"keyusher/internal/cli"
	"keyusher/internal/cli/version"
	"keyusher/internal/client"
	"keyusher/internal/config"
	"keyusher/internal/demo"
	"keyusher/internal/doctor"
	"keyusher/internal/doctor/findings"
	"keyusher/internal/mcpdoor"
	"keyusher/internal/ownercli"
	"keyusher/internal/serve"
)

type serveVerb struct {
	Config string `placeholder:"FILE" help:"The settings, in place of config.toml in the home folder."`
	NATS   string `name:"nats" placeholder:"URL" help:"Join the fleet at this NATS server, with the credentials under [nats]."`
}

func (v serveVerb) Run(ctx context.Context, out *cli.Output, home api.Home) error {
	cfg, err := config.Load(home, v.Config)
	if err != nil {
		return err
	}
	cfg.NATS.URL = cmp.Or(v.NATS, cfg.NATS.URL)
	return serve.Run(ctx, serve.Options{Home: home, Config: cfg, Passphrase: ownercli.Passphrase, Log: out.Stderr, Version: version.String()})
}

type mcpVerb struct{}

func (mcpVerb) Run(ctx context.Context, out *cli.Output) error {
	out.JSON = false // standard output is the protocol's
	worker, err := client.FromEnv()
	if err != nil {
		return err
	}
	if err := mcpdoor.ServeStdio(ctx, out, citing{worker}); ctx.Err() == nil {
		return err
	}
	return nil
}

// citing adds the doctor's findings to a worker's failures.
type citing struct{ api.Service }

func (c citing) Call(ctx context.Context, req api.Request) api.Reply {
	reply := c.Service.Call(ctx, req)
	if reply.Error != nil {
		reply.Error = findings.Cite(reply.Error)
	}
	return reply
}

type doctorVerb struct{}

func (doctorVerb) Run(ctx context.Context, out *cli.Output, home api.Home) error {
	return doctor.Run(ctx, out, home)
}

type demoVerb struct{}

func (demoVerb) Run(ctx context.Context, out *cli.Output, cfg config.Config) error {
	return demo.Run(ctx, out, cfg.Sandbox)
}
