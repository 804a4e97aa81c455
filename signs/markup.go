package signs

import (
	"strings"

	"keyusher/dom"
)

// markup is what an element's attributes say about it.
type markup struct {
	hints hint
	role  string
	live  bool // announced to screen readers
}

func (o *outline) markupOf(n *dom.Node) (m markup) {
	for _, attr := range n.Attrs {
		switch attr.Name {
		case "class":
			m.hints |= o.classHints(attr.Value)
		case "id", "data-testid", "data-test", "part", "slot", "theme", "severity", "variant":
			m.hints |= tokenHints(attr.Value)
		case "role":
			m.role = attr.Value
		case "aria-live":
			m.live = attr.Value != "off"
		case "aria-busy":
			if attr.Value == "true" {
				m.hints |= hintSpinner
			}
		case "aria-modal":
			m.hints |= hintDialog
		case "data-sitekey":
			m.hints |= hintCaptcha
		}
	}
	if strings.IndexByte(n.Tag, '-') > 0 { // a custom element is named for its job
		m.hints |= o.classHints(n.Tag)
	}
	if n.Tag == "progress" && !n.Has("value") || m.role == "progressbar" && !n.Has("aria-valuenow") {
		m.hints |= hintSpinner
	}
	if n.Tag == "img" && (hintsIn(n.Attr("alt"))|hintsIn(clip(n.Attr("src"))))&(hintCaptcha|hintPassive) == hintCaptcha {
		m.hints |= hintCaptcha
	}
	return m
}

// classHints remembers its answers, since a page repeats few class lists.
func (o *outline) classHints(classes string) hint {
	found, known := o.classes[classes]
	if known {
		return found
	}
	for class := range strings.FieldsSeq(classes) {
		// Utility classes such as "invalid:text-red-500" apply only in some state.
		if !strings.ContainsAny(class, ":[") {
			found |= tokenHints(class)
		}
	}
	o.classes[classes] = found
	return found
}

// tokenHints reads one class or id, in which "no-error" is no error.
func tokenHints(token string) hint {
	found := hintsIn(clip(token))
	if found.has(hintCalm) {
		found &^= hintAlarm
	}
	if found.has(hintIdle) {
		found &^= hintSpinner
	}
	return found
}

// clip bounds the work on an attribute, which may hold a whole picture.
func clip(value string) string {
	if strings.HasPrefix(value, "data:") {
		return ""
	}
	return value[:min(len(value), 400)]
}

func (m markup) alert(n *dom.Node) *alert {
	if n.Tag == "body" || n.Tag == "html" {
		return nil
	}
	if m.live || m.hints.has(hintAlert|hintAlarm) || m.role == "alert" || m.role == "alertdialog" || m.role == "status" {
		return &alert{alarm: m.hints.has(hintAlarm)}
	}
	return nil
}

func (m markup) dialog(n *dom.Node) bool {
	return n.Tag == "dialog" || m.role == "dialog" || m.role == "alertdialog" || m.hints.has(hintDialog) && n.Is(dom.Overlay)
}
