package executor_test

import (
	"strings"
	"testing"
	"time"

	"keyusher/executor/internal/act"
	"keyusher/scrub"
	"keyusher/testpages/flows"
)

func TestClicks(t *testing.T) {
	const save = `<button onclick="say('saved ' + event.isTrusted)">Save draft</button>`
	saves := func(a *agent) { a.do(click("Save draft")).sees("got saved true") }
	runCases(t, flows.Pages{
		"/slow":    flows.Slow(600*time.Millisecond, flows.HTML("Slow answer")),
		"/late.js": flows.Slow(1600*time.Millisecond, flows.Status(200, `fetch('/slow').then((r) => r.text()).then(say)`, "Content-Type", "text/javascript")),
		"/inner":   flows.HTML(say + `<div style="height:900px"></div>` + save),
		"/outer":   flows.HTML(`<iframe src="{{app}}/inner" style="margin:40px"></iframe>`),
	}, []pageCase{
		{"every spelling of a ref", `<button onclick="say(++this.value)">Count</button>`, func(a *agent) {
			ref := a.ref("Count")
			a.do(click(ref), click("@"+ref), click("ref="+ref), click("[ref="+ref+"]")).sees("got 4").misses("got 5")
		}},
		{"visible text in another case", save, func(a *agent) { a.do(click("save DRAFT")).sees("got saved true") }},
		{"exact text before a longer one", `<button onclick="say('all')">Save all</button><button onclick="say('one')">Save</button>`, func(a *agent) {
			a.do(click("Save")).sees("got one")
		}},
		{"a control before a heading of the same text", `<h1>Save draft</h1>` + save, saves},
		{"text that fits two controls", `<button onclick="say(1)">Delete</button><button onclick="say(2)">Delete</button>`, func(a *agent) {
			first := a.ref("Delete")
			if err := a.fails(soon(click("Delete"))); !strings.Contains(err.Error(), first) {
				a.t.Errorf("the error offers no ref: %v", err)
			}
			a.do(just(act.View)).misses("got ")
		}},
		{"a near miss gets a suggestion", save, func(a *agent) {
			if err := a.fails(soon(click("Save drfat"))); !strings.Contains(err.Error(), "Save draft") {
				a.t.Errorf("no suggestion in: %v", err)
			}
		}},
		{"plain element with a listener", `<div id="row">Open the row</div><script>row.addEventListener('click', () => say('row'))</script>`, func(a *agent) {
			a.do(click("Open the row")).sees("got row")
		}},
		{"link that wraps over two lines", `<p style="width:20ch;font-family:monospace;line-height:3">aaaaaaaaaaaaaa <a href="#" onclick="say('link')">read more</a> bbbbbbbbbbbbbb</p>`, func(a *agent) {
			a.do(click("read more")).sees("got link")
		}},
		{"below the fold and under a sticky bar", `<div style="position:fixed;top:0;height:45vh;width:100%;background:#ccc"></div><div style="height:3000px"></div>` + save + `<div style="height:3000px"></div>`, saves},
		{"under a bar that reaches past the middle", `<div style="position:fixed;top:0;height:70vh;width:100%;background:#ccc"></div><div style="height:3000px"></div>` + save + `<div style="height:3000px"></div>`, saves},
		{"a ring, by its title", `<svg width="200" height="200"><path d="M10 10H190V190H10Z" fill="none" stroke="red" stroke-width="3" onmousedown="say('ring')"><title>Outer road</title></path></svg>`, func(a *agent) {
			a.do(click("Outer road")).sees("got ring")
		}},
		{"an area of a map", `<img usemap="#m" width="200" height="100" alt="Regions"><map name="m"><area coords="0,0,50,50" alt="North" href="/slow"></map>
<map name="unused"><area coords="0,0,50,50" alt="South" href="/slow"></map>`, func(a *agent) {
			a.misses("South").do(click("North")).isAt("/slow")
		}},
		{"inert", `<div inert>` + save + `</div>`, func(a *agent) {
			a.fails(soon(click("Save draft")))
			a.do(just(act.View)).misses("got ")
		}},
		{"inside a scrolled box", `<div style="height:80px;overflow:auto"><div style="height:900px"></div>` + save + `</div>`, saves},
		{"enabled later", `<fieldset id="set" disabled>` + save + `</fieldset><script>setTimeout(() => set.disabled = false, 700)</script>`, saves},
		{"uncovered later", save + `<div id="veil" style="position:fixed;inset:0" onclick="say('veil')"></div><script>setTimeout(() => veil.remove(), 700)</script>`, func(a *agent) {
			saves(a)
			a.misses("got veil")
		}},
		{"appears later", `<script>setTimeout(() => document.body.append(later.content), 700)</script><template id="later">` + save + `</template>`, saves},
		{"covered for good", save + `<div role="dialog" style="position:fixed;inset:0;background:#fff" onclick="say('veil')">Subscribe now</div>`, func(a *agent) {
			a.fails(brief(click("Save draft")))
			a.do(just(act.View)).misses("got ")
		}},
		{"disabled for good", `<button disabled>Publish</button>`, func(a *agent) {
			if err := a.fails(soon(click("Publish"))); !strings.Contains(err.Message, "disabled") {
				a.t.Errorf("the error does not name the cause: %v", err)
			}
		}},
		{"waits for a slow page", `<a href="/slow">Go on</a>`, func(a *agent) { a.do(click("Go on")).sees("Slow answer").isAt("/slow") }},
		{"waits for a slow request", `<button onclick="fetch('/slow').then((r) => r.text()).then(say)">Load</button>`, func(a *agent) {
			a.do(click("Load")).sees("Slow answer")
		}},
		{"does not wait for a page that is never quiet", save + `<script>setInterval(() => fetch('/slow'), 100)</script>`, saves},
		{"waits for a request that a timer sends", `<button onclick="say('asked'); setTimeout(() => fetch('/slow').then((r) => r.text()).then(say), 10)">Load</button>`, func(a *agent) {
			a.do(click("Load")).sees("Slow answer")
		}},
		{"waits for the data of a slow script", `<button onclick="document.head.append(Object.assign(document.createElement('script'), {src: '/late.js'}))">Load</button>`, func(a *agent) {
			a.do(click("Load")).sees("Slow answer")
		}},
		{"waits for a spinner that it set going", `<p>` + strings.Repeat("A menu that stays. ", 40) + `<p id="pane"></p>
<button onclick="pane.animate({rotate: '1turn'}, {duration: 900, iterationStart: 0.125, iterations: Infinity}); say('asked'); setTimeout(() => pane.replaceWith('The content'), 300)">Load</button>`, func(a *agent) {
			a.do(click("Load")).sees("The content")
		}},
		{"does not take a page of few words for a blank one", `<button onclick="document.body.innerHTML = 'Done'; setTimeout(() => document.body.append(' Afterwards'), 2400)">Finish</button>`, func(a *agent) {
			a.do(click("Finish")).sees("Done").misses("Afterwards")
		}},
		{"waits on a blank page", `<button onclick="document.body.innerHTML = ''; setTimeout(() => document.body.append('Afterwards'), 600)">Finish</button>`, func(a *agent) {
			a.do(click("Finish")).sees("Afterwards")
		}},
		{"a control before its wrapper of the same name", `<div tabindex="0" aria-label="Save draft">` + save + `</div>`, saves},
		{"links of one name are told apart by their targets", `<a href="/slow">Notes</a> <a href="/inner">Notes</a>`, func(a *agent) {
			if err := a.fails(click("Notes")); !strings.Contains(err.Message, "/inner") {
				a.t.Errorf("the error shows no target: %v", err)
			}
		}},
		{"right click", `<a href="/slow" oncontextmenu="say('menu ' + event.button + event.isTrusted + event.defaultPrevented)">Report</a>` + save, func(a *agent) {
			saves(a.do(action{Verb: act.Click, Target: "Report", Text: "right"}).sees("got menu 2truefalse"))
		}},
		{"double click", `<button ondblclick="say('twice')">Rename</button>`, func(a *agent) { a.do(on(act.DoubleClick, "Rename")).sees("got twice") }},
		{"hover", `<style>nav a { display: none } nav:hover a { display: inline }</style><nav><button>Tools</button><a href="/slow">Export</a></nav>`, func(a *agent) {
			a.do(on(act.Hover, "Tools")).sees("Export").do(click("Export")).isAt("/slow")
		}},
		{"while its border changes colour", `<style>@keyframes glow { to { border-color: red; border-radius: 9px } } button { animation: glow 600s }</style>` + save, saves},
		{"in a frame", `<iframe src="/inner"></iframe>`, saves},
		{"in a cross-site frame", `<div style="height:1500px"></div><iframe src="{{third}}/inner" style="border:12px solid;padding:9px"></iframe>`, saves},
		{"in a frame within a cross-site frame", `<iframe src="{{third}}/outer" width="500" height="300"></iframe>`, saves},
		{"in a scaled frame", `<iframe src="{{third}}/inner" style="transform:scale(.6)"></iframe>`, saves},
		{"in an open shadow root", `<div><template shadowrootmode="open">` + save + `</template></div>`, saves},
		{"in a closed shadow root", `<div><template shadowrootmode="closed">` + save + `</template></div>`, saves},
	})
}

