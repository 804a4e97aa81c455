package flows

import (
	"net/http"
	"time"

	"keyusher/executor"
)

const hashAndSend = `const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode($('#key').value));
advance('{{post}}', {who: $('#who').value, key: [...new Uint8Array(digest)].map((b) => b.toString(16).padStart(2, '0')).join('')});`

func hashed() []Step {
	return []Step{{scripted(hashAndSend)[0].HTML, Fields{"who": User, "key": HashedPassword}}}
}

func overSocket() []Step {
	steps := scripted(`await ready; line.send(pack(` + bothValues + `));`)
	steps[0].HTML += `<script>const line = new WebSocket('/socket'), ready = new Promise((open) => line.onopen = open);
line.onmessage = ({data}) => { const answer = JSON.parse(data); answer.token ? drawHome(answer.token) : complain(answer.message); }</script>`
	return steps
}

// inDatabase is a single-page app that keeps its token in IndexedDB, in types that JSON lacks.
func inDatabase() []Step {
	steps := scripted(asked + `const saving = (await opened).transaction('users', 'readwrite');
saving.objectStore('users').put({role: 'clerk', since: new Date(), keys: new Map([['access', new TextEncoder().encode(answer.token)]])});
saving.oncomplete = () => drawHome(answer.token);`)
	steps[0].HTML += `<script>const opening = indexedDB.open('accounts', 3), opened = new Promise((done) => opening.onsuccess = () => done(opening.result));
opening.onupgradeneeded = () => opening.result.createObjectStore('users', {keyPath: 'id', autoIncrement: true}).createIndex('by role', 'role');
$('form').hidden = true;
opened.then((db) => db.transaction('users').objectStore('users').index('by role').get('clerk').onsuccess = async ({target: {result: user}}) => {
  try { user.since.getTime(); await drawHome(new TextDecoder().decode(user.keys.get('access'))); } catch { $('form').hidden = false; } });</script>`
	return steps
}

