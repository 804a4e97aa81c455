package act

import (
	"context"
	"slices"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/scrub"
)

// choose selects options of a list.
func (s *Actor) choose(ctx context.Context, t *located, a Action) error {
	values := a.Values
	if len(values) == 0 {
		values = []string{a.Text}
	}
	err := t.Run(ctx, "selectOptions", chrome.Arg(values))
	if chrome.Hindered(err, "no_option") {
		err = t.Run(ctx, "selectOptions", chrome.Arg(t.spelledOut(values)))
	}
	if chrome.Hindered(err, "no_option") {
		if options, err := t.view.Render(scrub.Options{Within: refName(t.node)}, nil); err == nil {
			return fault.New("not_usable", "the list has no such option, or several", "choose one of its own:\n"+options.String())
		}
	}
	switch {
	case !chrome.Hindered(err, "not_a_field"):
		return err
	case len(values) > 1:
	case t.node.Has("list"), // the browser draws its suggestions outside the page
		t.node.InputType() == "range" || t.node.Attr("role") == "slider":
		return s.fillText(ctx, t, Action{Text: values[0]})
	case t.node.Ref == 0: // the words may head a set of radio buttons
		if set := fitting(t.view.Locate(a.Target+scrub.WithinMark+values[0]), Check); len(set) == 1 && isBox(set[0].Node) {
			s.turn.used = set[0].Name
			return s.check(ctx, &located{Element: t.snap.Element(set[0].Node), sight: t.sight, node: set[0].Node}, true)
		}
	}
	return s.chooseDrawn(ctx, t, values)
}

// chooseDrawn clicks options of a list that the page draws itself, and opens it for each if need be.
func (s *Actor) chooseDrawn(ctx context.Context, list *located, values []string) error {
	used := s.turn.used
	defer func() { s.turn.used = used }()
	open := func(t *located) error {
		if t.node.Attr("role") == "listbox" || t.node.Attr("aria-expanded") == "true" {
			return nil
		}
		return s.click(ctx, t, Action{})
	}
	var picked []chrome.Element
	pick := func(option *located) error {
		if isChosen(option.node) && len(values) > 1 {
			return nil // a click would clear it
		}
		picked = append(picked, option.Element)
		return s.click(ctx, option, Action{})
	}
	err := open(list)
	for i, value := range values {
		if err == nil && i > 0 {
			err = s.withTarget(ctx, Action{Verb: Select, Target: refName(list.node)}, open)
		}
		if err == nil {
			err = s.withTarget(ctx, Action{Verb: pickOption, Target: value}, pick)
		}
	}
	s.turn.verify = func(snap *chrome.Snapshot) error {
		after := &sight{snap: snap}
		for _, option := range picked[:max(0, len(picked)-1)] {
			if n := after.nodeOf(option); n != nil && n.Attr("aria-selected") == "false" {
				return fault.New("not_usable", "the list has not kept every option", "choose one, or click each with --ctrl")
			}
		}
		return nil
	}
	return err
}

func isChosen(option *dom.Node) bool {
	return option.Attr("aria-selected") == "true" && option.Parent.Attr("aria-multiselectable") == "true"
}

// spelledOut replaces each value that is part of just one option's label by that label.
func (t *located) spelledOut(values []string) []string {
	labels := slices.Clone(values)
	for i, value := range values {
		if option := t.view.Option(t.node, value); option != nil {
			labels[i] = option.OptionPath()
		}
	}
	return labels
}
