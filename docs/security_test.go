package docs_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEachGuaranteeNamesTestsThatExist(t *testing.T) {
	const named = "`([\\w/]+\\.Test\\w+)`"
	_, page, _ := strings.Cut(read(t, "security.md"), "## Guarantees")
	rows := matches(`(?m)^(\| .+ \|)$`, page)
	if len(rows) == 0 {
		t.Fatal("security.md has no table of guarantees")
	}
	for _, row := range rows {
		tests := matches(named, row)
		if len(tests) == 0 && row != "| Guarantee | Tests |" && row != "| --- | --- |" {
			t.Errorf("no test proves %s", row)
		}
		for _, test := range tests {
			folder, name, _ := strings.Cut(test, ".")
			files, _ := filepath.Glob(filepath.Join("..", folder, "*_test.go")) // the pattern is well formed
			if !slices.ContainsFunc(files, func(file string) bool { return strings.Contains(read(t, file), "\nfunc "+name+"(") }) {
				t.Errorf("security.md names %s, which does not exist", test)
			}
		}
	}
}
