package sandbox

import (
	"fmt"
	"time"

	"keyusher/fault"
)

type limits struct{ MemoryMiB, Processes int }

type usage struct {
	bytes     int64
	processes int
}

// A plain user has no cgroup to set limits on, so a browser in use is measured:
// often while it grows, seldom while it is steady.
const (
	growingInterval = 250 * time.Millisecond
	steadyInterval  = 2 * time.Second
	steadyGrowth    = 8 << 20
)

func (b *Browser) enforceLimits() {
	var before usage
	interval := growingInterval
	timer := time.NewTimer(interval)
	defer timer.Stop()
	for {
		select {
		case <-b.life.Done():
			return
		case <-timer.C:
		}
		now := b.cell.measure()
		if err := b.limits.check(now); err != nil {
			b.end(err)
			return
		}
		interval = min(2*interval, steadyInterval)
		if now.bytes > before.bytes+steadyGrowth || now.processes > before.processes {
			interval = growingInterval
		}
		before = now
		timer.Reset(interval)
	}
}

func (l limits) check(u usage) error {
	const fix = "log in again and avoid that page, or ask the owner to raise the limit"
	switch {
	case u.bytes > int64(l.MemoryMiB)<<20:
		return fault.New("limit_exceeded", fmt.Sprintf("the session's browser used more than %d MiB of memory", l.MemoryMiB), fix)
	case u.processes > l.Processes:
		return fault.New("limit_exceeded", fmt.Sprintf("the session's browser ran more than %d processes", l.Processes), fix)
	}
	return nil
}
