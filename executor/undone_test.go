package executor_test

import (
	"testing"

	"keyusher/executor/internal/act"
)

func TestWhatTheBrowserKeepsAPersonFrom(t *testing.T) {
	const send = `<button>Send</button></form>`
	quiet := func(a *agent) {
		if len(a.screen.Notes) > 0 {
			a.t.Errorf("noted %v", a.screen.Notes)
		}
	}
	runCases(t, nil, []pageCase{
		{"a form with invalid fields", `<form><input aria-label="Mail" type="email" required><input aria-label="Age" type="number" min="18">
<input aria-label="Zip" pattern="\d{5}" title="Five digits"><label><input type="checkbox" required> Terms</label>` + send, func(a *agent) {
			a.do(click("Send")).sees(`"Mail" [required] [invalid] [active]`).noted("while " + a.ref("Mail") + " is empty")
			a.do(fill("Mail", "nobody"), fill("Age", "3"), fill("Zip", "x"))
			quiet(a)
			a.do(click("Send")).noted("takes another kind of value")
			a.do(fill("Mail", "a@b.test"), click("Send")).noted("greater than or equal to 18")
			a.do(action{Verb: act.Fill, Target: "Age", Text: "30", Submit: true}).noted("another format: Five digits")
			a.do(fill("Zip", "12345"), click("Send")).noted("while " + a.ref("Terms") + " is empty")
		}},
		{"keys that a field drops", `<input aria-label="Year" maxlength="4"><input aria-label="Count" type="number">
<input aria-label="Area" maxlength="3" oninput="if (value.length == 3) rest.focus()"><input id="rest" aria-label="Line">`, func(a *agent) {
			typing := func(target, text string) action { return action{Verb: act.Type, Target: target, Text: text} }
			a.refuses(typing("Year", "123456"), "not_usable")
			a.refuses(typing("Count", "many"), "not_usable")
			a.do(typing("Count", "-"), typing("Count", "5"), typing("Area", "0301234")).sees(": -5", ": 1234")
		}},
		{"a form that judges for itself", `<form novalidate onsubmit="elements[0].focus(); return false"><input aria-label="Mail" required>` + send, func(a *agent) {
			quiet(a.do(click("Send")))
		}},
		{"fields behind a modal dialog", `<input aria-label="Name"><select aria-label="Size"><option>S<option>M</select>
<dialog id="d"><input aria-label="Reason"><p inert><input aria-label="Later"></dialog><script>d.showModal()</script>`, func(a *agent) {
			for _, step := range []action{fill("Name", "Ann"), on(act.Select, "Size", "M"), fill("Later", "x")} {
				a.refuses(soon(step), "not_usable")
			}
			a.do(fill("Reason", "late")).sees(": late").misses("Ann")
		}},
	})
}

func TestNoArgumentIsPassedOver(t *testing.T) {
	runCases(t, nil, []pageCase{
		{"a tab and a submit", `<label><input type="checkbox" onclick="say('tick')"> News</label>`, func(a *agent) {
			a.refuses(action{Verb: act.Check, Target: "News", Tab: new(1)}, "bad_request")
			a.refuses(action{Verb: act.Check, Target: "News", Submit: true}, "bad_request")
			a.do(just(act.View)).misses("got tick").do(action{Verb: act.Check, Target: "News", Tab: new(0)}).sees("got tick")
		}},
	})
}
