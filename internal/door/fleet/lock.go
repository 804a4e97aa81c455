package fleet

import (
	"context"
	"encoding/json"
	"time"

	"keyusher/fault"
	"keyusher/internal/store/ledger"
)

func lockKey(key string) string { return "lock/" + key }

// Lock has no lease to run out. Its record names a worker, and the next taker
// asks that worker, which answers when it is done or is found to be lost.
func (s *store) Lock(ctx context.Context, key string) (func(), error) {
	endTurn, err := s.turns.Lock(ctx, key)
	if err != nil {
		return nil, err
	}
	holder, _ := json.Marshal(s.worker) // a string always marshals
	mine, done := newRecord(lockKey(key), holder, time.Now().Add(ledger.MaxKept)), make(chan struct{})
	s.unlocked.Store(mine.Write, done)
	letGo := func() {
		s.held.Delete(key)
		s.unlocked.Delete(mine.Write)
		close(done)
		endTurn()
	}
	now, err := s.read(mine.Key)
	for err == nil && now.Write != mine.Write {
		var other string
		if now.live() && json.Unmarshal(now.Value, &other) == nil && other != s.worker {
			err = s.askHolder(ctx, other, now.Write)
		}
		if err == nil {
			now, err = s.replace(now.sequence, mine)
		}
	}
	if err != nil {
		letGo()
		return nil, err
	}
	s.held.Store(key, mine.Write)
	return func() {
		defer letGo()
		// This only spares the next taker its question.
		_, _ = s.replace(now.sequence, newRecord(mine.Key, nil, time.Time{}))
	}, nil
}

// stillLocked follows a write under a lock. A worker that was taken for lost
// fails here; one that passes knows that the next taker will read its write.
func (s *store) stillLocked(key string) error {
	write, locked := s.held.Load(key)
	if !locked {
		return nil
	}
	now, err := s.read(lockKey(key))
	if err == nil && now.Write != write {
		return fault.New("fleet_unreachable", "this worker was out of reach for so long that another took its turn with the secret", "try again")
	}
	return err
}

func (s *store) awaitUnlock(ctx context.Context, lock string) error {
	done, held := s.unlocked.Load(lock)
	if !held {
		return nil
	}
	select {
	case <-done.(chan struct{}):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// awaitUnlock takes a lost worker's lock for free. If that worker had an
// attempt open, the ledger then holds the secret.
func (m *Member) awaitUnlock(ctx context.Context, worker, lock string) error {
	reply := m.forward(ctx, worker, envelope{Lock: lock})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case reply.OK || failedWith(reply, "worker_lost", "outcome_unknown"):
		return nil
	}
	return reply.Error
}
