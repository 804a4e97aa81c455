// Package cli is how every verb prints: its result as text or as one JSON
// object, its error with the fix, the result line and the exit code.
package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"keyusher/fault"
)

// Output is where one run of one verb prints. As a Writer it is standard output.
type Output struct {
	// JSON is set by --json.
	JSON bool
	// Stderr takes prompts, progress and advice.
	Stderr io.Writer

	stdout  io.Writer
	started time.Time
	wrote   bool
	lost    error
}

// NewOutput returns an Output and starts the result line's clock.
func NewOutput(stdout, stderr io.Writer) *Output {
	return &Output{stdout: stdout, Stderr: stderr, started: time.Now()}
}

// StandardOutput returns the process's own Output.
func StandardOutput() *Output { return NewOutput(survivePipe(os.Stdout), survivePipe(os.Stderr)) }

// survivePipe returns a copy of f. Go kills a process that writes to a broken
// pipe on descriptor 1 or 2, but returns an error on any other.
func survivePipe(f *os.File) *os.File {
	copied, err := syscall.Dup(int(f.Fd()))
	if err != nil {
		return f
	}
	syscall.CloseOnExec(copied)
	return os.NewFile(uintptr(copied), f.Name())
}

// Write prints to standard output, and always succeeds. A reader that has left,
// as head does, is no failure; Finish reports any other.
func (o *Output) Write(p []byte) (int, error) {
	o.wrote = true
	if _, err := o.stdout.Write(p); err != nil && !errors.Is(err, syscall.EPIPE) {
		o.lost = err
	}
	return len(p), nil
}

// Print prints a verb's result: text, or with --json one object that has "ok"
// and the fields of a struct, which may be nil.
func (o *Output) Print(fields any, text string) { _ = o.Report(fields, text, nil) }

// Report is Print for a result that may come with a failure, which it returns.
func (o *Output) Report(fields any, text string, failure error) error {
	if !o.JSON {
		o.PrintText(text)
		return failure
	}
	head := struct {
		OK    bool         `json:"ok"`
		Error *fault.Error `json:"error,omitempty"`
	}{OK: failure == nil}
	if failure != nil {
		head.Error = fault.From(failure)
	}
	object := o.encode(head)
	if rest := o.encode(fields); bytes.HasPrefix(rest, []byte(`{"`)) {
		object = append(append(bytes.TrimSuffix(object, []byte("}\n")), ','), rest[1:]...)
	}
	_, _ = o.Write(object)
	return failure
}

// PrintText prints text, if there is any, and ends its last line.
func (o *Output) PrintText(text string) {
	if text == "" {
		return
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_, _ = io.WriteString(o, text)
}

// PrintHelp is Print for a page of text.
func (o *Output) PrintHelp(text string) {
	o.Print(struct {
		Text string `json:"text"`
	}{text}, text)
}

// PrintJSON prints a value as one line.
func (o *Output) PrintJSON(value any) { _, _ = o.Write(o.encode(value)) }

// Say prints one line of progress or advice on standard error.
func (o *Output) Say(format string, args ...any) {
	_, _ = fmt.Fprintln(o.Stderr, OneLine(fmt.Sprintf(format, args...)))
}

func (o *Output) encode(value any) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false) // labels have angle brackets
	if err := encoder.Encode(value); err != nil {
		o.lost = err
	}
	return line.Bytes()
}

// errUnwritten is the failure of a verb whose output was lost.
func errUnwritten(cause error) error {
	return fault.New("cannot_write", fmt.Sprintf("the output could not be written: %v", cause),
		"make room, or send the output elsewhere; the verb itself was carried out")
}

// Finish ends a verb: it prints the error, if any, and the result line, and
// returns the exit code. With --json, a verb that printed nothing gets its object here.
func (o *Output) Finish(verb string, err error) int {
	if o.JSON && !o.wrote {
		_ = o.Report(nil, "", err)
	}
	if err == nil && o.lost != nil {
		err = errUnwritten(o.lost)
	}
	seconds := time.Since(o.started).Seconds()
	if err == nil {
		o.Say("keyusher: %s ok in %.2fs", verb, seconds)
		return ExitOK
	}
	failure := fault.From(err)
	if !o.JSON {
		_, _ = io.WriteString(o.Stderr, DescribeError(failure))
	}
	o.Say("keyusher: %s FAILED (%s) in %.2fs", verb, failure.Code, seconds)
	return ExitCode(failure.Code)
}
