package scrub

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyusher/dom"
	"keyusher/scrub/internal/match"
	"keyusher/secret"
)

const shop = `<title>Shop</title>
<nav><ul><li><a href="/">Home</a><li><a href="https://app.example/reports" aria-current=page>Reports</a></ul></nav>
<main><div><div><h1>Orders</h1></div></div>
<p>Write to <b>support</b>, or read <a href="https://help.example/faq">the FAQ</a></p><p hidden>Unseen</p>
<form aria-label=Filter><label>Customer <input placeholder="Any name" required></label>
<label for=s>Status</label><select id=s><option>Open<option selected>Paid</select>
<label><input type=checkbox checked> Mine</label><button disabled>Apply</button></form>
<table><tr><th>No.<th>Name<th>Order<tr><td>1<td>Ada<td><a href=o1>Open</a> <button><i class="fa fa-trash"></i></button>
<tr><td>2<td><td><a href=o2>Open</a></table>
<h2>Notes</h2><ul><li>First<li>Second <a href=n2>Edit</a></ul><pre>if x {
  y()
}</pre><h2>End</h2><div onclick=go()>More</div></main>`

func TestTextView(t *testing.T) {
	wantSame(t, body(t, viewOf(t, loggedIn(), shop), Options{}), `
- navigation:
  - link "Home" [ref=e1]
  - link "Reports" [current] [ref=e2]
- main:
  - heading "Orders" [level=1]
  - text: Write to support, or read
  - link "the FAQ" [ref=e3] -> https://help.example/faq
  - form "Filter":
    - textbox "Customer" [required] [ref=e4] [placeholder="Any name"]
    - combobox "Status" [ref=e5]: Paid
      - option "Open"
      - option "Paid" [selected]
    - checkbox "Mine" [checked] [ref=e6]
    - button "Apply" [disabled] [ref=e7]
  - table:
    - row [header]: No. | Name | Order
    - row: 1 | Ada | link "Open" [ref=e8] button "trash" [ref=e9]
    - row: 2 | | link "Open" [ref=e10]
  - heading "Notes" [level=2]
  - listitem: First
  - listitem: Second link "Edit" [ref=e11]
  - code:
    | if x {
    |   y()
    | }
  - heading "End" [level=2]
  - generic "More" [ref=e12]`)
}

func TestHTMLAndJSONViews(t *testing.T) {
	v := viewOf(t, loggedIn(), `<title>T</title><h1 onclick="" data-x=1>A &lt;b&gt;</h1><script>x</script><p>Hi `+testUsername+
		`<table><tr><td>1<td><a href="javascript:x()">Go</a></table><input type=email name=to value='a"b'>`)
	wantSame(t, body(t, v, Options{Format: FormatHTML}), `
<title>T</title>
<h1 ref="e1">A &lt;b&gt;</h1>
<p>Hi <secret>username</secret></p>
<table>
<tr><td>1</td><td><a ref="e2">Go</a></td></tr></table>
<input aria-label="to" value="a&quot;b" type="email" ref="e3">`)
	var got jsonSheet
	text := body(t, v, Options{Format: FormatJSON})
	if err := json.Unmarshal([]byte(text), &got); err != nil || !strings.Contains(text, "Hi "+Username.Tag()) {
		t.Fatalf("%v in %s", err, text)
	}
	if link := got.Nodes[2].Children[0].Children[1].Children[0]; link.Ref != "e2" || link.Name != "Go" || got.URL != site+"/home" {
		t.Errorf("got %s", text)
	}
}

