package e2e

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"keyusher/internal/api"
	"keyusher/internal/store/audit"
	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

func TestPageThatLoops(t *testing.T) {
	s := newStage(t)
	unharmed := s.bystander()
	session := s.inside(flows.Pages{"/loop": flows.HTML(`<button onclick="for (;;);">Spin</button>`)})
	s.want(opening(session, "/loop"), "ok")
	s.want(within(time.Second, api.Request{Op: api.Click, Session: session, Target: "Spin"}), "timeout")
	unharmed()
	// A person would type another address.
	if reply := s.want(opening(session, "/home"), "ok"); !strings.Contains(reply.View, flows.Mark) {
		t.Errorf("the agent cannot leave the page:\n%s", reply.View)
	}
	s.want(on(session, api.Close), "ok")
	s.holds(1)
}

func TestSiteThatStalls(t *testing.T) {
	s := newStage(t)
	unharmed := s.bystander()
	session := s.inside(flows.Pages{"/silent": flows.Never, "/half": func(v *flows.Visit) {
		flows.HTML("<h1>First half</h1>" + strings.Repeat(" ", 4096))(v)
		_ = http.NewResponseController(v.Writer).Flush()
		flows.Never(v)
	}})
	for _, path := range []string{"/silent", "/half"} {
		s.want(within(time.Second, opening(session, path)), "timeout", "unreachable", "ok")
		if reply := s.want(opening(session, "/home"), "ok"); !strings.Contains(reply.View, flows.Mark) {
			t.Errorf("the agent cannot leave %s:\n%s", path, reply.View)
		}
	}
	unharmed()
}

// Chrome resends a request by itself when a kept connection closes without a byte of answer.
func TestSiteThatDropsTheConnectionAfterThePassword(t *testing.T) {
	s, flow := newStage(t), flows.Plain(nil)
	flow.Then = func(*flows.Visit) { panic(http.ErrAbortHandler) }
	for _, flow.App = range []string{"", "https://app.shop.test"} {
		t.Log("at", cmp.Or(flow.App, "http"))
		site := s.site(flow)
		s.want(site.login, "unreachable", "unconfirmed")
		s.tried(site, 1)
	}
}

func TestClientThatHangsUp(t *testing.T) {
	s := newStage(t)
	hangUp := func(p *pause, args ...string) {
		ctx, kill := context.WithCancel(t.Context())
		defer kill()
		cmd := s.Command(ctx, args...)
		rig.Check(t, cmd.Start())
		rig.Eventually(t, "the site is asked", func() bool { return len(p.arrived) > 0 })
		kill()
		_ = cmd.Wait()
		rig.Eventually(t, "the worker has seen the client go", func() bool {
			log, _ := os.ReadFile(s.Path("serve.log"))
			return strings.Contains(string(log), `"op":"`+args[0]+`"`)
		})
		p.release()
	}

	p, flow := newPause(), flows.Plain(nil)
	flow.Wrong, flow.Refuse = flows.Password, p.before(flows.HTML(`<p role="alert">Wrong password.</p>`+flow.Steps[0].HTML))
	wrong := s.site(flow)
	hangUp(p, "login", wrong.login.Name)
	s.holds(0)
	s.want(wrong.login, "refused")
	s.tried(wrong, 1)

	p = newPause()
	session := s.inside(flows.Pages{"/slow": p.before(flows.HTML("At last"))})
	hangUp(p, "open", "/slow")
	s.want(opening(session, "/home"), "ok")
}

// smallDisk mounts a tmpfs in another process's namespace, and returns the way there.
func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	holder := exec.CommandContext(context.WithoutCancel(t.Context()), "unshare", "--map-root-user", "--mount",
		"sh", "-c", `mount -t tmpfs -o size=256k,mode=700 disk "$0" && echo && exec sleep 600`, dir)
	mounted, err := holder.StdoutPipe()
	rig.Check(t, errors.Join(err, holder.Start()))
	t.Cleanup(func() { _, _ = holder.Process.Kill(), holder.Wait() })
	if _, err := bufio.NewReader(mounted).ReadByte(); err != nil {
		t.Fatal("this test needs user namespaces, in which it mounts a tmpfs")
	}
	return fmt.Sprintf("/proc/%d/root%s", holder.Process.Pid, dir)
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t)
	s := &stage{worker: newWorker(t)}
	rig.Check(t, os.Symlink(disk, s.Path("home")))
	s.prepare()
	s.Start()
	unharmed, site := s.bystander(), s.site(flows.Plain(nil))
	filler := s.Home().File("filler")
	if err := os.WriteFile(filler, make([]byte, 1<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk did not fill: %v", err)
	}

	s.says(s.want(site.login, "audit_unwritable"), "no space")
	fills := 0
	s.tried(site, 0)
	s.holds(1)
	if text, err := s.OwnerCommand("vault", "remove", site.login.Name).CombinedOutput(); err == nil || !strings.Contains(string(text), "space") {
		t.Errorf("a change to the vault ended with %v:\n%s", err, text)
	}

	rig.Check(t, os.Remove(filler))
	unharmed()
	s.want(site.login, "logged_in")
	s.storesAreSound()
	_, err := audit.Read(s.Home().AuditLog(), audit.Filter{Kinds: []audit.Kind{audit.Fill}, Name: site.login.Name}, func(r audit.Record) error {
		if r.Label == "password" {
			fills++
		}
		return nil
	})
	if err != nil || fills < site.Attempts() {
		t.Errorf("%d of %d attempts are on record: %v", fills, site.Attempts(), err)
	}
	rig.Check(t, s.Server.Process.Kill())
	s.exits()
	s.Start()
	s.want(site.login, "logged_in")
}

func TestVaultFileAway(t *testing.T) {
	s := newStage(t)
	unharmed, site := s.bystander(), s.site(flows.Plain(nil))
	file := s.Home().File("vault")
	rig.Check(t, os.Rename(file, s.Path("moved")))
	s.want(site.login, "no_vault")
	unharmed()
	rig.Check(t, os.Rename(s.Path("moved"), file))
	s.want(site.login, "logged_in")
	s.tried(site, 1)
}
