package main

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"keyusher/internal/api"
	"keyusher/testpages/rig"
)

const (
	agentBrowserVersion = "0.41.2"
	playwrightVersion   = "0.0.88"
)

// browserPath is the browser of every side.
func browserPath(t rig.T) string {
	path, err := exec.LookPath(cmp.Or(os.Getenv("KEYUSHER_BROWSER"), "chromium-headless-shell"))
	if err != nil {
		t.Fatalf("%v. Run `apt-get install chromium-headless-shell`, or set KEYUSHER_BROWSER", err)
	}
	return path
}

// installPeers returns the peers with their default settings. As root they run
// Chrome with no sandbox, since they cannot start it otherwise.
func installPeers(t rig.T) []side {
	cache, err := os.UserCacheDir()
	rig.Check(t, err)
	dir := filepath.Join(cache, "keyusher-bench", agentBrowserVersion+"_"+playwrightVersion)
	native := filepath.Join(dir, "node_modules/agent-browser/bin/agent-browser-linux-"+strings.Replace(runtime.GOARCH, "amd64", "x64", 1))
	if _, err := os.Stat(native); err != nil {
		rig.Output(t, exec.CommandContext(t.Context(), "npm", "install", "--ignore-scripts", "--prefix", dir,
			"agent-browser@"+agentBrowserVersion, "@playwright/mcp@"+playwrightVersion))
	}
	rig.Check(t, os.Chmod(native, 0o755))
	browser, asRoot := browserPath(t), os.Geteuid() == 0
	environment := func(home string) []string {
		return append(os.Environ(), "HOME="+home, "TMPDIR="+home, "DO_NOT_TRACK=1")
	}

	return []side{{
		name: "agent-browser " + agentBrowserVersion, peer: true,
		lacks: []api.Op{api.Replace, api.Confirm, api.Keep},
		connect: func(t rig.T) tool {
			home := t.TempDir()
			env := append(environment(home), "AGENT_BROWSER_SOCKET_DIR="+home, "AGENT_BROWSER_EXECUTABLE_PATH="+browser, "AGENT_BROWSER_IDLE_TIMEOUT_MS=600000")
			if asRoot {
				env = append(env, "AGENT_BROWSER_ARGS=--no-sandbox")
			}
			return &agentBrowser{t: t, program: native, home: home, env: env}
		},
	}, {
		name: "Playwright MCP " + playwrightVersion, peer: true,
		lacks: []api.Op{api.Focus, api.Scroll, api.Forward, api.Reload, api.Replace, api.Drag, api.Screenshot, api.Batch, api.Confirm, api.Keep},
		most:  1, // a Node.js for each of 8 or 32 agents would take minutes
		connect: func(t rig.T) tool {
			cmd := exec.Command("node", filepath.Join(dir, "node_modules/@playwright/mcp/cli.js"),
				"--headless", "--isolated", "--executable-path", browser, "--allow-unrestricted-file-access")
			if asRoot {
				cmd.Args = append(cmd.Args, "--no-sandbox")
			}
			cmd.Dir = t.TempDir()
			cmd.Env = environment(cmd.Dir)
			return playwright{connectMCP(t, cmd)}
		},
	}}
}

type agentBrowser struct {
	t                      rig.T
	program, home, session string
	env                    []string
}

func (a *agentBrowser) run(input string, args ...string) string {
	ctx, cancel := lasting(a.t)
	defer cancel()
	cmd := exec.CommandContext(ctx, a.program, append([]string{"--session", a.session}, args...)...)
	cmd.Env, cmd.Stdin = a.env, strings.NewReader(input)
	return rig.Output(a.t, cmd)
}

func (a *agentBrowser) prepare(s site) {
	a.session = "store"
	a.run(s.Account.Password, "auth", "save", s.name, "--url", s.URL, "--username", s.Account.Username, "--password-stdin")
	a.close()
}

