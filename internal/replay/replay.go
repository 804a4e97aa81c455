// Package replay runs the login detector over saved pages, and compares what it
// finds with the results that are kept beside them.
package replay

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"keyusher/dom"
	"keyusher/fault"
)

// Options say what to replay and what to print.
type Options struct {
	Paths   []string // files and folders
	JSON    bool     // print a JSON line for each file
	Explain bool     // show the signals behind each choice
	Update  bool     // write each result as the expected one
	Report  string   // where to write an HTML report, if anywhere
	// Live, if set, lays a page out in a browser that has no network. It is
	// given UTF-8, and is called from several goroutines.
	Live func(ctx context.Context, html []byte) (*dom.Page, error)
}

const (
	progressEvery = 2 * time.Second
	// maxWorkers bounds memory, since each may hold a page of the largest size.
	maxWorkers = 8
)

// Run replays the pages and prints a result for each, in the order given. A
// file that cannot be replayed does not stop the others. The error says whether
// any did fail or differ; their details are printed by then.
func Run(ctx context.Context, options Options, stdout, stderr io.Writer) error {
	if len(options.Paths) == 0 {
		return fault.New("no_pages", "no file or folder was named", "run `keyusher replay FILE`")
	}
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	return run(ctx, options, printer{options, stdout, stderr}, ticker.C)
}

func run(ctx context.Context, options Options, out printer, progress <-chan time.Time) error {
	ctx, cancel := context.WithCancel(ctx)
	files := gather(options.Paths)
	results, wait := start(ctx, options, files)
	defer wait()
	defer cancel()

	var sum summary
	for sum.Pages < len(files) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-progress:
			out.note(fmt.Sprintf("replay: %d of %d pages", sum.Pages, len(files)))
		case r := <-results[sum.Pages]:
			if ctx.Err() != nil { // the result may be only the cancellation's
				return ctx.Err()
			}
			sum.add(r)
			if err := out.result(r); err != nil {
				return fmt.Errorf("printing a result: %w", err)
			}
		}
	}
	if sum.Pages > 1 {
		out.note("replay: " + sum.String())
	}
	if options.Report != "" {
		if err := writeReport(options.Report, &sum); err != nil {
			return err
		}
	}
	return sum.err()
}

// start replays the files in parallel. Each result arrives on its own channel.
func start(ctx context.Context, options Options, files []file) (results []chan *result, wait func()) {
	results = make([]chan *result, len(files))
	for i := range results {
		results[i] = make(chan *result, 1)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		var workers errgroup.Group
		workers.SetLimit(min(runtime.GOMAXPROCS(0), maxWorkers))
		for i := 0; i < len(files) && ctx.Err() == nil; i++ {
			workers.Go(func() error {
				results[i] <- replayFile(ctx, options, files[i])
				return nil
			})
		}
		_ = workers.Wait() // failures travel in the results
	}()
	return results, func() { <-done }
}

// summary counts the results of a run, and keeps those that a report shows.
type summary struct {
	Pages, Logins, Matched, Differed, Updated, Unchecked int
	Misses, Failures                                     []*result
}

func (s *summary) add(r *result) {
	s.Pages++
	if r.Login || r.traced != nil {
		s.Logins++
	}
	switch r.Status {
	case matches:
		s.Matched++
	case updated:
		s.Updated++
	case unchecked:
		s.Unchecked++
	case differs:
		s.Differed++
		s.Misses = append(s.Misses, r)
	case failed:
		s.Failures = append(s.Failures, r)
	}
}

func (s *summary) String() string {
	text := fmt.Sprintf("%d pages, %d with a login", s.Pages, s.Logins)
	for _, part := range []struct {
		count int
		what  string
	}{{s.Matched, "as expected"}, {s.Differed, "different"}, {s.Updated, "updated"}, {len(s.Failures), "failed"}} {
		if part.count > 0 {
			text += fmt.Sprintf(", %d %s", part.count, part.what)
		}
	}
	return text
}

func (s *summary) err() error {
	switch {
	case s.Pages == 1 && len(s.Failures) == 1:
		return s.Failures[0].Error
	case len(s.Failures) > 0:
		return fault.New("replay_failed", fmt.Sprintf("%d of %d files could not be replayed", len(s.Failures), s.Pages),
			"follow the fix that is printed for each")
	case s.Differed > 0:
		return fault.New("replay_differs", fmt.Sprintf("%d of %d pages did not give the expected result", s.Differed, s.Pages),
			"see why with --explain or --report; if the new results are right, keep them with --update")
	}
	return nil
}
