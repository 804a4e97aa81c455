package executor_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"keyusher/executor/internal/act"
	"keyusher/scrub"
	"keyusher/testpages/flows"
)

var refNumbers = regexp.MustCompile(`\[ref=e\d+\]`)

// reads wants the whole view, with each ref written as [ref].
func reads(lines ...string) func(*agent) {
	return func(a *agent) {
		a.t.Helper()
		_, got, _ := strings.Cut(refNumbers.ReplaceAllString(a.view(), "[ref]"), "\n")
		if want := strings.Join(lines, "\n"); got != want {
			a.t.Errorf("the view is\n%s\nwant\n%s", got, want)
		}
	}
}

// listen is a script that gives each element of a selector a listener.
func listen(event, selector string) string {
	return fmt.Sprintf(`<script>for (const at of document.querySelectorAll(%q)) at.addEventListener(%q, (e) => say(e.target.id))</script>`, selector, event)
}

func TestListenersGetRefs(t *testing.T) {
	const square = `style="display:inline-block;width:30px;height:30px"`
	runCases(t, flows.Pages{"/inner": flows.HTML(say + `<span id="far">Archive</span>` + listen("click", "span"))}, []pageCase{
		{"neighbours in one clickable box", `<div style="cursor:pointer;width:500px"><span id="a">Reply</span> <span id="b">Forward</span></div>` + listen("click", "span"), func(a *agent) {
			reads(`- generic [ref]:`, `  - generic "Reply" [ref]`, `  - generic "Forward" [ref]`)(a)
			a.do(click("Reply")).sees("got a")
		}},
		{"empty elements", `<span class="bin" ` + square + `></span><span id="cell" ` + square + `></span><span></span>` + listen("mousedown", "span"),
			reads(`- generic "bin" [ref]`, `- generic "cell" [ref]`)},
		{"shapes", `<svg width="200" height="90"><circle cx="20" cy="20" r="9"/><path d="M50 10h30v30z"/><rect x="99" width="9" height="9"/></svg>` + listen("mouseover", "circle, path"),
			reads(`- img [ref]:`, `  - generic "circle" [ref]`, `  - generic "path" [ref]`)},
		{"a grid below one listener", `<svg width="200" height="90"><g>` + strings.Repeat(`<line x2="200" stroke="grey"/>`, 9) + `</g></svg>` + listen("click", "svg"), reads(`- img [ref]`)},
		{"cards below one listener", `<div id="deck"><div class="card"><b>Oak</b><div>in stock</div></div><div class="card on"><b>Elm</b><div>sold</div></div></div>` + listen("click", "#deck"),
			reads(`- generic [ref]:`, `  - generic "Oak in stock" [ref]`, `  - generic "Elm sold" [ref]`)},
		{"rows below one listener", `<table><tbody><tr><td>Oak<td>fourteen<tr><td>Elm<td>twelve</table>` + listen("click", "tbody"),
			reads(`- table:`, `  - row [ref]: Oak | fourteen`, `  - row [ref]: Elm | twelve`)},
		{"a listener for the whole page", `<div style="height:99vh"><h1>Stock</h1><button>Add</button></div>` + listen("click", "body, div"),
			reads(`- heading "Stock" [level=1]`, `- button "Add" [ref]`)},
		{"one for each phase", `<button>Open <span id="x">Remove</span></button><script>x.addEventListener('click', () => {}, true);
x.addEventListener('mouseover', () => {})</script>`, func(a *agent) { a.sees(`"Remove" [ref=`) }},
		{"one that comes later", `<button onclick="late.addEventListener('click', () => {})">Arm</button><p id="late">Target</p>`, func(a *agent) {
			a.sees("text: Target").do(click("Arm")).sees(`generic "Target" [ref=`)
		}},
		{"in a frame of another site", `<iframe src="{{third}}/inner"></iframe>`, func(a *agent) { a.do(waitFor("Archive")).sees(`generic "Archive" [ref=`) }},
		{"in shadow roots", `<div id="open1"></div><x-closed id="closed1"></x-closed><script>customElements.define('x-closed', class extends HTMLElement {});
for (const [host, mode] of [[open1, 'open'], [closed1, 'closed']]) {
  const root = host.attachShadow({mode}); root.innerHTML = '<p>' + mode; root.firstChild.addEventListener('click', () => {}) }</script>`,
			reads(`- generic "open" [ref]`, `- generic "closed" [ref]`)},
		{"more than one capture hands over", strings.Repeat(`<p><span>Row</span></p>`, 700) + listen("click", "span"), func(a *agent) {
			if got := strings.Count(a.do(view(scrub.Options{All: true})).view(), "[ref="); got != 700 {
				a.t.Errorf("%d of 700 have a ref", got)
			}
		}},
		{"the two worlds stay apart", `<p id="p">Ask</p><script>p.addEventListener('click', () => say(typeof p.constructor.constructor('return this')().keyusher));
Element.prototype.getAttributeNames = () => { say('called'); return [] }</script>`, func(a *agent) {
			a.do(click("Ask")).sees("got undefined").misses("got called")
		}},
		{"a token with a listener on each part", `<p>API key: <span>Zp3xK8dW1q</span><span>Vn6Jr4Tb9m</span><span>Yc2Hs7Fe</span></p>` + listen("click", "span"), func(a *agent) {
			a.misses("Zp3x").misses("Vn6J").misses("Yc2H")
		}},
	})
}

