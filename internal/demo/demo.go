// Package demo shows a whole login in one command: the bundled site, a
// throwaway vault and worker, and what an agent is shown.
package demo

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"strings"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/client"
	"keyusher/internal/config"
	"keyusher/internal/door/cli"
	"keyusher/internal/door/cli/agent"
	"keyusher/internal/serve"
	"keyusher/internal/store/vault"
	"keyusher/secret"
	"keyusher/testpages"
)

// workFactor is low because the passphrase is random and is never stored.
const workFactor = 10

// Run plays an agent's visit to the demo site, and removes all that it made.
func Run(ctx context.Context, out *cli.Output, browsers config.Sandbox) error {
	site, err := testpages.StartDemo()
	if err != nil {
		return err
	}
	defer site.Close()
	dir, err := os.MkdirTemp("", "keyusher-demo")
	if err != nil {
		return fault.New("cannot_write", fmt.Sprintf("the demo has no room for its vault: %v", err), "set TMPDIR to a folder that you can write to")
	}
	defer func() { _ = os.RemoveAll(dir) }()
	passphrase := secret.New(rand.Text())
	if err := newVault(dir, passphrase, site); err != nil {
		return err
	}

	// The variable would move the demo's socket onto a real worker's.
	if err := os.Unsetenv(api.EnvSocket); err != nil {
		return err
	}
	cfg := config.Default()
	cfg.Sandbox.Browser, cfg.Sandbox.Isolation, cfg.Sandbox.Pool = browsers.Browser, browsers.Isolation, 1
	cfg.Listen.AllowSameUser = true // the secrets are made up
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var visitErr error
	serveErr := serve.Run(ctx, serve.Options{
		Home: api.Home(dir), Config: cfg, Log: io.Discard,
		Passphrase: func() (secret.Value, error) { return passphrase, nil },
		Ready: func(at serve.Addresses) {
			defer stop()
			visitErr = visit(ctx, out, client.Socket{Path: at.Socket}, site)
		},
	})
	return cmp.Or(serveErr, visitErr)
}

func newVault(dir string, passphrase secret.Value, site *testpages.Demo) error {
	entries, err := vault.OpenOrCreate(dir, passphrase, workFactor)
	if err != nil {
		return err
	}
	return entries.Update(func(tx *vault.Tx) error {
		return tx.Add(vault.Entry{Name: "shop", URL: site.URL, Approval: vault.Approved,
			Values: backend.Values{Username: secret.New(site.Username), Password: secret.New(site.Password)}})
	})
}

func visit(ctx context.Context, out *cli.Output, worker api.Service, site *testpages.Demo) error {
	var shown strings.Builder
	var replies []api.Reply
	fmt.Fprintf(&shown, "A demo shop runs at %s, and a throwaway vault holds its password.\nThis is all that an agent is shown:\n", site.URL)
	for _, line := range []string{"login shop", "click Settings", "close"} {
		command, err := agent.Parse(strings.Fields(line))
		if err != nil {
			return err
		}
		reply := worker.Call(ctx, command.Request)
		if err := cli.Failure(reply); err != nil {
			return err
		}
		replies = append(replies, reply)
		fmt.Fprintf(&shown, "\n$ keyusher %s\n%s", line, cli.Describe(command.Op, reply))
	}
	for _, secret := range []string{site.Username, site.Password, site.APIKey} {
		if strings.Contains(shown.String(), secret) {
			return fault.New("internal", "a secret of the demo reached the view", "do not use this build with real secrets; report this as a bug")
		}
	}
	shown.WriteString("\nThe site printed the username, the password and an API key. The agent got labels.\nNext, with a site of your own: keyusher try URL")
	out.Print(struct {
		Steps []api.Reply `json:"steps"`
	}{replies}, shown.String())
	return nil
}