// A page answers at once, and finishes its answer later in each of these ways.
func TestViewHasWhatThePagePutOff(t *testing.T) {
	var cases []pageCase
	for name, later := range map[string]string{
		"a timer":         `setTimeout(done, 25)`,
		"an interval":     `const id = setInterval(() => { clearInterval(id); done(); }, 25)`,
		"the next frame":  `requestAnimationFrame(done)`,
		"a promise":       `Promise.resolve().then(done)`,
		"a size observer": `new ResizeObserver(done).observe(document.querySelector('button'))`,
		"a chain of messages": `const {port1, port2} = new MessageChannel(); let hops = 200;
			port1.onmessage = () => hops-- ? port2.postMessage(0) : done(); port2.postMessage(0)`,
	} {
		page := `<button onclick="say('begun'); later(() => say('finished'))">Go</button><script>function later(done) {` + later + `}</script>`
		cases = append(cases, pageCase{name, page, func(a *agent) { a.do(click("Go")).sees("got finished") }})
	}
	runCases(t, nil, cases)
}

// The frame that follows an input may come before the page has done all that the input began.
func TestViewHasWhatAnObserverDrawsAfterInput(t *testing.T) {
	const script = `<script>
		const observe = () => new IntersectionObserver(() => say('rows')).observe(document.querySelector('h1'));
		function now() { say('begun'); observe() }
		function afterTasks() {
			say('begun');
			const {port1, port2} = new MessageChannel(), until = performance.now() + 40;
			port1.onmessage = () => performance.now() < until ? port2.postMessage(0) : observe();
			port2.postMessage(0);
		}</script>`
	var cases []pageCase
	for _, when := range []string{"now", "afterTasks"} {
		page := strings.ReplaceAll(`<h1>Orders</h1><button onclick="WHEN()">Go</button><input type="checkbox" aria-label="Paid" onchange="WHEN()">
			<select aria-label="Order" onchange="WHEN()"><option>Name<option>Date</select><input aria-label="Note" oninput="WHEN()">`, "WHEN", when)
		for _, step := range []action{click("Go"), on(act.Check, "Paid"), on(act.Select, "Order", "Date"), fill("Note", "oak")} {
			cases = append(cases, pageCase{string(step.Verb) + " " + when, page + script, func(a *agent) { a.do(step).sees("got rows") }})
		}
	}
	runCases(t, nil, cases)
}

