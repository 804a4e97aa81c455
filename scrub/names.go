package scrub

import (
	"cmp"
	"strings"

	"keyusher/dom"
)

// rawNameLimit is well above what a view shows of a name, so that the cut
// before scrubbing falls in a part that is dropped after it.
const rawNameLimit = 2000

// name gives an item the name that is not its own content.
func (b *builder) name(it *item) {
	n, name := it.node, ""
	if it.role == roleCell || it.role == roleRow {
		return
	}
	if n.Has("aria-labelledby") || n.IsControl() && n.Tag != "button" {
		if name = b.labels().Label(n, rawNameLimit); len(name) > rawNameLimit-8 {
			name = name[:max(0, strings.LastIndexByte(name, ' '))]
		}
		if label := b.labels().LabelOf(n); label != nil {
			b.labelled[label] = it
		}
	}
	name = cmp.Or(name, strings.TrimSpace(n.Attr("aria-label")))
	switch {
	case it.role == roleImage:
		name = cmp.Or(name, pictureName(n))
	case it.role == roleButton && n.Tag == "input" && n.InputType() != "file":
		name = cmp.Or(n.Attr("aria-label"), n.Attr("alt"), n.Value, n.Attr("value"), name, n.Attr("title"), n.InputType())
	case it.role.is(field) || n.Tag == "input":
		placeholder := cmp.Or(n.Attr("placeholder"), n.Attr("aria-placeholder"))
		if name = cmp.Or(name, placeholder, n.Attr("title"), n.Attr("name")); name != placeholder {
			b.names.add(placeholder, &it.hint, it)
		}
		if n.InputType() == "file" && !n.Is(dom.Withheld) {
			b.names.add(n.Value, &it.value, it)
		}
	case it.role == roleFrame || it.role == roleTable:
		name = cmp.Or(name, n.Attr("title"))
	case name == "" && it.role.is(control) && !saysAnything(it):
		name = cmp.Or(tooltip(n), iconName(n))
	}
	b.names.add(name, &it.name, it)
}

func saysAnything(it *item) bool {
	for _, child := range it.children {
		if child.role != roleImage || pictureName(child.node) != "" {
			return true
		}
	}
	return false
}

func tooltip(n *dom.Node) string {
	for _, attr := range n.Attrs {
		switch attr.Name {
		case "title", "data-tooltip", "data-tooltip-content", "data-original-title", "data-bs-original-title", "data-tippy-content":
			if attr.Value != "" {
				return attr.Value
			}
		}
	}
	return ""
}

// pictureName returns what an image or an empty icon element stands for.
func pictureName(n *dom.Node) string {
	if n.Tag == "svg" {
		for _, child := range n.Children {
			if child.Tag == "title" && len(child.Children) > 0 {
				return child.Children[0].Text
			}
		}
	}
	return cmp.Or(n.Attr("alt"), n.Attr("aria-label"), tooltip(n))
}

// iconName guesses what a control with no words does, from the names that icon
// sets use, or else from its own id.
func iconName(control *dom.Node) string {
	const mostNodes = 8
	seen := 0
	for n := range control.All() {
		if seen++; seen > mostNodes {
			break
		}
		if _, symbol, _ := strings.Cut(cmp.Or(n.Attr("href"), n.Attr("xlink:href")), "#"); n.Tag == "use" && symbol != "" {
			return symbol
		}
		if name := cmp.Or(n.Attr("data-icon"), n.Attr("icon"), iconClass(n.Attr("class"))); name != "" {
			return name
		}
	}
	return cmp.Or(control.Attr("name"), control.Attr("id"), control.Attr("data-testid"))
}

func iconClass(classes string) string {
	for class := range strings.FieldsSeq(classes) {
		set, name, _ := strings.Cut(class, "-")
		switch name {
		case "", "solid", "regular", "light", "brands", "fw", "lg", "sm", "xs", "2x", "button", "btn", "only", "icon":
			continue
		}
		if strings.HasSuffix(set, "icon") || strings.HasSuffix(set, "icons") || strings.Contains(" fa bi mdi ti pi ri lucide feather ", " "+set+" ") {
			return name
		}
	}
	if words := strings.Fields(classes); len(words) == 2 && words[1] == "icon" {
		return words[0]
	}
	return ""
}
