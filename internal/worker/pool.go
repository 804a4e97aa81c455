package worker

import (
	"cmp"
	"context"
	"fmt"

	"github.com/rs/zerolog"

	"keyusher/executor"
	"keyusher/internal/config"
	"keyusher/internal/store/vault"
	"keyusher/sandbox"
)

// Pool is the executor's pool as Browsers.
type Pool struct{ *executor.Pool }

// NewPool starts to fill a pool. The caller closes it.
func NewPool(launcher *sandbox.Launcher, cfg config.Config, log zerolog.Logger) (Pool, error) {
	signer, err := cfg.Visitor.Signer()
	if err != nil {
		return Pool{}, err
	}
	if cfg.Sandbox.Pool == 0 { // the owner wants no browser kept
		cfg.Sandbox.Waiting = 0
	}
	return Pool{executor.NewPool(launcher, executor.PoolConfig{
		Size:    cmp.Or(cfg.Sandbox.Pool, -1), // to the executor, zero means its default
		MaxTabs: cfg.Limits.Tabs, MaxNodes: cfg.Limits.PageNodes, Log: log,
		Waiting: cfg.Sandbox.Waiting, Sessions: cfg.Limits.Sessions, CacheMiB: cfg.Sandbox.CacheMiB, Signer: signer,
	})}, nil
}

// Open implements Browsers.
func (p Pool) Open(ctx context.Context, job executor.Job) (Browser, error) {
	session, err := p.Pool.Open(ctx, job)
	if err != nil {
		return nil, err
	}
	return session, nil
}

// series names the logins that may pass files and a waiting browser on to each other.
func (g *grant) series() string {
	return fmt.Sprintf("%q %q %q %q %q", g.approver, g.holder, g.entry, g.revision, g.secret.Name)
}

// mayWait returns the check that a browser may wait at an entry's form. A job
// approves one login, as does an owner who is asked, so neither gets one.
func (w *Worker) mayWait(g *grant) func() bool {
	if g.signed() || g.ask {
		return nil
	}
	return func() bool {
		entry, err := w.opts.Vault.Get(g.entry)
		return err == nil && entry.Approval != vault.Ask && w.usable(g) == nil
	}
}