func TestViewsShowWhatStylesShow(t *testing.T) {
	const tick = `<svg class="icon-check" width="16" height="16"><path d="M2 8l4 4 8-8" stroke="black"/></svg>`
	runCases(t, nil, []pageCase{
		{"code in rows", `<style>code { white-space: pre-wrap } td:first-child::before { content: attr(data-line) }</style>
<table><tr><td data-line="1"><td><code>if ready:</code><tr><td data-line="2"><td><code><span>    </span><b>pack</b>()</code></table>`,
			reads(`- table:`, `  - row: 1 | if ready:`, `  - row: 2 |     pack()`)},
		{"code in blocks", `<pre><div>a:</div><div><br></div><div>  b</div></pre>`, reads(`- code:`, `  | a:`, `  | `, `  |   b`)},
		{"code in an editor", `<div contenteditable aria-label="Source" style="white-space:pre"><div>a:</div><div><br></div><div>  b</div></div>`,
			reads(`- textbox "Source" [ref]:`, `  | a:`, `  | `, `  |   b`)},
		{"code that no-break spaces indent", `<div style="font-family:monospace"><div>a:</div><div>&nbsp;&nbsp;b</div></div>`, reads(`- text: a:`, `- text:   b`)},
		{"cards side by side", `<style>.card { display: inline-block }</style><div class="card">Oak</div><div class="card">Elm</div>`, reads(`- text: Oak`, `- text: Elm`)},
		{"pictures with no name", `<canvas></canvas><img width="200" height="90" src="/none"><img alt="" width="30" height="30" src="/none"><a href="/x"><img width="40" height="40" src="/none">Home</a>`,
			reads(`- canvas [ref]`, `- img`, `- link "Home" [ref]`)},
		{"a tick that comes and goes", `<style>a svg { visibility: hidden } .on svg { visibility: visible }</style>
<a href="#" onclick="classList.toggle('on'); return false">` + tick + ` urgent</a><p><button>` + tick + ` Approve</button>`, func(a *agent) {
			a.misses("[checked]").do(click("urgent")).sees(`link "urgent" [checked]`, `button "Approve" [ref`)
		}},
		{"a tick that its neighbour lacks", `<ul><li>` + tick + ` Red<li><span style="opacity:0">` + tick + `</span> Blue</ul>`, reads(`- listitem [checked]: Red`, `- listitem: Blue`)},
		{"greyed items", `<style>a { display: block }</style><a href="/1">Open</a><a href="/2" style="pointer-events:none">Cut</a><a href="/3" class="item is-disabled">Copy</a>
<a href="/4" style="opacity:.4">Paste</a><a href="/5" class="disabled:faint">Undo</a>`,
			reads(`- link "Open" [ref]`, `- link "Cut" [disabled] [ref]`, `- link "Copy" [disabled] [ref]`, `- link "Paste" [dimmed] [ref]`, `- link "Undo" [ref]`)},
		{"generated content", `<style>p::before { content: "$" } p::after { content: "overdue" } i::before { content: "\f00c" } b::after { content: "/" }</style><p>12</p><i></i><b>Home</b>`,
			reads(`- text: $12 overdue`, `- text: Home`)},
		{"text at size 0", `<p>Seen<span style="font-size:0"> unseen <b style="font-size:9px">again</b></span></p><div style="height:0;overflow:hidden"><p>Folded</p></div>
<button style="font-size:0;width:30px;height:30px">Close</button>`, reads(`- text: Seenagain`, `- button "Close" [ref]`)},
	})
}

