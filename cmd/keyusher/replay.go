package main

import (
	"context"

	"github.com/rs/zerolog"

	"keyusher/internal/config"
	"keyusher/internal/door/cli"
	"keyusher/internal/replay"
	"keyusher/internal/worker"
	"keyusher/sandbox"
)

type replayVerb struct {
	Paths   []string `arg:"" name:"file" help:"Saved pages (HTML, MHTML or gzip), traces of logins, or folders of them."`
	Explain bool     `help:"Show the signals behind each choice, and the rule behind each move."`
	Update  bool     `help:"Write each result beside its file, as the expected one."`
	Live    bool     `help:"Lay each page out in a sandbox that has no network."`
	Report  string   `placeholder:"FILE" help:"Write an HTML page with the totals and each miss."`
}

func (v replayVerb) Run(ctx context.Context, out *cli.Output) error {
	options := replay.Options{Paths: v.Paths, JSON: out.JSON, Explain: v.Explain, Update: v.Update, Report: v.Report}
	if v.Live {
		pool, err := openPool()
		if err != nil {
			return err
		}
		defer pool.Close()
		options.Live = pool.Load
	}
	return replay.Run(ctx, options, out, out.Stderr)
}

func openPool() (worker.Pool, error) {
	cfg, err := config.Find()
	if err != nil {
		return worker.Pool{}, err
	}
	launcher, err := sandbox.New(cfg.SandboxConfig())
	if err != nil {
		return worker.Pool{}, err
	}
	return worker.NewPool(launcher, cfg, zerolog.Nop())
}
