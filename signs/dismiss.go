package signs

import (
	"slices"

	"keyusher/dom"
)

// maxLayers bounds the layers that are read, since each may hold the others.
const maxLayers = 16

// dismiss finds what closes a consent banner or a promotion. It never closes a
// layer that is part of the login.
func (r *reader) dismiss() *dom.Node {
	read := 0
	for _, l := range r.layers {
		controls, fields := r.controls[l.controls.from:l.controls.to], r.fields[l.fields.from:l.fields.to]
		if len(controls) == 0 || l.words > 5*focusedPage || slices.ContainsFunc(fields, func(f field) bool { return f.node.Sensitive() }) {
			continue
		}
		if read++; read > maxLayers {
			break
		}
		var n *dom.Node
		switch says := r.sayings(r.passages[l.passages.from:l.passages.to]); {
		case len(fields) == 0 && (says.has(saysCookies) || slices.ContainsFunc(controls, answersCookies)):
			n = first(controls, doing(saysRefuse|isNo, 0), closes, doing(saysAccept|saysAllow, saysSetUp), isOK)
		case says.has(saysPromotion) && !says.has(saysSignIn|saysInterruption|saysGrantRequest):
			n = first(controls, closes, doing(isNo|saysLater, saysJump))
		}
		if n != nil {
			return n
		}
	}
	// A page of its own that asks about cookies has a refusal beside its acceptance.
	if r.words <= focusedPage && len(r.fields) == 0 && first(r.controls, doing(saysAccept, saysRefuse)) != nil {
		if says := r.sayings(r.passages); says.has(saysCookies) && !says.has(saysGrantRequest) {
			return first(r.controls, doing(saysRefuse, 0))
		}
	}
	return nil
}

func answersCookies(c control) bool {
	return c.says.has(saysCookies) && c.says.has(saysAccept|saysRefuse|saysAllow)
}

func closes(c *control) bool {
	switch c.caption {
	case "×", "✕", "✖", "x", "X":
		return true
	}
	return c.commands(saysClose) && !c.says.has(saysSignOut) && c.words <= 3 || c.words == 0 && c.hints.has(hintClose)
}

func isOK(c *control) bool { return c.says.has(isYes) }
