package scrub

import (
	"strconv"
	"strings"

	"keyusher/scrub/internal/match"
)

// htmlWriter writes the view's tree with the tags of its roles. No tag or
// attribute name comes from the page.
type htmlWriter struct{ boxes boxes }

func (w htmlWriter) sheet(s sheet) []byte {
	comment := func(out []byte, text string) []byte {
		return append(append(append(out, "\n<!-- "...), text...), " -->"...)
	}
	out := []byte("<!-- " + untrustedTag + " -->")
	for _, remark := range s.remarks {
		out = comment(out, remark)
	}
	if s.view.title != "" {
		out = append(appendHTML(append(out, "\n<title>"...), s.view.title, false), "</title>"...)
	}
	for _, it := range s.items {
		out = w.item(out, it, 0)
	}
	for _, line := range s.removed {
		out = append(appendHTML(append(out, "\n<del>"...), line, false), "</del>"...)
	}
	if s.more != "" {
		out = comment(out, s.more)
	}
	return out
}

func (w htmlWriter) item(out []byte, it *item, _ int) []byte {
	return w.element(append(out, '\n'), it, it.inline)
}

func (w htmlWriter) element(out []byte, it *item, inline bool) []byte {
	switch {
	case it.role == roleNote:
		return append(append(append(out, "<!-- "...), it.value...), " -->"...)
	case it.role == roleLine, it.role == roleText && inline:
		return appendHTML(out, it.value, false)
	}
	tag := htmlTag(it)
	out = append(append(out, '<'), tag...)
	content := ""
	if tag == "div" && it.role != roleGeneric {
		out = appendAttr(out, "role", it.role.String())
	}
	switch void := tag == "input" || tag == "img"; {
	case tag == "img":
		out = appendAttr(out, "alt", it.name)
	case it.role.is(captioned) && !void && it.value == "" && len(it.children) == 0:
		content = it.name
	case void || tag == "select":
		out = appendAttr(appendAttr(out, "aria-label", it.name), "value", it.value)
	default:
		out, content = appendAttr(out, "aria-label", it.name), it.value
	}
	if tag == "input" && it.inputType() == "" {
		out = appendAttr(out, "type", it.node.InputType())
	}
	out = appendAttr(appendAttr(out, "placeholder", it.hint), "href", it.href)
	for state := range w.boxes.states(it) {
		if name, value, valued := strings.Cut(state, "="); !valued {
			out = append(append(out, ' '), name...)
		} else if name != "level" {
			out = appendAttr(out, name, value)
		}
	}
	if ref := it.ref(); ref != 0 {
		out = appendAttr(out, "ref", refName(ref))
	}
	if out = append(out, '>'); tag == "input" || tag == "img" {
		return out
	}
	out = appendHTML(out, content, false)
	for i, child := range it.children {
		if !inline {
			out = append(out, '\n')
		} else if i > 0 && child.role != roleCell {
			out = append(out, ' ')
		}
		out = w.element(out, child, inline || child.inline)
	}
	return append(append(append(out, "</"...), tag...), '>')
}

func htmlTag(it *item) string {
	switch tag := roles[it.role].tag; {
	case it.role == roleHeading:
		return tag + strconv.Itoa(it.level())
	case it.role.is(words):
		return tag
	case it.role == roleCell && it.node.Tag == "th":
		return "th"
	case it.node.Tag == "textarea":
		return "textarea"
	case it.node.Tag == "input" && len(it.children) == 0:
		return "input"
	case tag == "input", tag == "select" && it.node.Tag != "select", tag == "img" && len(it.children) > 0:
		return "div"
	default:
		return tag
	}
}

func appendAttr(out []byte, name, value string) []byte {
	if value == "" {
		return out
	}
	return append(appendHTML(append(append(append(out, ' '), name...), `="`...), value, true), '"')
}

// appendHTML escapes scrubbed text, but not its labels, which are all ours.
func appendHTML(out []byte, text string, quoted bool) []byte {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '<' && strings.HasPrefix(text[i:], match.LabelOpen):
			length := strings.Index(text[i:], match.LabelClose) + len(match.LabelClose)
			out, i = append(out, text[i:i+length]...), i+length-1
		case c == '<':
			out = append(out, "&lt;"...)
		case c == '>':
			out = append(out, "&gt;"...)
		case c == '&':
			out = append(out, "&amp;"...)
		case c == '"' && quoted:
			out = append(out, "&quot;"...)
		default:
			out = append(out, c)
		}
	}
	return out
}
