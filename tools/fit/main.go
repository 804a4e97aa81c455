// Command fit fits the form detector's weights to a folder of labelled pages,
// and reports how many pages they get right. See docs/detection.md.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"

	"keyusher/formdetect"
)

type options struct {
	corpus, out string
	folds       int
	pull        float64
	misses      bool
}

func main() {
	var o options
	flag.StringVar(&o.out, "o", "", "write the weights to this `file`, normally formdetect/weights.txt")
	flag.IntVar(&o.folds, "folds", 10, "cross-validation folds, split by site")
	flag.Float64Var(&o.pull, "pull", 2, "how strongly each weight is pulled towards its prior")
	flag.BoolVar(&o.misses, "misses", false, "list the pages that cross-validation gets wrong")
	flag.Parse()
	if o.corpus = flag.Arg(0); flag.NArg() != 1 || o.folds < 2 || o.pull <= 0 {
		fmt.Fprintln(os.Stderr, "usage: fit [flags] CORPUS, with at least 2 folds and a pull above 0")
		flag.PrintDefaults()
		os.Exit(2)
	}
	if err := run(o, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "fit:", err)
		os.Exit(1)
	}
}

func run(o options, out io.Writer) error {
	samples, err := readCorpus(o.corpus)
	if err != nil {
		return err
	}
	weights := fit(examples(samples), o.pull)
	var unfitted, fitted score
	unfitted.add(samples, formdetect.Priors())
	fitted.add(samples, weights)
	crossed := crossValidate(samples, o.folds, o.pull)
	report := fmt.Sprintf("priors alone:    %v\nfitted on all:   %v\ncross-validated: %v\n", unfitted, fitted, crossed)
	if o.misses {
		for _, path := range crossed.misses {
			report += path + "\n"
		}
	}
	if _, err := io.WriteString(out, report); err != nil || o.out == "" {
		return err
	}
	return os.WriteFile(o.out, []byte(weights.String()), 0o644)
}
