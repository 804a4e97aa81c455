// Command keyusher logs an AI agent in to a site from a sandboxed browser, and
// shows it the site without the secrets. `keyusher help` lists the verbs.
package main

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/client"
	"keyusher/internal/config"
	"keyusher/internal/doctor/findings"
	"keyusher/internal/door/cli"
	"keyusher/internal/door/cli/agent"
	"keyusher/internal/door/ownercli"
	"keyusher/sandbox"
)

// grammar is every verb but the agent's, which package agent reads.
type grammar struct {
	JSON bool `name:"json" help:"Print one JSON object."`

	Setup     setupVerb      `cmd:"" group:"Owner" help:"with sudo: run the worker as a user of its own, out of your agents' reach"`
	Vault     ownercli.Vault `cmd:"" group:"Owner" help:"add, list, edit, import and rotate logins; reveal what agents kept"`
	Serve     serveVerb      `cmd:"" group:"Owner" help:"run the worker by hand"`
	Unlock    unlockVerb     `cmd:"" group:"Owner" help:"give the worker the passphrase, after it has restarted"`
	Try       tryVerb        `cmd:"" group:"Owner" help:"log in once with a password that you type; nothing is stored"`
	Capture   captureVerb    `cmd:"" group:"Owner" help:"save a page, or a login's steps, scrubbed, for replay"`
	Approvals approvalsVerb  `cmd:"" group:"Owner" help:"list the logins and forms that wait for you"`
	Approve   approveVerb    `cmd:"" group:"Owner" help:"let a waiting login or form go ahead"`
	Deny      denyVerb       `cmd:"" group:"Owner" help:"refuse a waiting login or form"`
	Code      codeVerb       `cmd:"" group:"Owner" help:"give a waiting login its emailed or texted code"`
	Holds     holdsVerb      `cmd:"" group:"Owner" help:"list the secrets that are held"`
	Release   releaseVerb    `cmd:"" group:"Owner" help:"let a held secret be tried again"`
	Owner     ownerVerb      `cmd:"" group:"Owner" help:"open the console; list or close every caller's sessions"`
	Audit     auditVerb      `cmd:"" group:"Owner" help:"verify and filter the audit trail"`
	Directory directoryVerb  `cmd:"" group:"Owner" help:"print the key directory by which sites verify signed requests"`

	Keygen   keygenVerb   `cmd:"" group:"Dispatcher" help:"make a key that signs jobs"`
	Dispatch dispatchVerb `cmd:"" group:"Dispatcher" help:"sign a job, and run or print it"`
	Job      jobVerb      `cmd:"" group:"Dispatcher" help:"show a job's state"`
	Revoke   revokeVerb   `cmd:"" group:"Dispatcher" help:"end a job's session, or keep the job from running"`

	Demo       demoVerb       `cmd:"" group:"Anyone" help:"log in to a bundled site with a throwaway vault"`
	Doctor     doctorVerb     `cmd:"" group:"Anyone" help:"test the browser, the sandbox, the vault and the worker"`
	Replay     replayVerb     `cmd:"" group:"Anyone" help:"find the login forms in saved pages"`
	MCP        mcpVerb        `cmd:"" group:"Anyone" name:"mcp" help:"offer the agent's verbs as MCP tools on standard input and output"`
	Guide      guideVerb      `cmd:"" group:"Anyone" help:"print the one page that an agent needs, as a skill file"`
	Completion completionVerb `cmd:"" group:"Anyone" help:"print the completion script for bash, zsh or fish"`
	Version    versionVerb    `cmd:"" group:"Anyone" help:"print the version"`
}

func main() {
	sandbox.Main()
	os.Exit(run(cli.StandardOutput(), os.Args[1:]))
}

func run(out *cli.Output, args []string) int {
	if len(args) > 0 && args[0] == completeVerb {
		out.PrintText(strings.Join(complete(newParser(out).Model.Node, args[1:]), "\n"))
		return cli.ExitOK
	}
	args = plainForm(args)
	verb := agent.VerbOf(args)
	if agent.Knows(verb) {
		return agent.Main(out, args, client.FromEnv)
	}
	out.JSON = slices.Contains(args, "--json")
	parser := newParser(out)
	switch {
	case verb == "" || verb == "help":
		out.PrintHelp(overview(parser.Model.Node))
		return out.Finish("help", nil)
	case child(parser.Model.Node, verb) == nil:
		return out.Finish(printable(verb), agent.Unknown(verb, childNames(parser.Model.Node)))
	}
	return out.Finish(verb, findings.Explain(runVerb(out, parser, args)))
}

// plainForm rewrites `--version`, `help VERB` and agent-browser's `skills get core`.
func plainForm(args []string) []string {
	only := func(verb string) []string {
		return append(slices.DeleteFunc(args, func(arg string) bool { return arg != "--json" }), verb)
	}
	switch verb := agent.VerbOf(args); {
	case verb == "" && slices.ContainsFunc(args, func(arg string) bool { return arg == "--version" || strings.EqualFold(arg, "-v") }):
		return only("version")
	case verb == "skill" || verb == "skills":
		return only("guide")
	case verb == "help" && args[0] == verb && agent.VerbOf(args[1:]) != "":
		return append(args[1:], "--help")
	}
	return args
}

// printable keeps a word that may be a stray secret out of the result line.
func printable(verb string) string {
	if len(verb) > 20 || strings.ContainsFunc(verb, func(r rune) bool { return (r < 'a' || r > 'z') && r != '-' && r != '_' }) {
		return "command"
	}
	return verb
}

func newParser(out *cli.Output) *kong.Kong {
	return kong.Must(&grammar{}, kong.Name("keyusher"), kong.Writers(out, out.Stderr), kong.Exit(func(int) {}),
		kong.Bind(out), kong.BindToProvider(api.FindHome), kong.BindSingletonProvider(interruptible), kong.BindToProvider(newOwner),
		kong.BindToProvider(config.Find))
}

// interruptible ends at the first signal, and leaves a second one to kill the process.
func interruptible() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}

func runVerb(out *cli.Output, parser *kong.Kong, args []string) error {
	var help strings.Builder
	parser.Stdout = &help
	parsed, err := parser.Parse(args)
	switch {
	case help.Len() > 0:
		out.PrintHelp(help.String())
		return nil
	case err != nil:
		return usageError(parser, args, err)
	}
	return parsed.Run()
}

// usageError words the parser's error, less any stray word, which may be a secret.
func usageError(parser *kong.Kong, args []string, err error) error {
	node := reached(parser.Model.Node, args)
	problem, suggestion, _ := strings.Cut(err.Error(), ", did you mean ")
	fix := "write: keyusher " + node.Summary() + "; add --help for the flags"
	if suggestion != "" {
		fix = "did you mean " + suggestion + " " + fix
	}
	if strings.HasPrefix(problem, "unexpected argument") {
		problem = "there is a word that this verb does not take"
		if names := childNames(node); len(names) > 0 {
			problem = "expected one of " + strings.Join(names, ", ")
		}
	}
	return fault.New("usage", problem, fix)
}

// reached returns the deepest command that the words name.
func reached(node *kong.Node, words []string) *kong.Node {
	for _, word := range words {
		node = cmp.Or(child(node, word), node)
	}
	return node
}

func child(node *kong.Node, name string) *kong.Node {
	for _, c := range node.Children {
		if c.Name == name || slices.Contains(c.Aliases, name) {
			return c
		}
	}
	return nil
}

func childNames(node *kong.Node) []string {
	var names []string
	for _, c := range node.Children {
		names = append(names, c.Name)
	}
	return names
}
