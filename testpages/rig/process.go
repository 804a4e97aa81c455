package rig

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Process is a process as it was when /proc was read.
type Process struct {
	ID, Parent int
	Zombie     bool
	// CPU includes the children that it has waited for.
	CPU  time.Duration
	born string
}

// FindProcess reads one process.
func FindProcess(id int) (Process, bool) {
	stat := Process{ID: id}.read("stat")
	// The name before the fields may hold spaces and brackets.
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) < 20 {
		return Process{}, false
	}
	p := Process{ID: id, Zombie: fields[0] == "Z", born: fields[19]}
	p.Parent, _ = strconv.Atoi(fields[1])
	for _, field := range fields[11:15] {
		ticks, _ := strconv.Atoi(field)
		p.CPU += time.Duration(ticks) * 10 * time.Millisecond
	}
	return p, true
}

// Descendants lists the processes below one, parents first.
func Descendants(id int) []Process {
	children := map[int][]Process{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		number, _ := strconv.Atoi(entry.Name())
		if p, ok := FindProcess(number); ok {
			children[p.Parent] = append(children[p.Parent], p)
		}
	}
	found := children[id]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].ID]...)
	}
	return found
}

// Children lists the processes right below one.
func Children(id int) []Process {
	return slices.DeleteFunc(Descendants(id), func(p Process) bool { return p.Parent != id })
}

// Renderers lists Chrome's renderers below a process.
func Renderers(id int) []Process {
	return slices.DeleteFunc(Descendants(id), func(p Process) bool { return !strings.Contains(p.read("cmdline"), "--type=renderer") })
}

// Running reports whether this very process still runs, and not another with its id.
func (p Process) Running() bool {
	now, ok := FindProcess(p.ID)
	return ok && now.born == p.born && !now.Zombie
}

// Signal reports whether the process was still there to be signalled.
func (p Process) Signal(signal syscall.Signal) bool {
	return p.Running() && syscall.Kill(p.ID, signal) == nil
}

// MiB returns a size from one of the process's files, such as Pss in smaps_rollup.
func (p Process) MiB(file, field string) (float64, error) {
	_, rest, _ := strings.Cut(p.read(file), "\n"+field+":")
	var kib float64
	if _, err := fmt.Sscan(rest, &kib); err != nil && p.Running() {
		return 0, fmt.Errorf("cannot read %s in /proc/%d/%s; that may need root", field, p.ID, file)
	}
	return kib / 1024, nil
}

func (p Process) read(file string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.ID, file))
	return string(text)
}
