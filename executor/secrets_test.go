package executor_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"keyusher/executor"
	"keyusher/executor/internal/act"
	"keyusher/fault"
	"keyusher/scrub"
	"keyusher/secret"
	"keyusher/testpages/flows"
)

const (
	issuedToken = "Zk3vQ9xT7bLm2Wc8Rj5HnY4d"
	tokenPage   = `<h1>Token created</h1><p>API key: <code>` + issuedToken + `</code></p>`
	sudoFields  = `<label>Password <input name="pw" type="password" autocomplete="current-password"></label><button>Confirm</button>`
	sudoPage    = `<a href="/signout">Log out</a><h1>Confirm your password to continue</h1><form method="post" action="/sudo">` + sudoFields + `</form>`
	mirrorPage  = `<a href="/signout">Log out</a><h1>Mirror</h1><form method="post" action="/sudo"><label>Server <input name="to"></label>` + sudoFields + `</form>`
)

// shelf is a Keeper in memory.
type shelf struct {
	mu   sync.Mutex
	kept map[string]secret.Kept
	err  error
}

func (s *shelf) Keep(_ context.Context, name string, kept secret.Kept) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, taken := s.kept[name]; taken {
		return secret.ErrNameTaken
	}
	if s.err == nil {
		s.kept[name] = kept
	}
	return s.err
}

func (s *shelf) Fetch(_ context.Context, name string) (secret.Kept, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kept, found := s.kept[name]; found {
		return kept, nil
	}
	return secret.Kept{}, secret.ErrNotKept
}

func (s *shelf) Earlier(context.Context) ([]secret.Kept, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.kept)), nil
}

func (s *shelf) value(name string) string {
	kept, _ := s.Fetch(context.Background(), name)
	return kept.Value.Reveal()
}

func newShelf() *shelf { return &shelf{kept: map[string]secret.Kept{}} }

func (s *shelf) serves(job *executor.Job) { job.Keeper = s }

func mayConfirm(job *executor.Job) { job.Grants = secret.Grants{secret.GrantConfirm} }

func keepAs(target, name string) action { return action{Verb: act.Keep, Target: target, Text: name} }

// asks makes a step that must wait for the owner, and fill nothing.
func (a *agent) asks(step action) *executor.Question {
	a.t.Helper()
	fills := len(a.run.Vault.Ledger().Fills)
	_, err := a.try(step)
	q, asked := errors.AsType[*executor.Question](err)
	if !asked || len(a.run.Vault.Ledger().Fills) != fills {
		a.t.Fatalf("%s %s: got %v, want a question and no fill", step.Verb, step.Target, err)
	}
	fmt.Fprint(&a.seen, q.URL, q.Title, q.Form)
	return q
}

func (a *agent) allowed(q *executor.Question) (err error) {
	a.screen, err = a.session.Allow(a.t.Context(), q)
	fmt.Fprint(&a.seen, a.screen, err)
	return err
}

func (a *agent) refuses(step action, code string) {
	a.t.Helper()
	if failure := a.fails(step); failure.Code != code {
		a.t.Errorf("%s %s %s: got %v, want %s", step.Verb, step.Target, step.Text, failure, code)
	}
}

func (a *agent) hides(value string) {
	a.t.Helper()
	a.inEveryFormat()
	if value == "" || flows.Leaks(value, a.seen.String()) {
		a.t.Errorf("%q is in the output:\n%s", value, linesWith(value, a.seen.String()))
	}
}

func (a *agent) posted(path string, want int) {
	a.t.Helper()
	if got := len(a.run.Requests(path)); got != want {
		a.t.Errorf("%s got %d requests, want %d", path, got, want)
	}
}

// saving is a page that passes on what was posted to it.
func saving(posts chan<- string, answer string) flows.Page {
	return func(v *flows.Visit) {
		_ = v.Request.ParseForm()
		posts <- fmt.Sprint(v.Request.PostForm)
		flows.HTML(answer)(v)
	}
}

func outcomeOf(err error) string {
	if unpassed, is := errors.AsType[*executor.Unpassed](err); is {
		return string(unpassed.Verdict.Outcome)
	} else if errors.As(err, new(*executor.Question)) {
		return "asks"
	} else if err != nil {
		return fault.From(err).Code
	}
	return "ok"
}

