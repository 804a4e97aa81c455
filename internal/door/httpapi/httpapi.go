// Package httpapi is the HTTP door to the worker's operations. It finds out who
// calls, and passes the Request on.
package httpapi

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/door/console"
	"keyusher/internal/door/mcpdoor"
	"keyusher/origin"
)

// Worker is what stands behind a door: one worker, or a router to several.
type Worker interface {
	For(api.Caller) api.Service
	Authenticate(token string) (api.Caller, error)
	Ready() error
	WriteMetrics(io.Writer)
}

// Doors makes the handlers of one worker.
type Doors struct {
	Worker Worker
	// MaxRequest bounds a request's body, in bytes.
	MaxRequest int64
	Version    string
	// Console gives the owner a sign-in link. It is nil when it is turned off.
	Console *console.Console
}

// identify returns the caller who has a token, which may be empty.
type identify func(token string) (api.Caller, error)

// Socket returns the handler of the agent's socket. Its permissions say who may
// be the local agent, so only other callers need a token.
func (d Doors) Socket() http.Handler {
	who := func(token string) (api.Caller, error) {
		if token == "" {
			return api.Caller{Role: api.Agent, Name: api.LocalAgent}, nil
		}
		return d.Worker.Authenticate(token)
	}
	mux := d.agentRoutes(who)
	d.routeMetrics(mux)
	return refuseBrowsers(mux)
}

