package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/client"
	"keyusher/internal/door/cli"
	"keyusher/internal/door/cli/agent"
	"keyusher/internal/store/vault"
	"keyusher/sandbox"
	"keyusher/secret"
	"keyusher/testpages"
)

const passphrase = "a passphrase for tests"

func TestMain(m *testing.M) {
	sandbox.Main()
	testscript.Main(m, map[string]func(){"keyusher": main})
}

// TestScripts runs the command as its users do, against real browsers. Each
// script has the demo site at $SITE, its own files served at $PAGES, and the
// account in $USERNAME, $PASSWORD and right.json.
func TestScripts(t *testing.T) { runScripts(t, "testdata") }

func runScripts(t *testing.T, dir string) {
	testscript.Run(t, testscript.Params{
		Dir: dir, RequireExplicitExec: true, Setup: setUp,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "grab": grab, "newvault": newVault, "ready": ready, "mcpclient": mcpClient,
		},
	})
}

func setUp(env *testscript.Env) error {
	site, err := testpages.StartDemo()
	if err != nil {
		return err
	}
	env.Defer(site.Close)
	pages := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(env.WorkDir, "pages"))))
	env.Defer(pages.Close)
	for name, value := range map[string]string{
		"SITE": site.URL, "PAGES": pages.URL, "USERNAME": site.Username, "PASSWORD": site.Password, "APIKEY": site.APIKey,
		api.EnvHome: filepath.Join(env.WorkDir, "home"), "KEYUSHER_PASSPHRASE_FILE": filepath.Join(env.WorkDir, "passphrase"),
		"KEYUSHER_LISTEN_ALLOW_SAME_USER": "true",
		"KEYUSHER_SANDBOX_POOL":           "1", "KEYUSHER_BROWSER": os.Getenv("KEYUSHER_BROWSER"), "KEYUSHER_ISOLATION": os.Getenv("KEYUSHER_ISOLATION"),
	} {
		env.Setenv(name, value)
	}
	account := func(password string) string {
		text, _ := json.Marshal(map[string]string{"username": site.Username, "password": password})
		return string(text)
	}
	for name, content := range map[string]string{
		"passphrase": passphrase, "right.json": account(site.Password), "wrong.json": account("not-the-password-4"),
		"right.txt": "\ufeff" + site.Username + "\r\n" + site.Password + "\r\n",
	} {
		if err := os.WriteFile(filepath.Join(env.WorkDir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

var resultLine = regexp.MustCompile(`(?:\A|\n)keyusher: \S+ (ok|FAILED \([a-z_]+\)) in \d+\.\d\ds\n\z`)

// exits CODE ARGS... runs keyusher, and checks what holds for every verb: the
// exit code, the result line, one object for --json, and no secret.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("keyusher", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	stdout, stderr := ts.ReadFile("stdout"), ts.ReadFile("stderr")
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d", code)
	}
	if line := resultLine.FindStringSubmatch(stderr); line == nil || (line[1] == "ok") != (code == 0) {
		ts.Fatalf("standard error does not end with the right result line")
	}
	if args[len(args)-1] == "--json" {
		var reply api.Reply
		ts.Check(json.Unmarshal([]byte(stdout), &reply))
		if reply.OK != (code == 0) || !reply.OK && (reply.Error == nil || reply.Error.Fix == "") {
			ts.Fatalf("the object does not agree with the exit code, or has no fix")
		}
	}
	for _, secret := range []string{ts.Getenv("PASSWORD"), ts.Getenv("USERNAME"), ts.Getenv("APIKEY"), passphrase} {
		if strings.Contains(stdout+stderr, secret) {
			ts.Fatalf("a secret was printed")
		}
	}
}

// grab VARIABLE PATTERN [FILE] sets the variable to the pattern's group in standard output.
func grab(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile(append(args, "stdout")[2]))
	if found == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], found[1])
}

// newvault makes a vault that opens quickly, with the entry "shop".
func newVault(ts *testscript.TestScript, _ bool, _ []string) {
	entries, err := vault.OpenOrCreate(ts.Getenv(api.EnvHome), secret.New(passphrase), 10)
	ts.Check(err)
	entry := vault.Entry{Name: "shop", URL: ts.Getenv("SITE"), Approval: vault.Approved,
		Values: backend.Values{Username: secret.New(ts.Getenv("USERNAME")), Password: secret.New(ts.Getenv("PASSWORD"))}}
	entry.Origins, err = parseOrigins([]string{ts.Getenv("PAGES")})
	ts.Check(err)
	ts.Check(entries.Update(func(tx *vault.Tx) error { return tx.Add(entry) }))
}

// ready waits until the worker answers.
func ready(ts *testscript.TestScript, _ bool, _ []string) {
	worker := client.Socket{Path: filepath.Join(ts.Getenv(api.EnvHome), "worker.sock")}
	for deadline := time.Now().Add(time.Minute); !worker.Call(context.Background(), api.Request{Op: api.Sessions}).OK; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("the worker did not start")
		}
	}
}

// mcpclient ARGS... runs the official TypeScript client, which npm installs the first time.
func mcpClient(ts *testscript.TestScript, _ bool, args []string) {
	dir, err := filepath.Abs("testdata/mcp-client")
	ts.Check(err)
	if _, err := os.Stat(filepath.Join(dir, "node_modules", ".package-lock.json")); err != nil {
		if output, err := exec.Command("npm", "ci", "--ignore-scripts", "--prefix", dir).CombinedOutput(); err != nil {
			ts.Fatalf("this test needs Node.js and npm (Debian: apt-get install nodejs npm): %v\n%s", err, output)
		}
	}
	ts.Check(ts.Exec("node", append([]string{filepath.Join(dir, "visit.js")}, args...)...))
}

func TestNoVerbIsHiddenByAnAgentsSpelling(t *testing.T) {
	for _, name := range append(childNames(newParser(quietOutput()).Model.Node), "help", completeVerb) {
		if agent.Knows(name) {
			t.Errorf("%s is also one of the agent's verbs", name)
		}
	}
}

func TestEveryVerbIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range append(childNames(newParser(quietOutput()).Model.Node), agent.VerbNames()...) {
		if !regexp.MustCompile(fmt.Sprintf("`%s\\b", name)).Match(manual) {
			t.Errorf("docs/commands.md does not have `%s`", name)
		}
	}
}

func quietOutput() *cli.Output { return cli.NewOutput(io.Discard, io.Discard) }
