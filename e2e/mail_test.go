//go:build services

package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"keyusher/internal/api"
	"keyusher/testpages/apps"
	"keyusher/testpages/rig"
)

// withMailbox returns a worker that knows the server's inbox as "work", and as "brief" with little patience.
func withMailbox(t *testing.T, server *apps.Dovecot, settings ...string) *worker {
	w := newWorker(t)
	w.secrets["mailbox password"] = server.Password
	for name, wait := range map[string]string{"work": "1m", "brief": "1s"} {
		c := server.Config
		settings = append(settings, fmt.Sprintf("backends.mailbox.%s = {address = %q, username = %q, password_file = %q, ca_file = %q, wait = %q}",
			name, c.Address, c.Username, c.PasswordFile, c.CAFile, wait))
	}
	w.Configure(settings...)
	return w
}

func mailAccount() apps.Account {
	account := apps.NewAccount()
	account.Username += "@" + strings.ToLower(rand.Text()[:10]) + ".test" // the search for leaks looks for the domain too
	return account
}

func TestEmailedCodes(t *testing.T) {
	t.Parallel()
	server := apps.StartDovecot(t)
	accounts := []apps.Account{mailAccount(), mailAccount(), {Username: mailAccount().Username}}
	site, w := apps.StartAllauth(t, server, accounts...), withMailbox(t, server)
	names := []string{"first", "second", "passwordless"}
	for i, name := range names {
		w.add(name, site.URL, accounts[i], append(site.Flags, "--mailbox", "work")...)
	}
	w.serve()

	replies := make([]api.Reply, len(names))
	var logins sync.WaitGroup
	for i, name := range names {
		logins.Go(func() { replies[i] = w.Socket().Call(t.Context(), api.Request{Op: api.Login, Name: name}) })
	}
	logins.Wait()
	for i, reply := range replies {
		fmt.Fprintf(&w.printed, "%+v\n", reply)
		if reply.Outcome != "logged_in" || !strings.Contains(reply.View, fmt.Sprint("Desk ", i+1)) {
			t.Errorf("%s: %+v, %v", names[i], reply, reply.Error)
		}
	}
	w.ask("close", "--all")
}

// mailingSite mails, or texts, what a test tells it to when a form is posted.
type mailingSite struct {
	*httptest.Server
	ticket string
	// opened counts the requests that held the ticket.
	opened atomic.Int32
}

type mailingPages struct {
	form, afterForm, atLink string
	// message has LINK for the sign-in link, or CODE for the code.
	message string
}

const (
	emailForm    = `<h1>Sign in</h1><form method=post><label>Email <input name=email type=email></label><button>Continue</button></form>`
	passwordForm = `<h1>Sign in</h1><form method=post><label>Email <input name=email type=email></label><label>Password <input name=pw type=password></label><button>Sign in</button>`
	linkSent     = `<h1>Check your email</h1><p>We sent you a link.</p>`
	codeForm     = `<h1>Enter your code</h1><p>We sent you a code.</p><form method=post action=/enter><label>Code <input name=ticket autocomplete=one-time-code></label><button>Verify</button></form>`
	linkMessage  = "Subject: Your sign-in link\n\nClick to sign in: LINK\n"
)

func startMailingSite(t *testing.T, pages mailingPages, deliver func(message string) error) *mailingSite {
	s, session := &mailingSite{ticket: "7" + rand.Text()}, rand.Text()
	if strings.Contains(pages.message, "CODE") {
		s.ticket = "481516"
	}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		page := pages.form
		switch cookie, _ := r.Cookie("session"); {
		case r.FormValue("ticket") == s.ticket:
			s.opened.Add(1)
			if page = pages.atLink; page == "" || r.Method == http.MethodPost {
				http.SetCookie(w, &http.Cookie{Name: "session", Value: session, HttpOnly: true})
				page = "<h1>Rota for March</h1><p>You came by " + s.ticket + "</p><a href=/out>Sign out</a>"
			}
		case cookie != nil:
			page = "<h1>Rota for March</h1><a href=/out>Sign out</a>"
		case r.Method == http.MethodPost:
			page = pages.afterForm
			if r.URL.Path == "/send" {
				page = codeForm
			} else if strings.Contains(page, "/send") {
				break
			}
			if err := deliver(strings.NewReplacer("LINK", s.URL+"/enter?ticket="+s.ticket, "CODE", s.ticket).Replace(pages.message)); err != nil {
				t.Log(err)
			}
		}
		_, _ = fmt.Fprint(w, page)
	}))
	t.Cleanup(s.Close)
	return s
}

