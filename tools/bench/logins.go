package main

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"keyusher/internal/store/vault"
	"keyusher/testpages/apps"
	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

// logins times a new browser's way from the login page to the view behind it.
func (b *bench) logins() {
	flow := func(name string) func(rig.T) apps.App {
		return func(t rig.T) apps.App { return b.serve(t, flows.Named(name)) }
	}
	form := both("#who", "#key")
	for _, c := range []struct {
		name  string
		start func(rig.T) apps.App
		steps []step
	}{
		{"two fields", func(t rig.T) apps.App { return b.serve(t, flows.Plain(nil)) }, []step{form}},
		{"two steps", flow("username first"), []step{only("#who", flows.User), only("#key", flows.Password)}},
		{"password and TOTP", flow("code on a second page"), []step{form, only("#otp", flows.Code)}},
		{"Gitea", startGitea, []step{giteaForm}},
		{"DokuWiki", apps.StartDokuWiki, []step{{both("[name=u]", "[name=p]").fields, "#dw__login [type=submit]"}}},
		{"MinIO", apps.StartMinIO, []step{both("#accessKey", "#secretKey")}},
		{"oauth2-proxy through Gitea", apps.StartSignOn, nil},
	} {
		row := "login: " + c.name
		b.ifWanted(func(t rig.T) { b.login(t, row, c.start, c.steps) }, row)
	}
}

func startGitea(t rig.T) apps.App {
	g := apps.StartGitea(t)
	return giteaAt(g.URL, g)
}

var giteaForm = both("#user_name", "#password")

func giteaAt(address string, g *apps.Gitea) apps.App {
	return apps.App{URL: address + "/user/login", Account: g.Account, Inside: "Milestones"}
}

func (b *bench) login(t rig.T, row string, start func(rig.T) apps.App, steps []step) {
	agents, app := b.agents(t), start(t)
	takesCode := len(steps) > 0 && steps[len(steps)-1].fields[0].role == flows.Code
	for range b.rounds {
		for i, s := range b.sides {
			if s.peer && steps == nil {
				continue
			}
			b.try(row, s, func() {
				if takesCode { // a new account, since keyusher uses no code twice
					app = start(t)
					awaitFreshCode()
				}
				target := b.store(b.worker, app, steps...)
				agents[i].prepare(target)
				defer agents[i].leave()
				b.quiet()
				b.timed(row, s, func() { agents[i].enter(target) })
			})
		}
	}
}

// remembered times a login that finds the site's session kept from the last one.
func (b *bench) remembered() {
	const row = "login: remembered session"
	if !b.wants(row) {
		return
	}
	target := b.plain(b.t, b.worker, nil, "--remember", "1h")
	b.atOurDoors(row, func(a *agent) { a.enter(target) })
}

// atOurDoors times a login that the peers have nothing like. Each door's first is not timed.
func (b *bench) atOurDoors(row string, enter func(*agent)) {
	for _, s := range b.sides[:ourColumns] {
		b.scoped(row, s, func(t rig.T) {
			a := s.agent(t)
			enter(a)
			for range b.rounds {
				a.leave()
				b.quiet()
				b.timed(row, s, func() { enter(a) })
			}
		})
	}
}

// awaitFreshCode keeps the wait for the next code out of the figures.
func awaitFreshCode() {
	const period, margin = 30 * time.Second, 6 * time.Second
	if left := time.Until(time.Now().Truncate(period).Add(period)); left < margin {
		time.Sleep(left)
	}
}

// agents returns one for each side.
func (b *bench) agents(t rig.T) (agents []*agent) {
	for _, s := range b.sides {
		agents = append(agents, s.agent(t))
	}
	return agents
}

// coldStart begins with no process at all, and so includes unlocking the vault.
func (b *bench) coldStart() {
	const row = "cold start, login and view"
	if !b.wants(row) {
		return
	}
	w, doors := b.newKeyusher(b.t, vault.DefaultWorkFactor)
	target := b.plain(b.t, w, nil)
	for range b.rounds {
		for _, s := range append(doors[:1:1], b.sides[ourColumns:]...) {
			b.scoped(row, s, func(t rig.T) {
				b.quiet()
				started := time.Now()
				if !s.peer {
					w.Start()
					t.Cleanup(func() { _, _ = w.Server.Cancel(), <-w.Ended })
				}
				a := s.agent(t)
				spent := time.Since(started)
				a.prepare(target)
				started = time.Now()
				a.enter(target)
				b.table.add(row, s.name, "ms", (spent+time.Since(started)).Seconds()*1000)
			})
		}
	}
}

// crowds has agents log in and close with no pause, so that the pool runs dry.
func (b *bench) crowds() {
	const fewestLogins = 6
	var targets []site
	for _, size := range []int{1, 8, 32} {
		row := fmt.Sprintf("crowd of %d: logins", size)
		for _, s := range b.sides {
			if !b.wants(row) || s.most != 0 && size > s.most {
				continue
			}
			// Attempts with one secret take turns, so each agent has its own.
			for len(targets) < size {
				targets = append(targets, b.plain(b.t, b.worker, nil))
			}
			b.scoped(row, s, func(t rig.T) {
				b.table.add(row, s.name, perSecond, b.crowd(t, s, targets[:size], max(1, fewestLogins/size)))
			})
		}
	}
}

func (b *bench) crowd(t rig.T, s side, targets []site, each int) float64 {
	var agents []*agent
	for i, target := range targets {
		agents = append(agents, s.agent(t))
		agents[i].prepare(target)
	}
	b.quiet()
	started, failures := time.Now(), make([]error, len(agents))
	var crowd sync.WaitGroup
	for i, a := range agents {
		crowd.Go(func() {
			failures[i] = rig.Try(func() {
				for range each {
					a.enter(targets[i])
					a.leave()
				}
			})
		})
	}
	crowd.Wait()
	rig.Check(t, errors.Join(failures...))
	return float64(each*len(agents)) / time.Since(started).Seconds()
}
