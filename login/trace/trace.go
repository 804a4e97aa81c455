// Package trace keeps what a login observed and did, scrubbed, and decides it
// again with no browser.
package trace

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"keyusher/dom"
	"keyusher/fault"
	"keyusher/login"
)

const (
	format  = "keyusher-trace"
	version = 1
)

// Trace is the logins of one session.
type Trace struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Cut says that the logins went on past what a trace may hold.
	Cut   bool   `json:"cut,omitempty"`
	Steps []Step `json:"steps"`
	// Pages are captures, as replay reads them from a file.
	Pages []string `json:"pages"`
}

// Step is one observation, and the move that the login chose for it.
type Step struct {
	// Start is set on the first step of each call.
	Start       *login.Start      `json:"start,omitempty"`
	Page        int               `json:"page,omitempty"` // from 1; 0 is none
	Observation login.Observation `json:"observation"`
	Move        string            `json:"move"`
	// Result is nil where the move was a verdict, or another took its place in time.
	Result *login.Result `json:"result,omitempty"`
}

// Is reports whether a file is meant as a trace, whatever it is called.
func Is(data []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) && bytes.Contains(data, []byte(`"`+format+`"`))
}

// Parse reads a trace of any version so far.
func Parse(data []byte) (t Trace, err error) {
	err = json.Unmarshal(data, &t)
	switch {
	case t.Format == format && t.Version > version:
		return t, fault.New("bad_capture", fmt.Sprintf("the trace is in format %d, and this version knows %d", t.Version, version), "upgrade keyusher")
	case err != nil || t.Format != format || len(t.Steps) == 0 || len(t.Steps) > mostSteps:
		return t, errDamaged
	}
	for _, step := range t.Steps {
		if step.Page < 0 || step.Page > len(t.Pages) || len(step.Observation.Gate.Approved) == 0 || !step.possible() {
			return t, errDamaged
		}
	}
	return t, nil
}

// possible reports whether the step's result is one that its move can have.
func (s Step) possible() bool {
	kind, _, _ := strings.Cut(s.Move, " ")
	sends := slices.Contains([]login.Kind{login.Fill, login.UsePasskey, login.AnswerChallenge, login.OpenLink}, login.Kind(kind))
	return s.Result == nil || !s.Result.Sent || sends
}

var errDamaged = fault.New("bad_capture", "the file is not a whole trace", "save it again with `keyusher capture`")

// Decided is a step, decided again.
type Decided struct {
	Move    login.Move
	Address string // of the page
	// Made is false for a move that another replaced before its time had come, or that was hindered.
	Made bool
	// Was is what the login did, if that is something else. The steps after it
	// answer another move, so the replay ends there.
	Was string
}

// Replay decides each step by today's rules.
func (t Trace) Replay() (decided []Decided, err error) {
	var state login.State
	for i, step := range t.Steps {
		o, address := step.Observation, ""
		if step.Page > 0 {
			page, err := dom.Parse(strings.NewReader(t.Pages[step.Page-1]))
			if err != nil {
				return nil, err
			}
			o.Page, address = login.Read(page), page.Root.Document.URL
		}
		if step.Start != nil {
			state = state.Begin(*step.Start)
		}
		m := login.Decide(state, o)
		if Name(m) != step.Move {
			return append(decided, Decided{m, address, true, step.Move}), nil
		}
		endsCall := i == len(t.Steps)-1 && !t.Cut || i < len(t.Steps)-1 && t.Steps[i+1].Start != nil
		made := m.Kind == login.End && endsCall || step.Result != nil && (step.Result.Made || step.Result.Sent)
		decided, state = append(decided, Decided{m, address, made, ""}), state.Seen(m)
		if step.Result != nil {
			state = state.After(o, m, *step.Result)
		}
	}
	return decided, nil
}

// Name says what a move does, in words that hold none of a page's.
func Name(m login.Move) string {
	words := []string{string(m.Kind)}
	switch m.Kind {
	case login.End:
		words = []string{string(m.Verdict.Outcome), string(m.Verdict.Obstacle)}
	case login.Ask:
		words = append(words, string(m.Probe))
	}
	for _, e := range m.Entries {
		if e.Part == 0 {
			words = append(words, string(e.Secret))
		}
	}
	return strings.TrimSpace(strings.Join(words, " "))
}
