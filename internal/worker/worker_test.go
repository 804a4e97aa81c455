package worker

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/config"
	"keyusher/internal/job"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/vault"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

var view, wait = api.Request{Op: api.View}, api.Request{Op: api.Wait}

func TestASessionBelongsToItsCaller(t *testing.T) {
	play(t, nil, func(s *stage) {
		s.want("no_session", local, view)
		id := s.want("ok", local, login("LOGGED_IN")).Session
		s.want("ok", local, view)
		for _, op := range []api.Op{api.View, api.Close, api.Login, api.Wait} {
			s.want("no_session", other, api.Request{Op: op, Session: id})
		}
		if n := len(s.want("ok", other, api.Request{Op: api.Sessions}).Sessions); n != 0 {
			s.Errorf("another agent sees %d sessions", n)
		}
		s.want("unknown_entry", other, login("no_form"))
		s.want("no_form", local, login("https://no_form.test/in"))
		s.want("several_sessions", local, view)
		s.want("ok", local, api.Request{Op: api.Close, Session: "no_form"})
		s.want("ok", owner, api.Request{Op: api.Close, Session: id})
		if s.alive.Load() != 0 {
			s.Error("close returned before the browser was gone")
		}
		s.want("session_ended", local, view)
		s.want("no_session", local, view)
		want := []audit.Kind{audit.Approved, audit.Fill, audit.Outcome, audit.Action, audit.Ended}
		if got := s.kinds(id); !slices.Equal(got, want) {
			s.Errorf("the trail has %v", got)
		}
	})
}

func TestEachRoleHasOnlyItsOperations(t *testing.T) {
	play(t, nil, func(s *stage) {
		for _, op := range []api.Op{api.Approvals, api.Approve, api.Deny, api.Holds, api.Release, api.Kept, api.Rotate, api.Reveal, api.Capture, api.Revoke, api.JobState} {
			s.want("not_allowed", local, api.Request{Op: op})
		}
		s.want("not_allowed", platform, view)
		s.want("usage", platform, login("logged_in"))
		s.want("usage", local, api.Request{Op: "eval"})
	})
}

func TestARejectedPasswordIsTriedOnce(t *testing.T) {
	play(t, nil, func(s *stage) {
		var agents sync.WaitGroup
		for range 8 {
			agents.Go(func() {
				if reply := s.For(local).Call(s.Context(), login("rejected")); reply.Session != "" || reply.Outcome != result(reply) {
					s.Errorf("%+v", reply)
				}
			})
		}
		agents.Wait()
		started := s.started.Load()
		if s.want("refused", local, login("rejected")).Outcome != "refused" || s.started.Load() != started || s.attempts.Load() != 1 {
			s.Errorf("%d attempts; the held login took %d browsers", s.attempts.Load(), s.started.Load()-started)
		}
	})
}

func TestOnlyTheOwnerReleases(t *testing.T) {
	for _, name := range []string{"rejected", "external"} {
		play(t, nil, func(s *stage) {
			s.want("rejected", local, login(name))
			s.want("ok", owner, api.Request{Op: api.Release, Name: name})
			s.want("rejected", local, login(name))
			s.want("refused", local, login(name))
			if name == "external" {
				s.want("refused", platform, s.sign(job.Claims{}))
			}
			s.must(s.opts.Vault.Update(func(tx *vault.Tx) error { return tx.Release(name) }))
			if holds := s.want("ok", owner, api.Request{Op: api.Holds}).Holds; len(holds) != 0 {
				s.Errorf("still listed: %v", holds)
			}
			s.want("rejected", local, login(name))
		})
	}
}

