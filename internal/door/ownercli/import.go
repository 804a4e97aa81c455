package ownercli

import (
	"fmt"
	"strings"

	"keyusher/fault"
	"keyusher/internal/csvimport"
	"keyusher/internal/door/cli"
	"keyusher/internal/store/vault"
)

// Import is `vault import`.
type Import struct {
	File    string `arg:"" help:"The exported CSV file, or - for standard input."`
	Replace bool   `help:"Take the file's password where the vault has the same account with another. The entry then needs approval again."`
}

// Run adds the file's logins in one write, none of them approved.
func (c Import) Run(out *cli.Output) error {
	in, err := openInput(c.File)
	if err != nil {
		return fault.New("bad_csv", fmt.Sprintf("nothing was imported: %v", err), "give the path of the exported CSV file")
	}
	defer func() { _ = in.Close() }()
	export, err := csvimport.Read(in)
	if err != nil {
		return err
	}
	v, err := unlockOrCreate()
	if err != nil {
		return err
	}
	var report csvimport.Report
	err = v.Update(func(tx *vault.Tx) (err error) {
		report, err = export.Merge(tx, c.Replace)
		return err
	})
	if err != nil {
		return err
	}
	out.Print(report, describeImport(report))
	return nil
}

func describeImport(report csvimport.Report) string {
	var text strings.Builder
	remarks := func(kind string, remarks []csvimport.Remark) {
		for _, r := range remarks {
			if r.Entry != "" {
				r.Text += " (" + r.Entry + ")"
			}
			fmt.Fprintf(&text, "line %d %s: %s\n", r.Line, kind, r.Text)
		}
	}
	remarks("skipped", report.Skipped)
	remarks("imported", report.Notes)
	for _, name := range report.Replaced {
		fmt.Fprintf(&text, "replaced the values of %s\n", name)
	}
	fmt.Fprintf(&text, "added %d, replaced %d, skipped %d\n", len(report.Added), len(report.Replaced), len(report.Skipped))
	if len(report.Added)+len(report.Replaced) > 0 {
		text.WriteString("No agent can use these until you run `keyusher vault approve NAME`; `keyusher vault list` shows the names.\n" +
			"Delete the export: it holds the passwords in the clear.\n")
	}
	return text.String()
}
