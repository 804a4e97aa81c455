// Bench times keyusher through the command line, MCP and HTTP, in turns with
// agent-browser and Playwright MCP, on loopback and through a relay that
// stands for a network. It prints a Markdown table.
//
// It needs npm, keepassxc-cli, and the programs that package e2e names. The memory rows
// need root, since a worker keeps its memory from other processes of its user.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"

	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

type bench struct {
	t      rig.T
	rounds int
	picked *regexp.Regexp
	pages  string
	binary string
	worker *rig.Worker
	// desk is the dispatcher's machine, and trust is what workers need for its jobs.
	desk    *rig.Worker
	trust   []string
	network *flows.Network
	sides   []side
	table   table
	entries int
	// broken is set when keyusher, and not a peer, has failed at something.
	broken bool
}

func main() {
	b := &bench{picked: regexp.MustCompile("")}
	flag.IntVar(&b.rounds, "rounds", 3, "how many samples a median has; an action has twice as many, less one")
	flag.StringVar(&b.pages, "pages", "testpages/pages", "the `folder` of saved pages to replay")
	withPeers := flag.Bool("peers", true, "time the peers too; npm installs them in the user's cache folder")
	flag.Func("rows", "only the rows that match this `pattern`, such as '^login|table'", func(pattern string) (err error) {
		b.picked, err = regexp.Compile("(?i)" + pattern)
		return err
	})
	flag.Parse()
	b.rounds = max(b.rounds, 1)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rig.Run(ctx, func(t rig.T) { b.run(t, *withPeers) })
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench FAILED:", err)
		os.Exit(1)
	}
}

func (b *bench) run(t rig.T, withPeers bool) {
	binary, err := rig.Build(t.TempDir())
	rig.Check(t, err)
	b.t, b.binary = t, binary
	b.network, _ = rig.NewNetwork(t)
	b.newDispatcher(t)
	b.worker, b.sides = b.newKeyusher(t, rig.QuickKey)
	b.worker.Start()
	if withPeers {
		b.sides = append(b.sides, installPeers(t)...)
	}
	for _, s := range b.sides {
		b.table.columns = append(b.table.columns, s.name)
	}
	machine := describeMachine(t)
	for _, group := range []func(){b.idle, b.logins, b.remembered, b.attended, b.passkey, b.backends, b.coldStart, b.actions, b.farActions, b.views, b.fleet, b.crowds, b.memory, b.commands} {
		started, rows := time.Now(), len(b.table.rows)
		group()
		if len(b.table.rows) > rows {
			fmt.Fprintf(os.Stderr, "bench: %s and %d more rows took %s\n", b.table.rows[rows].name, len(b.table.rows)-rows-1, time.Since(started).Round(time.Second))
		}
	}
	if len(b.table.rows) == 0 {
		t.Fatalf("no row matches -rows")
	}
	fmt.Printf("%s\n%s Medians of %d rounds, and of %d for actions; crowds, memory and idle rows are one run.\n", &b.table, machine, b.rounds, b.quickRounds())
	if b.broken {
		t.Fatalf("keyusher failed in a row above")
	}
}

func (b *bench) quickRounds() int { return 2*b.rounds - 1 }

func (b *bench) wants(rows ...string) bool { return slices.ContainsFunc(rows, b.picked.MatchString) }

// ifWanted runs the work of some rows. What it starts ends with it.
func (b *bench) ifWanted(work func(rig.T), rows ...string) {
	if b.wants(rows...) {
		rig.Check(b.t, rig.Run(b.t.Context(), work))
	}
}

// try runs one side's turn at a row. A side that has failed gets no further turn.
func (b *bench) try(row string, s side, turn func()) {
	rig.Check(b.t, b.t.Context().Err())
	cell := b.table.cell(row, s.name)
	if cell.failed {
		return
	}
	if err := rig.Try(turn); err != nil {
		cell.failed, b.broken = true, b.broken || !s.peer
		fmt.Fprintf(os.Stderr, "bench: %s, %s: %.400s\n", row, s.name, err.Error())
	}
}

// scoped is try for a turn whose processes end with it.
func (b *bench) scoped(row string, s side, turn func(rig.T)) {
	b.try(row, s, func() { rig.Check(b.t, rig.Run(b.t.Context(), turn)) })
}

func (b *bench) timed(row string, s side, work func()) {
	started := time.Now()
	work()
	b.table.add(row, s.name, "ms", time.Since(started).Seconds()*1000)
}

// quiet waits until the pool is full, so that nobody is timed while it refills.
func (b *bench) quiet() {
	b.worker.Await("keyusher_pool_ready", 2)
	time.Sleep(100 * time.Millisecond)
}
