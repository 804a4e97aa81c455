package gate

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/scrub"
)

// Text that the agent moves about in a page, or between pages, without writing it out.

var errCarried = fault.New("secret_protected", "the clipboard or the drag holds a secret, or something like one that no view has shown",
	"read the text with `view`, and write what it shows with `fill`")

// splice is a Splice of js/editors.js, which counts in UTF-16.
type splice struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
}

// SpliceForAgent calls a script function that changes parts of a field's text. The rest never leaves the page.
func (g *Gate) SpliceForAgent(ctx context.Context, snap *chrome.Snapshot, field chrome.Element, function, text string, splices []scrub.Splice) error {
	var result strings.Builder
	done, units := 0, 0
	reach := func(to int) int {
		units += len(utf16.Encode([]rune(text[done:to])))
		done = to
		return units
	}
	converted := make([]splice, len(splices))
	for i, s := range splices {
		written, err := g.expand(s.Text, field.Doc.Origin, nil)
		if err != nil {
			return err
		}
		result.WriteString(text[done:s.Start] + written)
		converted[i] = splice{reach(s.Start), reach(s.End), written}
	}
	// A guess could be put together from pieces.
	if err := g.Hear(result.String() + text[done:]); err != nil {
		return err
	}
	g.AgentTyped(snap)
	return field.Run(ctx, function, chrome.Arg(converted), chrome.Arg(reach(len(text))))
}

// CarryForAgent judges what a paste or a drag would bring to a snapshot's page: its plain text first, then any other formats.
func (g *Gate) CarryForAgent(snap *chrome.Snapshot, texts []string) error {
	all := strings.Join(texts, "\n")
	if strings.TrimSpace(all) == "" {
		return nil
	}
	// A refusal would confirm a guess that a stranger's page has planted.
	if err := g.Hear(all); err != nil {
		return err
	}
	holds, err := g.scrubber.HoldsFile(strings.NewReader(all), int64(len(all)))
	for _, doc := range snap.Docs {
		holds = holds || doc.Frame.Parent == nil && !g.Trusts(doc.Origin) && g.scrubber.MentionsUsername(all)
	}
	if holds || err != nil {
		return errCarried
	}
	g.AgentTyped(snap)
	return g.HearKeys(texts[0])
}

// PasteForAgent is CarryForAgent for the clipboard, which a page's Copy button
// can fill with a key that it has never shown. So a word that could be one must be in a view.
func (g *Gate) PasteForAgent(snap *chrome.Snapshot, texts []string, views ...*scrub.View) error {
	if err := g.CarryForAgent(snap, texts); err != nil || len(texts) == 0 {
		return err
	}
	return g.refuseUnseenKey(texts[0], views)
}

// DragForAgent is PasteForAgent for a native drag, whose formats come in any order. Selected text
// has two: plain and marked up. Any other drag is of an item, and may have the page's names for it.
func (g *Gate) DragForAgent(snap *chrome.Snapshot, texts []string, views ...*scrub.View) error {
	var plain, markup []string
	for _, text := range texts {
		if strings.HasPrefix(text, "<") {
			markup = append(markup, text)
		} else if text != "" {
			plain = append(plain, text)
		}
	}
	if texts = slices.Concat(plain, markup); len(plain) == 1 && len(markup) == 1 {
		return g.PasteForAgent(snap, texts, views...)
	}
	if err := g.CarryForAgent(snap, texts); err != nil {
		return err
	}
	return g.refuseUnseenKey(scrub.BeyondIdentifiers(strings.Join(texts, " ")), views)
}

func (g *Gate) refuseUnseenKey(text string, views []*scrub.View) error {
	const shortestKey = 12
	for word := range strings.FieldsSeq(text) {
		mixed := len(word) >= shortestKey && strings.ContainsFunc(word, unicode.IsDigit) && !strings.Contains(word, "://")
		seen := func(v *scrub.View) bool { return v != nil && v.Contains(word) }
		if mixed && !slices.ContainsFunc(views, seen) && scrub.HasLabel(g.scrubber.Text("API key: "+word).String()) {
			return errCarried
		}
	}
	return nil
}

// CopyForAgent puts the agent's own text on the clipboard.
func (g *Gate) CopyForAgent(ctx context.Context, doc *chrome.Document, text string) error {
	if scrub.HasLabel(text) {
		return errLabel
	}
	at, err := chrome.RunAsPerson[chrome.Aim](ctx, doc, "writeClipboard", chrome.Arg(text))
	if err != nil {
		return err
	}
	return at.Err(chrome.Element{Doc: doc})
}
