//go:build services

package serve

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"keyusher/internal/api"
	"keyusher/internal/job"
	"keyusher/testpages"
)

func TestTheNodeExampleDispatchesToAWorkerWithNoVault(t *testing.T) {
	m := newMachine(t)
	demo, secrets := m.demo(), t.TempDir()
	account, _ := json.Marshal(map[string]string{"username": demo.Username, "password": demo.Password})
	m.must(os.WriteFile(filepath.Join(secrets, "shop"), account, 0o600))
	public, err := job.CreateKey(m.home.File("key.pem"))
	m.must(err)
	m.configure(fmt.Sprintf(`listen.address = "127.0.0.1:0"
		dispatchers.node = {key = "%s", secrets = ["files:shop"], origins = ["*"]}
		backends.command.files.run = ["cat", "%s/{path}"]`, public, secrets))
	m.start()

	printed, err := exec.Command("node", "../../examples/dispatch.mjs", m.home.File("key.pem"), m.url, demo.URL, "files:shop").Output()
	var reply api.Reply
	if err != nil || json.Unmarshal(printed, &reply) != nil {
		t.Fatalf("this test needs Node.js 18 or later (Debian's nodejs): %v\n%s", err, printed)
	}
	agent := m.agent(reply.Token)
	m.want("ok", agent, api.Request{Op: api.Open, URL: testpages.DemoOrders})
	m.want("not_allowed", agent, api.Request{Op: api.Click, Target: "Sign out"})
	m.want("no_session", m.agent(""), api.Request{Op: api.View, Session: reply.Session})

	_ = m.stop(os.Kill)
	m.start()
	key, err := job.ReadKey(m.home.File("key.pem"))
	m.must(err)
	again, err := job.Sign(key, job.Claims{ID: reply.Job.ID, URL: demo.URL, Secret: "files:shop"})
	m.must(err)
	if state := m.want("job_replayed", m.agent(""), api.Request{Op: api.Login, SignedJob: again}).Job; state.State != api.StateEnded || state.Outcome != "logged_in" {
		t.Errorf("after a restart: %+v", state)
	}
	if strings.Contains(m.stored(), reply.Token) {
		t.Error("the session's token was stored")
	}
}
