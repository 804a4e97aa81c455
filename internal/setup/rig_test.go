//go:build services

package setup

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"keyusher/internal/api"
	"keyusher/testpages/rig"
)

const (
	password = "Tr1ck-or-treat-4-ever"
	values   = `{"username": "mina@example.com", "password": "` + password + `"}`
)

var built string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "keyusher-setup-")
	if err == nil {
		built, err = rig.Build(dir)
	}
	code := 1
	if err != nil || os.Geteuid() != 0 {
		fmt.Fprintln(os.Stderr, "these tests make users, so they need root;", err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// person is a real user, with a closed home and a copy of the program in it.
type person struct {
	*testing.T
	account
	// root is root's folder, around the home and the installed program.
	root      string
	installed api.Installed
	env       []string
}

func newPerson(t *testing.T) *person {
	root, err := os.MkdirTemp("", "keyusher-setup-")
	rig.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	name := "kutest-" + strings.ToLower(rand.Text()[:8])
	rig.Check(t, os.Chmod(root, 0o755))
	rig.Check(t, command("useradd", "--user-group", "--no-create-home", "--no-log-init", "--home-dir", filepath.Join(root, "home"), name))
	t.Cleanup(func() { rig.Check(t, command("userdel", "--force", name)) })
	p := &person{T: t, root: root}
	p.account, err = findAccount(name)
	rig.Check(t, err)
	p.installed = api.InstalledFor(p.uid)
	t.Cleanup(func() {
		_ = stopListener(p.installed.OwnerSocket())
		_, _, _ = os.RemoveAll(string(p.installed.Home())), os.RemoveAll(p.installed.SocketDir()), command("userdel", "--force", string(p.installed))
	})
	rig.Check(t, p.makeFolder(p.home, 0o700))
	rig.Check(t, command("install", "-o", name, built, filepath.Join(p.home, "keyusher")))
	p.env = []string{"HOME=" + p.home, "PATH=" + p.home + ":" + os.Getenv("PATH") + ":/usr/sbin", "VALUES=" + values, "QT_QPA_PLATFORM=offscreen"}
	p.agent("echo 'a first passphrase' > passphrase", "")
	return p
}

func (p *person) shell(line string, env ...string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir, cmd.Env = p.home, append(env, p.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(p.uid), Gid: uint32(p.gid)}}
	return cmd
}

// expect wants the text in the output. A leading ! wants the command to fail.
func (p *person) expect(cmd *exec.Cmd, want string) string {
	p.Helper()
	output, err := cmd.CombinedOutput()
	want, fails := strings.CutPrefix(want, "!")
	if (err != nil) != fails || !strings.Contains(string(output), want) || strings.Contains(string(output), password) {
		p.Fatalf("%s: want %q, got %v:\n%s", cmd.Args[2], want, err, output)
	}
	return string(output)
}

func (p *person) agent(line, want string) string {
	p.Helper()
	return p.expect(p.shell(line), want)
}

func (p *person) ownerShell(line string) *exec.Cmd {
	return p.shell(line, "KEYUSHER_PASSPHRASE_FILE="+filepath.Join(p.home, "passphrase"))
}

func (p *person) owner(line, want string) {
	p.Helper()
	p.expect(p.ownerShell(line), want)
}

// setUp runs the verb as sudo would.
func (p *person) setUp(flags, want string) {
	p.Helper()
	cmd := p.ownerShell("keyusher setup --prefix " + p.root + " " + flags)
	cmd.SysProcAttr, cmd.Env = nil, append(cmd.Env, "HOME=/root", fmt.Sprint("SUDO_UID=", p.uid))
	p.expect(cmd, want)
}

// serve runs a worker as this user, and returns what stops it.
func (p *person) serve(flags string) (stop func()) {
	cmd, socket := p.ownerShell("exec keyusher serve "+flags), api.HomeIn(p.home).File("worker.sock")
	rig.Check(p, cmd.Start())
	stop = func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() }
	p.Cleanup(stop)
	rig.Eventually(p, "the worker listens", func() bool { _, err := os.Stat(socket); return err == nil })
	return stop
}

// newSite takes a login, shows what is uploaded, and offers a download.
func newSite(t *testing.T) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const form = `<!doctype html><h1>Sign in</h1><form method=post><input name=username><input type=password name=password><button>Sign in</button></form>`
		_, signedOut := r.Cookie("session")
		switch given := r.PostFormValue("password"); {
		case given == password:
			http.SetCookie(w, &http.Cookie{Name: "session", Value: rand.Text(), HttpOnly: true})
			http.Redirect(w, r, "/", http.StatusSeeOther)
		case given != "":
			_, _ = io.WriteString(w, form+"<p role=alert>Incorrect password.</p>")
		case signedOut != nil:
			_, _ = io.WriteString(w, form)
		case r.URL.Path == "/report":
			w.Header().Set("Content-Disposition", "attachment; filename=report.txt")
			_, _ = io.WriteString(w, "the report")
		default:
			_, _ = io.WriteString(w, `<!doctype html><h1>Home</h1><a href=/out>Sign out</a> <a href=/report>Report</a><p id=got></p>
				<input type=file aria-label=Attachment onchange="this.files[0].text().then((text) => got.textContent = text)">`)
		}
	}))
	t.Cleanup(site.Close)
	return site.URL
}
