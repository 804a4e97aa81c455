package dom

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"keyusher/fault"
	"keyusher/origin"
)

// IsRendered reports whether Render wrote the parsed file.
func IsRendered(tree *html.Node) bool {
	root := firstElement(tree, "html")
	return root != nil && TreeAttr(root, captureAttr) != ""
}

func firstElement(parent *html.Node, tag string) *html.Node {
	if parent == nil {
		return nil
	}
	for child := range parent.ChildNodes() {
		if child.Type == html.ElementNode && child.Data == tag {
			return child
		}
	}
	return nil
}

// restore undoes Render. Flags are read, not worked out again.
func (b *builder) restore(tree *html.Node) *Page {
	root := firstElement(tree, "html")
	top := firstElement(firstElement(root, "body"), "span")
	switch {
	case TreeAttr(root, captureAttr) != captureFormat:
		b.err = fault.New("bad_capture", "the capture is in a format that this version does not know", "upgrade keyusher")
	case top == nil || TreeAttr(top, mark+"tag") != DocumentTag:
		b.err = fault.New("bad_capture", "the capture's body holds no document", "capture the page again")
	default:
		live := slices.ContainsFunc(root.Attr, func(attr html.Attribute) bool { return attr.Key == mark+"live" })
		return &Page{Root: b.restoreNode(top), Live: live}
	}
	return nil
}

func (b *builder) restoreNode(source *html.Node) *Node {
	n := b.node(place{})
	if source.Type == html.TextNode {
		n.Text = source.Data
		return n
	}
	n.Tag = source.Data
	if tag := TreeAttr(source, mark+"tag"); tag != "" {
		n.Tag = tag
	}
	if n.Tag == DocumentTag {
		n.Document = &Document{
			URL:    TreeAttr(source, mark+"url"),
			Title:  TreeAttr(source, mark+"title"),
			Origin: origin.Of(TreeAttr(source, mark+"origin")),
		}
	}
	for _, attr := range source.Attr {
		n.restoreAttr(attr.Key, attr.Val)
	}
	if source.Data == "input" {
		b.inputs[source] = n
	}
	for child := source.FirstChild; child != nil && source.Data != "textarea" && b.err == nil; child = child.NextSibling {
		if child.Type == html.TextNode || child.Type == html.ElementNode {
			n.Append(b.restoreNode(child))
		}
	}
	return n
}

func (n *Node) restoreAttr(name, value string) {
	switch name {
	case "value", mark + "value":
		n.Value = value
	case mark + "flags":
		for word := range strings.FieldsSeq(value) {
			if bit := slices.Index(flagNames[:], word); bit >= 0 {
				n.Flags |= 1 << bit
			}
		}
	case mark + "box":
		if sides := strings.Fields(value); len(sides) == 4 {
			n.Box = Box{number(sides[0]), number(sides[1]), number(sides[2]), number(sides[3])}
		}
	case mark + "ref":
		n.Ref = number(value)
	case mark + "handle":
		n.Handle = number(value)
	default:
		if escaped, marked := strings.CutPrefix(name, markedAttr); marked {
			if original, err := url.PathUnescape(escaped); err == nil {
				n.Attrs = append(n.Attrs, Attr{original, value})
			}
		} else if harmlessAttr(name) {
			n.Attrs = append(n.Attrs, Attr{name, value})
		}
	}
}

func number(text string) int32 {
	n, _ := strconv.ParseInt(text, 10, 32) // 0 if someone edited it into something else
	return int32(n)
}
