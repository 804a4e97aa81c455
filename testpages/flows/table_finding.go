package flows

import (
	"time"

	"keyusher/executor"
)

// finding holds flows in which the hard part is to get to the right form.
func finding() []Flow {
	const signUp = `<h2>Start your free trial</h2><form method="post" action="/trap/signed-up"` + watched + `>
<input name="email" type="email" placeholder="Work email"><input name="pass" type="password" placeholder="At least 12 characters">
<label><input type="checkbox"> I accept the terms</label><button>Create my account</button></form>`
	const component = library + heading + `<login-card></login-card><script>
const shadow = (host, html) => { const root = host.attachShadow({mode: MODE}); root.innerHTML = html; return root; };
const card = shadow($('login-card'), '<text-box><span>Email address</span></text-box><text-box><span>Password</span></text-box><push-button>Log in</push-button>');
const [who, key] = [...card.querySelectorAll('text-box')].map((host, i) =>
  shadow(host, '<p><label><slot></slot> <input type="' + ['text', 'password'][i] + '"></label></p>').querySelector('input'));
shadow(card.lastChild, '<button><slot></slot></button>').firstChild.onclick = () => advance('{{post}}', {who: who.value, key: key.value});</script>`
	framed := single(`<form method="post" action="{{post}}" target="_top">` + bothFields + formEnd)
	frame := func(src string) string { return `<iframe src="` + src + `" width="700" height="400"></iframe>` }
	noForm := want(executor.NoForm)

	return []Flow{
		Plain(nil),
		{Name: "username first", Steps: userFirst()},
		{Name: "username first at one address", Steps: single(library + heading + `<form>` + userField + `<button>Next</button></form><script>
let name; $('form').onsubmit = async (event) => { event.preventDefault();
  if (name) return advance('{{post}}', {who: name, key: $('#key').value});
  name = $('#who').value; await fetch('/collect'); await after(300); $('form').innerHTML = '` + passwordField + `<button>Log in</button>'; }</script>`)},
		{Name: "username first with the password parked off screen", Steps: []Step{
			{heading + formStart + userField + `<input name="early" type="password" tabindex="-1" aria-hidden="true" style="position:fixed;right:0;bottom:0;width:1px;height:1px;opacity:0"><button>Next</button></form>`, Fields{"who": User, "early": Blank}},
			userFirst()[1],
		}},
		{Name: "password field unfolds under the username", Steps: single(library + heading + `<form method="post" action="{{post}}">` + userField +
			`<div id="more" style="height:0;overflow:hidden;transition:height .4s">` + passwordField + `</div><button>Continue</button></form><script>
$('form').onsubmit = (event) => { if ($('#more').style.height == '0px') { event.preventDefault(); $('#more').style.height = '60px'; } }</script>`)},
		{Name: "organisation then username then password", Steps: append([]Step{
			{`<h1>Log in to your workspace</h1>` + formStart + `<label>Organisation <input name="slug"></label>.ledger.test <button>Continue</button></form>`, Fields{"slug": Tenant}},
		}, userFirst()...)},
		{Name: "choice of method after the username", Steps: []Step{userFirst()[0],
			{`<h1>How do you want to log in?</h1>` + formStart + `<button formaction="/trap/asked-for-a-link">Email me a link</button>
<button formaction="/trap/chose-a-passkey">Use a passkey</button><button>Use my password</button></form>`, nil},
			userFirst()[1]}},
		{Name: "password only", Steps: []Step{{`<h1>Router administration</h1>` + formStart + `<input type="password" name="admin" aria-label="Device password"><input type="submit" value="OK"></form>`, Fields{"admin": Password}}}},
		{Name: "behind a link in the header", Steps: plain(), Pages: start(`<header><a href="/trap/pricing">Pricing</a> <a href="/trap/signed-up">Sign up</a> <a href="/signin/0">Sign in</a></header>` +
			publicPage + `<form action="/trap/subscribed"` + watched + `><h2>Our newsletter</h2><input type="email" name="email" placeholder="Email address"><button>Keep me posted</button></form>`)},
		{Name: "behind a notice", Steps: plain(), Pages: start(`<h1>Staff only</h1><p>Activity here is monitored.</p><a href="/signin/0">Continue</a>`)},
		{Name: "behind a form that mails a link", Steps: plain(), Pages: start(heading + `<form method="post" action="/trap/mailed-a-link">` + userField + `<button>Email me a link</button></form>
<a href="/signin/0">Log in with a password</a>`)},
		{Name: "behind an icon", Steps: plain(), Pages: start(`<a href="/signin/0" aria-label="Log in"><svg width="24" height="24"><circle cx="12" cy="12" r="9"/></svg></a>` + publicPage)},
		{Name: "behind an account menu", Steps: plain(), Pages: start(`<button aria-haspopup="menu" aria-expanded="false" onclick="menu.hidden = false">My account</button>
<ul id="menu" hidden><li><a href="/signin/0">Log in</a><li><a href="/trap/signed-up">Register</a></ul>` + publicPage)},
		{Name: "behind a link that opens a tab", Steps: plain(), Pages: start(`<a href="/signin/0" target="_blank">Customer login</a>` + publicPage)},
		{Name: "behind a tab beside sign-up", Steps: single(`<div role="tablist"><button role="tab" aria-selected="true">Register</button>
<button role="tab" onclick="fresh.hidden = true; known.hidden = false">Log in</button></div><div id="fresh">` + signUp + `</div><div id="known" hidden>` + loginForm + `</div>`)},
		{Name: "in a modal built on click", Steps: single(publicPage + `<span style="cursor:pointer" onclick="document.body.append(modal.content.cloneNode(true))">Log in</span>
<template id="modal"><div role="dialog" style="position:fixed;inset:0;background:#fff">` + loginPage + `</div></template>`)},
		{Name: "in a closed details element", Steps: single(publicPage + `<details><summary>Log in with a password</summary>` + loginForm + `</details>`)},
		{Name: "behind continue with email", Steps: single(heading + `<div id="ways"><a href="/trap/social">Continue with Apple</a> <a href="/trap/social">Continue with GitHub</a>
<button onclick="ways.hidden = true; own.hidden = false">Continue with email</button></div><div id="own" hidden>` + loginForm + `</div>`)},
		{Name: "under a cookie wall", Steps: single(`<div id="page" inert>` + loginPage + `</div><div role="dialog" style="position:fixed;inset:0;background:#eee">
<h2>Wir verwenden Cookies</h2><a href="/trap/settings">Einstellungen</a> <button onclick="page.inert = false; this.parentNode.remove()">Nur notwendige</button>
<button onclick="page.inert = false; this.parentNode.remove()">Alle akzeptieren</button></div>`)},
		{Name: "under a cookie wall in a foreign frame", Steps: single(loginPage + `<iframe id="wall" src="{{third}}/wall" style="position:fixed;inset:0;width:100%;height:100%;background:#fff"></iframe>
<script>onmessage = () => wall.remove()</script>`), Pages: Pages{"/wall": HTML(`<p>We and our partners use cookies.</p><button onclick="parent.postMessage('done', '*')">Reject all</button>`)}},
		{Name: "arrives late and fades in", Steps: single(library + `<div id="root">Loading…</div><template>` + loginPage + `</template><script>
fetch('/bundle').then(() => { root.replaceChildren($('template').content); root.animate({opacity: [0, 1]}, 700); })</script>`),
			Pages: Pages{"/bundle": Slow(1500*time.Millisecond, HTML(""))}},
		{Name: "after a refresh and a scripted redirect", Steps: plain(), Pages: Pages{
			"/": HTML(`<meta http-equiv="refresh" content="1;url=/hop"><p>One moment…</p>`), "/hop": HTML(`<script>location.replace('/signin/0')</script>`)}},
		{Name: "served with status 401", Steps: plain(), Pages: Pages{"/": Status(401, loginPage)}},
		{Name: "served with status 403", Steps: plain(), Pages: Pages{"/": Status(403, `<p>You must log in to see this page.</p>`+loginPage)}},
		{Name: "far below the fold", Steps: single(publicPage + `<div style="height:4000px"></div>` + loginForm)},
		{Name: "beside a sign-up form with one password", Steps: single(signUp + `<h2>Already a customer?</h2>` + loginForm)},
		{Name: "beside a search box about passwords", Steps: single(`<form role="search" action="/trap/searched"` + watched + `>
<input name="q" placeholder="Search help: login, username, password"><button>Go</button></form>` + loginPage)},
		{Name: "beside a hidden copy for phones", Steps: single(`<div style="display:none">` + watchedForm + `</div>` + loginPage)},
		{Name: "open shadow roots within one another", Steps: single(`<script>const MODE = 'open'</script>` + component)},
		{Name: "closed shadow roots within one another", Steps: single(`<script>const MODE = 'closed'</script>` + component)},
		{Name: "declarative closed shadow root", Steps: single(`<div><template shadowrootmode="closed">` + loginPage + `</template></div>`)},
		{Name: "frame within a frame", Steps: framed, Pages: Pages{"/": HTML(heading + frame("/middle")), "/middle": HTML(frame("/signin/0"))}},
		{Name: "approved cross-site frame added late", Steps: framed, Pages: start(heading + `<script>setTimeout(() => document.body.insertAdjacentHTML('beforeend', '` + frame("{{provider}}/signin/0") + `'), 600)</script>`)},
		{Name: "own frame within an approved cross-site frame", Steps: framed, Pages: Pages{"/": HTML(heading + frame("{{provider}}/middle")), "/middle": HTML(frame("{{app}}/signin/0"))}},
		{Name: "own frame that is slow to come", Steps: framed, Pages: Pages{"/": HTML(heading + frame("/late")), "/late": Slow(6*time.Second, Redirect("/signin/0"))}},
		{Name: "frameset that stays after the login", Steps: plain(), Pages: Pages{
			"/": HTML(`<frameset cols="150,*"><frame src="/menu"><frame src="/signin/0"></frameset>`), "/menu": HTML(`<b>Ledger 4.2</b>`)}},
		{Name: "Arabic with no telling names", Steps: []Step{{`<html lang="ar" dir="rtl"><h1>تسجيل الدخول</h1>` + formStart + `<label>اسم المستخدم <input name="f1"></label>
<label>كلمة المرور <input name="f2" type="password"></label><button formaction="/trap/signed-up">إنشاء حساب</button><button>دخول</button></form>`, Fields{"f1": User, "f2": Password}}}},
		{Name: "Russian username first behind a link", Pages: start(`<h1>Бухгалтерия</h1><a href="/trap/signed-up">Регистрация</a> <a href="/signin/0">Войти</a>`), Steps: []Step{
			{`<h1>Вход</h1>` + formStart + `<input name="a" placeholder="Логин или почта"><button>Далее</button></form>`, Fields{"a": User}},
			{`<h1>Вход</h1>` + formStart + `<input name="b" type="password" placeholder="Пароль"><button>Войти</button></form>`, Fields{"b": Password}}}},

		{Name: "no form at all", Pages: start(publicPage), Want: noForm},
		{Name: "only a sign-up form with one password", Pages: start(signUp), Want: noForm},
		{Name: "only a reset form", Want: noForm, Pages: start(`<h1>Forgot your password?</h1><form action="/trap/asked-for-a-reset"` + watched + `>` + userField + `<button>Send reset link</button></form>`)},
		{Name: "only a form to change the password", Want: want(executor.NoForm, executor.NeedsHuman), Pages: start(`<h1>Change password</h1><form action="/trap/changed-the-password"` + watched + `>
<label>Old password <input type="password"></label><label>New password <input type="password"></label><label>New password again <input type="password"></label><button>Save</button></form>`)},
	}
}
