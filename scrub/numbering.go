package scrub

import (
	"strconv"
	"strings"

	"keyusher/dom"
)

// listNumber returns what the browser draws before an item of a numbered list, or "".
// A capture gives the count and its style in an attribute whose name no page can write.
func listNumber(item *dom.Node) string {
	count, style, _ := strings.Cut(item.Attr("list number"), " ")
	n, err := strconv.Atoi(count)
	switch letterCase, alphabet, _ := strings.Cut(style, "-"); {
	case err != nil:
		return ""
	case n > 0 && (alphabet == "alpha" || alphabet == "latin" || alphabet == "roman" && n < 4000):
		if count = letters(n); alphabet == "roman" {
			count = roman(n)
		}
		if letterCase == "upper" {
			count = strings.ToUpper(count)
		}
	}
	return count + "."
}

// letters counts a, b, … z, aa, ab.
func letters(n int) (written string) {
	for ; n > 0; n = (n - 1) / 26 {
		written = string(rune('a'+(n-1)%26)) + written
	}
	return written
}

func roman(n int) (written string) {
	signs := strings.Fields("m cm d cd c xc l xl x ix v iv i")
	for i, worth := range [...]int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
		written, n = written+strings.Repeat(signs[i], n/worth), n%worth
	}
	return written
}
