package backend

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"keyusher/fault"
	"keyusher/secret"
)

const (
	pathMark  = "{path}"
	maxOutput = 1 << 20
	// pipeGrace is how long a daemon that the program started may keep its output open.
	pipeGrace = time.Second
)

// command is a program that prints a secret. No shell reads its arguments.
type command struct {
	name
	cfg   CommandConfig
	parse func(n name, path string, output []byte) (Values, error)
}

func openCommand(n name, cfg CommandConfig) (source, error) { return newCommand(n, cfg) }

func newCommand(n name, cfg CommandConfig) (*command, error) {
	c := &command{name: n, cfg: cfg}
	switch cmp.Or(cfg.Format, "json") {
	case "json":
		c.parse = parseJSON
	case "pass":
		c.parse = parsePass
	case "1password":
		c.parse = parse1Password
	case "bitwarden":
		c.parse = parseBitwarden
	default:
		return nil, n.misconfigured(`format must be "json", "pass", "1password" or "bitwarden"`)
	}
	if len(cfg.Run) == 0 || strings.Contains(cfg.Run[0], pathMark) {
		return nil, n.misconfigured(`run must be a program and then its arguments, such as ["pass", "show", "{path}"]`)
	}
	for i, argument := range cfg.Run[1:] {
		if strings.Contains(argument, pathMark) && isScriptFlag(cfg.Run[i]) {
			return nil, n.misconfigured(`{path} after %s would run as code; pass it as an argument of its own after the script`, cfg.Run[i])
		}
	}
	if slices.ContainsFunc(cfg.Env, func(variable string) bool { return strings.Contains(variable, "=") }) {
		return nil, n.misconfigured("env lists the names of the worker's variables, without values")
	}
	if _, err := exec.LookPath(cfg.Run[0]); err != nil {
		return nil, n.misconfigured("run: %v", err)
	}
	return c, nil
}

// isScriptFlag reports whether a shell or an interpreter runs the next argument.
func isScriptFlag(argument string) bool {
	return slices.Contains([]string{"-c", "-lc", "-ec", "-euc", "-e", "--eval"}, argument)
}

func (c *command) close() {}

func (c *command) secrets(ref Ref) (secret.Source, error) {
	if err := vaultOnly(ref); err != nil {
		return nil, err
	}
	return &lazySecrets{fetch: func(ctx context.Context) (Values, error) {
		if err := c.sync(ctx); err != nil {
			return Values{}, err
		}
		output, err := c.run(ctx, c.cfg.Run[1:], ref.Path)
		if err != nil {
			return Values{}, err
		}
		return c.parse(c.name, ref.Path, output)
	}}, nil
}

// sync brings Bitwarden's cache up to date. `bw get` never does, and would serve
// a password that has since been changed.
func (c *command) sync(ctx context.Context) error {
	if c.cfg.Format != "bitwarden" || filepath.Base(c.cfg.Run[0]) != "bw" {
		return nil
	}
	_, err := c.run(ctx, []string{"sync", "--nointeraction"}, "sync")
	if err != nil && fault.From(err).Code == "backend_failed" {
		return fault.New("backend_unreachable", c.says("`bw sync` failed, so its items may be out of date"),
			"run `bw sync` as the worker's user to read its message")
	}
	return err
}

func (c *command) run(ctx context.Context, arguments []string, path string) ([]byte, error) {
	ctx, cancel := c.cfg.Timeout.bound(ctx)
	defer cancel()
	arguments = slices.Clone(arguments)
	for i := range arguments {
		arguments[i] = strings.ReplaceAll(arguments[i], pathMark, path)
	}
	cmd := exec.CommandContext(ctx, c.cfg.Run[0], arguments...)
	cmd.Env = []string{}
	for _, variable := range append([]string{"PATH", "HOME"}, c.cfg.Env...) {
		if value, set := os.LookupEnv(variable); set {
			cmd.Env = append(cmd.Env, variable+"="+value)
		}
	}
	// In a session of its own it cannot prompt on the worker's terminal, and a
	// time-out ends its children too.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = pipeGrace
	stdout, stderr := &boundedBuffer{onFull: cancel}, &boundedBuffer{onFull: cancel}
	cmd.Stdout, cmd.Stderr = stdout, stderr

	err := cmd.Run()
	switch {
	case stdout.full || stderr.full:
		return nil, fault.New("backend_failed", c.says("%s printed more than 1 MiB", c.cfg.Run[0]), "make it print the one secret alone")
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return stdout.content.Bytes(), nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, c.slow(c.cfg.Timeout)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, c.explain(err, strings.ToLower(stderr.content.String()), path)
}

// explain sorts a failure by what the program said, which is never passed on:
// it may hold a secret.
func (c *command) explain(err error, said, path string) error {
	saidAny := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(said, phrase) })
	}
	switch {
	case saidAny("is locked", "not logged in", "signed in", "decryption failed", "session expired"):
		return fault.New("backend_sealed", c.says("%s is locked or signed out", c.cfg.Run[0]),
			"unlock it for the worker's user, and list the variables that it needs in the back end's env")
	case saidAny("more than one"):
		return fault.New("secret_ambiguous", c.says("more than one item matches %s", path), "refer to the item by its ID")
	case saidAny("not in the password store", "isn't an item") || strings.HasPrefix(said, "not found"):
		return c.missing(path, "correct the path, or add the item")
	}
	return fault.New("backend_failed", c.says("%s failed for %s: %v", c.cfg.Run[0], path, err),
		"run it by hand as the worker's user to read its message; it gets only PATH, HOME and the variables in the back end's env")
}

// boundedBuffer keeps at most maxOutput bytes.
type boundedBuffer struct {
	content bytes.Buffer
	full    bool
	onFull  func()
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.full = b.full || b.content.Len()+len(p) > maxOutput; b.full {
		b.onFull()
		return len(p), nil
	}
	return b.content.Write(p)
}
