package executor_test

import (
	"strings"
	"testing"

	"keyusher/executor"
	"keyusher/executor/internal/act"
	"keyusher/testpages/flows"
)

func drag(from, to string) action        { return action{Verb: act.Drag, Target: from, To: to} }
func place(x, y float64) *executor.Place { return &executor.Place{X: x, Y: y} }
func moveTo(x, y float64) action         { return action{Verb: act.Hover, At: place(x, y)} }

func dragBy(from string, x, y float64) action {
	return action{Verb: act.Drag, Target: from, By: place(x, y)}
}

func replace(target, old, text string) action {
	return action{Verb: act.Replace, Target: target, Old: old, Text: text}
}

// refused wants an action to fail with a code.
func (a *agent) refused(code string, step action) *agent {
	a.t.Helper()
	if err := a.fails(step); err.Code != code {
		a.t.Errorf("%s %s: got %v, want %s", step.Verb, step.Target, err, code)
	}
	return a.do(just(act.View))
}

const board = `<div id="card" draggable="true" ondragstart="event.dataTransfer.setData('text/plain', this.dataset.carries)">Order toner</div><p>Nowhere</p>
<section aria-label="Finished" style="height:100px" ondragover="event.preventDefault()" ondrop="event.preventDefault(); say('dropped ' + event.dataTransfer.getData('text/plain').slice(0, 4))">Empty</section>`

func TestPointer(t *testing.T) {
	const canvas = `<canvas aria-label="Map" width="300" height="200" style="position:absolute;left:400px;top:50px"></canvas><script>const map = document.querySelector('canvas');
for (const type of ['pointerdown', 'pointerup', 'click', 'auxclick']) map.addEventListener(type, (e) => say([type, e.offsetX, e.offsetY, e.detail, e.button, e.shiftKey].join(' ')))</script>`
	const native = board + `<script>card.dataset.carries = 'card'</script>`
	runCases(t, flows.Pages{"/board": flows.HTML(say + native)}, []pageCase{
		{"a place, a count, a button and a held key", canvas, func(a *agent) {
			a.do(action{Verb: act.Click, Target: "Map", At: place(20, 30), Count: 3, Modifiers: []string{"shift"}}).sees("got click 20 30 3 0 true")
			a.do(action{Verb: act.Click, At: place(410, 60), Button: "middle"}).sees("got auxclick 10 10 1 1 false")
			a.do(action{Verb: act.KeyDown, Text: "Shift"}, click("Map"), action{Verb: act.KeyUp, Text: "Shift"}).sees("got click 150 100 1 0 true")
			a.refused("not_usable", action{Verb: act.Click, Target: "Map", At: place(301, 0)}).refused("not_usable", moveTo(9000, 1))
		}},
		{"step by step", canvas, func(a *agent) {
			a.refused("not_usable", just(act.MouseUp)).do(moveTo(420, 60), just(act.MouseDown), moveTo(500, 100)).refused("not_usable", click("Map"))
			a.do(just(act.MouseUp)).sees("got pointerdown 20 10", "got pointerup 100 50")
		}},
		{"a caption that lets the pointer through", `<svg><rect width="200" height="60" fill="tan" ondblclick="say('opened')"/><text x="20" y="30" pointer-events="none">Timer</text></svg>`, func(a *agent) {
			a.do(on(act.DoubleClick, "Timer")).sees("got opened")
		}},
		{"a drag by a distance", canvas, func(a *agent) { a.do(dragBy("Map", -40, 15)).sees("got pointerdown 150 100", "got pointerup 110 115") }},
		{"a native drag", native, func(a *agent) {
			a.refused("not_usable", drag("Order toner", "Nowhere")).do(drag("Order toner", "Finished")).sees("got dropped card")
		}},
		{"a native drag step by step", native, func(a *agent) {
			a.do(on(act.MouseDown, "Order toner"), on(act.Hover, "Finished"), just(act.MouseUp)).sees("got dropped card")
		}},
		{"a native drag in a cross-site frame", `<iframe src="{{third}}/board" height="300" style="margin:50px"></iframe>`, func(a *agent) {
			a.do(drag("Order toner", "Finished")).sees("got dropped card")
		}},
		{"a held drag into a cross-site frame", `<p draggable="true" ondragstart="event.dataTransfer.setData('text/plain', 'memo')" onclick="say('clicked')">Memo</p><iframe src="{{third}}/board" height="300"></iframe>`, func(a *agent) {
			a.do(on(act.MouseDown, "Memo"), on(act.Hover, "Finished")).refused("not_usable", just(act.MouseUp)).misses("got dropped")
			a.do(click("Memo")).sees("got clicked")
		}},
		{"a held drag that its page ends without a drop", `<p draggable="true" ondragstart="event.dataTransfer.setData('text/plain', 'memo')" ondragend="say('ended')">Memo</p><p style="margin-top:90px">Tray</p>`, func(a *agent) {
			a.do(on(act.MouseDown, "Memo"), on(act.Hover, "Tray"), just(act.MouseUp)).sees("got ended")
		}},
		{"a drag to a place out of sight", strings.Replace(native, "<p>", `<p style="height:2000px">`, 1), func(a *agent) {
			a.do(drag("Order toner", "Finished")).sees("got dropped card")
		}},
		{"a drag of what does not move", `<p>Oak</p><h2>Elm</h2>`, func(a *agent) { a.refused("not_usable", drag("Oak", "Elm")) }},
		{"the wheel", `<div aria-label="Routes" role="listbox" style="height:90px;overflow:hidden" onwheel="event.preventDefault(); say('wheel ' + event.deltaY)">Route 1</div>`, func(a *agent) {
			a.do(action{Verb: act.Scroll, Text: "down", Amount: 1600, Target: "Routes"}).sees("got wheel 1600").do(action{Verb: act.Wheel, By: place(0, -50)}).sees("got wheel -50")
		}},
		{"a page that never keeps still", `<p id="clock"></p><button onclick="setTimeout(() => say('answer'), 120)">Ask</button><a href="/board">Next</a>
<script>(function tick(now) { clock.textContent = now; requestAnimationFrame(tick) })()</script>`, func(a *agent) {
			a.do(on(act.Hover, "Next"), click("Ask")).sees("got answer").do(click("Next")).sees("Order toner")
		}},
		{"the only pane, off the middle", `<div style="width:200px;height:90px;overflow:auto" onscroll="say('pane')"><p style="height:900px">Rows</div>`, func(a *agent) {
			a.do(just(act.Scroll)).sees("got pane")
		}},
	})
}

