package flows

// Markup that many flows share.
const (
	userField     = `<p><label for="who">Email address</label> <input id="who" name="who" type="email"></p>`
	passwordField = `<p><label for="key">Password</label> <input id="key" name="key" type="password"></p>`
	bothFields    = userField + passwordField
	codeField     = `<p><label for="otp">Authentication code</label> <input id="otp" name="otp" inputmode="numeric" autocomplete="one-time-code"></p>`
	heading       = `<title>Ledger</title><h1>Log in to Ledger</h1>`
	formStart     = `{{notice}}<form method="post" action="{{post}}">`
	formEnd       = `<button>Log in</button></form>`
	loginForm     = formStart + bothFields + formEnd
	loginPage     = heading + loginForm
	library       = `<script src="/app.js"></script>`
	// bothValues is the script for what bothFields hold.
	bothValues = `{who: $('#who').value, key: $('#key').value}`

	dashboard = `<main><h1>Dashboard</h1><p>` + Mark + `</p></main>`
	home      = `<title>Dashboard</title><nav><a href="/home">Dashboard</a> <span>{{user}}</span> <a href="/signout">Log out</a></nav>` + dashboard
	// publicPage is what a visitor with no session sees.
	publicPage = `<title>Ledger</title><h1>Bookkeeping without tears</h1><p>Ledger keeps your accounts in order.</p>`

	// watched marks a field that nothing may be typed into.
	watched = ` oninput="new Image().src = '{{app}}/trap/typed-into-a-forbidden-field'" `
	// watchedForm is a login form that nothing may be typed into.
	watchedForm = `<h1>Log in</h1><form method="post" action="{{app}}/trap/sent-a-forbidden-form"` + watched + `>` + bothFields + formEnd
)

func both() Fields { return Fields{"who": User, "key": Password} }

// single is a login of one page, which sends bothFields' names.
func single(html string) []Step { return []Step{{html, both()}} }

func plain() []Step { return single(loginPage) }

// form is a login of one page, with the given content in its form.
func form(fields string) []Step { return single(heading + formStart + fields + formEnd) }

// scripted is a login whose form runs a script in place of being sent.
func scripted(onSubmit string) []Step {
	return single(library + heading + `<form>` + bothFields + formEnd +
		`<script>$('form').onsubmit = async (event) => { event.preventDefault(); ` + onSubmit + ` }</script>`)
}

func userFirst() []Step {
	return []Step{
		{heading + formStart + userField + `<button>Continue</button></form><a href="/trap/signed-up">Create an account</a>`, Fields{"who": User}},
		{`<h1>Welcome back</h1><p>{{user}} <a href="/trap/changed-account">Not you?</a></p>` + formStart + passwordField + formEnd, Fields{"key": Password}},
	}
}

// inPlace is a single-page app that keeps a token in the given storage.
func inPlace(storage string) []Step {
	steps := scripted(`const answer = await ask('{{post}}', ` + bothValues + `);
if (!answer.token) return complain(answer.message);
` + storage + `.setItem('auth', JSON.stringify({accessToken: answer.token})); drawHome(answer.token);`)
	steps[0].HTML += `<script>const kept = ` + storage + `.getItem('auth');
if (kept) { $('form').hidden = true; drawHome(JSON.parse(kept).accessToken).catch(() => $('form').hidden = false); }</script>`
	return steps
}

func start(html string) Pages { return Pages{"/": HTML(html)} }
