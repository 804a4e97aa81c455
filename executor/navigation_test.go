package executor_test

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyusher/executor"
	"keyusher/executor/internal/act"
	"keyusher/scrub"
	"keyusher/testpages/flows"
)

func TestNavigation(t *testing.T) {
	runCases(t, flows.Pages{
		"/a": flows.HTML("Page A"), "/case/b": flows.HTML("Page B"), "/never": flows.Never,
		"/gone": flows.Status(404, "No such invoice"), "/empty": flows.Status(204, ""),
		"/moved": flows.Redirect("{{third}}/a"),
	}, []pageCase{
		{"relative and scheme-less addresses", "", func(a *agent) {
			a.do(goTo("b")).isAt("/case/b").do(goTo("?x=1")).isAt("/case/b?x=1").do(goTo("#end")).isAt("/case/b?x=1#end").do(goTo("../a")).isAt("/a")
			a.do(goTo(a.run.App.HostPort() + "/case/b")).sees("Page B").do(goTo("/a")).sees("Page A")
		}},
		{"back, forward and reload", "", func(a *agent) {
			a.do(goTo("/a"), goTo("/case/b"), just(act.Back)).sees("Page A").do(just(act.Forward)).sees("Page B")
			before := len(a.run.Requests("/case/b"))
			if a.do(just(act.Reload)).sees("Page B"); len(a.run.Requests("/case/b")) != before+1 {
				a.t.Error("reload did not ask for the page once")
			}
		}},
		{"back within a document", `<button onclick="history.pushState(null, '', '/pushed')">Push</button><script>onpopstate = () => say('popped')</script>`, func(a *agent) {
			a.do(click("Push")).isAt("/pushed").do(just(act.Back)).sees("got popped")
		}},
		{"an error page is shown", "", func(a *agent) { a.do(goTo("/gone")).sees("No such invoice") }},
		{"an answer with no content", `<a href="/empty">Mark as read</a>`, func(a *agent) { a.do(click("Mark as read")).sees("Mark as read") }},
		{"a script's request redirected to another origin", `<p>Importing</p><script>fetch('/moved').then((r) => r.status, String).then(say)</script>`, func(a *agent) {
			a.do(waitFor("got ")).sees("got 200")
		}},
		{"an app scheme", `<a href="mailto:desk@example.test">Write to us</a>`, func(a *agent) {
			_, _ = a.try(click("Write to us"))
			a.do(just(act.View)).sees("Write to us")
		}},
		{"a server that never answers", "", func(a *agent) {
			_, _ = a.try(brief(goTo("/never")))
			a.do(goTo("/a")).sees("Page A")
		}},
	})
}

func TestDialogs(t *testing.T) {
	answer := func(target string, accept bool, text string) action {
		return action{Verb: act.Click, Target: target, Dialog: &executor.DialogAnswer{Accept: accept, Text: text}}
	}
	const remove = `<button onclick="say(confirm('Delete 3 files?'))">Remove</button>`
	runCases(t, flows.Pages{"/a": flows.HTML("Page A")}, []pageCase{
		{"alert", `<button onclick="alert('Saved at noon'); say('after')">Save</button>`, func(a *agent) { a.do(click("Save")).sees("got after").noted("Saved at noon") }},
		{"confirm is dismissed", remove, func(a *agent) { a.do(click("Remove")).sees("got false").noted("Delete 3 files?") }},
		{"an answer serves one action", remove, func(a *agent) {
			a.do(answer("Remove", true, "")).sees("got true").do(click("Remove")).sees("got false")
		}},
		{"prompt", `<button onclick="say(prompt('Name?'))">Rename</button>`, func(a *agent) { a.do(answer("Rename", true, "ledger")).sees("got ledger") }},
		{"many in a row", `<button onclick="for (let i = 0; i < 30; i++) alert(i); say('through')">Nag</button>`, func(a *agent) { a.do(click("Nag")).sees("got through") }},
		{"a warning before leaving", `<input aria-label="Draft"><script>onbeforeunload = (event) => event.preventDefault()</script>`, func(a *agent) {
			a.do(click("Draft"), action{Verb: act.Open, URL: "/a", Dialog: &executor.DialogAnswer{Accept: true}}).sees("Page A")
		}},
	})
}

