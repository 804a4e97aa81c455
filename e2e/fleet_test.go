//go:build services

package e2e

import (
	"bytes"
	"errors"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"keyusher/internal/api"
	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

// The steps share one fleet, and each leaves it with no session open.
func TestFleet(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	for _, step := range []struct {
		name string
		run  func(*fleet)
	}{
		{"jobs go where there is room", jobsGoWhereThereIsRoom},
		{"every door reaches a session", everyDoorReachesASession},
		{"a job runs once", aJobRunsOnce},
		{"a wrong password is tried once", aWrongPasswordIsTriedOnce},
		{"a disk is full", aDiskIsFull},
		{"a worker is cut off", aWorkerIsCutOff},
		{"a worker is killed", aWorkerIsKilled},
		{"the server restarts", theServerRestarts},
	} {
		if !t.Run(step.name, func(t *testing.T) {
			within := *f
			within.T = t
			step.run(&within)
			f.members = within.members
			within.empty()
		}) {
			return
		}
	}
	err := filepath.WalkDir(f.nats.Storage(), func(path string, _ fs.DirEntry, err error) error {
		if stored, _ := os.ReadFile(path); flows.Leaks(f.site.account.Password, string(stored)) || strings.Contains(string(stored), "kus_") {
			t.Errorf("JetStream keeps a password or a token in %s", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func jobsGoWhereThereIsRoom(f *fleet) {
	first, _ := f.split(f.dispatch("ok", "first", "right").Session)
	// A full worker's door sends a job on, but not to another machine's local agent.
	f.call("busy", first.socket(""), f.job("/local", "right"))
	second, _ := f.split(f.call("ok", first.socket(f.dispatcher.token()), f.job("/second", "right")).Session)
	third, _ := f.split(f.dispatch("ok", "third", "right").Session)
	if first == second || first == third || second == third {
		f.Fatal("a worker took a job that it had no room for")
	}
	f.dispatch("busy", "fourth", "right")
	if !first.ready() {
		f.Fatal("a full worker's door would be taken from those who have sessions")
	}
	f.site.wantAttempts(f.T, "/fourth", 0)
	if all := f.call("ok", f.owner(second), api.Request{Op: api.Sessions}).Sessions; len(all) != 3 {
		f.Fatalf("the owner sees %+v", all)
	}
	f.call("ok", f.owner(second), api.Request{Op: api.Revoke, JobID: "third"})
	if fourth, _ := f.split(f.dispatch("ok", "fourth", "right").Session); fourth != third {
		f.Fatal("the job did not go to the room that was freed")
	}
}

func aDiskIsFull(f *fleet) {
	full := f.members[0]
	filler := full.Home().File("filler")
	if err := os.WriteFile(filler, make([]byte, 1<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		f.Fatalf("the disk did not fill: %v", err)
	}
	f.call("ok", full.socket(f.dispatcher.token()), f.job("/passed-on", "right"))
	f.dispatch("ok", "beside", "right")
	// The others are full by now, and the job must stay unused.
	waiting := f.job("/waiting", "right")
	f.call("audit_unwritable", full.socket(f.dispatcher.token()), waiting)
	if full.ready() {
		f.Fatal("a worker with a full disk is ready")
	}
	rig.Check(f.T, os.Remove(filler))
	rig.Eventually(f.T, "the worker is ready again", full.ready)
	f.call("ok", full.socket(f.dispatcher.token()), waiting)
}

func everyDoorReachesASession(f *fleet) {
	login := f.dispatch("ok", "doors", "right", "--agent", "clerk")
	own, others := f.split(login.Session)
	view := api.Request{Op: api.View}
	for _, door := range []api.Service{others[0].socket(login.Token), f.overHTTP(others[1], login.Token), f.overHTTP(others[0], f.agentToken)} {
		rig.Extract(f.T, `(Harbour office)`, f.call("ok", door, view).View)
	}
	f.call("unauthorized", others[0].socket(login.Token+"A"), view)
	f.call("no_session", others[0].socket(""), api.Request{Op: api.View, Session: login.Session})

	command := others[1].command(f.Context(), "mcp")
	command.Env = append(command.Env, api.EnvToken+"="+login.Token)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, nil).Connect(f.Context(), &mcp.CommandTransport{Command: command}, nil)
	if err != nil {
		f.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	page, _ := mcpClient{others[1].worker, session}.click("Report")
	rig.Extract(f.T, `(High water)`, page)

	view.All = true
	far, near := f.call("ok", others[0].socket(login.Token), view).View, f.call("ok", own.socket(login.Token), view).View
	if len(far) <= 1<<20 || far != near || !strings.Contains(far, "The last line") {
		f.Fatalf("a view of %d bytes arrived as %d", len(near), len(far))
	}
	if _, err := png.Decode(bytes.NewReader(f.call("ok", others[0].socket(login.Token), api.Request{Op: api.Screenshot}).Picture)); err != nil {
		f.Fatalf("a picture through another worker: %v", err)
	}

	// One machine's local agent does not come upon another's sessions.
	carried := f.call("ok", others[0].socket(""), f.job("/carried", "right")).Session
	f.call("no_session", others[1].socket(""), api.Request{Op: api.View})
	f.call("ok", others[1].socket(""), api.Request{Op: api.View, Session: carried})
}

func aJobRunsOnce(f *fleet) {
	req := f.job("/once", "right")
	replies := f.atEveryDoor(func() api.Request { return req })
	for _, reply := range replies {
		if wantResult(f.T, "ok", reply).Token != replies[0].Token {
			f.Fatalf("copies of a job got different sessions: %+v", replies)
		}
	}
	own, others := f.split(replies[0].Session)
	about := api.Request{Op: api.JobState, JobID: replies[0].Job.ID}
	if state := f.call("ok", others[0].socket(f.dispatcher.token()), about).Job; state.State != api.StateOpen {
		f.Fatalf("%+v", state)
	}
	about.Op = api.Revoke
	f.call("ok", others[1].socket(f.dispatcher.token()), about)
	f.call("session_ended", own.socket(replies[0].Token), api.Request{Op: api.View})
	for _, reply := range f.atEveryDoor(func() api.Request { return req }) {
		wantResult(f.T, "job_replayed", reply)
	}
	f.site.wantAttempts(f.T, "/once", 1)
}

func aWrongPasswordIsTriedOnce(f *fleet) {
	var results []string
	for _, reply := range f.atEveryDoor(func() api.Request { return f.job("/wrong", "wrong") }) {
		results = append(results, resultOf(reply))
	}
	if slices.Sort(results); !slices.Equal(results, []string{"refused", "refused", "rejected"}) {
		f.Fatal(results)
	}
	f.site.wantAttempts(f.T, "/wrong", 1)
	f.call("ok", f.owner(f.members[2]), api.Request{Op: api.Release, Name: "team:wrong"})
	f.empty()
	f.dispatch("rejected", "released", "wrong")
}

func aWorkerIsCutOff(f *fleet) {
	login := f.dispatch("ok", "cut", "right")
	own, others := f.split(login.Session)
	view := api.Request{Op: api.View}
	own.cable.setCut(true)
	rig.Eventually(f, "the worker is missed", func() bool {
		return !own.ready() && resultOf(others[0].socket(login.Token).Call(f.Context(), view)) == "worker_lost"
	})
	f.call("ok", own.socket(login.Token), view)
	f.overNATS("worker_lost", "revoke", "cut")
	f.call("fleet_unreachable", own.socket(f.dispatcher.token()), f.job("/alone", "right"))
	f.site.wantAttempts(f.T, "/alone", 0)

	own.cable.setCut(false)
	rig.Eventually(f, "the revocation takes effect", func() bool {
		return own.ready() && resultOf(others[0].socket(login.Token).Call(f.Context(), view)) == "session_ended"
	})
}

func aWorkerIsKilled(f *fleet) {
	login := f.dispatch("ok", "bystander", "right")
	full, _ := f.split(login.Session)
	req, door := f.job("/stall", "other"), full.socket(f.dispatcher.token())
	answered := make(chan api.Reply, 1)
	go func() { answered <- door.Call(f.Context(), req) }()
	select {
	case <-f.site.stalled:
	case reply := <-answered:
		f.Fatalf("no attempt was made: %+v", reply)
	}
	running := f.call("ok", f.owner(full), api.Request{Op: api.Sessions}).Sessions[1]
	victim, others := f.split(running.ID)
	if err := victim.process.Process.Kill(); err != nil {
		f.Fatal(err)
	}
	f.members = others

	wantResult(f.T, "outcome_unknown", <-answered)
	f.call("worker_lost", others[0].socket(f.agentToken), api.Request{Op: api.View, Session: running.ID})
	rig.Extract(f.T, `(worker stopped)`, f.overNATS("ok", "job", running.Name).Job.Ended)
	f.call("job_replayed", door, req)
	rig.Extract(f.T, `(worker stopped)`, f.call("refused", door, f.job("/stall", "other")).Evidence)
	f.site.wantAttempts(f.T, "/stall", 1)
	f.call("ok", full.socket(login.Token), api.Request{Op: api.View})
}

func theServerRestarts(f *fleet) {
	login := f.dispatch("ok", "survivor", "right")
	own, others := f.split(login.Session)
	view := api.Request{Op: api.View}
	f.nats.Kill()
	rig.Eventually(f, "no worker is ready", func() bool { return !slices.ContainsFunc(f.members, (*member).ready) })
	f.call("ok", own.socket(login.Token), view)
	f.dispatch("fleet_unreachable", "after", "right")

	f.nats.Run()
	rig.Eventually(f, "both workers are ready", func() bool { return own.ready() && others[0].ready() })
	f.call("ok", others[0].socket(login.Token), view)
	f.dispatch("job_replayed", "first", "right")
	f.dispatch("refused", "still-held", "wrong")
	f.dispatch("ok", "after", "right")
	f.site.wantAttempts(f.T, "/first", 1)
	f.site.wantAttempts(f.T, "/still-held", 0)
}
