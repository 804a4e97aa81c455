package e2e

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"keyusher/internal/api"
	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

// loginStep is a moment at which a site can keep a login waiting.
type loginStep struct {
	name string
	flow func(*pause) flows.Flow
	// attempts is how often the site has seen the password by then.
	attempts int
}

func loginSteps() []loginStep {
	const stall = `const stall = new XMLHttpRequest(); stall.open('GET', '/pause', false); stall.send();`
	const loading, typed = `<script>` + stall + `</script>`, `<script>oninput = () => {` + stall + `}</script>`
	// The flow asks for the username, the password and a code, a page each.
	// Page 3 is the one behind the login.
	at := func(page int, script string) func(*pause) flows.Flow {
		return func(p *pause) flows.Flow {
			flow := flows.Named("code on a third page")
			flow.Pages = flows.Pages{"/pause": p.before(flows.HTML(""))}
			if page < len(flow.Steps) {
				flow.Steps[page].HTML = script + flow.Steps[page].HTML
			} else {
				flow.Home = script + `<a href="/signout">Log out</a>` + flows.Mark
			}
			return flow
		}
	}
	return []loginStep{
		{"first request", atFirstRequest, 0},
		{"username typed", at(0, typed), 0},
		{"password page loading", at(1, loading), 0},
		{"password typed", at(1, typed), 0},
		{"password sent", atVerdict, 1},
		{"code typed", at(2, typed), 1},
		{"home page loading", at(3, loading), 1},
	}
}

func atFirstRequest(p *pause) flows.Flow {
	flow := flows.Plain(nil)
	flow.Pages = flows.Pages{"/": p.before(flows.Redirect("/signin/0"))}
	return flow
}

// victims picks what is killed of one browser.
var victims = map[string]func(browser rig.Process) []rig.Process{
	"browser":  func(browser rig.Process) []rig.Process { return []rig.Process{browser} },
	"renderer": func(browser rig.Process) []rig.Process { return rig.Renderers(browser.ID) },
}

func TestKilledAtEachStepOfALogin(t *testing.T) {
	t.Parallel()
	for name, pick := range victims {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			unharmed, others := s.bystander(), s.browsers()
			for _, step := range loginSteps() {
				t.Log(step.name)
				p := newPause()
				site := s.site(step.flow(p))
				answer := s.reach(p, site.login)
				browser := s.browserBeside(others)
				family := rig.Descendants(browser.ID)
				s.signal(syscall.SIGKILL, pick(browser)...)

				s.expect(<-answer, "browser_lost")
				s.holds(1)
				s.gone(family)
				s.tried(site, step.attempts)
			}
			unharmed()
			s.storesAreSound()
		})
	}
}

func TestKilledBetweenCalls(t *testing.T) {
	t.Parallel()
	for name, pick := range victims {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, "sandbox.pool = 1")
			s.Await("keyusher_pool_ready", 1)
			waiting := s.browserBeside(nil)
			dead := pick(waiting)
			s.signal(syscall.SIGKILL, dead...)
			s.gone(dead)
			time.Sleep(time.Second) // nothing shows when the worker has been told

			s.want(on(s.inside(nil), api.Close), "ok")
			s.Await("keyusher_pool_ready", 1)
			s.gone([]rig.Process{waiting})

			used, session := s.browserBeside(nil), s.inside(nil)
			s.signal(syscall.SIGKILL, pick(used)...)
			s.Await("keyusher_sessions", 0)
			s.want(on(session, api.View), "browser_lost")
			s.gone([]rig.Process{used})
		})
	}
}

func TestCrashesAfterThePasswordEndInAHold(t *testing.T) {
	s, p := newStage(t, `limits.cool_down = "1ms"`), newPause()
	site := s.site(atVerdict(p))
	for range 3 {
		answer := s.reach(p, site.login)
		s.signal(syscall.SIGKILL, s.browserBeside(nil))
		s.expect(<-answer, "browser_lost")
		s.holds(0)
	}
	s.want(site.login, "refused")
	s.tried(site, 3)
}

