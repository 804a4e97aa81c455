package executor_test

import (
	"context"
	"testing"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/scrub"
	"keyusher/testpages/flows"
)

const (
	pushPrompt = `<h1>Check your phone</h1><p>Approve the sign-in request in your authenticator app.</p>`
	importForm = `<h1>Log in to the server to import from</h1><form method="post" action="/trap/forwarded" oninput="fetch('/trap/filled')">
<label>Username <input></label><label>Password <input type="password"></label><button>Log in</button></form>`
)

// staysWaiting gives a waiting login the time to go on by itself, which it must not.
func (a *agent) staysWaiting() {
	a.t.Helper()
	ctx, cancel := context.WithTimeout(a.t.Context(), 5*briefly)
	defer cancel()
	if verdict, _ := a.session.Resume(ctx, scrub.Options{}); verdict.Outcome != "" {
		a.t.Errorf("the login went on: %+v", verdict)
	}
	for _, fill := range a.run.Vault.Ledger().Fills[2:] {
		a.t.Errorf("the %s was filled again", fill.Label)
	}
}

func TestFormThatTheAgentOpensAfterHTTPCredentialsIsNeverFilled(t *testing.T) {
	t.Parallel()
	a := open(t, flows.Flow{Home: pushPrompt, Pages: flows.Pages{"/": flows.Basic(), "/import": flows.HTML(importForm)}})
	a.mustLogin(executor.NeedsHuman)
	a.do(goTo("/import")).staysWaiting()
}

func TestFormThatTheAgentOpensIsNotFilledWhenTheOwnerIsDone(t *testing.T) {
	t.Parallel()
	flow := flows.Plain(nil)
	flow.Then, flow.Pages = flows.HTML(pushPrompt), flows.Pages{"/import": flows.HTML(importForm)}
	a := open(t, flow)
	a.mustLogin(executor.NeedsHuman)
	a.do(goTo("/import"))
	seat, err := a.session.TakeOver(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer seat.Release()
	if err := seat.Input(t.Context(), executor.Gesture{Kind: executor.GestureDone}); err == nil || fault.From(err).Code != "refused" {
		t.Errorf("got %v, want the owner to be told why nothing is filled", err)
	}
	a.staysWaiting()
}