func TestNoActionSaysOKForSomethingElse(t *testing.T) {
	const rows = `<button onclick="files.unshift('new.txt'); draw()">Add</button><button onclick="files = ['x.txt', 'y.txt']; draw()">Next page</button>
<table id="list"><tr><td><td>Waiting<td><button>Delete</button><tr><td><td>Waiting<td><button>Delete</button></table><script>let files = ['keep.txt', 'old.txt'];
function draw() { [...list.rows].forEach((row, i) => { row.cells[0].textContent = files[i]; row.cells[2].onclick = () => { row.cells[1].textContent = 'Asked'; say('deleted ' + files[i]) } }) } draw()</script>`
	runCases(t, nil, []pageCase{
		{"a row that is reused", rows, func(a *agent) {
			for _, redraw := range []string{"Add", "Next page"} {
				old := a.ref(`button "Delete"`)
				a.do(click(redraw)).refused("stale_ref", click(old)).misses("got ")
			}
			now := a.ref(`button "Delete"`)
			a.do(click(now), click(now)).sees("got deleted x.txt")
		}},
		{"a toggle and a counter keep their refs", `<button onclick="this.textContent = this.textContent == 'Show more' ? 'Show less' : 'Show more'; cart.textContent = 'Cart ' + ++cart.value">Show more</button>
<button id="cart" onclick="say('cart')">Cart 0</button>`, func(a *agent) {
			toggle, cart := a.ref("Show more"), a.ref("Cart")
			a.do(click(toggle), click(toggle), click(cart)).sees("Cart 2", "got cart")
		}},
		{"words in one clickable box", `<div style="cursor:pointer" onclick="say(event.target.textContent + '.')"><b>Reply</b> <i>Forward</i></div>`, func(a *agent) {
			a.do(click("Forward")).sees("got Forward.")
		}},
		{"a row with a button in its middle", `<div role="option" style="display:flex;width:300px" onclick="say(event.target.localName)"><span style="flex:1">Report</span><button>Delete</button><i style="flex:1"></i></div>`, func(a *agent) {
			a.do(click(a.ref("option"))).sees("got span")
		}},
		{"something that comes between aim and press", `<p style="margin-top:90px"><button onmouseenter="veil.hidden = false">Open</button></p>
<div id="veil" hidden style="position:fixed;inset:0;background:#fff" onclick="say('veil')">Offer</div>`, func(a *agent) {
			a.do(moveTo(1, 1)).refused("not_usable", soon(click("Open"))).misses("got ")
		}},
		{"a scroll that moves nothing", `<p>Short</p>`, func(a *agent) {
			a.refused("not_usable", just(act.Scroll)).do(action{Verb: act.Scroll, Text: "top"})
		}},
		{"a scroll at the end", `<p style="height:1000px">Long</p>`, func(a *agent) {
			a.do(action{Verb: act.Scroll, Text: "bottom"}).refused("not_usable", just(act.Scroll))
		}},
		{"boxes that do not change", `<label><input type="checkbox" onclick="return false"> Locked</label><label><input type="radio" checked> Weekly</label>`, func(a *agent) {
			a.refused("not_usable", on(act.Check, "Locked")).refused("not_usable", on(act.Uncheck, "Weekly"))
		}},
		{"a box that is put back with a message", `<p id="why"></p><label><input type="checkbox" onclick="why.append('Only owners may'); return false"> Public</label>`, func(a *agent) {
			a.refused("not_usable", on(act.Check, "Public"))
		}},
		{"two lines for a field of one", `<input aria-label="Title">`, func(a *agent) { a.refused("not_usable", fill("Title", "one\ntwo")) }},
		{"fields that do not take the text", `<input aria-label="Fixed" value="a" oninput="this.value = 'a'"><input aria-label="Digits" oninput="this.value = this.value.replace(/\D/g, '')">
<input aria-label="Phone" oninput="this.value = this.value.replace(/^\d{3}/, '($&) ')"><input aria-label="Short" maxlength="8"><select aria-label="Size"><option>S<option>M</select><p>Remark</p>`, func(a *agent) {
			a.refused("not_usable", fill("Fixed", "b")).refused("not_usable", fill("Digits", "12ab")).do(fill("Phone", "5551234")).sees("(555) 1234")
			a.refused("not_usable", typeIn("Short", "far too long")).refused("not_usable", on(act.Select, "Size", "S", "M")).refused("not_usable", typeIn("Remark", "x"))
		}},
		{"keys with no field", `<p>Nothing here</p>`, func(a *agent) { a.refused("not_usable", typeIn("", "hello")) }},
		{"namesakes with no ref get one", `<h2 id="a">Total</h2><ul><li>May <b>Total</b><li>June</ul><p>Total</p><script>a.parentNode.onclick = (e) => say(e.target.localName)</script>`, func(a *agent) {
			_, ref, _ := strings.Cut(a.fails(click("Total")).Message, "ref=")
			ref, _, _ = strings.Cut(ref, "]")
			a.do(click(ref)).sees("got h2")
		}},
		{"a tab and its link are one", `<ul role="tablist"><li role="tab" tabindex="0"><a href="#two" onclick="say('two')">Second</a></ul>`, func(a *agent) {
			if a.do(click("Second")).sees("got two"); a.screen.Used.String() != `link "Second"` {
				a.t.Errorf("it says that it used %s", a.screen.Used)
			}
		}},
		{"selectors", `<p>Plain</p>`, func(a *agent) {
			a.refused("not_found", brief(click("#missing"))).refused("unsupported", click("li:nth-child(2)")).refused("unsupported", click("//p[1]"))
		}},
	})
}

