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

	return []Flow{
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
