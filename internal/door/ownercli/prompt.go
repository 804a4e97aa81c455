package ownercli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"keyusher/fault"
	"keyusher/internal/backend"
	"keyusher/internal/store/vault"
	"keyusher/internal/totp"
	"keyusher/sandbox"
	"keyusher/secret"
)

// EnvPassphraseFile names the file whose first line is the vault's passphrase.
const EnvPassphraseFile = "KEYUSHER_PASSPHRASE_FILE"

// maxInput bounds a passphrase file and the JSON of one entry.
const maxInput = 1 << 20

var errNoTerminal = errors.New("no terminal")

// workFactor is lowered by tests.
var workFactor = vault.DefaultWorkFactor

// Passphrase returns a vault's passphrase, from KEYUSHER_PASSPHRASE_FILE or a prompt.
func Passphrase(isNew bool) (secret secret.Value, err error) {
	// From here on, other processes of this user cannot read this one's memory.
	if err := sandbox.DisableCoreDumps(); err != nil {
		return secret, err
	}
	switch path := os.Getenv(EnvPassphraseFile); {
	case path != "":
		return readPassphrase(path, EnvPassphraseFile)
	case isNew:
		secret, err = askTwice("Choose a passphrase for the new vault")
	default:
		secret, err = ask("Vault passphrase")
	}
	if errors.Is(err, errNoTerminal) {
		err = fault.New("no_passphrase", "the vault needs its passphrase, and there is no terminal to ask on",
			"set "+EnvPassphraseFile+" to a file that holds it; an agent needs no passphrase, and lists its logins with `keyusher logins`")
	}
	return secret, err
}

// readPassphrase returns the first line of the file that a variable or flag names.
func readPassphrase(path, namedBy string) (secret.Value, error) {
	content, err := readInput(path)
	if err != nil {
		// The error's path is left out: people give the passphrase itself in its place.
		if pathErr, ok := errors.AsType[*os.PathError](err); ok {
			err = pathErr.Err
		}
		return secret.Value{}, fault.New("no_passphrase", fmt.Sprintf("the file that %s names cannot be read: %v", namedBy, err),
			"set it to the path of a file that holds the passphrase, or leave it out to be asked")
	}
	return backend.FirstLine(content), nil
}

func askTwice(question string) (secret.Value, error) {
	secret, err := ask(question)
	if err != nil || secret.Empty() {
		return secret, err
	}
	again, err := ask("The same passphrase again")
	if err == nil && again.Reveal() != secret.Reveal() {
		err = fault.New("wrong_passphrase", "the two passphrases differ, so nothing was stored", "run the command again")
	}
	return secret, err
}

// ReadValues returns old changed by the JSON in a file, which is "-" for
// standard input. With no file it prompts, and an empty answer keeps a value.
func ReadValues(jsonFile string, old backend.Values) (backend.Values, error) {
	change, err := readChange(jsonFile, !old.Empty())
	if err != nil {
		return old, err
	}
	return change(old)
}

// valueChange is read before the vault is locked, and applied under the lock.
type valueChange func(backend.Values) (backend.Values, error)

func readChange(jsonFile string, editing bool) (valueChange, error) {
	if jsonFile == "" {
		return promptChange(editing)
	}
	content, err := readInput(jsonFile)
	if err != nil {
		// Not quoted: people give the JSON itself in place of a file.
		return nil, fault.New("bad_json", "--from-json names no file that can be read, or one larger than 1 MiB",
			"write --from-json - and send the JSON on standard input; never put it in an argument")
	}
	change := func(old backend.Values) (backend.Values, error) { return old.WithJSON(content) }
	_, err = change(backend.Values{})
	return change, err
}

func promptChange(editing bool) (valueChange, error) {
	hint := "not shown; Enter for none"
	if editing {
		hint = "not shown; Enter keeps it"
	}
	var typed backend.Values
	var err error
	if typed.Username, err = ask("Username (" + hint + ")"); errors.Is(err, errNoTerminal) {
		return nil, fault.New("usage", "there is no terminal on which to ask for the username and password",
			`add --from-json - and send {"username": "…", "password": "…"} on standard input`)
	}
	if err == nil {
		typed.Password, err = ask("Password (" + hint + ")")
	}
	for question := "TOTP key"; err == nil; {
		var key secret.Value
		if key, err = ask(question + " (" + hint + ")"); err != nil {
			break
		}
		var malformed error
		if typed.TOTP, malformed = totp.Parse(key.Reveal()); malformed == nil {
			break
		}
		question = "Try again, since " + fault.From(malformed).Message
	}
	return func(v backend.Values) (backend.Values, error) {
		if !typed.Username.Empty() {
			v.Username = typed.Username
		}
		if !typed.Password.Empty() {
			v.Password = typed.Password
		}
		if !typed.TOTP.Empty() {
			v.TOTP = typed.TOTP
		}
		return v, nil
	}, err
}

func openInput(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(os.Stdin), nil
	}
	return os.Open(path)
}

func readInput(path string) ([]byte, error) {
	in, err := openInput(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	content, err := io.ReadAll(io.LimitReader(in, maxInput+1))
	if len(content) > maxInput {
		return nil, errors.New("it is larger than 1 MiB")
	}
	return content, err
}

// ask reads a line from the terminal without echo. Standard input may be busy
// with JSON or CSV, so the terminal is opened by name.
func ask(question string) (secret.Value, error) {
	if !term.IsTerminal(int(os.Stdin.Fd())) && !term.IsTerminal(int(os.Stderr.Fd())) {
		return secret.Value{}, errNoTerminal
	}
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return secret.Value{}, errNoTerminal
	}
	defer func() { _ = tty.Close() }()
	fd := int(tty.Fd())
	before, err := term.GetState(fd)
	if err != nil {
		return secret.Value{}, errNoTerminal
	}
	// Dying of Ctrl-C would leave the terminal without echo.
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(interrupted)

	_, _ = fmt.Fprint(tty, question+": ")
	defer func() { _, _ = fmt.Fprintln(tty) }()
	answer := make(chan secret.Value, 1)
	go func() {
		defer close(answer)
		if line, err := term.ReadPassword(fd); err == nil {
			answer <- secret.New(string(line))
		}
	}()
	select {
	case secret, answered := <-answer:
		if answered {
			return secret, nil
		}
	case <-interrupted:
		_ = term.Restore(fd, before)
	}
	return secret.Value{}, fault.New("cancelled", "the prompt got no answer", "run the command again")
}
