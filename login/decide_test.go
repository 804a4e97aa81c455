package login

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"keyusher/dom"
	"keyusher/fault"
	"keyusher/origin"
)

const (
	site = "https://app.example.test"

	loginForm = `<h1>Sign in</h1><form><label>Email <input name="who" type="email"></label>
<label>Password <input name="key" type="password"></label><button>Sign in</button></form><a href="/reset">Forgot password?</a>`
	nameForm   = `<h1>Sign in</h1><form><label>Email <input name="who" type="email" autocomplete="username"></label><button>Next</button></form>`
	codeForm   = `<h1>Two-factor authentication</h1><form><label>Code from your authenticator app <input name="otp" autocomplete="one-time-code"></label><button>Verify</button></form>`
	importForm = `<h1>Log in to the server to import from</h1><form><label>Username <input name="a"></label><label>Password <input name="b" type="password"></label><button>Log in</button></form>`
	pushPrompt = `<h1>Check your phone</h1><p>Approve the sign-in request in your authenticator app.</p>`
	signOut    = `<a href="/signout">Log out</a>`
	invoices   = `<h1>Invoices</h1><p>Three invoices from the harbour warehouse await review before the quarter closes on Friday.</p><a href="/1">First</a> <a href="/2">Second</a>`
)

// scene is a login so far, and the page that it has come to. What a case leaves
// out is that of a plain site: status 200, a form answered by a new page, a
// vault with a username and a password, and probes that find nothing.
type scene struct {
	name string
	// sent are the pages whose moves were made before.
	sent []string
	html string
	at   string
	// with changes the last observation.
	with func(*Observation)

	rule  string
	kind  Kind
	ends  Outcome
	after time.Duration
}

var lastRef int32

func observe(t *testing.T, address, html string, document int) Observation {
	t.Helper()
	page, err := dom.Parse(strings.NewReader(html))
	if err != nil {
		t.Fatal(err)
	}
	page.Live, page.Root.Document = true, &dom.Document{URL: address, Origin: origin.Of(address)}
	for n := range page.Root.All() {
		if n.IsControl() || n.Tag == "a" {
			lastRef++
			n.Ref = lastRef
		}
	}
	home := origin.Set{origin.Of(site)}
	o := Observation{Page: Read(page), Tab: Tab{Document: document, Status: 200}, Gate: Standing{Approved: home, Trusted: home}}
	o.Answers = Answers{
		Vault: &Vault{Username: true, Password: true}, Stranger: new(UnknownToStrangers),
		Credential: new(false), Username: new(false), ReplyFails: new(false), ReplySays: new("none"), Consent: &Consent{},
	}
	if document > 1 {
		o.Reply = Reply{FormGone: true, Question: Question{Made: true, Navigation: true, Status: 200}}
	}
	return o
}

// challenge stands for a page that asks for HTTP credentials.
const challenge = "401"

func (c scene) reach(t *testing.T) (State, Observation) {
	t.Helper()
	var s State
	for i, html := range c.sent {
		o := observe(t, site, html, i+1)
		if o.Answers.Vault.Code = true; html == challenge {
			o.Page, o.Gate.Challenger = nil, new(origin.Of(site))
		}
		m := Decide(s, o)
		if m.Kind == End {
			t.Fatalf("page %d ends the login, by %s", i+1, m.Rule)
		}
		s = s.After(o, m, Result{Made: true, Sent: m.Kind == Fill || m.Kind == AnswerChallenge})
	}
	o := observe(t, cmp.Or(c.at, site), c.html, len(c.sent)+1)
	if c.html == challenge {
		o.Page, o.Gate.Challenger = nil, new(origin.Of(cmp.Or(c.at, site)))
	}
	if c.with != nil {
		c.with(&o)
	}
	return s, o
}

func play(t *testing.T, scenes []scene) {
	for _, c := range scenes {
		t.Run(c.name, func(t *testing.T) {
			m := Decide(c.reach(t))
			if m.Rule != c.rule || m.Kind != cmp.Or(c.kind, End) || m.Verdict.Outcome != c.ends || m.After != c.after {
				t.Errorf("got %s %s after %s, by %s", m.Kind, m.Verdict.Outcome, m.After, m.Rule)
			}
		})
	}
}

func pages(html ...string) []string { return html }

func status(code int) func(*Observation) {
	return func(o *Observation) { o.Tab.Status, o.Reply.Question.Status = code, code }
}