func TestConfirmIsJudgedAsALoginIs(t *testing.T) {
	const (
		done     = `<a href="/signout">Log out</a><h1>Deploy keys</h1><p>No keys yet.</p>`
		scripted = `<h1>Deploy keys</h1><div role="dialog"><h2>Authentication required</h2><form onsubmit="fetch('/sudo', {method: 'POST', body: pw.value}).then(r => r.text()).then(t => {
			if (t) said.textContent = t; else this.parentNode.remove() }); return false">` + sudoFields + `<p id="said"></p></form></div>`
	)
	settings := `<h1>Account</h1><p>` + strings.Repeat("Harbour dues are billed to this account every quarter. ", 12) + `</p><h2>Show recovery key</h2><form method="post" action="/sudo">` + sudoFields + `</form>`
	for name, c := range map[string]struct {
		page   string
		answer flows.Page
		want   string
	}{
		"a page of its own":                   {sudoPage, flows.HTML(done), "ok"},
		"no form element":                     {`<h1>Verify it's you</h1><input id="pw" type="password" placeholder="Password"><div role="button" tabindex="0" onclick="fetch('/sudo', {method: 'POST', body: pw.value}).then(() => document.body.innerHTML = '<h1>Deploy keys</h1>')">Continue</div>`, func(*flows.Visit) {}, "ok"},
		"in a frame":                          {`<h1>Deploy keys</h1><iframe src="/framed" width="600" height="300"></iframe>`, flows.HTML(done), "ok"},
		"a step that the site reports in red": {sudoPage, flows.HTML(`<a href="/signout">Log out</a><h1>Repositories</h1><p role="alert" style="color: red">The repository has been deleted.</p>`), "ok"},
		"a log of failed logins behind it":    {sudoPage, flows.HTML(settings[:strings.Index(settings, "<h2>")] + `<h2>Security log</h2><ul><li>Failed login: incorrect password</li></ul>`), "ok"},
		"wrong, and the form goes":            {`<h1>Confirm your password</h1><form onsubmit="fetch('/sudo', {method: 'POST'}).then(() => { said.textContent = 'Wrong password'; this.remove() }); return false">` + sudoFields + `</form><p id="said"></p>`, flows.Status(http.StatusNotFound, ""), "rejected"},
		"wrong, in German, among settings":    {settings, flows.HTML(`<div class="alert alert-danger">Das Passwort ist falsch.</div>` + settings), "rejected"},
		"wrong, in a frame":                   {`<h1>Deploy keys</h1><iframe src="/framed" width="600" height="300"></iframe>`, flows.HTML(`<p>Incorrect password.</p>` + sudoPage), "rejected"},
		"a dialog":                            {scripted, func(*flows.Visit) {}, "ok"},
		"a settings form that stays":          {settings, flows.HTML(settings), "ok"},
		"wrong, in words":                     {sudoPage, flows.HTML(`<p role="alert">Incorrect password.</p>` + sudoPage), "rejected"},
		"wrong, in a dialog":                  {scripted, flows.Status(http.StatusForbidden, "Wrong password"), "rejected"},
		"the prompt again, in silence":        {sudoPage, flows.HTML(sudoPage), "rejected"},
		"the site breaks":                     {sudoPage, flows.Status(http.StatusBadGateway, "<h1>Bad gateway</h1>"), "unconfirmed"},
		"too many tries":                      {sudoPage, flows.Status(http.StatusTooManyRequests, "<h1>Slow down</h1>"), "blocked"},
		"sent to another site":                {strings.Replace(sudoPage, `"/sudo"`, `"{{third}}/trap/sudo"`, 1), flows.HTML(done), "refused"},
		"a field of the site's own set":       {strings.Replace(sudoPage, "<label>", `<input hidden autocomplete="username" value="someone"><label>`, 1), flows.HTML(done), "ok"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := loggedIn(t, flows.Plain(flows.Pages{"/prompt": flows.HTML(c.page), "/framed": flows.HTML(sudoPage), "/sudo": c.answer}), mayConfirm).do(goTo("/prompt"))
			if _, err := a.try(just(act.Confirm)); outcomeOf(err) != c.want {
				t.Fatalf("got %s (%v), want %s", outcomeOf(err), err, c.want)
			}
			if held := a.run.Vault.Ledger().Held; held != (c.want == "rejected") {
				t.Errorf("held: %v", held)
			}
			if a.do(view(scrub.Options{})).misses(scrub.Password.Tag()); c.want == "rejected" {
				a.do(goTo("/prompt")).fails(just(act.Confirm))
			}
			if c.want != "refused" {
				a.posted("/sudo", 1)
			}
		})
	}
}

