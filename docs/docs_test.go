// Package docs_test holds the manual against the source.
package docs_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// sources lists the product's Go files.
func sources(t *testing.T) (paths []string) {
	t.Helper()
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); entry.IsDir() && path != ".." && (name[0] == '.' || name == "node_modules" || name == "testdata") {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// firstColumn returns the code spans in the first column of a page's tables.
func firstColumn(t *testing.T, page string) []string {
	return matches("`([^`]+)`", strings.Join(matches(`(?m)^\| ([^|]+) \|`, read(t, page)), " "))
}

func TestEachErrorCodeIsListedOnce(t *testing.T) {
	used := map[string]bool{}
	for _, path := range sources(t) {
		for _, code := range matches(`(?:fault\.New\(|return New\(|Outcome = )"([a-z_]+)"`, read(t, path)) {
			used[code] = true
		}
	}
	delete(used, "logged_in")
	for _, code := range firstColumn(t, "errors.md") {
		if !used[code] {
			t.Errorf("errors.md lists %s twice, or no source has it", code)
		}
		delete(used, code)
	}
	for code := range used {
		t.Errorf("errors.md lacks %s", code)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("*.md")
	readme := read(t, "../README.md")
	for _, page := range append(pages, "../README.md") {
		if page != "../README.md" && !strings.Contains(readme, "docs/"+page) {
			t.Errorf("the README does not list %s", page)
		}
		for _, link := range matches(`\]\(([^):#]+)(?:#[^)]*)?\)`, read(t, page)) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link)); err != nil {
				t.Errorf("%s links to %s, which is missing", page, link)
			}
		}
	}
}