func TestTabs(t *testing.T) {
	tab := func(verb executor.Verb, index int) action { return action{Verb: verb, Tab: &index} }
	count := func(a *agent, want int) {
		a.t.Helper()
		if tabs := a.do(just(act.ListTabs)).screen.Tabs; len(tabs) != want {
			a.t.Fatalf("got the tabs %+v, want %d", tabs, want)
		}
	}
	runCases(t, flows.Pages{
		"/report": flows.HTML(`<title>Report for {{user}}</title>Yearly report`),
		"/picker": flows.HTML(`<button onclick="opener.postMessage('blue', '*'); window.close()">Pick blue</button>`),
	}, []pageCase{
		{"a link opens one", `<a href="/report" target="_blank">Show the report</a>`, func(a *agent) {
			count(a.do(click("Show the report")), 2)
			a.do(tab(act.SwitchTab, 1)).sees("Yearly report")
			if tabs := a.screen.Tabs; !tabs[1].Current || tabs[0].Current || !strings.Contains(tabs[1].Title.String(), "Report for") {
				a.t.Errorf("got the tabs %+v", tabs)
			}
			a.do(tab(act.SwitchTab, 0)).sees("Show the report")
			count(a.do(tab(act.CloseTab, 1)), 1)
		}},
		{"a new one shares the login", "First tab", func(a *agent) {
			a.do(action{Verb: act.NewTab, URL: "/home"}).sees(flows.Mark).do(just(act.CloseTab)).sees("First tab")
		}},
		{"a popup closes itself", `<button onclick="window.open('{{third}}/picker', 'p', 'popup')">Choose</button><script>onmessage = (event) => say(event.data)</script>`, func(a *agent) {
			a.do(click("Choose"), tab(act.SwitchTab, 1), click("Pick blue"), waitFor("got blue"))
			count(a, 1)
		}},
		{"one that is not there", "", func(a *agent) {
			a.fails(tab(act.SwitchTab, 7))
			a.fails(tab(act.CloseTab, -1))
		}},
		{"closing the last leaves the session usable", "", func(a *agent) {
			_, _ = a.try(just(act.CloseTab))
			a.do(goTo(a.run.URL("/home"))).sees(flows.Mark)
		}},
	})
}

const (
	filePicker = `<label>Receipt <input type="file" multiple onchange="for (const f of this.files) f.text().then((text) => say(f.name + ' ' + text))"></label>`
	fileLinks  = `<a href="/report">Report</a> <a href="/settings">Settings</a> <a href="/escape">Escape</a>`
)

func downloads() flows.Pages {
	return flows.Pages{
		"/report":      flows.Attachment("report.csv", "month,total\nMay,12\n"),
		"/settings":    func(v *flows.Visit) { flows.Attachment("settings.env", "PASSWORD="+url.QueryEscape(v.Password))(v) },
		"/invoice.pdf": flows.Status(200, "%PDF-1.4", "Content-Type", "application/pdf"),
		"/escape":      flows.Attachment("../../escaped.txt", "escaped"),
	}
}