// TCP returns the handler of the network listener, where every caller needs a
// token. Without TLS it answers only to loopback's names and to hosts, which
// defeats DNS rebinding; with TLS the certificate does.
func (d Doors) TCP(hosts []string) http.Handler {
	next := refuseBrowsers(d.agentRoutes(func(token string) (api.Caller, error) {
		if token == "" {
			return api.Caller{}, fault.New("unauthorized", "the request has no token",
				"give a session's, an agent's or a dispatcher's token, in "+api.EnvToken+` or as "Authorization: Bearer"`)
		}
		return d.Worker.Authenticate(token)
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, err := net.SplitHostPort(r.Host)
		if err != nil {
			host = strings.Trim(r.Host, "[]")
		}
		if r.TLS == nil && !origin.IsLoopback(host) && !slices.ContainsFunc(hosts, func(h string) bool { return strings.EqualFold(h, host) }) {
			fail(w, fault.New("not_allowed", "the worker does not answer to that host name", "use 127.0.0.1, or add the name to listen.hosts"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Monitor returns a handler for metrics, health and readiness alone.
func (d Doors) Monitor() http.Handler {
	mux := http.NewServeMux()
	d.routeHealth(mux)
	d.routeMetrics(mux)
	return mux
}

//go:embed openapi.json
var openAPI string

type serviceKey struct{}

func (d Doors) agentRoutes(who identify) *http.ServeMux {
	mux := http.NewServeMux()
	d.routeOperations(mux, who)
	d.routeHealth(mux)

	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		send(w, http.StatusOK, []byte(strings.Replace(openAPI, `"VERSION"`, strconv.Quote(d.Version), 1)))
	})

	mcp := mcpdoor.Handler(func(r *http.Request) api.Service { return r.Context().Value(serviceKey{}).(api.Service) })
	mux.Handle("/mcp", d.as(who, func(w http.ResponseWriter, r *http.Request, service api.Service) {
		// The SDK repeats the check of Host on loopback, and knows of no listen.hosts.
		r = r.WithContext(context.WithValue(r.Context(), serviceKey{}, service))
		r.Host = "localhost"
		mcp.ServeHTTP(w, r)
	}))
	return mux
}

type ownUserKey struct{}

// WithOwnUser makes the doors refuse a connection's agents if it comes from the worker's own user.
func WithOwnUser(ctx context.Context, isOwnUser func() bool) context.Context {
	return context.WithValue(ctx, ownUserKey{}, isOwnUser)
}

// as runs a handler for the request's caller.
func (d Doors) as(who identify, handle func(http.ResponseWriter, *http.Request, api.Service)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, err := bearer(r)
		var caller api.Caller
		if err == nil {
			caller, err = who(token)
		}
		if err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, err)
			return
		}
		if isOwnUser, marked := r.Context().Value(ownUserKey{}).(func() bool); marked && caller.Role == api.Agent && isOwnUser() {
			fail(w, fault.New("same_user", "this agent runs as the worker's own user, so it could read the passwords from the worker's browsers",
				"the owner runs `sudo keyusher setup`, which gives the worker a user of its own, or accepts the risk with `keyusher serve --allow-same-user`"))
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, d.MaxRequest)
		handle(w, r, d.Worker.For(caller))
	})
}

// bearer refuses a header that it cannot read, lest its sender pass for the local agent.
func bearer(r *http.Request) (string, error) {
	header := r.Header.Get("Authorization")
	scheme, token, _ := strings.Cut(header, " ")
	if token = strings.TrimSpace(token); header != "" && (!strings.EqualFold(scheme, "Bearer") || token == "") {
		return "", fault.New("unauthorized", "the Authorization header holds no bearer token", `write it as "Authorization: Bearer TOKEN"`)
	}
	return token, nil
}

// refuseBrowsers turns away what a web page sent. No page is a client of this API.
func refuseBrowsers(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if site := r.Header.Get("Sec-Fetch-Site"); r.Header.Get("Origin") != "" || site != "" && site != "none" {
			fail(w, fault.New("not_allowed", "the request came from a web page", "call the worker from a program, with no Origin header"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (d Doors) routeHealth(mux *http.ServeMux) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { answer(w, api.Reply{OK: true}) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := d.Worker.Ready(); err != nil {
			fail(w, err)
			return
		}
		answer(w, api.Reply{OK: true})
	})
}

func (d Doors) routeMetrics(mux *http.ServeMux) {
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		d.Worker.WriteMetrics(w)
	})
}

// routeOperations serves every operation by name. The worker, not the door,
// decides which of them a caller has.
func (d Doors) routeOperations(mux *http.ServeMux, who identify) {
	route := func(pattern string, op api.Op) {
		mux.Handle(pattern, d.as(who, func(w http.ResponseWriter, r *http.Request, service api.Service) {
			req, err := readRequest(w, r)
			if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
				err = fault.New("request_too_large", fmt.Sprintf("the request is larger than %d bytes", tooLarge.Limit),
					"send less at a time, or have the owner raise limits.request_kib")
			}
			if err != nil {
				fail(w, err)
				return
			}
			if req.Op = op; op == "" {
				req.Op = api.Op(r.PathValue("op"))
			}
			if id := r.PathValue("id"); id != "" {
				req.JobID = id
			}
			answer(w, service.Call(r.Context(), req))
		}))
	}
	route("POST /v1/{op}", "")
	for _, alias := range aliases() {
		route(alias.method+" "+alias.path, alias.op)
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		fail(w, fault.New("not_found", "nothing is served for that method and path", "POST to /v1/OPERATION; GET /openapi.json lists them"))
	})
}

// alias is a conventional route to an operation.
type alias struct {
	method, path string
	op           api.Op
	id, summary  string
}

func aliases() []alias {
	return []alias{
		{http.MethodPost, "/v1/jobs", api.Login, "run_job", "Run a signed job once, and get its outcome and its session's token"},
		{http.MethodGet, "/v1/jobs/{id}", api.JobState, "get_job", "Read a job's state"},
		{http.MethodDelete, "/v1/jobs/{id}", api.Revoke, "revoke_job", "End a job's session, or keep the job from running"},
		{http.MethodPost, "/v1/jobs/{id}/code", api.Code, "post_job_code", "Give a job's login the code that it waits for"},
		{http.MethodGet, "/v1/logins", api.Logins, "list_logins", "List the logins that may be asked for"},
		{http.MethodGet, "/v1/sessions", api.Sessions, "list_sessions", "List the caller's open sessions"},
	}
}
