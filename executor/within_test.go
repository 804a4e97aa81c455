package executor_test

import (
	"testing"

	"keyusher/executor/internal/act"
)

func TestTargetsWithinAPlace(t *testing.T) {
	remove := func(what string) string { return `<button onclick="say('` + what + `')">Remove</button>` }
	onlyPears := func(a *agent) {
		a.refuses(soon(click("Plum >> Remove")), "not_found")
		a.do(click("Pear >> Remove")).sees("got pear").misses("got apple")
	}
	runCases(t, nil, []pageCase{
		{"rows", `<table><tr><td>Apple<td>` + remove("apple") + `<tr class="odd"><td><a href="/p">Pear</a><td>` + remove("pear") + `<tr><td>Plum<td></table>`, onlyPears},
		{"cards", `<div class="card"><p>Apple</p>` + remove("apple") + `</div><div class="card new"><div><p><b>Pear</b></p><p>Ripe</p></div><div class="tools">` + remove("pear") +
			`</div></div><div class="card"><p>Plum</p></div>`, onlyPears},
		{"boxes with no classes", `<div><div>Plum</div></div><div><div>Apple</div><div>` + remove("apple") + `</div></div><div><div>Pear</div><div>` + remove("pear") + `</div></div>`, onlyPears},
		{"sections", `<h2>Apple</h2>` + remove("apple") + `<h2>Plum</h2><h2>Pear</h2>` + remove("pear"), onlyPears},
		{"loose lines", `<div><p>Plum</p><p>Apple ` + remove("apple") + `</p><p>Pear ` + remove("pear") + `</p></div>`, onlyPears},
		{"sets of radio buttons", `<form onchange="say(event.target.name + event.target.value)">
<fieldset><legend>Ship</legend><label><input type="radio" name="ship" value="1"> Yes</label><label><input type="radio" name="ship" value="0"> No</label></fieldset>
<fieldset><legend>Gift</legend><label><input type="radio" name="gift" value="1"> Yes</label><label><input type="radio" name="gift" value="0"> No</label></fieldset></form>`, func(a *agent) {
			a.do(on(act.Select, "Gift", "No")).sees("got gift0").do(on(act.Check, "Ship >> Yes")).sees("got ship1")
		}},
		{"a name with the mark in it", `<button onclick="say('next')">Next >> page</button>`, func(a *agent) { a.do(click("Next >> page")).sees("got next") }},
	})
}
