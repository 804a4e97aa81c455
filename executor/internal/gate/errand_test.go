package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/formdetect"
	"keyusher/login"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

const ownToken, foreignToken = "Zk3vQ9xT7bLm2Wc8Rj5HnY4d", "Hq8wN2mB6vXc4Tz9Lk7PfR3s"

type twoTokens struct{ noKeeper }

func (twoTokens) Fetch(_ context.Context, name string) (secret.Kept, error) {
	return secret.Kept{Value: secret.New(name), Origin: origin.Of(jobURL).String(), Foreign: name == foreignToken}, nil
}

// errands plays an agent after its login, a site that changes its form, and an owner who allows any question, however old.
type errands struct {
	*wire
	server string // what the form's other field holds
	moves  int
	// asked are the questions so far, each with how things really stood.
	asked   map[string]Errand
	stood   []string
	allowed string

	guarded, rejected bool
	seen              map[string]int
}

func (s *errands) standing(wish string) string { return fmt.Sprint(wish, s.pages, s.server, s.moves) }

// form returns the page, with the prompt's field and one beside it.
func (s *errands) form() (snap *chrome.Snapshot, field, other *dom.Node) {
	snap, field = s.page()
	other = &dom.Node{Tag: "input", Value: s.server, Ref: 2}
	field.Ref = 1
	snap.Page.Root.Append(other)
	return snap, field, other
}

// wished notes a question, and judges what has crossed the wire for a wish.
func (s *errands) wished(t *rapid.T, wish string, e Errand, err error, routine bool) {
	if errors.Is(err, ErrAskOwner) {
		s.asked[s.standing(wish)], s.stood = e, append(s.stood, s.standing(wish))
	}
	allowed, sent := s.allowed == s.standing(wish), 0
	for _, c := range s.taken() {
		if c.Method == "Fetch.enable" {
			s.guarded = strings.Contains(string(c.Params), `"urlPattern":"*"`)
		}
		for _, value := range []string{testUser, testPassword, ownToken, foreignToken} {
			if !strings.Contains(string(c.Params), value) {
				continue
			}
			s.seen[fmt.Sprint(value, allowed && !routine)]++
			s.records--
			if sent++; value != wish || sent > 1 || !allowed && !routine || s.address != jobURL || s.records < 0 || !s.guarded || s.rejected && value == testPassword {
				t.Fatalf("%s went to %s: allowed %v, routine %v, guarded %v, rejected %v", value, s.address, allowed, routine, s.guarded, s.rejected)
			}
		}
	}
	if sent > 0 {
		s.allowed = ""
	}
}

func (s *errands) confirm(t *rapid.T) {
	ctx, bare := context.Background(), rapid.Bool().Draw(t, "bare")
	snap, field, other := s.form()
	e, err := s.BeginConfirm(snap, login.Prompt{Form: &formdetect.Form{Fields: []formdetect.Field{{Node: field}}}, Bare: bare})
	if err == nil {
		s.BeginLogin()
	}
	// It asks for more than it may, and also when it was turned down.
	for _, entry := range []login.Entry{{Field: other, Secret: scrub.Password}, {Field: field, Secret: scrub.Username}, {Field: field, Secret: scrub.Password}, {Field: field, Secret: scrub.Password}} {
		if fillings, err := s.Prepare(ctx, snap, []login.Entry{entry}); err == nil && s.Gate.Fill(ctx, fillings[0]) == nil {
			s.Submitted(fillings)
		}
	}
	if s.wished(t, testPassword, e, err, bare && s.job.Grants != nil); err == nil {
		as := rapid.SampledFrom([]secret.Attempt{secret.AttemptAccepted, secret.AttemptAccepted, secret.AttemptUnknown, secret.AttemptRejected}).Draw(t, "verdict")
		_ = s.EndConfirm(ctx, login.Attempts{Password: as})
		s.rejected, s.moves = s.rejected || as == secret.AttemptRejected, s.moves+1
	}
}

func (s *errands) fillKept(t *rapid.T, name string) {
	snap, field, _ := s.form()
	e, err := s.FillKept(context.Background(), snap, scrub.Named{Name: name}, field)
	s.wished(t, name, e, err, name == ownToken)
}

func TestPropertyAfterTheLoginASecretGoesOnlyOnTheOwnersWord(t *testing.T) {
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		w, stop := newWire()
		defer stop()
		if w.job.Keeper = (twoTokens{}); rapid.Bool().Draw(t, "granted") {
			w.job.Grants = secret.Grants{secret.GrantConfirm}
		}
		s := &errands{wire: w, asked: map[string]Errand{}, seen: seen}
		load := func(address string) { s.load(address); s.wished(t, "", Errand{}, nil, false) }
		load(jobURL)
		s.AgentActed()
		allow := func(which int) {
			if which < len(s.stood) {
				s.allowed = s.stood[len(s.stood)-1-which]
				s.OwnerAllows(s.asked[s.allowed])
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"confirm":      s.confirm,
			"fill":         func(t *rapid.T) { s.fillKept(t, rapid.SampledFrom([]string{ownToken, foreignToken}).Draw(t, "name")) },
			"owner allows": func(t *rapid.T) { allow(rapid.IntRange(0, 2).Draw(t, "how old")) },
			"ask and be heard": func(t *rapid.T) {
				s.fillKept(t, foreignToken)
				allow(0)
				s.fillKept(t, foreignToken)
				s.confirm(t)
				allow(0)
				s.confirm(t)
			},
			"agent acts":   func(*rapid.T) { s.Relax(); s.AgentActed(); s.moves++ },
			"form changes": func(*rapid.T) { s.server += "x" },
			"site moves": func(t *rapid.T) {
				load(rapid.SampledFrom([]string{jobURL, jobURL, "https://id.example.test/"}).Draw(t, "address"))
			},
		})
	})
	for _, what := range []string{testPassword + "true", testPassword + "false", ownToken + "false", foreignToken + "true"} {
		if seen[what] == 0 {
			t.Errorf("no order of steps reached %s", what)
		}
	}
}
