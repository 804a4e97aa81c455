package scrub

import "slices"

// A site may show any piece of a token, so each ten symbols of it are looked
// for. But if each were answered with a label, an agent that knew nine could
// try the tenth, and so walk along the token. Pieces that hold none of the
// token's fixed blocks therefore get a label only twice.
const (
	mostMiddles = 2
	// These keep the index small. Longer and later tokens have their blocks alone.
	longestWithMiddles = 128
	mostMiddleKeys     = 8192
)

func (x *index) addMiddles(n *needle) {
	for at := 1; at+fragmentSymbols < len(n.symbols) && len(x.middles) < mostMiddleKeys; at++ {
		if fragment := n.symbols[at:][:fragmentSymbols]; at%fragmentSymbols != 0 && !commonplace(fragment) {
			x.sieve.add(pack(fragment))
			x.middles[pack(fragment)] = n
		}
	}
}

// rationMiddles drops the middle pieces that are past their token's ration, or
// that touch a surer hit, whose label they must not stretch. The caller holds the lock.
func (s *Scrubber) rationMiddles(text string, hits []hit) []hit {
	if !slices.ContainsFunc(hits, func(h hit) bool { return h.middle != 0 }) {
		return hits
	}
	covered := make([]bool, len(text))
	for _, h := range hits {
		for at := h.start; at < h.end && h.middle == 0 && h.label.learned(); at++ {
			covered[at] = true
		}
	}
	return slices.DeleteFunc(hits, func(h hit) bool {
		if h.middle == 0 {
			return false
		}
		if slices.Contains(covered[h.start:h.end], true) || some(text[h.start:h.end], isSpace) {
			return true
		}
		used := s.middles[h.serial]
		if len(used) < mostMiddles && !slices.Contains(used, h.middle) {
			s.middles[h.serial] = append(used, h.middle)
		}
		return !slices.Contains(s.middles[h.serial], h.middle)
	})
}
