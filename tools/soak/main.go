// Soak runs many mixed logins from many agents against one worker, with faults
// thrown in, all on loopback. It fails on a wrong verdict, on a session that
// sees another's data, and if the worker grows.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"keyusher/testpages/rig"
)

type options struct {
	logins, agents, rounds int
	seed                   uint64
}

func main() {
	var o options
	flag.IntVar(&o.logins, "logins", 2000, "how many logins to make")
	flag.IntVar(&o.agents, "agents", 16, "how many agents make them at once")
	flag.IntVar(&o.rounds, "rounds", 5, "how often the worker is left to rest, and measured")
	flag.Uint64Var(&o.seed, "seed", 1, "picks the flows and the faults")
	limit := flag.Duration("limit", 30*time.Minute, "fail if it takes longer")
	flag.Parse()
	if o.agents < 1 || o.rounds < 2 || o.logins < o.rounds {
		fmt.Fprintln(os.Stderr, "soak: it takes an agent, two rounds and a login for each round")
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithTimeout(ctx, *limit)
	err := rig.Run(ctx, func(t rig.T) { newSoak(t, o).run() })
	cancel()
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "soak FAILED:", err)
		os.Exit(1)
	}
	fmt.Fprintln(os.Stderr, "soak ok")
}
