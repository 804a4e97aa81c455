package ownercli

import (
	"errors"
	"os"
	"strings"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/door/cli"
	"keyusher/internal/serve"
	"keyusher/secret"
)

// ChangePassphrase is `vault passphrase`.
type ChangePassphrase struct {
	NewFile string `placeholder:"FILE" help:"Read the new passphrase from the first line of a file, or of standard input (-), in place of a prompt."`
}

// Run opens the vault with its passphrase, and gives it a new one.
func (c ChangePassphrase) Run(out *cli.Output) error {
	v, err := unlock()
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
	if err := v.setPassphrase(secret); err != nil {
		return err
	}
	if os.Getenv(EnvPassphraseFile) != "" {
		out.Say("note: put the new passphrase in the file that %s names", EnvPassphraseFile)
	}
	out.Print(struct{}{}, "changed the passphrase")
	return nil
}

// setPassphrase has a running worker make the change, since only so does it
// have the new key from the moment that the file needs it.
func (v unlocked) setPassphrase(newer secret.Value) error {
	if !v.installed {
		lock, err := serve.LockHome(v.home)
		if err == nil {
			defer func() { _ = lock.Close() }()
			return v.SetPassphrase(newer, workFactor)
		}
		if fault.From(err).Code != "already_serving" {
			return err
		}
	}
	_, err := v.door().ask(api.PassphrasePath, api.VaultRequest{Passphrase: []byte(v.passphrase.Reveal()), New: []byte(newer.Reveal())})
	return err
}

func (c ChangePassphrase) read() (secret.Value, error) {
	if c.NewFile != "" {
		return readPassphrase(c.NewFile, "--new-file")
	}
	secret, err := askTwice("New passphrase")
	if errors.Is(err, errNoTerminal) {
		err = fault.New("usage", "there is no terminal on which to ask for the new passphrase", "add --new-file FILE, with it in the first line")
	}
	return secret, err
}
