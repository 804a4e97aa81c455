package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"keyusher/fault"
	"keyusher/internal/api"
)

// Batch returns the command that runs others in turn.
func Batch(steps []Command) Command {
	return Command{Request: api.Request{Op: api.Batch}, steps: steps}
}

// readBatch takes a command line for each step. With none, the command line reads them from standard input.
func readBatch(c *Command, words []string) error {
	lines := slices.Concat(c.lines, words)
	if len(lines) == 1 {
		lines = splitSteps(lines[0])
	}
	if len(lines) > api.MostSteps {
		return api.ErrSteps
	}
	for i, line := range lines {
		step, err := readStep(line)
		if err != nil {
			failure := fault.From(err)
			return fault.New(failure.Code, fmt.Sprintf("step %d cannot be read, so none was run: %s", i+1, failure.Message), failure.Fix)
		}
		c.steps = append(c.steps, step)
	}
	return nil
}

// splitSteps reads a JSON list of steps, or a step a line. A line break within quotes is text.
func splitSteps(text string) (lines []string) {
	var list []json.RawMessage
	if json.Unmarshal([]byte(text), &list) == nil && (len(list) <= 1 || !isLoneVerb(list[0])) {
		for _, step := range list {
			line := string(step)
			_ = json.Unmarshal(step, &line) // a list of words stays as it is written
			lines = append(lines, line)
		}
		return lines
	}
	open := ""
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		open += line
		if _, err := shellquote.Split(open); err == nil {
			if open = strings.TrimSpace(open); open != "" && open[0] != '#' {
				lines = append(lines, open)
			}
			open = ""
		}
	}
	if open != "" {
		lines = append(lines, open)
	}
	return lines
}

// isLoneVerb tells ["click", "e7"], which is one step, from ["back", "click e7"].
func isLoneVerb(first json.RawMessage) bool {
	var word string
	if json.Unmarshal(first, &word) != nil {
		return false
	}
	v := findVerb(word)
	return v != nil && v.args != "" && v.args[0] != '['
}

func readStep(line string) (Command, error) {
	var words []string
	if json.Unmarshal([]byte(line), &words) != nil {
		var err error
		if words, err = shellquote.Split(line); err != nil {
			return Command{}, fault.New("usage", "a quote is not closed", `put text with an apostrophe in double quotes: fill e3 "it's late"`)
		}
	}
	if first, rest := shift(words); is(first, "keyusher agent-browser playwright-cli") {
		words = rest
	}
	if v := findVerb(VerbOf(words)); v != nil && v.op == api.Batch {
		return Command{}, api.ErrSteps
	}
	step, err := Parse(words)
	if err == nil && (step.Help || step.SignedJob != "") {
		err = fault.New("usage", "--help and --job do not go in a batch", "run that command by itself")
	}
	return step, err
}

// loadSteps reads a batch that has no arguments from standard input.
func (c *Command) loadSteps(stdin io.Reader) error {
	const mostBytes = 1 << 20
	if c.Op != api.Batch || c.steps != nil {
		return nil
	}
	text, err := io.ReadAll(io.LimitReader(stdin, mostBytes+1))
	if err != nil || len(text) > mostBytes {
		return fault.New("request_too_large", "standard input cannot be read, or holds more than 1 MiB", "split the batch")
	}
	return readBatch(c, []string{string(text)})
}

// runBatch runs each step as a command of its own, so that a batch can hold all that a command line can.
func (c Command) runBatch(ctx context.Context, worker api.Service) Result {
	if len(c.steps) == 0 {
		return Result{Reply: api.Failure(api.ErrSteps)}
	}
	run := func(i int) api.Reply {
		step := c.steps[i]
		step.Request = step.ShownAs(c.Request, i == len(c.steps)-1)
		result := step.Run(ctx, worker)
		if c.writesFiles {
			step.savePicture(&result)
		}
		if answer := cmp.Or(result.Answer, result.File); answer != "" {
			result.View, result.Notes = "", append(result.Notes, fmt.Sprintf("step %d: %s", i+1, answer))
		}
		if step.Op == api.Login {
			if c.Session = result.Session; step.NoView && result.OK {
				result.View = ""
			}
		}
		return result.Reply
	}
	look := func() api.Reply {
		return worker.Call(ctx, api.Request{Op: api.View}.ShownAs(c.Request, true))
	}
	return Result{Reply: api.RunBatch(len(c.steps), run, look)}
}
