package executor_test

import (
	"html"
	"testing"

	"keyusher/executor"
	"keyusher/executor/internal/act"
	"keyusher/scrub"
	"keyusher/secret"
	"keyusher/testpages/flows"
)

func TestOwnersOrdinaryWordsStayAndTheirSecretsDoNot(t *testing.T) {
	t.Parallel()
	flow := flows.Plain(nil)
	flow.Pages = flows.Pages{"/form": flows.HTML(`<label>Search <input></label><label>Mother's maiden name <input></label>
<input type="password" aria-label="Word"><p>All orders: marigold, sunflower</p>`)}
	a := loggedIn(t, flow).do(goTo("/form"), click("Search"))
	seat, err := a.session.TakeOver(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, word := range []string{"orders", "marigold", "sunflower"} {
		for _, gesture := range []executor.Gesture{{Kind: executor.GestureText, Text: secret.New(word)}, {Kind: executor.GestureKey, Key: "Tab"}} {
			if err := seat.Input(t.Context(), gesture); err != nil {
				t.Fatal(err)
			}
		}
	}
	seat.Release()
	a.do(just(act.View)).sees("All orders: " + scrub.Typed.Tag() + ", " + scrub.Typed.Tag())
}

func TestUsernameGrantShowsTheUsernameAlone(t *testing.T) {
	t.Parallel()
	flow := flows.Plain(nil)
	flow.Pages = flows.Pages{"/me": func(v *flows.Visit) { flows.HTML("<p>" + v.Username + " has " + html.EscapeString(v.Password))(v) }}
	a := loggedIn(t, flow, func(job *executor.Job) { job.Grants = secret.Grants{secret.GrantUsername} })
	a.do(goTo("/me")).sees(a.run.Username + " has " + scrub.Password.Tag())
	a.seen.Reset() // or the username would count as a leak
}
