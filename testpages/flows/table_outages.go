package flows

import (
	"time"

	"keyusher/executor"
)

// outages holds logins that fail with no fault of the password's, and refusals that look like them.
func outages() []Flow {
	rejected, unconfirmed := want(executor.Rejected), want(executor.Unconfirmed)
	fault := func(name, said string, page Page) Flow {
		return Flow{Name: "outage " + name, Steps: plain(), Then: page, Said: said, Want: unconfirmed}
	}
	again := func(status int, said string) Page {
		return Status(status, `<p class="error" role="alert">`+said+`</p>`+loginPage)
	}
	// Its script blames the password for every failure.
	blaming := scripted(asked + `complain('Wrong email address or password.')`)
	data := func(status int, text string) Page { return Status(status, text, "Content-Type", "application/json") }
	scriptedFault := func(name string, outcome executor.Outcome, page Page) Flow {
		return Flow{Name: "outage " + name, Steps: blaming, Wrong: Password, Refuse: page, Want: want(outcome)}
	}
	provider := func(name, answer string, outcomes []executor.Outcome) Flow {
		return Flow{Name: "provider that answers " + name, Steps: plain(), Then: Redirect("{{app}}/back" + answer), Want: outcomes, Evidence: "provider answered",
			Pages: Pages{"/": Redirect(authorizeURL("{{app}}", "")), "/back": Redirect("/welcome"), "/welcome": HTML(publicPage)}}
	}
	withCode := append(plain(), Step{`<h1>Two-step verification</h1>` + formStart + codeField + `<button>Verify</button></form>`, Fields{"otp": Code}})
	together := []Step{{heading + formStart + bothFields + codeField + formEnd, Fields{"who": User, "key": Password, "otp": Code}}}

	return []Flow{
		fault("with an expired session", "expired", again(200, "Your session has expired. Please try again.")),
		fault("with a stale token", "CSRF", Status(403, `<h1>Forbidden</h1><p>The CSRF token is invalid.</p>`)),
		fault("with a timed-out attempt", "timed out", again(400, "Your login attempt timed out.")),
		fault("of the directory", "LDAP", HTML(`<h2>Login failed</h2><p class="error">The LDAP server is not responding.</p>`+loginForm)),
		fault("with a status for a stale page", "", Status(419, loginPage)),
		fault("that blames the password with a server's status", "", again(503, "Invalid username or password.")),
		scriptedFault("that a script blames on the password", executor.Unconfirmed, data(502, `{}`)),
		scriptedFault("that only the reply tells of", executor.Unconfirmed, data(401, `{"message":"The directory is unreachable"}`)),
		scriptedFault("by a rate limit that a script blames on the password", executor.Blocked, data(429, `{}`)),
		fault("with a token that is called as a code is", "token", again(200, "Invalid token.")),
		{Name: "outage at the username", HasWorked: true, Steps: userFirst(), Wrong: User, Want: unconfirmed, Unsent: true,
			Refuse: HTML(`<p class="error">Something went wrong.</p>` + userFirst()[0].HTML)},
		{Name: "outage in silence", HasWorked: true, Steps: plain(), Then: Redirect("/signin/0"), Want: unconfirmed, Evidence: "has worked"},
		{Name: "outage in unknown words", HasWorked: true, Steps: plain(), Then: again(200, "Tá an tseirbhís as feidhm"), Want: unconfirmed, Said: "as feidhm"},
		{Name: "outage with a bare denial", HasWorked: true, Steps: plain(), Then: Status(403, `<h1>Forbidden</h1>`), Want: unconfirmed},
		{Name: "changed password that has worked", HasWorked: true, Steps: plain(), Wrong: Password, Want: rejected, Said: defaultNotice},
		{Name: "changed password that only a status tells of", HasWorked: true, Steps: plain(), Wrong: Password, Want: rejected, Refuse: Status(401, loginPage)},
		{Name: "wrong password that the server throws on", Steps: blaming, Wrong: Password, Refuse: data(500, `{"error":"Invalid password"}`), Want: rejected},
		{Name: "wrong code beside the password", Steps: together, Wrong: Code, Said: "Invalid code.", Want: rejected},
		{Name: "wrong code beside a password that has worked", HasWorked: true, Steps: together, Wrong: Code, Said: "Login failed.", Want: rejected},
		{Name: "code for a clock that is ahead", Steps: withCode, ClockAhead: 10 * time.Minute},
		{Name: "code for a clock that is behind", Steps: together, ClockAhead: -3 * time.Hour},
		provider("access_denied", "?error=access_denied&state=s1", rejected),
		provider("access_denied in the fragment", "#error=access_denied&state=s1", rejected),
		provider("that it is unavailable", "?error=temporarily_unavailable&state=s1", unconfirmed),
	}
}