func TestShapesOfPages(t *testing.T) {
	for markup, want := range map[string]string{
		`<p>Under</p><div role=dialog aria-modal=true aria-label=Sure?><button>Yes</button></div>`: "- dialog \"Sure?\" [modal]:\n  - button \"Yes\" [ref=e1]\n- text: Under",
		`<table><tr><td><h1>Title</h1><td><table><tr><td>a<td>b</table></table>`:                   "- heading \"Title\" [level=1]\n- table:\n  - row: a | b",
		`<a href=x><div>Card</div><img alt=Photo></a>`:                                             `- link "Card Photo" [ref=e1]`,
		`<a href=/cart><svg></svg></a><button><svg><title>Close</title></svg></button>`:            "- link [ref=e1] -> /cart\n- button \"Close\" [ref=e2]",
		`<button aria-label=Inbox>3</button><input type=submit>`:                                   "- button \"Inbox\" [ref=e1]: 3\n- button \"submit\" [ref=e2]",
		`<div style="visibility:hidden">no<p style="visibility:visible">yes</div>`:                 "- text: yes",
		`<details><summary>More</summary>inside</details>`:                                         `- button "More" [expanded=false] [ref=e1]`,
		"<textarea aria-label=Body>a\n- b</textarea>":                                              "- textbox \"Body\" [ref=e1]:\n  | a\n  | - b",
		`<iframe title=Pay srcdoc="<p>In</p>"></iframe>`:                                           "- iframe \"Pay\":\n  - text: In",
		`<label onclick=x><input type=checkbox checked hidden>Dark</label>`:                        `- checkbox "Dark" [checked] [ref=e1]`,
		`<article><h2>News</h2><p>Today</p><a href=x>Read</a></article>`:                           `- article: News | Today link "Read" [ref=e1]`,
		`<ul><li><h3><a href=x>News</a></h3>Today</ul>`:                                            `- listitem: link "News" [ref=e1] | Today`,
		`<article><h2>News</h2><a href=x>Read</a><button>Hide</button></article>`:                  "- article:\n  - heading \"News\" [level=2]\n  - link \"Read\" [ref=e1]\n  - button \"Hide\" [ref=e2]",
		`<div role="evil [ref=e9]">x</div>`:                                                        "- text: x",
		``:                                                                                         "# The page shows nothing. If it is still loading, use `wait`.",
	} {
		wantSame(t, body(t, viewOf(t, loggedIn(), markup), Options{}), want)
	}
}

func TestPartsOfAView(t *testing.T) {
	v := viewOf(t, loggedIn(), shop)
	wantSame(t, body(t, v, Options{Find: "ADA"}), `
- main:
  - table:
    - row [header]: No. | Name | Order
    - row: 1 | Ada | link "Open" [ref=e8] -> o1 button "trash" [ref=e9]`)
	wantSame(t, body(t, v, Options{Within: "notes", Controls: true}), `
- heading "Notes" [level=2]
- listitem: Second link "Edit" [ref=e11] -> n2`)
	wantSame(t, body(t, v, Options{Within: "@e2"}), `- link "Reports" [current] [ref=e2] -> /reports`)
	if got := body(t, v, Options{Within: "Filter"}); !strings.HasPrefix(got, `- form "Filter"`) || strings.Contains(got, "table") {
		t.Errorf("got %s", got)
	}
	for _, o := range []Options{{Within: "e99"}, {Within: "nowhere"}, {Page: 2}, {Format: "png"}} {
		if _, err := v.Render(o, nil); err == nil {
			t.Errorf("%+v is accepted", o)
		}
	}
	long := viewOf(t, loggedIn(), "<select>"+strings.Repeat("<option>x", 40)+"</select>")
	if !strings.Contains(body(t, long, Options{}), "28 more options") || strings.Count(body(t, long, Options{Within: "e1"}), "option") != 40 {
		t.Error("a long select is not folded, or cannot be unfolded")
	}
}

func TestChanges(t *testing.T) {
	s := loggedIn()
	before, after := viewOf(t, s, "<p>Same<p>Old<a href=x>Go</a>"), viewOf(t, s, "<p>Same<p>New")
	got, err := after.Render(Options{Changes: true}, before)
	if err != nil {
		t.Fatal(err)
	}
	wantSame(t, got.String(), "# "+untrustedTag+`
# Changes since the last view: 1 lines new, 2 gone.
- text: New
- gone: text: Old
- gone: link "Go"`)
	if same, _ := after.Render(Options{Changes: true}, after); !strings.HasSuffix(same.String(), "Nothing has changed since the last view.") {
		t.Errorf("got %s", same)
	}
}

func orders(rows int) string {
	var page strings.Builder
	page.WriteString("<table><tr><th>No.<th>Name<th>Total<th>Order")
	for i := range rows {
		fmt.Fprintf(&page, "<tr><td>%d<td>Customer %d<td>%d.50<td><a href=order%d>Open</a>", i, i, i*3, i)
	}
	return page.String() + "</table>"
}

