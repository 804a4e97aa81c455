package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/scrub"
)

// located is the element that an agent named.
type located struct {
	chrome.Element
	*sight
	node     *dom.Node
	labelled bool // it is or holds a labelled value
}

// usablePatience bounds the wait for a target to appear and become usable.
const usablePatience = 3 * time.Second

// withTarget finds an action's target and uses it, again and again while the
// page is not ready for that.
func (s *Actor) withTarget(ctx context.Context, a Action, use func(*located) error) error {
	if strings.TrimSpace(a.Target) == "" {
		return errNoTarget
	}
	// The wait ends before the action's own time does, so that it can say why.
	patience := cmp.Or(a.Timeout*3/4, usablePatience)
	var last error
	for began, first := time.Now(), true; ; first = false {
		seen := chrome.Locked(s.browser, func() uint64 { return s.browser.Changes })
		target, mayChange, err := s.locate(ctx, a, first)
		if errors.Is(err, chrome.ErrTimeout) && last != nil {
			return explain(last)
		}
		if err == nil {
			err = use(target)
			s.lastUsed = target.Element
			h, isHindrance := errors.AsType[*chrome.Hindrance](err)
			mayChange = errors.Is(err, chrome.ErrMoved) || isHindrance && passing(h)
		}
		if err == nil || !mayChange || time.Since(began) > patience || ctx.Err() != nil {
			return explain(err)
		}
		if last = err; !chrome.Hindered(err, "gone") || !first {
			s.browser.ChangedSince(ctx, seen, 100*time.Millisecond)
		}
	}
}

// locate finds a target on the scrubbed page, so that no search can probe a
// secret. It also reports whether waiting could change a failure.
func (s *Actor) locate(ctx context.Context, a Action, quickly bool) (target *located, mayChange bool, err error) {
	_, isRef := scrub.ParseRef(a.Target)
	look := s.look
	// A plain click or a move reads no field's value, which is all that changes unannounced.
	if isRef && quickly && (a.Verb == Click && a.At == nil && a.Count <= 1 || a.Verb == Hover || a.Verb == Scroll) {
		look = s.glance
	}
	seen, err := look(ctx)
	if err != nil {
		return nil, false, err
	}
	matches := fitting(seen.view.Locate(a.Target), a.Verb)
	switch {
	case len(matches) == 1:
		m := matches[0]
		s.turn.used, s.turn.usedOn = m.Name, seen.view.URL()
		n := seen.nodeFor(a, m)
		return &located{seen.snap.Element(n), seen, n, m.Labelled || s.holdsLabel(seen, n)}, true, nil
	case len(matches) > 1:
		return nil, false, s.ambiguity(ctx, seen, matches)
	case isRef:
		return nil, seen == s.turn.standing, errStaleRef
	case scrub.UnreadSelector(a.Target):
		return nil, false, errUnreadSelector
	}
	fix := "run `keyusher view` and use a ref from it"
	if near := seen.view.Suggest(a.Target); len(near) > 0 {
		fix = "did you mean " + listed(near)
	}
	return nil, seen.snap.Scripted, fault.New("not_found", "nothing that the page shows fits that text or selector", fix)
}

var errUnreadSelector = fault.New("unsupported", "XPath, and CSS selectors by position or state, are not read",
	"give a ref from `keyusher view -i`, or the visible text")

// nodeFor returns the element on which a verb acts for a match.
func (seen *sight) nodeFor(a Action, m scrub.Match) *dom.Node {
	switch a.Verb {
	case Check, Uncheck:
		return boxBeside(m.Node)
	case Fill, Type, Replace:
		return seen.fieldAt(m.Node)
	case Click, Hover, Drag, MouseDown, Scroll, Wheel, pickOption:
		if _, isRef := scrub.ParseRef(a.Target); isRef || m.Labelled || a.At != nil || m.Node.IsControl() || m.Node.Tag == "a" || a.Verb == Scroll {
			return editorBox(m.Node)
		}
		return seen.holderOf(strings.ToLower(strings.TrimSpace(a.Target)), editorBox(m.Node))
	}
	return m.Node
}

// holderOf returns the innermost element that has some words, of those that share a line of the view with n.
func (seen *sight) holderOf(words string, n *dom.Node) *dom.Node {
	const longest = 2000
	labelled, _ := seen.labelled()
	holds := func(inner *dom.Node) bool {
		return !inner.IsText() && inner.Tag != "title" && !slices.ContainsFunc(labelled, inner.Contains) && strings.Contains(strings.ToLower(inner.VisibleText(longest)), words)
	}
	holder := n
	if !holds(n) {
		if holder = n.Line(); n.Ref != 0 || !holds(holder) {
			return n
		}
	}
	for {
		i := slices.IndexFunc(holder.Children, holds)
		if i < 0 {
			return holder
		}
		holder = holder.Children[i]
	}
}

