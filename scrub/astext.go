package scrub

import (
	"strconv"
	"strings"
)

// deepestIndent keeps a deeply nested page from costing more in spaces than in words.
const deepestIndent = 12

// textWriter writes a node a line. Each line begins with our own "- ", "| " or
// "# ", so no page text ever starts one.
type textWriter struct {
	boxes   boxes
	targets bool // show every link's target, not only those that tell something
}

func (w textWriter) sheet(s sheet) []byte {
	size := 512
	for _, it := range s.items {
		size += int(it.size)
	}
	if s.pages > 1 {
		size = pageBytes + longestText
	}
	out := append(make([]byte, 0, size), "# "+untrustedTag...)
	for _, remark := range s.remarks {
		out = append(append(out, "\n# "...), remark...)
	}
	for _, it := range s.items {
		out = w.item(out, it, 0)
	}
	for _, line := range s.removed {
		out = append(append(out, "\n- gone: "...), strings.TrimPrefix(line, "- ")...)
	}
	if s.more != "" {
		out = append(append(out, "\n# "...), s.more...)
	}
	return out
}

func (w textWriter) item(out []byte, it *item, depth int) []byte {
	out = append(out, '\n')
	for range min(depth, deepestIndent) {
		out = append(out, "  "...)
	}
	out = w.line(out, it)
	if it.inline || len(it.children) == 0 {
		return out
	}
	if it.value == "" {
		out = append(out, ':')
	}
	for _, child := range it.children {
		out = w.item(out, child, depth+1)
	}
	return out
}

func (w textWriter) line(out []byte, it *item) []byte {
	switch it.role {
	case roleLine:
		return append(append(out, "| "...), it.value...)
	case roleNote:
		return append(append(out, "# "...), it.value...)
	}
	out = w.head(append(out, "- "...), it)
	if it.value != "" {
		out = append(append(out, ": "...), it.value...)
	}
	if it.inline && len(it.children) > 0 {
		out = w.content(append(out, ':'), it)
	}
	return out
}

func (w textWriter) head(out []byte, it *item) []byte {
	out = append(out, it.role.String()...)
	if it.name != "" {
		out = appendQuoted(append(out, ' '), it.name)
	}
	for state := range w.boxes.states(it) {
		out = append(append(append(out, " ["...), state...), ']')
	}
	if ref := it.ref(); ref != 0 {
		out = append(strconv.AppendInt(append(out, " [ref=e"...), int64(ref), 10), ']')
	}
	if it.hint != "" && it.value == "" {
		out = append(appendQuoted(append(out, " [placeholder="...), it.hint), ']')
	}
	if it.href != "" && it.href != it.name && (w.targets || it.state&external != 0 || it.name == "" && len(it.children) == 0) {
		const briefHref = 100
		href := it.href
		if !w.targets {
			href = clip(href, briefHref)
		}
		out = append(append(out, " -> "...), href...)
	}
	return out
}

// content writes all that is below an item onto its line.
func (w textWriter) content(out []byte, it *item) []byte {
	for i, child := range it.children {
		if child.role == roleCell && i > 0 || i == 1 && it.titled() {
			out = append(out, " |"...)
		}
		for range child.skipped {
			out = append(out, " |"...)
		}
		switch {
		case child.role.is(words):
			out = append(append(out, ' '), child.value...)
		case i == 0 && it.titled() && !child.actionable() && child.name != "" && child.value == "":
			out = append(append(out, ' '), child.name...)
		case child.actionable() || len(child.children) == 0 && child.role != roleCell:
			out = w.head(append(out, ' '), child)
			if child.value != "" {
				out = appendQuoted(append(out, ": "...), child.value)
			}
		}
		if child.node.Tag != "select" {
			out = w.content(out, child)
		}
	}
	return out
}

func appendQuoted(out []byte, text string) []byte {
	return append(append(append(out, '"'), strings.ReplaceAll(text, `"`, `\"`)...), '"')
}
