package executor

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/chromedp/cdproto/target"
	"github.com/rs/zerolog"

	"keyusher/origin"
	"keyusher/sandbox"
)

// PoolConfig sizes a Pool and its sessions. Zero values mean the defaults.
type PoolConfig struct {
	// Size is the number of ready browsers: 2 by default, none if negative.
	Size int
	// MaxTabs bounds a session's tabs and popups: 16 by default.
	MaxTabs int
	// MaxNodes bounds the elements of a page with its frames: 500,000 by default.
	MaxNodes int
	Log      zerolog.Logger
}

// Pool keeps browsers ready. It holds only browsers that were never used.
type Pool struct {
	launcher *sandbox.Launcher
	config   PoolConfig
	life     context.Context
	stop     context.CancelFunc
	ready    chan *browser
	refill   chan struct{}
	keeper   sync.WaitGroup
}

// NewPool starts filling a pool.
func NewPool(launcher *sandbox.Launcher, config PoolConfig) *Pool {
	config.Size = max(0, cmp.Or(config.Size, 2))
	config.MaxTabs = cmp.Or(config.MaxTabs, 16)
	config.MaxNodes = cmp.Or(config.MaxNodes, 500_000)
	p := &Pool{launcher: launcher, config: config, ready: make(chan *browser, config.Size), refill: make(chan struct{}, 1)}
	p.life, p.stop = context.WithCancel(context.Background())
	p.keeper.Go(warmVocabularies)
	p.keeper.Go(p.keepFull)
	return p
}

// Ready counts the browsers that wait.
func (p *Pool) Ready() int { return len(p.ready) }

// Close destroys the waiting browsers. Open sessions are their owners' to close.
func (p *Pool) Close() {
	p.stop()
	p.keeper.Wait()
	for {
		select {
		case b := <-p.ready:
			b.destroy()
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
			b.warmUp(p.life)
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

// Open gives a job a browser of its own. It loads nothing yet.
func (p *Pool) Open(ctx context.Context, job Job) (*Session, error) {
	home, err := origin.Parse(job.URL)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, max(job.Timeout, DefaultLoginTimeout), errBrowserLost)
	defer cancel()
	b, err := p.take(ctx)
	refill := time.AfterFunc(refillAtLatest, p.wake)
	if p.Ready() > 0 {
		refill.Reset(refillWithSpare)
	}
	if err != nil {
		return nil, err
	}
	s := newSession(b, job, home, p.config.MaxNodes)
	s.loginEnded = sync.OnceFunc(func() { refill.Reset(refillAfterLogin) })
	b.box.Allow(s.approved, job.Reach)
	return s, nil
}

func (p *Pool) take(ctx context.Context) (*browser, error) {
	for p.life.Err() == nil {
		select {
		case b := <-p.ready:
			if !b.dead() {
				return b, nil
			}
			b.destroy()
		default:
			return p.launch(ctx)
		}
	}
	return nil, errPoolClosed
}

// launch starts a browser and returns once its first tab can be driven.
func (p *Pool) launch(ctx context.Context) (*browser, error) {
	box, err := p.launcher.Start(ctx)
	if err != nil {
		return nil, err
	}
	b := connect(box, p.config.MaxTabs)
	// Interception reaches only what is loaded after it is first switched on.
	b.intercept(false).ignore()
	b.allowDownloads(false)
	send(b.root, target.SetAutoAttach, holdChildren)
	if b.until(ctx, time.Minute, func() bool { return b.first != nil && !b.first.top.moving() }) {
		return b, nil
	}
	err = cmp.Or(context.Cause(ctx), b.loss())
	b.destroy()
	return nil, err
}

// loss explains why the browser is gone, in the sandbox's words if it has any.
func (b *browser) loss() error {
	select {
	case <-b.root.conn.lost:
		select {
		case <-b.box.Done():
		case <-time.After(2 * time.Second):
		}
	default:
	}
	if err := b.box.Err(); err != nil && !errors.Is(err, context.Canceled) {
		return err
	}
	return errBrowserLost
}
