package dom

import (
	"bufio"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

//go:embed render.css
var renderStyle string

// The HTML parser moves or drops elements that a script can put anywhere, such
// as a form in a form. Render writes those, and all that could load or run
// something, as a span that names its tag. Attributes likewise.
const (
	mark          = "data-keyusher-"
	markedAttr    = mark + "attr-"
	captureAttr   = mark + "capture"
	captureFormat = "1"
	// wrapperDepth counts the html and body elements around a rendered page.
	wrapperDepth = 2
)

// flagNames holds the name of each bit of Flags. They are part of the format.
var flagNames = [...]string{"hidden", "concealed", "block", "clickable", "editable", "masked", "filled", "withheld",
	"checked", "disabled", "focused", "shadow-host", "overlay", "alarming", "scrollable", "invalid", "ours"}

// Render writes a page as one HTML file that runs no script, loads nothing and
// submits nothing. Parse gives the same page back, but for what it does not
// keep: empty text nodes, NUL characters, the order of attributes and values
// that are Withheld.
//
// Render does not scrub.
func Render(w io.Writer, page *Page) error {
	r := renderer{out: bufio.NewWriter(w)}
	r.write("<!doctype html>\n<html")
	r.attr(captureAttr, captureFormat)
	if page.Live {
		r.attr(mark+"live", "")
	}
	r.write(`><head><meta charset="utf-8">`, "\n",
		`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; form-action 'none'">`,
		"\n<title>")
	if page.Root.Document != nil {
		r.text(page.Root.Document.Title)
	}
	r.write("</title>\n<style>\n", renderStyle, "</style></head>\n<body>")
	r.node(page.Root, nesting{depth: wrapperDepth})
	r.write("</body></html>\n")
	if r.tooDeep {
		return errTooDeep()
	}
	return r.out.Flush()
}

type renderer struct {
	out     *bufio.Writer
	tooDeep bool
}

// nesting holds the open elements that change how the parser treats a tag.
type nesting struct {
	depth                         int
	parent                        string
	paragraph, form, link, button bool
}

func (r *renderer) write(parts ...string) {
	for _, part := range parts {
		_, _ = r.out.WriteString(part) // Flush reports the error
	}
}

func (r *renderer) text(text string) {
	r.write(html.EscapeString(strings.ReplaceAll(text, "\x00", "\ufffd")))
}

func (r *renderer) attr(name, value string) {
	r.write(" ", name, `="`)
	r.text(value)
	r.write(`"`)
}

func (r *renderer) node(n *Node, in nesting) {
	if in.depth++; in.depth > MaxDepth {
		r.tooDeep = true
		return
	}
	tag := n.Tag
	if !in.keeps(n) {
		tag = "span"
	}
	r.write("<", tag)
	if tag != n.Tag {
		r.attr(mark+"tag", n.Tag)
	}
	r.attrs(n)
	r.state(n, tag)
	r.write(">")
	switch tag {
	case "input", "img", "br", "hr":
		return
	case "textarea":
		r.write("\n") // the parser drops one
		r.text(shownValue(n))
	}
	in.parent = tag
	in.paragraph, in.form = in.paragraph || tag == "p", in.form || tag == "form"
	in.link, in.button = in.link || tag == "a", in.button || tag == "button"
	for i, child := range n.Children {
		if !child.IsText() {
			r.node(child, in)
			continue
		}
		if i > 0 && n.Children[i-1].IsText() {
			r.write("<!---->")
		}
		r.text(child.Text)
	}
	r.write("</", tag, ">")
}

// keeps reports whether the element is harmless and parses back in its place.
func (in nesting) keeps(n *Node) bool {
	switch n.Tag {
	case "span", "label", "legend", "b", "i", "u", "em", "strong", "small", "code", "sub", "sup":
		return true
	case "div", "p", "ul", "ol", "main", "nav", "header", "footer", "section", "article", "aside", "fieldset", "blockquote":
		return !in.paragraph
	case "h1", "h2", "h3", "h4", "h5", "h6":
		return !in.paragraph && (len(in.parent) != 2 || in.parent[0] != 'h')
	case "li":
		return in.parent == "ul" || in.parent == "ol"
	case "form":
		return !in.paragraph && !in.form
	case "a":
		return !in.link
	case "button":
		return !in.button
	case "input", "img", "br", "textarea":
		return len(n.Children) == 0
	case "hr":
		return len(n.Children) == 0 && !in.paragraph
	case "select":
		return !slices.ContainsFunc(n.Children, func(child *Node) bool {
			return !child.IsText() && (child.Tag != "option" || slices.ContainsFunc(child.Children, isElement))
		})
	case "option":
		return in.parent == "select"
	}
	return false
}

func isElement(n *Node) bool { return !n.IsText() }

func (r *renderer) attrs(n *Node) {
	for _, attr := range n.Attrs {
		switch name := escapeName(attr.Name); {
		case name == "value" && n.Is(Withheld):
		case name == attr.Name && harmlessAttr(name):
			r.attr(name, attr.Value)
		default:
			r.attr(markedAttr+name, attr.Value)
		}
	}
}

func harmlessAttr(name string) bool {
	switch name {
	case "id", "class", "name", "type", "placeholder", "autocomplete", "inputmode", "maxlength", "size", "required",
		"readonly", "for", "role", "alt", "title", "lang", "dir", "tabindex", "method":
		return true
	}
	return strings.HasPrefix(name, "aria-") || strings.HasPrefix(name, "data-") && !strings.HasPrefix(name, mark)
}

// escapeName percent-encodes whatever the parser might end a name at or change.
func escapeName(name string) string {
	var escaped strings.Builder
	for _, c := range []byte(name) {
		if isLower(c) || isDigit(c) || c == '-' || c == '_' {
			escaped.WriteByte(c)
		} else {
			fmt.Fprintf(&escaped, "%%%02x", c)
		}
	}
	return escaped.String()
}

func shownValue(n *Node) string {
	if n.Is(Withheld) {
		return ""
	}
	return n.Value
}

// state writes what a node has beside its attributes.
func (r *renderer) state(n *Node, tag string) {
	var flags []string
	for bit, name := range flagNames {
		if n.Is(1 << bit) {
			flags = append(flags, name)
		}
	}
	if flags != nil {
		r.attr(mark+"flags", strings.Join(flags, " "))
	}
	if value := shownValue(n); value != "" && tag == "input" {
		r.attr("value", value)
	} else if value != "" {
		r.attr(mark+"value", value)
	}
	if n.Is(Checked) && tag == "input" {
		r.write(" checked")
	} else if n.Is(Checked) && tag == "option" {
		r.write(" selected")
	}
	if n.Box != (Box{}) {
		r.attr(mark+"box", fmt.Sprint(n.Box.X, n.Box.Y, n.Box.Width, n.Box.Height))
	}
	if n.Ref != 0 {
		r.attr(mark+"ref", fmt.Sprint(n.Ref))
	}
	if n.Handle != 0 {
		r.attr(mark+"handle", fmt.Sprint(n.Handle))
	}
	if n.Document != nil {
		r.attr(mark+"url", n.Document.URL)
		r.attr(mark+"title", n.Document.Title)
		r.attr(mark+"origin", n.Document.Origin.String())
	}
}
