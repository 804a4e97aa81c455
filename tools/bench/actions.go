package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"keyusher/internal/api"
	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

// controlsPage reports each event, so that an action is known to have happened.
const controlsPage = `<title>Controls</title><h1>Order form</h1><a href="/next">Next page</a>
<button onclick="saw('click')" ondblclick="saw('double click')">Save</button> <button onmouseenter="saw('hover')">Help</button>
<input aria-label="Note" onfocus="saw('focus')" oninput="saw(this.value)">
<select aria-label="Size" onchange="saw(this.value)"><option>Small<option>Large</select>
<input type="checkbox" aria-label="Gift" onchange="saw('tick')"> <input type="checkbox" aria-label="Insure" checked onchange="saw('no tick')">
<a href="#card" draggable="true">Card</a> <button ondragover="return false" ondrop="saw('drop'); return false">Bin</button>
<input type="file" aria-label="Attach" onchange="saw(this.files[0].name)"><p id="seen"></p><div style="height: 3000px"></div>
<script>const saw = (what) => seen.textContent = 'Saw ' + what; onkeydown = (event) => { if (event.key == 'Escape') saw('key'); };</script>`

// The pages on which a secret is asked for again, and shown.
const (
	promptPage = `<a href="/signout">Log out</a><h1>Confirm your password to continue</h1>
<form method="post" action="/confirmed"><label>Password <input name="again" type="password"></label><button>Confirm</button></form><script></script>`
	keyPage = `<h1>Key created</h1><label>API key <input id="key" readonly></label>
<script>key.value = btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(24)))).replace(/\W/g, 'x')</script>`
)

// action is one timed request. It starts on a page that was just opened.
type action struct {
	name    string
	before  []api.Request
	request api.Request
	shows   string
	after   []api.Request
}

func at(op api.Op, target, text string, values ...string) api.Request {
	return api.Request{Op: op, Target: target, Text: text, Values: values}
}

func just(op api.Op) api.Request { return api.Request{Op: op} }

func actionList(base, file string) []action {
	const here, there = "Order form", "Second page"
	next, newTab := api.Request{Op: api.Open, URL: base + "next"}, api.Request{Op: api.NewTab, URL: base + "next"}
	open := func(path string) []api.Request { return []api.Request{{Op: api.Open, URL: base + path}} }
	return []action{
		{name: "view", request: just(api.View), shows: here},
		{name: "open", request: next, shows: there},
		{name: "click a link", request: at(api.Click, "Next page", ""), shows: there},
		{name: "click a button", request: at(api.Click, "Save", ""), shows: "Saw click"},
		{name: "double click", request: at(api.DoubleClick, "Save", ""), shows: "Saw double click"},
		{name: "hover", request: at(api.Hover, "Help", ""), shows: "Saw hover"},
		{name: "focus", request: at(api.Focus, "Note", ""), shows: "Saw focus"},
		{name: "fill", request: at(api.Fill, "Note", "ring twice"), shows: "Saw ring twice"},
		{name: "type 20 keys", request: at(api.Type, "Note", "leave it by the door"), shows: "Saw leave it by the door"},
		{name: "select", request: at(api.Select, "Size", "", "Large"), shows: "Saw Large"},
		{name: "check", request: at(api.Check, "Gift", ""), shows: "Saw tick"},
		{name: "uncheck", request: at(api.Uncheck, "Insure", ""), shows: "Saw no tick"},
		{name: "press", request: at(api.Press, "", "Escape"), shows: "Saw key"},
		{name: "scroll", request: at(api.Scroll, "", "down"), shows: here},
		{name: "drag", request: api.Request{Op: api.Drag, Target: "Card", To: "Bin"}, shows: "Saw drop"},
		{name: "screenshot", request: at(api.Screenshot, "", file+".png")},
		{name: "upload", request: at(api.Upload, "Attach", "", file), shows: "Saw " + filepath.Base(file)},
		{name: "batch of three", shows: "Saw click", request: api.Request{Op: api.Batch, Steps: []api.Request{
			at(api.Fill, "Note", "ring twice"), at(api.Check, "Gift", ""), at(api.Click, "Save", ""),
		}}},
		{name: "confirm", before: open("prompt"), request: just(api.Confirm), shows: "Confirmed"},
		{name: "keep", before: open("key"), request: at(api.Keep, "API key", ""), shows: "<secret>token</secret>"},
		{name: "wait for text that is there", request: at(api.Wait, "", here), shows: here},
		{name: "back", before: []api.Request{next}, request: just(api.Back), shows: here},
		{name: "forward", before: []api.Request{next, just(api.Back)}, request: just(api.Forward), shows: there},
		{name: "reload", request: just(api.Reload), shows: here},
		{name: "new tab", request: newTab, shows: there, after: []api.Request{just(api.CloseTab)}},
		{name: "close tab", before: []api.Request{newTab}, request: just(api.CloseTab), shows: here},
		// This one leaves its tabs open, so it comes last.
		{name: "switch tab", before: []api.Request{newTab}, request: api.Request{Op: api.SwitchTab, Tab: new(0)}, shows: here},
	}
}

// actions times each action up to the view after it, on a small page.
func (b *bench) actions() {
	folder := b.t.TempDir()
	file := filepath.Join(folder, "receipt.txt")
	rig.WriteFile(b.t, file, "Paid in full")
	target := b.plain(b.t, b.worker, flows.Pages{
		"/controls": flows.HTML(controlsPage), "/next": flows.HTML("<h1>Second page</h1><script></script>"), "/key": flows.HTML(keyPage),
		"/prompt": flows.HTML(promptPage), "/confirmed": flows.HTML(`<a href="/signout">Log out</a><h1>Confirmed</h1><script></script>`),
	}, "--uploads", folder, "--grant", "confirm")
	const group = "action: "
	if list := b.wantedActions(group, actionList(target.URL, file)); len(list) > 0 {
		b.inSessions(target, func(agents []*agent) { b.timeActions(agents, group, target.URL+"controls", list) })
	}
}

func (b *bench) wantedActions(group string, list []action) []action {
	return slices.DeleteFunc(list, func(a action) bool { return !b.wants(group + a.name) })
}

func (b *bench) timeActions(agents []*agent, group, page string, list []action) {
	for _, act := range list {
		for range b.quickRounds() {
			for i, s := range b.sides {
				if row := group + act.name; !slices.Contains(s.lacks, act.request.Op) {
					b.try(row, s, func() { b.action(row, s, agents[i], page, act) })
				}
			}
		}
	}
}

func (b *bench) action(row string, s side, a *agent, page string, act action) {
	for _, req := range append([]api.Request{{Op: api.Open, URL: page}}, act.before...) {
		a.act(req)
	}
	// An agent thinks between two calls. An uneven pause also keeps the calls out of step with the page's frames.
	time.Sleep(50*time.Millisecond + rand.N(50*time.Millisecond))
	req := a.aim(act.request)
	if req.Op == api.Keep { // a name is never used twice
		req.Text = fmt.Sprint("key-", rand.Int32())
	}
	b.timed(row, s, func() { a.view = a.do(req) })
	a.sees(act.shows)
	for _, req := range act.after {
		a.act(req)
	}
}

// inSessions logs every side in to the site for the work.
func (b *bench) inSessions(target site, work func([]*agent)) {
	rig.Check(b.t, rig.Run(b.t.Context(), func(t rig.T) {
		agents := b.agents(t)
		for _, a := range agents {
			a.prepare(target)
			a.enter(target)
		}
		b.quiet()
		work(agents)
	}))
}