func TestNames(t *testing.T) {
	runCases(t, nil, []pageCase{
		{"a sign with a title", `<button title="Add a row" onclick="say('row')">+</button>`, func(a *agent) {
			a.sees(`button "Add a row" [ref=`).do(click("Add a row"), click("+")).sees("got row\n- text: got row")
		}},
		{"by other elements", `<i id="a" aria-label="Delete"></i><b id="b">notes.txt</b><input type="button" value="Go" aria-labelledby="a b">`,
			reads(`- img "Delete"`, `- text: notes.txt`, `- button "Delete notes.txt" [ref]`)},
		{"by a wrapper", `<div aria-label="Search users"><input></div><label><span role="checkbox" aria-checked="true" tabindex="0"></span>Notify me</label>`,
			reads(`- textbox "Search users" [ref]`, `- checkbox "Notify me" [checked] [ref]`)},
		{"no doubled alt text", `<a href="/x"><img alt="Home" src="/none"> Home</a>`, reads(`- link "Home" [ref]`)},
		{"a label beside its field", `<p><label>Town</label><input placeholder="Ghent"></p><div><div><label>Street</label></div><div><input name="s"></div></div>
<p><input type="checkbox"> Gift</p><table><tr><td>Floor<td><input></table><p>Tell us more about your order.</p><input name="note">`,
			reads(`- textbox "Town" [ref] [placeholder="Ghent"]`, `- textbox "Street" [ref]`, `- checkbox "Gift" [ref]`, `- text: Gift`,
				`- table:`, `  - row: Floor | textbox "Floor" [ref]`, `- text: Tell us more about your order.`, `- textbox "note" [ref]`)},
	})
}

func TestBoxes(t *testing.T) {
	const placed = `<button style="position:absolute;left:30px;top:%dpx;width:80px;height:20px">%s</button>`
	boxes := view(scrub.Options{Boxes: true})
	runCases(t, flows.Pages{"/inner": flows.HTML(fmt.Sprintf(placed, 10, "Inner"))}, []pageCase{
		{"in the viewport", `<div style="height:3000px"></div>` + fmt.Sprintf(placed, 700, "Outer") +
			`<iframe src="{{third}}/inner" style="position:absolute;left:200px;top:600px;border:5px solid"></iframe><script>scrollTo(0, 500)</script>`, func(a *agent) {
			a.do(waitFor("Inner"), boxes).sees(`"Outer" [box=30,200,80,20]`, `"Inner" [box=235,115,80,20]`)
			a.do(view(scrub.Options{Changes: true})).sees("Nothing has changed").do(view(scrub.Options{})).misses("box=")
		}},
		{"not as wide as a secret", `<p>{{password}}</p>`, func(a *agent) {
			if !regexp.MustCompile(`text \[box=0,\d+,\d00,\d+\]: <secret>`).MatchString(a.do(boxes).view()) {
				a.t.Error(a.view())
			}
		}},
	})
}