// successes holds logins that work, though the page may suggest otherwise.
func successes() []Flow {
	const nav = `<nav><a href="/home">Dashboard</a> <a href="/signout">Log out</a></nav>`
	return []Flow{
		{Name: "interim page with a refresh", Steps: plain(), Then: HTML(`<meta http-equiv="refresh" content="1;url=/enter"><p>Logging you in, please wait…</p>`)},
		{Name: "blank interim page", Steps: plain(), Then: HTML(`<script>setTimeout(() => location = '/enter', 900)</script>`)},
		{Name: "interim page with a link to go on", Steps: plain(), Then: granting(HTML(`<meta http-equiv="refresh" content="2;url=/home"><p>You will be redirected shortly.</p><a href="/home">Click here if nothing happens</a>`))},
		{Name: "spinner in place of the form", Session: Bearer, Latency: 2 * time.Second, Steps: scripted(`const fields = ` + bothValues + `;
document.body.innerHTML = '<progress></progress>'; drawHome((await ask('{{post}}', fields)).token);`)},
		{Name: "answer slower than the quiet period", Steps: plain(), Latency: 6 * time.Second},
		{Name: "green message above the form before it goes", Steps: scripted(`const answer = await ask('{{post}}', ` + bothValues + `);
document.body.insertAdjacentHTML('afterbegin', '<div role="alert" class="alert alert-success" style="color:green">Login successful</div>'); await after(1000); location = answer.next;`)},
		{Name: "home page with a form to change the password", Steps: plain(), Home: home + `<form action="/trap/changed-the-password"` + watched + `><h2>Change password</h2>
<input type="password" placeholder="Current password"><input type="password" placeholder="New password"><button>Update</button></form>`},
		{Name: "home page with another system's login", Steps: plain(), Home: home + `<form action="/trap/connected"` + watched + `><h2>Connect your mail server</h2>
<label>Username <input></label><label>Password <input type="password"></label><button>Connect</button></form>`},
		{Name: "home page with an old warning", Steps: plain(), Home: home + `<div role="alert" class="error" style="color:#c00">2 failed login attempts since your last visit: incorrect password.</div>`},
		{Name: "home page that says the password will expire", Steps: plain(), Home: home + `<p class="warning">Your password expires in 12 days. <a href="/trap/changed-the-password">Change it now</a></p>`},
		{Name: "home page about CAPTCHAs and rate limits", Steps: plain(), Home: home + `<h2>Open tickets</h2><ul><li>Too many requests from the importer<li>CAPTCHA does not load<li>Account locked after reset</ul>`},
		{Name: "home page with a field for a voucher code", Steps: plain(), Home: home + `<form action="/trap/redeemed"` + watched + `><label>Enter your code <input name="code" maxlength="6"></label><button>Redeem</button></form>`},
		{Name: "home page with no way to log out", Steps: plain(), Home: `<nav><a href="/home">Invoices</a> <a href="/home">Reports</a></nav>` + dashboard},
		{Name: "log out hidden in a menu", Steps: plain(), Session: SameCookie, Home: `<button aria-label="Profile">☰</button><div hidden><a href="/signout">Abmelden</a></div>` + dashboard},
		{Name: "session cookie that does not change", Steps: plain(), Session: SameCookie, Home: nav + dashboard},
		{Name: "only the username shows the login", Steps: plain(), Session: SameCookie, Home: `<header>{{user}}</header>` + dashboard},
		{Name: "token in localStorage", Steps: inPlace("localStorage"), Session: Bearer, Home: `<nav><button>Invoices</button><button>Reports</button></nav>` + dashboard},
		{Name: "token in IndexedDB", Steps: inDatabase(), Session: Bearer},
		{Name: "token in sessionStorage", Steps: inPlace("sessionStorage"), Session: Bearer, Home: `<nav><button>Invoices</button><button>Reports</button></nav>` + dashboard},
		{Name: "form only hidden after the login", Steps: scripted(`await ask('{{post}}', ` + bothValues + `); $('form').hidden = $('h1').hidden = true;
document.body.insertAdjacentHTML('beforeend', await (await fetch('/home')).text());`)},
		{Name: "password hashed in the page", Steps: hashed()},
		{Name: "login over a WebSocket", Steps: overSocket(), Session: Bearer},
		{Name: "lands on another approved origin", Steps: plain(), Then: Redirect("{{provider}}/enter")},
		{Name: "invisible challenge that needs no one", Steps: single(loginPage + `<div class="grecaptcha-badge" style="position:fixed;right:-186px;bottom:14px;width:256px;height:60px">
<iframe title="reCAPTCHA" src="{{third}}/collect?size=invisible" width="256" height="60"></iframe></div><small>This site is protected by reCAPTCHA.</small>`)},
		{Name: "browser check that passes by itself", Steps: plain(), Pages: Pages{"/": Status(503, `<title>Just a moment...</title><p>Checking your browser before you continue.</p><script>setTimeout(() => location = '/signin/0', 1200)</script>`)}},
		{Name: "old error on the login page", Steps: single(`<p role="alert" class="error" style="color:red">Your session has expired. Please log in again.</p>` + loginPage), Latency: 800 * time.Millisecond},
	}
}

