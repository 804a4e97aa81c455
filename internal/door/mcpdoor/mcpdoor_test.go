package mcpdoor

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"keyusher/internal/api"
)

// recorder is a worker that notes each request and shows its name as the view.
type recorder struct {
	name     string
	mu       sync.Mutex
	requests []string
}

func (r *recorder) Call(_ context.Context, req api.Request) api.Reply {
	r.mu.Lock()
	defer r.mu.Unlock()
	line, _ := json.Marshal(req)
	r.requests = append(r.requests, string(line))
	return api.Reply{OK: true, View: r.name}
}

func (r *recorder) take() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := strings.Join(r.requests, " ")
	r.requests = nil
	return all
}

func connect(t *testing.T, worker api.Service) *mcp.ClientSession {
	t.Helper()
	server := httptest.NewServer(Handler(func(*http.Request) api.Service { return worker }))
	t.Cleanup(server.Close)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: server.URL}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func TestArgumentsAreForgiving(t *testing.T) {
	worker := &recorder{}
	session := connect(t, worker)
	for _, test := range [][3]string{
		{"logins", `null`, `{"op":"logins"}`},
		{"login", `{"name":"shop","session":"","job":null}`, `{"op":"login","name":"shop"}`},
		{"login", `{"job":"/etc/hostname"}`, `{"op":"login","job":"/etc/hostname"}`},
		{"view", `{"page":"2","controls":"true","all":false}`, `{"op":"view","page":2,"controls":true}`},
		{"view", `{"all":true}`, `{"op":"view","all":true,"page":1}`},
		{"view", `{"all":true,"page":3}`, `{"op":"view","all":true,"page":3}`},
		{"click", `"{\"ref\":\"e7\"}"`, `{"op":"click","target":"e7"}`},
		{"click", `{"target":"e7","dialog":"accept"}`, `{"op":"click","target":"e7","dialog":"accept"}`},
		{"fill", `{"target":"e7","text":"--json"}`, `{"op":"fill","target":"e7","text":"--json"}`},
		{"fill", `{"target":"e7","text":12.50}`, `{"op":"fill","target":"e7","text":"12.50"}`},
		{"fill", `{"target":"e7","text":""}`, `{"op":"fill","target":"e7"}`},
		{"act", `{"action":"select","target":"e7","values":"Red","text":""}`, `{"op":"select","target":"e7","values":["Red"]}`},
		{"act", `{"action":"switch_tab","tab":0}`, `{"op":"tab","tab":0}`},
		{"wait", `{}`, `{"op":"wait","timeout_ms":50000}`},
		{"browser_click", `{"target":"e7","button":"right"}`, `{"op":"click","target":"e7","button":"right"}`},
		{"browser_click", `{"element":"Save button","target":"e7","doubleClick":true}`, `{"op":"double_click","target":"e7"}`},
		{"browser_type", `{"element":"Search","ref":"e7","text":"a","submit":true}`, `{"op":"fill","target":"e7","text":"a","submit":true}`},
		{"browser_tabs", `{"action":"close","index":1}`, `{"op":"close_tab","tab":1}`},
		{"browser_wait_for", `{"textGone":"Saving"}`, `{"op":"wait","text":"Saving","gone":true}`},
		{"browser_fill_form", `{"fields":[{"target":"e1","type":"textbox","value":"a"},{"target":"e2","type":"checkbox","value":false}]}`,
			`{"op":"fill","target":"e1","text":"a","no_view":true} {"op":"uncheck","target":"e2"}`},
		{"browser_evaluate", `{"function":"() => 1"}`, `error (refused)`},
		{"fill", `{"target":"e7","text":null}`, `error (usage): the text is missing`},
		{"click", `{"targte":"e7"}`, `did you mean --target`},
		{"act", `{}`, `error (usage)`},
		{"view", `[1]`, `not a JSON object`},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: test[0], Arguments: json.RawMessage(test[1])})
		if err != nil {
			t.Fatalf("%s %s: %v", test[0], test[1], err)
		}
		got := worker.take()
		if result.IsError && got == "" && strings.Contains(result.Content[0].(*mcp.TextContent).Text, test[2]) {
			continue
		}
		if got != test[2] {
			t.Errorf("%s %s\n got %s %v\nwant %s", test[0], test[1], got, result.Content, test[2])
		}
	}
}

// slow is a worker that answers after 35 seconds.
type slow struct{}

func (slow) Call(context.Context, api.Request) api.Reply {
	<-time.After(35 * time.Second)
	return api.Reply{OK: true}
}

func TestProgressComesEveryTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, heard := time.Now(), make(chan time.Duration, 10)
		client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
			ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { heard <- time.Since(start) },
		})
		near, far := mcp.NewInMemoryTransports()
		go func() { _ = newServer(slow{}).Run(t.Context(), far) }()
		session, err := client.Connect(t.Context(), near, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = session.Close() }()
		params := &mcp.CallToolParams{Name: "login", Arguments: json.RawMessage(`{"name":"shop"}`)}
		params.SetProgressToken("p")
		if _, err := session.CallTool(t.Context(), params); err != nil || len(heard) != 3 || <-heard != 10*time.Second {
			t.Errorf("%d more reports, %v", len(heard), err)
		}
	})
}

func TestTheToolListIsSmall(t *testing.T) {
	list, err := connect(t, &recorder{}).ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if listing, _ := json.Marshal(list.Tools); len(list.Tools) == 0 || len(list.Tools) > 10 || len(listing) > 5000 {
		t.Errorf("%d tools in %d bytes", len(list.Tools), len(listing))
	}
}

func TestEachRequestIsItsOwnCallers(t *testing.T) {
	workers := map[string]api.Service{"a": &recorder{name: "page of a"}, "b": &recorder{name: "page of b"}}
	server := httptest.NewServer(Handler(func(r *http.Request) api.Service { return workers[r.Header.Get("Caller")] }))
	defer server.Close()
	for _, test := range []struct{ caller, origin, host, want string }{
		{caller: "a", want: "page of a"},
		{caller: "b", want: "page of b"},
		{caller: "nobody"},
		{caller: "a", origin: "https://elsewhere.example"},
		{caller: "a", host: "rebound.example"},
	} {
		post, _ := http.NewRequest(http.MethodPost, server.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"view"}}`))
		post.Header = http.Header{"Caller": {test.caller}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {"same"}}
		if post.Host = test.host; test.origin != "" {
			post.Header.Set("Origin", test.origin)
		}
		response, err := server.Client().Do(post)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if refused := response.StatusCode >= 400; refused != (test.want == "") || !strings.Contains(string(body), test.want) {
			t.Errorf("%+v: %s %s", test, response.Status, body)
		}
	}
}
