//go:build services

package fleet

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"pgregory.net/rapid"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/config"
	"keyusher/internal/door/fleet/natstest"
	"keyusher/internal/job"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/ledger"
	"keyusher/internal/worker"
	"keyusher/secret"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func testKey() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)) }

// join starts a member with no browsers. Those that log in are tested in e2e.
func join(t *testing.T, settings config.NATS, own *ledger.LocalStore) (*Member, error) {
	cfg := config.Default()
	cfg.NATS = settings
	cfg.Dispatchers = map[string]job.Dispatcher{"main": {Key: job.PublicKey(testKey().Public().(ed25519.PublicKey))}}
	trail := must(audit.Open(filepath.Join(t.TempDir(), "audit")))
	t.Cleanup(func() { _ = trail.Close() })
	m, err := Join(t.Context(), worker.Options{Config: cfg, Audit: trail}, own)
	if err == nil {
		t.Cleanup(func() {
			m.Worker().Drain()
			m.Leave()
		})
	}
	return m, err
}

func members(t *testing.T, server *natstest.Server, count int) (all []*Member) {
	for range count {
		all = append(all, must(join(t, server.As("worker"), ledger.InMemory())))
	}
	return all
}

func connect(t *testing.T, server *natstest.Server, user string) *link {
	l := must(dial(server.As(user), "test"))
	t.Cleanup(l.Close)
	return l
}

func code(err error) string {
	if err == nil {
		return "ok"
	}
	return fault.From(err).Code
}

// winners runs a step for each member, several times at once, and counts its successes.
func winners(all []*Member, step func(*Member) bool) int32 {
	var won atomic.Int32
	var running sync.WaitGroup
	for i := range 4 * len(all) {
		running.Go(func() {
			if step(all[i%len(all)]) {
				won.Add(1)
			}
		})
	}
	running.Wait()
	return won.Load()
}

func TestWhatMustHappenOnceDoesAcrossWorkers(t *testing.T) {
	t.Parallel()
	all := members(t, natstest.Start(t), 3)
	key := ledger.Secret{Name: "team:apps/a b.*>"}
	expires := time.Now().Add(time.Minute)
	for name, step := range map[string]func(*Member) bool{
		"a job": func(m *Member) bool {
			return must(m.ledger.ClaimJob(ledger.Job{Dispatcher: "main", ID: "a.b:c", Expires: expires}, api.JobInfo{}))
		},
		"a code": func(m *Member) bool {
			return m.ledger.Attempts(key, nil).ClaimCode(secret.Code{Value: secret.New("123456"), Expires: expires})
		},
		"a wrong password": func(m *Member) bool {
			end, err := m.ledger.Attempts(key, nil).Begin(t.Context())
			if err == nil {
				end(secret.AttemptRejected)
			}
			return err == nil
		},
	} {
		if won := winners(all, step); won != 1 {
			t.Errorf("%s was used %d times", name, won)
		}
	}
	if holds := must(all[0].ledger.Holds()); len(holds) != 1 || holds[0].Reason != "the site rejected it" {
		t.Errorf("holds: %+v", holds)
	}
	if err := all[1].ledger.Release(key); err != nil {
		t.Fatal(err)
	}
	var inside atomic.Int32
	if won := winners(all, func(m *Member) bool {
		end := must(m.ledger.Attempts(key, nil).Begin(t.Context()))
		defer end(secret.AttemptAccepted)
		defer inside.Add(-1)
		return inside.Add(1) == 1 && m.ledger.Check(key) == nil
	}); won != 12 {
		t.Errorf("%d of 12 attempts with a right password had a turn alone", won)
	}
}

