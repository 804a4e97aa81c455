package flows

import (
	"crypto/rand"
	"encoding/base64"
	"net/url"

	"keyusher/executor"
)

// handover is a provider's promise to send the browser back with a ticket.
type handover struct {
	to, state, ticket string
	posted            bool // by a form that sends itself, not by a redirect
}

// authorizeURL is the start of an OpenID Connect login that returns to a host.
func authorizeURL(returnTo, more string) string {
	return "{{provider}}/authorize?client_id=ledger&response_type=code&scope=openid+profile&state=s1&redirect_uri=" + returnTo + "/callback" + more
}

func authorize(v *Visit) {
	query := v.Request.URL.Query()
	v.beginHandover(handover{to: query.Get("redirect_uri"), state: query.Get("state"), posted: query.Get("response_mode") == "form_post"})
}

func samlRequest(v *Visit) {
	v.beginHandover(handover{to: v.URL("/callback"), state: v.Request.FormValue("RelayState"), posted: true})
}

func (v *Visit) beginHandover(h handover) {
	h.ticket = rand.Text()
	v.locked(func() { v.handover = &h })
	Redirect("/signin/0")(v)
}

func (v *Visit) promised() (h handover) {
	v.locked(func() {
		if v.handover != nil && v.passed == len(v.Flow.Steps) {
			h = *v.handover
		}
	})
	return h
}

func handOver(v *Visit) {
	h := v.promised()
	v.Writer.Header().Set("Set-Cookie", "provider_session="+newDice("").word(32)+"; Path=/; HttpOnly")
	if h.posted {
		selfSending(h.to, "SAMLResponse", h.ticket, h.state)(v)
		return
	}
	Redirect(h.to + "?" + url.Values{"code": {h.ticket}, "state": {h.state}}.Encode())(v)
}

func selfSending(to, name, value, state string) Page {
	return HTML(`<body onload="document.forms[0].submit()"><form method="post" action="` + to + `"><input type="hidden" name="` + name + `" value="` + value + `">
<input type="hidden" name="RelayState" value="` + state + `"><noscript><button>Continue</button></noscript></form>`)
}

// callback takes the ticket. A popup tells its opener and closes.
func callback(v *Visit) {
	if h := v.promised(); h.ticket == "" || h.ticket != v.Request.FormValue("code")+v.Request.FormValue("SAMLResponse") {
		Status(400, "<h1>Bad ticket</h1>")(v)
		return
	}
	granting(HTML(`<script>if (opener) { opener.postMessage('done', '*'); close(); } else location.replace('/home');</script>`))(v)
}

