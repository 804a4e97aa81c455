package scrub

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"

	"keyusher/secret"
)

func withTenSecrets() *Scrubber {
	s, random := loggedIn(), rand.New(rand.NewPCG(5, 6))
	s.Add(Code, secret.New("204816"))
	s.Add(Field, secret.New("northwind"))
	for range 4 {
		s.AddStored("", secret.New(randomToken(random, base62, 40)))
	}
	return s
}

// prose returns a megabyte of sentences with numbers, addresses and hashes among them.
func prose(sentence string) string {
	words, random := strings.Fields(sentence), rand.New(rand.NewPCG(7, 8))
	var text strings.Builder
	for i := 0; text.Len() < 1<<20; i++ {
		switch {
		case i%400 == 0:
			fmt.Fprintf(&text, "https://app.example/find?q=a%%20b&page=%d commit %s ", i, randomToken(random, base16, 40))
		case i%20 == 0:
			fmt.Fprintf(&text, "%d.\n", random.IntN(100_000))
		default:
			text.WriteString(words[random.IntN(len(words))] + " ")
		}
	}
	return text.String()
}

const english = "The quarterly report shows that orders from new customers rose in every region, and the team will review its delivery " +
	"times with each supplier before it changes a price or signs another contract"

// BenchmarkScrub runs all layers over page text.
func BenchmarkScrub(b *testing.B) {
	for _, c := range []struct{ name, text string }{
		{"english", prose(english)},
		{"russian", prose("Квартальный отчёт показывает что заказы новых клиентов выросли во всех регионах")},
		{"base64", randomToken(rand.New(rand.NewPCG(1, 1)), base62, 1<<20)},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := withTenSecrets()
			b.SetBytes(int64(len(c.text)))
			for b.Loop() {
				s.Text(c.text)
			}
		})
	}
}

// BenchmarkView scrubs and writes whole pages of 5,000 things each.
func BenchmarkView(b *testing.B) {
	repeat := func(format string) string {
		var page strings.Builder
		for i := range 5000 {
			fmt.Fprintf(&page, format, i)
		}
		return page.String()
	}
	for _, c := range []struct{ name, markup string }{
		{"table", orders(5000)},
		{"list", "<ul>" + repeat("<li><a href=/item/%[1]d>Item %[1]d</a> in stock")},
		{"cards", repeat("<div class=card><div><div><h3>Item %[1]d</h3><p>SKU AB%[1]dX9Z</p></div><button>Buy</button></div></div>")},
		{"form", repeat("<label>Field %[1]d <input value=v%[1]d></label>")},
		{"prose", repeat("<p>%d " + english)},
	} {
		b.Run(c.name, func(b *testing.B) {
			s, page, size := withTenSecrets(), pageAt(b, site, c.markup), 0
			for b.Loop() {
				v, err := s.View(page)
				if err != nil {
					b.Fatal(err)
				}
				size = len(body(b, v, Options{All: true}))
			}
			b.ReportMetric(float64(size)/1000, "KB")
		})
	}
}

func BenchmarkSecretsOfALogin(b *testing.B) {
	for b.Loop() {
		loggedIn()
	}
}

// BenchmarkFile reports the most that the heap grew by while 90 MiB were searched.
func BenchmarkFile(b *testing.B) {
	const size = 90 << 20
	text := prose(english)
	for _, c := range []struct{ name, block string }{
		{"prose", text}, {"base64", randomToken(rand.New(rand.NewPCG(1, 1)), base62, 1<<20)}, {"zip", packWith(b, "zip", text)},
	} {
		b.Run(c.name, func(b *testing.B) {
			s, file := withTenSecrets(), &repeated{block: c.block}
			b.SetBytes(size)
			runtime.GC()
			before := file.heap()
			for b.Loop() {
				if found, err := s.HoldsFile(file, size); found || err != nil {
					b.Fatal(found, err)
				}
			}
			b.ReportMetric(float64(file.peak-before)/(1<<20), "MiB")
		})
	}
}

// repeated is an endless file that watches the heap as it is read.
type repeated struct {
	block string
	peak  uint64
}

func (r *repeated) heap() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func (r *repeated) ReadAt(p []byte, offset int64) (n int, _ error) {
	for r.peak = max(r.peak, r.heap()); n < len(p); {
		n += copy(p[n:], r.block[(int(offset)+n)%len(r.block):])
	}
	return n, nil
}
