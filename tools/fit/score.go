package main

import (
	"fmt"

	"keyusher/formdetect"
)

type score struct {
	logins, loginsRight int
	others, falseFills  int
	misses              []string // paths
}

func (t *score) add(samples []*sample, weights formdetect.Weights) {
	for _, s := range samples {
		if !s.scored() {
			continue
		}
		right := s.accepts(formdetect.Result{Forms: weights.Rank(s.candidates)}.Login())
		if s.HasLogin {
			t.logins++
		} else {
			t.others++
		}
		switch {
		case right && s.HasLogin:
			t.loginsRight++
		case !right && !s.HasLogin:
			t.falseFills++
		}
		if !right {
			t.misses = append(t.misses, s.path)
		}
	}
}

func (t score) String() string {
	pages := t.logins + t.others
	right := pages - len(t.misses)
	return fmt.Sprintf("%d/%d pages right (%.1f%%), login pages right %d/%d, other pages filled %d/%d (%.1f%%)",
		right, pages, percent(right, pages), t.loginsRight, t.logins, t.falseFills, t.others, percent(t.falseFills, t.others))
}

func percent(part, whole int) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
