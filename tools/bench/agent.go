package main

import (
	"context"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"keyusher/internal/api"
	"keyusher/testpages/rig"
)

// side is a column of the table: one of keyusher's doors, or a peer.
type side struct {
	name string
	peer bool
	// lacks lists the operations that it has no way to do.
	lacks []api.Op
	// most bounds a crowd of its agents, unless it is zero.
	most    int
	connect func(rig.T) tool
}

// tool has one session at a time. Requests are in keyusher's vocabulary, and
// each call returns the view after it, since an agent needs that to go on.
type tool interface {
	// prepare stores the site's account, which is not timed.
	prepare(site)
	login(site) string
	do(api.Request) string
	close()
	// process is the one whose descendants hold the session.
	process() int
}

// agent drives a tool by the views that it returns.
type agent struct {
	tool
	t    rig.T
	view string
	open bool
}

func (s side) agent(t rig.T) *agent {
	a := &agent{tool: s.connect(t), t: t}
	t.Cleanup(func() { _ = rig.Try(a.leave) })
	return a
}

// enter logs in with a new browser, and returns once the page behind the login shows.
func (a *agent) enter(s site) {
	a.open = true
	if a.view = a.login(s); !strings.Contains(a.view, s.Inside) {
		a.act(api.Request{Op: api.Wait, Text: s.Inside})
	}
	a.sees(s.Inside)
}

func (a *agent) leave() {
	if a.open {
		a.open = false
		a.close()
	}
}

// aim turns a request's target from a name into the ref that the last view gave it.
func (a *agent) aim(req api.Request) api.Request {
	for _, name := range []*string{&req.Target, &req.To} {
		if *name != "" {
			*name = rig.Extract(a.t, `(?:link|button|box) "`+regexp.QuoteMeta(*name)+`[ *]*"[^\n]*?ref=(\w+)`, a.view)
		}
	}
	req.Steps = slices.Clone(req.Steps)
	for i, step := range req.Steps {
		req.Steps[i] = a.aim(step)
	}
	return req
}

func (a *agent) act(req api.Request) { a.view = a.do(a.aim(req)) }

func (a *agent) sees(text string) {
	if !strings.Contains(a.view, text) {
		a.t.Fatalf("%q is not in the view:\n%s", text, a.view)
	}
}

// lasting outlives the T's context, so that a session can be closed as it ends.
func lasting(t rig.T) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(t.Context()), rig.Patience)
}

// mcpServer is a program that serves MCP on its standard input and output.
type mcpServer struct {
	t       rig.T
	cmd     *exec.Cmd
	session *mcp.ClientSession
}

// toolArguments has what the two MCP servers' tools take.
type toolArguments struct {
	api.Request
	Commands    []string `json:"commands,omitempty"`
	Action      string   `json:"action,omitempty"`
	Index       *int     `json:"index,omitempty"`
	Key         string   `json:"key,omitempty"`
	Paths       []string `json:"paths,omitempty"`
	DoubleClick bool     `json:"doubleClick,omitempty"`
	Slowly      bool     `json:"slowly,omitempty"`
}

func connectMCP(t rig.T, cmd *exec.Cmd) mcpServer {
	client := mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	rig.Check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return mcpServer{t, cmd, session}
}

func (m mcpServer) call(name string, arguments toolArguments) string {
	ctx, cancel := lasting(m.t)
	defer cancel()
	arguments.Op = ""
	result, err := m.session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	rig.Check(m.t, err)
	var text strings.Builder
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text.WriteString(part.Text + "\n")
		}
	}
	if result.IsError {
		m.t.Fatalf("%s: %s", name, &text)
	}
	return text.String()
}

// words spells an action as both command lines do.
func words(req api.Request) []string {
	args := map[api.Op][]string{
		api.DoubleClick: {"dblclick"}, api.NewTab: {"tab", "new"}, api.CloseTab: {"tab", "close"},
		api.SwitchTab: {"tab", "t1"}, api.Tabs: {"tab"}, api.Wait: {"wait", "--text"},
	}[req.Op]
	if args == nil {
		args = []string{string(req.Op)}
	}
	for _, ref := range []string{req.Target, req.To} {
		if ref != "" {
			args = append(args, "@"+ref)
		}
	}
	for _, word := range append([]string{req.URL, req.Old, req.Text}, req.Values...) {
		if word != "" {
			args = append(args, word)
		}
	}
	for _, step := range req.Steps {
		args = append(args, shellquote.Join(words(step)...))
	}
	return args
}
