package dom

import (
	"strconv"
	"strings"
)

// inherited is the state that an element passes to its descendants. CSS lets a
// descendant undo visibility, but not display or opacity.
type inherited struct{ undisplayed, invisible, concealed, disabled, preformatted bool }

func (s inherited) flags() Flags {
	if s.undisplayed || s.invisible {
		return Hidden
	}
	return 0
}

// settle sets the flags that a parsed element's tag, attributes and inline
// style imply. Style sheets are not read.
func settle(n *Node, state inherited) inherited {
	if isBlockTag(n.Tag) {
		n.Flags |= Block
	}
	undisplayed, style := hiddenByDefault(n), ""
	for _, attr := range n.Attrs {
		switch attr.Name {
		case "hidden":
			undisplayed = true
		case "style":
			style = attr.Value
		case "checked", "selected":
			n.Flags |= Checked
		case "disabled":
			if n.IsControl() || n.Tag == "fieldset" || n.Tag == "option" || n.Tag == "optgroup" {
				n.Flags |= Disabled
				state.disabled = true
			}
		case "contenteditable":
			if !strings.EqualFold(attr.Value, "false") {
				n.Flags |= Editable
			}
		case "onclick":
			if !n.IsControl() && n.Tag != "a" {
				n.Flags |= Clickable
			}
		}
	}
	if style != "" {
		undisplayed = applyStyle(n, strings.ToLower(style), undisplayed, &state)
	}
	kind := n.InputType()
	state.undisplayed = state.undisplayed || undisplayed || kind == "hidden"
	n.Flags |= state.flags()
	if state.preformatted {
		n.Flags |= Preformatted
	}
	if kind == "password" {
		n.Flags |= Masked
	}
	if n.IsControl() && state.disabled {
		n.Flags |= Disabled
	}
	if n.IsControl() && state.concealed && !n.Is(Hidden) {
		n.Flags |= Concealed
	}
	return state
}

// applyStyle reads an inline style, and returns whether it leaves the element undisplayed.
func applyStyle(n *Node, style string, undisplayed bool, state *inherited) bool {
	for declaration := range strings.SplitSeq(style, ";") {
		property, value, _ := strings.Cut(declaration, ":")
		value, _, _ = strings.Cut(value, "!")
		value = strings.TrimSpace(value)
		switch strings.TrimSpace(property) {
		case "display":
			undisplayed = value == "none" || isMetadataTag(n.Tag)
			if strings.HasPrefix(value, "inline") || value == "contents" {
				n.Flags &^= Block
			} else if value != "none" {
				n.Flags |= Block
			}
		case "visibility":
			if value != "inherit" {
				state.invisible = value == "hidden" || value == "collapse"
			}
		case "opacity":
			state.concealed = state.concealed || atMost(value, 0.05)
		case "left", "top", "right", "margin-left", "margin-top":
			state.concealed = state.concealed || atMost(value, -999)
		case "width", "height":
			state.concealed = state.concealed || n.IsControl() && atMost(value, 1)
		case "position":
			if value == "fixed" {
				n.Flags |= Overlay
			}
		case "cursor":
			if value == "pointer" && !n.IsControl() && n.Tag != "a" {
				n.Flags |= Clickable
			}
		case "white-space":
			state.preformatted = value == "pre" || value == "pre-wrap" || value == "break-spaces"
		case "color":
			if value == "red" || value == "#f00" || value == "#ff0000" {
				n.Flags |= Alarming
			}
		case "-webkit-text-security", "text-security":
			if value != "none" {
				n.Flags |= Masked
			}
		}
	}
	return undisplayed
}

// atMost compares a CSS number or length in pixels.
func atMost(value string, limit float64) bool {
	number, err := strconv.ParseFloat(strings.TrimSuffix(value, "px"), 64)
	return err == nil && number <= limit
}

func hiddenByDefault(n *Node) bool {
	if parent := n.Parent; parent.Tag == "details" && n.Tag != "summary" && !parent.Has("open") {
		return true
	}
	return isMetadataTag(n.Tag) || n.Tag == "dialog" && !n.Has("open")
}

func isMetadataTag(tag string) bool {
	switch tag {
	case "head", "title", "meta", "link", "base", "script", "style", "noscript", "noembed", "noframes",
		"datalist", "param", "rp", "desc", "defs", "metadata":
		return true
	}
	return false
}

func isBlockTag(tag string) bool {
	switch tag {
	case "address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd", "details",
		"dialog", "dir", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form",
		"h1", "h2", "h3", "h4", "h5", "h6", "header", "hgroup", "hr", "html", "legend", "li", "main", "menu",
		"nav", "ol", "optgroup", "option", "p", "pre", "search", "section", "summary",
		"table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul":
		return true
	}
	return false
}