func TestEditing(t *testing.T) {
	const note = `<textarea aria-label="Note" oninput="say(JSON.stringify(this.value))"></textarea>`
	runCases(t, nil, []pageCase{
		{"values as people write them", `<form onchange="say(event.target.value + ';')"><input type="date" aria-label="Due"><input type="time" aria-label="At"><input type="color" aria-label="Ink">
<input type="range" aria-label="Volume" step="5"></form>`, func(a *agent) {
			a.do(fill("Due", "9th April 2031"), fill("At", "2:30 pm"), fill("Ink", "navy"), fill("Volume", "75%")).sees("got 2031-04-09;", "got 14:30;", "got #000080;", "got 75;")
			a.refused("not_usable", fill("Volume", "101")).refused("not_usable", fill("Due", "soon")).sees("2031-04-09")
		}},
		{"a slider that the page draws", `<div role="slider" aria-label="Heat" tabindex="0" aria-valuenow="3" aria-valuemax="9" onkeydown="this.ariaValueNow -= event.key == 'ArrowLeft' ? 1 : -1">o</div>`, func(a *agent) {
			a.do(fill("Heat", "7")).sees(": 7").refused("not_usable", fill("Heat", "10"))
		}},
		{"several keys", note, func(a *agent) {
			a.do(fill("Note", "abc"), press("Home Delete End Shift+x"), action{Verb: act.Press, Text: "y", Count: 3}).sees(`got "bcXyyy"`)
		}},
		{"replace", note, func(a *agent) {
			a.do(fill("Note", "🐎 a b a")).refused("ambiguous_target", replace("Note", "a", "c")).refused("not_found", replace("Note", "z", "c"))
			a.do(replace("Note", "b", "$&\n"), action{Verb: act.Replace, Target: "Note", Old: "a", Every: true}).sees(`got "🐎 $&\n "`)
		}},
		{"replace in formatted text", `<div contenteditable aria-label="Body" oninput="say(this.innerHTML.replaceAll('<', '['))"><p>One <b>bold</b> word</p><p>Two</p></div>`, func(a *agent) {
			a.do(replace("Body", "ol", "ea")).sees("got [p>One [b>bead[/b> word[/p>[p>Two[/p>")
		}},
		{"copy with nothing selected", note + `<button onclick="document.oncopy = (e) => { e.clipboardData.setData('text/plain', 'cell'); return false }">Grid</button>`, func(a *agent) {
			a.refused("not_usable", just(act.Copy)).refused("not_usable", on(act.Copy, "Note"))
			a.do(fill("Note", "ab"), press("Control+a"), just(act.Copy), press("End Control+v")).sees(`got "abab"`)
			a.do(click("Grid"), just(act.Copy))
		}},
		{"copy and paste", `<p>Order A8f3K2mQ91xZp4 has shipped</p>` + note, func(a *agent) {
			a.do(on(act.Copy, "A8f3K2mQ91xZp4"), action{Verb: act.Press, Target: "Note", Text: "Control+v"}).sees(`got "A8f3K2mQ91xZp4"`)
			a.do(action{Verb: act.Copy, Text: "!"}, press("Control+v Control+a Control+x Control+v Control+v")).sees(`got "A8f3K2mQ91xZp4!A8f3K2mQ91xZp4!"`)
		}},
	})
}

