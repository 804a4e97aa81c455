package serve

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/client"
	"keyusher/internal/config"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/vault"
	"keyusher/internal/worker"
	"keyusher/sandbox"
	"keyusher/scrub"
	"keyusher/secret"
	"keyusher/testpages"
)

const asWorker = "KEYUSHER_TEST_WORKER"

const loginForm = `<!doctype html><h1>Sign in</h1><form method=post><input name=username><input type=password name=password><button>Sign in</button></form>`

func passphrase() (secret.Value, error) { return secret.New("a test's passphrase"), nil }

// The test binary doubles as a worker, so that tests can signal and kill one.
func TestMain(m *testing.M) {
	sandbox.Main()
	home := api.Home(os.Getenv(asWorker))
	if home == "" {
		os.Exit(m.Run())
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	cfg, err := config.Load(home, "")
	if err == nil {
		err = Run(ctx, Options{Home: home, Config: cfg, Passphrase: passphrase, Ready: func(at Addresses) { fmt.Println(at.API) }})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

type machine struct {
	*testing.T
	home    api.Home
	process *exec.Cmd
	url     string
}

// newMachine's home folder is deeper than a socket's address can be.
func newMachine(t *testing.T) *machine {
	t.Parallel()
	m := &machine{T: t, home: api.Home(filepath.Join(t.TempDir(), strings.Repeat("deep", 30)))}
	m.must(os.MkdirAll(string(m.home), 0o700))
	m.configure("")
	return m
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) write(name, content string) {
	m.must(os.WriteFile(m.home.File(name), []byte(content), 0o600))
}

func (m *machine) configure(settings string) {
	m.write("config.toml", "log_level = 'debug'\nsandbox.pool = 0\n"+settings)
}

func (m *machine) vault() (*vault.Vault, error) {
	secret, _ := passphrase()
	return vault.OpenOrCreate(string(m.home), secret, 2)
}

func values(username, password string) backend.Values {
	return backend.Values{Username: secret.New(username), Password: secret.New(password)}
}

func (m *machine) add(name, url string, values backend.Values) {
	v, err := m.vault()
	m.must(err)
	m.must(v.Update(func(tx *vault.Tx) error {
		return tx.Put(vault.Entry{Name: name, URL: url, Values: values, Approval: vault.Approved})
	}))
}

func (m *machine) start() {
	log, err := os.OpenFile(m.home.File("log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	m.must(err)
	defer func() { _ = log.Close() }()
	process := exec.Command(os.Args[0])
	process.Env, process.Stderr = append(os.Environ(), asWorker+"="+string(m.home), "KEYUSHER_LISTEN_ALLOW_SAME_USER=true"), log
	ready, err := process.StdoutPipe()
	m.must(err)
	m.must(process.Start())
	m.Cleanup(func() { _, _ = process.Process.Signal(syscall.SIGTERM), process.Wait() })
	url, err := bufio.NewReader(ready).ReadString('\n')
	if err != nil {
		m.Fatalf("the worker did not start: %s", m.stored())
	}
	m.process, m.url = process, strings.TrimSpace(url)
}

func (m *machine) stop(how os.Signal) error {
	m.must(m.process.Process.Signal(how))
	return m.process.Wait()
}

func (m *machine) stored() string {
	var all strings.Builder
	m.must(filepath.WalkDir(string(m.home), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name() != vault.FileName {
			content, _ := os.ReadFile(path)
			all.Write(content)
		}
		return err
	}))
	return all.String()
}

func (m *machine) agent(token string) api.Service {
	return client.Socket{Path: m.home.Socket(), Token: token}
}

func (m *machine) want(code string, service api.Service, req api.Request) api.Reply {
	m.Helper()
	reply, got := service.Call(m.Context(), req), "ok"
	if !reply.OK {
		got = reply.Error.Code
	}
	if got != code {
		m.Fatalf("%s: want %s, got %+v", req.Op, code, reply)
	}
	return reply
}

func (m *machine) demo() *testpages.Demo {
	demo, err := testpages.StartDemo()
	m.must(err)
	m.Cleanup(demo.Close)
	return demo
}

func TestAnAgentWorksAndNoSecretIsShownOrStored(t *testing.T) {
	m := newMachine(t)
	demo, agent := m.demo(), m.agent("")
	m.add("shop", demo.URL, values(demo.Username, demo.Password))
	m.start()
	m.add("wrong", demo.URL, values(demo.Username, "not-"+demo.APIKey))

	seen := m.want("ok", agent, api.Request{Op: api.Login, Name: "shop"}).View
	seen += m.want("ok", agent, api.Request{Op: api.Click, Target: "Settings"}).View
	m.want("ok", agent, api.Request{Op: api.Open, URL: testpages.DemoOrders + "?q=" + demo.Username})
	m.want("ok", agent, api.Request{Op: api.Close})
	failed := m.want("rejected", agent, api.Request{Op: api.Login, Name: "wrong"})
	if failed.View == "" || failed.Session != "" || !strings.Contains(seen, scrub.Password.Tag()) {
		t.Errorf("the failed login: %+v\nthe views: %s", failed, seen)
	}

	m.must(m.stop(syscall.SIGTERM))
	m.want("no_worker", agent, api.Request{Op: api.Sessions})
	m.start()
	m.want("refused", agent, api.Request{Op: api.Login, Name: "wrong"})
	release := api.Request{Op: api.Release, Name: "wrong"}
	token, err := OwnerToken(config.Default(), m.vault)
	m.must(err)
	m.want("not_allowed", agent, release)
	m.want("unauthorized", m.agent(token.Reveal()), release)
	m.want("unauthorized", client.Socket{Path: m.home.OwnerSocket()}, release)
	m.want("ok", client.Socket{Path: m.home.OwnerSocket(), Token: token.Reveal()}, release)
	m.want("rejected", agent, api.Request{Op: api.Login, Name: "wrong"})

	_, err = audit.Verify(m.home.AuditLog())
	m.must(err)
	for _, secret := range []string{demo.Password, demo.Username, demo.APIKey, token.Reveal()} {
		if strings.Contains(seen+m.stored(), secret) {
			t.Errorf("%q was shown or stored", secret)
		}
	}
}

func TestAWorkerKilledInAnAttemptMakesNoSecond(t *testing.T) {
	m := newMachine(t)
	var attempts atomic.Int32
	arrived := make(chan struct{}, 2)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.PostFormValue("password") != "" {
			attempts.Add(1)
			arrived <- struct{}{}
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, loginForm)
	}))
	t.Cleanup(site.Close)
	m.add("slow", site.URL, values("someone", "a long password"))
	m.start()

	login, answered := api.Request{Op: api.Login, Name: "slow"}, make(chan api.Reply, 1)
	go func() { answered <- m.agent("").Call(t.Context(), login) }()
	select {
	case <-arrived:
	case reply := <-answered:
		t.Fatalf("no attempt was made: %+v", reply)
	}
	_ = m.stop(os.Kill)
	m.start()
	if reply := m.want("refused", m.agent(""), login); attempts.Load() != 1 || !strings.Contains(reply.Evidence, "worker stopped") {
		t.Errorf("%d attempts: %+v", attempts.Load(), reply)
	}
}

func TestDoorsArePrivateAndAHomeHasOneWorker(t *testing.T) {
	m := newMachine(t)
	m.add("crm", "https://crm.test", values("someone", "a long password"))
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	m.must(err)
	m.write("tls.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	m.write("tls.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})))
	token := strings.Repeat("k", minTokenLength)
	m.write("billing.token", "\ufeff"+token+"\r\n")
	m.configure(`listen = {address = "127.0.0.1:0", cert_file = "tls.pem", key_file = "tls.key"}
		agents.billing.token_file = "billing.token"`)
	m.start()

	second := Run(t.Context(), Options{Home: m.home, Config: config.Default(), Passphrase: passphrase, Log: io.Discard})
	if second == nil || fault.From(second).Code != "already_serving" {
		t.Errorf("a second worker: %v", second)
	}
	m.want("ok", m.agent(""), api.Request{Op: api.Sessions})
	if info, err := os.Stat(m.home.Socket()); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket: %v, %v", info, err)
	}

	roots := x509.NewCertPool()
	roots.AddCert(issuer.Certificate())
	web := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	for header, want := range map[string]int{"": http.StatusUnauthorized, "Bearer " + token: http.StatusOK} {
		request, _ := http.NewRequest(http.MethodGet, m.url+"/v1/logins", nil)
		request.Header.Set("Authorization", header)
		response, err := web.Do(request)
		m.must(err)
		if _ = response.Body.Close(); response.StatusCode != want {
			t.Errorf("over TLS with %q: %s", header, response.Status)
		}
	}
}

