package main

import (
	"fmt"
	"time"

	"keyusher/testpages/rig"
)

// rest is the worker after a round, with no session open.
type rest struct {
	logins                  int
	rate                    float64
	residentMiB, heapMiB    float64
	descriptors, goroutines float64
}

func (s *soak) rest(logins int, rate float64) rest {
	w := s.worker
	w.Await("keyusher_sessions", 0)
	w.Await("keyusher_pool_ready", poolSize)
	rig.Eventually(s.t, "only the pool's browsers are left", func() bool { return len(rig.Children(w.Server.Process.Pid)) <= poolSize })
	// An idle worker collects its garbage, after which the heap is what is live.
	collections := w.Metric("go_gc_forced_count")
	for w.Metric("go_gc_forced_count") == collections {
		time.Sleep(250 * time.Millisecond)
		rig.Check(s.t, s.t.Context().Err())
	}
	return rest{
		logins: logins, rate: rate,
		heapMiB: w.Metric("go_memstats_heap_alloc_bytes") / (1 << 20), residentMiB: w.Metric("process_resident_memory_bytes") / (1 << 20),
		descriptors: w.Metric("process_open_fds"), goroutines: w.Metric("go_goroutines"),
	}
}

// growth compares the last rest with the first. The allowance for memory covers
// the ended sessions that the worker remembers, whose number is bounded.
func growth(rests []rest) (wrongs []string) {
	first, last := rests[0], rests[len(rests)-1]
	for _, figure := range []struct {
		name                     string
		before, after, allowance float64
	}{
		{"resident MiB", first.residentMiB, last.residentMiB, 24},
		{"heap MiB", first.heapMiB, last.heapMiB, 8},
		{"descriptors", first.descriptors, last.descriptors, 4},
		{"goroutines", first.goroutines, last.goroutines, 4},
	} {
		if figure.after > figure.before+figure.allowance {
			wrongs = append(wrongs, fmt.Sprintf("the worker's %s grew from %.0f to %.0f", figure.name, figure.before, figure.after))
		}
	}
	return wrongs
}

func printRests(rests []rest) {
	fmt.Println("| After logins | Logins a second | Resident MiB | Heap MiB | Descriptors | Goroutines |\n| --- | --- | --- | --- | --- | --- |")
	for _, r := range rests {
		fmt.Printf("| %d | %.1f | %.0f | %.1f | %.0f | %.0f |\n", r.logins, r.rate, r.residentMiB, r.heapMiB, r.descriptors, r.goroutines)
	}
}
