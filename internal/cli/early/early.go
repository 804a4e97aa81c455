// Package early runs the agent's verbs while the program is still being
// initialised, and exits. Only the main package imports it.
//
// Go initialises packages in the order of their import paths, each as soon as
// its imports are ready. This package imports neither net nor regexp, which sort
// after it, so it runs before them and before all that waits for them: the
// HTTP, MCP, NATS, metrics and Vault libraries. Test script startup.txtar
// guards that. If the order ever changed, the verbs would only start later.
package early

import (
	"os"

	"keyusher/internal/api"
	"keyusher/internal/cli"
	"keyusher/internal/cli/agent"
	"keyusher/internal/client"
)

func init() {
	if len(os.Args) < 2 || os.Getenv(api.EnvURL) != "" || !agent.Knows(agent.VerbOf(os.Args[1:])) {
		return
	}
	os.Exit(agent.Main(cli.StandardOutput(), os.Args[1:], func() (api.Service, error) { return client.Agent() }))
}
