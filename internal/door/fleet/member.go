package fleet

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"keyusher/fault"
	"keyusher/internal/job"
	"keyusher/internal/store/ledger"
	"keyusher/internal/worker"
)

const (
	// beat is how often a worker greets the others and checks the ledger.
	beat = 2 * time.Second
	// renewEvery is far within the time for which a job's record is kept.
	renewEvery = 20 * time.Minute
	idLength   = 9
)

// Member is one worker's place in a fleet. It stands behind the worker's doors
// in place of the worker.
type Member struct {
	// id is new for each process, so that a restart is never taken for the
	// worker that had a session.
	id         string
	link       *link
	store      *store
	ledger     *ledger.Ledger
	answers    *answerer
	local      *worker.Worker
	trust      job.Trust
	maxRequest int
	log        zerolog.Logger

	peers       sync.Map // the ids of the other workers
	trouble     atomic.Pointer[error]
	roomChanged chan struct{}
	stop        context.CancelFunc
	background  sync.WaitGroup

	mu    sync.Mutex
	jobs  []*nats.Subscription // while there is room
	calls *nats.Subscription
}

// Join starts a worker from its parts as a member of the fleet that their
// settings name. What the worker's own ledger held moves to the fleet's.
func Join(ctx context.Context, parts worker.Options, own *ledger.LocalStore) (*Member, error) {
	cfg := parts.Config
	m := &Member{
		id: "w" + strings.ToLower(rand.Text()[:idLength-1]), trust: cfg.Trust(), maxRequest: cfg.Limits.RequestKiB << 10,
		roomChanged: make(chan struct{}, 1),
	}
	m.log = parts.Log.With().Str("worker", m.id).Logger()
	var err error
	m.link, err = dial(cfg.NATS, "keyusher worker "+m.id,
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			m.log.Error().Err(err).Msg("NATS reported an error")
		}))
	if err != nil {
		return nil, err
	}
	if m.store, err = openStore(m.link, cfg.NATS.Replicas, m.id, m.awaitUnlock); err == nil {
		err = own.MoveTo(m.store)
	}
	if err == nil && cfg.NATS.Replicas != 0 {
		err = m.store.setReplicas(cfg.NATS.Replicas)
	}
	if err != nil {
		m.link.Close()
		return nil, err
	}
	m.ledger = ledger.NewShared(m.store)
	m.ledger.CoolDown = parts.Config.Limits.CoolDown.Duration
	m.answers = &answerer{link: m.link, parts: partsPrefix + m.id + ".", slots: make(chan struct{}, maxCalls)}
	parts.Ledger, parts.SessionPrefix = m.ledger, m.id+"-"
	parts.RoomChanged = func() {
		select {
		case m.roomChanged <- struct{}{}:
		default:
		}
	}
	m.local = worker.New(parts)
	if err := m.listen(); err != nil {
		m.local.Drain()
		m.link.Close()
		return nil, err
	}
	// The member outlasts ctx, to serve while its worker drains.
	ctx, m.stop = context.WithCancel(context.WithoutCancel(ctx))
	m.background.Go(func() { m.watchRoom(ctx) })
	m.background.Go(func() { m.watchFleet(ctx) })
	m.background.Go(func() { m.recover(ctx) })
	if cfg.NATS.Replicas == 0 && m.link.clustered {
		m.background.Go(func() { m.spreadLedger(ctx) })
	}
	m.log.Info().Msg("joined the fleet")
	return m, nil
}

// recover settles the attempts of workers that are gone, as this one's last
// process may be. It waits for those of live workers.
func (m *Member) recover(ctx context.Context) {
	holds, err := m.ledger.Recover(ctx)
	m.local.Announce(holds)
	if err != nil && ctx.Err() == nil {
		m.log.Warn().Err(err).Msg("attempts that lost workers left open wait for their secret's next login")
	}
}

// Worker returns the member's own worker, which the caller drains before Leave.
func (m *Member) Worker() *worker.Worker { return m.local }

// workerOf returns the worker that a session's id names, or "". The result is
// safe in a subject.
func workerOf(session string) string {
	id, rest, _ := strings.Cut(strings.ToLower(strings.TrimSpace(session)), "-s")
	if len(id) != idLength || id[0] != 'w' || len(rest) != idLength || strings.Trim(id+rest, "abcdefghijklmnopqrstuvwxyz234567") != "" {
		return ""
	}
	return id
}

