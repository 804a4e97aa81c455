package replay

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"keyusher/fault"
	"keyusher/login"
	"keyusher/login/trace"
	"keyusher/origin"
	"keyusher/scrub"
)

// TraceSuffix ends the name of a login's trace.
const TraceSuffix = ".trace.json"

// traced is a trace's part of a result.
type traced struct {
	// Moves are those that were made, and the verdicts.
	Moves []string `json:"moves"`
	Steps []step   `json:"steps,omitempty"`
	// Ends says why the moves stop short of the login's end, if they do.
	Ends string `json:"ends,omitempty"`
}

// tracedLine is a trace's result as JSON.
type tracedLine struct {
	File string `json:"file"`
	*traced
	Status      status       `json:"status"`
	Differences []difference `json:"differences,omitempty"`
}

// step explains one decision.
type step struct {
	Move     string `json:"move"`
	Rule     string `json:"rule"`
	Page     string `json:"page,omitempty"` // its address
	AfterMS  int64  `json:"after_ms,omitempty"`
	Made     bool   `json:"made"`
	Evidence string `json:"evidence,omitempty"`
	Said     string `json:"said,omitempty"`
}

// expectedMoves is the expected result of a trace.
type expectedMoves struct {
	Version int      `json:"version"`
	Moves   []string `json:"moves"`
}

func (r *result) replayTrace(data []byte, options Options) error {
	kept, err := trace.Parse(data)
	if err != nil {
		return err
	}
	decided, err := kept.Replay()
	if err != nil {
		return err
	}
	r.traced = &traced{}
	scrubbedAlready := scrub.New(func(origin.Origin) bool { return true })
	for _, d := range decided {
		if d.Made {
			r.traced.Moves = append(r.traced.Moves, trace.Name(d.Move))
		}
		s := step{Move: trace.Name(d.Move), Rule: d.Move.Rule, Page: d.Address, AfterMS: d.Move.After.Milliseconds(), Made: d.Made}
		if d.Move.Kind == login.End {
			s.Evidence, s.Said = d.Move.Verdict.Explain(scrubbedAlready).String(), d.Move.Verdict.Said
		}
		r.traced.Steps = append(r.traced.Steps, s)
	}
	last := decided[len(decided)-1]
	if last.Was != "" {
		r.traced.Ends = fmt.Sprintf("step %d was %s, so the rest of the trace answers another move", len(decided), printable(last.Was))
	} else if kept.Cut {
		r.traced.Ends = "the login went on past what a trace holds"
	}
	return r.checkMoves(last, options.Update)
}

// checkMoves compares the moves with the expected ones, or else with the login's own.
func (r *result) checkMoves(last trace.Decided, update bool) error {
	name := ExpectedName(r.File)
	data, err := os.ReadFile(name)
	var want expectedMoves
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if r.Status = unchecked; last.Was != "" {
			r.Status, r.Differences = differs, []difference{{"move", printable(last.Was), trace.Name(last.Move)}}
		}
	case err != nil || json.Unmarshal(part{data: data}.text(), &want) != nil || len(want.Moves) == 0:
		return fault.New("bad_expected", printable(name)+" cannot be read as a list of moves",
			`write it like {"moves": ["fill username password", "logged_in"]}, or delete it and run with --update`)
	case want.Version > expectedVersion:
		return errNewerExpected(name, want.Version)
	case slices.EqualFunc(want.Moves, r.traced.Moves, func(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), b) }):
		r.Status = matches
	default:
		r.Status, r.Differences = differs, []difference{{"moves", printable(strings.Join(want.Moves, ", ")), strings.Join(r.traced.Moves, ", ")}}
	}
	if !update || r.Status == matches {
		return nil
	}
	r.Status, r.Differences = updated, nil
	return writeExpected(name, data, expectedMoves{expectedVersion, r.traced.Moves})
}

func (t *traced) explanation() (lines []string) {
	for i, s := range t.Steps {
		line := fmt.Sprintf("  %d. %s, by %s", i+1, s.Move, s.Rule)
		if s.Page != "" {
			line += ", at " + printable(s.Page)
		}
		if !s.Made {
			line += " (not made)"
		} else if s.AfterMS > 0 {
			line += fmt.Sprintf(" (after %d ms)", s.AfterMS)
		}
		lines = append(lines, line)
		if s.Evidence != "" {
			lines = append(lines, "     evidence: "+printable(s.Evidence))
		}
		if s.Said != "" {
			lines = append(lines, "     said: "+printable(s.Said))
		}
	}
	if t.Ends != "" {
		lines = append(lines, "  note: "+t.Ends)
	}
	return lines
}
