package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"keyusher/internal/api"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/vault"
	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

const (
	poolSize  = 2
	killEvery = 40 // logins
	// mostShown bounds the list of what went wrong.
	mostShown = 30
)

type soak struct {
	options
	t       rig.T
	worker  *rig.Worker
	vault   *vault.Vault
	network *flows.Network
	flows   []flows.Flow
	agents  []api.Service
	// latest is the newest session's id, which the other agents must not reach.
	latest atomic.Pointer[ownedSession]

	mu       sync.Mutex
	outcomes map[string]int
	faults   map[string]int
	kills    int
	lost     int
	wrongs   []string
}

type ownedSession struct {
	agent api.Service
	id    string
}

func newSoak(t rig.T, o options) *soak {
	binary, err := rig.Build(t.TempDir())
	rig.Check(t, err)
	s := &soak{options: o, t: t, worker: rig.NewWorker(t, binary), flows: quickFlows(), outcomes: map[string]int{}, faults: map[string]int{}}
	s.vault = s.worker.OpenVault(rig.QuickKey)
	var settings []string
	s.network, settings = rig.NewNetwork(t)
	for i := range o.agents {
		admit, door := s.worker.NewAgent(fmt.Sprint("agent", i))
		settings, s.agents = append(settings, admit), append(s.agents, door)
	}
	s.worker.Configure(append(settings, fmt.Sprint("sandbox.pool = ", poolSize), "sandbox.waiting = 0", "limits.memory_mib = 400")...)
	s.worker.Start()
	return s
}

func (s *soak) run() {
	var rests []rest
	started := time.Now()
	for round := range s.rounds {
		from, to := s.logins*round/s.rounds, s.logins*(round+1)/s.rounds
		rests = append(rests, s.rest(to, float64(to-from)/s.round(from, to).Seconds()))
		fmt.Fprintf(os.Stderr, "soak: %d logins in %s, %d wrong\n", to, time.Since(started).Round(time.Second), len(s.wrongs))
	}
	s.wrongs = append(s.wrongs, growth(rests)...)
	if s.lost > s.kills {
		s.wrong("%d sessions lost their browser, but only %d were killed", s.lost, s.kills)
	}
	s.stop()

	printRests(rests)
	fmt.Printf("\n%d logins from %d agents over %d flows, in %s.\nResults: %s.\nFaults: %s.\nWrong: %d.\n",
		s.logins, len(s.agents), len(s.flows), time.Since(started).Round(time.Second), tally(s.outcomes), tally(s.faults), len(s.wrongs))
	if len(s.wrongs) > 0 {
		s.t.Fatalf("\n%s", strings.Join(s.wrongs[:min(len(s.wrongs), mostShown)], "\n"))
	}
}

// round makes the logins with the numbers, and returns how long they took.
func (s *soak) round(from, to int) time.Duration {
	started, numbers := time.Now(), make(chan int)
	var agents sync.WaitGroup
	for _, agent := range s.agents {
		agents.Go(func() {
			for number := range numbers {
				v := &visit{soak: s, agent: agent, number: number, dice: rand.New(rand.NewPCG(s.seed, uint64(number)))}
				if err := rig.Run(s.t.Context(), v.run); err != nil {
					s.wrong("login %d (%s): %v", number, v.flow.Name, err)
				}
			}
		})
	}
	for number := from; number < to && s.t.Context().Err() == nil; number++ {
		numbers <- number
		if number%killEvery == killEvery-1 {
			s.kill(rand.New(rand.NewPCG(s.seed, uint64(number))))
		}
	}
	close(numbers)
	agents.Wait()
	rig.Check(s.t, s.t.Context().Err())
	return time.Since(started)
}

// kill ends a browser of the worker's, or a renderer, whatever it is doing.
func (s *soak) kill(dice *rand.Rand) {
	name, list := "killed browser", rig.Children
	if dice.IntN(2) == 0 {
		name, list = "killed renderer", rig.Renderers
	}
	if all := list(s.worker.Server.Process.Pid); len(all) > 0 && all[dice.IntN(len(all))].Signal(syscall.SIGKILL) {
		s.note(func() { s.kills++; s.faults[name]++ })
	}
}

// stop drains the worker, and looks at what it leaves.
func (s *soak) stop() {
	family := rig.Descendants(s.worker.Server.Process.Pid)
	rig.Check(s.t, s.worker.Server.Process.Signal(syscall.SIGTERM))
	select {
	case <-s.worker.Ended:
	case <-time.After(rig.Patience):
		s.t.Fatalf("the worker does not stop")
	}
	if !s.worker.Server.ProcessState.Success() || slices.ContainsFunc(family, rig.Process.Running) {
		s.wrong("the worker ended with %s, or before its browsers", s.worker.Server.ProcessState)
	}
	if left, _ := os.ReadDir(s.worker.Path("tmp")); len(left) > 0 {
		s.wrong("the worker left %v in its temporary folder", left)
	}
	if _, err := audit.Verify(s.worker.Home().AuditLog()); err != nil {
		s.wrong("%v", err)
	}
}

func (s *soak) note(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *soak) wrong(format string, args ...any) {
	s.note(func() { s.wrongs = append(s.wrongs, fmt.Sprintf(format, args...)) })
}

func tally(counts map[string]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(name, " ", counts[name]))
	}
	return strings.Join(parts, ", ")
}
