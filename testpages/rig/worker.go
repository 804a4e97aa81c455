package rig

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/client"
	"keyusher/internal/config"
	"keyusher/internal/store/vault"
	"keyusher/internal/totp"
	"keyusher/origin"
	"keyusher/secret"
	"keyusher/testpages/flows"
)

// QuickKey is a work factor at which a vault opens at once.
const QuickKey = 4

// Build returns the binary that KEYUSHER_BIN names, or else builds one in dir.
func Build(dir string) (string, error) {
	if named := os.Getenv("KEYUSHER_BIN"); named != "" {
		return filepath.Abs(named)
	}
	binary := filepath.Join(dir, "keyusher")
	build := exec.Command("go", "build", "-o", binary, "keyusher/cmd/keyusher")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if text, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build keyusher: %w\n%s", err, text)
	}
	return binary, nil
}

// Worker is `keyusher serve` in a home of its own.
type Worker struct {
	// Root holds the home and temporary folders, the passphrase and serve.log.
	Root string
	// Server is the latest process that Start began, and Ended closes with it.
	Server *exec.Cmd
	Ended  <-chan struct{}
	// Token, if set, is what each command bears.
	Token string

	t                  T
	binary, passphrase string
}

// NewWorker makes the folders. It starts nothing.
func NewWorker(t T, binary string) *Worker {
	w := &Worker{Root: shortTempDir(t), t: t, binary: binary, passphrase: rand.Text()}
	WriteFile(t, w.Path("passphrase"), w.passphrase)
	// In a container, a root worker's browser is another user with its profile in there.
	Check(t, errors.Join(os.Mkdir(w.Path("tmp"), 0o711), os.Chmod(w.Root, 0o711)))
	return w
}

// Path returns the path of a file under Root.
func (w *Worker) Path(name string) string { return filepath.Join(w.Root, name) }

// Home is the worker's home folder.
func (w *Worker) Home() api.Home { return api.Home(w.Path("home")) }

// Command is the agent's, so it has no passphrase.
func (w *Worker) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, w.binary, args...)
	cmd.Env = append(os.Environ(), "KEYUSHER_HOME="+w.Path("home"), "TMPDIR="+w.Path("tmp"), "KEYUSHER_LISTEN_ALLOW_SAME_USER=true")
	if w.Token != "" {
		cmd.Env = append(cmd.Env, api.EnvToken+"="+w.Token)
	}
	return cmd
}

// OwnerCommand has the passphrase.
func (w *Worker) OwnerCommand(args ...string) *exec.Cmd {
	cmd := w.Command(w.t.Context(), args...)
	cmd.Env = append(cmd.Env, "KEYUSHER_PASSPHRASE_FILE="+w.Path("passphrase"))
	return cmd
}

// OpenVault opens the vault in this process. The work factor is for a new one.
func (w *Worker) OpenVault(workFactor int) *vault.Vault {
	w.t.Helper()
	v, err := vault.OpenOrCreate(w.Path("home"), secret.New(w.passphrase), workFactor)
	Check(w.t, err)
	return v
}

// Configure writes the settings, a line of TOML each.
func (w *Worker) Configure(settings ...string) {
	WriteFile(w.t, w.Home().Config(), strings.Join(settings, "\n"))
}

// NATSSettings opens the table [nats], with a user's credentials and no address.
func NATSSettings(n config.NATS) string {
	return fmt.Sprintf("[nats]\nuser = %q\npassword_file = %q\nca_file = %q\n", n.User, n.PasswordFile, n.CAFile)
}

// NewAgent returns the setting that admits a further agent, and its door.
func (w *Worker) NewAgent(name string) (setting string, door client.Socket) {
	door = w.Socket()
	door.Token = rand.Text()
	WriteFile(w.t, w.Path(name+".token"), door.Token)
	return fmt.Sprintf("agents.%s.token_file = %q", name, w.Path(name+".token")), door
}

// Socket is the local agent's door.
func (w *Worker) Socket() client.Socket { return client.Socket{Path: w.Home().File("worker.sock")} }

// Start returns once the worker answers. A wrapper is a command that runs it.
func (w *Worker) Start(wrapper ...string) {
	w.t.Helper()
	w.Server = w.OwnerCommand("serve")
	if len(wrapper) > 0 {
		w.Server.Path, w.Server.Err = exec.LookPath(wrapper[0])
		w.Server.Args = append(wrapper, w.Server.Args...)
	}
	w.Ended = StartServer(w.t, w.Server, w.Path("serve.log"), func() bool {
		return w.Socket().Call(w.t.Context(), api.Request{Op: api.Sessions}).OK
	})
}

// Metric returns the value of one series.
func (w *Worker) Metric(series string) float64 {
	w.t.Helper()
	socket := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", w.Socket().Path)
	}}
	text := Fetch(w.t, &http.Client{Transport: socket}, http.MethodGet, "http://localhost/metrics", "", "")
	value, err := strconv.ParseFloat(Extract(w.t, `(?m)^`+series+` (\S+)$`, text), 64)
	Check(w.t, err)
	return value
}

// Await returns once a series has the value.
func (w *Worker) Await(series string, value float64) {
	w.t.Helper()
	Eventually(w.t, fmt.Sprint(series, " is ", value), func() bool { return w.Metric(series) == value })
}

// Put stores an entry.
func Put(t T, v *vault.Vault, entry vault.Entry) {
	t.Helper()
	Check(t, v.Update(func(tx *vault.Tx) error { return tx.Put(entry) }))
}

// Entry returns the vault entry that logs in to a flow.
func Entry(t T, name string, run *flows.Run) vault.Entry {
	t.Helper()
	credential, err := run.Vault.Credential(t.Context())
	Check(t, err)
	values := backend.Values{Username: credential.Username, Password: credential.Password, Fields: credential.Fields}
	if credential.HasCode {
		values.TOTP, err = totp.Parse(run.Seed)
		Check(t, err)
	}
	return vault.Entry{
		Name: name, URL: run.URL("/"), Origins: origin.Set{run.Provider}, Reach: origin.Set{run.Third},
		Values: values, Approval: vault.Approved,
	}
}

// NewNetwork returns the flows' network, and the settings with which a worker reaches it.
func NewNetwork(t T) (network *flows.Network, settings []string) {
	t.Helper()
	network, err := flows.NewNetwork(t.TempDir())
	Check(t, err)
	settings = []string{fmt.Sprintf("sandbox.ca_files = [%q]", network.Config().CAFiles[0])}
	for name, address := range network.Config().Hosts {
		settings = append(settings, fmt.Sprintf("sandbox.hosts.%q = %q", name, address))
	}
	return network, settings
}

// Serve plays a flow until the test ends.
func Serve(t T, network *flows.Network, flow flows.Flow) *flows.Run {
	t.Helper()
	run, err := network.Start(flow)
	Check(t, err)
	t.Cleanup(run.Close)
	return run
}

// Result is a login's outcome, or else the error's code, or "ok".
func Result(reply api.Reply) string {
	switch {
	case reply.Outcome != "":
		return reply.Outcome
	case reply.Error != nil:
		return reply.Error.Code
	}
	return "ok"
}
