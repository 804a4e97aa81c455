package scrub

import (
	"strings"

	"keyusher/dom"
)

// stateOf reads an element's state from its flags and ARIA attributes.
func stateOf(n *dom.Node, r role) (s state) {
	set := func(bit state, when bool) {
		if when {
			s |= bit
		}
	}
	set(checked, n.Is(dom.Checked) && r != roleOption)
	set(selected, n.Is(dom.Checked) && r == roleOption)
	set(mixed, n.Is(dom.Mixed))
	set(disabled, n.Is(dom.Disabled))
	set(active, n.Is(dom.Focused) && r.is(control))
	set(scrollable, n.Is(dom.Scrollable) && n.Ref != 0 && !r.is(field))
	set(invalid, n.Is(dom.Invalid) && n.Is(dom.Filled|dom.Focused))
	set(modal, r == roleDialog && n.Is(dom.Overlay) && n.Attr("aria-modal") != "false")
	if n.Tag == "summary" && n.Parent != nil {
		set(expanded, n.Parent.Has("open"))
		set(collapsed, !n.Parent.Has("open"))
	}
	styled := styledState(n, r)
	if n.Has("aria-checked") || n.Attr("aria-selected") == "true" {
		styled &^= checked | selected // the page's own word is enough
	}
	s |= styled
	for _, attr := range n.Attrs {
		on := attr.Value == "true"
		switch attr.Name {
		case "aria-checked":
			set(checked, on)
			set(mixed, attr.Value == "mixed")
		case "aria-selected":
			set(selected, on)
		case "aria-pressed":
			set(pressed, on)
		case "aria-expanded":
			set(expanded, on)
			set(collapsed, attr.Value == "false")
		case "aria-disabled":
			set(disabled, on)
		case "aria-invalid":
			set(invalid, on)
		case "aria-modal":
			set(modal, on && r == roleDialog)
		case "aria-current":
			set(current, attr.Value != "false" && attr.Value != "")
		case "aria-sort":
			set(ascending, attr.Value == "ascending")
			set(descending, attr.Value == "descending")
		case "readonly", "aria-readonly":
			set(readOnly, on || attr.Name == "readonly")
		case "required", "aria-required":
			set(required, on || attr.Name == "required")
		}
	}
	return s
}

// styledState reads the states that a page shows by a style alone, from the
// look of an item and the names of its classes.
func styledState(n *dom.Node, r role) (s state) {
	if n.Is(dom.Ticked) {
		s |= checked
	}
	if n.Is(dom.Barred) {
		s |= disabled
	}
	if r.is(field) || n.Tag == "input" || n.Ref == 0 && r != roleListItem {
		return s
	}
	for class := range strings.FieldsSeq(n.Attr("class")) {
		// Utility classes name a state in which they apply, as in "disabled:opacity-50".
		at := strings.LastIndexAny(class, "-_")
		if strings.Contains(class, ":") || at > 0 && deniesState(class[:at]) {
			continue
		}
		switch class[at+1:] {
		case "checked", "ticked":
			s |= checked
		case "selected":
			s |= selected
		case "disabled":
			s |= disabled
		}
	}
	if n.Is(dom.Dimmed) && !n.Is(dom.Disabled) && s&disabled == 0 {
		s |= dimmed
	}
	return s
}

func deniesState(prefix string) bool {
	switch prefix[strings.LastIndexAny(prefix, "-_")+1:] {
	case "not", "no", "non", "un", "has", "if", "when", "delete", "remove", "clear", "show", "hide":
		return true
	}
	return false
}
