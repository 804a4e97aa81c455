package flows

import (
	"strings"

	"keyusher/executor"
)

// codes holds logins with a one-time code that the vault can make.
func codes() []Flow {
	const prompt = `<h1>Two-step verification</h1><p>Enter the code from your authenticator app.</p>`
	const verify = `<button>Verify</button></form>`
	then := func(html string) []Step { return append(plain(), Step{html, Fields{"otp": Code}}) }
	usual := then(prompt + formStart + codeField + verify + `<a href="/trap/recovery">Use a recovery code</a>`)
	boxes := func(attributes string) string { return strings.Repeat(`<input name="otp" size="1" `+attributes+`>`, 6) }
	const joined = `[...document.querySelectorAll('input')].map((box) => box.value).join('')`
	all := Fields{"who": User, "key": Password, "otp": Code}

	withheld := func(name, evidence, fields string) Flow {
		return Flow{Name: name, Want: want(executor.NeedsHuman), Evidence: evidence,
			Steps: then(prompt + `<form action="/trap/sent-an-incomplete-form"` + watched + `>` + fields + codeField + verify)}
	}
	methods := func(style, first string) string {
		return `<h1>Two-step verification</h1>` + formStart + `<fieldset><legend>Method</legend>
<label><input type="radio" name="by" value="text" style="` + style + `"` + first + `> Text message</label>
<label><input type="radio" name="by" value="" style="` + style + `" required> Authenticator app</label></fieldset>` + codeField + verify
	}
	byApp := func(html string) []Step { return append(plain(), Step{html, Fields{"otp": Code, "by": Blank}}) }
	cells := `<div style="display:flex">` + strings.Repeat(`<div class="cell" style="width:38px;height:38px;border:1px solid"></div>`, 6) + `</div>`
	drawn := func(style string) string {
		return `<div style="position:relative;width:240px">` + cells + `<div style="position:absolute;inset:0;` + style + `">
<input name="otp" inputmode="numeric" maxlength="6" style="width:100%;height:100%;` + style + `"></div></div>
<script>oninput = ({target}) => document.querySelectorAll('.cell').forEach((cell, i) => cell.textContent = target.value[i] ?? '')</script>`
	}

	return []Flow{
		{Name: "code in a transparent field over drawn boxes", Steps: then(prompt + formStart + drawn("opacity:0") + verify)},
		{Name: "code in a nearly transparent field under drawn boxes", Steps: then(prompt + formStart + drawn("opacity:.01;z-index:-1") + verify)},
		{Name: "code drawn in boxes and refused", Steps: then(prompt + formStart + drawn("opacity:0") + verify), Wrong: Code, Want: want(executor.Rejected)},
		{Name: "code field that is transparent with its boxes", Want: want(executor.NeedsHuman),
			Steps: then(prompt + `<form action="/trap/sent-an-unseen-field"` + watched + `><div style="opacity:0">` + drawn("opacity:0") + `</div>` + verify)},
		{Name: "code field that is transparent over nothing", Want: want(executor.NeedsHuman),
			Steps: then(prompt + `<form action="/trap/sent-an-unseen-field"` + watched + `><p><input name="otp" autocomplete="one-time-code" style="opacity:0"></p>` + verify)},
		{Name: "code with no method chosen", Steps: byApp(methods("", ""))},
		{Name: "code with another method chosen, under a drawing", Steps: byApp(methods("opacity:0;position:absolute", " checked"))},
		{Name: "code with the method chosen in a list", Steps: then(prompt + formStart + `<label>Method <select name="by"><option>SMS<option selected>Authenticator app</select></label>` + codeField + verify)},
		{Name: "code beside a field that need not be filled", Steps: then(prompt + formStart + codeField + `<label>Name this device <input name="device"></label>` + verify)},
		{Name: "code beside a list that the vault names", Steps: append(plain(), Step{prompt + formStart +
			`<label>Organisation <select name="t"><option value="">Choose<option>{{tenant}}</select></label>` + codeField + verify, Fields{"otp": Code, "t": Tenant}})},
		withheld("code with another method chosen in a list", `"Method"`, `<label>Method <select name="by"><option>SMS<option>Authenticator app</select></label>`),
		withheld("code with no device chosen in a list", `"Device"`, `<label>Device <select name="d"><option value="">Please choose<option>Tablet<option>Watch</select></label>`),
		withheld("code with no device chosen", `"Device"`, `<fieldset><legend>Device</legend><label><input type="radio" name="d" value="1">Tablet</label><label><input type="radio" name="d" value="2">Watch</label></fieldset>`),
		withheld("code beside a required field", `"Reason for access`, `<label>Reason for access * <input name="why"></label>`),
		{Name: "code on a second page", Steps: usual},
		{Name: "code in a masked field called a token", Steps: append(plain(), Step{formStart + `<label>Token <input name="t" type="password"></label><button>Verify</button></form>`, Fields{"t": Code}})},
		{Name: "code on a third page", Steps: append(userFirst(), usual[1])},
		{Name: "code on the first page", Steps: []Step{{heading + formStart + bothFields + codeField + formEnd, all}}},
		{Name: "code typed as a password on the first page", Steps: []Step{{heading + formStart + bothFields + `<label>One-time password <input name="otp" type="password"></label>` + formEnd, all}}},
		{Name: "code typed as a password", Steps: then(prompt + formStart + `<label>Passcode <input name="otp" type="password" maxlength="6"></label>` + verify)},
		{Name: "code in a number field", Steps: then(`<h1>Zwei-Faktor-Authentifizierung</h1>` + formStart + `<label>Bestätigungscode <input name="otp" type="number"></label><button>Weiter</button></form>`)},
		{Name: "code page that offers to log out and greets the user", Steps: then(`<nav>{{user}} <a href="/trap/logged-out">Log out</a></nav>` + prompt + formStart + codeField + verify)},
		{Name: "code beside a form for recovery codes", Steps: then(`<form action="/trap/recovery"` + watched + `><label>Recovery code <input name="recovery_code"></label><button>Use recovery code</button></form>` + prompt + formStart + codeField + verify)},
		{Name: "code in six boxes with a button", Steps: then(prompt + formStart + boxes(`maxlength="1"`) + verify)},
		{Name: "code in two halves", Steps: then(prompt + formStart + strings.Repeat(`<input name="otp" maxlength="3">`, 2) + verify)},
		{Name: "code in boxes that move the focus and send themselves", Steps: then(library + prompt + `<div>` + boxes(`type="tel"`) + `</div><script>
oninput = ({target}) => { target.value = target.value.slice(-1); target.nextSibling?.focus(); const otp = ` + joined + `; if (otp.length == 6) advance('{{post}}', {otp}); }</script>`)},
		{Name: "code in boxes that read key events", Steps: then(library + prompt + `<div>` + boxes(`maxlength="1" inputmode="numeric"`) + `</div><script>
onkeydown = (event) => { if (!/^\d$/.test(event.key)) return; event.preventDefault(); event.target.value = event.key;
  event.target.nextSibling ? event.target.nextSibling.focus() : advance('{{post}}', {otp: ` + joined + `}); }</script>`)},
		{Name: "code in boxes enabled one by one", Steps: then(library + prompt + formStart + boxes(`maxlength="1" inputmode="numeric" disabled`) + verify + `<script>
$('input').disabled = false; oninput = ({target}) => { target.nextSibling.disabled = false; target.nextSibling.focus(); }</script>`)},
		{Name: "code in two groups of three", Steps: then(prompt + formStart + `<input name="otp" maxlength="3" size="3" inputmode="numeric"> - <input name="otp" maxlength="3" size="3" inputmode="numeric">` + verify)},
		{Name: "code field that sends itself beside a button", Steps: then(prompt + formStart + `<input name="otp" aria-label="6-digit code" oninput="if (this.value.length == 6) this.form.submit()">` + verify)},
		{Name: "code field that appears in the same form", Steps: []Step{plain()[0], {"", Fields{"otp": Code}}}, Pages: start(library + heading + `<form>` + bothFields + `<div hidden>` + codeField + `</div>` + formEnd + `<script>
$('form').onsubmit = async (event) => { event.preventDefault();
  if (!$('form div').hidden) return advance('/signin/1', {otp: $('#otp').value});
  await ask('/signin/0', ` + bothValues + `); $('form div').hidden = false; }</script>`)},
		{Name: "code behind a choice of second factor", Steps: []Step{plain()[0], {`<h1>Choose how to verify</h1>` + formStart + `<button formaction="/trap/sent-a-text">Text me a code</button>
<button>Use my authenticator app</button></form>`, nil}, usual[1]}},
		{Name: "code about to expire", Steps: usual, FirstCode: Expiring},
		{Name: "code already used", Steps: usual, FirstCode: AlreadyUsed},
		{Name: "wrong code", Steps: usual, Wrong: Code, Said: "That code is incorrect.", Want: want(executor.Rejected)},
		{Name: "code by text message though the vault has a seed", Want: want(executor.NeedsHuman), Obstacle: executor.SentCode,
			Steps: then(`<h1>Check your messages</h1><p>We sent a code by SMS to the number ending in 07.</p><form action="/trap/sent-the-wrong-kind-of-code"` + watched + `><label>SMS code <input name="otp"></label>` + verify)},
	}
}