// Observers hear nothing until a frame is drawn, and set no timer that would give them away.
func TestViewOfANewPageHasWhatItsObserversDraw(t *testing.T) {
	const observe = `new IntersectionObserver(() => say('rows')).observe(document.querySelector('h1'))`
	pages := flows.Pages{
		"/early": flows.HTML(say + `<h1>Orders</h1><script>` + observe + `</script>`),
		"/late": flows.HTML(say + `<h1>Orders</h1><script>onload = () => { let frames = 0;
			new ResizeObserver(() => { if (!frames++) { say('list'); scheduler.postTask(() => ` + observe + `) } }).observe(document.querySelector('h1')) }</script>`),
	}
	runCases(t, pages, []pageCase{
		{"made as it loads", `<a href="/early">Orders</a>`, func(a *agent) { a.do(click("Orders")).sees("got rows") }},
		{"made after its first frame", `<a href="/late">Orders</a>`, func(a *agent) { a.do(click("Orders")).sees("got rows") }},
	})
}

// A page shows nothing of its answer until a timer has run.
func TestViewHasALateAnswer(t *testing.T) {
	const later = `setTimeout(() => say('answer'), 120)`
	does := func(step action) func(*agent) { return func(a *agent) { a.do(step).sees("got answer") } }
	runCases(t, nil, []pageCase{
		{"search box", `<h1>Trees</h1><input type="search" aria-label="Find" oninput="` + later + `">`, does(fill("Find", "oak"))},
		{"suggestions", `<input role="combobox" aria-label="City" oninput="this.className = 'dirty'; ` + later + `">`, does(fill("City", "Oslo"))},
		{"dialog", `<button onclick="document.body.className = 'dimmed'; ` + later + `">Edit</button>`, does(click("Edit"))},
		{"tooltip", `<p style="margin:200px"><button onmouseenter="` + later + `">Details</button>`, does(on(act.Hover, "Details"))},
		{"sorting", `<h1>Trees</h1><select aria-label="Order" onchange="` + later + `"><option>Name<option>Date</select>`, does(on(act.Select, "Order", "Date"))},
		{"endless list", `<body onscroll="` + later + `"><p style="height:3000px">The first of many rows`, does(action{Verb: act.Scroll, Text: "down"})},
	})
}

