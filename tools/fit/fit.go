package main

import (
	"hash/fnv"
	"math"

	"keyusher/formdetect"
)

type example struct {
	candidate *formdetect.Candidate
	signsIn   bool
}

// examples returns the candidates whose truth the labels settle. Every one on a
// page with no login is false. On a login page, the others may be unlabelled
// logins, so they count only when they cannot be: when they have no password.
func examples(samples []*sample) (found []example) {
	for _, s := range samples {
		for i := range s.candidates {
			c := &s.candidates[i]
			form := c.SignIn()
			if !form.Kind.SignsIn() {
				continue
			}
			if right := s.accepts(&form); right || !s.HasLogin || s.scored() && !s.overlapsLogin(&form) {
				found = append(found, example{c, right})
			}
		}
	}
	return found
}

func (s *sample) overlapsLogin(form *formdetect.Form) bool {
	for _, login := range s.Logins {
		for _, field := range form.Fields {
			if s.among(field.Node, login.Username) || s.among(field.Node, login.Password) {
				return true
			}
		}
	}
	return false
}

// fit is logistic regression by coordinate descent. The penalty pulls each
// weight towards its prior, not towards zero, and no weight may change sign.
func fit(examples []example, pull float64) formdetect.Weights {
	priors, weights := formdetect.Priors(), formdetect.Priors()
	type key struct {
		signal int
		shape  formdetect.Shape
	}
	var keys []key
	showing := map[key][]int{}
	scores := make([]float64, len(examples))
	for i, e := range examples {
		scores[i] = weights.Score(e.candidate)
		for _, signal := range e.candidate.Signals {
			k := key{signal, e.candidate.Shape}
			if showing[k] == nil {
				keys = append(keys, k)
			}
			showing[k] = append(showing[k], i)
		}
	}
	const rounds, maxStep = 60, 0.5
	for range rounds {
		for _, k := range keys {
			weight, prior := &weights[k.signal].ByShape[k.shape], priors[k.signal].ByShape[k.shape]
			slope, curve := pull*(*weight-prior), pull
			for _, i := range showing[k] {
				p := 1 / (1 + math.Exp(-scores[i]))
				slope, curve = slope+p, curve+p*(1-p)
				if examples[i].signsIn {
					slope--
				}
			}
			step := min(max(-slope/curve, -maxStep), maxStep)
			if (*weight+step)*prior < 0 && weights[k.signal].Signal != "base" {
				step = -*weight
			}
			*weight += step
			for _, i := range showing[k] {
				scores[i] += step
			}
		}
	}
	return weights
}

// fold assigns a site to one of n folds, so that no site is on both sides of a test.
func fold(site string, n int) int {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(site)) // a hash never fails
	return int(hash.Sum32() % uint32(n))
}

// crossValidate scores each site with weights fitted on the sites of the other folds.
func crossValidate(samples []*sample, folds int, pull float64) (total score) {
	for held := range folds {
		var train, test []*sample
		for _, s := range samples {
			if fold(s.Site, folds) == held {
				test = append(test, s)
			} else {
				train = append(train, s)
			}
		}
		total.add(test, fit(examples(train), pull))
	}
	return total
}
