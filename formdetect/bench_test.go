package formdetect

import (
	"fmt"
	"strings"
	"testing"
)

func benchmark(b *testing.B, name, markup string) {
	b.Run(name, func(b *testing.B) {
		page := parse(b, markup, true)
		Detect(page) // builds the vocabulary
		b.ReportAllocs()
		for b.Loop() {
			Detect(page)
		}
	})
}

func BenchmarkDetect(b *testing.B) {
	const card = `<div class=card><h3>Seeds</h3><p>A packet of <b>twenty</b>.</p><a href=/item>Read more</a></div>`
	benchmark(b, "bare-login", form(user, pass, signIn))
	benchmark(b, "login-among-2000-nodes", strings.Repeat(card, 200)+form(user, pass, signIn))
	table := strings.Repeat(card, 10_000)
	benchmark(b, "no-field-100000-nodes", table)
	benchmark(b, "search-box-100000-nodes", `<input type=search>`+table)
}

func BenchmarkFields(b *testing.B) {
	for _, n := range []int{100, 1000, 10_000} {
		benchmark(b, fmt.Sprint("one-form/", n), form(strings.Repeat(anyUser+anyPass, n/2), signIn))
		benchmark(b, fmt.Sprint("many-forms/", n), strings.Repeat(form(anyUser, anyPass, signIn), n/2))
		benchmark(b, fmt.Sprint("formless/", n), strings.Repeat(anyUser+anyPass+signIn, n/2))
	}
}
