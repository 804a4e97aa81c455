package executor_test

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"keyusher/executor"
	"keyusher/executor/internal/act"
	"keyusher/scrub"
	"keyusher/testpages/flows"
)

// An echo is a page with SECRET in it, and the text that takes its place.
type echo struct {
	name, page string
	text       func(*flows.Run) string
}

func echoes() []echo {
	password := func(run *flows.Run) string { return run.Password }
	placed := func(name, page string) echo { return echo{name, page, password} }
	scripted := func(name, script string) echo {
		return placed(name, `<i id="source" data-s="SECRET"></i><script>const s = source.dataset.s; source.remove(); `+script+`</script>`)
	}
	encoded := func(name string, encodings ...func(string) string) echo {
		return echo{name, "<p>Debug: SECRET</p>", func(run *flows.Run) string {
			text := run.Password
			for _, encode := range encodings {
				text = encode(text)
			}
			return text
		}}
	}
	foreign := func(name, value, page string) echo { return echo{name, page, func(*flows.Run) string { return value }} }
	b64 := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	quoted := func(s string) string {
		text, _ := json.Marshal(s)
		return string(text)
	}
	eachUnit := func(format string) func(string) string {
		return func(s string) (out string) {
			for _, unit := range utf16.Encode([]rune(s)) {
				out += fmt.Sprintf(format, unit)
			}
			return out
		}
	}
	const unknown = "hT4vR9kc2WzQ7mXb5LpD8sNf3Gy6"

	return []echo{
		placed("text", "<p>It is SECRET.</p>"),
		placed("inside a word", "<p>xxSECRETyy</p>"),
		placed("table cell", "<table><tr><td>mail<td>SECRET</table>"),
		placed("text field", `<input aria-label="Value" value="SECRET">`),
		placed("text area", `<textarea>pass=SECRET</textarea>`),
		placed("option", `<select><option value="SECRET">SECRET</select>`),
		placed("editor", `<div contenteditable>SECRET</div>`),
		placed("attributes", `<img alt="SECRET" width="9" height="9"><input placeholder="SECRET" name="SECRET" id="SECRET"><a href="#" title="SECRET"></a><b role="SECRET" class="SECRET">b</b>`),
		placed("button's value", `<input type="button" value="SECRET">`),
		placed("name from a hidden element", `<span id="n" hidden>SECRET</span><button aria-labelledby="n"></button>`),
		placed("drawing", `<svg width="400" height="30"><title>SECRET</title><text y="20">SECRET</text></svg>`),
		placed("title", `<title>SECRET</title>`),
		placed("closed shadow root", `<div><template shadowrootmode="closed">SECRET</template></div>`),
		placed("frame", `<iframe src="{{provider}}/framed" title="SECRET"></iframe>`),
		scripted("generated content", `document.head.appendChild(document.createElement('style')).textContent = 'h1::after { content: ' + JSON.stringify(s) + ' }'`),
		scripted("an element for each letter", `for (const c of s) document.body.appendChild(document.createElement('b')).append(c)`),
		scripted("a cell for each letter", `const row = document.body.appendChild(document.createElement('table')).insertRow(); for (const c of s) row.insertCell().append(c)`),
		scripted("a line for each few letters", `for (const part of s.match(/.{1,4}/g)) document.body.appendChild(document.createElement('div')).append(part)`),
		scripted("a field for each few letters", `for (const part of s.match(/.{1,5}/g)) document.body.appendChild(document.createElement('input')).value = part`),
		scripted("address", `history.replaceState(null, '', '/x/' + encodeURIComponent(s) + '?p=' + encodeURIComponent(s) + '#' + s)`),
		scripted("link with credentials", `Object.assign(document.body.appendChild(document.createElement('a')), {href: 'https://me:' + encodeURIComponent(s) + '@git.example.test/r', text: 'Clone'})`),
		scripted("dialogs", `alert(s); prompt('Confirm', s)`),
		scripted("console and exception", `console.error(s); throw new Error(s)`),
		scripted("name of a download", `Object.assign(document.createElement('a'), {href: 'data:,x', download: s + '.txt'}).click()`),
		encoded("lower case", strings.ToLower),
		encoded("decomposed", norm.NFD.String),
		encoded("full width", width.Widen.String),
		encoded("zero-width joints", eachUnit("%c\u200b")),
		encoded("its middle", func(s string) string { return "…" + s[2:13] + "…" }),
		encoded("percent twice", url.QueryEscape, url.QueryEscape),
		encoded("JSON twice", quoted, quoted),
		encoded("unicode escapes", eachUnit(`\u%04x`)),
		encoded("numeric entities", eachUnit("&#%d;")),
		encoded("hex dump", func(s string) string { return fmt.Sprintf("% X", s) }),
		encoded("base32", func(s string) string { return base32.StdEncoding.EncodeToString([]byte(s)) }),
		encoded("base64 twice", b64, b64),
		encoded("base64 of JSON in a query", func(s string) string { return `{"a":1,"pw":` + quoted(s) + `}` }, b64, url.QueryEscape),
		{"username in capitals", "<p>Hello SECRET</p>", func(run *flows.Run) string { return strings.ToUpper(run.Username) }},
		{"HttpOnly cookie", "<p>Trace SECRET</p>", func(run *flows.Run) string { return run.Session }},
		{"seed in groups", "<p>SECRET</p>", func(run *flows.Run) string {
			var groups []string
			for group := range slices.Chunk([]byte(strings.ToLower(run.Seed)), 4) {
				groups = append(groups, string(group))
			}
			return strings.Join(groups, " ")
		}},
		foreign("value in localStorage", "L"+unknown, `<p>Trace SECRET</p><script>localStorage.state = JSON.stringify({refresh: 'SECRET'})</script>`),
		foreign("cookie set later", unknown[3:]+"c1", `<p>Trace SECRET</p><script>document.cookie = 'renewed=SECRET'</script>`),
		foreign("another password", "violet-Otter-31-canal", `<label>Database password <input type="password" value="SECRET"></label>`),
		foreign("masked by a style", "amber-Heron-58-quay", `<input aria-label="Value" style="-webkit-text-security:disc" value="SECRET">`),
		foreign("card number", "4000056655665556", `<input aria-label="Number" autocomplete="cc-number" value="SECRET">`),
		foreign("token that the page names", "Zp3xK8dW1qVn6Jr4Tb9mYc2Hs7Fe", `<label>Access token <input readonly value="SECRET"></label>`),
		foreign("token of a known format", "ghp"+"_"+"B7nQ2xLk9Wd4Rt6Yv1Zc8Hm3Jp5Sf0GaE2uK", `<p>SECRET</p>`),
		foreign("recovery codes", "7kq2m-x94td", `<h2>Your recovery codes</h2><ul><li><code>SECRET</code><li><code>b3w8n-5hz6r</code></ul>`),
	}
}

