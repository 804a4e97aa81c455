package match

import (
	"slices"

	"keyusher/scrub/internal/chars"
)

// A site may show any piece of a token, so each ten symbols of it are looked
// for. But if each were answered with a label, an agent that knew nine could
// try the tenth, and so walk along the token. Pieces that hold none of the
// token's fixed blocks therefore get a label only twice.
const (
	mostInnerLabels = 2
	// These keep the index small. Longer and later tokens have their blocks alone.
	longestWithInner = 128
	mostInnerKeys    = 8192
)

func (x *Index) addInnerPieces(n *pattern) {
	for at := 1; at+fragmentSymbols < len(n.symbols) && len(x.inner) < mostInnerKeys; at++ {
		if fragment := n.symbols[at:][:fragmentSymbols]; at%fragmentSymbols != 0 && !commonplace(fragment) {
			x.sieve.Add(pack(fragment))
			x.inner[pack(fragment)] = n
		}
	}
}

// rationInner drops the inner pieces that are past their token's ration, or
// that touch a surer hit, whose label they must not stretch.
func (x *Index) rationInner(text string, hits []Hit) []Hit {
	if !slices.ContainsFunc(hits, func(h Hit) bool { return h.inner != 0 }) {
		return hits
	}
	covered := make([]bool, len(text))
	for _, h := range hits {
		for at := h.Start; at < h.End && h.inner == 0 && h.Label.Learned(); at++ {
			covered[at] = true
		}
	}
	return slices.DeleteFunc(hits, func(h Hit) bool {
		if h.inner == 0 {
			return false
		}
		if slices.Contains(covered[h.Start:h.End], true) || chars.Some(text[h.Start:h.End], chars.IsSpace) {
			return true
		}
		used := x.rations[h.serial]
		if len(used) < mostInnerLabels && !slices.Contains(used, h.inner) {
			x.rations[h.serial] = append(used, h.inner)
		}
		return !slices.Contains(x.rations[h.serial], h.inner)
	})
}
