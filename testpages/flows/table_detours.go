package flows

import (
	"time"

	"keyusher/executor"
)

// foldedAway holds forms whose way in is no link or button that says so.
func foldedAway() []Flow {
	const folded = `<div id="pane">` + loginForm + `</div>`
	return []Flow{
		{Name: "form under a word that the pointer rests on", Steps: single(publicPage +
			`<style>#pane { display: none } nav:hover #pane { display: block }</style><nav><b>Log in</b>` + folded + `</nav>`)},
		{Name: "form behind a label that styles alone obey", Steps: single(publicPage +
			`<style>#show, #show:not(:checked) ~ #pane { display: none }</style><input id="show" type="checkbox"><label for="show">Anmelden</label>` + folded)},
		{Name: "form that slides in field by field", Steps: single(publicPage + `<button onclick="pane.style.translate = 0">Log in</button>
<style>#pane p { display: inline } #pane { position: fixed; top: 200px; right: 0; translate: 100%; transition: .6s linear }</style>` + folded)},
		{Name: "form behind a page that asks about cookies", Steps: plain(), Pages: start(`<h1>Your choice</h1><p>Ledger would store cookies on this device.</p>
<form action="/signin/0"><button formaction="/trap/accepted-cookies">Accept all</button><button>Reject all</button></form>`)},
		{Name: "way in that is only a picture of a person", Steps: plain(), Pages: Pages{"/go": HTML(`<a href="/signin/0">Log in</a>`), "/": HTML(publicPage +
			`<a href="/trap/opened-the-basket"><svg class="basket" width="16" height="16"></svg></a> <a href="/go"><svg class="glyph glyph-user" width="16" height="16"></svg></a>`)}},
		{Name: "form in a frame that loads only when scrolled to", Steps: single(`<form method="post" action="{{post}}" target="_top">` + bothFields + formEnd),
			Pages: start(publicPage + `<div style="height: 12000px"></div><iframe loading="lazy" src="/signin/0" width="700" height="400"></iframe>`)},
		{Name: "way in folded into a menu", Steps: plain(), Pages: start(publicPage + `<p>Log in to see more, or <a href="/trap/signed-up">join</a>
<header><button aria-expanded="false" onclick="this.nextSibling.hidden = false">≡</button><nav hidden><a href="/signin/0">Log in</a></nav></header>`)},
	}
}

// lockedForms holds forms that want something besides typing before they can be sent.
func lockedForms() []Flow {
	const disabledPassword = `<label>Password <input id="key" name="key" type="password" disabled></label>`
	return []Flow{
		{Name: "one form whose first button registers", Steps: single(`<form method="post" action="/trap/signed-up">` + bothFields +
			`<button>Register</button> <button formaction="{{post}}">Log in</button></form>`)},
		{Name: "arrow in place of a button", Steps: single(library + heading + bothFields + `<b style="cursor: pointer" onclick="advance('{{post}}', ` + bothValues + `)">➜</b>`)},
		{Name: "password enabled once the username is left", Steps: form(
			`<label>Email <input name="who" onchange="setTimeout(() => this.form.key.disabled = false, 150)"></label>` + disabledPassword)},
		{Name: "password enabled by a choice", Steps: form(userField + `<label><input type="radio" name="kind" checked>I am new here</label>
<label><input type="radio" name="kind" onchange="this.form.key.disabled = false">I have an account</label>` + disabledPassword)},
		{Name: "button enabled by a box", Steps: single(heading + formStart + bothFields +
			`<label><input type="checkbox" onchange="this.form.go.disabled = !this.checked">I work here</label><button id="go" disabled>Log in</button></form>`)},
		{Name: "button enabled after some seconds", Steps: single(heading + formStart + bothFields +
			`<button id="go" disabled>Log in</button></form><script>key.oninput = () => setTimeout(() => go.disabled = false, 2600)</script>`)},
		{Name: "form that a hidden frame's script watches", Steps: single(loginPage + `<iframe hidden srcdoc="<script>let typed;
parent.oninput = () => { typed = true; }; parent.onsubmit = () => Boolean(typed);</script>"></iframe>`)},
	}
}

// oddAnswers holds pages after a password that are not what they first seem.
func oddAnswers() []Flow {
	const shell = `const values = ` + bothValues + `, outside = document.body.innerHTML;
await fetch('/app.js', {method: 'POST'});
document.body.innerHTML = '<a href="/signout">Log out</a><h1>Dashboard</h1><p>Your invoices are listed below</p>';
const answer = await ask('{{post}}', values); await after(30); document.body.innerHTML = outside; complain(answer.message);`
	rejected := want(executor.Rejected)
	return []Flow{
		{Name: "wrong password in a slow second request, behind a drawn shell", Steps: scripted(shell), Wrong: Password, Latency: 2500 * time.Millisecond, Want: rejected},
		{Name: "wrong password on a page whose template hides a way to log out", Steps: plain(), Wrong: Password, Want: rejected,
			Refuse: HTML(`<div hidden>` + logOut + `</div><h1>Ledger</h1><p>The password is not correct.</p><a href="/">Back</a>`)},
		{Name: "wrong password answered with a bare denial", Steps: plain(), Wrong: Password, Want: rejected, Refuse: HTML(`<h1>Access denied</h1>`)},
		{Name: "success that is to be acknowledged", Steps: plain(), Then: HTML(`<h1>Login successful</h1><form action="/enter"><button>OK</button></form>`)},
		{Name: "countdown to the home page", Steps: plain(), Then: HTML(`<h1>Thank you</h1><p>Your ledger opens in 4 seconds.</p><script>setTimeout(() => location = '/enter', 4000)</script>`)},
		{Name: "home page whose title names a failed login", Steps: plain(), Home: `<title>Login failed - Tickets</title><h1>Tickets</h1><p>` + Mark + `</p><a href="/home">All</a>`},
	}
}
