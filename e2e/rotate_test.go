package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"keyusher/internal/store/vault"
	"keyusher/testpages/apps"
	"keyusher/testpages/rig"
)

// club is a site whose password can be changed, behind a prompt for it, and which can stand still at any step of that.
type club struct {
	url     string
	account apps.Account

	mu      sync.Mutex
	steps   map[string]int
	stopAt  string // a step, and the time that it comes, such as "login 2"
	stopped chan struct{}
	wrong   int
	// answer, if set, is all that it says to a change, which it then does not make.
	answer string
	// lenient lets any password in.
	lenient bool
}

const changeForm = `<h1>Change password</h1><form method=post action=/change><label>Current password <input name=old type=password></label>
<label>New password <input name=new type=password maxlength=18 oninput="const x = new XMLHttpRequest(); x.open('GET', '/typed', false); x.send()"></label>
<label>Repeat new password <input name=again type=password></label><button>Change password</button></form>`

func startClub(t *testing.T) *club {
	c, session, mux := &club{account: apps.NewAccount(), steps: map[string]int{}, stopped: make(chan struct{}, 1)}, rand.Text(), http.NewServeMux()
	inside := func(pattern, step string, page func(*http.Request) string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if cookie, err := r.Cookie("session"); err != nil || cookie.Value != session {
				_, _ = fmt.Fprint(w, `<!doctype html><h1>Sign in</h1><form method=post action=/login><label>Username <input name=username></label>
<label>Password <input name=password type=password></label><button>Sign in</button></form>`)
			} else if c.passes(step, r) {
				_, _ = fmt.Fprint(w, `<!doctype html><a href=/logout>Sign out</a> <a href=/settings>Settings</a>`+page(r))
			}
		})
	}
	says := func(page string) func(*http.Request) string { return func(*http.Request) string { return page } }
	inside("GET /{$}", "home", says(`<h1>Moorings</h1><p>Berth 14 is yours until spring.</p>`))
	inside("GET /settings", "settings", says(`<h1>Settings</h1><a href=/trap>Delete account</a> <a href=/trap>Reset password</a> <a href=/security>Security</a>`))
	inside("GET /security", "prompt", says(`<h1>Confirm your password to continue</h1><form method=post><label>Password <input name=password type=password></label><button>Confirm</button></form>`))
	inside("POST /security", "form", says(changeForm))
	inside("GET /typed", "typed", says(""))
	inside("POST /change", "sent", c.change)
	mux.HandleFunc("/trap", func(http.ResponseWriter, *http.Request) { t.Error("the search took a harmful link") })
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		if right := c.takes(r.FormValue("password")); !c.passes("login", r) || !right {
			_, _ = fmt.Fprint(w, `<!doctype html><p role=alert>Wrong username or password.</p>`)
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "session", Value: session, Path: "/", HttpOnly: true})
		http.Redirect(w, r, "/", http.StatusSeeOther)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// passes stands still at the chosen step until the browser has gone.
func (c *club) passes(step string, r *http.Request) bool {
	_ = r.ParseForm() // a server notices that its client has gone only once it has read the body
	c.mu.Lock()
	c.steps[step]++
	stops := fmt.Sprint(step, " ", c.steps[step]) == c.stopAt
	c.mu.Unlock()
	if stops {
		c.stopped <- struct{}{}
		<-r.Context().Done()
	}
	return !stops
}

func (c *club) takes(password string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if password != c.account.Password {
		c.wrong++
	}
	return password == c.account.Password || c.lenient
}

func (c *club) change(r *http.Request) string {
	if c.answer != "" || !c.takes(r.FormValue("old")) || r.FormValue("new") != r.FormValue("again") {
		return c.answer + changeForm
	}
	c.mu.Lock()
	c.account.Password = r.FormValue("new")
	c.mu.Unlock()
	c.passes("changed", r)
	return `<p role=status>Your password has been changed.</p>`
}

func (w *worker) ownerSays(args ...string) (string, error) {
	output, err := w.OwnerCommand(args...).CombinedOutput()
	w.printed.Write(output)
	return string(output), err
}

func (w *worker) entry(name string) vault.Entry {
	w.t.Helper()
	entry, err := w.OpenVault(rig.QuickKey).Get(name)
	rig.Check(w.t, err)
	return entry
}

