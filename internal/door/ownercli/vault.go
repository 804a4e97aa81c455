// Package ownercli is the `keyusher vault` verbs, and the prompts for the
// passphrase and for secrets. No secret is an argument, and no verb prints a login's own.
package ownercli

import (
	"fmt"

	"keyusher/fault"
	"keyusher/internal/backend"
	"keyusher/internal/door/cli"
	"keyusher/internal/store/vault"
)

// Vault is the kong command. Each verb's Run takes the bound *cli.Output.
type Vault struct {
	Add     Add     `cmd:"" help:"Add a login. The first one creates the vault."`
	List    List    `cmd:"" aliases:"ls" help:"List the entries, without their secrets."`
	Edit    Edit    `cmd:"" help:"Change an entry, and release it if it is held. With no flags, prompt for new values."`
	Remove  Remove  `cmd:"" aliases:"rm,delete" help:"Delete entries."`
	Release Release `cmd:"" help:"Let held entries be tried again as they are."`
	Approve Approve `cmd:"" help:"Let agents use imported entries."`
	Import  Import  `cmd:"" help:"Import a CSV export of Bitwarden, 1Password, Chrome, Firefox, KeePass, Proton Pass or Dashlane."`
	Forget  Forget  `cmd:"" help:"Delete remembered sessions."`
	Rotate  Rotate  `cmd:"" help:"Change an entry's password on its site, to a generated one. Needs the worker."`

	Kept    ListKept `cmd:"" help:"List the secrets that agents have kept or generated."`
	Reveal  Reveal   `cmd:"" help:"Print a kept or generated secret."`
	Discard Discard  `cmd:"" help:"Delete a kept or generated secret."`

	Passphrase ChangePassphrase `cmd:"" help:"Change the vault's passphrase."`
}

// forget deletes sessions that a change to their entries has made useless. The
// change is stored by now, so a failure is only advice.
func (v unlocked) forget(out *cli.Output, entries ...vault.Entry) {
	for _, entry := range entries {
		if entry.Remember == 0 {
			continue
		}
		if _, err := v.forgetSessions(entry.Name); err != nil {
			out.Say("note: %s", fault.From(err).Message)
		}
	}
}

// changeEach changes all the named entries or none, and returns them as they were.
func (v unlocked) changeEach(names []string, change func(*vault.Tx, string) error) (before []vault.Entry, err error) {
	err = v.Update(func(tx *vault.Tx) error {
		before = nil
		seen := map[string]bool{}
		for _, name := range names {
			if seen[name] {
				continue
			}
			seen[name] = true
			entry, err := tx.Get(name)
			if err != nil {
				return err
			}
			if err := change(tx, name); err != nil {
				return err
			}
			before = append(before, entry)
		}
		return nil
	})
	return before, err
}

func printChanged(out *cli.Output, done string, entries []vault.Entry) {
	names := []string{}
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	text := done + " " + count(len(names), "entry", "entries")
	if len(names) == 1 {
		text = done + " " + names[0]
	}
	out.Print(struct {
		Names []string `json:"names"`
	}{names}, text)
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

func needNamesOrAll(names []string, all bool) error {
	if (len(names) > 0) == all {
		return fault.New("usage", "give either names or --all", "`keyusher vault list` shows the names")
	}
	return nil
}

// Remove is `vault remove`.
type Remove struct {
	Names []string `arg:"" name:"name" help:"The entries."`
}

// Run deletes the entries and their remembered sessions.
func (c Remove) Run(out *cli.Output) error {
	_, removed, err := changeAndForget(out, c.Names, (*vault.Tx).Remove)
	if err == nil {
		printChanged(out, "removed", removed)
	}
	return err
}

// Release is `vault release`.
type Release struct {
	Names []string `arg:"" name:"name" help:"The entries."`
}

// Run gives the entries new revisions, which ends their holds.
func (c Release) Run(out *cli.Output) error {
	v, released, err := changeAndForget(out, c.Names, (*vault.Tx).Release)
	if err == nil {
		err = v.releaseShared(released...)
	}
	if err == nil {
		printChanged(out, "released", released)
	}
	return err
}

func changeAndForget(out *cli.Output, names []string, change func(*vault.Tx, string) error) (unlocked, []vault.Entry, error) {
	v, err := unlock()
	if err != nil {
		return v, nil, err
	}
	before, err := v.changeEach(names, change)
	if err == nil {
		v.forget(out, before...)
	}
	return v, before, err
}

// Approve is `vault approve`.
type Approve struct {
	Names []string `arg:"" name:"name" optional:"" help:"The entries."`
	All   bool     `help:"Every entry that is not approved yet."`
	Ask   bool     `help:"Still wait for the owner's approval at each login."`
}

// Run approves the entries.
func (c Approve) Run(out *cli.Output) error {
	if err := needNamesOrAll(c.Names, c.All); err != nil {
		return err
	}
	v, err := unlock()
	if err != nil {
		return err
	}
	entries, err := v.List()
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if c.All && entry.Approval == vault.Pending {
			c.Names = append(c.Names, entry.Name)
		}
	}
	before, err := v.changeEach(c.Names, func(tx *vault.Tx, name string) error { return tx.SetApproval(name, approval(c.Ask)) })
	if err != nil {
		return err
	}
	printChanged(out, "approved", before)
	return nil
}

// Forget is `vault forget`.
type Forget struct {
	Names []string `arg:"" name:"name" optional:"" help:"Entries, or the BACKEND:PATH of signed jobs' secrets."`
	All   bool     `help:"Every remembered session."`
}

// Run deletes every caller's remembered sessions for the names.
func (c Forget) Run(out *cli.Output) error {
	if err := needNamesOrAll(c.Names, c.All); err != nil {
		return err
	}
	v, err := unlock()
	if err != nil {
		return err
	}
	total := 0
	if c.All {
		if total, err = v.forgetSessions(""); err != nil {
			return err
		}
	}
	for _, name := range c.Names {
		// A mistyped name must not pass for a forgotten session.
		if _, err := v.Get(name); err != nil && !isRef(name) {
			return err
		}
		forgotten, err := v.forgetSessions(name)
		if err != nil {
			return err
		}
		total += forgotten
	}
	out.Print(struct {
		Forgotten int `json:"forgotten"`
	}{total}, "forgot "+count(total, "session", "sessions"))
	return nil
}

func isRef(name string) bool {
	_, err := backend.ParseRef(name)
	return err == nil
}
