package agent

import (
	"context"
	"os"
	"time"

	"keyusher/internal/api"
	"keyusher/internal/cli"
	"keyusher/internal/doctor/findings"
)

// envSession names the session for every verb of one shell.
const envSession = "KEYUSHER_SESSION"

// Main runs a command line whose verb Knows knows, and returns the exit code.
func Main(out *cli.Output, args []string, connect func() (api.Service, error)) int {
	return finish(out, args, runLine(context.Background(), out, args, os.Getenv(envSession), func(c *Command) (api.Service, error) {
		if err := c.loadJob(os.Stdin); err != nil {
			return nil, err
		}
		return connect()
	}))
}

// Relayed is Main inside the worker, for a command line that NeedsNoFile. It
// reads no file and no environment, which would be the worker's.
func Relayed(ctx context.Context, out *cli.Output, args []string, session string, worker api.Service) int {
	return finish(out, args, runLine(ctx, out, args, session, func(*Command) (api.Service, error) { return worker, nil }))
}

// NeedsNoFile reports whether a command line is an agent's, and complete in itself.
func NeedsNoFile(args []string) bool {
	if !Knows(VerbOf(args)) {
		return false
	}
	c, _ := Parse(args)
	return c.SignedJob == ""
}

func finish(out *cli.Output, args []string, err error) int {
	return out.Finish(VerbOf(args), findings.Explain(err))
}

func runLine(ctx context.Context, out *cli.Output, args []string, session string, connect func(*Command) (api.Service, error)) error {
	c, err := Parse(args)
	out.JSON = c.JSON
	if err != nil {
		return err
	}
	if c.Help {
		out.PrintHelp(c.verb.helpText())
		return nil
	}
	worker, err := connect(&c)
	if err != nil {
		return err
	}
	if c.Session == "" && c.Name == "" && c.job == "" && (c.Op != api.Close || !c.All) {
		c.Session = session
	}
	return c.Print(out, c.Run(ctx, worker, func(waited time.Duration) {
		out.Say("keyusher: still waiting after %.0f min", waited.Minutes())
	}))
}

// Print prints a result, and returns its failure.
func (c Command) Print(out *cli.Output, result Result) error {
	if result.Error != nil {
		result.Error = findings.Cite(result.Error)
	}
	if out.JSON {
		out.PrintJSON(result)
	} else if about, document := c.Describe(result); document == "" {
		out.PrintText(about)
	} else {
		_, _ = out.Stderr.Write([]byte(about))
		out.PrintText(document)
	}
	return cli.Failure(result.Reply)
}
