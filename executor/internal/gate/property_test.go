package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyusher/executor/internal/chrome"
	"keyusher/login"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

var addresses = []string{jobURL, jobURL, "https://app.example.test/import", "https://id.example.test/", "https://other.test/"}

// session plays an executor that reports events truly, but asks for any secret
// at any time. Its fields are what has really happened, apart from the gate's own account.
type session struct {
	*wire
	prepared []Filling // and perhaps out of date by now
	filled   []Filling

	loggingIn, takenOver bool
	siteOpen             bool // something has gone out that could open a session
	agentMoved           bool // since the job's URL was loaded
	agentChose           bool // and that with the site open
	typedInto            int  // a page's number
	challenger           string
	guarded              bool

	mayAttempt, lastWasChallenge bool
	attempts                     int
	seen                         map[string]int
}

func (s *session) steps() map[string]func(*rapid.T) {
	ctx := context.Background()
	during := func(loggingIn bool, step func(*rapid.T)) func(*rapid.T) {
		return func(t *rapid.T) {
			if s.loggingIn != loggingIn {
				t.Skip("calls take turns")
			}
			step(t)
		}
	}
	anywhere := func(t *rapid.T) string { return rapid.SampledFrom(addresses).Draw(t, "address") }
	prepare := func(t *rapid.T) {
		snap, field := s.page()
		label := rapid.SampledFrom([]scrub.Label{scrub.Password, scrub.Password, scrub.Username, scrub.Code}).Draw(t, "secret")
		s.prepared, _ = s.Prepare(ctx, snap, []login.Entry{{Field: field, Secret: label, Parts: 1}})
	}
	fill := func(t *rapid.T) {
		for _, f := range s.prepared {
			// The browser refuses a call into a document that has ended.
			if !chrome.Locked(s.browser, func() bool { return f.doc.Gone }) && s.Gate.Fill(ctx, f) == nil {
				s.filled = append(s.filled, f)
			}
		}
		s.check(t)
	}
	submit := func(t *rapid.T) {
		for _, f := range s.filled {
			if f.IsPassword() {
				s.attempt(t, false)
				break
			}
		}
		s.Submitted(s.filled)
		s.filled = nil
	}
	agentTypes := func(t *rapid.T) {
		snap, field := s.page()
		text := rapid.SampledFrom([]string{"elsewhere.test", scrub.Password.Tag(), scrub.Code.Tag()}).Draw(t, "text")
		if s.WriteForAgent(ctx, snap, snap.Element(field), "fillText", text) == nil {
			s.typedInto = s.pages
		}
		s.agentActs()
	}
	return map[string]func(*rapid.T){
		"":             s.check,
		"resume":       during(false, func(*rapid.T) { s.loggingIn = true; s.BeginLogin() }),
		"open job URL": during(true, func(*rapid.T) { s.OpenJobURL(ctx); s.agentMoved, s.agentChose = false, false }),
		"prepare":      prepare,
		"fill":         fill,
		"submit":       during(true, submit),
		"send a form":  during(true, func(t *rapid.T) { prepare(t); fill(t); submit(t) }),
		"site moves":   func(t *rapid.T) { s.load(anywhere(t)) },
		"challenge": func(t *rapid.T) {
			s.challenger = anywhere(t)
			s.emit("", "Fetch.authRequired", fmt.Sprintf(`{"requestId":"r","frameId":"top","resourceType":"Document","request":{"url":%q},"authChallenge":{}}`, s.challenger))
			s.check(t)
			_ = s.AnswerChallenge(ctx)
		},
		"server accepts": during(true, func(*rapid.T) {
			s.ServerAccepted()
			s.mayAttempt, s.lastWasChallenge = s.mayAttempt || s.lastWasChallenge, false
		}),
		"verdict": during(true, func(t *rapid.T) {
			outcome := rapid.SampledFrom([]login.Outcome{login.LoggedIn, login.NeedsHuman, login.NeedsHuman, login.Rejected, login.NoForm}).Draw(t, "outcome")
			snap, _ := s.page()
			_ = s.EndLogin(ctx, outcome, login.Attempts{Password: secret.AttemptUnknown}, snap)
			s.loggingIn, s.filled = false, nil
			if outcome == login.LoggedIn {
				s.mayAttempt, s.siteOpen = true, true
			}
		}),
		"agent opens":  during(false, func(t *rapid.T) { s.Relax(); _ = s.VisitForAgent(ctx, anywhere(t)); s.agentActs() }),
		"agent clicks": during(false, func(*rapid.T) { s.Relax(); s.agentActs() }),
		"agent types":  during(false, agentTypes),
		"agent types, then asks for a login": during(false, func(t *rapid.T) {
			agentTypes(t)
			s.loggingIn = true
			s.BeginLogin()
			prepare(t)
			fill(t)
		}),
		"take over": during(false, func(*rapid.T) { s.takenOver = true; s.TakeOver() }),
		"hand back": during(false, func(*rapid.T) { s.takenOver = false; _ = s.HandBack(ctx) }),
		"done":      during(false, func(*rapid.T) { s.PersonIsDone(); s.mayAttempt = s.mayAttempt || s.takenOver }),
		"person types": during(false, func(*rapid.T) {
			snap, _ := s.page()
			_ = s.TypeForPerson(ctx, snap.Tab.Via, secret.New("x"))
			s.siteOpen = true
		}),
		"code": func(*rapid.T) { s.SupplyCode(secret.New(personsCode)) },
	}
}

