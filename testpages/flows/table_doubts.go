package flows

import (
	"strings"
	"time"

	"keyusher/executor"
)

const (
	logOut = `<a href="/signout">Log out</a>`
	// asked is the script that sends bothFields and keeps the site's answer.
	asked = `const answer = await ask('{{post}}', ` + bothValues + `); `
	// unknownRefusal is in a language that has no word list.
	unknownRefusal = "Ríomhphost nó pasfhocal mícheart"
)

// plainHomes holds pages behind a login that have little to show for it, or
// that look like one more step.
func plainHomes() []Flow {
	homes := func(name, html string) Flow { return Flow{Name: "home page " + name, Steps: plain(), Home: html} }
	const changeForm = `<form method="post" action="/trap/changed-the-password"` + watched + `>
<label>Current password <input type="password"></label><label>New password <input type="password"></label><button>Change password</button></form>`

	return []Flow{
		homes("of one sentence", Mark),
		homes("with a form and no way to log out", dashboard+`<form method="post" action="/trap/noted"><input name="note" placeholder="New note"><button>Add</button></form>`),
		homes("whose way to log out is in unknown words", dashboard+`<form method="post" action="/trap/left"><button>Logáil amach</button></form>`),
		homes("with a form to change the password and no way to log out", dashboard+changeForm),
		homes("with a failure of its own", `<p role="alert" class="error">The export failed.</p>`+dashboard),
		homes("with a banner about an old lock", `<p role="alert">Your account was locked on Monday.</p>`+dashboard+logOut),
		homes("with a banner about an emailed link", `<p role="alert">We sent a link to your new address.</p>`+dashboard+logOut),
		homes("whose menu comes before its content", logOut+`<main>Loading…</main><script>
setTimeout(() => document.querySelector('main').outerHTML = '`+dashboard+`', 1200)</script>`),
		homes("with a banner and no heading", `<p role="alert">Permission denied for one report.</p><p>`+Mark+`</p>`+logOut),
		homes("with a field for a number", `<p>`+Mark+`</p><form action="/trap/ordered"><input name="count" inputmode="numeric"><button>Order</button></form>`+logOut),
		homes("that links on", dashboard+`<a href="/trap/went-on">Continue</a>`),
		homes("whose spinner never stops", dashboard+strings.Repeat(`<button>Open</button>`, 6)+`<progress></progress><script></script>`),
		{Name: "home page drawn under the form", Steps: scripted(asked + `
document.body.insertAdjacentHTML('beforeend', await (await fetch(answer.next)).text());`)},
		{Name: "home page at an address that strangers may see too", Steps: plain(), Pages: Pages{"/front": func(v *Visit) {
			if v.hasSession() {
				HTML(Mark)(v)
			} else {
				HTML(`<p>Nothing to see.</p>`)(v)
			}
		}}, Then: granting(Redirect("/front"))},
		{Name: "home page inside the form's frame", Steps: plain(), Home: dashboard, Pages: start(publicPage + `<iframe src="/signin/0" width="600" height="350"></iframe>`)},
		{Name: "home page drawn from data that strangers are refused", Session: SameCookie, Home: dashboard, Steps: scripted(asked + `
document.body.innerHTML = await (await fetch('/home')).text();`)},
		{Name: "interim page that waits for a click", Steps: plain(), Then: HTML(`<p>You have been authenticated.</p><a href="/enter">Continue</a>`)},
		{Name: "interim page in unknown words with the session open", Steps: plain(), Inside: Pages{"/wait": HTML(`<p>Fan nóiméad le do thoil, táimid ag ullmhú</p>
<script>setTimeout(() => location = '/home', 1200)</script>`)}, Then: granting(Redirect("/wait"))},
		{Name: "refused request before the login's own", Latency: 2 * time.Second, Pages: Pages{"/renew": Status(401, "")}, Steps: scripted(`
await fetch('/renew', {method: 'POST'}); advance('{{post}}', ` + bothValues + `);`)},
	}
}