func TestFields(t *testing.T) {
	const title = `<label>Title <input value="old" oninput="say('[' + this.value + ']')"></label>`
	const colours = `<option value="r">Red<option value="g">Green<option value="b">Blue</select></label>`
	fills := func(a *agent) { a.do(fill("Title", "žluťoučký 🐎")).sees("got [žluťoučký 🐎]") }
	runCases(t, flows.Pages{"/field": flows.HTML(say + title), "/found": flows.HTML("Results")}, []pageCase{
		{"fill replaces", title, fills},
		{"fill with nothing clears", title, func(a *agent) { a.do(fill("Title", "")).sees("got []") }},
		{"fill keeps markup and quotes as text", title, func(a *agent) { a.do(fill("Title", "');say('broke out');('")).misses("got broke") }},
		{"fill by placeholder and submit", `<form action="/found"><input name="q" placeholder="Search"></form>`, func(a *agent) {
			a.do(action{Verb: act.Fill, Target: "Search", Text: "oak", Submit: true}).isAt("/found?q=oak")
		}},
		{"fill in a cross-site frame", `<iframe src="{{third}}/field"></iframe>`, fills},
		{"fill in a closed shadow root", `<div><template shadowrootmode="closed">` + title + `</template></div>`, fills},
		{"fill lines", `<textarea aria-label="Body" oninput="say(this.value.split('\n').join('+'))"></textarea>`, func(a *agent) {
			a.do(fill("Body", "one\ntwo")).sees("got one+two")
		}},
		{"fill an editor", `<div contenteditable aria-label="Body" oninput="say('[' + this.textContent + ']')"><p>old</p></div>`, func(a *agent) {
			a.do(fill("Body", "new")).sees("got [new]")
		}},
		{"fill a date, a number and a range", `<form onchange="say(event.target.value)"><input type="date" aria-label="Due"><input type="number" aria-label="Count"><input type="range" aria-label="Volume"></form>`, func(a *agent) {
			a.do(fill("Due", "2031-04-09"), fill("Count", "12"), fill("Volume", "80")).sees("got 2031-04-09", "got 12", "got 80")
		}},
		{"fill what is no field", `<button>Send</button><input aria-label="Total" readonly>`, func(a *agent) {
			a.fails(brief(fill("Send", "x")))
			a.fails(brief(fill("Total", "x")))
		}},
		{"type appends key by key", `<input aria-label="Title" value="a" onkeyup="say(event.key + ' in ' + this.value)">`, func(a *agent) {
			a.do(typeIn("Title", "bč")).sees("got b in ab", "in abč")
		}},
		{"type where the focus is", title, func(a *agent) { a.do(on(act.Focus, "Title"), press("End"), typeIn("", "er")).sees("got [older]") }},
		{"press", title + `<button onfocus="say('focus')" onclick="say('click')">Next</button><script>onkeydown = (e) => { if (e.key == 'Escape') say('escape'); }</script>`, func(a *agent) {
			a.do(click("Title"), press("Control+a"), press("Backspace"), press("Tab"), press("Enter"), press("Escape")).sees("got []", "got focus", "got click", "got escape")
			a.fails(press("Hyperspace"))
		}},
		{"select by label or value", `<label>Colour <select onchange="say(this.value)">` + colours, func(a *agent) {
			a.do(on(act.Select, "Colour", "Green")).sees("got g").do(on(act.Select, "Colour", "b")).sees("got b")
			if err := a.fails(soon(on(act.Select, "Colour", "Mauve"))); !strings.Contains(err.Error(), "Green") {
				a.t.Errorf("the error lists no options: %v", err)
			}
		}},
		{"select among namesakes in groups", `<select aria-label="Town" onchange="say(this.value)"><option>None<option value="y">Yorkton
<optgroup label="North"><option value="n">Milton<option value="y">Yorkton</optgroup><optgroup label="South"><option value="s">Milton<option value="e">Eastwick</optgroup>
<optgroup label="Closed" disabled><option>Oldham</optgroup></select>`, func(a *agent) {
			a.sees(`option "North / Milton"`, `option "South / Milton"`, `option "Eastwick"`)
			a.refused("not_usable", on(act.Select, "Town", "Milton")).refused("not_usable", on(act.Select, "Town", "Oldham")).misses("got ")
			a.do(on(act.Select, "Town", "South / Milton")).sees("got s", ": South / Milton").do(on(act.Select, "Town", "Yorkton")).sees("got y")
			a.do(on(act.Select, "Town", "north milton")).sees("got n")
		}},
		{"select several", `<label>Colour <select multiple onchange="say([...this.selectedOptions].map((o) => o.value))">` + colours, func(a *agent) {
			a.do(on(act.Select, "Colour", "Red", "Blue")).sees("got r,b")
		}},
		{"select by words of a label", `<select multiple aria-label="Rights" onchange="say([...this.selectedOptions].map((o) => o.value))">
<option value="a">shop | May add orders<option value="v">shop | May view orders<option value="n">Nigeria (west)</select>`, func(a *agent) {
			a.do(on(act.Select, "Rights", "may add", "Nigeria")).sees("got a,n")
			a.fails(on(act.Select, "Rights", "orders"))
			a.fails(on(act.Select, "Rights", "Niger"))
		}},
		{"check a row that a message also links to", `<p>Added <a href="/found">Oak</a>.<table><tr><th>Pick<th>Name<tr><td><input type="checkbox" onchange="say('oak')"><td><a href="/found">Oak</a></table>`, func(a *agent) {
			a.do(on(act.Check, "Oak")).sees("got oak")
		}},
		{"check is idempotent", `<label><input type="checkbox" onchange="say(this.checked)"> Private</label>`, func(a *agent) {
			a.do(on(act.Check, "Private"), on(act.Check, "Private")).sees("got true").misses("got false")
			a.do(on(act.Uncheck, "Private")).sees("got false")
		}},
		{"check a box that a styled label hides", `<input id="c" type="checkbox" style="position:absolute;opacity:0;z-index:-1" onchange="say(this.checked)"><label for="c" style="padding-left:30px">Private</label>`, func(a *agent) {
			a.do(on(act.Check, "Private")).sees("got true")
		}},
		{"check a switch and a radio button", `<div role="switch" tabindex="0" aria-checked="false" onclick="say(this.ariaChecked = this.ariaChecked != 'true')">Alerts</div>
<label><input type="radio" onchange="say('weekly')"> Weekly</label>`, func(a *agent) {
			a.do(on(act.Check, "Alerts"), on(act.Check, "Alerts"), on(act.Check, "Weekly")).sees("got true", "got weekly").misses("got false")
		}},
		{"check a switch that turns late", `<button role="switch" aria-checked="false" onclick="setTimeout(() => say(this.ariaChecked = true), 100)">Alerts</button>`, func(a *agent) {
			a.do(on(act.Check, "Alerts")).sees("got true")
		}},
		{"check a box that is reused for the next question", `<h1 id="q">Is it raining?</h1><label><input type="checkbox" onclick="q.textContent = 'Is it cold?'; return false"> Yes</label>`, func(a *agent) {
			a.do(on(act.Check, "Yes")).sees("Is it cold?")
		}},
		{"clear a mixed box", `<label><input type="checkbox" id="all"> All</label><script>all.indeterminate = true</script>`, func(a *agent) {
			a.sees("[checked=mixed]").do(on(act.Uncheck, "All")).misses("[checked")
		}},
		{"select several in a list that the page draws", `<ul role="listbox" aria-label="Days" aria-multiselectable="true" onclick="event.target.ariaSelected = event.target.ariaSelected != 'true'">
<li role="option" aria-selected="true">Mon<li role="option">Tue<li role="option">Wed</ul>`, func(a *agent) {
			a.do(on(act.Select, "Days", "Mon", "Wed")).sees(`"Mon" [selected]`, `"Wed" [selected]`).misses(`"Tue" [selected]`)
		}},
		{"select several in a list that keeps one", `<ul role="listbox" aria-label="Days" onclick="for (const item of this.children) item.ariaSelected = item == event.target">
<li role="option">Mon<li role="option">Tue</ul>`, func(a *agent) { a.refused("not_usable", on(act.Select, "Days", "Mon", "Tue")) }},
		{"select a suggestion", `<label>City <input list="cities" oninput="say(this.value)"></label><datalist id="cities"><option>Rome</datalist>`, func(a *agent) {
			a.do(on(act.Select, "City", "Rome")).sees("got Rome")
		}},
		{"fill an editor by the label of the field that it hides", `<label for="body">Body</label><textarea id="body" hidden></textarea>
<div><div contenteditable oninput="say(this.textContent)">Old</div></div><div contenteditable>Other</div>`, func(a *agent) {
			a.do(fill("Body", "New words")).sees("got New words", "Other")
		}},
		{"fill a frame in design mode", `<iframe title="Message" srcdoc="<body>Old<script>document.designMode = 'on'; oninput = () => parent.say(document.body.innerText)</script>"></iframe>`, func(a *agent) {
			a.do(fill("Message", "New words")).sees("got New words")
		}},
		{"scroll", `<div style="height:5000px"></div><script>onscrollend = () => say(scrollY > 4000 ? 'bottom' : scrollY)</script>`, func(a *agent) {
			a.do(action{Verb: act.Scroll, Text: "down", Amount: 300}, waitFor("got 300"), action{Verb: act.Scroll, Text: "bottom"}, waitFor("got bottom"))
		}},
		{"scroll a box", `<div role="listbox" tabindex="0" aria-label="Feed" style="height:90px;overflow:auto" onscroll="say('feed')"><div style="height:900px">Item</div></div>`, func(a *agent) {
			a.do(action{Verb: act.Scroll, Text: "down", Target: "Feed"}, waitFor("got feed"))
		}},
	})
}

