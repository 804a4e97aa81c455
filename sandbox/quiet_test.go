//go:build services

package sandbox

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"keyusher/origin"
	"keyusher/secret"
)

// bothBrowsers differ in all that a browser does by itself.
var bothBrowsers = []string{"chromium-headless-shell", "chromium"}

const loginPage = `<form method=post action=/home><input name=email type=email autocomplete=username>
<input name=password type=password autocomplete=current-password><button>Anmelden</button></form>`

const homePage = `<html lang=de><h1>Willkommen zurück</h1><form><input autocomplete=cc-number><input autocomplete=street-address>
<textarea spellcheck=true></textarea></form><a download href=/report.exe>Bericht</a>`

func TestNoBrowserAsksForWhatThePageDidNot(t *testing.T) {
	// What a browser starts by itself, it starts on timers. Nothing marks their end.
	const listenFor = 4 * time.Second
	for _, program := range bothBrowsers {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			site := origin.Of("http://shop.example.com")
			var mu sync.Mutex
			var asked []string
			var sent url.Values
			// The proxy plays the site itself, and passes nothing on.
			recorder := serve(t, func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				switch request := r.Method + " " + r.Host + r.URL.Path; request {
				case "GET shop.example.com/":
					say(loginPage)(w, r)
				case "POST shop.example.com/home":
					_ = r.ParseForm()
					sent = r.PostForm
					say(homePage)(w, r)
				case "GET shop.example.com/report.exe":
					say("MZ")(w, r)
				case "GET shop.example.com/favicon.ico":
					http.NotFound(w, r)
				default:
					asked = append(asked, request)
					http.NotFound(w, r)
				}
			})
			b := must(newLauncher(t, Config{Browser: program, UpstreamProxy: secret.New(recorder.URL)}).Start(t.Context()))
			defer b.Destroy()
			b.Allow(origin.Set{site}, nil)
			page := must(openTab(b))
			must(page.call("Browser.setDownloadBehavior", fields{"behavior": "allow", "downloadPath": b.DownloadDir()}))
			typeInto := func(selector, text string) {
				wantScript(t, page, "", `document.querySelector(%q).focus(); ""`, selector)
				must(page.call("Input.insertText", fields{"text": text}))
			}
			must(page.visit(site.String()))
			typeInto("[type=email]", "ada@example.com")
			typeInto("[type=password]", "correct horse")
			page.loaded = ""
			must(page.call("Input.dispatchKeyEvent", fields{"type": "keyDown", "key": "Enter", "text": "\r"}))
			for page.loaded == "" {
				_, _, err := page.read()
				check(t, err)
			}
			typeInto("textarea", "a mispeled word ")
			wantScript(t, page, "", `document.querySelector("a").click(); new Promise(done => setTimeout(done, %d, ""))`, listenFor.Milliseconds())

			mu.Lock()
			defer mu.Unlock()
			if sent.Get("password") != "correct horse" {
				t.Errorf("the site got %v", sent)
			}
			if slices.Sort(asked); len(asked) > 0 {
				t.Errorf("the browser asked for %q", slices.Compact(asked))
			}
		})
	}
}

func TestSitesLearnTheOwnersLanguagesAndTimeZone(t *testing.T) {
	t.Setenv("TZ", ":Asia/Tokyo")
	site := origin.Of(serve(t, func(w http.ResponseWriter, r *http.Request) {
		// Only the full browser adds weights to the order.
		say(regexp.MustCompile(`;q=[0-9.]+`).ReplaceAllString(r.Header.Get("Accept-Language"), ""))(w, r)
	}).URL)
	const inScripts = `navigator.language + " " + Intl.DateTimeFormat().resolvedOptions().timeZone`
	for _, program := range bothBrowsers {
		for _, c := range []struct {
			Config
			header, script string
		}{
			{Config{}, "en-US,en", "en-US Asia/Tokyo"},
			{Config{Languages: []string{"de_ch", " de", "EN"}, TimeZone: "Europe/Zurich", Isolation: Container}, "de-CH,de,en", "de-CH Europe/Zurich"},
		} {
			c.Browser = program
			b, page := start(t, newLauncher(t, c.Config))
			b.Allow(origin.Set{site}, nil)
			wantPage(t, page, site, c.header)
			wantScript(t, page, c.script, inScripts)
			b.Destroy()
		}
	}
}