func (m *Member) listen() (err error) {
	for subject, handle := range map[string]nats.MsgHandler{
		m.answers.parts + "*": m.answers.onPart,
		workerPrefix + m.id:   m.answers.with(m.fromWorker),
		helloSubject:          m.onHello,
	} {
		if _, err := m.link.Subscribe(subject, handle); err != nil {
			return errUnreachable(err)
		}
	}
	if m.calls, err = m.link.QueueSubscribe(callsSubject, queueGroup, m.answers.with(m.fromClient)); err != nil {
		return errUnreachable(err)
	}
	m.offerRoom()
	m.hello()
	return m.link.confirm()
}

func (m *Member) hello() { _ = m.link.Publish(helloSubject, []byte(m.id)) } // the next beat repeats it

// onHello answers a newcomer, so that it need not wait a beat to know the fleet.
func (m *Member) onHello(hello *nats.Msg) {
	if id := string(hello.Data); id != m.id {
		if _, known := m.peers.Swap(id, true); !known {
			_ = m.link.Publish(workerPrefix+id, encode(envelope{Hello: m.id}))
		}
	}
}

func (m *Member) watchRoom(ctx context.Context) {
	for {
		select {
		case <-m.roomChanged:
			m.offerRoom()
		case <-ctx.Done():
			return
		}
	}
}

// offerRoom keeps the worker in the queue groups for jobs just while it has room.
func (m *Member) offerRoom() {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch room := m.local.Room() > 0 && m.trouble.Load() == nil; {
	case !room:
		for _, subscription := range m.jobs {
			_ = subscription.Drain() // unlike Unsubscribe, this answers the jobs on their way
		}
		m.jobs = nil
	case m.jobs == nil:
		for subject, handle := range map[string]handler{jobsSubject: m.fromClient, spillSubject: m.fromFullWorker} {
			// This fails only once the connection is closed.
			if subscription, err := m.link.QueueSubscribe(subject, queueGroup, m.answers.with(handle)); err == nil {
				m.jobs = append(m.jobs, subscription)
			}
		}
	}
}

// watchFleet keeps readiness true, and catches up after each break.
func (m *Member) watchFleet(ctx context.Context) {
	caughtUp := time.Now()
	for {
		wait := beat
		if m.trouble.Load() != nil {
			wait = 3 * retryEvery
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		started := time.Now()
		err := m.store.probe(ctx)
		m.hello() // second, so that a worker that has come back has said so
		// Others may miss this worker for as long as it takes them to settle.
		if err == nil && (m.trouble.Load() != nil || m.link.changed.Load().Add(settle).After(caughtUp) || started.Sub(caughtUp) > renewEvery) {
			err, caughtUp = m.local.CatchUp(ctx), started
		}
		_ = m.local.Ready() // it looks at the disk, on which the room depends
		if ctx.Err() == nil {
			m.report(err)
		}
	}
}

func (m *Member) report(trouble error) {
	if trouble == nil && m.trouble.Swap(nil) != nil {
		m.log.Info().Msg("back in the fleet")
	} else if trouble != nil && m.trouble.Swap(&trouble) == nil {
		m.log.Error().Err(trouble).Msg("cut off from the fleet")
	}
	m.offerRoom()
}

func (m *Member) cutOff() error {
	if !m.link.IsConnected() {
		return errUnreachable(nats.ErrDisconnected)
	}
	if trouble := m.trouble.Load(); trouble != nil {
		return *trouble
	}
	return nil
}

// Ready returns why the worker's doors should get no calls, or nil. A full
// worker is ready, since it still passes calls and jobs on.
func (m *Member) Ready() error {
	if err := m.local.Ready(); err != nil && fault.From(err).Code != "busy" {
		return err
	}
	return m.cutOff()
}

// WriteMetrics writes the worker's metrics, and those of its place in the fleet.
func (m *Member) WriteMetrics(to io.Writer) {
	m.local.WriteMetrics(to)
	connected := 0
	if m.cutOff() == nil {
		connected = 1
	}
	_, _ = fmt.Fprintf(to, "keyusher_fleet_connected %d\nkeyusher_fleet_reconnects_total %d\n", connected, m.link.Stats().Reconnects)
}

// Leave is called once the worker has drained.
func (m *Member) Leave() {
	m.stop()
	m.background.Wait()
	_ = m.calls.Drain()
	ctx, cancel := context.WithTimeout(context.Background(), beat)
	defer cancel()
	_ = m.link.FlushWithContext(ctx) // so that what was on its way has arrived
	m.answers.finish(ctx)
	m.link.Close()
}
