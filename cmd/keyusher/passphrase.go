package main

import (
	"fmt"
	"os"

	"golang.org/x/term"

	"keyusher/fault"
	"keyusher/internal/backend"
	"keyusher/internal/ownercli"
	"keyusher/scrub"
)

// askPassphrase returns the passphrase for a worker, which opens the vault itself.
func askPassphrase() (scrub.Secret, error) {
	const fix = "set " + ownercli.EnvPassphraseFile + " to a file that holds the passphrase, or unset it and run this in a terminal"
	if path := os.Getenv(ownercli.EnvPassphraseFile); path != "" {
		content, err := os.ReadFile(path)
		if err != nil {
			return scrub.Secret{}, fault.New("no_passphrase", "the file that "+ownercli.EnvPassphraseFile+" names cannot be read", fix)
		}
		return backend.FirstLine(content), nil
	}
	_, _ = fmt.Fprint(os.Stderr, "Vault passphrase: ")
	line, err := term.ReadPassword(int(os.Stdin.Fd()))
	_, _ = fmt.Fprintln(os.Stderr)
	if err != nil {
		return scrub.Secret{}, fault.New("no_passphrase", "the vault needs its passphrase, and there is no terminal to ask on", fix)
	}
	return scrub.NewSecret(string(line)), nil
}
