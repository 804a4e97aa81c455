package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"keyusher/testpages/rig"
)

// ourColumns is how many columns are keyusher's. The peers' follow.
const ourColumns = 3

// perSecond is the one unit in which more is better.
const perSecond = "a second"

type table struct {
	columns []string
	rows    []*row
}

type row struct {
	name, unit string
	cells      []cell
}

type cell struct {
	samples []float64
	failed  bool
}

func (t *table) row(name string) *row {
	if i := slices.IndexFunc(t.rows, func(r *row) bool { return r.name == name }); i >= 0 {
		return t.rows[i]
	}
	t.rows = append(t.rows, &row{name: name, cells: make([]cell, len(t.columns))})
	return t.rows[len(t.rows)-1]
}

func (t *table) cell(row, column string) *cell {
	return &t.row(row).cells[slices.Index(t.columns, column)]
}

func (t *table) add(row, column, unit string, sample float64) {
	c := t.cell(row, column)
	t.row(row).unit, c.samples = unit, append(c.samples, sample)
}

func (c cell) median() (float64, bool) {
	sorted := slices.Sorted(slices.Values(c.samples))
	if c.failed || len(sorted) == 0 {
		return 0, false
	}
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2, true
}

func (c cell) String() string {
	median, ok := c.median()
	switch {
	case c.failed:
		return "failed"
	case !ok:
		return ""
	case median < 10:
		return fmt.Sprintf("%.1f", median)
	}
	return fmt.Sprintf("%.0f", median)
}

// lead is how many times better our command line is than the best peer.
func (r *row) lead() string {
	ours, ok := r.cells[0].median()
	var leads []float64
	for _, c := range r.cells[ourColumns:] {
		theirs, measured := c.median()
		switch {
		case !ok || !measured || ours <= 0 || theirs <= 0:
		case r.unit == perSecond:
			leads = append(leads, ours/theirs)
		default:
			leads = append(leads, theirs/ours)
		}
	}
	if len(leads) == 0 {
		return ""
	}
	return fmt.Sprintf("%.1fx", slices.Min(leads))
}

func (t *table) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "| Work | Unit | %s | Command line's lead on the best peer |\n|%s\n", strings.Join(t.columns, " | "), strings.Repeat(" --- |", len(t.columns)+3))
	for _, r := range t.rows {
		fmt.Fprintf(&out, "| %s | %s |", r.name, r.unit)
		for _, c := range r.cells {
			fmt.Fprintf(&out, " %s |", c)
		}
		fmt.Fprintf(&out, " %s |\n", r.lead())
	}
	return out.String()
}

func describeMachine(t rig.T) string {
	proc := func(file, pattern string) string {
		text, err := os.ReadFile("/proc/" + file)
		rig.Check(t, err)
		return rig.Extract(t, pattern, string(text))
	}
	var kib int
	_, _ = fmt.Sscan(proc("meminfo", `MemTotal: *(\d+)`), &kib)
	browser := rig.Extract(t, `(?m)^(.*Chrom.* \d+\.[\d.]+)`, rig.Output(t, rig.Program(t, t.TempDir(), browserPath(t), "--version")))
	return fmt.Sprintf("%d cores (%s, %s), %d GiB, Linux %s, %s, %s. The load was %s at the start.",
		runtime.NumCPU(), proc("cpuinfo", `(?:model name|CPU part)\s*: (.*)`), runtime.GOARCH, (kib+1<<19)>>20,
		proc("sys/kernel/osrelease", `^([\d.]+)`), browser, runtime.Version(), proc("loadavg", `^(\S+)`))
}
