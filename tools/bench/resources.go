package main

import (
	"time"

	"keyusher/testpages/rig"
)

const (
	// settling lets a browser's start-up work end.
	settling = 2 * time.Second
	watching = 5 * time.Second
)

// family returns the processes with all that is below them, each once.
func family(roots ...int) map[int]rig.Process {
	all := map[int]rig.Process{}
	for _, id := range roots {
		if root, ok := rig.FindProcess(id); ok {
			for _, p := range append(rig.Descendants(id), root) {
				all[p.ID] = p
			}
		}
	}
	return all
}

func pss(t rig.T, processes map[int]rig.Process) (total float64) {
	for _, p := range processes {
		mib, err := p.MiB("smaps_rollup", "Pss")
		rig.Check(t, err)
		total += mib
	}
	return total
}

// cpuSince returns the milliseconds that the processes have used since they were read.
func cpuSince(processes ...rig.Process) (ms float64) {
	for _, before := range processes {
		if now, ok := rig.FindProcess(before.ID); ok {
			ms += (now.CPU - before.CPU).Seconds() * 1000
		}
	}
	return ms
}

// idle looks at a worker that has served a login, and has no session open.
func (b *bench) idle() {
	const row = "idle worker: "
	if !b.wants(row+"CPU", row+"resident memory") {
		return
	}
	s := b.sides[0]
	b.scoped(row+"CPU", s, func(t rig.T) {
		a := s.agent(t)
		a.enter(b.plain(t, b.worker, nil))
		a.leave()
		b.quiet()
		time.Sleep(watching + settling) // it gives memory back after five seconds
		worker, _ := rig.FindProcess(a.process())
		pool := rig.Descendants(worker.ID)
		time.Sleep(watching)
		resident, err := worker.MiB("status", "VmRSS")
		rig.Check(t, err)
		b.table.add(row+"CPU", s.name, "ms in "+watching.String(), cpuSince(worker))
		b.table.add(row+"CPU of its pool", s.name, "ms in "+watching.String(), cpuSince(pool...))
		b.table.add(row+"resident memory", s.name, "MiB", resident)
	})
}

// memory measures what each session after the first adds to all of a side's processes.
func (b *bench) memory() {
	const row, further = "memory of a further session", 3
	if !b.wants(row) {
		return
	}
	target := b.plain(b.t, b.worker, nil)
	for _, s := range append(b.sides[:1:1], b.sides[ourColumns:]...) {
		b.scoped(row, s, func(t rig.T) {
			var roots []int
			with := func(sessions int) float64 {
				for range sessions {
					a := s.agent(t)
					a.prepare(target)
					a.enter(target)
					roots = append(roots, a.process())
				}
				b.quiet()
				time.Sleep(settling)
				return pss(t, family(roots...))
			}
			first := with(1)
			b.table.add(row, s.name, "MiB PSS", (with(further)-first)/further)
		})
	}
}