func TestEmailedLinks(t *testing.T) {
	t.Parallel()
	server := apps.StartDovecot(t)
	w := withMailbox(t, server)
	cases := []struct {
		name string
		mailingPages
		password bool
		// want is the outcome and words of its evidence.
		want   [2]string
		opened int32
	}{
		{"no password", mailingPages{emailForm, linkSent, "", linkMessage}, false, [2]string{"logged_in"}, 1},
		{"after a password", mailingPages{passwordForm, linkSent, "", linkMessage}, true, [2]string{"logged_in"}, 1},
		{"a second button", mailingPages{passwordForm + "<button>Email me a sign-in link</button>", linkSent, "", linkMessage}, false, [2]string{"logged_in"}, 1},
		{"a page for scanners", mailingPages{emailForm, linkSent, "<h1>Almost there</h1><form method=post><button>Sign in</button></form>", linkMessage}, false, [2]string{"logged_in"}, 2},
		{"a code on request", mailingPages{passwordForm, "<h1>Verify it is you</h1><a href=/sms>Text me a code</a><form method=post action=/send><button>Email me a code</button></form>", "", "\nYour code is CODE"}, true, [2]string{"logged_in"}, 1},
		{"a reset link", mailingPages{emailForm, linkSent, "", "\nReset your password: LINK"}, false, [2]string{"needs_human", "resetting the password"}, 0},
		{"a reset in disguise", mailingPages{emailForm, linkSent, `<h1>Choose a new password</h1><form method=post><label>New password <input type=password name=a></label>
			<label>Confirm password <input type=password name=b></label><button>Save</button></form>`, linkMessage}, false, [2]string{"refused", "new password"}, 1},
		{"an expired link", mailingPages{passwordForm, linkSent, "<p role=alert>Login failed.</p>" + passwordForm, linkMessage}, true, [2]string{"needs_human", "did not take"}, 1},
		{"another origin", mailingPages{emailForm, linkSent, "", "\nSign in: http://127.0.0.1:9/enter?next=LINK"}, false, [2]string{"needs_human", "not on an approved origin"}, 0},
		{"the mailbox is away", mailingPages{passwordForm, codeForm, "", "\nYour code is CODE"}, true, [2]string{"needs_human", "connection refused"}, 0},
	}
	w.OpenVault(rig.QuickKey)
	sites := make([]*mailingSite, len(cases))
	for i, c := range cases {
		account, box := mailAccount(), "work"
		if !c.password {
			account.Password = ""
		}
		if c.opened == 0 {
			box = "brief"
		}
		sites[i] = startMailingSite(t, c.mailingPages, func(message string) error {
			return server.Deliver("From: site@example.test\nTo: " + account.Username + "\n" + message)
		})
		w.secrets[c.name+" ticket"] = sites[i].ticket
		w.add(c.name, sites[i].URL, account, "--mailbox", box, "--mail-from", "example.test")
	}
	w.serve()
	for i, c := range cases {
		if i == len(cases)-1 {
			server.Stop()
		}
		reply := w.ask("login", c.name)
		if reply.Outcome != c.want[0] || !strings.Contains(reply.Evidence, c.want[1]) || sites[i].opened.Load() != c.opened {
			t.Errorf("%s: the ticket went %d times: %+v, %v", c.name, sites[i].opened.Load(), reply, reply.Error)
		}
		w.ask("close", "--all")
	}
	for _, login := range w.ask("logins").Logins {
		if login.Held {
			t.Errorf("%s is held", login.Name)
		}
	}
	if trail, _ := os.ReadFile(w.Home().AuditLog()); strings.Count(string(trail), `"label":"token"`) != 6 {
		t.Errorf("the audit trail does not have each link that was opened:\n%s", trail)
	}
}

func TestASignedJobTakesATextedCode(t *testing.T) {
	t.Parallel()
	w, phone := newWorker(t), t.TempDir()+"/texts"
	rig.WriteFile(t, phone, "Rota: your code is 234200\n")
	site := startMailingSite(t, mailingPages{emailForm, codeForm, "", "Rota: your code is CODE\n"}, func(text string) error {
		return os.WriteFile(phone, []byte(text), 0o600)
	})
	w.secrets["code"] = site.ticket
	key := w.path("dispatcher.key")
	public := rig.Extract(t, `key = (".*")`, rig.Output(t, w.command(t.Context(), "keygen", key)))
	w.Configure(fmt.Sprintf(`backends.texts = {phone = {run = ["cat", %[1]q]}, private = {run = ["cat", %[1]q]}}`, phone),
		`backends.command.team.run = ["echo", '{"username": "mina@example.test"}']`,
		fmt.Sprintf(`dispatchers.main = {key = %s, secrets = ["team:", "phone:"], origins = [%q]}`, public, site.URL))
	w.serve()
	dispatch := func(mailbox string) *exec.Cmd {
		return w.command(t.Context(), "dispatch", "--key", key, "--url", site.URL, "--secret", "team:rota", "--mailbox", mailbox, "--mail-from", "Rota")
	}
	if output, _ := dispatch("private").CombinedOutput(); !strings.Contains(string(output), "job_not_allowed") {
		t.Errorf("a mailbox outside the dispatcher's scopes gave:\n%s", output)
	}
	output := rig.Output(t, dispatch("phone"))
	if w.printed.WriteString(output); !strings.Contains(output, "logged_in") {
		t.Error(output)
	}
}
