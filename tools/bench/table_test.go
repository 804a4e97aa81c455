package main

import (
	"strings"
	"testing"
)

func TestTable(t *testing.T) {
	results := table{columns: []string{"cli", "mcp", "http", "slow", "quick"}}
	for column, samples := range map[string][]float64{"cli": {90, 10, 20}, "mcp": {2, 3}, "slow": {400}, "quick": {60}} {
		for _, sample := range samples {
			results.add("click", column, "ms", sample)
		}
	}
	results.add("logins", "cli", perSecond, 8)
	results.add("logins", "slow", perSecond, 2)
	results.add("logins", "quick", perSecond, 4)
	results.cell("logins", "quick").failed = true
	for _, want := range []string{"| click | ms | 20 | 2.5 |  | 400 | 60 | 3.0x |", "| logins | a second | 8.0 |  |  | 2.0 | failed | 4.0x |"} {
		if !strings.Contains(results.String(), want) {
			t.Errorf("no row %q in:\n%s", want, &results)
		}
	}
}
