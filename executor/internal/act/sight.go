package act

import (
	"context"
	"slices"
	"sync"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/scrub"
)

// sight is a snapshot with its view.
type sight struct {
	snap *chrome.Snapshot
	view *scrub.View
	// labelled lists the elements whose own text has a label, and the fields that hold one.
	labelled func() (texts, fields []*dom.Node)
	editors  []*dom.Node
}

// see scrubs a snapshot. Every view that an action uses or shows is made here.
func (s *Actor) see(ctx context.Context, snap *chrome.Snapshot) (*sight, error) {
	seen := &sight{snap: snap}
	for n := range snap.Page.Root.All() {
		if n.Ref != 0 && isEditor(n) {
			// An editor keeps its selection in there, which may be part of a secret.
			n.Value, seen.editors = "", append(seen.editors, n)
		}
	}
	for _, editor := range seen.editors {
		dropLayerRefs(editor)
	}
	s.renewRefs(snap)
	var err error
	if seen.view, err = s.gate.View(ctx, snap); err != nil {
		return nil, err
	}
	seen.labelled = sync.OnceValues(seen.view.Labelled)
	for _, editor := range seen.editors {
		texts, fields := seen.labelled()
		if slices.Contains(fields, editor) || slices.ContainsFunc(texts, editorBox(editor).Contains) {
			s.closedEditors[snap.Element(editor)] = true
		}
	}
	return seen, nil
}

// look captures the page and scrubs it. While the page stands as the agent saw it, so do its refs.
func (s *Actor) look(ctx context.Context) (*sight, error) {
	snap, err := s.browser.Look(ctx, chrome.CaptureOptions{KnownListeners: s.stands()})
	if err != nil {
		return nil, err
	}
	return s.see(ctx, snap)
}

// glance is look, or what the agent saw last if no element has changed since. A field's value may have.
func (s *Actor) glance(ctx context.Context) (*sight, error) {
	if s.stands() {
		return s.turn.standing, nil
	}
	return s.look(ctx)
}

func (s *Actor) stands() bool {
	return s.turn.standing != nil && chrome.Locked(s.browser, func() bool { return s.browser.Changes == s.turn.began })
}

// holdsLabel reports whether a field holds a labelled value, in sight or scrolled out of an editor.
func (s *Actor) holdsLabel(seen *sight, field *dom.Node) bool {
	_, fields := seen.labelled()
	return slices.Contains(fields, field) || s.closedEditors[seen.snap.Element(field)]
}

// nodeOf returns the node of an element that has a ref, or nil.
func (seen *sight) nodeOf(element chrome.Element) *dom.Node {
	for n := range seen.snap.Page.Root.All() {
		if n.Ref != 0 && seen.snap.Element(n) == element {
			return n
		}
	}
	return nil
}
