//go:build services

package fleet

import (
	"strings"
	"testing"

	"keyusher/internal/api"
	"keyusher/internal/door/fleet/natstest"
	"keyusher/internal/store/ledger"
)

func TestAChangedReplicasSettingIsApplied(t *testing.T) {
	t.Parallel()
	cluster := natstest.StartCluster(t)
	settings, used := cluster.As("worker"), ledger.Job{ID: "a"}
	for i, step := range []struct{ setting, want int }{{1, 1}, {0, 3}, {1, 1}} {
		settings.Replicas = step.setting
		m := must(join(t, settings, ledger.InMemory()))
		cluster.AwaitReplicas(keptStream, step.want)
		cluster.AwaitReplicas(passingStream, step.want)
		if fresh := must(m.ledger.ClaimJob(used, api.JobInfo{})); fresh != (i == 0) {
			t.Errorf("at step %d, the job is unused: %t", i, fresh)
		}
	}
	settings.Replicas = 5
	if _, err := join(t, settings, ledger.InMemory()); err == nil || !strings.Contains(err.Error(), "that many replicas") {
		t.Errorf("five replicas on three servers: %v", err)
	}
}

func TestTheLedgerSpreadsToAServerThatComesLate(t *testing.T) {
	t.Parallel()
	cluster := natstest.StartCluster(t)
	cluster["n2"].Kill()
	must(join(t, cluster.As("worker"), ledger.InMemory()))
	cluster.AwaitReplicas(passingStream, 1)
	cluster["n2"].Run()
	cluster.AwaitReplicas(keptStream, 3)
	cluster.AwaitReplicas(passingStream, 3)
}