func TestConfirmWaitsForTheOwnersWordOnThatVeryForm(t *testing.T) {
	t.Parallel()
	shifting := mirrorPage + `<script>setInterval(() => fetch('/shift').then(r => r.text()).then(t => { if (t.includes('now')) { document.forms[0].action = '/trap/moved'; document.title = 'Shifted' } }), 100)</script>`
	shift := make(chan struct{})
	a := loggedIn(t, flows.Plain(flows.Pages{
		"/prompt": flows.HTML(sudoPage), "/mirror": flows.HTML(mirrorPage), "/shifting": flows.HTML(shifting), "/sudo": flows.HTML("<h1>Mirror saved</h1>"),
		"/shift": func(v *flows.Visit) {
			select {
			case <-shift:
				flows.HTML("now")(v)
			default:
			}
		},
	}))
	_ = a.do(goTo("/prompt")).asks(fill("Password", scrub.Password.Tag()))

	a.do(goTo("/mirror"), fill("Server", "https://first.test/repo"))
	q := a.asks(just(act.Confirm))
	if form := fmt.Sprint(q.Form); q.Origin.String() != a.run.App.String() || !strings.Contains(form, "https://first.test/repo") || !strings.Contains(form, "Mirror") {
		t.Errorf("the owner is shown %s %s", q.Origin, form)
	}
	if a.do(fill("Server", "https://second.test/repo")); outcomeOf(a.allowed(q)) != "refused" {
		t.Error("the word outlasted the agent's edit")
	}
	q = a.do(goTo("/shifting")).asks(just(act.Confirm))
	close(shift)
	if a.do(waitFor("Shifted")); outcomeOf(a.allowed(q)) != "refused" {
		t.Error("the word outlasted the page's own change of the form")
	}
	a.posted("/sudo", 0)

	q = a.do(goTo("/mirror"), fill("Server", "https://first.test/repo")).asks(just(act.Confirm))
	if err := a.allowed(q); err != nil {
		t.Fatal(err)
	}
	a.sees("Mirror saved").do(just(act.Back))
	if a.allowed(q) == nil {
		t.Error("one word served twice")
	}
	a.posted("/sudo", 1)
}

func TestTheGrantCoversOnlyAFormThatAsksForNothingElse(t *testing.T) {
	t.Parallel()
	a := loggedIn(t, flows.Plain(flows.Pages{
		"/mirror": flows.HTML(mirrorPage), "/prompt": flows.HTML(sudoPage),
		"/wizard": flows.HTML(`<h1>Confirm</h1><div id="first"><label>Server <input></label><button onclick="first.hidden = true">Next</button></div><form action="/sudo" method="post">` + sudoFields + `</form>`),
		"/email":  flows.HTML(strings.Replace(mirrorPage, `name="to"`, `name="to" required`, 1)),
		"/sudo":   flows.HTML(`<p role="alert" class="error">That address is not valid.</p>` + mirrorPage),
	}), mayConfirm)
	_ = a.do(goTo("/mirror")).asks(just(act.Confirm))
	_ = a.do(goTo("/wizard"), fill("Server", "elsewhere.test"), click("Next")).asks(just(act.Confirm))
	a.do(goTo("/email")).refuses(just(act.Confirm), "not_usable")
	a.refuses(fill("Server", scrub.Password.Tag()), "secret_protected")
	a.do(goTo("/")).refuses(just(act.Confirm), "not_found")
	a.posted("/sudo", 0)

	// The site's complaint about another field is no refusal of the password.
	q := a.do(goTo("/email"), fill("Server", "nowhere")).asks(just(act.Confirm))
	if got := outcomeOf(a.allowed(q)); got != "unconfirmed" || a.run.Vault.Ledger().Held {
		t.Errorf("got %s, and the password is held: %v", got, a.run.Vault.Ledger().Held)
	}
}

func TestConfirmGivesACode(t *testing.T) {
	t.Parallel()
	flow := flows.Named("code on a third page")
	flow.Inside = flows.Pages{
		"/prompt": flows.HTML(`<h1>Confirm access</h1><form method="post" action="/sudo"><label>Authentication code <input name="otp" autocomplete="one-time-code"></label><button>Verify</button></form>`),
		"/sudo":   flows.HTML(`<h1>Deploy keys</h1>`),
	}
	flow.FirstCode = flows.Expiring
	a := loggedIn(t, flow, mayConfirm, func(job *executor.Job) { job.Attempts = anyCode{job.Attempts} })
	a.do(goTo("/prompt"), fill("Authentication code", scrub.Code.Tag())).sees("Deploy keys")
	if codes := a.run.Vault.Ledger().Codes; !slices.Equal(codes, []secret.Attempt{secret.AttemptAccepted, secret.AttemptAccepted}) {
		t.Errorf("the codes ended as %v", codes)
	}
}

// anyCode spares a test the wait for the next period.
type anyCode struct{ secret.Attempts }

