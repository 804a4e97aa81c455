package scrub

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"keyusher/dom"
	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
)

// CSS selectors, as agents write them from habit. Part of a value is compared
// only with what the view shows. Anything else must be given whole, be on the
// allowlist and hold no secret, so no selector can spell one out.

const longestSelector = 400

// condition is one test of a selector, such as [name=q].
type condition struct{ name, operator, value string }

// The names of the conditions that are not on an attribute.
const onTag, onText = "<tag>", "<text>"

// selector has the conditions for each element, outermost first. A child
// counts as any descendant, since views leave wrappers out.
type selector [][]condition

var selectorSteps = sync.OnceValue(func() *regexp.Regexp {
	const word, quoted = `((?:[\pL\pN_-]|\\.)+)`, `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`
	return regexp.MustCompile(`^(?:(\s*,\s*|\s*>+\s*|\s+)|([a-z][a-z0-9-]*)|#` + word + `|\.` + word +
		`|\[\s*([\w-]+)\s*(?:([*^$~]?=)\s*(` + quoted + `|[^\]\s]*)\s*i?)?\]` +
		`|:(?:has-text|text|contains)\((` + quoted + `)\)|:visible|\*)`)
})

// parseSelectors returns the alternatives of a selector, or nil for a target that is none.
func parseSelectors(target string) (alternatives []selector) {
	target = strings.TrimPrefix(strings.TrimSpace(target), "css=")
	const bareTags = " input textarea select button form table body h1 h2 h3 h4 h5 h6 "
	if len(target) > longestSelector || !strings.ContainsAny(target, "#.[:>") && !strings.Contains(bareTags, " "+target+" ") {
		return nil
	}
	current := selector{nil}
	for target != "" {
		step := selectorSteps().FindStringSubmatch(target)
		if step == nil {
			return nil
		}
		target = target[len(step[0]):]
		switch last := &current[len(current)-1]; {
		case strings.Contains(step[1], ","):
			alternatives, current = append(alternatives, current), selector{nil}
		case step[1] != "":
			current = append(current, nil)
		case step[2] != "":
			*last = append(*last, condition{onTag, "=", step[2]})
		case step[3] != "":
			*last = append(*last, condition{"id", "=", unquote(step[3])})
		case step[4] != "":
			*last = append(*last, condition{"class", "~=", unquote(step[4])})
		case step[5] != "":
			*last = append(*last, condition{strings.ToLower(step[5]), step[6], unquote(step[7])})
		case step[8] != "":
			*last = append(*last, condition{onText, "*=", squeeze(unquote(step[8]))})
		}
	}
	return slices.DeleteFunc(append(alternatives, current), func(s selector) bool { return len(s[len(s)-1]) == 0 })
}

// UnreadSelector reports whether a target is XPath, or CSS of a kind that Locate does not read.
func UnreadSelector(target string) bool {
	return unreadForms().MatchString(target) && parseSelectors(target) == nil
}

var unreadForms = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\(?\.?//|xpath=)|^(?:css=|[a-z0-9]*[#.\[][a-zA-Z_]|[a-z0-9]+:[a-z]).*?(?::(?:nth-|first-|last-|not\(|has\(|is\(|checked)| [+~] |>> *nth)|^[a-z0-9]+:(?:nth-|first-|last-|not\(|has\()`)
})

func unquote(value string) string {
	if len(value) >= 2 && chars.OneOf(value[0], `"'`) {
		value = value[1 : len(value)-1]
	}
	return strings.ReplaceAll(value, `\`, "")
}

// selection matches selectors against one view.
type selection struct {
	view  *View
	items map[*dom.Node]*item
}

// selected returns the items that a selector names. For an element that has no
// line of its own, they are the outermost ones inside it.
func (v *View) selected(target string) (found []*item) {
	alternatives := parseSelectors(target)
	if len(alternatives) == 0 {
		return nil
	}
	s := selection{v, map[*dom.Node]*item{}}
	items := slices.Collect(v.root.all()) // a fold's would be others at each pass
	for _, it := range items {
		s.items[it.node] = cmp.Or(s.items[it.node], it)
	}
	fits := func(n *dom.Node) bool {
		return slices.ContainsFunc(alternatives, func(chain selector) bool { return s.fits(n, chain) })
	}
	for _, it := range items {
		if !it.role.is(words) && fits(it.node) {
			found = append(found, it)
		}
	}
	if found != nil {
		return found
	}
	known := map[*dom.Node]bool{nil: false}
	var inside func(n *dom.Node) bool
	inside = func(n *dom.Node) bool {
		if _, found := known[n]; !found {
			known[n] = inside(n.Parent) || fits(n)
		}
		return known[n]
	}
	for _, it := range items {
		if it.parent != nil && inside(it.node) && !inside(it.parent.node) {
			found = append(found, it)
		}
	}
	return found
}

func (s selection) fits(n *dom.Node, chain selector) bool {
	meets := func(n *dom.Node, conditions []condition) bool {
		return n.Document == nil && !slices.ContainsFunc(conditions, func(c condition) bool { return !s.meets(n, c) })
	}
	left := len(chain) - 1
	if !meets(n, chain[left]) {
		return false
	}
	for n = n.Parent; n != nil && left > 0; n = n.Parent {
		if meets(n, chain[left-1]) {
			left--
		}
	}
	return left == 0
}

func (s selection) meets(n *dom.Node, c condition) bool {
	it := s.items[n]
	value, present := n.Lookup(c.name)
	var shown []string
	switch c.name {
	case onText:
		return it != nil && c.fitsPart(squeeze(flatText(it)))
	case onTag:
		value, present = n.Tag, true
	case "type":
		value = cmp.Or(n.InputType(), strings.ToLower(value), "submit")
		present = present || n.Tag == "input" || n.Tag == "button"
	case "value":
		kind := n.InputType()
		present = present && (n.IsButton() || kind == "radio" || kind == "checkbox")
	case "href", "placeholder", "aria-label", "title", "alt":
		if it != nil && c.name == "href" {
			shown = []string{it.href}
		} else if it != nil {
			shown = []string{it.name, it.hint}
		}
	case "id", "class", "name", "role", "for", "autocomplete", "contenteditable", "disabled", "required",
		"data-testid", "data-test-id", "data-test", "data-cy", "data-qa":
	default:
		return false
	}
	if !present || c.operator == "" {
		return present
	}
	whole := value == c.value || c.operator == "~=" && slices.Contains(strings.Fields(value), c.value)
	return slices.ContainsFunc(shown, c.fitsPart) || whole && s.view.nameable(n, c.value)
}

func (c condition) fitsPart(shown string) bool {
	switch c.operator {
	case "*=":
		return strings.Contains(shown, c.value)
	case "^=":
		return strings.HasPrefix(shown, c.value)
	case "$=":
		return strings.HasSuffix(shown, c.value)
	}
	return shown != "" && shown == c.value
}

// nameable reports whether a selector may confirm one of an element's values.
// A stranger's are not searched: it could plant guesses, and see which are refused.
func (s *Scrubber) nameable(n *dom.Node, value string) bool {
	return !s.approved(n.Owner().Origin) || !s.finds(value, func(match.Hit) bool { return true })
}
