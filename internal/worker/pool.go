package worker

import (
	"cmp"
	"context"

	"github.com/rs/zerolog"

	"keyusher/executor"
	"keyusher/internal/config"
	"keyusher/sandbox"
)

// Pool is the executor's pool as Browsers.
type Pool struct{ *executor.Pool }

// NewPool starts to fill a pool. The caller closes it.
func NewPool(launcher *sandbox.Launcher, cfg config.Config, log zerolog.Logger) Pool {
	return Pool{executor.NewPool(launcher, executor.PoolConfig{
		Size:    cmp.Or(cfg.Sandbox.Pool, -1), // to the executor, zero means its default
		MaxTabs: cfg.Limits.Tabs, MaxNodes: cfg.Limits.PageNodes, Log: log,
	})}
}

// Open implements Browsers.
func (p Pool) Open(ctx context.Context, job executor.Job) (Browser, error) {
	session, err := p.Pool.Open(ctx, job)
	if err != nil {
		return nil, err
	}
	return session, nil
}