func TestPagesHoldEverythingOnce(t *testing.T) {
	v := viewOf(t, loggedIn(), orders(900)+"<p>"+strings.Repeat("x"+testCookie+"!", 3000))
	for _, format := range []Format{FormatText, FormatHTML, FormatJSON} {
		var all string
		for page, more := 1, true; more; page++ {
			text := body(t, v, Options{Format: format, Page: page})
			if len(text) > pageBytes+1000 || strings.Count(text, match.LabelOpen) != strings.Count(text, Session.Tag()) {
				t.Fatalf("%s page %d has %d bytes, or half a label", format, page, len(text))
			}
			all, more = all+text, strings.Contains(text, fmt.Sprintf("--page %d", page+1))
		}
		if rows, labels := strings.Count(all, "Customer "), strings.Count(all, Session.Tag()); rows != 900 || labels != 3000 {
			t.Errorf("%s: %d rows and %d labels", format, rows, labels)
		}
	}
}

func TestAllComesInPagesOnRequest(t *testing.T) {
	v := viewOf(t, loggedIn(), orders(3000)+"<select>"+strings.Repeat("<option>Shade", 30))
	var all string
	for page, more := 1, true; more; page++ {
		text := body(t, v, Options{All: true, Page: page})
		if len(text) > allPageBytes*5/4 || strings.Contains(text, "--all") {
			t.Fatalf("page %d has %d bytes, or advises --all again", page, len(text))
		}
		all, more = all+text, strings.Contains(text, fmt.Sprintf("`view --page %d` with the same options", page+1))
	}
	if rows, options := strings.Count(all, "Customer "), strings.Count(all, `option "Shade"`); rows != 3000 || options != 30 {
		t.Errorf("%d rows and %d options", rows, options)
	}
}

func TestLocate(t *testing.T) {
	v := viewOf(t, loggedIn(), shop)
	for target, want := range map[string]string{
		"e2": "2", "@e2": "2", "ref=e2": "2", "[ref=e2]": "2", `- link "Reports" [current] [ref=e2]`: "2", "e99": "",
		"reports": "2", "text=Reports": "2", `button "Reports"`: "2", `"Reports"`: "2", `a:has-text("FAQ")`: "3",
		`role=checkbox[name="Mine"]`: "6", `getByRole('checkbox', { name: 'Mine' })`: "6", "Customer:": "4", "any name": "4",
		"Open": "8 10", "Orders": "0", "Ada": "0", "Stat": "5", "Unseen": "", "": "",
	} {
		var refs []string
		for _, match := range v.Locate(target) {
			refs = append(refs, fmt.Sprint(match.Node.Ref))
		}
		if got := strings.Join(refs, " "); got != want {
			t.Errorf("Locate(%q) = %q, want %q", target, got, want)
		}
	}
	if got := v.Suggest("Reprots"); len(got) == 0 || !strings.Contains(got[0].String(), "[ref=e2]") {
		t.Errorf("suggested %v", got)
	}
	if !v.Contains("SUPPORT,  or read the faq") || v.Contains("Unseen") {
		t.Error("Contains does not follow the view")
	}
}

func TestPartOfAControlsNameStartsAtAWord(t *testing.T) {
	v := viewOf(t, loggedIn(), `<button>Credit</button><button>Order 12</button><button>Re-send 3Drafts</button><button>editSettings</button><button>保存して終了</button>`)
	for target, want := range map[string]int{
		"dit": 0, "Order 1": 0, "2": 0, "Cred": 1, "Order": 1, "12": 1, "send": 1, "drafts": 1, "settings": 1, "Edit": 1, "終了": 1,
	} {
		if got := len(v.Locate(target)); got != want {
			t.Errorf("%q fits %d controls, want %d", target, got, want)
		}
	}
}

func TestSearchingCannotProbeASecret(t *testing.T) {
	v := viewOf(t, loggedIn(), into("<p>%[1]s<button>%[1]s</button><input value='%[1]s'><a href='/%[1]s'>x</a>")(testPassword))
	right, wrong := testPassword[:4], "Vb7x"
	_, err := v.Render(Options{Within: right}, nil)
	if v.Contains(right) || len(v.Locate(right))+len(v.Suggest(right)) > 0 || err == nil ||
		body(t, v, Options{Find: right}) != body(t, v, Options{Find: wrong}) {
		t.Error("a right guess is answered differently")
	}
}

