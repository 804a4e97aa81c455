package api

import (
	"os"
	"path/filepath"

	"keyusher/fault"
)

// The environment of a client.
const (
	EnvHome  = "KEYUSHER_HOME"
	EnvURL   = "KEYUSHER_URL"   // a worker's TCP address, in place of the socket
	EnvToken = "KEYUSHER_TOKEN" // an agent's, a session's or a dispatcher's token
)

// Home is the folder that holds the vault, the sockets and the worker's records.
type Home string

// FindHome returns $KEYUSHER_HOME, or ~/.keyusher. It creates nothing.
func FindHome() (Home, error) {
	dir := os.Getenv(EnvHome)
	if dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fault.New("bad_config", "there is no home folder, since HOME is not set", "set "+EnvHome+" to a folder for keyusher")
		}
		dir = filepath.Join(user, ".keyusher")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// File returns the path of a file in the folder.
func (h Home) File(name string) string { return filepath.Join(string(h), name) }

// Socket is the agent's and the dispatcher's door. $KEYUSHER_SOCKET moves it,
// for an agent whose user cannot enter the home folder.
func (h Home) Socket() string {
	if path := os.Getenv("KEYUSHER_SOCKET"); path != "" {
		return path
	}
	return h.File("worker.sock")
}

// OwnerSocket is the owner's door. Each call on it needs the owner's token.
func (h Home) OwnerSocket() string { return h.File("owner.sock") }

// Config is the configuration file, which need not exist.
func (h Home) Config() string { return h.File("config.toml") }

// AuditLog is the audit trail.
func (h Home) AuditLog() string { return h.File("audit.jsonl") }

// Ledger is the record of attempts, holds and used jobs.
func (h Home) Ledger() string { return h.File("ledger.jsonl") }

// maxSocketPath is what sun_path holds on macOS; Linux has four bytes more.
const maxSocketPath = 103

// WithSocketPath calls use with a name for the socket that is short enough to
// bind or connect to. A deep folder is reached through a passing symbolic link.
func WithSocketPath(path string, use func(short string) error) error {
	if len(path) <= maxSocketPath {
		return use(path)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	// $TMPDIR may be just as deep.
	private, err := os.MkdirTemp("/tmp", "keyusher")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(private) }()
	link := filepath.Join(private, "d")
	if err := os.Symlink(dir, link); err != nil {
		return err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}
