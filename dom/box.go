package dom

// Box is a rectangle in CSS pixels from the corner of the node's own document.
type Box struct{ X, Y, Width, Height int32 }

// Union returns the least box around both. The zero Box is nowhere.
func (b Box) Union(other Box) Box {
	switch {
	case b == Box{}:
		return other
	case other == Box{}:
		return b
	}
	x, y := min(b.X, other.X), min(b.Y, other.Y)
	return Box{x, y, max(b.X+b.Width, other.X+other.Width) - x, max(b.Y+b.Height, other.Y+other.Height) - y}
}

// InViewport moves a box of the node's document to where it lies in the tab's viewport.
func (n *Node) InViewport(box Box) Box {
	for ; n != nil; n = n.Parent {
		if n.Document == nil {
			continue
		}
		box.X, box.Y = box.X-n.Document.ScrollX, box.Y-n.Document.ScrollY
		if frame := n.Parent; frame != nil {
			box.X, box.Y = box.X+frame.Box.X, box.Y+frame.Box.Y
		}
	}
	return box
}