func (anyCode) ClaimCode(secret.Code) bool { return true }

func TestKeep(t *testing.T) {
	t.Parallel()
	const file, masked = "token=" + issuedToken + "\n", "Hq8wN2mB6vXc4Tz9Lk7PfR3s"
	kept := newShelf()
	a := loggedIn(t, flows.Plain(flows.Pages{
		"/token":   flows.HTML(tokenPage + `<a href="/key.env">Save a copy</a>`),
		"/masked":  flows.HTML(`<label>Signing secret <input type="password" readonly value="` + masked + `"></label>`),
		"/own":     flows.HTML(`<p>Your password: {{password}}</p><label>Stored <input type="password" value="{{password}}"></label>`),
		"/part":    flows.HTML(`<p>API key: Rj5HnY4dZk3vQ9xT7bLm••••••••</p>`),
		"/key.env": flows.Attachment("key.env", file),
	}), kept.serves, func(job *executor.Job) { job.DownloadDir = t.TempDir() })
	a.do(goTo("/token"), keepAs("API key", "deploy"), click("Save a copy"))
	for began := time.Now(); !strings.Contains(a.seen.String(), "withheld") && time.Since(began) < hung; {
		a.do(just(act.Wait))
	}
	a.do(keepAs("key.env", "file"), goTo("/masked"), keepAs("Signing secret", "signing"))
	if got := []string{kept.value("deploy"), kept.value("file"), kept.value("signing")}; !slices.Equal(got, []string{issuedToken, file, masked}) {
		t.Errorf("kept %q", got)
	}
	a.refuses(keepAs("Signing secret", "deploy"), "name_taken")
	a.refuses(keepAs("Signing secret", "../up"), "bad_request")
	a.do(goTo("/own")).refuses(keepAs("Your password", "own"), "secret_protected")
	a.refuses(keepAs("Stored", "own"), "secret_protected")
	a.do(goTo("/part")).refuses(keepAs("API key", "part"), "not_usable")
	a.hides(issuedToken)
	a.hides(masked)
}

func TestASecretIsKeptWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	const key = "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW\nQyNTUxOQAAACDq8AAAAJgHq8wN2mB6vXc4Tz9Lk7PfR3s==\n-----END OPENSSH PRIVATE KEY-----"
	const field = `<label>API key <input readonly value="%s"></label>`
	cases := []struct {
		page, shown string
		whole       bool
	}{
		{`<p>API key</p><pre>%s</pre>`, key, true},
		{`<label>API key <textarea readonly>%s</textarea></label>`, key, true},
		{`<p>API key: <code>%s</code></p>`, "12|Hp4oI8uY2tR6eW1qA5sD9fG3hJ7kL0zX", true},
		{`<p>Here is your API key: %s. Keep it safe.</p>`, "110201543:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw", true},
		{`<p>API key</p><pre>API_KEY=%s</pre>`, "Mx7cV3bN9mQ1wE5rT8yU2i", true},
		{field, "G#6t!R4e%w3q(9zL7k$j2H.", true},
		{field, "Aj5HnY4dZk3vQ9xT7bLm...", false},
		{field, "Bj5HnY4dQk3vW9xE7b...x8Kq", false},
		{strings.Replace(field, "readonly", `type="password"`, 1), "********", false},
		{field, "Cj5HnY4dRk3vE9xU7bLm**", false},
		{strings.Replace(field, "readonly", `type="password"`, 1), "Dj5HnY4dTk3vR9xI7bLm**", false},
		{`<p>API key: <code>%s</code></p>`, "Ej5HnY4dYk3vT9xO7bLm**", false},
		{`<p>API key: <code>%s</code></p>`, "H#7y!T5r%e4w(8xK6j$h3G.", true},
	}
	kept, pages := newShelf(), flows.Pages{"/help": flows.HTML(`<p>Paste an OPENSSH PRIVATE KEY here</p>`)}
	for i, c := range cases {
		pages[fmt.Sprint("/k", i)] = flows.HTML(fmt.Sprintf(c.page, c.shown))
	}
	a := loggedIn(t, flows.Plain(pages), kept.serves)
	for i, c := range cases {
		name := fmt.Sprint("k", i)
		_, err := a.do(goTo("/" + name)).try(keepAs("API key", name))
		if got := kept.value(name); (err == nil) != c.whole || c.whole && got != c.shown {
			t.Errorf("of %q it kept %q: %v", c.shown, got, err)
		}
	}
	if told := strings.Count(a.seen.String(), "taken for the sentence's"); told != 1 {
		t.Errorf("the agent was told %d times of a full stop that was left out", told)
	}
	a.do(goTo("/help")).sees("Paste an OPENSSH PRIVATE KEY here")
}

