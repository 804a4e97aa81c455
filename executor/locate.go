package executor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"keyusher/dom"
	"keyusher/fault"
	"keyusher/scrub"
)

// located is the element that an agent named.
type located struct {
	element
	node     *dom.Node
	snap     *snapshot
	view     *scrub.View
	labelled bool // it is or holds a labelled value
}

// usablePatience bounds the wait for a target to appear and become usable.
const usablePatience = 3 * time.Second

// withTarget finds an action's target and uses it, again and again while the
// page is not ready for that.
func (s *Session) withTarget(ctx context.Context, a Action, use func(*located) error) error {
	if strings.TrimSpace(a.Target) == "" {
		return fault.New("bad_request", "the action needs a target", "name a ref from the view, such as e7, or the element's text")
	}
	// The wait ends before the action's own time does, so that it can say why.
	patience := cmp.Or(a.Timeout*3/4, usablePatience)
	var last error
	for began, first := time.Now(), true; ; first = false {
		seen := locked(s.browser, func() uint64 { return s.changes })
		target, mayChange, err := s.locate(ctx, a, first)
		if errors.Is(err, errTimeout) && last != nil {
			return explain(last)
		}
		if err == nil {
			err = use(target)
			h, isHindrance := errors.AsType[*hindrance](err)
			mayChange = errors.Is(err, errMoved) || isHindrance && h.passing()
		}
		if err == nil || !mayChange || time.Since(began) > patience || ctx.Err() != nil {
			return explain(err)
		}
		if last = err; !hindered(err, "gone") || !first {
			s.changedSince(ctx, seen, 100*time.Millisecond)
		}
	}
}

// locate finds a target on the scrubbed page, so that no search can probe a
// secret. It also reports whether waiting could change a failure.
func (s *Session) locate(ctx context.Context, a Action, quickly bool) (target *located, mayChange bool, err error) {
	ref, isRef := scrub.ParseRef(a.Target)
	if isRef && quickly && (a.Verb == Click || a.Verb == Hover) {
		if known, live := s.byRef(ref); live {
			return &located{element: known}, true, nil
		}
	}
	snap, err := s.look(ctx, captureOptions{})
	if err != nil {
		return nil, false, err
	}
	view, err := s.view(ctx, snap)
	if err != nil {
		return nil, false, err
	}
	matches := fitting(view.Locate(a.Target), a.Verb)
	switch {
	case len(matches) == 1:
		m := matches[0]
		if a.Verb == Check || a.Verb == Uncheck {
			m.Node = boxBeside(m.Node)
		}
		return &located{snap.element(m.Node), m.Node, snap, view, m.Labelled}, true, nil
	case len(matches) > 1:
		lines := make([]scrub.Text, min(len(matches), 8))
		for i := range lines {
			lines[i] = matches[i].Line
		}
		return nil, false, fault.Newf("ambiguous_target", "name one of them by its ref", "%d elements fit: %s", len(matches), listed(lines))
	case isRef:
		return nil, false, errStaleRef
	}
	fix := "run `keyusher view` and use a ref from it"
	if near := view.Suggest(a.Target); len(near) > 0 {
		fix = "did you mean " + listed(near)
	}
	return nil, snap.scripted, fault.New("not_found", "nothing on the page has that text", fix)
}

func listed(lines []scrub.Text) string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = strings.TrimLeft(line.String(), " -")
	}
	return strings.Join(texts, "; ")
}

// byRef finds a ref's element in the current tab without a capture.
func (s *Session) byRef(ref int32) (found element, live bool) {
	s.update(func() {
		for _, doc := range s.documents() {
			if id, known := doc.ids[ref]; known && doc.frame.tab == s.current() && !s.sso.providers.Has(doc.origin) {
				found, live = element{doc, id}, !doc.frame.tab.top.moving()
			}
		}
	})
	return found, live
}

// fitting narrows matches to those that the verb can act on, and takes links to
// one address as one.
func fitting(matches []scrub.Match, verb Verb) []scrub.Match {
	fits := slices.DeleteFunc(slices.Clone(matches), func(m scrub.Match) bool {
		switch kind := m.Node.InputType(); verb {
		case Fill, Type:
			return !m.Node.IsTextField() && !m.Node.Is(dom.Editable) && (kind == "" || m.Node.IsButton())
		case Select:
			return m.Node.Tag != "select"
		case Check, Uncheck:
			return !isBox(m.Node)
		default:
			return m.Node.Is(dom.Disabled | dom.Concealed)
		}
	})
	if len(fits) > 0 {
		matches = fits
	}
	return slices.CompactFunc(matches, func(a, b scrub.Match) bool {
		href := a.Node.Attr("href")
		return len(href) > 1 && href == b.Node.Attr("href") && !strings.HasPrefix(href, "javascript:")
	})
}

func isBox(n *dom.Node) bool {
	return n.InputType() == "checkbox" || n.InputType() == "radio" || n.Has("aria-checked")
}

// boxBeside returns the only box of the row or item that a text names, or else n.
func boxBeside(n *dom.Node) *dom.Node {
	const mostLevels = 4
	for around, level := n, 0; around != nil && level < mostLevels && !isBox(n); around, level = around.Parent, level+1 {
		var boxes []*dom.Node
		for inner := range around.All() {
			if isBox(inner) && inner.Ref != 0 {
				boxes = append(boxes, inner)
			}
		}
		if len(boxes) == 1 {
			return boxes[0]
		}
		if len(boxes) > 1 || around.Tag == "tr" || around.Tag == "li" || around.Tag == "label" {
			break
		}
	}
	return n
}

// passing reports whether the page may yet remove the hindrance by itself.
func (h *hindrance) passing() bool {
	return !slices.Contains([]string{"not_a_field", "no_option", "too_long", "altered"}, h.state)
}

// explain turns a hindrance into an error with its fix.
func explain(err error) error {
	h, ok := errors.AsType[*hindrance](err)
	if !ok {
		return err
	}
	why, fix := "is not visible", "open the menu or section that holds it, or scroll to it"
	switch h.state {
	case "gone":
		return errStaleRef
	case "disabled":
		why, fix = "is disabled", "fill in what the form still needs, then try again"
	case "covered", "buried":
		why, fix = "is covered by another element", "close the dialog, menu or banner first, for example with `press Escape`"
	case "moving":
		why, fix = "is still moving", "try again"
	case "readonly":
		why, fix = "is read-only", "click it: it may open a picker"
	case "not_a_field":
		why, fix = "does not take that action", "use `fill` for text, `select` for a list, `check` for a box, `upload` for a file and `click` for the rest"
	case "no_option":
		why, fix = "has no such option", "run `keyusher view REF` to see its options"
	case "too_long":
		why, fix = "takes less text than that", "shorten the text"
	case "altered":
		why, fix = "did not accept the value", "write dates as 2030-12-31, times as 23:59 and numbers as 12.5"
	}
	return fault.New("not_usable", "the element "+why, fix)
}