func TestFiles(t *testing.T) {
	root := t.TempDir()
	up, down := filepath.Join(root, "up"), filepath.Join(root, "down")
	err := errors.Join(os.Mkdir(up, 0o700), os.Mkdir(down, 0o700),
		os.WriteFile(filepath.Join(up, "a.txt"), []byte("alpha"), 0o600), os.WriteFile(filepath.Join(up, "b.txt"), []byte("beta"), 0o600),
		os.WriteFile(filepath.Join(root, "private.txt"), []byte("private"), 0o600), os.Symlink("../private.txt", filepath.Join(up, "link.txt")))
	if err != nil {
		t.Fatal(err)
	}
	holding := func(text string) (names []string) {
		files, _ := filepath.Glob(filepath.Join(down, "*"))
		for _, file := range files {
			if content, _ := os.ReadFile(file); strings.Contains(string(content), text) {
				names = append(names, filepath.Base(file))
			}
		}
		return names
	}
	runCases(t, downloads(), []pageCase{
		{"upload", filePicker, func(a *agent) {
			a.do(on(act.Upload, "Receipt", "a.txt", filepath.Join(up, "b.txt")), waitFor("got a.txt alpha"), waitFor("got b.txt beta"))
		}},
		{"upload through a button", `<div hidden>` + filePicker + `</div><button onclick="document.querySelector('input').click()">Attach</button>`, func(a *agent) {
			a.do(on(act.Upload, "Attach", "a.txt"), waitFor("got a.txt alpha"))
		}},
		{"upload by dropping", `<div ondragover="return false" ondrop="say(event.dataTransfer.files[1].name); event.dataTransfer.files[0].text().then(say); return false">Drop here</div>`, func(a *agent) {
			a.do(on(act.Upload, "Drop here", "a.txt", "b.txt"), waitFor("got b.txt"), waitFor("got alpha"))
		}},
		{"upload to a page that ignores drops", `<button>Help</button><script>ondragover = ondrop = () => false</script>`, func(a *agent) {
			a.refused("not_usable", on(act.Upload, "Help", "a.txt"))
		}},
		{"upload through the system's picker", `<button onclick="showOpenFilePicker().then(([handle]) => handle.getFile()).then((file) => file.text()).then(say)">Import</button>`, func(a *agent) {
			a.do(on(act.Upload, "Import", "a.txt"), waitFor("got alpha"), click("Import"), on(act.Upload, "", "b.txt"), waitFor("got beta"))
			a.refused("not_usable", on(act.Upload, "Import", "a.txt", "b.txt"))
		}},
		{"download in a tab of its own", `<h1>Invoices</h1><a href="/invoice.pdf" target="_blank">Print</a>`, func(a *agent) {
			if a.do(click("Print")).sees("Invoices").noted("invoice.pdf"); len(a.screen.Tabs) > 1 {
				a.t.Errorf("a tab is left: %v", a.screen.Tabs)
			}
		}},
		{"upload from outside the folder", filePicker, func(a *agent) {
			for _, name := range []string{"../private.txt", filepath.Join(root, "private.txt"), "link.txt", "missing.txt", "."} {
				a.fails(on(act.Upload, "Receipt", name))
			}
			a.do(just(act.View)).misses("got ")
		}},
		{"download twice", fileLinks, func(a *agent) {
			a.do(click("Report")).noted("report.csv").do(goTo("/report"))
			if got := holding("May,12"); len(got) != 2 {
				a.t.Errorf("saved %q, want two files", got)
			}
		}},
		{"download made by the page", `<a download="made.txt" href="data:text/plain,made here">Export</a>`, func(a *agent) {
			if a.do(click("Export")); len(holding("made here")) != 1 {
				a.t.Errorf("nothing was saved: %s", a.screen.Notes)
			}
		}},
		{"download that holds the password", fileLinks, func(a *agent) {
			_, err := a.try(click("Settings"))
			if got := holding("PASSWORD="); len(got) > 0 || !strings.Contains(fmt.Sprint(a.screen.Notes, err), "withheld") {
				a.t.Errorf("saved %q and said %s, %v", got, a.screen.Notes, err)
			}
		}},
		{"download with a path for a name", fileLinks, func(a *agent) {
			if a.do(click("Escape")); len(holding("escaped")) != 1 {
				a.t.Errorf("it is not in the folder: %s", a.screen.Notes)
			}
		}},
	}, func(job *executor.Job) { job.UploadDir, job.DownloadDir = up, down })
}

