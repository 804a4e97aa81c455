package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"keyusher/origin"
	"keyusher/secret"
)

var isolations = []Isolation{Namespaces, Container}

func TestProbePasses(t *testing.T) {
	for _, isolation := range isolations {
		checks := newLauncher(t, Config{Isolation: isolation}).Probe(t.Context())
		for _, c := range checks {
			if !c.OK {
				t.Errorf("%s: %+v", isolation, c)
			}
		}
		if last := checks[len(checks)-1]; last.Name != "fonts" {
			t.Errorf("%s: the checks stop at %s", isolation, last.Name)
		}
	}
}

// A random mark may start as a bitmap, a song or a font does.
func TestProbeReadsAMarkOfAnyLetters(t *testing.T) {
	l := newLauncher(t, Config{})
	for _, letters := range []string{"BM", "ID3", "OTTO"} {
		b, page := start(t, l)
		if err := probeEgress(page, letters+"QWERTYUIOPASDFGHJKLZXCV"); err != nil {
			t.Errorf("%s: %v", letters, err)
		}
		b.Destroy()
	}
}

func TestBadConfig(t *testing.T) {
	for words, cfg := range map[string]Config{
		"no isolation":    {Isolation: "none"},
		"negative":        {MemoryMiB: -1},
		"no time zone":    {TimeZone: "Paris"},
		"language tag":    {Languages: []string{"en;q=0.5 --no-sandbox"}},
		"hosts entry":     {Hosts: map[string]string{"app.test": "there"}},
		"cannot read":     {CAFiles: []string{t.TempDir() + "/missing"}},
		"is not https":    {ClientCerts: []ClientCert{{Origin: origin.Of("http://app.test")}}},
		"upstream proxy ": {UpstreamProxy: secret.New("http://user:hunter2#x@proxy.test")},
	} {
		_, err := New(cfg)
		wantFault(t, err, "bad_config", words)
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Error("the error quotes a password")
		}
	}
	_, err := New(Config{Browser: t.TempDir() + "/chrome"})
	wantFault(t, err, "no_browser", "not an executable")
}

func TestStartHeedsItsContextOnlyWhileStarting(t *testing.T) {
	l := newLauncher(t, Config{})
	ctx, cancel := context.WithCancel(t.Context())
	b := must(l.Start(ctx))
	defer b.Destroy()
	cancel()
	wantScript(t, must(openTab(b)), "about:blank", "location.href")
	if _, err := l.Start(ctx); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestFilesGoInAndOut(t *testing.T) {
	site := origin.Of(serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/report" {
			w.Header().Set("Content-Disposition", "attachment; filename=report.txt")
		}
		say("figures")(w, r)
	}).URL)
	for _, isolation := range isolations {
		b, page := start(t, newLauncher(t, Config{Isolation: isolation}))
		b.Allow(origin.Set{site}, nil)
		first := must(b.PutFile("../notes.txt", strings.NewReader("first")))
		must(b.PutFile("notes.txt", strings.NewReader("second")))
		if text, err := page.visit("file://" + first); text != "first" || path.Base(first) != "notes.txt" {
			t.Errorf("%s holds %q (%v)", first, text, err)
		}

		must(page.call("Browser.setDownloadBehavior", fields{"behavior": "allow", "downloadPath": b.DownloadDir()}))
		must(page.call("Page.navigate", fields{"url": site.String() + "/report"}))
		eventually(t, "the download", func() bool {
			info, err := b.cell.files.Stat("downloads/report.txt")
			return err == nil && info.Size() > 0
		})
		file := must(b.TakeDownload("report.txt"))
		if text := string(must(io.ReadAll(file))); text != "figures" {
			t.Errorf("downloaded %q", text)
		}
		closeAll(file)

		files := b.cell.files
		check(t, errors.Join(
			files.WriteFile("cookies", []byte("private"), 0o644),
			files.Symlink("../cookies", "downloads/relative"),
			files.Symlink(saved(t, "private"), "downloads/absolute"),
			files.Link("cookies", "downloads/hard")))
		for _, name := range []string{"report.txt", "relative", "absolute", "hard", "../cookies", "..", ""} {
			_, err := b.TakeDownload(name)
			wantFault(t, err, "bad_file", "")
		}
		check(t, errors.Join(files.RemoveAll("downloads"), files.Symlink(".", "downloads")))
		_, err := b.TakeDownload("cookies")
		wantFault(t, err, "bad_file", "")
	}
}

func TestLimitsEndOneSession(t *testing.T) {
	for _, isolation := range isolations {
		l := newLauncher(t, Config{Isolation: isolation, MemoryMiB: 400})
		greedy, greedyPage := start(t, l)
		modest, modestPage := start(t, l)
		greedy.Allow(nil, nil)
		modest.Allow(nil, nil)
		_, _ = greedyPage.evaluate(`window.held = new Uint8Array(450 << 20).fill(1); ""`)
		<-greedy.Done()
		wantFault(t, greedy.Err(), "limit_exceeded", "400 MiB")
		wantScript(t, modestPage, "alive", `"alive"`)
		modest.Destroy()
		check(t, modest.Err())
	}
	crowded, _ := start(t, newLauncher(t, Config{Processes: 2}))
	crowded.Allow(nil, nil)
	<-crowded.Done()
	wantFault(t, crowded.Err(), "limit_exceeded", "2 processes")
}

func TestCrossSiteFramesGetTheirOwnProcess(t *testing.T) {
	frame := named(serve(t, say("frame")), "two.test")
	site := named(serve(t, say(fmt.Sprintf("<iframe src=%s></iframe>", frame))), "one.test")
	b, page := start(t, newLauncher(t, Config{Hosts: onLoopback("one.test", "two.test")}))
	b.Allow(origin.Set{site, frame}, nil)
	wantPage(t, page, site, "")
	// Only a frame in another process is a target of its own.
	must(page.await("iframe"))
}

func TestPagesGetADesktopBrowser(t *testing.T) {
	_, page := start(t, newLauncher(t, Config{}))
	wantScript(t, page, "1280 true true", `[innerWidth, matchMedia("(hover: hover)").matches, !!open("about:blank")].join(" ")`)
}

func TestDeferredScriptIsAskedForBesideTheStyles(t *testing.T) {
	asked := make(chan struct{})
	site := origin.Of(serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/":
			say(`<link rel=stylesheet href=a.css><link rel=stylesheet href=b.css><script defer src=/app.js></script><body>page`)(w, r)
		case r.URL.Path == "/app.js":
			close(asked)
		case strings.HasSuffix(r.URL.Path, ".css"):
			select {
			case <-asked:
			case <-time.After(20 * time.Second):
				t.Error("the script waits for the styles")
			}
		}
	}).URL)
	b, page := start(t, newLauncher(t, Config{}))
	b.Allow(origin.Set{site}, nil)
	wantPage(t, page, site, "page")
}