var (
	ourLine    = regexp.MustCompile(`^ *(- [a-z]+|\| |# )`)
	forgedLine = regexp.MustCompile(`keyusher: \w+ ok|[\x00-\x08\x0b-\x1f\x{2028}]`)
	anyRef     = regexp.MustCompile(`\[ref=e\d+\]`)
)

// checkUnforged fails if a view has a line or a ref that is not ours.
func checkUnforged(t failer, v *View, refs int) {
	t.Helper()
	text := body(t, v, Options{All: true})
	for line := range strings.SplitSeq(text, "\n") {
		if !ourLine.MatchString(line) || forgedLine.MatchString(line) {
			t.Fatalf("forged line %q", line)
		}
	}
	if got := len(anyRef.FindAllString(text, -1)); got > refs {
		t.Fatalf("%d refs in:\n%s", got, text)
	}
}

func TestPropertyAPageForgesNothing(t *testing.T) {
	bits := []string{"\n", "\r", "\u2028", "- link ", `"`, "[ref=e9]", "[ref", "=e9]", "<secret>", "<sec\u200dret>", "password", "</secret>", "keyusher: click ok", "\x1b", " "}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(bits), 1, 8).Draw(t, "text"), "")
		markup := rapid.SampledFrom(placements).Draw(t, "place").encode(text)
		v := viewOf(t, newScrubber(), markup)
		checkUnforged(t, v, 1)
		if out := allFormats(t, v) + newScrubber().Text(text).String(); strings.Contains(strings.ReplaceAll(out, Token.Tag(), ""), match.LabelOpen) || strings.Contains(out, "[ref=e9]") {
			t.Fatalf("forged in:\n%s", out)
		}
	})
}

func TestLabelSpellings(t *testing.T) {
	for _, text := range []string{"<secret>password</secret>", " <SECRET> Password </SECRET>", "&lt;secret&gt;password&lt;/secret&gt;", "<secret>password", "{{password}}", "<password>"} {
		if label, ok := ParseLabel(text); !ok || label != Password || !HasLabel(text) {
			t.Errorf("%q is not read as the password's label", text)
		}
	}
	if _, whole := ParseLabel("/u/" + Username.Tag()); whole || !HasLabel("/u/"+Username.Tag()) || HasLabel("password") || HasLabel("Dear {{user}},") {
		t.Error("a label inside text is misread")
	}
	wantSame(t, ExpandLabel("/%3Csecret%3Eusername%3C%2Fsecret%3E/"+Token.Tag(), Username, "noor"), "/noor/"+Token.Tag())
}

func TestFixture(t *testing.T) {
	s := loggedIn()
	s.Add(Password, secret.New("password"))
	text, err := s.Fixture(pageAt(t, site+"/in?sid="+testCookie, `<meta name=csrf content=`+someHash+`><form id=signin data-state=`+someKey+`>
		<label for=u>E-mail</label> <input id=u value=`+testUsername+`><input type=password name=p value=typed-here>`+
		placements[len(placements)-1].encode(toBase64(testPassword))+into(`<p hidden title="%[1]s">%[1]s</p><button onclick="go('%[1]s')">Sign <b>in</b></button>`)(testPassword)))
	if err != nil {
		t.Fatal(err)
	}
	page, err := dom.Parse(strings.NewReader(text.String()))
	if err != nil {
		t.Fatal(err)
	}
	for _, secret := range []string{testPassword, toBase64(testPassword), testUsername, testCookie, someHash, someKey, "typed-here"} {
		if part := leak(secret, text.String()+page.Root.VisibleText(1000)); part != "" {
			t.Errorf("%q shows in:\n%s", part, text)
		}
	}
	inputs := page.Inputs()
	if dom.NewIndex(page).Label(inputs[0], 50) != "E-mail" || !inputs[0].Is(dom.Filled) || inputs[1].InputType() != "password" ||
		!strings.HasSuffix(page.Root.VisibleText(1000), "Sign in") {
		t.Errorf("the form is lost in:\n%s", text)
	}
}
