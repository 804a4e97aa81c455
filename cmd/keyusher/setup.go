package main

import (
	"fmt"

	"keyusher/internal/door/cli"
	"keyusher/internal/setup"
)

type setupVerb struct {
	Undo   bool   `xor:"undo" help:"Move the vault and records back to ~/.keyusher, and remove the worker and its user."`
	Owner  string `placeholder:"USER" env:"SUDO_UID" help:"The owner, if not the user who ran sudo."`
	From   string `xor:"undo" placeholder:"DIR" help:"Move this home folder over, in place of ~/.keyusher."`
	Prefix string `placeholder:"DIR" default:"/usr/local" help:"The program is copied to DIR/bin."`
}

func (setupVerb) Help() string {
	return "Run it with sudo. Run it again to restart the worker, after an upgrade or a change to its settings."
}

func (v setupVerb) Run(out *cli.Output) error {
	options := setup.Options{Owner: v.Owner, From: v.From, Prefix: v.Prefix,
		Note: func(format string, args ...any) { out.Say("note: "+format, args...) }}
	if v.Undo {
		result, err := setup.Undo(options)
		if err == nil {
			out.Print(result, fmt.Sprintf("removed the worker %s; your vault is in %s", result.User, result.Home))
		}
		return err
	}
	result, err := setup.Install(options)
	if err != nil {
		return err
	}
	afterBoot := "there is no systemd, so run this command again"
	if result.Systemd {
		afterBoot = "run `keyusher unlock`"
	}
	if v.From != "" {
		options.Note("unset KEYUSHER_HOME wherever it names %s", v.From)
	}
	out.Print(result, fmt.Sprintf("The worker runs as %s, with the vault and settings in %s.\nAfter a reboot, %s.\n"+
		"Next, without sudo: keyusher vault add NAME --url URL", result.User, result.Home, afterBoot))
	return nil
}
