package scrub

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"keyusher/dom"
)

// rawNameLimit is well above what a view shows of a name, so that the cut
// before scrubbing falls in a part that is dropped after it.
const rawNameLimit = 2000

// name gives an item the name that is not its own content.
func (b *builder) name(it *item) {
	n := it.node
	if it.role == roleCell || it.role == roleRow {
		return
	}
	name := b.statedName(it)
	switch {
	case it.role.isPicture():
		if name = cmp.Or(name, pictureName(n)); name == "" && !n.Is(dom.Picture) && (it.ref() != 0 || fillsCell(n)) {
			name = iconName(n)
		}
	case it.role == roleButton && n.Tag == "input" && n.InputType() != "file":
		if !n.Has("aria-labelledby") {
			name = cmp.Or(n.Attr("aria-label"), n.Attr("alt"), n.Value, n.Attr("value"), name)
		}
		if !hasWords(name) && name != "" && tooltip(n) != "" {
			b.names.add(name, &it.value, it)
			name = ""
		}
		name = cmp.Or(name, tooltip(n), n.InputType())
	case it.role.is(field) || n.Tag == "input":
		if name == "" {
			name = b.wrapperName(n)
		}
		it.unnamed = name == "" && !n.Has("title")
		placeholder := placeholderOf(n)
		if name = cmp.Or(name, placeholder, n.Attr("title"), n.Attr("name")); name != placeholder {
			b.names.add(placeholder, &it.hint, it)
		}
		if n.InputType() == "file" && !n.Is(dom.Withheld) {
			b.names.add(n.Value, &it.value, it)
		}
	case it.role == roleListItem:
		name = cmp.Or(name, listNumber(n))
	case it.role == roleFrame || it.role == roleTable:
		name = cmp.Or(name, n.Attr("title"))
	case name != "" || !it.role.is(control):
	case !saysAnything(it):
		it.unnamed = it.role.isBox()
		if name = cmp.Or(pictureName(n), b.wrapperName(n), sizelessWords(n)); name != "" {
			it.unnamed = false
		} else {
			name = iconName(n)
		}
	case tooltip(n) != "" && !hasWords(n.Content(dom.MaxName)):
		name, it.signed = tooltip(n), true
	}
	b.names.add(name, &it.name, it)
}

func placeholderOf(n *dom.Node) string {
	return cmp.Or(n.Attr("placeholder"), n.Attr("aria-placeholder"))
}

// statedName returns the name that ARIA or a label element gives an item.
func (b *builder) statedName(it *item) (name string) {
	n := it.node
	takesLabel := it.role.is(field) || it.role.isBox()
	if n.Has("aria-labelledby") || n.Tag != "label" && (takesLabel || n.Tag == "input") {
		name = wholeWords(b.labels().Label(n, rawNameLimit))
		if label := b.labels().LabelOf(n); label != nil {
			b.labelled[label] = it
			if name == "" && !n.Is(dom.Editable) && (!it.role.is(field) || !label.Contains(n)) {
				name = wholeWords(label.Content(rawNameLimit))
			}
		}
	}
	return cmp.Or(name, strings.TrimSpace(n.Attr("aria-label")))
}

// wholeWords drops the last word of a name that may have been cut, as it may be half a secret.
func wholeWords(name string) string {
	if len(name) > rawNameLimit-8 {
		return name[:max(0, strings.LastIndexByte(name, ' '))]
	}
	return name
}

// wrapperName returns the label of a plain element that is there only to hold a control.
func (b *builder) wrapperName(n *dom.Node) string {
	const mostLevels = 3
	for wrapper, level := n.Parent, 0; wrapper != nil && level < mostLevels && holdsOnly(wrapper, n); wrapper, level = wrapper.Parent, level+1 {
		if r := roleOf(wrapper); r != roleNone && !r.is(control) && r != roleGroup {
			break
		}
		if wrapper.Has("aria-labelledby") {
			return wholeWords(b.labels().Label(wrapper, rawNameLimit))
		}
		if name := cmp.Or(wrapper.Attr("aria-label"), wrapper.Attr("label"), tooltip(wrapper)); name != "" {
			return name
		}
	}
	return ""
}

// holdsOnly reports whether a small element has no field or button but one.
func holdsOnly(wrapper, control *dom.Node) bool {
	const mostNodes = 24
	seen := 0
	for n := range wrapper.All() {
		rival := n != control && n.IsControl() && n.Visible() && (n.Tag != "button" || control.Tag == "button")
		if seen++; seen > mostNodes && !control.Contains(n) || rival {
			return false
		}
	}
	return true
}

// sizelessWords returns the caption that a page hides behind a control's icon.
func sizelessWords(control *dom.Node) string {
	for n := range control.All() {
		if !n.Is(dom.Sizeless) || n.Is(dom.Masked) {
			continue
		}
		// A hidden number is data that the page keeps back, and no caption.
		if words := wholeWords(n.Content(rawNameLimit)); strings.ContainsFunc(words, unicode.IsLetter) {
			return words
		}
	}
	return ""
}

// hasWords tells a caption from a sign, such as "+" or the "x" that closes a box.
func hasWords(text string) bool {
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return strings.ContainsFunc(text, isWord) && (len(text) > 1 || unicode.IsDigit(rune(text[0])))
}

func saysAnything(it *item) bool {
	for _, child := range it.children {
		switch {
		case child.role == roleImage && pictureName(child.node) == "", child.role == roleCanvas:
		case child.role == roleText && isIconGlyph(child.node):
		default:
			return true
		}
	}
	return false
}

// isIconGlyph reports whether an element's text means something only in an icon font.
func isIconGlyph(n *dom.Node) bool {
	return !strings.ContainsFunc(n.VisibleText(8), func(r rune) bool { return !unicode.Is(unicode.Co, r) }) && len(n.Children) == 1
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

// pictureName returns what an image, a shape or an empty icon element stands for.
func pictureName(n *dom.Node) string {
	for _, child := range n.Children {
		if child.Tag == "title" && len(child.Children) > 0 {
			return child.Children[0].Text
		}
	}
	return cmp.Or(n.Attr("alt"), n.Attr("aria-label"), tooltip(n))
}

// iconName guesses what a control with no words does, from the names that icon
// sets use, or else from its own id, or the shape and classes of a plain element.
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
	name := cmp.Or(control.Attr("name"), control.Attr("id"), control.Attr("data-testid"))
	// A button's only class says what it is for, where one of several would say how it looks.
	if name != "" || roleOf(control) != roleGeneric && (control.Tag != "button" || len(strings.Fields(control.Attr("class"))) != 1) {
		return name
	}
	switch control.Tag {
	case "circle", "ellipse", "rect", "polygon", "polyline", "line", "path":
		name = control.Tag + " "
	}
	const mostClasses = 2
	classes := strings.Fields(control.Attr("class"))
	return name + strings.Join(classes[:min(len(classes), mostClasses)], " ")
}

// fillsCell reports whether an icon is all that a cell has, and so is its value.
func fillsCell(icon *dom.Node) bool {
	return icon.Parent.Tag == "td" && (icon.Tag == "svg" || iconClass(icon.Attr("class")) != "") &&
		!slices.ContainsFunc(icon.Parent.Children, func(n *dom.Node) bool { return n != icon && (!n.IsText() || strings.TrimSpace(n.Text) != "") })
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