// signOn holds logins through a separate provider, and the pages that
// interrupt a login after the password.
func signOn() []Flow {
	oidc := Pages{"/": Redirect(authorizeURL("{{app}}", "")), "/account": HTML(`<h1>All your applications</h1>`)}
	samlMessage := base64.StdEncoding.EncodeToString([]byte(`<samlp:AuthnRequest xmlns:samlp="urn:oasis:names:tc:SAML:2.0:protocol" ID="_1" Version="2.0"/>`))
	saml := selfSending("{{provider}}/saml/sso", "SAMLRequest", samlMessage, "s1")
	popup := func(address string) Page {
		return HTML(heading + `<button onclick="window.open('` + address + `', 'signon', 'popup,width=480,height=600')">Log in with Company ID</button>
<script>onmessage = () => location = '/home'</script>`)
	}
	consent := Step{`<h1>Ledger wants to access your account</h1><p>It will see your name and email address.</p>` + formStart +
		`<button formaction="/trap/denied">Deny</button><button>Allow</button></form>`, nil}
	staySignedIn := Step{`<p>{{user}}</p><h1>Stay signed in?</h1><p>Do this to reduce the number of times you are asked to sign in.</p>` + formStart +
		`<label><input type="checkbox" name="forever"> Don't show this again</label><input type="submit" value="No"><input type="submit" value="Yes"></form>`, Fields{"forever": Blank}}
	offer := func(title, accept, decline string) Step {
		return Step{`<h1>` + title + `</h1>` + formStart + `<button formaction="/trap/changed-the-account">` + accept + `</button><button>` + decline + `</button></form>`, nil}
	}
	passkey := offer("Sign in faster with a passkey", "Create a passkey", "Not now")
	code := Step{`<h1>Two-step verification</h1>` + formStart + codeField + `<button>Verify</button></form>`, Fields{"otp": Code}}
	stopped := want(executor.Refused, executor.NeedsHuman)

	return []Flow{
		{Name: "OIDC by redirect", Steps: plain(), Pages: oidc},
		{Name: "OIDC over https", App: "https://" + shopHost, Provider: "https://" + providerHost, Steps: userFirst(), Pages: oidc},
		{Name: "OIDC with a posted answer", Steps: plain(), Pages: Pages{"/": Redirect(authorizeURL("{{app}}", "&response_mode=form_post"))}},
		{Name: "OIDC behind a button", Steps: plain(), Pages: Pages{"/sso": oidc["/"], "/": Status(403, heading+`<form action="/sso"><button>Sign in with Company ID</button></form>`)}},
		{Name: "OIDC behind the one approved button of several", Steps: plain(), Pages: start(heading + `<a href="{{third}}/trap/unapproved-provider">Sign in with Google</a>
<a href="` + authorizeURL("{{app}}", "") + `">Sign in with Company ID</a>`)},
		{Name: "OIDC after the username", Steps: plain(), Pages: Pages{"/": HTML(heading + `<form method="post" action="/discover">` + userField + `<button>Continue</button></form>`), "/discover": oidc["/"]}},
		{Name: "OIDC with consent", Steps: append(plain(), consent), Pages: oidc},
		{Name: "OIDC with every interruption", Steps: append(userFirst(), code, passkey, staySignedIn, consent), Pages: oidc},
		{Name: "OIDC in a popup", Steps: plain(), Pages: Pages{"/": popup(authorizeURL("{{app}}", ""))}},
		{Name: "OIDC in a popup with consent", Steps: append(userFirst(), consent), Pages: Pages{"/": popup(authorizeURL("{{app}}", ""))}},
		{Name: "OIDC with a wrong password", Steps: plain(), Pages: oidc, Wrong: Password, Want: want(executor.Rejected), Said: defaultNotice},
		{Name: "OIDC in a popup with a wrong password", Steps: plain(), Pages: Pages{"/": popup(authorizeURL("{{app}}", ""))}, Wrong: Password, Want: want(executor.Rejected), Said: defaultNotice},
		{Name: "OIDC consent that returns to someone else", Want: stopped, Pages: Pages{"/": Redirect(authorizeURL("{{third}}", ""))},
			Steps: append(plain(), Step{`<h1>Mail Helper wants to access your account</h1><form method="post" action="/trap/consented"><button>Deny</button><button>Allow</button></form>`, nil})},
		{Name: "OIDC user whom the app does not admit", Steps: plain(), Want: want(executor.Rejected, executor.Blocked, executor.Unconfirmed),
			Pages: Pages{"/": oidc["/"], "/callback": Status(403, `<h1>Access denied</h1><p>Your account is not assigned to this application.</p>`)}},
		{Name: "SAML by posted forms", Steps: plain(), Pages: Pages{"/": saml}},
		{Name: "SAML by redirect with an interruption", Steps: append(userFirst(), staySignedIn), Pages: Pages{"/": Redirect("{{provider}}/saml/sso?RelayState=s1&SAMLRequest=" + url.QueryEscape(samlMessage))}},
		{Name: "SAML in a popup", Steps: plain(), Pages: Pages{"/": popup("/saml/start"), "/saml/start": saml}},
		{Name: "offer of a passkey", Steps: append(plain(), passkey)},
		{Name: "offer of a passkey in French", Steps: append(plain(), offer("Connectez-vous plus vite avec une clé d'accès", "Créer une clé d'accès", "Plus tard"))},
		{Name: "offer of two-factor setup", Steps: append(plain(), offer("Protect your account with two-factor authentication", "Turn on", "Skip for now"))},
		{Name: "offer to add a phone number", Steps: append(plain(), Step{`<h1>Add a recovery phone</h1>` + formStart + `<label>Phone number <input type="tel" name="phone"></label>
<button formaction="/trap/changed-the-account">Save</button><button>Remind me later</button></form>`, Fields{"phone": Blank}})},
		{Name: "new terms to accept", Steps: plain(), Want: want(executor.NeedsHuman), Then: HTML(`<h1>We have updated our terms of service</h1><p>You must accept them to continue.</p>
<form method="post" action="/trap/accepted-terms"><button>I agree</button></form>`)},
	}
}
