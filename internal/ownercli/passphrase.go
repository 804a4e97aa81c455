package ownercli

import (
	"errors"
	"os"
	"strings"

	"keyusher/fault"
	"keyusher/internal/cli"
	"keyusher/scrub"
)

// ChangePassphrase is `vault passphrase`.
type ChangePassphrase struct {
	NewFile string `placeholder:"FILE" help:"Read the new passphrase from the first line of a file, or of standard input (-), in place of a prompt."`
}

// Run opens the vault with its passphrase, and gives it a new one.
func (c ChangePassphrase) Run(out *cli.Output) error {
	v, err := unlock(Unlock)
	if err != nil {
		return err
	}
	secret, err := c.read()
	if err != nil {
		return err
	}
	// A space that nobody sees would lock the owner out.
	if text := secret.Reveal(); text == "" || strings.TrimSpace(text) != text {
		return fault.New("no_passphrase", "the new passphrase is empty, or starts or ends with a space, so the old one stays",
			"type one with no space at its ends, or put it in the first line of --new-file")
	}
	if err := v.SetPassphrase(secret, workFactor); err != nil {
		return err
	}
	if os.Getenv(EnvPassphraseFile) != "" {
		out.Say("note: put the new passphrase in the file that %s names", EnvPassphraseFile)
	}
	out.Print(struct{}{}, "changed the passphrase")
	return nil
}

func (c ChangePassphrase) read() (scrub.Secret, error) {
	if c.NewFile != "" {
		return readPassphrase(c.NewFile, "--new-file")
	}
	secret, err := askTwice("New passphrase")
	if errors.Is(err, errNoTerminal) {
		err = fault.New("usage", "there is no terminal on which to ask for the new passphrase", "add --new-file FILE, with it in the first line")
	}
	return secret, err
}
