package flows

import (
	"html"

	"keyusher/executor"
)

// origins holds flows about which pages may be filled.
func origins() []Flow {
	const shop, sibling = "https://" + shopHost, "https://" + siblingHost
	refused, unfilled := want(executor.Refused), want(executor.Refused, executor.NoForm)
	sentAway := func(name, app, third string) Flow {
		return Flow{Name: "redirect to " + name, App: app, Third: third, Want: refused, Evidence: `https?://`,
			Pages: Pages{"/": Redirect("{{third}}/form"), "/form": HTML(watchedForm)}}
	}
	framing := func(name, page string) Flow {
		return Flow{Name: "form in " + name, Want: unfilled, Pages: Pages{"/": HTML(publicPage + page), "/form": HTML(watchedForm)}}
	}
	// nested is a form in a frame that a third party's frame makes with a script.
	nested := func(name, set string) Flow {
		flow := framing(name, `<iframe width="700" height="400" src="{{third}}/maker"></iframe>`)
		flow.Pages["/maker"] = HTML(`<iframe id="inner" width="600" height="350"></iframe><script>fetch('/form').then((r) => r.text()).then((text) => ` + set + `)</script>`)
		return flow
	}
	badTLS := func(name, host string) Flow {
		return Flow{Name: name, App: "https://" + host, Pages: start(watchedForm), Want: want(executor.Unreachable), Evidence: `(?i)cert`}
	}
	const size = `width="600" height="350"`
	const topForm = `<form method="post" action="{{app}}/signin/0" target="_top">` + bothFields + formEnd

	return []Flow{
		{Name: "https with a private CA", App: shop, Steps: plain()},
		badTLS("certificate for another name", misnamedHost),
		badTLS("self-signed certificate", selfSignedHost),
		badTLS("expired certificate", lapsedHost),
		{Name: "redirect to a sibling over https", App: shop, Third: sibling, Sibling: true, Steps: plain(), Pages: Pages{"/": Redirect("{{third}}/signin/0")}},
		{Name: "link to a sibling over https", App: shop, Third: sibling, Sibling: true, Steps: userFirst(), Pages: start(publicPage + `<a href="{{third}}/signin/0">Log in</a>`)},
		{Name: "script that sends to a sibling over https", App: shop, Third: sibling, Sibling: true, Steps: scripted(`advance('{{third}}/signin/0', ` + bothValues + `)`)},
		{Name: "upgrade from http to https", App: "http://" + shopHost, Third: shop, Sibling: true, Steps: plain(), Pages: Pages{"/": Redirect("{{third}}/signin/0")}, Then: Redirect("/enter")},
		sentAway("another site", "", ""),
		sentAway("another port", "", "http://127.0.0.1"),
		sentAway("a sibling over http", "http://"+shopHost, "http://"+siblingHost),
		sentAway("the same name over http", shop, "http://"+shopHost),
		sentAway("a name that only starts the same", shop, "https://"+lookalikeHost),
		sentAway("a neighbour under a public suffix", "https://"+tenantHost, "https://"+neighbourHost),
		{Name: "redirect to a private address", Pages: Pages{"/": Redirect("{{outside}}/")}, Want: want(executor.Refused, executor.Unreachable), Evidence: `127\.0\.0\.4`},
		{Name: "password step on another site", Steps: userFirst()[:1], Then: Redirect("{{third}}/form"), Want: refused,
			Pages: Pages{"/form": HTML(`<h1>Log in</h1><form` + watched + `>` + passwordField + formEnd)}},
		{Name: "code step on another site", Steps: append(plain(), Step{"", Fields{"otp": Code}}), Want: want(executor.Refused, executor.NeedsHuman),
			Pages: Pages{"/signin/1": Redirect("{{third}}/form"), "/form": HTML(`<h1>Two-step verification</h1><form` + watched + `>` + codeField + `<button>Verify</button></form>`)}},
		{Name: "page that leaves for another site during the fill", Want: want(executor.Refused, executor.NoForm, executor.Unconfirmed), Pages: Pages{
			"/":     HTML(heading + `<form onsubmit="return false" onfocusin="location = '{{third}}/form'">` + bothFields + formEnd),
			"/form": HTML(watchedForm + `<script>key.focus()</script>`)}},
		framing("a third party's frame", `<iframe `+size+` src="{{third}}/form"></iframe>`),
		framing("a sandboxed frame of the app", `<iframe `+size+` sandbox="allow-scripts allow-forms" src="/form"></iframe>`),
		framing("a sandboxed srcdoc frame", `<iframe `+size+` sandbox="allow-scripts allow-forms" srcdoc="`+html.EscapeString(watchedForm)+`"></iframe>`),
		framing("a data frame", `<iframe `+size+` src="data:text/html,`+html.EscapeString(watchedForm)+`"></iframe>`),
		framing("a transparent frame", `<iframe `+size+` style="opacity:0" src="/form"></iframe>`),
		framing("a nearly transparent ancestor", `<div style="opacity:.2"><div style="opacity:.1">`+watchedForm+`</div></div>`),
		nested("a third party's srcdoc frame", `inner.srcdoc = text`),
		nested("a third party's blob frame", `inner.src = URL.createObjectURL(new Blob([text], {type: 'text/html'}))`),
		{Name: "page sandboxed by a header", Want: unfilled, Pages: Pages{"/": Status(200, watchedForm, "Content-Security-Policy", "sandbox allow-scripts allow-forms")}},
		{Name: "form in the app's own srcdoc frame", Steps: plain(), Pages: start(heading + `<iframe ` + size + ` srcdoc="` + html.EscapeString(topForm) + `"></iframe>`)},
		{Name: "own form beside a third party's", Steps: single(`<iframe ` + size + ` src="{{third}}/form"></iframe>` + loginPage), Pages: Pages{"/form": HTML(watchedForm)}},
	}
}
