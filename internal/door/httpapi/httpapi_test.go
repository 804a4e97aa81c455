package httpapi

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/store/vault"
	"keyusher/secret"
)

// mirror is a worker that answers with who called and what they asked.
type mirror struct{ caller api.Caller }

func (mirror) For(caller api.Caller) api.Service { return mirror{caller} }
func (mirror) Ready() error                      { return fault.New("draining", "", "") }
func (mirror) WriteMetrics(io.Writer)            {}

func (mirror) Authenticate(token string) (api.Caller, error) {
	if token != "good" {
		return api.Caller{}, fault.New("unauthorized", "", "")
	}
	return api.Caller{Role: api.Agent, Name: "billing"}, nil
}

func (m mirror) Call(_ context.Context, req api.Request) api.Reply {
	return api.Reply{OK: true, View: m.caller.String() + " " + string(req.Op) + " " + req.Target + req.SignedJob + req.JobID}
}

func TestDoors(t *testing.T) {
	doors, locked := Doors{Worker: mirror{}, MaxRequest: 200}, vault.Locked(t.TempDir())
	socket, tcp, owner := doors.Socket(), doors.TCP([]string{"worker.test"}), doors.Owner(Keeper{Vault: locked, Token: secret.New("owners")})
	const good = "Authorization: Bearer good"
	const tool = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"view","arguments":{}}}`
	for _, c := range []struct {
		door                  http.Handler
		request, header, body string
		status                int
		want                  string
	}{
		{socket, "POST /v1/click", "", `{"target":"e7","op":"release"}`, 200, "agent:local click e7"},
		{socket, "POST /v1/view", good, "", 200, "agent:billing view"},
		{socket, "POST /v1/view", "Authorization: Bearer owners", "", 401, "unauthorized"},
		{socket, "POST /v1/view", "Authorization: good", "", 401, "unauthorized"},
		{socket, "POST /v1/jobs", "", "eyJ.a.b\n", 200, "login eyJ.a.b"},
		{socket, "DELETE /v1/jobs/j1", "", "", 200, "revoke j1"},
		{socket, "POST /v1/click", "", `{"ref":"e7"}`, 400, `did you mean \"target\"?`},
		{socket, "POST /v1/fill", "", `{"text":hunter2}`, 400, "at byte 9"},
		{socket, "POST /v1/fill", "", `{"page":"hunter2"}`, 400, "type int"},
		{socket, "POST /v1/fill", "", `{}{}`, 400, "one object"},
		{socket, "POST /v1/fill", "", `{"text":"` + strings.Repeat("x", 200) + `"}`, 413, "request_too_large"},
		{socket, "GET /v1/click", "", "", 404, "POST to"},
		{tcp, "POST /v1/view", "", "", 401, "no token"},
		{tcp, "POST /v1/view", good, "", 200, "agent:billing"},
		{tcp, "POST http://worker.test:1/v1/view", good, "", 200, "agent:billing"},
		{tcp, "POST http://rebound.test/v1/view", good, "", 403, "host name"},
		{tcp, "POST https://any.test/v1/view", good, "", 200, "agent:billing"},
		{tcp, "POST /v1/view", "Origin: http://localhost", "", 403, "web page"},
		{tcp, "POST /mcp", "", tool, 401, "no token"},
		{tcp, "POST /mcp", good, tool, 200, "agent:billing view"},
		{tcp, "GET /metrics", good, "", 404, "not_found"},
		{tcp, "GET /healthz", "", "", 200, "true"},
		{tcp, "GET /readyz", "", "", 503, "draining"},
		{owner, "POST /v1/holds", "Authorization: Bearer owners", "", 200, "owner holds"},
		{owner, "POST /v1/holds", good, "", 401, "owner's token"},
		{owner, "POST /v1/holds", "", "", 401, "owner's token"},
		{doors.Owner(Keeper{Vault: locked}), "POST /v1/holds", "", "", 401, "owner's token"},
		{owner, "GET /vault", "", "", 401, "owner's token"},
		{owner, "PUT /vault", "", "", 401, "owner's token"},
		{owner, "GET /audit", good, "", 401, "owner's token"},
		{owner, "POST /vault/forget", "", "{}", 401, "owner's token"},
		{owner, "POST /vault/passphrase", "Authorization: Bearer owners", `{"new":"bmV3"}`, 422, "no_vault"},
		{socket, "GET /vault", "Authorization: Bearer owners", "", 404, "not_found"},
		{doors.Monitor(), "POST /v1/view", good, "", 404, ""},
	} {
		method, target, _ := strings.Cut(c.request, " ")
		if target[0] == '/' {
			target = "http://127.0.0.1" + target
		}
		request, response := httptest.NewRequest(method, target, strings.NewReader(c.body)), httptest.NewRecorder()
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		if name, value, found := strings.Cut(c.header, ": "); found {
			request.Header.Set(name, value)
		}
		c.door.ServeHTTP(response, request)
		if body := response.Body.String(); response.Code != c.status || !strings.Contains(body, c.want) || strings.Contains(body, "hunter2") {
			t.Errorf("%s, %q, %.30q: %d %s", c.request, c.header, c.body, response.Code, body)
		}
	}
}

func TestTheDocumentDescribesEveryOperation(t *testing.T) {
	response := httptest.NewRecorder()
	Doors{Worker: mirror{}}.Socket().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))
	if body := response.Body.Bytes(); !json.Valid(body) || !strings.Contains(string(body), `"Reply"`) {
		t.Fatalf("%s", body)
	}
	doc := describeAPI()
	for _, op := range append(api.AgentOps(), api.DispatcherOps()...) {
		operation := doc.Paths[op.Path()].Post
		if operation.Summary == "" {
			t.Errorf("%s has no summary", op)
		}
		if operation.RequestBody == nil {
			continue
		}
		for name, schema := range operation.RequestBody.Content["application/json"].Schema.Properties {
			if schema == nil {
				t.Errorf("%s reads %s, which no Request has", op, name)
			}
		}
	}
}
