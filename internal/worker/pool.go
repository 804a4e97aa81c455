package worker

import (
	"context"
	"errors"

	"github.com/rs/zerolog"

	"keyusher/executor"
	"keyusher/internal/config"
	"keyusher/sandbox"
)

var errWantsLogin = errors.ErrUnsupported

// Pool is the executor's pool as Browsers.
type Pool struct{}

// NewPool starts to fill a pool.
func NewPool(*sandbox.Launcher, config.Config, zerolog.Logger) Pool { return Pool{} }

// Close destroys the browsers that are ready.
func (Pool) Close() {}

// Open implements Browsers.
func (Pool) Open(context.Context, executor.Job) (Browser, error) {
	return nil, errors.New("the executor is not linked")
}

// Ready implements Browsers.
func (Pool) Ready() int { return 0 }
