package worker

import (
	"errors"

	"github.com/rs/zerolog"

	"keyusher/internal/config"
	"keyusher/sandbox"
)

var errWantsLogin = errors.ErrUnsupported

// Pool is the executor's pool as Browsers.
type Pool struct{ Browsers }

// NewPool starts to fill a pool.
func NewPool(*sandbox.Launcher, config.Config, zerolog.Logger) Pool { return Pool{} }

// Close destroys the browsers that are ready.
func (Pool) Close() {}