func TestNoGestureCarriesASecret(t *testing.T) {
	const key = "Tq8mZx4Rv2Lp9Wd6Hs3Bn7Kc"
	const spy = `<textarea aria-label="Note" oninput="say('note ' + this.value.slice(0, 5))"></textarea><script>
for (const type of ['selectionchange', 'mouseup', 'keyup']) document.addEventListener(type, () => /[A-Z]\w\d/.test(getSelection()) && say('selected ' + String(getSelection()).slice(0, 5)))</script>`
	paste := action{Verb: act.Press, Target: "Note", Text: "Control+v"}
	runCases(t, nil, []pageCase{
		{"selections", `<p>API key: <code id="key">` + key + `</code></p>` + spy, func(a *agent) {
			for _, step := range []action{
				{Verb: act.Click, Target: "#key", Count: 2}, {Verb: act.Drag, Target: "#key", At: place(75, 8), By: place(60, 0)}, press("Control+a"),
				moveTo(80, 20), just(act.MouseDown), moveTo(150, 20), just(act.MouseUp), on(act.SelectText, "#key"), on(act.Copy, "#key"), press("Control+c"), paste,
			} {
				_, _ = a.try(step)
			}
			a.do(just(act.View)).misses("got ")
		}},
		{"a page's own Copy button, for a key that it never shows", `<button onclick="document.oncopy = (e) => { e.clipboardData.setData('text/plain', 'Vb5nQw8Er2Ty6Ui9Op3As7Df'); return false }; document.execCommand('copy') && say('copied')">Copy</button>` + spy, func(a *agent) {
			a.do(click("Copy"), waitFor("got copied")).refused("secret_protected", paste).misses("got note")
		}},
		{"a drag's data", `<p>API key: ` + key + `</p>` + board + `<script>card.dataset.carries = '` + key + `'</script>`, func(a *agent) {
			a.refused("secret_protected", drag("Order toner", "Finished")).misses("got ").do(click("Nowhere"))
		}},
		{"text around a label", `<textarea aria-label="Page" rows="4" cols="60" oninput="say(this.value == 'Hello.\nThe key: ` + key + `\nBye')">Hi.` + "\nAPI key: " + key + "\nEnd</textarea>", func(a *agent) {
			const label = "<secret>token</secret>"
			a.refused("not_found", replace("Page", key[:4], "x")).refused("not_found", replace("Page", "key: "+key[:1], "x"))
			a.refused("secret_protected", replace("Page", "key: ", "key: T")).refused("secret_protected", replace("Page", "\nEnd", "x"))
			a.refused("secret_protected", action{Verb: act.Click, Target: "Page", At: place(120, 25)}).refused("secret_protected", action{Verb: act.Press, Target: "Page", Text: "Enter"})
			a.do(replace("Page", "Hi", "Hello"), replace("Page", "API key: "+label+"\nEnd", "The key: "+label+"\nBye")).sees("got true", "Hello", label).misses(key[:6])
		}},
		{"a text that holds the password", `<textarea aria-label="Page">user = me` + "\npass = {{password}}\n</textarea>", func(a *agent) {
			a.refused("secret_protected", replace("Page", "user", "name"))
		}},
	})
}
