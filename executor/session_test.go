package executor_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"keyusher/executor"
	"keyusher/executor/internal/act"
	"keyusher/fault"
	"keyusher/origin"
	"keyusher/sandbox"
	"keyusher/scrub"
	"keyusher/secret"
	"keyusher/testpages/flows"
)

// ends wants the session to be over, and to say so.
func (a *agent) ends() {
	a.t.Helper()
	select {
	case <-a.session.Done():
	case <-time.After(hung):
		a.t.Fatal("the session does not end")
	}
	a.fails(just(act.View))
}

func TestClosedSessionSaysSo(t *testing.T) {
	t.Parallel()
	a := loggedIn(t, flows.Plain(nil))
	a.session.Close()
	a.ends()
}

func TestCancelledLoginEndsItsAttempt(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	flow := flows.Plain(nil)
	flow.Then = func(v *flows.Visit) {
		cancel()
		flows.Never(v)
	}
	a := open(t, flow)
	if verdict, _ := a.session.Login(ctx, scrub.Options{}); verdict.Outcome == executor.LoggedIn {
		t.Errorf("got %+v", verdict)
	}
	a.session.Close()
	if ended := a.run.Vault.Ledger().Ended; !slices.Equal(ended, []secret.Attempt{secret.AttemptUnknown}) {
		t.Errorf("the attempts ended as %v, want one unknown", ended)
	}
}

func TestEveryFillIsOnRecord(t *testing.T) {
	t.Parallel()
	a := loggedIn(t, flows.Named("OIDC with every interruption"))
	ledger := a.run.Vault.Ledger()
	want := []flows.Fill{{Label: scrub.Username, To: a.run.Provider}, {Label: scrub.Password, To: a.run.Provider}, {Label: scrub.Code, To: a.run.Provider}}
	if !slices.Equal(ledger.Fills, want) || !slices.Equal(ledger.Ended, []secret.Attempt{secret.AttemptAccepted}) {
		t.Errorf("got %+v", ledger)
	}
}

func TestStoppedRequestIsOnRecord(t *testing.T) {
	t.Parallel()
	a := loggedIn(t, flows.Named("password sent to a third party by image"))
	if stopped := strings.Join(a.run.Vault.Ledger().Stopped, " "); !strings.Contains(stopped, a.run.Third.HostPort()) {
		t.Errorf("on record as stopped: %q", stopped)
	}
}

var errBroken = &fault.Error{Code: "broken", Message: "it is broken", Fix: "mend it"}

// broken is a vault that cannot be read and an audit trail that cannot be written.
type broken struct{ *flows.Vault }

func (broken) Credential(context.Context) (secret.Credential, error) {
	return secret.Credential{}, errBroken
}
func (broken) Fill(scrub.Label, origin.Origin) error { return errBroken }

func TestNothingIsFilledWithoutVaultOrAudit(t *testing.T) {
	t.Parallel()
	flow := flows.Plain(nil)
	flow.Steps[0].HTML += `<script>oninput = (event) => event.target.value && fetch('/trap/filled')</script>`
	for name, change := range map[string]func(*executor.Job){
		"vault": func(job *executor.Job) { job.Secrets = broken{job.Secrets.(*flows.Vault)} },
		"audit": func(job *executor.Job) { job.Recorder = broken{job.Recorder.(*flows.Vault)} },
	} {
		t.Run(name, func(t *testing.T) {
			a := open(t, flow, change)
			if verdict, err := a.login(); !errors.Is(err, errBroken) {
				t.Errorf("got %v, %+v", err, verdict)
			}
			a.tried(0)
		})
	}
}

func TestSiteThatIsDownIsUnreachable(t *testing.T) {
	t.Parallel()
	a := open(t, flows.Flow{Want: []executor.Outcome{executor.Unreachable}, Evidence: "(?i)refused"})
	a.run.Close()
	judge(a)
}

// Not parallel, as the pool keeps a browser ready beside the one in use.
func TestBrowserIsUsedOnce(t *testing.T) {
	own := newPool(launcher, executor.PoolConfig{Size: 1})
	t.Cleanup(own.Close)
	run := serve(t, flows.Plain(nil))
	for attempts := 1; attempts <= 2; attempts++ {
		a := openIn(t, own, run, run.Job())
		a.mustLogin(executor.LoggedIn)
		a.tried(attempts)
		a.session.Close()
	}
}

func TestTabLimit(t *testing.T) {
	t.Parallel()
	own := newPool(launcher, executor.PoolConfig{Size: -1, MaxTabs: 2})
	t.Cleanup(own.Close)
	run := serve(t, flows.Plain(nil))
	a := openIn(t, own, run, run.Job())
	a.mustLogin(executor.LoggedIn)
	a.do(just(act.NewTab)).fails(just(act.NewTab))
}

func judgeWith(t *testing.T, config sandbox.Config, run *flows.Run) {
	t.Helper()
	l, err := sandbox.New(config)
	if err != nil {
		t.Fatal(err)
	}
	own := newPool(l, executor.PoolConfig{Size: -1})
	t.Cleanup(own.Close)
	judge(openIn(t, own, run, run.Job()))
}

func TestClientCertificate(t *testing.T) {
	t.Parallel()
	flow := flows.Plain(nil)
	flow.App = "https://" + flows.MutualHost
	run, config := serve(t, flow), network.Config()
	cert, err := network.ClientCert(run)
	if err != nil {
		t.Fatal(err)
	}
	config.ClientCerts = []sandbox.ClientCert{cert}
	judgeWith(t, config, run)

	flow.Want = []executor.Outcome{executor.Unreachable}
	judge(open(t, flow))
}

func TestAuthenticatedUpstreamProxy(t *testing.T) {
	t.Parallel()
	run := serve(t, flows.Named("https with a private CA"))
	_, port, _ := net.SplitHostPort(run.App.HostPort())
	var tunnels atomic.Int32
	// The proxy knows one way, to the run's app.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic Z2F0ZTpzZXNhbWU=" || r.Method != http.MethodConnect || !strings.HasSuffix(r.Host, ":"+port) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		site, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer func() { _ = site.Close() }()
		browser, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer func() { _ = browser.Close() }()
		tunnels.Add(1)
		_, _ = io.WriteString(browser, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(browser, site) }()
		_, _ = io.Copy(site, browser)
	}))
	t.Cleanup(proxy.Close)
	config := network.Config()
	config.UpstreamProxy = secret.New("http://gate:sesame@" + proxy.Listener.Addr().String())
	if judgeWith(t, config, run); tunnels.Load() == 0 {
		t.Error("the login went round the proxy")
	}
}
