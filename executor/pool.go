package executor

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"keyusher/botauth"
	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/executor/internal/courier"
	"keyusher/formdetect"
	"keyusher/sandbox"
	"keyusher/signs"
)

// PoolConfig sizes a Pool and its sessions. Zero values mean the defaults.
type PoolConfig struct {
	// Size is the number of ready browsers: 2 by default, none if negative.
	Size int
	// MaxTabs bounds a session's tabs and popups: 16 by default.
	MaxTabs int
	// MaxNodes bounds the elements of a page with its frames: 500,000 by default.
	MaxNodes int
	// Waiting bounds the browsers that wait at a form, and CacheMiB the static
	// files that are kept. Zero keeps none.
	Waiting, CacheMiB int
	// Sessions, if set, is how many may be open. Browsers wait only in the room
	// that they leave, since a waiting page can take as much memory as any.
	Sessions int
	// Signer signs the requests to approved origins. It may be nil.
	Signer *botauth.Signer
	Log    zerolog.Logger
}

// Pool keeps browsers ready. It holds only browsers that never had a job.
type Pool struct {
	launcher *sandbox.Launcher
	config   PoolConfig
	life     context.Context
	stop     context.CancelFunc
	ready    chan *chrome.Browser
	refill   chan struct{}
	keeper   sync.WaitGroup
	depot    *courier.Depot

	mu      sync.Mutex
	waiters map[string]*waiter // by form
	shunned map[string]bool
	open    int // sessions
}

// NewPool starts filling a pool.
func NewPool(launcher *sandbox.Launcher, config PoolConfig) *Pool {
	config.Size = max(0, cmp.Or(config.Size, 2))
	config.MaxTabs = cmp.Or(config.MaxTabs, 16)
	config.MaxNodes = cmp.Or(config.MaxNodes, 500_000)
	p := &Pool{launcher: launcher, config: config, ready: make(chan *chrome.Browser, config.Size), refill: make(chan struct{}, 1)}
	p.depot, p.waiters, p.shunned = courier.NewDepot(config.Signer, config.CacheMiB<<20), map[string]*waiter{}, map[string]bool{}
	p.life, p.stop = context.WithCancel(context.Background())
	p.keeper.Go(warmVocabularies)
	p.keeper.Go(p.keepFull)
	return p
}

// Ready counts the browsers that wait.
func (p *Pool) Ready() int { return len(p.ready) }

// Close destroys the waiting browsers. Open sessions are their owners' to close.
func (p *Pool) Close() {
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.keeper.Wait()
	for {
		select {
		case b := <-p.ready:
			b.Destroy()
		default:
			return
		}
	}
}

func (p *Pool) keepFull() {
	for {
		for len(p.ready) < cap(p.ready) {
			b, err := p.launch(p.life)
			if err != nil {
				if p.life.Err() == nil {
					p.config.Log.Error().Err(err).Msg("a browser did not start")
				}
				break
			}
			b.WarmUp(p.life)
			p.ready <- b
		}
		select {
		case <-p.refill:
		case <-p.life.Done():
			return
		}
	}
}

func (p *Pool) wake() {
	select {
	case p.refill <- struct{}{}:
	default:
	}
}

// Starting a browser takes the processor from the login that just took one,
// so the refill waits for that login and its reply, within reason: longer while
// another browser is ready.
const (
	refillAtLatest   = time.Second
	refillWithSpare  = 5 * time.Second
	refillAfterLogin = 20 * time.Millisecond
)

// Open gives a job a browser of its own.
func (p *Pool) Open(ctx context.Context, job Job) (*Session, error) {
	at, err := siteOf(job)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, max(job.Timeout, DefaultLoginTimeout), chrome.ErrBrowserLost)
	defer cancel()
	var o outfit
	var waited bool
	if job.mayWait() {
		o, waited = p.takeWaiting(at)
	}
	if !waited {
		o, err = p.outfit(ctx, at)
	}
	refill := time.AfterFunc(refillAtLatest, p.wake)
	if p.Ready() > 0 {
		refill.Reset(refillWithSpare)
	}
	if err != nil {
		return nil, err
	}
	o.courier.ConnectAhead()
	s := newSession(o.browser, job, at.approved)
	p.countSession(1)
	uncounted := make(chan struct{})
	context.AfterFunc(s.life, func() {
		p.countSession(-1)
		close(uncounted)
	})
	unlink := context.AfterFunc(s.life, o.courier.Discard)
	s.loginEnded = sync.OnceFunc(func() {
		refill.Reset(refillAfterLogin)
		o.courier.EndLogin()
		if unlink(); s.loop.ended.Outcome == LoggedIn {
			p.prepareNext(s, at, o.courier, uncounted)
			return
		}
		if o.courier.Discard(); waited && s.loop.ended.Outcome != "" {
			p.shun(at)
		}
	})
	return s, nil
}

// outfit takes a ready browser, and lets it out to a site.
func (p *Pool) outfit(ctx context.Context, at site) (outfit, error) {
	b, err := p.take(ctx)
	if err != nil {
		return outfit{}, err
	}
	b.Box.Allow(at.approved, at.reach)
	return outfit{browser: b, courier: p.depot.Serve(b, at.series, at.approved)}, nil
}

const landingTime = 2 * time.Second

// prepareNext passes on what may outlive a session's first login, once that has succeeded.
func (p *Pool) prepareNext(s *Session, at site, c *courier.Courier, ended <-chan struct{}) {
	if at.series == "" {
		return
	}
	ctx, cancel := s.aftermath(time.Second)
	defer cancel()
	// Files are searched for the session's cookies, so those must be known.
	if s.gate.LearnCookies(ctx) != nil {
		c.Discard()
	}
	holdsSecret, allowed := s.gate.Scrubber().Knows, s.job.MayWait
	// An HTTP challenge is no form to wait at, and a site may count it as a failed login.
	mayWait := s.job.mayWait() && !chrome.Locked(s.browser, s.browser.WasChallenged)
	p.inBackground(func() {
		// The page that the login ended on may still need the processor and the line.
		select {
		case <-time.After(landingTime):
		case <-ended:
		case <-p.life.Done():
			return
		}
		if c.Keep(holdsSecret); mayWait {
			p.startWaiting(at, allowed)
		}
	})
}

// inBackground starts work that Close waits for. After Close it does none.
func (p *Pool) inBackground(work func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() == nil {
		p.keeper.Go(work)
	}
}

func (p *Pool) take(ctx context.Context) (*chrome.Browser, error) {
	for p.life.Err() == nil {
		select {
		case b := <-p.ready:
			if !b.Dead() {
				return b, nil
			}
			b.Destroy()
		default:
			return p.launch(ctx)
		}
	}
	return nil, errPoolClosed
}

func (p *Pool) launch(ctx context.Context) (*chrome.Browser, error) {
	return chrome.Launch(ctx, p.launcher, chrome.Limits{Tabs: p.config.MaxTabs, Nodes: p.config.MaxNodes})
}

// warmVocabularies builds the word lists that the first login would wait for.
func warmVocabularies() {
	signs.Warm()
	if blank, err := dom.Parse(strings.NewReader(chrome.WarmUpPage)); err == nil {
		formdetect.Detect(blank)
	}
}