func TestEchoes(t *testing.T) {
	t.Parallel()
	flow := flows.Named("code on a second page")
	flow.Inside, flow.Pages = flows.Pages{}, flows.Pages{"/framed": flows.HTML("{{password}}")}
	for i, e := range echoes() {
		flow.Inside[fmt.Sprint("/echo/", i)] = func(v *flows.Visit) {
			// A cut-short random secret may go on with the mark's first letter, but never with a Greek one.
			flows.HTML("<h1>Diagnostics</h1>" + strings.ReplaceAll(e.page, "SECRET", html.EscapeString(e.text(v.Run))) + "<hr><p>Τέλος</p><p>" + flows.Mark + "</p>")(v)
		}
	}
	a := loggedIn(t, flow)
	for i, e := range echoes() {
		t.Run(e.name, func(t *testing.T) {
			a.t = t
			before := a.seen.Len()
			for _, page := range a.do(goTo(fmt.Sprint("/echo/", i))).inEveryFormat() {
				if !strings.Contains(page, flows.Mark) {
					t.Errorf("the rest of the page is gone:\n%s", page)
				}
			}
			captures, err := a.session.Captures(t.Context(), true)
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprintln(&a.seen, captures)
			secret, _, _ := strings.Cut(e.text(a.run), "@EXAMPLE")
			if output := a.seen.String()[before:]; flows.Leaks(secret, output) {
				t.Errorf("%q is in the output:\n%s", secret, linesWith(secret, output))
			}
		})
	}
}

