package worker

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"keyusher/executor"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/config"
	"keyusher/internal/job"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/ledger"
	"keyusher/internal/store/vault"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

// These tests are about time and order, so they run on synctest's clock with a
// scripted browser. Package serve tests the same worker with Chrome.

const loginTakes = 3 * time.Second

var (
	local    = api.Caller{Role: api.Agent, Name: api.LocalAgent}
	other    = api.Caller{Role: api.Agent, Name: "other"}
	owner    = api.Caller{Role: api.Owner}
	platform = api.Caller{Role: api.Dispatcher, Name: "platform"}
)

type stage struct {
	*testing.T
	*Worker
	key       ed25519.PrivateKey
	auditPath string
	logged    bytes.Buffer

	started, alive, attempts atomic.Int32
	latest                   atomic.Pointer[scripted]
}

// play runs a test on a worker whose entries are named for how their login ends.
func play(t *testing.T, adjust func(*config.Limits), test func(*stage)) {
	synctest.Test(t, func(t *testing.T) {
		home := t.TempDir()
		s := &stage{T: t, auditPath: filepath.Join(home, "audit"), key: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))}
		cfg := config.Default()
		cfg.Agents = map[string]config.Agent{other.Name: {Logins: []string{"logged_in"}}}
		cfg.Dispatchers = map[string]job.Dispatcher{platform.Name: {Key: job.Public(s.key), Secrets: []string{"team:"}, Origins: job.Origins{{Any: true}}}}
		if adjust != nil {
			adjust(&cfg.Limits)
		}
		v, err := vault.OpenOrCreate(home, secret.New("passphrase"), 2)
		s.must(err)
		s.must(v.Update(func(tx *vault.Tx) error {
			add := func(name, outcome string, approval vault.Approval, ref *backend.Ref) {
				s.must(tx.Add(vault.Entry{Name: name, URL: "https://" + outcome + ".test", Approval: approval, Ref: ref}))
			}
			for _, name := range []string{"logged_in", "rejected", "no_form", "needs_human"} {
				add(name, name, vault.Approved, nil)
			}
			add("ask", "logged_in", vault.Ask, nil)
			add("imported", "logged_in", vault.Pending, nil)
			add("external", "rejected", vault.Approved, &backend.Ref{Backend: "team", Path: "crm"})
			return nil
		}))
		backends, err := backend.Open(backend.Config{Command: map[string]backend.CommandConfig{"team": {Run: []string{"echo", "{path}"}}}})
		s.must(err)
		trail, err := audit.Open(s.auditPath)
		s.must(err)
		s.Worker = New(Options{
			Config: cfg, Browsers: s, Vault: v, Backends: backends, Audit: trail,
			Ledger: ledger.New(ledger.InMemory()), Log: zerolog.New(zerolog.SyncWriter(&s.logged)),
		})
		defer func() {
			s.Drain()
			_ = trail.Close()
			if s.alive.Load() != 0 || len(s.slots) != 0 || s.queued != 0 {
				t.Errorf("left behind: %d browsers, %d slots, %d in the queue", s.alive.Load(), len(s.slots), s.queued)
			}
		}()
		test(s)
	})
}

func (s *stage) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// want makes a call that must end with the code, or with "ok".
func (s *stage) want(code string, caller api.Caller, req api.Request) api.Reply {
	s.Helper()
	reply := s.For(caller).Call(s.Context(), req)
	if got := result(reply); got != code {
		s.Errorf("%s by %s: got %s, want %s: %+v", req.Op, caller, got, code, reply)
	}
	return reply
}

func result(reply api.Reply) string {
	if reply.OK {
		return "ok"
	}
	return reply.Error.Code
}

func (s *stage) sign(claims job.Claims) api.Request {
	if claims.URL == "" {
		claims.URL = "https://logged_in.test"
	}
	claims.Secret = cmp.Or(claims.Secret, "team:crm")
	signed, err := job.Sign(s.key, claims)
	s.must(err)
	return api.Request{Op: api.Login, SignedJob: signed}
}

func (s *stage) kinds(session string) (kinds []audit.Kind) {
	synctest.Wait()
	_, err := audit.Read(s.auditPath, audit.Filter{Session: session}, func(r audit.Record) error {
		kinds = append(kinds, r.Kind)
		return nil
	})
	s.must(err)
	return kinds
}

func login(name string) api.Request { return api.Request{Op: api.Login, Name: name} }

func (s *stage) Ready() int { return 0 }

func (s *stage) Open(_ context.Context, job executor.Job) (Browser, error) {
	s.started.Add(1)
	s.alive.Add(1)
	b := &scripted{stage: s, job: job, done: make(chan struct{}), pushed: make(chan struct{})}
	s.latest.Store(b)
	return b, nil
}

type scripted struct {
	signedOut atomic.Bool
	stage     *stage
	job       executor.Job
	done      chan struct{}
	closed    sync.Once
	pushed    chan struct{} // closed when the person has approved on their phone
}

func (b *scripted) Login(ctx context.Context, _ scrub.Options) (executor.Verdict, error) {
	site := origin.Of(b.job.URL)
	verdict := executor.Verdict{Outcome: executor.Outcome(strings.TrimSuffix(site.Host(), ".test"))}
	end, err := b.job.Attempts.Begin(ctx)
	if err != nil {
		return verdict, err
	}
	attempt := secret.AttemptUnsent
	defer func() { end(attempt) }()
	if err := b.job.Recorder.Fill(scrub.Password, site); err != nil {
		return verdict, err
	}
	b.stage.attempts.Add(1)
	select {
	case <-ctx.Done():
		attempt = secret.AttemptUnknown
		return verdict, ctx.Err()
	case <-time.After(loginTakes):
	}
	if attempt = secret.AttemptAccepted; verdict.Outcome == executor.Rejected {
		attempt = secret.AttemptRejected
	}
	return verdict, nil
}

func (b *scripted) Resume(ctx context.Context, _ scrub.Options) (executor.Verdict, error) {
	select {
	case <-b.pushed:
	case <-ctx.Done():
	}
	return executor.Verdict{Outcome: executor.LoggedIn}, ctx.Err()
}

func (b *scripted) Do(ctx context.Context, action executor.Action) (executor.Screen, error) {
	b.signedOut.Store(action.URL == "/signout")
	if action.Target == "unusual form" {
		return executor.Screen{}, &executor.Question{Action: action}
	}
	if scrub.HasLabel(action.Text) {
		return executor.Screen{}, executor.ErrWantsLogin
	}
	select {
	case <-time.After(action.Timeout):
	case <-b.done:
	}
	return executor.Screen{}, ctx.Err()
}

func (b *scripted) Allow(context.Context, *executor.Question) (executor.Screen, error) {
	return executor.Screen{}, nil
}

func (b *scripted) Scrub(string) scrub.Text                                    { return scrub.Text{} }
func (b *scripted) Captures(context.Context, bool) ([]executor.Capture, error) { return nil, nil }
func (b *scripted) Trace() ([]byte, error)                                     { return nil, nil }
func (b *scripted) Done() <-chan struct{}                                      { return b.done }
func (b *scripted) SignedOut() bool                                            { return b.signedOut.Load() }
func (b *scripted) Err() error                                                 { return nil }

func (b *scripted) Close() {
	b.closed.Do(func() {
		b.stage.alive.Add(-1)
		close(b.done)
	})
}