func TestWaitFollowsAPushApproval(t *testing.T) {
	m := newMachine(t)
	approved := make(chan struct{})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page := loginForm
		switch _, noSession := r.Cookie("session"); {
		case r.URL.Path == "/approval":
			select {
			case <-approved:
				http.SetCookie(w, &http.Cookie{Name: "session", Value: "f3a9c1d27b6e4805a1", HttpOnly: true})
			case <-r.Context().Done():
			}
		case noSession == nil:
			page = `<!doctype html><h1>Dashboard</h1><a href=/logout>Sign out</a>`
		case r.Method == http.MethodPost:
			page = `<!doctype html><h1>Approve the sign-in request</h1><p>We sent a push notification to your phone.
				Open the app to approve it.<script>fetch("/approval").then(() => location = "/home")</script>`
		}
		_, _ = io.WriteString(w, page)
	}))
	t.Cleanup(site.Close)
	m.add("push", site.URL, values("someone", "a long password"))
	m.start()
	m.want("needs_human", m.agent(""), api.Request{Op: api.Login, Name: "push"})
	m.want("waiting", m.agent(""), api.Request{Op: api.Wait, TimeoutMS: 50})
	close(approved)
	if reply := m.want("ok", m.agent(""), api.Request{Op: api.Wait}); !strings.Contains(reply.View, "Dashboard") || reply.Outcome != "logged_in" {
		t.Errorf("%+v", reply)
	}
}

func TestOnce(t *testing.T) {
	demo := newMachine(t).demo()
	once := worker.OneOff{URL: demo.URL, Capture: true}
	if reply := Once(t.Context(), config.Default(), once); !reply.OK || reply.Outcome != "" || len(reply.Captures) != 1 {
		t.Errorf("with no secrets: %+v", reply)
	}
	once.Secrets = values(demo.Username, demo.Password).Secrets()
	if reply := Once(t.Context(), config.Default(), once); reply.Outcome != "logged_in" || len(reply.Captures) < 2 || reply.Session != "" {
		t.Errorf("with secrets: %+v", reply)
	}
}
