package replay

import (
	"context"
	"slices"
	"strconv"

	"keyusher/dom"
	"keyusher/fault"
	"keyusher/formdetect"
	"keyusher/login/trace"
)

// status says how a file's result compares with the expected one.
type status string

const (
	unchecked status = "unchecked"
	matches   status = "ok"
	differs   status = "differs"
	updated   status = "updated"
	failed    status = "failed"
)

// choice is the detector's decision on a page: what an expected result records.
type choice struct {
	Login    bool            `json:"login"`
	Username *int            `json:"username"`
	Password *int            `json:"password"`
	Kind     formdetect.Kind `json:"kind"`
}

// noForm is the kind of a page that has no form for credentials.
const noForm formdetect.Kind = "none"

// result is all that is said of one file.
type result struct {
	File string `json:"file"`
	choice
	Confidence  float64      `json:"confidence,omitempty"`
	Status      status       `json:"status"`
	Differences []difference `json:"differences,omitempty"`
	Forms       []form       `json:"forms,omitempty"`
	Entrances   []entrance   `json:"entrances,omitempty"`
	Notes       []string     `json:"notes,omitempty"`
	traced      *traced      // in place of the choice
	Error       *fault.Error `json:"error,omitempty"`
	Drawing     string       `json:"-"` // HTML for the report
}

type form struct {
	Kind       formdetect.Kind     `json:"kind"`
	Visible    bool                `json:"visible"`
	Confidence float64             `json:"confidence"`
	Fields     []field             `json:"fields"`
	Submit     string              `json:"submit,omitempty"`
	Reasons    []formdetect.Reason `json:"reasons"`
}

type field struct {
	Role  formdetect.Role `json:"role"`
	Input *int            `json:"input"`
	Name  string          `json:"name"`
}

type entrance struct {
	Name      string              `json:"name"`
	Federated bool                `json:"federated"`
	Reasons   []formdetect.Reason `json:"reasons"`
}

func replayFile(ctx context.Context, options Options, f file) *result {
	r := &result{File: f.path}
	err := f.err
	if err == nil {
		err = r.replay(ctx, options)
	}
	if err != nil {
		return &result{File: f.path, choice: choice{Kind: noForm}, Status: failed, Error: fault.From(err)}
	}
	return r
}

func (r *result) replay(ctx context.Context, options Options) error {
	top, find, err := open(r.File)
	if err != nil {
		return err
	}
	if text := top.text(); trace.Is(text) {
		return r.replayTrace(text, options)
	}
	l, err := parse(ctx, top, find, options)
	if err != nil {
		return err
	}
	found := formdetect.Detect(l.page)
	r.choice, r.Confidence = l.choose(found)
	want, err := r.check(options.Update)
	if err != nil {
		return err
	}
	if r.Status == differs {
		r.Notes = append(r.Notes, l.explainMiss(want, r.choice)...)
	}
	drawn := options.Report != "" && r.Status == differs
	if options.Explain || drawn {
		r.explain(l, found)
	}
	if drawn {
		r.Drawing = draw(l, want, r.choice)
	}
	return nil
}

func (l loaded) choose(found formdetect.Result) (c choice, confidence float64) {
	if best := found.Login(); best != nil {
		return choice{true, l.number(best.Field(formdetect.RoleUsername)), l.number(best.Field(formdetect.RolePassword)), best.Kind}, best.Confidence
	}
	if len(found.Forms) > 0 {
		return choice{Kind: found.Forms[0].Kind}, found.Forms[0].Confidence
	}
	return choice{Kind: noForm}, 0
}

func (l loaded) number(input *dom.Node) *int {
	if input == nil {
		return nil
	}
	if i := slices.Index(l.inputs, input); i >= 0 {
		return &i
	}
	return nil
}

// Explanations list this many forms, fields of a form and ways in at most.
const maxExplained = 20

func (r *result) explain(l loaded, found formdetect.Result) {
	index := dom.NewIndex(l.page)
	for _, f := range found.Forms[:min(len(found.Forms), maxExplained)] {
		shown := form{Kind: f.Kind, Visible: f.Visible, Confidence: f.Confidence, Submit: describe(index, f.Submit), Reasons: f.Reasons}
		for _, each := range f.Fields[:min(len(f.Fields), maxExplained)] {
			shown.Fields = append(shown.Fields, field{each.Role, l.number(each.Node), describe(index, each.Node)})
		}
		r.Forms = append(r.Forms, shown)
	}
	for _, e := range found.Entrances[:min(len(found.Entrances), maxExplained)] {
		r.Entrances = append(r.Entrances, entrance{describe(index, e.Node), e.Federated, e.Reasons})
	}
}

// describe names an element as a developer would look for it. Quoting keeps a
// page's control characters away from the terminal.
func describe(index *dom.Index, n *dom.Node) string {
	if n == nil {
		return ""
	}
	text := n.Tag
	for _, attr := range []string{"type", "name", "id"} {
		if value := n.Attr(attr); value != "" {
			text += " " + attr + "=" + strconv.Quote(value[:min(len(value), 60)])
		}
	}
	text = "<" + printable(text) + ">"
	if name := index.Name(n, 60); name != "" {
		text += " " + strconv.Quote(name)
	}
	return text
}