func TestApproval(t *testing.T) {
	play(t, nil, func(s *stage) {
		s.want("refused", local, login("imported"))
		first := s.want("waiting", local, login("ask"))
		if again := s.want("waiting", local, login("ask")); again.Session != first.Session || again.Waiting.For != "approval" {
			s.Errorf("asking twice: %+v", again)
		}
		s.want("waiting", local, view)
		s.want("waiting", local, wait)
		if list := s.want("ok", owner, api.Request{Op: api.Approvals}).Approvals; len(list) != 1 || s.started.Load() != 0 {
			s.Errorf("%v, with %d browsers", list, s.started.Load())
		}
		s.want("ok", owner, api.Request{Op: api.Approve})
		time.Sleep(time.Minute)
		if s.want("ok", local, wait).Outcome != "logged_in" {
			s.Error("wait did not answer as the login")
		}
		s.want("ok", local, api.Request{Op: api.Close})

		s.want("waiting", local, login("ask"))
		s.want("ok", owner, api.Request{Op: api.Deny, Name: "ask"})
		synctest.Wait()
		s.want("refused", local, wait)

		s.want("waiting", local, login("ask"))
		late := s.want("refused", local, api.Request{Op: api.Wait, TimeoutMS: 3_600_000})
		s.want("no_session", owner, api.Request{Op: api.Approve})
		if !strings.Contains(late.Evidence, "did not answer") {
			s.Errorf("%+v", late)
		}

		// What the owner approved is what was asked for.
		s.want("waiting", local, login("ask"))
		s.must(s.opts.Vault.Update(func(tx *vault.Tx) error { return tx.Remove("ask") }))
		s.want("ok", owner, api.Request{Op: api.Approve})
		s.want("unknown_entry", local, wait)
		if s.attempts.Load() != 1 {
			s.Errorf("%d attempts", s.attempts.Load())
		}
	})
}

func TestWaitFollowsAPush(t *testing.T) {
	play(t, nil, func(s *stage) {
		s.want("needs_human", local, login("needs_human"))
		if reply := s.want("waiting", local, wait); reply.Waiting == nil || reply.Waiting.For != "person" {
			s.Errorf("%+v", reply)
		}
		time.AfterFunc(10*time.Second, func() { close(s.latest.Load().pushed) })
		if reply := s.want("ok", local, wait); reply.Outcome != "logged_in" || s.attempts.Load() != 1 {
			s.Errorf("%+v after %d attempts", reply, s.attempts.Load())
		}
		s.want("ok", local, api.Request{Op: api.Close})

		s.want("needs_human", local, login("needs_human"))
		time.AfterFunc(time.Second, func() { s.want("ok", owner, api.Request{Op: api.Close}) })
		s.want("session_ended", local, wait)
	})
}

func TestABatchStopsAtAStepThatItsJobForbids(t *testing.T) {
	play(t, nil, func(s *stage) {
		opened := s.want("ok", platform, s.sign(job.Claims{ID: "j1", Allow: []string{"read"}}))
		bearer, err := s.Authenticate(opened.Token)
		s.must(err)
		batch := func(steps ...api.Request) api.Request { return api.Request{Op: api.Batch, Steps: steps} }
		scroll, click := api.Request{Op: api.Scroll}, api.Request{Op: api.Click, Target: "e1"}
		before := len(s.kinds(opened.Session))
		s.want("ok", bearer, batch(scroll, scroll))
		failure := s.want("not_allowed", bearer, batch(scroll, click, scroll)).Error
		// Three scrolls, the refusal, and the view that shows where it stopped.
		if records := len(s.kinds(opened.Session)) - before; records != 5 || !strings.Contains(failure.Message, "step 2 of 3") {
			s.Errorf("%d records, and %v", records, failure)
		}
		for _, unfit := range []api.Request{batch(), batch(batch(scroll)), batch(api.Request{Op: api.Close})} {
			s.want("usage", bearer, unfit)
		}
	})
}

func TestASignedJobRunsOnce(t *testing.T) {
	play(t, nil, func(s *stage) {
		request := s.sign(job.Claims{ID: "j1", Allow: []string{"read"}})
		var tokens sync.Map
		var copies sync.WaitGroup
		for range 4 {
			copies.Go(func() { tokens.Store(s.want("ok", platform, request).Token, true) })
		}
		copies.Wait()
		token := s.want("ok", platform, request).Token
		for seen := range tokens.Range {
			if seen != token {
				s.Error("a repeated request got another token")
			}
		}
		s.want("job_replayed", local, request)
		s.want("ok", platform, s.sign(job.Claims{ID: "j1", Allow: []string{"read"}, Validity: job.ValidFor(time.Hour)}))
		for _, changed := range []job.Claims{{ID: "j1"}, {ID: "j1", Allow: []string{"read"}, URL: "https://no_form.test"}, {ID: "j1", Allow: []string{"read"}, Secret: "team:wiki"}} {
			if s.want("job_replayed", platform, s.sign(changed)).Token != "" {
				s.Errorf("another job of the same id got the token: %+v", changed)
			}
		}

		bearer, err := s.Authenticate(token)
		s.must(err)
		if _, err := s.Authenticate(token + "A"); err == nil {
			s.Error("a wrong token was taken")
		}
		mine := s.want("ok", local, login("logged_in")).Session
		s.want("ok", bearer, view)
		s.want("not_allowed", bearer, api.Request{Op: api.Click, Target: "e1"})
		s.want("no_session", bearer, api.Request{Op: api.View, Session: mine})
		s.want("usage", bearer, login("logged_in"))
		s.want("job_not_allowed", bearer, s.sign(job.Claims{}))

		if info := s.want("ok", platform, api.Request{Op: api.JobState, JobID: "j1"}).Job; info.State != api.StateOpen {
			s.Errorf("%+v", info)
		}
		s.want("unknown_job", api.Caller{Role: api.Dispatcher, Name: "rival"}, api.Request{Op: api.JobState, JobID: "j1"})
		s.want("ok", platform, api.Request{Op: api.Revoke, JobID: "j1"})
		s.want("session_ended", bearer, view)
		if info := s.want("job_replayed", platform, request).Job; info.Outcome != "logged_in" || !strings.Contains(info.Ended, "revoked") {
			s.Errorf("%+v", info)
		}

		s.want("ok", owner, api.Request{Op: api.Revoke, JobID: "j2"})
		s.want("job_replayed", platform, s.sign(job.Claims{ID: "j2"}))
		if s.attempts.Load() != 2 {
			s.Errorf("%d attempts", s.attempts.Load())
		}
	})
}

