package sandbox

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"keyusher/origin"
)

// cost returns the CPU time of a browser's living threads, and its PSS in MiB.
func cost(b *Browser) (cpu time.Duration, pss float64) {
	for pid := range processes(os.DirFS("/proc"), b.cell.cmd.Process.Pid) {
		for _, thread := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))) {
			var ran time.Duration
			text, _ := os.ReadFile(thread)
			_, _ = fmt.Sscan(string(text), &ran)
			cpu += ran
		}
		memory, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		// Mapped files are shared by all browsers, so a further one adds none.
		pss += float64(status(memory).bytes("Pss_Anon")+status(memory).bytes("Pss_Shmem")) / (1 << 20)
	}
	return cpu, pss
}

// BenchmarkSession starts a browser, submits a form in it and lets it settle.
func BenchmarkSession(b *testing.B) {
	site := serve(b, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost:
			http.Redirect(w, r, "/home", http.StatusSeeOther)
		case r.URL.Path == "/home":
			say("<h1>Welcome</h1><a href=/out>Log out</a>")(w, r)
		default:
			say("<form method=post><button>Log in</button><input name=user><input type=password name=pass></form>")(w, r)
		}
	})
	l := newLauncher(b, Config{})
	var starting, submitting, waited time.Duration
	var memory float64
	for b.Loop() {
		browser, page := start(b, l)
		must(page.evaluate(`document.body.innerHTML = "<input><button>a</button>"; String(document.body.offsetHeight)`))
		time.Sleep(300 * time.Millisecond)
		ready, _ := cost(browser)

		began := time.Now()
		browser.Allow(origin.Set{origin.Of(site.URL)}, nil)
		must(page.visit(site.URL))
		page.loaded = ""
		must(page.evaluate(`document.querySelector("input").focus(); ""`))
		must(page.call("Input.insertText", fields{"text": "someone"}))
		for _, kind := range []string{"mousePressed", "mouseReleased"} {
			must(page.send("Input.dispatchMouseEvent", fmt.Appendf(nil, `{"type":%q,"x":20,"y":18,"button":"left","clickCount":1}`, kind)))
		}
		for page.loaded == "" {
			_, _, err := page.read()
			check(b, err)
		}
		if text := must(page.evaluate("document.body.innerText")); !strings.Contains(text, "Welcome") {
			b.Fatal(text)
		}
		waited += time.Since(began)

		time.Sleep(time.Second)
		total, pss := cost(browser)
		starting, submitting, memory = starting+ready, submitting+total-ready, memory+pss
		browser.Destroy()
	}
	perSession := func(d time.Duration) float64 { return d.Seconds() * 1000 / float64(b.N) }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(perSession(starting), "start-cpu-ms")
	b.ReportMetric(perSession(submitting), "form-cpu-ms")
	b.ReportMetric(perSession(waited), "form-ms")
	b.ReportMetric(memory/float64(b.N), "MiB")
}

// BenchmarkMeasure is what the limits cost each time that they look.
func BenchmarkMeasure(b *testing.B) {
	browser, _ := start(b, newLauncher(b, Config{}))
	for b.Loop() {
		browser.cell.measure()
	}
}

// BenchmarkRequest sends requests over a kept connection, as a browser would.
func BenchmarkRequest(b *testing.B) {
	site := serve(b, say("page"))
	p := newProxy(&network{resolver: noDNS(nil)})
	var listeners [lanes]net.Listener
	for lane := range listeners {
		listeners[lane] = must(net.Listen("tcp", "127.0.0.1:0"))
	}
	p.serve(listeners)
	defer p.close()
	local := named(site, "localhost")
	p.allow(origin.Set{local}, nil)
	for name, via := range map[string]*url.URL{"direct": nil, "proxy": {Scheme: "socks5", Host: listeners[plainLane].Addr().String()}} {
		b.Run(name, func(b *testing.B) {
			client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(via)}}
			defer client.CloseIdleConnections()
			for b.Loop() {
				response := must(client.Get(local.String()))
				must(io.Copy(io.Discard, response.Body))
				closeAll(response.Body)
			}
		})
	}
}