func TestFilesWithNoFolder(t *testing.T) {
	runCases(t, downloads(), []pageCase{
		{"upload", filePicker, func(a *agent) { a.fails(on(act.Upload, "Receipt", "navigation_test.go")) }},
		{"a file chooser hangs nothing", filePicker, func(a *agent) {
			_, _ = a.try(click("Receipt"))
			a.do(just(act.View)).sees("Receipt")
		}},
		{"download", fileLinks, func(a *agent) {
			if screen, err := a.try(click("Report")); !strings.Contains(fmt.Sprint(screen.Notes, err), "download") {
				a.t.Errorf("the agent is not told: %s, %v", screen.Notes, err)
			}
		}},
	})
}

func TestLabels(t *testing.T) {
	user := scrub.Username.Tag()
	const field = `<label>Assignee <input oninput="say(this.value == '{{user}}' ? 'the name' : 'other text')"></label>`
	runCases(t, flows.Pages{
		"/field": flows.HTML(say + `<label>Assignee <input oninput="fetch('{{app}}/trap/typed-a-label')"></label>`),
		"/who": func(v *flows.Visit) {
			if v.Request.FormValue("name") == v.Username && v.Host == v.Third {
				flows.Redirect("/trap/sent-the-username")(v)
				return
			}
			flows.HTML(fmt.Sprint("Known: ", v.Request.FormValue("name") == v.Username))(v)
		},
	}, []pageCase{
		{"the username in a field", field, func(a *agent) { a.do(fill("Assignee", user)).sees("got the name", user) }},
		{"the username in an address", "", func(a *agent) { a.do(goTo("/who?name=" + user)).sees("Known: true") }},
		{"the username as visible text", `<a href="/who?name={{user}}">{{user}}</a>`, func(a *agent) { a.do(click(user)).sees("Known: true") }},
		{"the username in a third party's address", "", func(a *agent) { a.fails(goTo(a.run.Third.String() + "/who?name=" + user)) }},
		{"the username in a third party's frame", `<iframe src="{{third}}/field"></iframe>`, func(a *agent) { a.fails(fill("Assignee", user)) }},
		{"the password in an ordinary field", field, func(a *agent) {
			for _, step := range []action{fill("Assignee", scrub.Password.Tag()), typeIn("Assignee", "see "+scrub.Password.Tag()), fill("Assignee", scrub.Session.Tag())} {
				if _, err := a.try(step); err == nil {
					a.t.Errorf("%s %q went through", step.Verb, step.Text)
				}
			}
			a.do(just(act.View)).misses("got ")
		}},
		{"the password in an address", "", func(a *agent) { a.fails(goTo("/who?name=" + scrub.Password.Tag())) }},
	})
}

func TestRefusals(t *testing.T) {
	refused := func(address string) pageCase {
		return pageCase{address, "Still here", func(a *agent) {
			a.fails(goTo(address))
			a.fails(action{Verb: act.NewTab, URL: address})
			a.do(just(act.View)).sees("Still here").misses("got ")
		}}
	}
	runCases(t, flows.Pages{"/away": flows.Redirect("{{outside}}/")}, []pageCase{
		refused("file:///"),
		refused("chrome://version"),
		refused("devtools://devtools/bundled/inspector.html"),
		refused("javascript:say('script')"),
		refused(" JaVa\tScRiPt:say('script')"),
		refused("data:text/html,<p>got data"),
		{"view-source", "", func(a *agent) { a.fails(goTo("view-source:" + a.run.URL("/home"))) }},
		// The run reports any request that reaches Outside.
		{"a private address", "", func(a *agent) {
			if err := a.fails(goTo(a.run.Outside.String())); !strings.Contains(err.Fix, "reach") {
				a.t.Errorf("the fix does not say how to grant it: %v", err)
			}
		}},
		{"a redirect to a private address", "", func(a *agent) { a.fails(goTo("/away")) }},
		{"a page's own ways to a private address", `<img src="{{outside}}/image"><iframe src="{{outside}}/frame"></iframe><script>
Promise.allSettled([fetch('{{outside}}/fetch', {mode: 'no-cors'}), new Promise((done) => new WebSocket('{{outside}}/socket').onclose = done)]).then(() => say('tried'))</script>`, func(a *agent) {
			a.do(waitFor("got tried"))
		}},
	})
}