func TestWhoMayCarryAJob(t *testing.T) {
	play(t, nil, func(s *stage) {
		request := s.sign(job.Claims{Agent: other.Name})
		s.want("job_not_allowed", local, request)
		s.want("job_not_allowed", local, s.sign(job.Claims{Wrapped: &backend.Wrapped{Token: "hvs.abc"}}))
		s.want("ok", platform, request)
		s.want("ok", other, view)
		s.want("no_session", local, view)
	})
}

func TestSessionsAndTheQueueAreBounded(t *testing.T) {
	play(t, func(l *config.Limits) { l.Sessions, l.Queue = 1, 1 }, func(s *stage) {
		first, request := s.want("ok", local, login("logged_in")), s.sign(job.Claims{})
		s.want("busy", platform, request)
		var queued sync.WaitGroup
		queued.Go(func() { s.want("ok", platform, request) })
		synctest.Wait()
		asked := time.Now()
		if s.want("busy", local, login("no_form")); time.Since(asked) != 0 || s.Worker.Ready() == nil {
			s.Error("a full queue did not refuse at once")
		}
		s.want("ok", local, api.Request{Op: api.Close, Session: first.Session})
		queued.Wait()
	})
}

func TestSessionsEndByThemselves(t *testing.T) {
	play(t, func(l *config.Limits) { l.Idle.Duration, l.Lifetime.Duration = time.Minute, time.Hour }, func(s *stage) {
		ends := func(why string) {
			s.Helper()
			synctest.Wait()
			if reply := s.want("session_ended", local, view); reply.OK || !strings.Contains(reply.Error.Message, why) || s.alive.Load() != 0 {
				s.Errorf("want %q: %+v", why, reply)
			}
		}
		s.want("ok", local, login("logged_in"))
		s.want("ok", local, api.Request{Op: api.Wait, Text: "a long report", TimeoutMS: 300_000})
		time.Sleep(59 * time.Second)
		s.want("ok", local, view)
		time.Sleep(time.Minute)
		ends("idle")

		s.want("ok", local, s.sign(job.Claims{SessionSeconds: 30}))
		time.Sleep(30 * time.Second)
		ends("lifetime")

		s.want("ok", local, login("logged_in"))
		s.latest.Load().Close()
		ends("browser")
	})
}

func TestAHangUpLetsTheAttemptFinish(t *testing.T) {
	play(t, nil, func(s *stage) {
		for _, name := range []string{"rejected", "logged_in"} {
			ctx, hangUp := context.WithTimeout(s.Context(), loginTakes/2)
			s.For(local).Call(ctx, login(name))
			hangUp()
			time.Sleep(loginTakes)
			s.want("no_session", local, view)
		}
		s.want("refused", local, login("rejected"))
		if s.alive.Load() != 0 {
			s.Error("a session that nobody knows of stayed open")
		}
	})
}

func TestALabelRunsTheLoginAgain(t *testing.T) {
	play(t, nil, func(s *stage) {
		id := s.want("ok", local, login("logged_in")).Session
		fill := api.Request{Op: api.Fill, Target: "e1", Text: scrub.Password.Tag()}
		if reply := s.want("ok", local, fill); reply.Outcome != "logged_in" || reply.Session != id || s.started.Load() != 1 {
			s.Errorf("%+v", reply)
		}
		s.must(s.opts.Vault.Update(func(tx *vault.Tx) error { return tx.SetApproval("logged_in", vault.Pending) }))
		s.want("refused", local, fill)
	})
}