func TestFrozenBrowserCanBeClosed(t *testing.T) {
	s := newStage(t)
	unharmed, others := s.bystander(), s.browsers()
	session := s.inside(nil)
	s.signal(syscall.SIGSTOP, s.browserBeside(others))
	s.want(within(time.Second, on(session, api.View)), "timeout", "browser_lost")
	unharmed()
	s.want(on(session, api.Close), "ok")
	s.holds(1)
}

func TestKilledWorker(t *testing.T) {
	t.Parallel()
	for _, isolation := range []string{"namespaces", "container"} {
		t.Run(isolation, func(t *testing.T) {
			s := newStage(t, `sandbox.isolation = "`+isolation+`"`)
			session := s.inside(nil)
			early, late := newPause(), newPause()
			unsent, sent := s.site(atFirstRequest(early)), s.site(atVerdict(late))
			answers := []<-chan api.Reply{s.reach(early, unsent.login), s.reach(late, sent.login)}
			family := rig.Descendants(s.Server.Process.Pid)
			rig.Check(t, s.Server.Process.Kill())

			for _, answer := range answers {
				s.says(s.expect(<-answer, "no_worker"), "ended before its answer")
			}
			s.gone(family)
			s.exits()
			early.release()
			late.release()
			s.Start()
			s.want(on(session, api.View), "no_session")
			s.want(unsent.login, "logged_in")
			s.want(sent.login, "refused")
			s.tried(unsent, 1)
			s.tried(sent, 1)
			s.storesAreSound()
		})
	}
}

func TestSIGTERMDrains(t *testing.T) {
	s := newStage(t, "sandbox.pool = 1")
	s.inside(nil)
	p := newPause()
	underWay, late := s.site(atVerdict(p)), s.site(flows.Plain(nil))
	answer := s.reach(p, underWay.login)
	family := rig.Descendants(s.Server.Process.Pid)
	rig.Check(t, s.Server.Process.Signal(syscall.SIGTERM))

	s.Await("keyusher_sessions", 1)
	s.want(late.login, "draining")
	p.release()
	s.expect(<-answer, "logged_in")
	if code := s.exits(); code != 0 || slices.ContainsFunc(family, rig.Process.Running) {
		t.Errorf("the worker ended with status %d, or before its browsers", code)
	}
	s.tried(underWay, 1)
	s.tried(late, 0)
	s.storesAreSound()
}

func TestDrainEndsALoginThatStalls(t *testing.T) {
	s, p := newStage(t, `limits.drain = "500ms"`, `limits.login = "1h"`), newPause()
	site := s.site(atVerdict(p))
	answer := s.reach(p, site.login)
	rig.Check(t, s.Server.Process.Signal(syscall.SIGTERM))
	s.expect(<-answer, "draining")
	if code := s.exits(); code != 0 {
		t.Errorf("the worker ended with status %d", code)
	}
	s.tried(site, 1)
}

// In a container a browser has no PID namespace, so its orphans fall to process 1.
func TestWorkerAsProcessOne(t *testing.T) {
	t.Parallel()
	s, p := &stage{worker: newWorker(t)}, newPause()
	s.prepare(`sandbox.isolation = "container"`)
	s.Start("unshare", "--map-user=1000", "--map-group=1000", "--pid", "--mount-proc", "--kill-child")
	first := s.browserBeside(nil)
	t.Cleanup(func() { first.Signal(syscall.SIGKILL) }) // unshare passes no signal on

	answer := s.reach(p, s.site(atVerdict(p)).login)
	children := rig.Children(rig.Children(first.ID)[0].ID)
	s.signal(syscall.SIGKILL, slices.DeleteFunc(children, func(p rig.Process) bool { return len(rig.Renderers(p.ID)) == 0 })...)
	s.expect(<-answer, "browser_lost")
	s.want(on(s.inside(nil), api.Close), "ok")
	rig.Eventually(t, "the worker alone is left under process 1", func() bool { return len(rig.Descendants(first.ID)) == 1 })

	s.signal(syscall.SIGTERM, first)
	if code := s.exits(); code != 0 {
		t.Errorf("the worker ended with status %d", code)
	}
}
