package agent

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/door/cli"
)

// longestCall is the most that one call to the worker is asked to wait.
const longestCall = time.Minute

// question is what a verb asks in place of the view.
type question string

const (
	askURL     question = "url"
	askTitle   question = "title"
	askVisible question = "visible"
	askEnabled question = "enabled"
	askChecked question = "checked"
)

// Result is the worker's reply, and the answer if the verb asked one thing.
type Result struct {
	api.Reply
	Answer string `json:"answer,omitempty"`
	// File is where the command line has put the reply's picture.
	File string `json:"file,omitempty"`
}

// Run carries the command out.
func (c Command) Run(ctx context.Context, worker api.Service) Result {
	if c.Op == api.Batch {
		return c.runBatch(ctx, worker)
	}
	if c.pause > 0 {
		select {
		case <-time.After(c.pause):
		case <-ctx.Done():
			return Result{Reply: api.Failure(ctx.Err())}
		}
	}
	reply := c.follow(ctx, worker)
	reply.Notes = append(reply.Notes, c.notes...)
	return c.answer(reply)
}

// Bounded returns the command for a client that gives up on a long call and
// cuts a long result: a wait for a login or a person ends, and even the whole page comes in parts.
func (c Command) Bounded(wait time.Duration) Command {
	if c.Op == api.Wait && c.TimeoutMS == 0 && !c.hasCondition() {
		c.TimeoutMS = int(wait.Milliseconds())
	}
	if c.All && c.Op != api.Close {
		c.Page = max(c.Page, 1)
	}
	c.steps = slices.Clone(c.steps)
	for i, step := range c.steps {
		c.steps[i] = step.Bounded(wait)
	}
	return c
}

// Every calls progress, from another goroutine, after each interval until stop returns.
func Every(interval time.Duration, progress func(waited time.Duration)) (stop func()) {
	done := make(chan struct{})
	go func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for waited := interval; ; waited += interval {
			select {
			case <-ticker.C:
				progress(waited)
			case <-done:
				return
			}
		}
	}()
	return func() { done <- struct{}{} }
}

// follow makes the call, and calls again for as long as the command waits. Short
// calls outlast proxies, and keep the session from ending as idle.
func (c Command) follow(ctx context.Context, worker api.Service) api.Reply {
	req := c.Request
	deadline := time.Now().Add(cmp.Or(time.Duration(c.TimeoutMS)*time.Millisecond, maxWait))
	nextSlice := func() int { return int(min(time.Until(deadline), longestCall).Milliseconds()) }
	if req.Op == api.Wait && c.TimeoutMS > 0 {
		req.TimeoutMS = min(c.TimeoutMS, int(longestCall.Milliseconds()))
	}
	for {
		reply := worker.Call(ctx, req)
		left := nextSlice()
		if left <= 0 || ctx.Err() != nil || !c.goesOn(req, reply) {
			return reply
		}
		req.Op, req.TimeoutMS, req.Session = api.Wait, left, cmp.Or(reply.Session, req.Session)
		req.Name, req.SignedJob = "", ""
	}
}

func (c Command) goesOn(last api.Request, reply api.Reply) bool {
	if reply.Waiting != nil {
		// A login that needs a person says so at once. A job's session opens
		// only with its token, which the caller has yet to see.
		return c.Op == api.Wait || c.Op == api.Login && reply.Waiting.For == "login" && reply.Token == ""
	}
	wholeSlice := c.TimeoutMS > last.TimeoutMS && int64(last.TimeoutMS) == longestCall.Milliseconds()
	return c.Op == api.Wait && wholeSlice && reply.Error != nil && reply.Error.Code == "timeout"
}

func (c Command) answer(reply api.Reply) Result {
	if c.ask == askVisible && reply.Error != nil && (reply.Error.Code == "not_found" || reply.Error.Code == "stale_ref") {
		return Result{Reply: api.Reply{OK: true, Session: reply.Session}, Answer: "false"}
	}
	result := Result{Reply: reply}
	if !reply.OK {
		return result
	}
	// A view with an answer is `dialog accept`. It must not pass for done if no dialog took the answer.
	accepted := slices.ContainsFunc(reply.Notes, func(note string) bool { return strings.Contains(note, "dialog was accepted") })
	if c.Op == api.View && c.Dialog == "accept" && !accepted {
		return Result{Reply: api.Reply{Session: reply.Session, Error: fault.New("unsupported",
			"no dialog is open: an alert is accepted as it opens, and a question is dismissed",
			"repeat the action with its answer, such as `keyusher click e7 --dialog accept`; --dialog-text TEXT answers a prompt")}}
	}
	switch c.ask {
	case askURL:
		result.Answer = reply.URL
	case askTitle:
		result.Answer = reply.Title
	case askVisible:
		result.Answer = "true"
	case askEnabled:
		result.Answer = strconv.FormatBool(!hasState(reply.View, "[disabled]"))
	case askChecked:
		result.Answer = strconv.FormatBool(hasState(reply.View, "[checked]"))
	}
	return result
}

// hasState reports whether the first element of a view has the state after its name.
func hasState(view, state string) bool {
	for line := range strings.Lines(view) {
		if !strings.HasPrefix(line, "- ") {
			continue
		}
		if at := strings.IndexByte(line, '"'); at >= 0 {
			name, _ := strconv.QuotedPrefix(line[at:])
			line = line[at+len(name):]
		}
		states, _, _ := strings.Cut(line, ": ")
		return strings.Contains(states, state)
	}
	return false
}

// Describe returns the result, less its error, as text. A view in HTML or JSON
// and an answer come apart from the rest, so that a program can read them.
func (c Command) Describe(result Result) (about, document string) {
	switch {
	case c.ask != "" && result.OK:
		return cli.Describe(c.Op, api.Reply{Notes: result.Notes}), cli.OneLine(result.Answer) + "\n"
	case result.File != "":
		return cli.Describe(c.Op, result.Reply) + "saved: " + cli.OneLine(result.File) + "\n", ""
	case c.Format != "" && result.View != "":
		document, result.View = result.View, ""
	}
	return cli.Describe(c.Op, result.Reply), document
}
