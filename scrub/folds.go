package scrub

import (
	"iter"
	"slices"
	"sort"

	"keyusher/dom"
	"keyusher/scrub/internal/match"
)

// fold stands for a run of a long series. Its text is scrubbed with the rest of
// the page, but its items are made anew each time that they are read.
type fold struct {
	of     *folds
	run    *dom.Node
	around *item // its parent as the walk had it, with only the children that head a table
	// heading and untrusted are the walk's state at its start, and starts its place in each stream.
	heading   *dom.Node
	untrusted bool
	starts    [streamCount]int
	// How many of each the last walk made, for the next to make room at once.
	items  int
	pieces [streamCount]int
}

// folds is what all the folds of a view share.
type folds struct {
	index *dom.Index
	last  *fold
	texts [streamCount]string
	hits  [streamCount][]match.Hit
}

// walk makes the run's items, with a builder of their own.
func (f *fold) walk() (*builder, *item) {
	b := &builder{index: f.of.index, document: f.run.Owner(), heading: f.heading, boxes: boxes{}, labelled: map[*dom.Node]*item{}}
	b.slab = make([]item, 0, f.items)
	for i, s := range b.streams() {
		s.untrusted, s.pieces = f.untrusted, make([]piece, 0, f.pieces[i])
	}
	around := *f.around
	for _, n := range f.run.Unfold() {
		b.walk(n, &around)
	}
	return b, &around
}

// fold adds a run's text to the streams, and one item in the place of its own.
func (b *builder) fold(run *dom.Node, parent *item) {
	if b.folds == nil {
		b.folds = &folds{index: b.labels()}
	}
	around := *parent
	around.children = slices.Clip(slices.Clone(parent.children[:min(2, len(parent.children))]))
	f := &fold{of: b.folds, run: run, around: &around, heading: b.heading, untrusted: b.text.untrusted}
	if last := b.folds.last; last != nil {
		f.items, f.pieces = last.items, last.pieces
	}
	part, made := f.walk()
	// What depends on more than its own run is read in place, and kept.
	if b.inCode || b.label != nil || len(part.fields)+len(part.unread)+len(part.labelled) > 0 || len(around.children) < 2 {
		for _, n := range run.Unfold() {
			b.walk(n, parent)
		}
		return
	}
	it := b.newItem(run, roleFold, parent)
	it.fold, it.size, it.bulky = f, int32(len(part.text.raw)), true
	for i, s := range b.streams() {
		f.starts[i], f.pieces[i] = s.take(part.streams()[i], it), len(part.streams()[i].pieces)
	}
	f.items = 0
	for _, top := range made.children[len(around.children):] {
		for range top.all() {
			f.items++
		}
	}
	b.folds.last = f
	b.heading, b.paths = part.heading, append(b.paths, part.paths...)
}

// take appends another stream as one piece, which is never delivered, and returns where it starts.
func (s *stream) take(part *stream, it *item) (start int) {
	s.endLine()
	if start = len(s.raw); len(part.raw) > 0 {
		s.raw = append(s.raw, part.raw...)
		s.pieces = append(s.pieces, piece{start: start, end: len(s.raw), item: it, untrusted: s.untrusted})
		for _, seam := range part.seams {
			s.seams = append(s.seams, start+seam)
		}
	}
	return start
}

// placed returns the run's pieces of one stream, at their places in the page's.
func (f *fold) placed(b *builder, stream int) []piece {
	pieces := b.streams()[stream].pieces
	for i := range pieces {
		pieces[i].start, pieces[i].end = pieces[i].start+f.starts[stream], pieces[i].end+f.starts[stream]
	}
	return pieces
}

// textPieces returns the run's pieces of the text stream, for the rules that ask about their setting.
func (f *fold) textPieces() []piece {
	b, _ := f.walk()
	return f.placed(b, 0)
}

// keep holds on to the scrubbed streams.
func (f *folds) keep(b *builder) {
	for i, s := range b.streams() {
		f.texts[i], f.hits[i] = s.text, s.hits
	}
}

// unfold returns the scrubbed and shaped items that a fold stands for.
func (it *item) unfold() (items []*item) {
	f := it.fold
	b, around := f.walk()
	for i := range streamCount {
		hits := f.of.hits[i]
		hits = hits[sort.Search(len(hits), func(h int) bool { return hits[h].End > f.starts[i] }):]
		(&stream{text: f.of.texts[i], pieces: f.placed(b, i), hits: hits}).deliver(Label.Tag)
	}
	head := len(f.around.children)
	nameByNeighbours(&item{children: around.children[head:]})
	for _, child := range around.children[head:] {
		items = shape(items, child)
	}
	for _, child := range items {
		child.parent = it.parent
	}
	alignRows(items)
	return items
}

// unfolded yields items, with each fold's in its place.
func unfolded(items []*item) iter.Seq[*item] {
	return func(yield func(*item) bool) {
		for _, it := range items {
			if it.fold == nil {
				if !yield(it) {
					return
				}
				continue
			}
			for _, inner := range it.unfold() {
				if !yield(inner) {
					return
				}
			}
		}
	}
}

// foldReader finds the items of a fold's entries. It keeps one fold open, which
// serves a pass over the entries in order.
type foldReader struct {
	open    *item
	entries []entry
}

func (r *foldReader) read(it *item) []entry {
	if r.open != it {
		r.open, r.entries = it, lister{allOptions: true}.list(r.entries[:0], it.unfold(), -1, 0)
	}
	return r.entries
}

// sameNode also knows an element of a fold again, which is a new Node each time.
func sameNode(a, b *dom.Node) bool {
	return a == b || a.Handle != 0 && a.Handle == b.Handle && a.Tag == b.Tag && a.Owner() == b.Owner()
}
