package dom

import (
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
)

// InputType returns an input's type as a browser reads it: in lower case, and
// "text" when it is missing or unknown. For any other node it returns "".
func (n *Node) InputType() string {
	if n.Tag != "input" {
		return ""
	}
	switch kind := strings.ToLower(n.Attr("type")); kind {
	case "button", "checkbox", "color", "date", "datetime-local", "email", "file", "hidden", "image", "month",
		"number", "password", "radio", "range", "reset", "search", "submit", "tel", "time", "url", "week":
		return kind
	}
	return "text"
}

// IsControl reports whether the node is an input, select, textarea or button.
func (n *Node) IsControl() bool {
	return n.Tag == "input" || n.Tag == "button" || n.Tag == "select" || n.Tag == "textarea"
}

// IsButton reports whether the node is a button by its tag, type or role.
func (n *Node) IsButton() bool {
	switch n.InputType() {
	case "submit", "button", "image", "reset":
		return true
	case "":
		return n.Tag == "button" || n.Attr("role") == "button"
	}
	return false
}

// IsTextField reports whether a person types into the node.
func (n *Node) IsTextField() bool {
	switch n.InputType() {
	case "text", "email", "password", "tel", "number", "search", "url":
		return true
	}
	return n.Tag == "textarea"
}

// OptionLabel returns what an option of a list reads.
func (n *Node) OptionLabel() string {
	if label := n.Attr("label"); label != "" {
		return label
	}
	var text strings.Builder
	for part := range n.All() {
		text.WriteString(part.Text)
	}
	return text.String()
}

// OptionPath returns an option's label after that of its group, which tells it from its namesakes.
func (n *Node) OptionPath() string {
	if n.Parent.Tag != "optgroup" || n.Parent.Attr("label") == "" {
		return n.OptionLabel()
	}
	return n.Parent.Attr("label") + " / " + n.OptionLabel()
}

var secretNames = sync.OnceValue(func() *Vocabulary {
	return NewVocabulary(`*password* | *passwd* | *passwort* | *passphrase* | *passcode* | pass | pwd | pw | pin |
		otp* | totp* | mfa* | 2fa* | 2 fa | one time code | onetimecode | verification code | verificationcode |
		security code | securitycode | auth code | sms code | recovery code | backup code |
		cc number | cc csc | cc exp | ccnum* | card number | cardnumber | card no | cvc* | cvv* | csc`)
})

// Sensitive reports whether a field's value must not be read: it is masked or
// hidden by its type, or is named as a password, a one-time code or a card's.
func (n *Node) Sensitive() bool {
	if kind := n.InputType(); kind == "password" || kind == "hidden" {
		return true
	}
	if !n.IsTextField() {
		return false
	}
	return n.Is(Masked) || secretNames().MatchName(n.Attr("autocomplete"))|
		secretNames().MatchName(n.Attr("name"))|secretNames().MatchName(n.Attr("id")) != 0
}

// readValue sets a parsed field's Value, or withholds it.
func readValue(n *Node) {
	switch n.Tag {
	case "input":
		n.Value = n.Attr("value")
	case "textarea":
		if len(n.Children) == 1 && n.Children[0].IsText() {
			n.Value, n.Children = n.Children[0].Text, nil
		}
	case "select":
		n.Value = chosenOption(n)
	default:
		return
	}
	if n.Value != "" && (n.IsTextField() || n.Tag == "select" || n.InputType() == "hidden") {
		n.Flags |= Filled
	}
	if n.Sensitive() {
		n.Flags |= Withheld
		n.Value = ""
		n.remove("value")
	}
}

// chosenOption returns the text that a closed select shows.
func chosenOption(list *Node) string {
	var chosen *Node
	for n := range list.All() {
		if n.Tag == "option" && (chosen == nil || n.Is(Checked)) {
			chosen = n
		}
	}
	if chosen == nil {
		return ""
	}
	return chosen.Content(MaxName)
}

func (n *Node) remove(name string) {
	n.Attrs = slices.DeleteFunc(n.Attrs, func(attr Attr) bool { return attr.Name == name })
}

// Inputs returns the page's input elements in the order that numbers them:
// those of the parsed file as TreeInputs has them, then those of its shadow
// roots and frames. A page that was not parsed has them in document order.
func (p *Page) Inputs() []*Node {
	inputs := slices.Clone(p.numbered)
	seen := make(map[*Node]bool, len(inputs))
	for _, input := range inputs {
		seen[input] = true
	}
	for n := range p.Root.All() {
		if n.Tag == "input" && !seen[n] {
			inputs = append(inputs, n)
		}
	}
	return inputs
}

// TreeInputs returns a parsed file's input elements in order, outside templates.
func TreeInputs(tree *html.Node) []*html.Node {
	return appendInputs(nil, tree)
}

func appendInputs(inputs []*html.Node, n *html.Node) []*html.Node {
	if n.Type == html.ElementNode && n.Data == "input" {
		inputs = append(inputs, n)
	}
	for child := n.FirstChild; child != nil && !isTemplate(n); child = child.NextSibling {
		inputs = appendInputs(inputs, child)
	}
	return inputs
}
