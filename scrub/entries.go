package scrub

import (
	"cmp"
	"fmt"
)

// entry is an item that has a line of its own.
type entry struct {
	at     *item // the item, or the fold that has it
	reader *foldReader
	place  int32 // among the fold's entries
	parent int32 // an index, or -1
	depth  int32
	size   int32 // 0 until it is measured
	keep   bool
}

func (e entry) item() *item {
	if e.reader == nil {
		return e.at
	}
	return e.reader.read(e.at)[e.place].at
}

// lister turns a tree into entries.
type lister struct {
	allOptions bool
	// measure, if set, measures the entries of a fold while it is open.
	measure *ruler
}

// ruler tells how many bytes a writer takes for an entry.
type ruler struct {
	writer  writer
	scratch []byte
}

func (r *ruler) size(e entry) int32 {
	if e.size == 0 {
		r.scratch = r.writer.item(r.scratch[:0], e.own(), int(e.depth))
		return int32(len(r.scratch))
	}
	return e.size
}

func (l lister) list(entries []entry, items []*item, parent, depth int32) []entry {
	folded := 0
	var reader *foldReader
	for i, it := range items {
		if it.fold != nil {
			reader = cmp.Or(reader, &foldReader{})
			first := int32(len(entries))
			for place, e := range reader.read(it) {
				if e.parent += first; e.parent < first {
					e.parent = parent
				}
				if e.at, e.reader, e.place, e.depth = it, reader, int32(place), depth+e.depth; l.measure != nil {
					e.size = l.measure.size(e)
				}
				entries = append(entries, e)
			}
			continue
		}
		if !l.allOptions && it.role == roleOption && it.node.Tag == "option" && i >= fewOptions && it.state&selected == 0 {
			folded++
			continue
		}
		entries = append(entries, entry{at: it, parent: parent, depth: depth, keep: true})
		if !it.inline {
			entries = l.list(entries, it.children, int32(len(entries)-1), depth+1)
		}
	}
	if folded > 0 {
		list := items[0].parent
		note := fmt.Sprintf("%d more options: `view --within e%d` lists them", folded, list.ref())
		entries = append(entries, entry{at: &item{node: list.node, role: roleNote, value: note}, parent: parent, depth: depth, keep: true})
	}
	return entries
}

// own returns the entry's item without the children that are entries themselves.
func (e entry) own() *item {
	it := e.item()
	if it.inline || len(it.children) == 0 {
		return it
	}
	bare := *it
	bare.children = nil
	return &bare
}

// prune returns the tree of the kept entries, with their ancestors and the
// headers of their tables.
func prune(entries []entry) (roots []*item) {
	for i := len(entries) - 1; i >= 0; i-- {
		if parent := entries[i].parent; entries[i].keep && parent >= 0 && !entries[parent].keep {
			entries[parent].keep = true
			if first := &entries[parent+1]; first.item().state&header != 0 && first.item().inline {
				first.keep = true
			}
		}
	}
	copies := make([]*item, len(entries))
	for i, e := range entries {
		if !e.keep {
			continue
		}
		if copies[i] = e.own(); e.parent < 0 {
			roots = append(roots, copies[i])
		} else {
			copies[e.parent].children = append(copies[e.parent].children, copies[i])
		}
	}
	return roots
}
