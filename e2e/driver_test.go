package e2e

import (
	"context"
	"errors"
	"strings"
	"testing"

	"keyusher/testpages/rig"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// driver is one of the agent's doors. Each call returns what the agent reads.
type driver interface {
	login(name string) (string, error)
	click(target string) (string, error)
	fill(target, text string) (string, error)
	press(key string) (string, error)
	wait(text string) (string, error)
	view(format string) (string, error)
	close() (string, error)
}

type commandLine struct{ *worker }

func (c commandLine) login(name string) (string, error)        { return c.run("login", name) }
func (c commandLine) click(target string) (string, error)      { return c.run("click", target) }
func (c commandLine) fill(target, text string) (string, error) { return c.run("fill", target, text) }
func (c commandLine) press(key string) (string, error)         { return c.run("press", key) }
func (c commandLine) wait(text string) (string, error)         { return c.run("wait", "--text", text) }
func (c commandLine) close() (string, error)                   { return c.run("close") }

func (c commandLine) view(format string) (string, error) {
	return c.run("view", "--all", "--format", format)
}

// mcpClient talks to `keyusher mcp` over its standard input and output.
type mcpClient struct {
	*worker
	session *mcp.ClientSession
}

type arguments struct {
	Name   string `json:"name,omitempty"`
	Action string `json:"action,omitempty"`
	Target string `json:"target,omitempty"`
	Text   string `json:"text,omitempty"`
	Format string `json:"format,omitempty"`
	All    bool   `json:"all,omitempty"`
}

func connectMCP(t *testing.T, w *worker) driver {
	client := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: w.command(t.Context(), "mcp")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return mcpClient{w, session}
}

func (m mcpClient) call(tool string, args arguments) (string, error) {
	ctx, cancel := context.WithTimeout(m.t.Context(), rig.Patience)
	defer cancel()
	result, err := m.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, content := range result.Content {
		text.WriteString(content.(*mcp.TextContent).Text + "\n")
	}
	m.printed.WriteString(text.String())
	if result.IsError {
		err = errors.New("the tool failed")
	}
	return text.String(), err
}

func (m mcpClient) login(name string) (string, error) { return m.call("login", arguments{Name: name}) }
func (m mcpClient) close() (string, error)            { return m.call("close", arguments{}) }

func (m mcpClient) click(target string) (string, error) {
	return m.call("click", arguments{Target: target})
}

func (m mcpClient) fill(target, text string) (string, error) {
	return m.call("fill", arguments{Target: target, Text: text})
}

func (m mcpClient) press(key string) (string, error) {
	return m.call("act", arguments{Action: "press", Text: key})
}

func (m mcpClient) wait(text string) (string, error) {
	return m.call("wait", arguments{Text: text})
}

func (m mcpClient) view(format string) (string, error) {
	return m.call("view", arguments{Format: format, All: true})
}
