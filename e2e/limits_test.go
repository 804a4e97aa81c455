package e2e

import (
	"context"
	"strings"
	"testing"
	"time"

	"keyusher/internal/api"
	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

func TestSessionAndQueueLimits(t *testing.T) {
	s := newStage(t, "limits.sessions = 2", "limits.queue = 1", `limits.queue_wait = "10m"`)
	unharmed, session := s.bystander(), s.inside(nil)
	site := s.site(flows.Plain(nil))

	// A caller who hangs up frees the place in the queue.
	ctx, hangUp := context.WithCancel(t.Context())
	go s.Socket().Call(ctx, site.login)
	s.Await("keyusher_queue", 1)
	hangUp()
	s.Await("keyusher_queue", 0)

	queued := s.begin(site.login)
	s.Await("keyusher_queue", 1)
	s.says(s.want(site.login, "busy"), "2 sessions")
	s.holds(2)
	unharmed()
	s.want(on(session, api.Close), "ok")
	s.expect(<-queued, "logged_in")
	s.tried(site, 1)
}

func TestQueueWaitLimit(t *testing.T) {
	s := newStage(t, "limits.sessions = 1", `limits.queue_wait = "100ms"`)
	unharmed, site := s.bystander(), s.site(flows.Plain(nil))
	s.want(site.login, "busy")
	s.tried(site, 0)
	unharmed()
}

func TestIdleLimit(t *testing.T) {
	s, p := newStage(t, `limits.idle = "1s"`), newPause()
	// A login under way is older than the idle session, and outlasts it.
	busy := s.reach(p, s.site(atVerdict(p)).login)
	session := s.inside(nil)
	s.holds(1)
	s.says(s.want(on(session, api.View), "session_ended"), "idle for 1s")
	p.release()
	s.expect(<-busy, "logged_in")
}

func TestLifetimeLimit(t *testing.T) {
	s, p := newStage(t, `limits.lifetime = "5s"`, "limits.sessions = 1", `limits.queue_wait = "10m"`), newPause()
	old, next := s.site(atFirstRequest(p)), s.site(flows.Plain(nil))
	answer := s.reach(p, old.login)
	queued := s.begin(next.login)
	s.says(s.expect(<-answer, "session_ended"), "lifetime of 5s")
	// It gets the room, and on a slow machine may reach its own lifetime there.
	if reply := s.expect(<-queued, "logged_in", "session_ended"); !reply.OK {
		s.says(reply, "lifetime of 5s")
	}
}

func TestMemoryAndProcessLimits(t *testing.T) {
	t.Parallel()
	for cause, c := range map[string]struct{ setting, script string }{
		"300 MiB":      {"limits.memory_mib = 300", `const held = []; setInterval(() => held.push(new Uint8Array(16 << 20).fill(1)), 20)`},
		"10 processes": {"limits.processes = 10", `for (let i = 0; i < 12; i++) open('/home', '_blank', 'noopener')`},
	} {
		t.Run(cause, func(t *testing.T) {
			s := newStage(t, c.setting)
			unharmed, session := s.bystander(), s.inside(flows.Pages{"/greedy": flows.HTML("<script>" + c.script + "</script>")})
			s.want(opening(session, "/greedy"), "ok", "limit_exceeded")
			s.holds(1)
			s.says(s.want(on(session, api.View), "limit_exceeded"), cause)
			unharmed()
		})
	}
}

func TestTabLimit(t *testing.T) {
	s := newStage(t, "limits.tabs = 3")
	unharmed := s.bystander()
	session := s.inside(flows.Pages{"/popups": flows.HTML(`<button onclick="for (let i = 0; i < 10; i++) window.open('/home')">Flood</button>`)})
	s.want(opening(session, "/popups"), "ok")
	s.want(api.Request{Op: api.Click, Session: session, Target: "Flood"}, "ok")
	rig.Eventually(t, "3 tabs are open", func() bool { return len(s.want(on(session, api.Tabs), "ok").Tabs) == 3 })
	s.says(s.want(on(session, api.NewTab), "limit_exceeded"), "3 tabs")
	s.want(on(session, api.CloseTab), "ok")
	s.want(on(session, api.NewTab), "ok")
	unharmed()
}

func TestPageLimits(t *testing.T) {
	s := newStage(t, "limits.page_nodes = 2000")
	pages := flows.Pages{
		"/wide": flows.HTML(strings.Repeat("<p>row</p>", 3000)),
		"/deep": flows.HTML(`<body><script>let at = document.body;
for (let i = 0; i < 600; i++) at = at.appendChild(document.createElement('div')); at.append('bottom')</script>`),
		// No frame is past the limit, but the page is.
		"/framed": flows.HTML(strings.Repeat(`<iframe srcdoc="`+strings.Repeat("<p>row</p>", 800)+`"></iframe>`, 6)),
		// Few elements, and 72 MiB of text that the worker would have to hold.
		"/long": flows.HTML(`<div id="store" hidden></div><script>const text = 'lorem ipsum '.repeat(1 << 17);
for (let i = 0; i < 48; i++) store.appendChild(document.createElement('p')).append(text)</script>`),
	}
	unharmed, session := s.bystander(), s.inside(pages)
	for path := range pages {
		s.want(opening(session, "/home"), "ok")
		<-s.begin(opening(session, path))
		if reply := <-s.begin(on(session, api.View)); rig.Result(reply) != "page_too_large" {
			t.Errorf("%s: got %s, want page_too_large", path, rig.Result(reply))
		}
	}
	s.want(opening(session, "/home"), "ok")

	flow := flows.Plain(nil)
	flow.Steps[0].HTML = strings.Repeat("<p>row</p>", 3000) + flow.Steps[0].HTML
	site := s.site(flow)
	s.says(s.want(site.login, "no_form"), "too large")
	s.tried(site, 0)
	unharmed()
}

func TestRequestSizeLimit(t *testing.T) {
	s := newStage(t)
	unharmed, session := s.bystander(), s.inside(flows.Pages{"/notes": flows.HTML(`<input aria-label="Notes">`)})
	s.want(opening(session, "/notes"), "ok")
	fill := api.Request{Op: api.Fill, Session: session, Target: "Notes", Text: strings.Repeat("word ", 1<<20)}
	s.want(fill, "request_too_large")
	fill.Text = fill.Text[:50_000]
	s.want(fill, "ok")
	unharmed()
}

func TestRateLimit(t *testing.T) {
	s := newStage(t, "limits.calls_per_second = 5")
	unharmed := s.bystander()
	var reply api.Reply
	rig.Eventually(t, "a call is refused", func() bool {
		reply = <-s.begin(api.Request{Op: api.Sessions})
		return !reply.OK
	})
	s.says(s.expect(reply, "rate_limited"), "5 calls a second")
	unharmed()
	time.Sleep(time.Second)
	s.want(api.Request{Op: api.Sessions}, "ok")
}