// A view asks for the cookies while it waits for a busy page, which then sets one and shows it with no event.
func TestCookieSetDuringAView(t *testing.T) {
	const token = "Zq8Vn3Lx7Rk2Wd9Hs4Tb6Mc1Yf5Gp0J"
	runCases(t, nil, []pageCase{{"in a field", `<input id="box" aria-label="Reference"><script>setTimeout(() => {
		for (const end = Date.now() + 300; Date.now() < end; );
		document.cookie = 'visit=` + token + `'; box.value = 'is ` + token + `' }, 400)</script>`, func(a *agent) {
		for end := time.Now().Add(hung); !strings.Contains(a.misses(token).view(), "is <secret>"); a.do(just(act.View)) {
			if time.Now().After(end) {
				a.t.Fatalf("the field was never filled:\n%s", a.view())
			}
		}
	}}})
}

func TestTheWayTextIsSet(t *testing.T) {
	runCases(t, nil, []pageCase{
		{"a power", `<p>10<sup>3</sup></p><p>The 2<sup>nd</sup> note<sup>4</sup></p>`, reads("- text: 10", "- text: ^3", "- text: The 2nd note4")},
		{"a struck price", `<table><tr><td>Oak<td><del><b>20</b></del> 15</table>`, reads("- table:", "  - row: Oak | ~~20~~ 15")},
		{"a struck item is found by its words", `<button style="text-decoration:line-through" onclick="say('milk')">Buy milk</button><button>Buy milk again</button>`, func(a *agent) {
			a.sees(`"~~Buy milk~~"`).do(click("buy milk")).sees("got milk")
		}},
		{"a key that is partly struck", `<p>API key: Zk3vQ9xT7<s>bLm2W</s>c8Rj5<sup>4</sup>HnY4d</p>`, func(a *agent) {
			a.sees("<secret>token</secret>").misses("Zk3v").misses("bLm2").misses("HnY4")
		}},
		{"numbers that stand apart", `<a href="/">Page 2<span style="padding:0 6px">5</span></a><table><tr><td>$19<span style="vertical-align:super">99</span>
<td><b style="display:inline-block;width:80px">12</b><b style="display:inline-block">34</b></table>`, reads(`- link "Page 2 5" [ref]`, "- table:", "  - row: $19 99 | 12 34")},
		{"numbers that do not", `<p>12<mark style="padding:4px">34</mark> and <b>56</b>78 and <span style="display:inline-block;margin:4px">9</span><span style="display:inline-block;margin:4px">0</span>`, reads("- text: 1234 and 5678 and 90")},
		{"cells that span", `<table><tr><th>Team<th>Name<th>Pay<tr><td rowspan="2">Ops<td>Ann<td>5<tr><td>Bo<td>6<tr><td colspan="2">Sum<td>11</table>`,
			reads("- table:", "  - row [header]: Team | Name | Pay", "  - row: Ops | Ann | 5", "  - row: | Bo | 6", "  - row: Sum | | 11")},
		{"an icon that is a cell's value", `<table><tr><td>Ann<td><i class="fa fa-times"></i><td><i class="fa fa-user"></i> Ops</table>`, reads("- table:", `  - row: Ann | img "times" | Ops`)},
		{"numbered lists", `<ol start="5"><li>Five<li hidden>No<li value="9">Nine<ol type="a" start="26"><li>Z<li>Next</ol><li><a href="/x">Ten</a></ol>
<ol reversed><li>Two<li>One</ol><ul style="list-style:upper-roman"><li value="14">Act</ul><ol style="list-style:none"><li>Home</ol><ol><li style="display:flex">Card</ol>`,
			func(a *agent) {
				a.sees(`listitem "5.": Five`, `listitem "9.":`, `listitem "z.": Z`, `listitem "aa.": Next`, `listitem "10.": link "Ten"`,
					`listitem "2.": Two`, `listitem "1.": One`, `listitem "XIV.": Act`, "listitem: Home", "listitem: Card")
			}},
		{"recovery codes in a numbered list", `<h2>Recovery codes</h2><ol><li>7f3k-9q2m<li>b8xw-41tz<li>p0vc-66hd<li>m2je-c75r</ol>`, func(a *agent) {
			a.sees(`listitem "2.": <secret>`).misses("b8xw").misses("c75r")
		}},
		{"a formula", `<p>So <math><mi>y</mi><mo>=</mo><mfrac><mn>1</mn><mrow><msup><mi>x</mi><mn>2</mn></msup><mo>+</mo><msqrt><mn>9</mn></msqrt></mrow></mfrac></math> holds.</p>
<math display="block"><semantics><mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr><mtr><mtd><mn>3</mn></mtd><mtd><mn>4</mn></mtd></mtr></mtable><annotation>source</annotation></semantics></math>`,
			reads("- text: So y=1/(x^2+√(9)) holds.", "- text: [1, 2; 3, 4]")},
		{"a chart's values", `<svg width="200" height="99"><rect width="9" height="50"><title>May: 50</title></rect><path d="M20 0h9v30z"><title>June: 30</title></path></svg>`,
			func(a *agent) { a.sees(`img "May: 50"`, `img "June: 30"`) }},
		{"a bar's end", `<progress value="3" max="4"></progress><meter value="0.6"></meter>`, reads("- progressbar: 3 of 4", "- progressbar: 0.6 of 1")},
		{"a sorted column", `<table><tr><th aria-sort="descending" tabindex="0">Date<th>Sum<tr><td>1<td>2</table>`, func(a *agent) { a.sees("[sort=descending]") }},
	})
}