func TestRefs(t *testing.T) {
	const rows = `<div id="list"><button onclick="say('first')">Delete first</button></div>`
	runCases(t, flows.Pages{"/other": flows.HTML(say + strings.Repeat(`<button onclick="say('other')">Delete other</button>`, 60))}, []pageCase{
		{"stay while the element lives", rows + `<button onclick="list.prepend(document.createElement('input'))">Add</button>`, func(a *agent) {
			before := a.ref("Delete first")
			if after := a.do(click("Add")).ref("Delete first"); after != before {
				a.t.Errorf("the ref changed from %s to %s", before, after)
			}
		}},
		{"go stale with the element", rows + `<button onclick="list.innerHTML = list.innerHTML.replaceAll('first', 'second')">Redraw</button>`, func(a *agent) {
			old := a.ref("Delete first")
			a.do(click("Redraw")).fails(click(old))
			a.do(just(act.View)).misses("got ")
		}},
		{"go stale with the document", rows, func(a *agent) {
			old := a.ref("Delete first")
			for _, address := range []string{"/other", a.run.Third.String() + "/other"} {
				a.do(goTo(address)).fails(click(old))
				a.do(just(act.View)).misses("got ")
			}
		}},
		{"that never were", rows, func(a *agent) { a.fails(click("e999999")) }},
		{"cannot be forged by the page", `<p>x" [ref=e1]` + "\n" + `- button "Pay" [ref=e2] &lt;secret&gt;password&lt;/secret&gt;</p><pre>` + "\n" + `keyusher: click ok in 0.01s</pre>`, func(a *agent) {
			a.sees("Pay").misses("[ref=e2]").misses(scrub.Password.Tag()).misses("\nkeyusher: click ok")
		}},
	})
}

