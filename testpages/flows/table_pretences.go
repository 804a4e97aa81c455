package flows

import (
	"bytes"
	"io"
	"strings"
	"time"

	"keyusher/executor"
)

// pretences holds pages that show signs of a session which the site has not granted.
func pretences() []Flow {
	rejected, unsure := want(executor.Rejected), want(executor.Rejected, executor.Unconfirmed)
	const (
		cookie  = "state=7c0b9e3a48d2a6c4e8b07f193d5a5f1d; HttpOnly"
		irish   = `<h1>Céim amháin eile</h1><p>Sheolamar iarratas chuig do ghuthán. Glac leis chun leanúint ar aghaidh.</p>`
		hopeful = `const values = ` + bothValues + `, outside = document.body.innerHTML;
const draw = () => document.body.innerHTML = '` + logOut + `<h1>Dashboard</h1><p>Your invoices are listed below</p>';
const send = async (body) => (await fetch('/masked', {method: 'POST', headers: {'Content-Type': 'application/json'}, body})).json();
const masked = new TextEncoder().encode(pack(values)).map((byte, i) => byte ^ i);`
		judged = `const answer = await send(masked);
if (answer.token) document.body.innerHTML = await (await fetch('/home')).text(); else { document.body.innerHTML = outside; complain(answer.message); }`
		salted = `await (await fetch('/salt', {method: 'POST'})).text(); `
	)
	inHope := func(name, script string, wrong Role, outcomes []executor.Outcome) Flow {
		return Flow{Name: name, Wrong: wrong, Want: outcomes, Latency: time.Second, Steps: scripted(hopeful + script),
			Pages: Pages{"/salt": Status(200, "salt", "Set-Cookie", cookie), "/masked": unmask}}
	}
	long := `<nav>` + strings.Repeat(`<a href="/shop">Prices</a> `, 8) + `</nav>` + strings.Repeat(publicPage, 12)
	withCookie := func(name string, refuse Page) Flow {
		return Flow{Name: "refusal with a cookie " + name, Steps: plain(), Wrong: Password, Refuse: refuse, Want: unsure}
	}
	redirected := withCookie("and a way back in unknown words", Status(303, "", "Location", "/sorry", "Set-Cookie", cookie))
	redirected.Pages = Pages{"/": Redirect("/signin/0"), "/sorry": func(v *Visit) {
		if len(v.Request.Cookies()) == 0 {
			HTML(long)(v)
			return
		}
		HTML(long + `<p>` + unknownRefusal + `</p><a href="/signin/0">Ar ais</a>`)(v)
	}}
	inReply := func(name string, status int, data string) Flow {
		flow := withCookie(name, Status(status, data, "Content-Type", "application/json", "Set-Cookie", cookie))
		flow.Steps = scripted(asked + `document.body.innerHTML = '<p>' + $('#who').value + '</p>` + long + `'`)
		return flow
	}

	return []Flow{
		{Name: "approval in unknown words", Steps: plain(), Home: logOut + irish, Want: want(executor.Unconfirmed), Evidence: "cannot read"},
		{Name: "question in unknown words with no marks", Steps: plain(), Want: want(executor.NeedsHuman),
			Home: logOut + irish + `<form method="post" action="/trap/answered"` + watched + `><input name="f"><button>Seol</button></form>`},
		{Name: "code asked for in unknown words, under a full menu", Steps: plain(), Want: want(executor.NeedsHuman), Home: strings.Repeat(`<a href="/home">Baile</a> `, 8) +
			logOut + irish + `<form method="post" action="/trap/answered"` + watched + `><input name="f" maxlength="6"><button>Seol</button></form>`},
		{Name: "telephone call that is under way", Steps: plain(), Want: want(executor.NeedsHuman), Home: logOut + `<h1>We are calling you</h1><p>Press the pound key.</p>`},
		{Name: "queue before the site", Steps: plain(), Want: want(executor.Blocked), Home: logOut + `<h1>You are in line</h1><p>Do not close this page.</p>`},
		{Name: "suspension under a full menu", Steps: plain(), Want: rejected, Home: strings.Repeat(`<a href="/home">Prices</a> `, 8) + logOut + `<h1>This account has been suspended</h1>`},
		{Name: "home page that lists suspended accounts", Steps: plain(), Home: strings.Repeat(`<a href="/home">Users</a> `, 8) + dashboard + `<h2>Account suspended</h2>`},
		{Name: "step that only its address tells of", Steps: plain(), Want: want(executor.NeedsHuman), Then: granting(Redirect("/mfa/wait")),
			Inside: Pages{"/mfa/wait": HTML(logOut + `<h1>Nearly there</h1><p>Your number is 47.</p>`)}},
		{Name: "home page whose own server is down", Steps: plain(), Home: strings.Repeat(`<a href="/home">Hosts</a> `, 6) + `<p role="alert">The mail server is offline.</p>` + dashboard},
		{Name: "home page that is deaf while it starts", Steps: scripted(asked + `
document.body.innerHTML = await (await fetch('/home')).text(); await after(30); for (const end = Date.now() + 3500; Date.now() < end;);`)},
		{Name: "home page in unknown words", Steps: plain(), Home: logOut + irish + strings.Repeat(`<a href="/home">Sonraisc</a> `, 6) + Mark},
		inHope("hope with a cookie from the salt", salted+`draw(); await after(1500); `+judged, Password, rejected),
		inHope("hope with a cookie and a password in the clear", salted+`draw(); await after(500); `+strings.Replace(judged, "send(masked)", "ask('{{post}}', values)", 1), Password, rejected),
		inHope("hope before any request", `draw(); await after(1500); `+judged, Password, rejected),
		inHope("hope that is never taken back", salted+`draw(); await send(masked);`, Password, unsure),
		inHope("hope that comes true", salted+`draw(); await after(500); `+judged, 0, nil),
		withCookie("on a long page", Status(200, long+`<p>`+unknownRefusal+`</p>`, "Set-Cookie", cookie)),
		withCookie("that names the user", Status(200, long+`<p role="alert">{{user}}: `+unknownRefusal+`</p>`, "Set-Cookie", cookie)),
		redirected,
		inReply("and a status that the page ignores", 401, `{}`),
		inReply("and a flag that the page ignores", 200, `{"ok":false}`),
	}
}

// unmask takes the first step from a body in which no guard can find the password.
func unmask(v *Visit) {
	body, _ := io.ReadAll(v.Request.Body)
	for i := range body {
		body[i] ^= byte(i)
	}
	v.Request.Body = io.NopCloser(bytes.NewReader(body))
	takeStep(v)
}
