//go:build services

package e2e

import (
	"fmt"
	"testing"

	"keyusher/internal/door/fleet/natstest"
)

func TestStreamLeaderKilledDuringALogin(t *testing.T) {
	cluster, p := natstest.StartCluster(t), newPause()
	n := cluster.As("worker")
	s := newStage(t, `limits.login = "2m"`, fmt.Sprintf("nats = {url = %q, user = %q, password_file = %q, ca_file = %q}", n.URL, n.User, n.PasswordFile, n.CAFile))
	site, leader := s.site(atVerdict(p)), cluster.AwaitReplicas("KEYUSHER_KEPT", 3)
	cluster.AwaitReplicas("KEYUSHER_PASSING", 3)
	answer := s.reach(p, site.login)
	leader.Kill()
	p.release()
	s.expect(<-answer, "logged_in")
	s.want(site.login, "logged_in")
	s.tried(site, 2)
}