// login uses the peer's own vault for a page with one form. For anything else
// it gets the selectors that an agent would have to find in a view.
func (a *agentBrowser) login(s site) string {
	a.session = rand.Text()[:8]
	if len(s.steps) == 1 && s.steps[0].button == "" {
		a.run("", "auth", "login", s.name)
		return a.snapshot()
	}
	a.run("", "open", s.URL)
	for i, step := range s.steps {
		if i > 0 {
			a.run("", "wait", step.fields[0].selector)
		}
		for _, f := range step.fields {
			a.run("", "fill", f.selector, f.value(a.t, s.Account))
		}
		if step.button != "" {
			a.run("", "click", step.button)
		} else {
			a.run("", "press", "Enter")
		}
	}
	return a.snapshot()
}

func (a *agentBrowser) do(req api.Request) string {
	if req.Op != api.View {
		if done := a.run("", words(req)...); req.Op == api.Screenshot {
			return done
		}
	}
	return a.snapshot()
}

// snapshot asks again if a navigation got in the way, as an agent would.
func (a *agentBrowser) snapshot() (view string) {
	if rig.Try(func() { view = a.run("", "snapshot") }) != nil {
		return a.run("", "snapshot")
	}
	return view
}

func (a *agentBrowser) close() { a.run("", "close") }

func (a *agentBrowser) process() int {
	text, err := os.ReadFile(filepath.Join(a.home, a.session+".pid"))
	rig.Check(a.t, err)
	id, err := strconv.Atoi(strings.TrimSpace(string(text)))
	rig.Check(a.t, err)
	return id
}

type playwright struct{ mcpServer }

func (p playwright) prepare(site) {}
func (p playwright) close()       { p.call("browser_close", toolArguments{}) }
func (p playwright) process() int { return p.cmd.Process.Pid }

func (p playwright) login(s site) string {
	p.send(api.Request{Op: api.Open, URL: s.URL})
	for _, step := range s.steps {
		for i, f := range step.fields {
			fill := api.Request{Op: api.Fill, Target: f.selector, Text: f.value(p.t, s.Account), Submit: step.button == "" && i == len(step.fields)-1}
			// It does not wait for a field that a script has yet to draw.
			rig.Eventually(p.t, f.selector+" is there", func() bool { return rig.Try(func() { p.send(fill) }) == nil })
		}
		if step.button != "" {
			p.send(api.Request{Op: api.Click, Target: step.button})
		}
	}
	return p.do(api.Request{Op: api.View})
}

// do asks for the view by itself, since an action only names a file that holds it.
func (p playwright) do(req api.Request) string {
	if req.Op != api.View {
		p.send(req)
	}
	return p.call("browser_snapshot", toolArguments{})
}

func (p playwright) send(req api.Request) {
	arguments, name := toolArguments{Request: req}, string(req.Op)
	switch req.Op {
	case api.Open:
		name = "navigate"
	case api.Back:
		name = "navigate_back"
	case api.DoubleClick, api.Check, api.Uncheck:
		name, arguments.DoubleClick = "click", req.Op == api.DoubleClick
	case api.Fill, api.Type:
		name, arguments.Slowly = "type", req.Op == api.Type
	case api.Select:
		name = "select_option"
	case api.Press:
		name, arguments = "press_key", toolArguments{Key: req.Text}
	case api.Wait:
		name = "wait_for"
	case api.Upload:
		p.send(api.Request{Op: api.Click, Target: req.Target})
		name, arguments = "file_upload", toolArguments{Paths: req.Values}
	case api.Tabs, api.NewTab, api.SwitchTab, api.CloseTab:
		action := map[api.Op]string{api.Tabs: "list", api.NewTab: "new", api.SwitchTab: "select", api.CloseTab: "close"}[req.Op]
		name, arguments = "tabs", toolArguments{Request: api.Request{URL: req.URL}, Action: action, Index: req.Tab}
	}
	p.call(fmt.Sprint("browser_", name), arguments)
}
