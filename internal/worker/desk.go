package worker

import (
	"context"
	"errors"

	"keyusher/internal/api"
	"keyusher/internal/console"
)

// Desk returns the worker as the owner's console has it.
func (w *Worker) Desk() console.Desk { return desk{bound{w, api.Caller{Role: api.Owner}}} }

type desk struct{ bound }

func (d desk) TakeOver(ctx context.Context, id string) (console.Seat, error) {
	return nil, errors.ErrUnsupported
}
