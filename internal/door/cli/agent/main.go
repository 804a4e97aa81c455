package agent

import (
	"cmp"
	"context"
	"os"
	"time"

	"keyusher/internal/api"
	"keyusher/internal/doctor/findings"
	"keyusher/internal/door/cli"
)

// envSession names the session for every verb of one shell.
const envSession = "KEYUSHER_SESSION"

// Main runs a command line whose verb Knows knows, and returns the exit code.
func Main(out *cli.Output, args []string, connect func() (api.Service, error)) int {
	return out.Finish(VerbOf(args), findings.Explain(runLine(out, args, connect)))
}

func runLine(out *cli.Output, args []string, connect func() (api.Service, error)) error {
	c, err := Parse(args)
	out.JSON = c.JSON
	if err != nil {
		return err
	}
	if c.Help {
		out.PrintHelp(c.verb.helpText())
		return nil
	}
	c.writesFiles = true
	if err := cmp.Or(c.loadJob(os.Stdin), c.loadSteps(os.Stdin)); err != nil {
		return err
	}
	worker, err := connect()
	if err != nil {
		return err
	}
	if c.Session == "" && c.Name == "" && c.job == "" && (c.Op != api.Close || !c.All) {
		c.Session = os.Getenv(envSession)
	}
	stop := Every(time.Minute, func(waited time.Duration) { out.Say("keyusher: still waiting after %.0f min", waited.Minutes()) })
	result := c.Run(context.Background(), worker)
	stop()
	return c.Print(out, result)
}

// Print prints a result, and returns its failure.
func (c Command) Print(out *cli.Output, result Result) error {
	c.savePicture(&result)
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
