package executor_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"keyusher/scrub"
	"keyusher/testpages/flows"
)

// orders returns a table in which some rows have cells of their own.
func orders(rows int, special map[int]string) string {
	var page strings.Builder
	page.WriteString("<table><tr><th>No.<th>Name<th>API key<th>Order")
	for i := range rows {
		if cells, found := special[i]; found {
			fmt.Fprintf(&page, "<tr><td>%d%s", i, cells)
		} else {
			fmt.Fprintf(&page, "<tr><td>%d<td>Customer %[1]d<td>%d.50<td><a href=order%[1]d>Open</a>", i, i*3)
		}
	}
	return page.String() + "</table>"
}

// A page of this size is folded, which nothing that an agent sees may show.
func TestLargePageReadsLikeASmallOne(t *testing.T) {
	const rows, token = 12_000, "Zp3xK8dW1qVn6Jr4Tb9mYc2Hs7Fe"
	runCases(t, nil, []pageCase{{"orders", orders(rows, map[int]string{
		3000: `<td>Echo {{password}}<td><td>`,
		4000: `<td>Deploy<td>` + token + `<td>`,
		5000: `<td><input aria-label="Note"><td><td>`,
		6000: `<td><input type="checkbox"> Gift<td><td><button id="far" onclick="say('far')">Ship</button>`,
		7000: `<td><h2>Returns</h2><p>Two lines<td><td>`,
	}), func(a *agent) {
		find := func(text string) *agent { return a.do(view(scrub.Options{Find: text})) }
		find("Customer 8000").sees("- row [header]: No. | Name", `- row: 8000 | Customer 8000 | 24000.50 | link "Open" [ref=`)
		find("Echo").sees("3000 | Echo <secret>password</secret>")
		find("Deploy").sees("4000 | Deploy | <secret>token</secret>")
		find("Gift").sees(`checkbox "Gift"`).do(click(a.ref("Ship")), click("#far"), fill("Note", "urgent"))
		a.do(view(scrub.Options{Within: "Returns"})).sees("Two lines")
		all := a.do(view(scrub.Options{All: true})).misses(token).sees("got far\n- text: got far", `: "urgent"`).view()
		if got := strings.Count(all, `link "Open"`); got != rows-5 {
			a.t.Errorf("the view has %d links", got)
		}
		a.do(view(scrub.Options{Changes: true})).sees("Nothing has changed")
		if got := strings.Count(a.do(view(scrub.Options{Format: scrub.FormatCSV})).view(), "\n"); got != rows {
			a.t.Errorf("the CSV has %d records", got)
		}
	}}})
}

// BenchmarkLargePage reports what the process holds beyond its rest while it
// reads a page of 50,000 rows again and again, and what it keeps in between.
func BenchmarkLargePage(b *testing.B) {
	run, err := network.Start(flows.Plain(flows.Pages{"/orders": flows.HTML("<script></script>" + orders(50_000, nil))}))
	if err != nil {
		b.Fatal(err)
	}
	defer run.Close()
	session, err := pool.Open(b.Context(), run.Job())
	if err != nil {
		b.Fatal(err)
	}
	defer session.Close()
	if _, err := session.Login(b.Context(), scrub.Options{}); err != nil {
		b.Fatal(err)
	}
	held := func() float64 {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		metrics.Read(samples)
		return float64(samples[0].Value.Uint64()-samples[1].Value.Uint64()) / (1 << 20)
	}
	debug.FreeOSMemory()
	rest, peak, next := held(), 0.0, goTo("/orders")
	for b.Loop() {
		done := make(chan error)
		next.Timeout = time.Minute
		go func() {
			_, err := session.Do(b.Context(), next)
			done <- err
		}()
		for waiting := true; waiting; peak = max(peak, held()) {
			select {
			case err = <-done:
				waiting = false
			case <-time.After(5 * time.Millisecond):
			}
		}
		if next = view(scrub.Options{}); err != nil {
			b.Fatal(err)
		}
	}
	debug.FreeOSMemory()
	b.ReportMetric(peak-rest, "peak-MiB")
	b.ReportMetric(held()-rest, "kept-MiB")
	runtime.KeepAlive(session)
}