func serveEmpty(t *testing.T) *worker {
	t.Parallel()
	w := newWorker(t)
	w.OpenVault(rig.QuickKey)
	w.Configure("sandbox.pool = 0")
	w.Start()
	return w
}

// inStep checks that the vault has the site's password alone, and that few wrong ones were tried.
func (c *club) inStep(w *worker, name string, mostWrong int) (password string) {
	w.t.Helper()
	entry := w.entry(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry.Password.Reveal() != c.account.Password || !entry.NextPassword.Empty() || c.wrong > mostWrong {
		w.t.Errorf("%s: the vault is out of step, or %d wrong passwords were tried", name, c.wrong)
	}
	w.secrets[name+" new password"] = c.account.Password
	return c.account.Password
}

func TestARotationSurvivesAKillAtEachStep(t *testing.T) {
	w := serveEmpty(t)
	for _, c := range []struct {
		step string
		// byLogin has an agent's login finish the rotation, in place of the owner.
		byLogin   bool
		mostWrong int
	}{
		{"login 1", false, 0}, {"form 1", false, 0}, {"typed 1", true, 1}, {"sent 1", false, 1}, {"changed 1", true, 0}, {"login 2", false, 0}, {"home 3", false, 0},
	} {
		site, name := startClub(t), strings.ReplaceAll(c.step, " ", "-")
		old := site.account.Password
		site.stopAt = c.step
		w.add(name, site.url, site.account)
		rotate := w.OwnerCommand("vault", "rotate", name)
		rig.Check(t, rotate.Start())
		ended := make(chan error, 1)
		go func() { ended <- rotate.Wait() }()
		select {
		case <-site.stopped:
		case err := <-ended:
			t.Fatalf("%s never came: %v", c.step, err)
		}
		rig.Check(t, w.Server.Process.Kill())
		if <-w.Ended; <-ended == nil {
			t.Errorf("%s: the rotation said ok", c.step)
		}
		w.Start()

		if !c.byLogin {
			if output, err := w.ownerSays("vault", "rotate", name); err != nil {
				t.Fatalf("%s: %s", c.step, output)
			}
		}
		if reply := w.ask("login", name); reply.Outcome != "logged_in" {
			t.Fatalf("%s: %+v, %v", c.step, reply, reply.Error)
		}
		w.ask("close")
		if now := site.inStep(w, name, c.mostWrong); !c.byLogin && (now == old || len(now) != 18) {
			t.Errorf("%s: the password is unchanged, or has %d characters", c.step, len(now))
		}
	}
}

func TestARotationThatTheSiteDoesNotTakeKeepsTheOldPassword(t *testing.T) {
	w := serveEmpty(t)
	for name, c := range map[string]struct {
		answer, want string
		mostWrong    int
	}{
		"refused": {`<p role=alert class=error>Error: the password may be changed only once a day.</p>`, "once a day", 0},
		"ignored": {`<p>Thank you.</p>`, "vault reveal unused-", 1},
	} {
		site := startClub(t)
		site.answer = c.answer
		w.add(name, site.url, site.account)
		if output, err := w.ownerSays("vault", "rotate", name); err == nil || !strings.Contains(output, "not_rotated") || !strings.Contains(output, c.want) {
			t.Errorf("%s: %s", name, output)
		}
		if site.inStep(w, name, c.mostWrong); w.ask("login", name).Outcome != "logged_in" {
			t.Errorf("%s: the old password is out of use", name)
		}
	}
}

func TestAFalseProofLosesNoPassword(t *testing.T) {
	w, site := serveEmpty(t), startClub(t)
	site.answer, site.lenient = `<p>Thank you.</p>`, true
	w.add("club", site.url, site.account)
	if output, err := w.ownerSays("vault", "rotate", "club"); err != nil {
		t.Fatal(output)
	}
	listed, _ := w.ownerSays("vault", "kept")
	name, _, _ := strings.Cut(listed, " ")
	if old, err := w.OwnerCommand("vault", "reveal", name).Output(); err != nil || strings.TrimSpace(string(old)) != site.account.Password {
		t.Fatalf("the site's password is lost: %s, %v", listed, err)
	}
	w.ask("login", "club")
	w.ask("open", site.url+"/security")
	if reply := w.ask("fill", "Password", "<secret>kept:"+name+"</secret>"); reply.Error == nil || reply.Error.Code != "not_kept" {
		t.Errorf("an agent that names it gets %+v", reply)
	}
}
