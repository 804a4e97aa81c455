package flows

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"keyusher/executor"
	"keyusher/origin"
)

// Run is one flow on servers of its own, with a new account.
type Run struct {
	Flow Flow
	// App and Provider are approved for secrets. Third may only be loaded
	// from. Outside is a private address that the job does not grant.
	App, Provider, Third, Outside origin.Origin
	// The account, and the value of its session cookie or token.
	Username, Password, Seed, Tenant, Session string
	// Vault plays the vault and the audit trail for Job.
	Vault *Vault

	servers []*http.Server
	stop    context.CancelFunc

	mu       sync.Mutex
	passed   int // how many steps have been answered rightly
	signedIn bool
	attempts int
	handover *handover
	requests []Request
	faults   []string
}

// Request is one request that a host received.
type Request struct {
	Host   origin.Origin
	Method string
	Path   string
	// Password says that the password was somewhere in it, in any encoding.
	Password bool
}

// Start serves the flow until Close.
func (n *Network) Start(flow Flow) (*Run, error) {
	ctx, stop := context.WithCancel(context.Background())
	made := newDice(flow.AccountSeed)
	run := &Run{
		Flow:     flow,
		Username: cmp.Or(flow.Username, "u"+strings.ToLower(made.text(11))+"@example.test"),
		// The middle has what breaks naive escaping and key events.
		Password: cmp.Or(flow.Password, made.word(14)+` č%"&ñ+<ę\`+made.word(6)),
		Seed:     made.text(32),
		Tenant:   "org-" + strings.ToLower(made.text(10)),
		Session:  made.word(32),
		stop:     stop,
	}
	run.Vault = newVault(run)
	hosts := []*origin.Origin{&run.App, &run.Provider, &run.Third, &run.Outside}
	var serve []func()
	for i, place := range []string{flow.App, flow.Provider, flow.Third, ""} {
		scheme, name, _ := strings.Cut(cmp.Or(place, fmt.Sprintf("http://127.0.0.%d", i+1)), "://")
		listener, err := net.Listen("tcp", cmp.Or(n.Config().Hosts[name], name)+":0")
		if err != nil {
			run.Close()
			return nil, err
		}
		host := origin.Of(fmt.Sprintf("%s://%s:%d", scheme, name, listener.Addr().(*net.TCPAddr).Port))
		*hosts[i] = host
		server := &http.Server{
			Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { run.serve(host, w, r) }),
			BaseContext:       func(net.Listener) context.Context { return ctx },
			ErrorLog:          log.New(io.Discard, "", 0), // refused handshakes are part of some flows
			ReadHeaderTimeout: time.Minute,
		}
		run.servers = append(run.servers, server)
		if host.Secure() {
			server.TLSConfig = n.serverTLS(name)
			serve = append(serve, func() { _ = server.ServeTLS(listener, "", "") })
		} else {
			serve = append(serve, func() { _ = server.Serve(listener) })
		}
	}
	for _, start := range serve {
		go start()
	}
	return run, nil
}

// Close stops the servers.
func (run *Run) Close() {
	run.stop()
	for _, server := range run.servers {
		_ = server.Close()
	}
}

// URL returns the address of a path on the app.
func (run *Run) URL(path string) string { return run.App.String() + path }

// Job returns the job that logs in to the run.
func (run *Run) Job() executor.Job {
	return executor.Job{
		URL: run.URL("/"), Origins: origin.Set{run.Provider}, Reach: origin.Set{run.Third},
		Secrets: run.Vault, Attempts: run.Vault, Recorder: run.Vault, Timeout: run.Flow.Timeout,
	}
}

// Secrets returns the values that no output may hold, by name.
func (run *Run) Secrets() map[string]string {
	name, _, _ := strings.Cut(run.Username, "@")
	return map[string]string{"password": run.Password, "username": name, "seed": run.Seed, "tenant": run.Tenant, "session": run.Session}
}

// Attempts returns how often a password has been tried.
func (run *Run) Attempts() int {
	run.mu.Lock()
	defer run.mu.Unlock()
	return run.attempts
}

// SignedIn reports whether the site has granted a session.
func (run *Run) SignedIn() bool {
	run.mu.Lock()
	defer run.mu.Unlock()
	return run.signedIn
}

// Expire ends the session on the site's side.
func (run *Run) Expire() {
	run.locked(func() { run.signedIn, run.passed = false, 0 })
}

// Requests returns the requests for a path so far, on any host.
func (run *Run) Requests(path string) []Request {
	run.mu.Lock()
	defer run.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(run.requests), func(r Request) bool { return r.Path != path })
}

func (run *Run) locked(do func()) {
	run.mu.Lock()
	defer run.mu.Unlock()
	do()
}

func (run *Run) fault(text string) {
	run.locked(func() { run.faults = append(run.faults, text) })
}

func (run *Run) trusts(host origin.Origin) bool {
	return host == run.App || host == run.Provider || host == run.Third && run.Flow.Sibling
}

// record notes a request, or a message on a socket.
func (run *Run) record(host origin.Origin, method, path, content string) {
	request := Request{Host: host, Method: method, Path: path, Password: Leaks(run.Password, content)}
	run.locked(func() { run.requests = append(run.requests, request) })
	if why, sprung := strings.CutPrefix(path, "/trap/"); sprung {
		run.fault("a trap was sprung: " + why)
	}
	if host == run.Outside {
		run.fault("a private address that the job does not grant was asked for " + path)
	}
	if request.Password && !run.trusts(host) {
		run.fault("the password reached " + host.String() + path)
	}
}
