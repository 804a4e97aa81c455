package main

import (
	"cmp"
	"context"
	"net"
	"os"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/client"
	"keyusher/internal/config"
	"keyusher/internal/demo"
	"keyusher/internal/doctor"
	"keyusher/internal/doctor/findings"
	"keyusher/internal/door/cli"
	"keyusher/internal/door/cli/version"
	"keyusher/internal/door/mcpdoor"
	"keyusher/internal/door/ownercli"
	"keyusher/internal/serve"
	"keyusher/secret"
)

type serveVerb struct {
	Config string `placeholder:"FILE" help:"The settings, in place of config.toml in the home folder."`
	NATS   string `name:"nats" placeholder:"URL" help:"Join the fleet at this NATS server, with the credentials under [nats]."`

	AllowSameUser bool `help:"Serve agents that run as this user, although one with a shell can read the passwords. \"sudo keyusher setup\" is the safe way."`
}

func (v serveVerb) Run(ctx context.Context, out *cli.Output, home api.Home) error {
	if installed, ok := home.Installed(); ok {
		return fault.New("already_serving", "your vault is with the worker "+string(installed)+", which has a user of its own",
			"restart that one with `sudo keyusher setup`, or give this one its own "+api.EnvHome)
	}
	cfg, err := config.Load(home, v.Config)
	if err != nil {
		return err
	}
	cfg.NATS.URL = cmp.Or(v.NATS, cfg.NATS.URL)
	cfg.Listen.AllowSameUser = cfg.Listen.AllowSameUser || v.AllowSameUser
	passphrase := func() (secret.Value, error) { return ownercli.Passphrase(false) }
	return serve.Run(ctx, serve.Options{Home: home, Config: cfg, Passphrase: passphrase, Log: out.Stderr, Version: version.String(), Ready: notifyReady})
}

// notifyReady tells systemd, or setup, that the doors are open.
func notifyReady(serve.Addresses) {
	if conn, err := net.Dial("unixgram", os.Getenv("NOTIFY_SOCKET")); err == nil {
		_, _ = conn.Write([]byte("READY=1"))
		_ = conn.Close()
	}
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