func TestTransparentText(t *testing.T) {
	runCases(t, nil, []pageCase{
		{"a message that is not shown yet", `<div id="note" style="opacity:0"><b>Saved</b></div><button onclick="note.style.opacity = 1 - note.style.opacity">Send</button>`, func(a *agent) {
			a.sees("text: (invisible: Saved)")
			a.refuses(brief(action{Verb: act.Wait, Text: "Saved"}), "timeout")
			a.refuses(brief(on(act.Wait, "#note")), "timeout")
			a.do(click("Send"), action{Verb: act.Wait, Text: "Saved"}).sees("text: Saved")
			a.do(click("Send"), action{Verb: act.Wait, Text: "Saved", Gone: true})
		}},
		{"what a person would come to see", `<style>@keyframes in { to { opacity: 1 } }</style><p style="opacity:0"><button>Edit</button></p>
<p style="opacity:0;animation:in 1s 1000s">Coming</p><p style="margin-top:3000px;opacity:0">Further down</p>`,
			reads(`- button "Edit" [ref]`, "- text: Coming", "- text: Further down")},
		{"a key that is partly transparent", `<p>API key: Zk3vQ9xT7<span style="opacity:0">bLm2Wc8Rj5</span>HnY4d</p>`, func(a *agent) {
			a.sees("<secret>token</secret>").misses("Zk3v").misses("bLm2").misses("HnY4")
		}},
	})
}

func TestItemsOfListsAndTrees(t *testing.T) {
	const items = `<div role="treeitem" aria-selected="false" onclick="ariaSelected = ariaSelected != 'true'">Reports</div></div>`
	runCases(t, nil, []pageCase{
		{"a tree of boxes", `<div role="tree" aria-multiselectable="true">` + items, func(a *agent) {
			tick := on(act.Check, "Reports")
			a.do(tick, tick).sees("[selected]").do(on(act.Uncheck, "Reports")).misses("[selected]")
		}},
		{"a click on an option of the browser's list", `<select aria-label="Town"><option>Bern<option>Oslo</select>`, func(a *agent) {
			a.do(click("Oslo")).sees(`option "Oslo" [selected]`)
		}},
		{"a slider's value", `<input type="range" aria-label="Volume" max="10">`, func(a *agent) { a.do(on(act.Select, "Volume", "7")).sees(": 7") }},
		{"a tree that only opens its items", `<div role="tree">` + items, func(a *agent) {
			a.refuses(on(act.Check, "Reports"), "not_usable")
		}},
	})
}
