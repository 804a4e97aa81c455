package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"keyusher/internal/api"
	"keyusher/internal/job"
)

type consoleVerb struct{}

func (consoleVerb) Run(o owner) error {
	reply := callAsOwner(o.home, o.cfg, api.Request{Op: api.Console})
	if !reply.OK || o.out.JSON {
		return o.out.PrintReply(api.Console, reply)
	}
	o.out.PrintText(reply.URL)
	return nil
}

// codeVerb reads the code from standard input, since any process can read arguments.
type codeVerb struct {
	whichSession `embed:""`
	Job          string `placeholder:"ID" help:"The job, in place of its session."`
	signer       `embed:""`
}

func (codeVerb) Help() string {
	return "It prompts for the code, or reads it from a pipe. With --key it calls as the job's dispatcher."
}

func (v codeVerb) Run(o owner) error {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		_, _ = fmt.Fprint(o.out.Stderr, "Code: ")
	}
	req := v.request(api.Code)
	req.JobID = v.Job
	req.Code, _ = bufio.NewReader(io.LimitReader(os.Stdin, 1<<10)).ReadString('\n') // the worker refuses an empty one
	if v.Key == "" {
		return o.print(req)
	}
	key, err := job.ReadKey(v.Key)
	if err != nil {
		return err
	}
	return o.out.PrintReply(req.Op, v.call(context.Background(), key, req))
}