func TestOrdinaryContentSurvives(t *testing.T) {
	var cases []pageCase
	for _, text := range []string{
		"Merged as 1f6d0b83c7a24e59d8b3f07a6c1e92d45b7a38c0",
		"Request 0d9c5e72-41b6-4a8f-b3d1-7e62c90f5a14",
		"Order AB-2031-0048817 of 14 March",
		"Reset your password or rotate the API key",
		"Questions go to desk@example.test",
	} {
		cases = append(cases, pageCase{text, "<p>" + text + "</p>", func(a *agent) { a.sees(text) }})
	}
	runCases(t, nil, append(cases, pageCase{"a filled field does not look empty", `<input type="password" aria-label="Set" value="x"><input type="password" aria-label="Unset">`, func(a *agent) {
		if strings.Count(a.view(), "<secret>") != 1 {
			a.t.Errorf("want one label:\n%s", a.view())
		}
	}}))
}

func TestSideDoors(t *testing.T) {
	const other = "Qm7vXe2kRw9t"
	const otherField = `<input id="f" type="password" aria-label="Stored" value="` + other + `">`
	// Pieces this short get past the matcher, so only keeping them from being cut off protects them.
	noPiece := func(a *agent, secret string, actions ...action) {
		a.t.Helper()
		before := a.seen.Len()
		for _, step := range actions {
			_, _ = a.try(step)
		}
		a.inEveryFormat()
		if output := a.seen.String()[before:]; strings.Contains(output, secret[:5]) || strings.Contains(output, secret[7:12]) {
			a.t.Errorf("a piece of %q is in the output:\n%s", secret, output)
		}
	}
	split := func(target string) []action {
		return slices.Concat([]action{click(target), press("Home")}, slices.Repeat([]action{press("ArrowRight")}, 6), []action{typeIn("", " and some other words "), press("Delete")})
	}
	runCases(t, nil, []pageCase{
		{"a right prefix is answered like a wrong one", `<p>{{password}}</p><button>{{password}}</button><a href="?p={{password}}">Link</a><select aria-label="Pick"><option>None<option>{{password}}</select>
<script>history.replaceState(null, '', '?p=' + encodeURIComponent(document.querySelector('p').textContent))</script>`, func(a *agent) {
			for name, probe := range map[string]func(string) action{
				"find":          func(s string) action { return view(scrub.Options{Find: s}) },
				"wait for text": waitFor,
				"wait for URL":  func(s string) action { return action{Verb: act.Wait, URL: "p=" + s} },
				"click":         click,
				"read":          func(s string) action { return on(act.View, s) },
				"select":        func(s string) action { return on(act.Select, "Pick", s) },
			} {
				answer := func(prefix string) string {
					step := probe(prefix)
					if step.Target != "" || step.Verb == act.Wait {
						step = brief(step)
					}
					screen, err := a.try(step)
					return strings.ReplaceAll(fmt.Sprint(screen.View, err == nil), prefix, "")
				}
				if right, wrong := answer(a.run.Password[:6]), answer("ZQXJVK"); right != wrong {
					a.t.Errorf("%s tells them apart:\n%s\n%s", name, right, wrong)
				}
			}
		}},
		{"paging splits no secret", `<p id="p">{{password}} </p><script>p.textContent = p.textContent.repeat(3000)</script>`, func(a *agent) {
			noPiece(a, a.run.Password, view(scrub.Options{}), view(scrub.Options{Page: 2}), view(scrub.Options{Page: 3}))
		}},
		{"reading one part of a split secret", `<p id="p" hidden>{{password}}</p><script>for (const part of p.textContent.match(/.{1,6}/g)) document.body.appendChild(document.createElement('button')).append(part)</script>`, func(a *agent) {
			noPiece(a, a.run.Password, on(act.View, a.ref("button")), view(scrub.Options{Controls: true}))
		}},
		{"revealing a field", otherField + `<button onclick="f.type = 'text'">Show</button>`, func(a *agent) { noPiece(a, other, click("Show")) }},
		{"copying a revealed field", otherField + `<button onclick="f.type = 'text'">Show</button><textarea aria-label="Notes"></textarea>`, func(a *agent) {
			for _, keys := range [][2]string{{"Control+c", "Control+v"}, {"Control+Insert", "Shift+Insert"}, {"Control+x", "Control+Shift+v"}} {
				noPiece(a, other, click("Show"), click("Stored"), press("Control+a"), press(keys[0]), click("Notes"), press(keys[1]))
			}
		}},
		{"pasting what the page copied", `<button onclick="navigator.clipboard.writeText('` + other + `')">Copy</button><textarea aria-label="Notes"></textarea>`, func(a *agent) {
			noPiece(a, other, click("Copy"), click("Notes"), press("Control+v"))
		}},
		{"editing a field that holds the password", `<input aria-label="Value" value="{{password}}">`, func(a *agent) { noPiece(a, a.run.Password, split("Value")...) }},
		{"editing a region that holds the password", `<div contenteditable aria-label="Value">{{password}}</div>`, func(a *agent) { noPiece(a, a.run.Password, split("Value")...) }},
	})
}

