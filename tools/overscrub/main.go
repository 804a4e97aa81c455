// Command overscrub measures how much ordinary text the scrubber replaces.
//
//	go run ./tools/overscrub [-worst N] FOLDER
//
// It parses each .html or .html.gz file under the folder, scrubs it with secrets
// that are on no page, and counts the visible words that its view lacks.
package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyusher/dom"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

type result struct {
	file          string
	words, labels int
	lost          []string
}

func main() {
	log.SetFlags(0)
	worst := flag.Int("worst", 20, "how many of the worst pages to list")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: overscrub [-worst N] FOLDER")
	}
	var results []result
	err := filepath.WalkDir(flag.Arg(0), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(strings.TrimSuffix(path, ".gz"), ".html") {
			return err
		}
		r, err := measure(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		results = append(results, r)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	report(results, *worst)
}

func report(results []result, worst int) {
	slices.SortStableFunc(results, func(a, b result) int { return cmp.Compare(len(b.lost), len(a.lost)) })
	var words, lost, labels int
	for i, r := range results {
		words, lost, labels = words+r.words, lost+len(r.lost), labels+r.labels
		if i < worst && len(r.lost) > 0 {
			fmt.Printf("%s: %d of %d: %.200s\n", r.file, len(r.lost), r.words, strings.Join(r.lost, " "))
		}
	}
	fmt.Printf("%d pages, %d visible words, %d not in the view (%.4f%%), %d labels\n",
		len(results), words, lost, 100*float64(lost)/float64(max(words, 1)), labels)
}

func measure(path string) (result, error) {
	page, err := read(path)
	if err != nil {
		return result{}, err
	}
	s := scrub.New(func(origin.Origin) bool { return true })
	for _, label := range []scrub.Label{scrub.Password, scrub.Username, scrub.Seed, scrub.Session} {
		s.Add(label, secret.New(rand.Text()))
	}
	view, err := s.View(page)
	if err != nil {
		return result{}, err
	}
	text, err := view.Render(scrub.Options{All: true}, nil)
	r := result{file: path, labels: strings.Count(text.String(), "<secret>")}
	for word := range strings.FieldsSeq(page.Root.VisibleText(dom.MaxBytes)) {
		if r.words++; !view.Contains(word) {
			r.lost = append(r.lost, word)
		}
	}
	return r, err
}

func read(path string) (*dom.Page, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var source io.Reader = bytes.NewReader(data)
	if strings.HasSuffix(path, ".gz") {
		if source, err = gzip.NewReader(source); err != nil {
			return nil, err
		}
	}
	return dom.Parse(source)
}