func (s *session) agentActs() {
	s.AgentActed()
	s.agentMoved, s.agentChose = true, s.siteOpen
}

func (s *session) attempt(t *rapid.T, byChallenge bool) {
	if !s.mayAttempt {
		t.Fatalf("attempt %d was made unasked", s.attempts+1)
	}
	s.attempts++
	s.seen[fmt.Sprint("attempt ", min(s.attempts, 2))]++
	s.mayAttempt, s.lastWasChallenge, s.siteOpen = false, byChallenge, true
}

// check judges each secret that has crossed the wire since the last step.
func (s *session) check(t *rapid.T) {
	for _, c := range s.taken() {
		if c.Method == "Fetch.enable" {
			s.guarded = strings.Contains(string(c.Params), `"urlPattern":"*"`)
		}
		for _, value := range []string{testUser, testPassword, vaultCode, personsCode} {
			if strings.Contains(string(c.Params), value) {
				s.judge(t, value, c.Method == "Fetch.continueWithAuth")
			}
		}
	}
}

func (s *session) judge(t *rapid.T, value string, toChallenge bool) {
	to, home := origin.Of(s.address), origin.Of(jobURL)
	if toChallenge {
		to = origin.Of(s.challenger)
	}
	s.seen[value]++
	switch s.records--; {
	case s.records < 0:
		t.Fatalf("%s went out with no audit record", value)
	case !s.loggingIn:
		t.Fatalf("%s went out in the agent's turn", value)
	case to != home && (!to.SameSite(home) || s.agentMoved && value != personsCode):
		t.Fatalf("%s went to %s", value, to)
	case !toChallenge && s.typedInto == s.pages:
		t.Fatalf("%s went into a page that the agent typed into", value)
	case s.agentChose && value != personsCode:
		t.Fatalf("%s went to a page that the agent chose", value)
	case value == testPassword && !s.guarded:
		t.Fatal("the password went out with the guard off")
	case value == testPassword && toChallenge:
		s.attempt(t, true)
	case value == testPassword && !s.mayAttempt:
		t.Fatal("the password was typed for a second attempt")
	}
	s.siteOpen = s.siteOpen || value == vaultCode || value == personsCode
}

func TestPropertyNoSecretGoesWhereTheAgentChoseAndNoAttemptIsUnasked(t *testing.T) {
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		w, stop := newWire()
		defer stop()
		s := &session{wire: w, loggingIn: true, mayAttempt: true, seen: seen}
		s.BeginLogin()
		s.OpenJobURL(context.Background())
		for range 4 { // the telling orders are long
			t.Repeat(s.steps())
		}
	})
	for _, what := range []string{testUser, testPassword, vaultCode, personsCode, "attempt 1", "attempt 2"} {
		if seen[what] == 0 {
			t.Errorf("no order of steps reached %s", what)
		}
	}
}

func TestFieldThatCannotBeEmptiedEndsTheSession(t *testing.T) {
	w, stop := newWire()
	defer stop()
	w.BeginLogin()
	w.OpenJobURL(t.Context())
	w.taken()
	snap, field := w.page()
	fillings, err := w.Prepare(t.Context(), snap, []login.Entry{{Field: field, Secret: scrub.Password}})
	if err != nil || w.Gate.Fill(t.Context(), fillings[0]) != nil {
		t.Fatalf("the password was not filled: %v", err)
	}
	w.mu.Lock()
	w.failing = "clearSecrets"
	w.mu.Unlock()
	if err := w.EndLogin(t.Context(), login.NoForm, login.Attempts{}, nil); err == nil || !errors.Is(w.ended, err) {
		t.Errorf("got %v, and the session ended with %v", err, w.ended)
	}
}
