//go:build services

package fleet

import (
	"cmp"
	"os"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"keyusher/internal/api"
	"keyusher/internal/door/fleet/natstest"
	"keyusher/internal/store/ledger"
)

func awaitReady(t *testing.T, m *Member, want string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); code(m.Ready()) != want; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("readiness stayed at %v, with the connection %s (%v)", m.Ready(), m.link.Status(), m.link.LastError())
		}
	}
}

func TestTheLedgerOutlastsTheServerButNotItsStorage(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	m, used := members(t, server, 1)[0], ledger.Job{ID: "a"}
	must(m.ledger.ClaimJob(used, api.JobInfo{}))
	server.Kill()
	awaitReady(t, m, "fleet_unreachable")
	server.Run()
	awaitReady(t, m, "ok")
	if must(m.ledger.ClaimJob(used, api.JobInfo{})) {
		t.Error("the restart forgot a used job")
	}

	server.Kill()
	awaitReady(t, m, "fleet_unreachable")
	must(0, os.RemoveAll(server.Storage()))
	server.Run()
	if fresh, err := m.ledger.ClaimJob(used, api.JobInfo{}); fresh || code(err) != "fleet_unreachable" {
		t.Errorf("with no streams: %t, %v", fresh, err)
	}
	awaitReady(t, m, "fleet_unreachable")
}

func TestASilentWorkerIsNotAskedTwice(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	frozen := connect(t, server, "worker")
	heard := []*nats.Subscription{
		must(frozen.QueueSubscribeSync(jobsSubject, queueGroup)), must(frozen.QueueSubscribeSync(callsSubject, queueGroup)),
	}
	must(0, frozen.confirm())
	client := must(Dial(server.As("dispatcher"), "a token"))
	defer client.Close()
	reply := client.Call(t.Context(), api.Request{Op: api.Login, SignedJob: "ey"})
	must(0, cmp.Or(client.link.confirm(), frozen.confirm()))
	jobs, _, _ := heard[0].Pending()
	calls, _, _ := heard[1].Pending()
	if !failedWith(reply, "outcome_unknown") || jobs != 1 || calls != 0 {
		t.Errorf("sent %d and %d times: %+v", jobs, calls, reply)
	}
}
