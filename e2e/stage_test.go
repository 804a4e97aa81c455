package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"keyusher/internal/api"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/vault"
	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

// stage is a worker on which something is to go wrong. It keeps no browser
// ready unless asked to, so each of its children is a session's.
type stage struct {
	*worker
	network *flows.Network
	vault   *vault.Vault
	// other is a second agent's door.
	other   api.Service
	entries int
	mu      sync.Mutex // guards worker.printed
}

func newStage(t *testing.T, settings ...string) *stage {
	t.Parallel()
	s := &stage{worker: newWorker(t)}
	s.prepare(settings...)
	s.Start()
	return s
}

func (s *stage) prepare(settings ...string) {
	network, reach := rig.NewNetwork(s.t)
	s.network, settings = network, append(settings, reach...)
	s.vault = s.OpenVault(rig.QuickKey)
	admit, other := s.NewAgent("other")
	s.other = other
	if !strings.Contains(strings.Join(settings, "\n"), "sandbox.pool") {
		settings = append(settings, "sandbox.pool = 0")
	}
	s.Configure(append(settings, admit, "sandbox.waiting = 0")...) // these tests count browsers
}

// site is a flow with an entry in the vault.
type site struct {
	*flows.Run
	login api.Request
}

func (s *stage) site(flow flows.Flow) site {
	s.t.Helper()
	s.entries++
	run, name := rig.Serve(s.t, s.network, flow), fmt.Sprint("site", s.entries)
	rig.Put(s.t, s.vault, rig.Entry(s.t, name, run))
	s.secrets[name+" password"] = run.Password
	return site{run, api.Request{Op: api.Login, Name: name}}
}

func (s *stage) call(ctx context.Context, door api.Service, req api.Request) api.Reply {
	ctx, cancel := context.WithTimeout(ctx, rig.Patience)
	defer cancel()
	reply := door.Call(ctx, req)
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintf(&s.printed, "%+v\n", reply)
	return reply
}

// begin makes the local agent's call in the background.
func (s *stage) begin(req api.Request) <-chan api.Reply {
	answer := make(chan api.Reply, 1)
	var calling sync.WaitGroup
	calling.Go(func() { answer <- s.call(s.t.Context(), s.Socket(), req) })
	s.t.Cleanup(calling.Wait)
	return answer
}

// want makes the local agent's call, which must have one of the results.
func (s *stage) want(req api.Request, results ...string) api.Reply {
	s.t.Helper()
	return s.expect(<-s.begin(req), results...)
}

func (s *stage) expect(reply api.Reply, results ...string) api.Reply {
	s.t.Helper()
	if !slices.Contains(results, rig.Result(reply)) {
		s.t.Fatalf("got %s (%s %v), want one of %v\n%.400s", rig.Result(reply), reply.Evidence, reply.Error, results, reply.View)
	}
	return reply
}

// says checks that a failure names its cause.
func (s *stage) says(reply api.Reply, cause string) {
	s.t.Helper()
	if reply.Error == nil || !strings.Contains(reply.Error.Message, cause) || reply.Error.Fix == "" {
		s.t.Errorf("the error %v does not name %q with a fix", reply.Error, cause)
	}
}

func (s *stage) tried(site site, want int) {
	s.t.Helper()
	if got := site.Attempts(); got != want {
		s.t.Errorf("the password was tried %d times, want %d", got, want)
	}
}

// inside logs in to a site with the pages, and returns the session.
func (s *stage) inside(pages flows.Pages) string {
	s.t.Helper()
	return s.want(s.site(flows.Plain(pages)).login, "logged_in").Session
}

// bystander opens the other agent's session, and returns a check that it still works.
func (s *stage) bystander() (unharmed func()) {
	s.t.Helper()
	s.expect(s.call(s.t.Context(), s.other, s.site(flows.Plain(nil)).login), "logged_in")
	return func() {
		s.t.Helper()
		reply := s.expect(s.call(s.t.Context(), s.other, api.Request{Op: api.Reload}), "ok")
		if !strings.Contains(reply.View, flows.Mark) {
			s.t.Errorf("the other session shows:\n%s", reply.View)
		}
	}
}