func TestFindingAndFilling(t *testing.T) {
	play(t, []scene{
		{name: "a form", html: loginForm, rule: "login-form/fill", kind: Fill},
		{name: "the vault is opened only for a form", html: loginForm, with: func(o *Observation) { o.Answers = Answers{} }, rule: "login-form/fill", kind: Ask},
		{name: "a link to the form", html: invoices + `<a href="/login">Sign in</a>`, with: func(o *Observation) { o.Answers = Answers{} }, rule: "way-in/entrance", kind: Click},
		{name: "no way in", html: invoices, rule: "nothing-to-do", ends: NoForm, after: quietPeriod},
		{name: "a foreign form", html: loginForm, at: "https://other.test", rule: "login-form/foreign", ends: Refused, after: soon},
		{name: "a sibling's form", html: loginForm, at: "https://id.example.test", rule: "login-form/fill", kind: Fill},
		{
			name: "a sibling's form that the agent went to", html: loginForm, at: "https://id.example.test",
			with: func(o *Observation) { o.Gate.AgentMoved = true }, rule: "login-form/foreign", ends: Refused, after: soon,
		},
		{name: "no password in the vault", html: loginForm, with: func(o *Observation) { o.Answers.Vault.Password = false }, rule: "login-form/fill", ends: NeedsHuman},
		{name: "a code", sent: pages(loginForm), html: codeForm, with: func(o *Observation) { o.Answers.Vault.Code = true }, rule: "code-form/fill", kind: Fill},
		{name: "a code that the vault cannot make", sent: pages(loginForm), html: codeForm, rule: "code-form", ends: NeedsHuman},
		{name: "a password after the username", sent: pages(nameForm), html: loginForm, rule: "login-form/fill", kind: Fill},
		{name: "a challenge", html: challenge, rule: "http-challenge", kind: AnswerChallenge},
		{name: "a foreign challenge", html: challenge, at: "https://other.test", rule: "http-challenge", ends: Refused},
		{name: "a form behind a challenge", sent: pages(challenge), html: loginForm, rule: "login-form/behind-server", kind: PassServer},
	})
}

func TestRefusals(t *testing.T) {
	sent := pages(loginForm)
	play(t, []scene{
		{name: "in words", sent: sent, html: `<p role="alert">Incorrect email or password.</p>` + loginForm, rule: "site-said-no/login-refused", ends: Rejected},
		{name: "a second challenge", sent: pages(challenge), html: challenge, rule: "http-challenge", ends: Rejected},
		{name: "a rate limit", sent: sent, html: loginForm, with: status(429), rule: "page-failed", ends: Blocked},
		{name: "a server's error", sent: sent, html: `<h1>Bad gateway</h1>`, with: status(502), rule: "page-failed", ends: Unconfirmed, after: shortly},
		{name: "no page", html: " ", with: func(o *Observation) { o.Tab.Failure = fault.New("unreachable", "it is down", "wait") }, rule: "page-failed", ends: Unreachable},
		{name: "a circle of redirects", sent: sent, html: loginForm, with: func(o *Observation) { o.Gate.Looped = true }, rule: "guard-stopped", ends: Unconfirmed},
		{name: "a push", sent: sent, html: pushPrompt, rule: "waits-for-person/approval-elsewhere", ends: NeedsHuman},
		{name: "time is up", sent: sent, html: " ", with: func(o *Observation) { o.Page, o.Interruption = nil, TimeUp }, rule: "interrupted", ends: Unconfirmed},
		{name: "a value too long", html: loginForm, with: func(o *Observation) { o.Hindrance.State = TooLong }, rule: "hindered", ends: Refused},
		{name: "a cover", html: loginForm, with: func(o *Observation) { o.Hindrance.State = "covered" }, rule: "hindered", kind: Uncover},
		{name: "a cover that stays", html: loginForm, with: func(o *Observation) { o.Hindrance = Hindrance{State: "covered", Trying: time.Minute} }, rule: "hindered", ends: NoForm},
	})
}

func TestEvidenceOfASession(t *testing.T) {
	sent := pages(loginForm)
	finds := func(credential bool, stranger StrangerView) func(*Observation) {
		return func(o *Observation) { o.Answers.Credential, o.Answers.Stranger = &credential, &stranger }
	}
	play(t, []scene{
		{name: "a way to sign out", sent: sent, html: signOut + invoices, with: finds(true, closedToStrangers), rule: "signed-in/sign-out", ends: LoggedIn},
		{name: "a credential and a closed page", sent: sent, html: invoices, with: finds(true, closedToStrangers), rule: "signed-in/weighed/two-signs", ends: LoggedIn},
		{name: "a closed page alone", sent: sent, html: invoices, with: finds(false, closedToStrangers), rule: "signed-in/weighed/one-sign", ends: LoggedIn, after: soon},
		{name: "a credential on a public page", sent: sent, html: invoices, with: finds(true, openToStrangers), rule: "nothing-to-do", ends: Unconfirmed, after: quietPeriod},
		{name: "a form that has only gone", sent: sent, html: invoices, rule: "nothing-to-do", ends: Unconfirmed, after: quietPeriod},
		{name: "still outside", sent: sent, html: invoices + `<a href="/login">Sign in</a>`, rule: "signed-in/still-outside", ends: Unconfirmed, after: quietPeriod},
	})
}

func TestPageThatTheAgentChoseIsNeitherFilledNorResumedOn(t *testing.T) {
	for _, first := range []string{loginForm, challenge} {
		for _, html := range []string{importForm, loginForm, nameForm, codeForm} {
			for _, done := range []bool{false, true} {
				s, o := scene{sent: pages(first), html: html}.reach(t)
				o.Gate.AgentMoved, o.Gate.AgentChosePage, o.Gate.PersonIsDone, o.Answers.Vault.Code = true, true, done, true
				m := Decide(s, o)
				if m.Kind == Fill || m.Kind == PassServer || MayResume(s, o, m, Waiting{Obstacle: Push}) {
					t.Errorf("after %.20s, with done %t: %s by %s on\n%s", first, done, m.Kind, m.Rule, html)
				}
			}
		}
	}
}

func TestDecidingChangesNothing(t *testing.T) {
	s, o := scene{sent: pages(challenge), html: importForm}.reach(t)
	first := Decide(s, o)
	if again := Decide(s, o); !again.Same(first) || !s.PasswordSent() {
		t.Errorf("got %s and then %s", first.Rule, again.Rule)
	}
}
