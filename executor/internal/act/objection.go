package act

import (
	"context"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/scrub"
)

// objections are our words for the browser's own, which may quote a value or tell its length.
var objections = map[string]scrub.Wording{
	"invalid_empty":   scrub.Words("the browser will not send the form while %s is empty%s"),
	"invalid_type":    scrub.Words("the browser will not send the form, since %s takes another kind of value%s"),
	"invalid_pattern": scrub.Words("the browser will not send the form, since %s demands another format%s"),
	"invalid_length":  scrub.Words("the browser will not send the form, since %s demands another length%s"),
	"invalid":         scrub.Words("the browser will not send the form, since %s does not take its value%s"),
}

// noteObjection stands for the bubble that the browser draws, outside the page, at the
// field for which it has stopped a form. That field then has the focus.
func (s *Actor) noteObjection(ctx context.Context, a Action, snap *chrome.Snapshot) {
	if a.Verb != Click && a.Verb != Press && !a.Submit {
		return
	}
	for n := range snap.Page.Root.All() {
		if !n.Is(dom.Invalid) || !n.Is(dom.Focused) {
			continue
		}
		field := snap.Element(n)
		found := askAfterwards[chrome.Finding](ctx, s.browser, field.Doc, "objectionTo", chrome.Arg(field.ID))
		if found.Said != "" {
			found.Said = ": " + found.Said
		}
		if wording, objects := objections[found.State]; objects {
			s.browser.Quote(field.Doc.Origin, wording, refName(n), found.Said)
		}
	}
}
