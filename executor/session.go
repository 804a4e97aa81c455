package executor

import (
	"context"
	"errors"
	"sync"
	"time"

	"keyusher/executor/internal/act"
	"keyusher/executor/internal/chrome"
	"keyusher/executor/internal/gate"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

// Session is one job's browser. Its calls take turns, so the agent never acts
// while a login has a secret in a field.
type Session struct {
	job     Job
	browser *chrome.Browser
	gate    *gate.Gate

	life       context.Context
	end        context.CancelCauseFunc
	destroyed  chan struct{}
	turn       chan struct{}
	loginEnded func()
	closing    sync.Once

	// These belong to whoever holds the turn.
	actor *act.Actor
	loop  *loginLoop
	work  work
}

func newSession(b *chrome.Browser, job Job, approved origin.Set) *Session {
	s := &Session{job: job, browser: b, destroyed: make(chan struct{}), turn: make(chan struct{}, 1), loop: &loginLoop{browser: b}}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.gate = gate.New(b, gate.Config{
		URL: job.URL, Approved: approved, Secrets: job.Secrets, Attempts: job.Attempts, Recorder: job.Recorder, Memory: job.Memory, Mail: job.Mail,
		Keeper: job.Keeper, Grants: job.Grants, Egress: b.Box, OffClock: s.loop.clock.stopFor, End: s.end,
	})
	if job.Grants.Has(secret.GrantUsername) {
		s.gate.Scrubber().ShowUsername()
	}
	s.loop.gate = s.gate
	s.actor = act.New(b, s.gate, act.Job{URL: job.URL, UploadDir: job.UploadDir, DownloadDir: job.DownloadDir, Grants: job.Grants})
	go func() {
		if err := b.AwaitLoss(s.life); err != nil {
			s.end(err)
		}
		b.Destroy()
		close(s.destroyed)
	}()
	return s
}

// Done is closed when the session has ended, by itself or by Close.
func (s *Session) Done() <-chan struct{} { return s.life.Done() }

// Err says why the session ended, or is nil.
func (s *Session) Err() error { return context.Cause(s.life) }

// Close ends the session, and returns when nothing of its browser is left.
func (s *Session) Close() {
	s.closing.Do(func() {
		s.rememberAtClose()
		s.end(errClosed)
	})
	<-s.destroyed
}

// rememberAtClose keeps the tokens that the site has renewed since the login.
func (s *Session) rememberAtClose() {
	if s.job.Memory == nil {
		return
	}
	ctx, cancel := s.aftermath(time.Second)
	defer cancel()
	_ = s.withTurn(ctx, func(ctx context.Context) error {
		if s.loop.ended.Outcome == LoggedIn {
			s.gate.Remember(ctx)
		}
		return nil
	})
}

// Scrub makes an agent's text fit for a log.
func (s *Session) Scrub(text string) scrub.Text { return s.gate.Scrubber().Text(text) }

// Hide keeps a secret that another session has just kept out of this one's views. It waits for no turn.
func (s *Session) Hide(kept secret.Kept) { s.gate.Hide(kept) }

// Do carries out one action, waits for the page's answer and returns the view.
func (s *Session) Do(ctx context.Context, a Action) (Screen, error) {
	return inTurn(ctx, s, func(ctx context.Context) (Screen, error) { return s.do(ctx, a) })
}

// takeTurn waits for the session's other calls. The context that it returns
// also ends with the session.
func (s *Session) takeTurn(ctx context.Context) (context.Context, func(), error) {
	select {
	case s.turn <- struct{}{}:
	case <-s.life.Done():
		return nil, nil, s.Err()
	case <-ctx.Done():
		return nil, nil, context.Cause(ctx)
	}
	if err := s.Err(); err != nil {
		<-s.turn
		return nil, nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	unlink := context.AfterFunc(s.life, func() { cancel(s.Err()) })
	return ctx, func() {
		unlink()
		cancel(nil)
		<-s.turn
	}, nil
}

// inTurn runs work while it holds the turn.
func inTurn[T any](ctx context.Context, s *Session, work func(context.Context) (T, error)) (result T, err error) {
	ctx, release, err := s.takeTurn(ctx)
	if err != nil {
		return result, err
	}
	defer release()
	if result, err = work(ctx); err == nil {
		return result, nil
	}
	if s.browser.Dead() {
		<-s.life.Done()
	}
	switch {
	case s.Err() != nil:
		err = s.Err()
	case errors.Is(err, chrome.ErrMoved):
		err = chrome.ErrTimeout
	}
	return result, err
}

// aftermath is a short context for what must be done even when ctx has ended.
func (s *Session) aftermath(limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(s.life, limit, chrome.ErrTimeout)
}

// withTurn is inTurn for work that has no result.
func (s *Session) withTurn(ctx context.Context, work func(context.Context) error) error {
	_, err := inTurn(ctx, s, func(ctx context.Context) (struct{}, error) { return struct{}{}, work(ctx) })
	return err
}
