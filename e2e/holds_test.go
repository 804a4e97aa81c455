package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"keyusher/internal/api"
	"keyusher/internal/job"
	"keyusher/testpages/apps"
	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

// jobStage is a worker with no vault, whose back end is a file.
type jobStage struct {
	*stage
	site       *countingSite
	dispatcher dispatcher
}

func newJobStage(t *testing.T, ownerToken bool, settings ...string) jobStage {
	t.Parallel()
	s := jobStage{&stage{worker: newWorker(t)}, startCountingSite(t), newDispatcher(t)}
	if ownerToken {
		rig.WriteFile(t, s.Path("owner"), job.NewID())
		settings = append(settings, fmt.Sprintf("owner.token_file = %q", s.Path("owner")))
	}
	s.store(s.site.account)
	s.Configure(append(settings, "sandbox.pool = 0", fmt.Sprintf("backends.command.team.run = ['cat', '%s/{path}']", s.Root), s.dispatcher.trust)...)
	s.Start()
	return s
}

func (s jobStage) store(a apps.Account) {
	values, _ := json.Marshal(a)
	rig.WriteFile(s.t, s.Path("account"), string(values))
}

func (s jobStage) job(path string) api.Request {
	return s.dispatcher.job(job.Claims{URL: s.site.url + path, Secret: "team:account"})
}

func (s jobStage) restart() {
	rig.Check(s.t, s.Server.Process.Kill())
	s.exits()
	s.Start()
}

func (s jobStage) onlyHold(cause string) api.Hold {
	s.t.Helper()
	holds := wantResult(s.t, "ok", s.ask("holds")).Holds
	if len(holds) != 1 || holds[0].Cause != cause || holds[0].Since.IsZero() {
		s.t.Fatalf("want one hold, caused by %s: %+v", cause, holds)
	}
	return holds[0]
}

func TestAHoldEndsWhenTheBackEndChanges(t *testing.T) {
	s, wrong := newJobStage(t, true), apps.NewAccount()
	s.store(wrong)
	s.want(s.job("/in"), "rejected")
	if said := s.onlyHold("rejected").Said; !strings.Contains(said, "Incorrect username or password") {
		t.Errorf("the hold quotes %q", said)
	}
	s.want(s.job("/in"), "refused")
	s.store(s.site.account)
	s.restart()
	session := s.want(s.job("/in"), "logged_in").Session
	s.site.wantAttempts(t, "/in", 2)

	// Only a new password ends the hold of a guessed one.
	s.want(api.Request{Op: api.View, Session: session, Find: s.site.account.Password}, "password_guessed")
	s.onlyHold("guessed")
	renamed := s.site.account
	renamed.Username = wrong.Username
	s.store(renamed)
	s.want(s.job("/in"), "refused")
	if stored, _ := os.ReadFile(s.Home().Ledger()); flows.Leaks(wrong.Password, string(stored)) || flows.Leaks(renamed.Password, string(stored)) {
		t.Errorf("the ledger has a password:\n%s", stored)
	}
}

func TestACrashHoldIsAnnouncedAndReleasedWithNoVault(t *testing.T) {
	notices := make(chan string, 8)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		notices <- string(body)
	}))
	t.Cleanup(hook.Close)
	s := newJobStage(t, false, fmt.Sprintf("owner.webhook = %q", hook.URL))
	answer := s.begin(s.job("/stall"))
	<-s.site.stalled
	s.restart()
	<-answer

	s.Await("keyusher_holds_total", 1)
	rig.Eventually(t, "the webhook is called", func() bool { return len(notices) > 0 })
	rig.Extract(t, `("event":"held".*"name":"team:account")`, <-notices)
	for file, want := range map[string]string{s.Path("serve.log"): `("level":"warn".*"cause":"interrupted")`, s.Home().AuditLog(): `("kind":"held","name":"team:account")`} {
		text, _ := os.ReadFile(file)
		rig.Extract(t, want, string(text))
	}
	s.want(s.job("/in"), "refused")
	wantResult(t, "ok", s.ask("release", s.onlyHold("interrupted").Name))
	s.want(s.job("/in"), "logged_in")

	// Now that it has worked, a crash only makes it rest.
	answer = s.begin(s.job("/stall"))
	<-s.site.stalled
	s.restart()
	<-answer
	s.says(s.want(s.job("/in"), "refused"), "rests")
	if holds := wantResult(t, "ok", s.ask("holds")).Holds; len(holds) != 0 {
		t.Errorf("a password that has worked is held: %+v", holds)
	}
	wantResult(t, "ok", s.ask("release", "team:account"))
	s.want(s.job("/in"), "logged_in")
}