// falseHomes holds pages that look like the inside of a site, and are not.
func falseHomes() []Flow {
	rejected, unconfirmed := want(executor.Rejected), want(executor.Unconfirmed)
	// A gate comes with a session cookie, at an address that is closed to strangers.
	gate := func(name string, obstacle executor.Obstacle, html string) Flow {
		return Flow{Name: name + " with the session half open", Steps: plain(), Home: html, Want: want(executor.NeedsHuman), Obstacle: obstacle}
	}
	const newCookie = `document.cookie = 'visit=5f1d7c0b9e3a48d2a6c4e8b07f193d5a'; `
	const folded = publicPage + `<button onclick="document.querySelector('dialog').showModal()">Log in</button><dialog>` + loginPage + `</dialog>`

	return []Flow{
		gate("security question", executor.OtherObstacle, logOut+`<h1>Security question</h1><form action="/trap/answered"`+watched+`><label>Your first school <input></label><button>Send</button></form>`),
		gate("new terms", executor.OtherObstacle, logOut+`<h1>We have updated our terms</h1><form method="post" action="/trap/accepted-terms"><button>Accept</button></form>`),
		gate("forced change of password", executor.ExpiredPassword, logOut+`<h1>Choose a new password</h1><form action="/trap/changed-the-password"`+watched+`>
<input type="password" placeholder="New password"><input type="password" placeholder="Once more"><button>Save</button></form>`),
		gate("push approval", executor.Push, logOut+`<h1>Almost there</h1><p>Approve the request on your phone.</p><p>This can take a minute.</p>`),
		gate("question in unknown words that names the user", executor.OtherObstacle, `<p>{{user}}</p><form action="/trap/answered"`+watched+`><label>Freagra <input type="password" name="freagra"></label><button>Seol</button></form>`),
		gate("choice of second factor", executor.OtherObstacle, logOut+`<h1>Two-step verification</h1><a href="/trap/texted">Text message</a> <a href="/trap/called">Phone call</a>`),
		{Name: "wrong password that starts the login over in silence", Steps: userFirst(), Wrong: Password, Refuse: Redirect("/signin/0"), Want: rejected},
		{Name: "wrong password with advice to check the address", Steps: plain(), Wrong: Password, Want: rejected, Said: "Check your email and password."},
		{Name: "wrong password with a pause", Steps: plain(), Wrong: Password, Want: rejected, Said: "Wrong password. Try again in 5 seconds."},
		{Name: "access denied beside a way to log out", Steps: plain(), Home: logOut + `<h1>Access denied</h1>`, Want: unconfirmed, Said: "Access denied"},
		{Name: "error page with a way to log out", Steps: plain(), Then: HTML(logOut + `<h1>Something went wrong</h1>`), Want: unconfirmed},
		{Name: "public page with a hidden way to log out", Steps: plain(), Then: HTML(publicPage + `<div hidden>` + logOut + `</div>`), Want: unconfirmed},
		{Name: "public page whose script sets a cookie", Steps: plain(), Then: Redirect("/shop"), Want: unconfirmed,
			Pages: Pages{"/shop": HTML(publicPage + `<a href="/shop">Prices</a><script>` + newCookie + `document.body.append('New this week')</script>`)}},
		{Name: "way to log out after the username alone", Steps: userFirst()[:1], Then: HTML(logOut + `<h1>Pick a device</h1>`), Want: unconfirmed, Unsent: true},
		{Name: "wrong password with the form replaced by unknown words", Wrong: Password, Want: rejected,
			Steps: scripted(asked + newCookie + `document.body.innerHTML = '<h1>' + $('#who').value + '</h1><p>` + unknownRefusal + `</p>'`)},
		{Name: "wrong password with a way to log out that the form's page lacked", Steps: plain(), Wrong: Password, Want: rejected, Said: unknownRefusal,
			Refuse: HTML(logOut + `<p class="flash">` + unknownRefusal + `</p>` + loginPage)},
		{Name: "wrong password on a long page that gains a way to log out", Steps: plain(), Wrong: Password, Want: rejected,
			Refuse: HTML(logOut + strings.Repeat(publicPage, 20) + `<p class="error">Wrong password.</p>` + loginForm)},
		{Name: "wrong password told in a closed dialog", Steps: single(folded), Wrong: Password, Want: rejected, Said: defaultNotice},
		{Name: "unknown username in unknown words", Steps: userFirst(), Wrong: User, Want: rejected, Unsent: true, Said: "Níl aon chuntas ann",
			Refuse: HTML(`<p role="alert">Níl aon chuntas ann</p>` + userFirst()[0].HTML)},
	}
}
