package formdetect

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyusher/dom"
)

func parse(t interface{ Fatal(...any) }, markup string, live bool) *dom.Page {
	page, err := dom.Parse(strings.NewReader(markup))
	if err != nil {
		t.Fatal(err)
	}
	page.Live = live
	return page
}

// savedPages returns the markup of our own pages, by path without the extension.
func savedPages(t testing.TB) map[string]string {
	paths, err := filepath.Glob("../testpages/pages/*.html")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no saved pages: %v", err)
	}
	pages := map[string]string{}
	for _, path := range paths {
		markup, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[strings.TrimSuffix(path, ".html")] = string(markup)
	}
	return pages
}

// answer has -1 for a field that is absent.
type answer struct {
	Login              bool
	Username, Password int
	Kind               Kind
}

func answerFor(page *dom.Page) answer {
	result, got := Detect(page), answer{Username: -1, Password: -1, Kind: "none"}
	if form := result.Login(); form != nil {
		inputs := page.Inputs()
		return answer{true, slices.Index(inputs, form.Field(RoleUsername)), slices.Index(inputs, form.Field(RolePassword)), form.Kind}
	}
	if len(result.Forms) > 0 {
		got.Kind = result.Forms[0].Kind
	}
	return got
}

func TestSavedPages(t *testing.T) {
	for path, markup := range savedPages(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path + ".expected.json")
			if err != nil {
				t.Fatal(err)
			}
			want := answer{Username: -1, Password: -1, Kind: "none"}
			if err := json.Unmarshal(text, &want); err != nil {
				t.Fatal(err)
			}
			for _, live := range []bool{false, true} {
				page := parse(t, markup, live)
				if got := answerFor(page); got != want {
					t.Errorf("live=%v: got %+v, want %+v\n%v", live, got, want, explain(page))
				}
			}
		})
	}
}

// explain lists each candidate's signals, for a failure's message.
func explain(page *dom.Page) (reasons [][]Reason) {
	for _, c := range Survey(page) {
		reasons = append(reasons, shipped().form(&c, Login, 0).Reasons)
	}
	return reasons
}
