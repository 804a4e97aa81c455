package formdetect

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"
)

//go:embed weights.txt
var fitted string

// Weight is what a signal adds to the log-odds that a form signs in, by [Shape].
type Weight struct {
	Signal  string
	ByShape [shapes]float64
}

// Weights has an entry for each signal, in a fixed order.
type Weights []Weight

// Priors returns the weights that fitting starts from.
func Priors() Weights {
	weights := make(Weights, len(signals()))
	for i, s := range signals() {
		weights[i] = Weight{s.name, s.prior}
	}
	return weights
}

const weightLine = "%-30s %6.2f %6.2f %6.2f\n"

// String returns the weights in the format of weights.txt.
func (w Weights) String() string {
	var text strings.Builder
	text.WriteString("# Written by tools/fit. Columns: pair, lone password, lone username.\n")
	for _, weight := range w {
		fmt.Fprintf(&text, weightLine, weight.Signal, weight.ByShape[Pair], weight.ByShape[LonePassword], weight.ByShape[LoneUsername])
	}
	return text.String()
}

// Score returns the log-odds that the candidate signs in.
func (w Weights) Score(c *Candidate) (score float64) {
	for _, i := range c.Signals {
		score += w[i].ByShape[c.Shape]
	}
	return score
}

// shipped is the fitted weights. A signal added since the last fit keeps its prior.
var shipped = sync.OnceValue(func() Weights {
	weights := Priors()
	for line := range strings.Lines(fitted) {
		var w Weight
		if _, err := fmt.Sscan(line, &w.Signal, &w.ByShape[Pair], &w.ByShape[LonePassword], &w.ByShape[LoneUsername]); err != nil {
			continue
		}
		if i := slices.IndexFunc(weights, func(known Weight) bool { return known.Signal == w.Signal }); i >= 0 {
			weights[i] = w
		}
	}
	return weights
})
