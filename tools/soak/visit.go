package main

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"keyusher/executor"
	"keyusher/internal/api"
	"keyusher/internal/store/vault"
	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

// quickFlows leaves out those that wait on a clock, or end by giving up.
func quickFlows() []flows.Flow {
	return slices.DeleteFunc(flows.All(), func(f flows.Flow) bool {
		return f.Timeout != 0 || f.Latency != 0 || f.FirstCode != 0 || f.Password != "" ||
			slices.Contains(f.Want, executor.NoForm) || slices.Contains(f.Want, executor.Unconfirmed)
	})
}

// visit is one login, to a site and an account of its own, and the work after it.
type visit struct {
	*soak
	t      rig.T
	agent  api.Service
	number int
	dice   *rand.Rand
	flow   flows.Flow
	site   *flows.Run
	// lostBrowser is set once a call has reported a kill, which any session may meet.
	lostBrowser bool
}

// mishap is a page behind the login that misbehaves, and what opening it may give.
type mishap struct {
	name    string
	page    flows.Page
	limit   time.Duration
	results []string
}

var mishaps = []mishap{
	{"looping page", flows.HTML(`<script>for (;;);</script>`), time.Second, []string{"timeout"}},
	{"stalled site", flows.Never, time.Second, []string{"timeout", "unreachable"}},
	{"greedy page", flows.HTML(`<script>for (const held = [];;) held.push(new Uint8Array(16 << 20).fill(1))</script>`), time.Minute, []string{"limit_exceeded"}},
}

// oneIn is how seldom each fault of an agent's or a page's is thrown in.
const oneIn = 50

var customer = regexp.MustCompile(`customer-(\d+)`)

// statement shows the visit's number, and any that the browser was given before.
// Every site is on one address, so a browser used twice would bring the cookie along.
func (v *visit) statement(request *flows.Visit) {
	name := fmt.Sprint("customer-", v.number)
	http.SetCookie(request.Writer, &http.Cookie{Name: name, Value: "1"})
	flows.HTML("<h1>Statement of " + name + "</h1>" + strings.Join(customer.FindAllString(request.Request.Header.Get("Cookie"), -1), " "))(request)
}

func (v *visit) run(t rig.T) {
	v.t, v.flow = t, v.flows[v.dice.IntN(len(v.flows))]
	fault := v.dice.IntN(oneIn)
	pages := flows.Pages{"/statement": v.statement}
	if fault < len(mishaps) {
		pages["/mishap"] = mishaps[fault].page
	}
	maps.Copy(pages, v.flow.Pages)
	v.flow.Pages = pages
	v.site = rig.Serve(t, v.network, v.flow)
	name := fmt.Sprint("site", v.number)
	rig.Put(t, v.vault, rig.Entry(t, name, v.site))
	defer func() { rig.Check(t, v.vault.Update(func(tx *vault.Tx) error { return tx.Remove(name) })) }()

	if fault == len(mishaps) {
		v.hangUp(name)
	} else if reply := v.login(name); reply.Session != "" {
		defer v.call(api.Request{Op: api.Close, Session: reply.Session}, "ok")
		if reply.OK {
			v.work(reply.Session)
		}
		if reply.OK && fault < len(mishaps) {
			m := mishaps[fault]
			v.note(func() { v.faults[m.name]++ })
			v.call(api.Request{Op: api.Open, Session: reply.Session, URL: v.site.URL("/mishap"), TimeoutMS: int(m.limit.Milliseconds())}, m.results...)
		}
	}
	if attempts, faults := v.site.Attempts(), v.site.Faults(); attempts > 1 || attempts > 0 && v.flow.Unsent || len(faults) > 0 {
		t.Fatalf("the site saw %d attempts, and %q", attempts, faults)
	}
}

func (v *visit) login(name string) api.Reply {
	var want []string
	for _, outcome := range v.flow.Want {
		want = append(want, string(outcome))
	}
	if want == nil {
		want = []string{string(executor.LoggedIn)}
	}
	reply := v.call(api.Request{Op: api.Login, Name: name}, want...)
	v.note(func() { v.outcomes[rig.Result(reply)]++ })
	if reply.OK && (!v.site.SignedIn() || !strings.Contains(reply.View, flows.Mark)) {
		v.wrong("login %d (%s): logged in, but the site or the view says otherwise:\n%.300s", v.number, v.flow.Name, reply.View)
	}
	return reply
}

func (v *visit) work(session string) {
	reply := v.call(api.Request{Op: api.Open, Session: session, URL: v.site.URL("/statement")}, "ok")
	if reply.OK && !customer.MatchString(reply.View) {
		v.t.Fatalf("the statement does not show:\n%.300s", reply.View)
	}
	if other := v.latest.Swap(&ownedSession{v.agent, session}); other != nil && other.agent != v.agent {
		v.call(api.Request{Op: api.View, Session: other.id}, "no_session")
	}
}

// hangUp leaves during a login. The worker has to end the session by itself.
func (v *visit) hangUp(name string) {
	v.note(func() { v.faults["hang-up"]++; v.outcomes["hung up"]++ })
	ctx, cancel := context.WithCancel(v.t.Context())
	defer cancel()
	var late api.Reply
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		late = v.agent.Call(ctx, api.Request{Op: api.Login, Name: name})
	}()
	rig.Eventually(v.t, "the site is asked", func() bool {
		select {
		case <-ended:
			return true
		default:
			return len(v.site.Requests("/")) > 0
		}
	})
	cancel()
	<-ended
	// An answer that was on its way counts as given, so that session is the agent's to close.
	rig.Eventually(v.t, "the session has ended", func() bool {
		open := v.call(api.Request{Op: api.Sessions}, "ok").Sessions
		if late.Session != "" || len(open) > 0 && open[0].State == api.StateOpen {
			v.call(api.Request{Op: api.Close, All: true}, "ok")
		}
		time.Sleep(100 * time.Millisecond)
		return len(open) == 0
	})
}

// call checks an answer for its result, for secrets and for other visits' data.
func (v *visit) call(req api.Request, results ...string) api.Reply {
	reply := v.agent.Call(v.t.Context(), req)
	text := fmt.Sprintf("%+v", reply)
	wrong := func(format string, args ...any) {
		v.wrong("login %d (%s), %s: %s", v.number, v.flow.Name, req.Op, fmt.Sprintf(format, args...))
	}
	switch result := rig.Result(reply); {
	case slices.Contains(results, result):
	case result != "browser_lost":
		wrong("got %s, want one of %v: %v %s", result, results, reply.Error, reply.Evidence)
	case !v.lostBrowser:
		v.lostBrowser = true
		v.note(func() { v.lost++ })
	}
	for _, match := range customer.FindAllStringSubmatch(text, -1) {
		if match[1] != fmt.Sprint(v.number) {
			wrong("the answer holds the data of login %s", match[1])
		}
	}
	for name, secret := range v.site.Secrets() {
		if flows.Leaks(secret, text) {
			wrong("the answer holds the %s", name)
		}
	}
	return reply
}