// ambiguity lists the first of several matches, and gives a ref to each that has none.
func (s *Actor) ambiguity(ctx context.Context, seen *sight, matches []scrub.Match) (err error) {
	const mostListed = 8
	elements := make([]chrome.Element, min(len(matches), mostListed))
	for i := range elements {
		if elements[i], err = lasting(ctx, seen.snap.Element(matches[i].Node), true); err != nil {
			return explain(err)
		}
	}
	s.browser.Update(func() { s.browser.Changes++ }) // earlier captures lack those refs
	if seen, err = s.look(ctx); err != nil {
		return err
	}
	lines := make([]scrub.Text, len(elements))
	for i, element := range elements {
		if lines[i] = matches[i].Line; matches[i].Node.Ref == 0 || !strings.Contains(lines[i].String(), "[ref=") {
			if n := seen.nodeOf(element); n != nil {
				lines[i] = scrub.Sayf("%s [ref=%s]", matches[i].Name, scrub.RefText(n.Ref))
			}
		}
		if row := matches[i].Row; !row.Empty() {
			lines[i] = scrub.Sayf("%s (in: %s)", lines[i], row)
		}
	}
	return fault.New("ambiguous_target", fmt.Sprintf("%d elements fit: %s", len(matches), listed(lines)), "name one of them by its ref, or add --within and words of its row or group")
}

// lasting returns an element by an id that outlasts the next capture. With pin, that gives it a ref.
func lasting(ctx context.Context, element chrome.Element, pin bool) (chrome.Element, error) {
	id, err := chrome.Run[int32](ctx, element.Doc, "lastingID", chrome.Arg(element.ID), chrome.Arg(pin))
	if err == nil && id == 0 {
		err = &chrome.Hindrance{State: "gone", Target: element}
	}
	return chrome.Element{Doc: element.Doc, ID: id}, err
}

func listed(lines []scrub.Text) string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = strings.TrimLeft(line.String(), " -")
	}
	return strings.Join(texts, "; ")
}

// fitting narrows matches to those that the verb can act on, and takes as one
// the links to one address, and a control with the one inside it that has all its text.
func fitting(matches []scrub.Match, verb Verb) []scrub.Match {
	fits := slices.DeleteFunc(slices.Clone(matches), func(m scrub.Match) bool {
		switch kind := m.Node.InputType(); verb {
		case pickOption:
			return !slices.Contains([]string{"option", "menuitem", "menuitemradio", "treeitem"}, m.Node.Attr("role"))
		case Fill, Type, Replace:
			return !m.Node.IsTextField() && !isEditor(m.Node) && (kind == "" || m.Node.IsButton())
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
	for i := len(matches) - 2; i >= 0; i-- {
		if outer, inner := matches[i].Node, matches[i+1].Node; outer.Contains(inner) && (outer == inner || outer.VisibleText(longestRow) == inner.VisibleText(longestRow)) {
			matches = slices.Delete(matches, i, i+1)
		}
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
func passing(h *chrome.Hindrance) bool {
	return slices.Contains([]string{"gone", "invisible", "disabled", "covered", "buried", chrome.UnderTransparent, "moving", "readonly"}, h.State)
}

// explain turns a hindrance into an error with its fix.
func explain(err error) error {
	h, ok := errors.AsType[*chrome.Hindrance](err)
	if !ok {
		return err
	}
	why, fix := "is not visible", "open the menu or section that holds it, or scroll to it"
	switch h.State {
	case "gone":
		return errStaleRef
	case "disabled":
		why, fix = "is disabled", "fill in what the form still needs, then try again"
	case "covered", "buried", chrome.UnderTransparent:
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
	case "one_line":
		why, fix = "takes one line", "leave the line breaks out"
	case "unreadable":
		why, fix = "cannot read that value", "write dates as 2030-12-31, times as 23:59, weeks as 2030-W52, numbers as 12.5 and colours as #1e90ff"
	case "out_of_range":
		why, fix = "has no such value", "give a number between its ends and on its steps; `keyusher view REF --format html` shows them"
	case "altered":
		why, fix = "changed the value, and now holds something else", "run `keyusher view REF` to see it; `type` enters text key by key"
	case "unchanged":
		why, fix = "kept its old value", "it may be read-only; if not, `type` enters text key by key"
	case "unfocusable":
		why, fix = "does not take the focus", "name the field itself, or click the element first"
	case "only_one":
		why, fix = "takes one option", "name only one"
	case "no_text":
		why, fix = "does not hold that text", "copy the words from `keyusher view REF`"
	case "outside":
		why, fix = "does not reach that far", "count from its top left corner; `keyusher view REF --boxes` gives its size"
	}
	return fault.New("not_usable", "the element "+why, fix)
}