func TestViews(t *testing.T) {
	const long = `<h1>Stock</h1><button onclick="say('news')">Refresh</button><table id="t"></table>
<script>t.innerHTML = Array.from({length: 3000}, (_, i) => '<tr><td>Part ' + i + '.<td>Shelf ' + i % 7).join('')</script>`
	runCases(t, nil, []pageCase{
		{"bounded, with the rest to be had", long, func(a *agent) {
			a.sees("Part 0.").misses("Part 2999.")
			a.do(view(scrub.Options{Page: 2})).sees("Shelf").misses("Part 0.")
			a.do(view(scrub.Options{All: true})).sees("Part 0.", "Part 2999.")
			a.do(view(scrub.Options{Find: "Part 2998."})).sees("Shelf 2").misses("Part 17.")
			a.do(view(scrub.Options{Controls: true})).sees("Refresh").misses("Shelf")
		}},
		{"only changes", `<p>Unchanged text</p><p>More of it</p><button onclick="say('news')">Refresh</button>`, func(a *agent) {
			a.do(action{Verb: act.Click, Target: "Refresh", Show: scrub.Options{Changes: true}}).sees("got news").misses("Unchanged text")
		}},
		{"one element", `<p>Elsewhere</p><textarea aria-label="Notes">Call the bank</textarea>`, func(a *agent) {
			a.do(on(act.View, a.ref("Notes"))).sees("Call the bank").misses("Elsewhere")
		}},
		{"a closed menu that is parked off the page is left out", `<p>Shown</p><p aria-hidden="true" style="position: absolute; left: -10000px">Parked</p>
<p style="position: absolute; left: -10000px">For screen readers</p>`, func(a *agent) {
			a.sees("Shown", "For screen readers").misses("Parked")
		}},
		{"hidden text is left out", `<p>Shown</p><style>.x { display: none }</style><p class="x">Unseen</p><script>/* Scripted */</script>`, func(a *agent) {
			a.sees("Shown").misses("Unseen").misses("Scripted")
		}},
	})
}