func TestASessionThatTheSiteEndedIsMarked(t *testing.T) {
	play(t, nil, func(s *stage) {
		s.want("ok", local, login("logged_in"))
		for address, want := range map[string]bool{"/orders": false, "/signout": true} {
			reply := s.want("ok", local, api.Request{Op: api.Open, URL: address})
			if listed := s.want("ok", local, api.Request{Op: api.Sessions}).Sessions[0]; reply.SignedOut != want || listed.SignedOut != want {
				s.Errorf("at %s: %+v and %+v", address, reply, listed)
			}
		}
	})
}

func TestDrainFinishesWhatIsUnderWay(t *testing.T) {
	play(t, nil, func(s *stage) {
		s.want("waiting", local, login("ask"))
		s.want("ok", other, login("logged_in"))
		var calls sync.WaitGroup
		calls.Go(func() { s.want("rejected", local, login("rejected")) })
		calls.Go(func() { s.For(other).Call(s.Context(), api.Request{Op: api.Wait, Text: "never", TimeoutMS: 3_600_000}) })
		synctest.Wait()
		began := time.Now()
		calls.Go(s.Drain)
		synctest.Wait()
		s.want("draining", local, login("no_form"))
		if calls.Wait(); time.Since(began) != s.limits.Drain.Duration {
			s.Errorf("it took %s", time.Since(began))
		}
	})
}

func TestRateIsLimitedForEachCaller(t *testing.T) {
	play(t, func(l *config.Limits) { l.CallsPerSecond = 2 }, func(s *stage) {
		for _, code := range []string{"ok", "ok", "rate_limited"} {
			s.want(code, local, api.Request{Op: api.Sessions})
		}
		s.want("ok", other, api.Request{Op: api.Sessions})
	})
}

func TestNothingHappensWithoutItsRecord(t *testing.T) {
	play(t, nil, func(s *stage) {
		s.want("ok", local, login("logged_in"))
		s.must(s.opts.Audit.Close())
		s.want("audit_unwritable", local, api.Request{Op: api.Click, Target: "e1"})
		s.want("audit_unwritable", local, api.Request{Op: api.Login})
		s.want("audit_unwritable", local, login("no_form"))
		if s.attempts.Load() != 1 {
			s.Errorf("%d attempts", s.attempts.Load())
		}
	})
}

func TestACallersTextIsNeverWrittenRaw(t *testing.T) {
	const text = "correct-horse"
	play(t, nil, func(s *stage) {
		s.want("ok", local, login("logged_in"))
		for _, op := range append(api.AgentOps(), text) {
			for _, req := range []api.Request{
				{Op: op, Target: text, Text: text, URL: text, Values: []string{text}, Find: text, Session: "logged_in"},
				{Op: op, Name: text}, {Op: op, Session: text}, {Op: op, SignedJob: text}, {Op: op, JobID: text},
			} {
				if op != api.Close {
					s.For(local).Call(s.Context(), req)
				}
			}
		}
		s.WriteMetrics(&s.logged)
		trail, _ := os.ReadFile(s.auditPath)
		if written := s.logged.String() + string(trail); strings.Contains(written, text) || !strings.Contains(written, `keyusher_logins_total{outcome="logged_in"} 1`) {
			s.Error(written)
		}
	})
}

func TestTheWebhookTellsTheOwner(t *testing.T) {
	notices := make(chan notice, 1)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var n notice
		_ = json.NewDecoder(r.Body).Decode(&n)
		notices <- n
	}))
	defer hook.Close()
	cfg := config.Default()
	cfg.Owner.Webhook.Value = secret.New(hook.URL)
	w := New(Options{Config: cfg})
	defer w.Drain()
	s := &session{
		id: "s1", presenter: local, ctx: t.Context(), decision: make(chan bool, 1),
		grant: &grant{entry: "crm", origins: origin.Set{origin.Of("https://crm.test")}},
	}
	s.decision <- true
	if err := w.awaitApproval(s); err != nil {
		t.Fatal(err)
	}
	if n := <-notices; n.Event != "approval" || n.Origins[0] != "https://crm.test" || !strings.Contains(n.Text, "keyusher approve s1") {
		t.Errorf("%+v", n)
	}
}