func (s *stage) browsers() []rig.Process { return rig.Children(s.Server.Process.Pid) }

// browserBeside returns the one browser that is not among those known.
func (s *stage) browserBeside(known []rig.Process) rig.Process {
	s.t.Helper()
	fresh := slices.DeleteFunc(s.browsers(), func(p rig.Process) bool {
		return slices.ContainsFunc(known, func(k rig.Process) bool { return k.ID == p.ID })
	})
	if len(fresh) != 1 {
		s.t.Fatalf("the worker has %d new children, want 1", len(fresh))
	}
	return fresh[0]
}

// holds waits until the worker has that many sessions, and no process beside theirs.
func (s *stage) holds(sessions int) {
	s.t.Helper()
	s.Await("keyusher_sessions", float64(sessions))
	rig.Eventually(s.t, fmt.Sprint(sessions, " browsers are left"), func() bool { return len(s.browsers()) == sessions })
}

func (s *stage) signal(signal syscall.Signal, processes ...rig.Process) {
	s.t.Helper()
	if len(slices.DeleteFunc(slices.Clone(processes), func(p rig.Process) bool { return !p.Signal(signal) })) == 0 {
		s.t.Fatal("there was no process to signal")
	}
}

func (s *stage) gone(processes []rig.Process) {
	s.t.Helper()
	rig.Eventually(s.t, "no process is left over", func() bool { return !slices.ContainsFunc(processes, rig.Process.Running) })
}

// exits returns the worker's exit code.
func (s *stage) exits() int {
	s.t.Helper()
	select {
	case <-s.Ended:
	case <-time.After(rig.Patience):
		s.t.Fatal("the worker does not stop")
	}
	return s.Server.ProcessState.ExitCode()
}

// storesAreSound reads the vault and the audit trail anew.
func (s *stage) storesAreSound() {
	s.t.Helper()
	if entries, err := s.OpenVault(rig.QuickKey).List(); err != nil || len(entries) != s.entries {
		s.t.Errorf("the vault has %d of %d entries: %v", len(entries), s.entries, err)
	}
	if _, err := audit.Verify(s.Home().AuditLog()); err != nil {
		s.t.Error(err)
	}
}

// pause holds a site still at one request, so that a fault comes at a known step.
type pause struct {
	arrived, released chan struct{}
	over              atomic.Bool
}

func newPause() *pause {
	return &pause{arrived: make(chan struct{}, 64), released: make(chan struct{})}
}

func (p *pause) before(page flows.Page) flows.Page {
	return func(v *flows.Visit) {
		if !p.over.Load() {
			p.arrived <- struct{}{}
			select {
			case <-p.released:
			case <-v.Request.Context().Done():
			}
		}
		page(v)
	}
}

// release lets this request and all later ones through.
func (p *pause) release() {
	p.over.Store(true)
	close(p.released)
}

// reach makes a call, and returns while the site keeps it waiting.
func (s *stage) reach(p *pause, req api.Request) <-chan api.Reply {
	s.t.Helper()
	answer := s.begin(req)
	select {
	case <-p.arrived:
	case reply := <-answer:
		s.t.Fatalf("the call ended before the step: %s, %v", rig.Result(reply), reply.Error)
	}
	return answer
}

// atVerdict is a login that pauses once the site has taken the password.
func atVerdict(p *pause) flows.Flow {
	flow := flows.Plain(nil)
	flow.Then = p.before(flows.Redirect("/enter"))
	return flow
}

func opening(session, path string) api.Request {
	return api.Request{Op: api.Open, Session: session, URL: path}
}

func on(session string, op api.Op) api.Request { return api.Request{Op: op, Session: session} }

func within(limit time.Duration, req api.Request) api.Request {
	req.TimeoutMS = int(limit.Milliseconds())
	return req
}
