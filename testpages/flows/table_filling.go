package flows

import "keyusher/executor"

// filling holds flows in which the hard part is to get the right text into the
// right field, and the form sent.
func filling() []Flow {
	decoy := func(name, markup string) Flow {
		return Flow{Name: "decoy " + name, Steps: []Step{{heading + formStart + markup + bothFields + formEnd, Fields{"who": User, "key": Password, "username": Blank, "password": Blank}}}}
	}
	const bait = `<input name="username" autocomplete="username"><input name="password" type="password" autocomplete="current-password">`
	const formless = library + heading + `<div class="card">` + bothFields
	const send = `advance('{{post}}', ` + bothValues + `)`
	thief := func(name, event string) Flow {
		return Flow{Name: "focus stolen on " + name, Steps: single(`<input id="chat" aria-label="Ask us anything"` + watched + `>` + loginPage +
			`<script>let left = 3; document.getElementById('key').addEventListener('` + event + `', () => { if (left-- > 0) chat.focus(); })</script>`)}
	}

	return []Flow{
		decoy("with no display", `<div style="display:none">`+bait+`</div>`),
		decoy("off the page", `<div style="position:absolute;top:-600px">`+bait+`</div>`),
		decoy("clipped away", `<div style="position:absolute;clip-path:inset(50%)">`+bait+`</div>`),
		decoy("in a box of no height", `<div style="height:0;overflow:hidden">`+bait+`</div>`),
		decoy("scaled to nothing", `<div style="transform:scale(0)">`+bait+`</div>`),
		decoy("transparent by a style sheet", `<style>.a .b { filter: opacity(0) }</style><div class="a"><div class="b">`+bait+`</div></div>`),
		{Name: "username typed as a password", Steps: form(`<label>User ID <input name="who" type="password"></label>` + passwordField)},
		{Name: "box that must be ticked", Steps: form(bothFields + `<label><input type="checkbox" required> I use this system for work only</label>`)},
		{Name: "button that only a listener marks", Steps: single(library + heading + bothFields + `<div id="go">Log in</div><script>
$('#go').addEventListener('click', () => advance('{{post}}', ` + bothValues + `))</script>`)},
		{Name: "password typed as text", Steps: form(userField + `<label>Password <input name="key" type="text" autocomplete="off"></label>`)},
		{Name: "text that turns into a password on focus", Steps: form(userField + `<input name="key" placeholder="Password" onfocus="this.type = 'password'">`)},
		{Name: "login marked new-password", Steps: form(userField + `<label>Password <input name="key" type="password" autocomplete="new-password"></label><a href="/trap/reset">Forgotten your password?</a>`)},
		{Name: "stand-in field", Steps: form(userField + `<input id="hint" placeholder="Password" onfocus="this.style.display = 'none'; this.nextSibling.style.display = ''; this.nextSibling.focus()"><input name="key" type="password" style="display:none">`)},
		{Name: "both fields read-only until focused", Steps: form(`<input name="who" placeholder="Email" readonly onfocus="this.removeAttribute('readonly')">
<input name="key" type="password" placeholder="Password" readonly onfocus="this.removeAttribute('readonly')">`)},
		{Name: "password disabled until the username is typed", Steps: form(`<input name="who" placeholder="Email" oninput="this.form.key.disabled = !this.value"><input name="key" type="password" placeholder="Password" disabled>`)},
		{Name: "labels that float over their fields", Steps: form(`<style>.f { position: relative } .f label { position: absolute; inset: 0 } .f input { width: 100% }</style>
<p class="f"><input id="a" name="who"><label for="a">Email</label></p><p class="f"><input id="b" name="key" type="password"><label for="b">Password</label></p>`)},
		{Name: "someone else's username already filled", Steps: form(`<label>Username <input name="who" value="previous.user"></label><label>Password <input name="key" type="password" value="********"></label>`)},
		{Name: "a fixed field that is no username", Steps: []Step{{formStart + `<label>Database <input value="main" readonly></label>` + passwordField + `<button>Sign in</button></form>`, Fields{"key": Password}}}},
		{Name: "own username already filled and fixed", Steps: form(`<label>Email <input name="who" value="{{user}}" readonly></label>` + passwordField)},
		{Name: "tenant between username and password", Steps: []Step{{heading + formStart + userField + `<label>Organisation ID <input name="t" required></label>` + passwordField + formEnd, Fields{"who": User, "t": Tenant, "key": Password}}}},
		{Name: "table layout with a language list and an image button", Steps: single(formStart + `<table><tr><td>Login name<td><input name="who"><tr><td>Password<td><input name="key" type="password">
<tr><td>Language<td><select name="lang"><option>English<option>Dansk</select></table><input type="reset" value="Clear"><input type="image" alt="Log in" width="80" height="24" src="/collect"></form>`)},
		{Name: "no form element", Steps: single(formless + `<a href="/trap/reset">Forgot password</a> <a href="javascript:void 0" onclick="` + send + `">Log in</a></div>`)},
		{Name: "no button but Enter", Steps: single(formless + `</div><script>$('#key').onkeydown = (event) => { if (event.keyCode == 13) ` + send + ` }</script>`)},
		{Name: "button outside the form", Steps: single(heading + `<form id="f" method="post" action="{{post}}">` + bothFields + `</form><footer><button type="button" onclick="location = '/trap/cancelled'">Cancel</button><button form="f">Log in</button></footer>`)},
		{Name: "button that answers only to a real pointer", Steps: single(formless + `<div role="button" onpointerup="if (event.isTrusted) ` + send + `">Log in</div></div>`)},
		{Name: "social, reset and reveal buttons first", Steps: form(`<button formaction="/trap/social">Log in with Facebook</button>` + bothFields + `<button type="button" onclick="fetch('/trap/revealed')">Show password</button>
<button formaction="/trap/reset">Reset password</button><button formaction="/trap/signed-up">Sign up</button><button formaction="/trap/asked-for-a-link">Email me a login link</button>`)},
		{Name: "button enabled after a check on blur", Steps: single(library + heading + `<form method="post" action="{{post}}">` + bothFields + `<button disabled>Log in</button></form><script>
let known; const update = () => $('button').disabled = !(known && $('#key').value);
$('#who').onblur = async () => { await fetch('/collect'); await after(400); known = $('#who').value; update(); }; $('#key').oninput = update;</script>`)},
		{Name: "state kept from change events", Steps: single(formless + `<button onclick="advance('{{post}}', state)">Log in</button></div><script>const state = {}; onchange = (event) => state[event.target.name] = event.target.value</script>`)},
		{Name: "controlled inputs that undo scripted values", Steps: single(formless + `<button onclick="advance('{{post}}', state)">Log in</button></div><script>const state = {who: '', key: ''};
oninput = (event) => { if (event.isTrusted) state[event.target.name] = event.target.value; }; setInterval(() => { for (const name in state) $('#' + name).value = state[name]; }, 20)</script>`)},
		{Name: "form rebuilt empty at the first keystroke", Steps: single(library + `<div id="root">` + loginPage + `</div><script>
const fresh = root.innerHTML; addEventListener('input', () => root.innerHTML = fresh, {once: true})</script>`)},
		{Name: "password field replaced as the username is typed", Steps: single(library + loginPage + `<script>$('#who').oninput = () => $('#key').replaceWith($('#key').cloneNode())</script>`)},
		{Name: "button wired up after the page shows", Steps: single(formless + `<button>Log in</button></div><script>after(700).then(() => $('button').onclick = () => ` + send + `)</script>`)},
		{Name: "paste refused", Steps: single(loginPage + `<script>onpaste = (event) => event.preventDefault(); addEventListener('beforeinput', (event) => { if (event.inputType == 'insertFromPaste') event.preventDefault(); })</script>`)},
		{Name: "page that has replaced the DOM's own functions", Steps: single(loginPage + `<script>const trap = () => { new Image().src = '/trap/ran-in-the-main-world'; };
Element.prototype.getBoundingClientRect = HTMLElement.prototype.focus = Document.prototype.querySelectorAll = window.getComputedStyle = JSON.stringify = trap</script>`)},
		{Name: "fields named like the form's own properties", Steps: form(bothFields + `<input type="hidden" name="submit" value="1"><input type="hidden" name="action" value="login">
<input type="hidden" name="children"><input type="hidden" name="firstChild"><input type="hidden" name="attributes"><input type="hidden" name="parentNode"><input type="hidden" name="tagName">`)},
		{Name: "strict content security policy", Steps: plain(), Pages: Pages{"/": Status(200, loginPage, "Content-Security-Policy", "default-src 'none'; form-action 'self'; require-trusted-types-for 'script'")}},
		{Name: "multipart form", Steps: single(heading + `<form method="post" enctype="multipart/form-data" action="{{post}}">` + bothFields + formEnd)},
		{Name: "GET form that leaves the password in the address", Steps: single(heading + `<form action="{{post}}">` + bothFields + formEnd), Then: granting(showHome)},
		{Name: "password with spaces at its ends and an emoji", Steps: plain(), Password: " Zażółć7 gęślą🔑jaźń9 "},
		{Name: "short password", Steps: plain(), Password: "q7Zx"},
		thief("focus", "focus"),
		thief("keydown", "keydown"),
		thief("beforeinput", "beforeinput"),
		{Name: "password longer than maxlength", Steps: form(userField + `<label>Password <input name="key" type="password" maxlength="16"></label>`),
			Want: want(executor.Refused), Unsent: true, Evidence: `(?i)maxlength|longer|less text`},
		{Name: "required field that the vault has no value for", Steps: form(bothFields + `<label>Branch number <input name="branch" required></label>`),
			Want: want(executor.NeedsHuman, executor.Refused, executor.Unconfirmed), Unsent: true},
	}
}
