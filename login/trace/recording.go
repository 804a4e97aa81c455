package trace

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"sync"

	"keyusher/dom"
	"keyusher/login"
	"keyusher/origin"
	"keyusher/scrub"
)

// A recording ends where it would pass one of these.
const (
	mostSteps    = 256
	mostElements = 50_000
)

// Recording is a trace in the making. It stays raw until it is asked for, when
// the scrubber knows the most. It is safe for concurrent use.
type Recording struct {
	mu    sync.Mutex
	steps []rawStep
	// known counts the steps whose secrets the scrubber has had the chance to learn.
	known int
	cut   bool
}

type rawStep struct {
	Step
	page     *dom.Page
	elements int
	move     login.Move
}

// Add records a reading of a page of so many elements. Of those in a row that
// call for one move, the latest is kept.
func (r *Recording) Add(start *login.Start, o login.Observation, elements int, m login.Move) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cut {
		return
	}
	step := rawStep{Step: Step{Start: start, Observation: o, Move: Name(m)}, elements: elements, move: m}
	if o.Page != nil {
		step.page, step.Observation.Page = o.Page.Page, nil
	}
	if n := len(r.steps) - 1; n >= r.known && start == nil && r.steps[n].Result == nil && r.steps[n].move.Same(m) {
		step.Start, r.steps = r.steps[n].Start, r.steps[:n]
	}
	for _, kept := range r.steps {
		elements += kept.elements
	}
	if r.cut = elements > mostElements || len(r.steps) == mostSteps; !r.cut {
		r.steps = append(r.steps, step)
	}
}

// Tried records how far the last step's move got.
func (r *Recording) Tried(result login.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.cut {
		r.steps[len(r.steps)-1].Result = &result
	}
}

// Learned says that the scrubber knows every secret that the pages so far could show.
func (r *Recording) Learned() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.known = len(r.steps)
}

// Pages returns the raw pages that the logins decided on.
func (r *Recording) Pages() (pages []*dom.Page) {
	steps, _ := r.snapshot()
	for _, step := range steps {
		if step.page != nil {
			pages = append(pages, step.page)
		}
	}
	return slices.Compact(pages)
}

func (r *Recording) snapshot() (steps []rawStep, cut bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.steps[:r.known]), r.cut
}

// Scrub returns the trace as a file's content, or nothing if no login has ended.
func (r *Recording) Scrub(scrubber *scrub.Scrubber) ([]byte, error) {
	steps, cut := r.snapshot()
	if len(steps) == 0 {
		return nil, nil
	}
	t := Trace{Format: format, Version: version, Cut: cut}
	for _, step := range steps {
		if step.page != nil {
			html, err := scrubber.Fixture(step.page)
			if err != nil {
				return nil, err
			}
			if !slices.Contains(t.Pages, html.String()) {
				t.Pages = append(t.Pages, html.String())
			}
			step.Page = slices.Index(t.Pages, html.String()) + 1
		}
		var err error
		if step.Observation, err = scrubbed(step.Observation, scrubber); err != nil {
			return nil, err
		}
		t.Steps = append(t.Steps, step.Step)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(t)
	return out.Bytes(), err
}

var jsonStrings = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*":?`) })

// scrubbed passes every string of an observation through the scrubber, whatever fields it gains.
func scrubbed(o login.Observation, scrubber *scrub.Scrubber) (clean login.Observation, err error) {
	raw, err := json.Marshal(o)
	if err != nil {
		return clean, err
	}
	raw = jsonStrings().ReplaceAllFunc(raw, func(quoted []byte) []byte {
		var text string
		if json.Unmarshal(quoted, &text) != nil {
			return quoted // a key, with its colon
		}
		quoted, _ = json.Marshal(scrubString(text, scrubber))
		return quoted
	})
	err = json.Unmarshal(raw, &clean)
	return clean, err
}

// scrubString keeps an origin one, as the pages' own are kept.
func scrubString(text string, scrubber *scrub.Scrubber) string {
	switch o := origin.Of(text); {
	case o.Opaque() || o.String() != text:
		return scrubber.Text(text).String()
	case scrubber.Harmless(o.Host()):
		return text
	}
	return "https://scrubbed.invalid"
}