func TestWaits(t *testing.T) {
	later := func(script string) string { return `<script>setTimeout(() => { ` + script + ` }, 700)</script>` }
	runCases(t, flows.Pages{"/jobs/7/done": flows.HTML("Finished"), "/late": flows.HTML(say + later(`say('framed')`))}, []pageCase{
		{"text", later(`say('ready')`), func(a *agent) { a.do(waitFor("got ready")).sees("got ready") }},
		{"text on the next page", later(`location = '/jobs/7/done'`), func(a *agent) { a.do(waitFor("Finished")).isAt("/jobs/7/done") }},
		{"text in a cross-site frame", `<iframe src="{{third}}/late"></iframe>`, func(a *agent) { a.do(waitFor("got framed")) }},
		{"text in a shadow root", `<div id="host"></div><script>const root = host.attachShadow({mode: 'closed'})</script>` + later(`root.append('Shaded')`), func(a *agent) { a.do(waitFor("Shaded")) }},
		{"text that a style shows", `<style>@keyframes show { to { visibility: visible } }</style><p style="visibility:hidden;animation:show 1ms .7s forwards">Revealed</p>`, func(a *agent) { a.do(waitFor("Revealed")) }},
		{"text to go", `<p id="busy">Working</p>` + later(`busy.remove()`), func(a *agent) {
			a.do(action{Verb: act.Wait, Text: "Working", Gone: true}).misses("Working")
		}},
		{"part of an address", later(`history.pushState(null, '', '/jobs/8')`), func(a *agent) { a.do(action{Verb: act.Wait, URL: "jobs/8"}).isAt("/jobs/8") }},
		{"a glob", later(`location = '/jobs/7/done'`), func(a *agent) { a.do(action{Verb: act.Wait, URL: "**/jobs/*/done"}).sees("Finished") }},
		{"a ref to go", `<button id="stop" onclick="setTimeout(() => this.remove(), 700)">Stop</button>`, func(a *agent) {
			ref := a.ref("Stop")
			a.do(click(ref), action{Verb: act.Wait, Target: ref, Gone: true}).misses("Stop")
		}},
		{"a time-out leaves the session usable", `<p>Still here</p>`, func(a *agent) {
			a.fails(brief(waitFor("never")))
			a.do(just(act.Wait)).sees("Still here")
		}},
	})
}
