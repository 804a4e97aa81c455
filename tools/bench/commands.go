package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

// commands times the verbs that only the command line has. The vault's key is
// a quick one here: the cold start has the real cost of unlocking it.
func (b *bench) commands() {
	owner := func(args ...string) func(rig.T) *exec.Cmd {
		return func(rig.T) *exec.Cmd { return b.worker.OwnerCommand(args...) }
	}
	for _, c := range []struct {
		row     string
		command func(rig.T) *exec.Cmd
	}{
		{"start-up (version)", owner("version")},
		{"logins", owner("logins")},
		{"vault import, 1000 rows", b.importing(1000)},
		{"vault import, 10000 rows", b.importing(10000)},
		{"audit verify", owner("audit", "verify")},
		{"doctor", owner("doctor")},
		{"capture a login", func(t rig.T) *exec.Cmd {
			return b.worker.OwnerCommand("capture", b.plain(t, b.worker, nil).name, "--out", t.TempDir())
		}},
		{"dispatch a signed job", b.dispatching},
		{"replay of " + filepath.Base(b.pages), owner("replay", "--json", b.pages)},
		{"replay of one page, laid out live", owner("replay", "--live", "testpages/pages/behind-a-tab.html")},
	} {
		row, s := "command: "+c.row, b.sides[0]
		for round := 0; round < b.rounds && b.wants(row); round++ {
			b.scoped(row, s, func(t rig.T) {
				cmd := c.command(t)
				b.quiet()
				b.timed(row, s, func() { rig.Output(t, cmd) })
			})
		}
	}
}

func (b *bench) dispatching(t rig.T) *exec.Cmd {
	t.Cleanup(func() { _ = b.worker.OwnerCommand("owner", "close").Run() })
	return b.worker.Command(t.Context(), b.dispatch(t, b.serve(t, flows.Plain(nil)))...)
}

func (b *bench) importing(rows int) func(rig.T) *exec.Cmd {
	return func(t rig.T) *exec.Cmd {
		w := rig.NewWorker(t, b.binary)
		w.OpenVault(rig.QuickKey)
		var export strings.Builder
		export.WriteString("name,url,username,password\n")
		for i := range rows {
			fmt.Fprintf(&export, "Shop %[1]d,https://shop%[1]d.example/login,buyer%[1]d,made-up-%[1]d-password\n", i)
		}
		rig.WriteFile(t, w.Path("export.csv"), export.String())
		return w.OwnerCommand("vault", "import", w.Path("export.csv"))
	}
}