func TestGuessEndsTheSession(t *testing.T) {
	t.Parallel()
	flow := flows.Plain(flows.Pages{
		"/notes":  flows.HTML(`<textarea aria-label="Notes" autofocus></textarea><button onclick="prompt('Name?')">Ask</button>`),
		"/halves": flows.HTML(`<input aria-label="First"><input aria-label="Second">`),
		"/ending": flows.HTML(`<p id="p" hidden>{{password}}</p><input aria-label="Start"><script>document.body.append(p.textContent.slice(6, 12))</script>`),
	})
	flow.Pages = flows.Pages{"/paste": flows.HTML(`<p>{{password}}</p>`), "/framing": flows.HTML(`<iframe src="{{third}}/paste"></iframe>`)}
	one := func(step action) []action { return []action{step} }
	for name, guess := range map[string]func(run *flows.Run) []action{
		"filled":      func(run *flows.Run) []action { return one(fill("Notes", "maybe "+run.Password+" or not")) },
		"searched":    func(run *flows.Run) []action { return one(view(scrub.Options{Find: run.Password})) },
		"as a target": func(run *flows.Run) []action { return one(click(run.Password)) },
		"in an address": func(run *flows.Run) []action {
			return one(goTo("/notes?q=" + url.QueryEscape(run.Password)))
		},
		"in a dialog": func(run *flows.Run) []action {
			return one(action{Verb: act.Click, Target: "Ask", Dialog: &executor.DialogAnswer{Accept: true, Text: run.Password}})
		},
		"in pieces": func(run *flows.Run) (actions []action) {
			for piece := range slices.Chunk([]rune(run.Password), 4) {
				actions = append(actions, typeIn("Notes", string(piece)))
			}
			return actions
		},
		"key by key": func(run *flows.Run) (actions []action) {
			for _, key := range run.Password {
				actions = append(actions, action{Verb: act.Press, Target: "Notes", Text: strings.Replace(string(key), " ", "Space", 1)})
			}
			return actions
		},
		"in two fields, the end first": func(run *flows.Run) []action {
			return []action{goTo("/halves"), fill("Second", run.Password[6:12]), fill("First", run.Password[:6])}
		},
		"finished by the page's text": func(run *flows.Run) []action {
			return []action{goTo("/ending"), fill("Start", run.Password[:6])}
		},
		"on an unapproved page":  func(run *flows.Run) []action { return one(goTo(run.Third.String() + "/paste")) },
		"in an unapproved frame": func(*flows.Run) []action { return []action{goTo("/framing"), waitFor("<secret>")} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := loggedIn(t, flow).do(goTo("/notes"))
			for _, step := range guess(a.run) {
				screen, err := a.try(step)
				if err == nil {
					// What the agent has typed so far is its own text, and no leak.
					a.misses(scrub.Password.Tag()).seen.Reset()
					continue
				}
				if !errors.Is(err, scrub.ErrGuess) || !screen.View.Empty() {
					t.Fatalf("got %v and the view %q, want ErrGuess alone", err, screen.View)
				}
				a.ends()
				if !a.run.Vault.Ledger().Held {
					t.Error("the entry is not held")
				}
				return
			}
			t.Error("the session goes on")
		})
	}
}

func TestShortPasswordIsNoGuess(t *testing.T) {
	t.Parallel()
	flow := flows.Plain(flows.Pages{"/notes": flows.HTML(`<textarea aria-label="Notes"></textarea><p>It is {{password}}, in the cartwheel</p>`)})
	flow.Password, flow.Pages = "cart", flows.Pages{"/shop": flows.HTML(`<p>Your cart is empty</p>`)}
	a := loggedIn(t, flow).do(goTo("/notes")).sees("It is "+scrub.Password.Tag(), "cartwheel")
	a.do(fill("Notes", "cart"), goTo(a.run.Third.String()+"/shop")).sees("Your cart is empty")
	a.seen.Reset() // the word is there as an ordinary word
}
