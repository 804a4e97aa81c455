//go:build services

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"keyusher/internal/api"
	"keyusher/internal/client"
	"keyusher/internal/door/fleet/natstest"
	"keyusher/internal/job"
	"keyusher/testpages/apps"
	"keyusher/testpages/rig"
)

// fleet is three workers with room for one session each, and no queue.
type fleet struct {
	*testing.T
	nats       *natstest.Server
	site       *countingSite
	dispatcher dispatcher
	members    []*member
	// desk is the dispatcher's machine, which runs no worker.
	desk                   *worker
	agentToken, ownerToken string
}

type member struct {
	*worker
	id, url string
	process *exec.Cmd
	cable   *cable
}

func startFleet(t *testing.T) *fleet {
	f := &fleet{
		T: t, nats: natstest.Start(t), site: startCountingSite(t), dispatcher: newDispatcher(t), desk: newWorker(t),
		agentToken: job.NewID(), ownerToken: job.NewID(),
	}
	private, wrong := t.TempDir(), apps.NewAccount()
	for name, a := range map[string]apps.Account{"right": f.site.account, "other": f.site.account, "wrong": wrong} {
		values, _ := json.Marshal(a)
		rig.WriteFile(t, filepath.Join(private, name), string(values))
	}
	rig.WriteFile(t, filepath.Join(private, "agent"), f.agentToken)
	rig.WriteFile(t, filepath.Join(private, "owner"), f.ownerToken)
	secrets := map[string]string{"password": f.site.account.Password, "wrong password": wrong.Password}
	f.desk.secrets = secrets
	rig.WriteFile(t, f.desk.path("home/config.toml"), rig.NATSSettings(f.nats.As("dispatcher")))
	for i := range 3 {
		m := &member{worker: newWorker(t), cable: layCable(t, f.nats.Address)}
		m.secrets = secrets
		if i == 0 {
			rig.Check(t, os.Symlink(smallDisk(t), m.Path("home")))
		}
		rig.WriteFile(t, m.path("home/config.toml"), fmt.Sprintf(`sandbox.pool = 1
limits = {sessions = 1, queue = 0, login = '2m'}
listen.address = '127.0.0.1:0'
owner.token_file = '%[1]s/owner'
agents.clerk.token_file = '%[1]s/agent'
backends.command.team = {run = ['cat', '%[1]s/{path}'], timeout = '1m'}
`, private)+f.dispatcher.trust+rig.NATSSettings(f.nats.As("worker")))
		m.process = m.command(t.Context(), "serve", "--nats", "tls://"+m.cable.Addr().String())
		var log []byte
		rig.StartServer(t, m.process, m.path("serve.log"), func() bool {
			log, _ = os.ReadFile(m.path("serve.log"))
			return strings.Contains(string(log), `"serving"`)
		})
		m.id, m.url = rig.Extract(t, `"worker":"(\w+)"`, string(log)), rig.Extract(t, `"api":"([^"]+)"`, string(log))
		f.members = append(f.members, m)
	}
	return f
}

// split returns the worker that has a session, and the others.
func (f *fleet) split(session string) (own *member, others []*member) {
	for _, m := range f.members {
		if strings.HasPrefix(session, m.id) {
			own = m
		} else {
			others = append(others, m)
		}
	}
	return own, others
}

// overNATS runs one of the dispatcher's verbs.
func (f *fleet) overNATS(want string, args ...string) api.Reply {
	f.Helper()
	return wantResult(f.T, want, f.desk.ask(append(args, "--key", f.dispatcher.file, "--nats", f.nats.As("dispatcher").URL)...))
}

// dispatch runs a job, whose id is also the path at which its attempts are counted.
func (f *fleet) dispatch(want, id, secret string, flags ...string) api.Reply {
	f.Helper()
	return f.overNATS(want, append([]string{"dispatch", "--id", id, "--url", f.site.url + "/" + id, "--secret", "team:" + secret}, flags...)...)
}

func (f *fleet) job(path, secret string) api.Request {
	return f.dispatcher.job(job.Claims{URL: f.site.url + path, Secret: "team:" + secret})
}

func (f *fleet) call(want string, door api.Service, req api.Request) api.Reply {
	f.Helper()
	return wantResult(f.T, want, door.Call(f.Context(), req))
}

// atEveryDoor makes the dispatcher's calls at the same moment.
func (f *fleet) atEveryDoor(req func() api.Request) []api.Reply {
	replies := make([]api.Reply, len(f.members))
	var calls sync.WaitGroup
	for i, m := range f.members {
		door, req := m.socket(f.dispatcher.token()), req()
		calls.Go(func() { replies[i] = door.Call(f.Context(), req) })
	}
	calls.Wait()
	return replies
}

func (f *fleet) owner(m *member) api.Service {
	return client.Socket{Path: m.Home().OwnerSocket(), Token: f.ownerToken}
}

func (f *fleet) overHTTP(m *member, token string) api.Service {
	door, err := client.New(m.url, token)
	if err != nil {
		f.Fatal(err)
	}
	return door
}

// empty closes every session, and waits until their browsers are gone.
func (f *fleet) empty() {
	f.call("ok", f.owner(f.members[0]), api.Request{Op: api.Close, All: true})
	for _, m := range f.members {
		m.Await("keyusher_sessions", 0)
	}
}

func (m *member) ready() bool {
	response, err := http.Get(m.url + "/readyz")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// cable carries one worker's connection to NATS, and can be cut.
type cable struct {
	net.Listener
	mu   sync.Mutex
	cut  bool
	open []net.Conn
}

func layCable(t *testing.T, to string) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	c := &cable{Listener: listener}
	go func() {
		for near, err := c.Accept(); err == nil; near, err = c.Accept() {
			c.carry(near, to)
		}
	}()
	return c
}

func (c *cable) carry(near net.Conn, to string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var far net.Conn
	if !c.cut {
		far, _ = net.Dial("tcp", to)
	}
	if far == nil {
		_ = near.Close()
		return
	}
	c.open = append(c.open, near, far)
	for from, to := range map[net.Conn]net.Conn{near: far, far: near} {
		go func() {
			_, _ = io.Copy(to, from)
			_ = to.Close()
		}()
	}
}

func (c *cable) setCut(cut bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.open {
		_ = conn.Close()
	}
	c.cut, c.open = cut, nil
}
