package executor

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto"

	"keyusher/origin"
	"keyusher/scrub"
)

// Session is one job's browser. Its calls take turns, so the agent never acts
// while a login has a secret in a field.
type Session struct {
	*browser
	job      Job
	home     origin.Origin // of the job's URL
	approved origin.Set
	maxNodes int
	scrubber *scrub.Scrubber
	// trusted adds to approved the origins of home's site that a login went
	// through. The scrubber reads it from any goroutine.
	trusted atomic.Pointer[origin.Set]

	life       context.Context
	end        context.CancelCauseFunc
	destroyed  chan struct{}
	turn       chan struct{}
	loginEnded func()
	closing    sync.Once
	takenOver  atomic.Bool

	// Guarded by browser.mu.
	tab        *tab
	guard      guard
	notices    notices
	files      files
	sso        singleSignOn
	keys       authenticator
	bearers    []scrub.Secret // Authorization headers that the scrubber has yet to learn
	sentCode   scrub.Secret   // from a person, for the next code field
	savedPage  []byte
	lastAction Action // of those that can open a dialog

	// The rest belongs to whoever holds the turn.
	credential *Credential
	login      *login // the latest, which a later call may carry on
	agentMoved bool   // the agent has acted since the job's URL was opened
	heard      heard
	lastRef    int32
	shown      *scrub.View // what the agent saw last
	lastSeen   *snapshot   // and its page, until the next action
	stillAt    uint64      // the count of changes at the last capture
	stillSince time.Time   // and when it was first captured
	steps      []step
	landing    string        // where the last login ended
	storage    []siteStorage // as last read, for the Memory
}

func newSession(b *browser, job Job, home origin.Origin, maxNodes int) *Session {
	s := &Session{
		browser: b, job: job, home: home, approved: append(origin.Set{home}, job.Origins...), maxNodes: maxNodes,
		destroyed: make(chan struct{}), turn: make(chan struct{}, 1), loginEnded: func() {},
	}
	s.guard.logins = map[[sha256.Size]byte]bool{}
	s.trusted.Store(&s.approved)
	s.scrubber = scrub.New(s.trusts)
	s.life, s.end = context.WithCancelCause(context.Background())
	b.update(func() { b.session, s.tab, b.mayHaveStored = s, b.first, 0 })
	if job.DownloadDir != "" {
		b.allowDownloads(true)
	}
	go s.watch()
	return s
}

func (s *Session) watch() {
	select {
	case <-s.root.conn.lost:
		s.end(s.loss())
	case <-s.crashed:
		s.end(s.loss())
	case <-s.life.Done():
	}
	s.destroy()
	close(s.destroyed)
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

// Scrub makes an agent's text fit for a log.
func (s *Session) Scrub(text string) scrub.Text { return s.scrubber.Text(text) }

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
	if s.dead() {
		<-s.life.Done()
	}
	switch {
	case s.Err() != nil:
		err = s.Err()
	case errors.Is(err, errMoved):
		err = errTimeout
	}
	return result, err
}

// aftermath is a short context for what must be done even when ctx has ended.
func (s *Session) aftermath(limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(s.life, limit, errTimeout)
}

// stopped returns why a wait ended early.
func stopped(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errBrowserLost
}

func (s *Session) trusts(o origin.Origin) bool { return s.trusted.Load().Has(o) }

func (s *Session) trust(o origin.Origin) {
	if !s.trusts(o) {
		s.trusted.Store(new(append(slices.Clone(*s.trusted.Load()), o)))
	}
}

// firstParty reports whether an address may be sent the password by the page.
func (s *Session) firstParty(address string) bool {
	return s != nil && s.approved.HasSite(origin.Of(address))
}

// sessionEvent applies the events that only a session cares for.
func (s *Session) sessionEvent(m *cdproto.Message, from *attachment) bool {
	switch m.Method {
	case "Fetch.authRequired":
		on(m, from, s.challenged)
	case "Browser.downloadWillBegin":
		on(m, from, s.downloadBegan)
	case "Browser.downloadProgress":
		on(m, from, s.downloadWent)
	case "Page.fileChooserOpened":
		on(m, from, s.chooserOpened)
	case "WebAuthn.credentialAsserted":
		s.passkeyAsserted()
	case "WebAuthn.credentialAdded":
		on(m, from, s.passkeyCreated)
	default:
		return false
	}
	return true
}

// sawCredential notes a request's Authorization header. The caller holds the lock.
func (s *Session) sawCredential(header string) {
	if s == nil || len(s.bearers) >= mostTracked || len(s.bearers) > 0 && s.bearers[len(s.bearers)-1].Reveal() == header {
		return
	}
	s.bearers = append(s.bearers, scrub.NewSecret(header))
}
