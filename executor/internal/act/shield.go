package act

import (
	"context"
	"slices"

	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/scrub"
)

var (
	errSelected = fault.New("secret_protected", "the selection reached a line that has a label, so it was emptied",
		"select only lines without one, or write the text with `fill`")
	selectionEmptied = scrub.Words("a selection that reached a label was emptied")
	errCancelled     = fault.New("secret_protected", "the gesture was cancelled, since it was in a field that holds a secret",
		"change its text with `replace` or `fill`")
)

// shield has the page's documents undo each selection or gesture that reaches a
// label, until the action ends. js/shield.js does that before the page can see it.
func (s *Actor) shield(ctx context.Context, seen *sight) error {
	type ids struct{ texts, fields []int32 }
	byDoc := map[*chrome.Document]ids{}
	texts, fields := seen.labelled()
	for _, n := range texts {
		element := seen.snap.Element(n)
		byDoc[element.Doc] = ids{append(byDoc[element.Doc].texts, element.ID), byDoc[element.Doc].fields}
	}
	for _, n := range slices.Concat(fields, seen.editors) {
		if element := seen.snap.Element(editorBox(n)); s.holdsLabel(seen, n) {
			byDoc[element.Doc] = ids{byDoc[element.Doc].texts, append(byDoc[element.Doc].fields, element.ID)}
		}
	}
	for doc, labelled := range byDoc {
		if !slices.Contains(s.turn.shielded, doc) {
			s.turn.shielded = append(s.turn.shielded, doc)
		}
		if _, err := chrome.Run[chrome.Nothing](ctx, doc, "raiseShield", chrome.Arg(labelled.texts), chrome.Arg(labelled.fields)); err != nil {
			return err
		}
	}
	return nil
}

// lowerShields says what they had to undo.
func (s *Actor) lowerShields(ctx context.Context) (emptied, cancelled bool) {
	for _, doc := range s.turn.shielded {
		switch askAfterwards[string](ctx, s.browser, doc, "lowerShield") {
		case "emptied":
			emptied = true
		case "cancelled":
			cancelled = true
		}
	}
	s.turn.shielded = nil
	return emptied, cancelled
}
