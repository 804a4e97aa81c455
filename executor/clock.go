package executor

import (
	"context"
	"errors"
	"time"
)

var errLoginTime = errors.New("the login's time is up")

// clock ends a login's context when its time is up, and can stand still.
type clock struct {
	timer *time.Timer
	ends  time.Time
}

func (c *clock) start(ctx context.Context, limit time.Duration) (context.Context, func()) {
	// The last of the time is for clearing the fields and making the view.
	limit -= min(limit/10, 3*time.Second)
	ctx, cancel := context.WithCancelCause(ctx)
	c.ends, c.timer = time.Now().Add(limit), time.AfterFunc(limit, func() { cancel(errLoginTime) })
	return ctx, func() {
		c.timer.Stop()
		cancel(nil)
	}
}

// stopFor runs a wait that is not the site's doing.
func (c *clock) stopFor(wait func()) {
	left := time.Until(c.ends)
	c.timer.Stop()
	wait()
	c.ends = time.Now().Add(left)
	c.timer.Reset(left)
}