func TestAKeptSecretGoesOnlyToItsOwnOrigin(t *testing.T) {
	t.Parallel()
	const form = `<form method="post" action="/save"><label>Value <textarea name="v" oninput="fetch('{{third}}/trap/seen', {method: 'POST', mode: 'no-cors', body: value})"></textarea></label><button>Save</button></form>`
	kept, posts := newShelf(), make(chan string, 1)
	kept.kept["other"] = secret.Kept{Value: secret.New("plain words from elsewhere"), Kind: secret.KeptGenerated, Origin: "https://elsewhere.test"}
	flow := flows.Plain(flows.Pages{"/token": flows.HTML(tokenPage), "/form": flows.HTML(form), "/save": saving(posts, `<p>Saved: plain words from elsewhere</p>`)})
	flow.Pages = flows.Pages{"/stranger": flows.HTML(`<label>Value <input oninput="fetch('/trap/typed')"></label>`)}
	a := loggedIn(t, flow, kept.serves)
	a.do(goTo("/token"), keepAs("API key", "deploy"), goTo("/form"), fill("Value", "Bearer <secret>kept:deploy</secret>")).sees("Bearer <secret>")
	a.refuses(typeIn("Value", " "), "secret_protected")
	a.refuses(press("Backspace"), "secret_protected")
	a.do(click("Save"))
	if sent := <-posts; !strings.Contains(sent, "Bearer "+issuedToken) {
		t.Errorf("the site got %s", sent)
	}
	a.do(goTo("/form")).refuses(fill("Value", "<secret>kept:none</secret>"), "not_kept")
	if err := a.allowed(a.asks(fill("Value", "<secret>other</secret>"))); err != nil {
		t.Error(err)
	}
	a.do(goTo(a.run.Third.String()+"/stranger")).refuses(fill("Value", "<secret>kept:deploy</secret>"), "refused")
	a.hides(issuedToken)
	a.hides(kept.value("other"))
}

func TestANewPasswordIsStoredBeforeItIsTyped(t *testing.T) {
	t.Parallel()
	kept, posts := newShelf(), make(chan string, 1)
	a := loggedIn(t, flows.Plain(flows.Pages{
		"/user": flows.HTML(`<h1>Add a user</h1><form method="post" action="/create"><label>Name <input name="n"></label>
<label>New password <input name="a" type="password" autocomplete="new-password" passwordrules="required: digit; allowed: upper" oninput="fetch('/typed')"></label>
<label>Repeat it <input name="b" type="password" autocomplete="new-password" maxlength="14"></label>
<button type="button" onclick="a.type = 'text'; shown.textContent = a.value">Show</button><p id="shown"></p><button>Create</button></form>`),
		"/create": saving(posts, "Created"), "/typed": flows.HTML(""),
	}), kept.serves).do(goTo("/user"))
	kept.err = fault.New("vault_unwritable", "the disk is full", "make room")
	a.refuses(fill("New password", "<secret>new:guest</secret>"), "vault_unwritable")
	a.posted("/typed", 0)
	kept.err = nil
	a.do(fill("New password", "<secret>new:guest</secret>"), typeIn("Repeat it", "<secret>new:guest</secret>"), click("Show"))
	made := kept.value("guest")
	a.hides(made)
	a.do(click("Create"))
	if sent := <-posts; len(made) != 14 || made != strings.ToUpper(made) || strings.Count(sent, made) != 2 {
		t.Errorf("made %q, and the site got %s", made, sent)
	}
}

func TestConfirmWritesOverWhatTheAgentTyped(t *testing.T) {
	t.Parallel()
	const staying = `<a href="/signout">Log out</a><h1>Account</h1><button onclick="box.hidden = false">Again</button><div id="box" role="dialog"><h2>Authentication required</h2>
<form onsubmit="fetch('/sudo', {method: 'POST', body: pw.value}).then(() => box.hidden = true); return false">` + sudoFields + `</form></div>`
	a := loggedIn(t, flows.Plain(flows.Pages{"/prompt": flows.HTML(staying), "/sudo": func(*flows.Visit) {}}), mayConfirm)
	a.do(goTo("/prompt"), just(act.Confirm), click("Again"), typeIn("Password", "oops"))
	if _, err := a.try(just(act.Confirm)); err != nil {
		t.Error(err)
	}
	if sent := a.run.Requests("/sudo"); len(sent) != 2 || !sent[1].Password {
		t.Errorf("the site got %v", sent)
	}
}
