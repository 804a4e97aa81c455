package scrub

import (
	"fmt"
	"iter"

	"keyusher/dom"
)

// boxes holds where each run of text lies. A writer with nil boxes writes none.
type boxes map[*item]dom.Box

// states yields an item's states, and then its box in the viewport.
func (b boxes) states(it *item) iter.Seq[string] {
	if b == nil {
		return it.states()
	}
	return func(yield func(string) bool) {
		for state := range it.states() {
			if !yield(state) {
				return
			}
		}
		if box := b.of(it); box != (dom.Box{}) {
			yield(fmt.Sprintf("box=%d,%d,%d,%d", box.X, box.Y, box.Width, box.Height))
		}
	}
}

func (b boxes) of(it *item) dom.Box {
	box := it.node.Box
	if it.role.is(words) {
		box = b[it]
	}
	if box.Width == 0 && box.Height == 0 {
		return dom.Box{}
	}
	// The room that a secret takes would tell of its letters.
	if step := int32(100); it.node.Tag != "input" && it.node.Tag != "textarea" && it.holdsSecret() {
		box.X -= box.X % (step / 5)
		box.Width += step - box.Width%step
	}
	return it.node.InViewport(box)
}

// holdsSecret reports whether the item's own words have a label that is more than a name.
func (it *item) holdsSecret() bool { return hasSecretLabel(it.name) || hasSecretLabel(it.value) }