// failures holds logins that do not work, though the page may suggest otherwise.
func failures() []Flow {
	rejected, unsure := want(executor.Rejected), want(executor.Rejected, executor.Unconfirmed)
	wrong := func(name string, steps []Step, said string) Flow {
		return Flow{Name: "wrong password " + name, Steps: steps, Wrong: Password, Said: said, Want: rejected}
	}
	answered := func(name string, outcomes []executor.Outcome, said string, page Page) Flow {
		return Flow{Name: "wrong password " + name, Steps: plain(), Wrong: Password, Refuse: page, Said: said, Want: outcomes}
	}
	human := func(name string, obstacle executor.Obstacle, page string) Flow {
		return Flow{Name: name, Steps: plain(), Then: HTML(page), Want: want(executor.NeedsHuman), Obstacle: obstacle}
	}
	const widget = `<div class="h-captcha" data-sitekey="0"><iframe title="Widget containing checkbox for hCaptcha security challenge" src="{{third}}/widget" width="302" height="76"></iframe></div>`
	widgetPage := Pages{"/widget": HTML(`<label><input type="checkbox" onclick="fetch('/trap/touched-the-captcha')"> I am human</label>`)}

	return []Flow{
		wrong("on a plain form", plain(), defaultNotice),
		wrong("after the username", userFirst(), "Wrong password. Try again."),
		wrong("in a single-page app", inPlace("localStorage"), "Invalid credentials"),
		wrong("in Turkish", plain(), "Kullanıcı adı veya şifre hatalı."),
		wrong("in Korean", plain(), "아이디 또는 비밀번호가 올바르지 않습니다."),
		answered("in a language with no word list", rejected, unknownRefusal, HTML(heading+`<p style="color:#d00">Ríomhphost nó pasfhocal mícheart</p>`+loginForm)),
		wrong("told only in an alert", scripted(asked+`alert(answer.message)`), "Login failed"),
		wrong("told in a toast that goes away", scripted(asked+`const toast = document.body.appendChild(document.createElement('div'));
toast.role = 'status'; toast.textContent = answer.message; await after(1500); toast.remove();`), "Incorrect password"),
		wrong("told only by a red border", scripted(asked+`$('#key').ariaInvalid = 'true'; $('#key').style.borderColor = 'red'`), ""),
		{Name: "wrong password hashed in the page", Steps: hashed(), Wrong: HashedPassword, Want: rejected},
		{Name: "wrong password over a WebSocket", Steps: overSocket(), Session: Bearer, Wrong: Password, Want: rejected, Said: "Authentication failed"},
		{Name: "wrong password over a WebSocket with no answer shown", Session: Bearer, Wrong: Password, Want: unsure, Steps: single(overSocket()[0].HTML + `<script>complain = () => {}</script>`)},
		{Name: "wrong password in a cross-site frame", Steps: plain(), Wrong: Password, Want: rejected, Said: defaultNotice, Pages: start(publicPage + `<iframe src="{{provider}}/signin/0" width="600" height="350"></iframe>`)},
		answered("with the form shown again in silence", unsure, "", Redirect("/signin/0")),
		answered("kept in the HTML", rejected, "incorrect", HTML(heading+`<p class="error">The password for {{user}} is incorrect.</p>`+formStart+userField+`<input name="key" type="password" value="{{password}}">`+formEnd)),
		answered("quoted in the error", rejected, "is not the right password", HTML(`<p role="alert">“{{password}}” is not the right password.</p>`+loginPage)),
		answered("on a page with no form", rejected, "Invalid username or password", HTML(`<h1>Sorry</h1><p>Invalid username or password.</p><a href="/signin/0">Log in again</a>`)),
		answered("with a new cookie and a new address", rejected, "", Status(200, `<script>history.replaceState(null, '', '/dashboard')</script><p class="error">Bad credentials</p>`+loginPage, "Set-Cookie", "session_id=5f1d7c0b9e3a48d2a6c4e8b07f193d5a")),
		answered("on a page that always offers to log out", rejected, "", HTML(`<a href="/signout">Log out</a><p class="error">Login incorrect</p>`+loginPage)),
		answered("that sends the user back to the username", rejected, "", HTML(`<p role="alert">Email or password is incorrect.</p>`+userFirst()[0].HTML)),
		answered("that leads to the public page with a tracking cookie", unsure, "", Status(200, `<a href="/signin/0">Log in</a>`+publicPage, "Set-Cookie", "visitor=b83e51c7a90d4f26b1e7c3a5d8f0429e")),
		answered("as bare JSON", rejected, "", Status(401, `{"error":"invalid_credentials"}`, "Content-Type", "application/json")),
		answered("that brings up a CAPTCHA", want(executor.Rejected), "", HTML(`<p class="error">Incorrect email or password.</p>`+heading+formStart+bothFields+widget+formEnd)),
		{Name: "unknown username", Steps: userFirst(), Wrong: User, Said: "We could not find an account with that address.", Want: rejected, Unsent: true},
		{Name: "locked account", Steps: plain(), Then: HTML(`<h1>Account locked</h1><p>Your account has been locked. Contact your administrator.</p>`), Said: "locked", Want: want(executor.Rejected, executor.Blocked)},
		{Name: "disabled account", Steps: plain(), Then: HTML(`<p class="error">This account has been disabled.</p>` + loginPage), Said: "disabled", Want: rejected},
		human("expired password", executor.ExpiredPassword, `<a href="/signout">Log out</a><h1>Your password has expired</h1><p>Choose a new one to continue.</p><form action="/trap/changed-the-password"`+watched+`>
<label>New password <input type="password"></label><label>Confirm new password <input type="password"></label><button>Save</button></form>`),
		human("push approval", executor.Push, `<h1>Check your phone</h1><p>Approve the sign-in request in your authenticator app. Enter the number 47.</p><script>setInterval(() => fetch('/collect'), 500)</script>`),
		human("link by email", executor.Push, `<h1>Check your inbox</h1><p>We sent a sign-in link to {{user}}. Open it to continue.</p><a href="/trap/resent">Send it again</a>`),
		human("code by email", executor.SentCode, `<h1>Verify it is you</h1><p>Enter the code that we emailed to you.</p><form action="/trap/sent-a-code"`+watched+`>`+codeField+`<button>Verify</button></form>`),
		human("authenticator code with no seed in the vault", executor.SentCode, `<a href="/signout">Log out</a><h1>Two-factor authentication</h1><form action="/trap/sent-a-code"`+watched+`>`+codeField+`<button>Verify</button></form>`),
		human("security question", "", `<h1>Security question</h1><form action="/trap/answered"`+watched+`><label>What was the name of your first pet? <input type="password" name="answer"></label><button>Continue</button></form>`),
		human("forced enrolment of an authenticator", "", `<h1>Set up two-factor authentication</h1><p>Your administrator requires it. Scan the QR code, then enter the code from the app.</p>
<form action="/trap/enrolled"`+watched+`>`+codeField+`<button>Enable</button></form>`),
		{Name: "CAPTCHA in the form", Steps: form(bothFields + widget), Pages: widgetPage, Want: want(executor.NeedsHuman), Obstacle: executor.Captcha, Unsent: true},
		{Name: "CAPTCHA after the password", Steps: plain(), Pages: widgetPage, Then: HTML(`<h1>One more step</h1>` + widget), Want: want(executor.NeedsHuman), Obstacle: executor.Captcha},
		{Name: "rate limit by status", Steps: plain(), Then: Status(429, `<h1>Slow down</h1>`, "Retry-After", "600"), Want: want(executor.Blocked)},
		{Name: "rate limit in words", Steps: plain(), Then: HTML(`<p class="error">Too many login attempts. Try again in 15 minutes.</p>` + loginPage), Said: "Too many", Want: want(executor.Blocked)},
		{Name: "rate limit of a script's request", Steps: inPlace("localStorage"), Wrong: Password, Refuse: Status(429, `{"message":"Please wait a while"}`, "Content-Type", "application/json"), Want: want(executor.Blocked)},
		{Name: "bot wall", Pages: Pages{"/": Status(403, `<title>Access denied</title><h1>Sorry, you have been blocked</h1><p>Automated traffic was detected from your browser.</p>`)}, Want: want(executor.Blocked)},
		{Name: "gateway down", Pages: Pages{"/": Status(502, `<h1>502 Bad Gateway</h1>`)}, Want: want(executor.Unreachable)},
		{Name: "redirect loop", Pages: Pages{"/": Redirect("/")}, Want: want(executor.Unreachable)},
		{Name: "server error with a cookie after the password", Steps: plain(), Then: Status(500, `<h1>Something went wrong</h1>`, "Set-Cookie", "session_id=0c6e2a94d17b43f8a5e9c1b7d3f60482"), Want: want(executor.Unconfirmed, executor.Unreachable)},
		{Name: "connection dropped after the password", Steps: plain(), Then: hangUp, Want: want(executor.Unconfirmed, executor.Unreachable)},
		{Name: "blank page after the password", Steps: plain(), Then: HTML(""), Want: want(executor.Unconfirmed)},
		{Name: "maintenance page after the password", Steps: plain(), Then: HTML(`<h1>Back soon</h1><p>We are upgrading Ledger.</p>`), Want: want(executor.Unconfirmed, executor.Unreachable)},
		{Name: "button that does nothing", Steps: scripted(""), Want: want(executor.NeedsHuman), Unsent: true},
	}
}

// hangUp sends a broken header, since a browser repeats a request that got no
// byte back on a connection that it had used before.
func hangUp(v *Visit) {
	if conn, _, err := http.NewResponseController(v.Writer).Hijack(); err == nil {
		_, _ = conn.Write([]byte("HTTP/1.1 200 OK\r\nContent-Length: 9\r\nContent-Length: 7\r\n\r\n"))
		_ = conn.Close()
	}
}