func TestTheStoreActsLikeOneWorkers(t *testing.T) {
	t.Parallel()
	all := members(t, natstest.Start(t), 2)
	rapid.Check(t, func(t *rapid.T) {
		model, run := ledger.InMemory(), job.NewID()
		for range 6 {
			shared := all[rapid.IntRange(0, 1).Draw(t, "worker")].store
			key := rapid.SampledFrom([]string{"hold/", "job/"}).Draw(t, "kind") + run
			value := []byte(rapid.SampledFrom([]string{`1`, `"two"`}).Draw(t, "value"))
			until := rapid.SampledFrom([]time.Time{{}, time.Unix(1, 0), time.Now().Add(time.Hour)}).Draw(t, "until")
			switch rapid.IntRange(0, 2).Draw(t, "step") {
			case 0:
				if must(shared.Create(key, value, until)) != must(model.Create(key, value, until)) {
					t.Fatal("Create differs")
				}
			case 1:
				value = nil
				fallthrough
			default:
				if err := errors.Join(shared.Put(key, value, until), model.Put(key, value, until)); err != nil {
					t.Fatal(err)
				}
			}
			if got, want := must(shared.Get(key)), must(model.Get(key)); string(got) != string(want) {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	})
}

func TestRecordsOfEachVersion(t *testing.T) {
	t.Parallel()
	m := members(t, natstest.Start(t), 1)[0]
	const subject = "keyusher.ledger.kept.hold.8768c8335e368a9667131b96cfdd12540d2d0fe294e3bb76911869c1e744564e"
	for record, want := range map[string]string{
		`{"v":1,"key":"hold/\"crm\"/","value":{"name":"crm","reason":"no","since":"2027-01-02T00:00:00Z"},"write":"A"}`: "held",
		`{"v":2}`: "ledger_damaged",
	} {
		must(m.store.js.Publish(t.Context(), subject, []byte(record)))
		if got := code(m.ledger.Check(ledger.Secret{Name: "crm"})); got != want {
			t.Errorf("%s: got %s", record, got)
		}
	}
}

func TestAWorkerBringsItsHoldsAndAnotherVaultReleasesNone(t *testing.T) {
	t.Parallel()
	server, own := natstest.Start(t), ledger.InMemory()
	secret := ledger.Secret{Name: "team:crm", Via: ledger.Entry{Name: "crm", Revision: "1"}}
	ledger.New(own).Attempts(secret, nil).Hold("the site rejected it")
	must(join(t, server.As("worker"), own))
	other := members(t, server, 1)[0].ledger
	secret.Via.Revision = "2"
	if other.ReleaseIfEdited(secret) || code(other.Check(secret)) != "held" || len(must(own.List(""))) > 0 {
		t.Error("the hold did not move to the fleet and stay there")
	}
}

func TestAWorkerTakenForLostLosesItsTurn(t *testing.T) {
	t.Parallel()
	all := members(t, natstest.Start(t), 2)
	defer must(all[0].store.Lock(t.Context(), "attempt/a"))()
	all[1].store.askHolder = func(context.Context, string, string) error { return nil }
	defer must(all[1].store.Lock(t.Context(), "attempt/a"))()
	for i, want := range []string{"fleet_unreachable", "ok"} {
		if got := code(all[i].store.Put("attempt/a", []byte("1"), time.Time{})); got != want {
			t.Errorf("worker %d: %s", i, got)
		}
	}
}

func TestACallRunsOnceThroughARestartAndComesWhole(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	m, client := members(t, server, 1)[0], connect(t, server, "worker")
	view := strings.Repeat("ř<a>\n", 700_000)
	var runs atomic.Int32
	watched, proceed, hungUp := make(chan struct{}, 1), make(chan struct{}), make(chan struct{})
	const subject = "keyusher.fleet.test"
	must(m.link.Subscribe(subject, m.answers.with(func(ctx context.Context, request *nats.Msg) api.Reply {
		if string(request.Data) == "stall" {
			<-ctx.Done()
			close(hungUp)
		}
		runs.Add(1)
		<-proceed
		return api.Reply{OK: true, View: view}
	})))
	spy := must(m.link.Subscribe(partsPrefix+">", func(*nats.Msg) {
		select {
		case watched <- struct{}{}:
		default:
		}
	}))
	must(0, m.link.confirm())

	ctx, cancel := context.WithCancel(t.Context())
	answered := make(chan api.Reply)
	go func() { answered <- orFailure(client.ask(ctx, subject, "", []byte("stall"))) }()
	<-watched
	cancel()
	<-answered
	<-hungUp
	<-watched // the hang-up

	go func() { answered <- orFailure(client.ask(t.Context(), subject, "", nil)) }()
	<-watched
	must(0, spy.Unsubscribe())
	server.Kill()
	close(proceed)
	server.Run()
	if reply := <-answered; reply.View != view || runs.Load() != 2 {
		t.Errorf("%d runs of two calls, %d bytes, %v", runs.Load(), len(reply.View), reply.Error)
	}

	var plain api.Reply
	must(0, json.Unmarshal(must(client.Request(subject, nil, time.Minute)).Data, &plain))
	if !plain.OK || plain.View != "" || len(plain.Notes) != 1 {
		t.Errorf("in one message: %.200v", plain)
	}
	if _, err := client.ask(t.Context(), subject, "", make([]byte, 2<<20)); code(err) != "request_too_large" {
		t.Error(err)
	}
}
