package api

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"keyusher/fault"
)

// The environment of a client.
const (
	EnvHome   = "KEYUSHER_HOME"
	EnvSocket = "KEYUSHER_SOCKET"
	EnvURL    = "KEYUSHER_URL"   // a worker's TCP address, in place of the socket
	EnvToken  = "KEYUSHER_TOKEN" // an agent's, a session's or a dispatcher's token
)

const socketName = "worker.sock"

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
		dir = string(HomeIn(user))
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// HomeIn returns the default home folder of a user whose own folder is dir.
func HomeIn(dir string) Home { return Home(filepath.Join(dir, ".keyusher")) }

// Installed names a worker that `keyusher setup` made for one owner, and also
// its user, its folders and its unit.
type Installed string

// InstalledFor returns the name for an owner's user id. It need not exist.
func InstalledFor(uid int) Installed { return Installed("keyusher-" + strconv.Itoa(uid)) }

// Home is the worker's own home folder, which only its user can enter.
func (i Installed) Home() Home { return Home("/var/lib/" + i) }

// SocketDir holds both sockets.
func (i Installed) SocketDir() string { return "/run/" + string(i) }

// Socket is the agent's door.
func (i Installed) Socket() string { return filepath.Join(i.SocketDir(), socketName) }

// OwnerSocket is the owner's door.
func (i Installed) OwnerSocket() string { return OwnerSocketBeside(i.Socket()) }

// Installed returns the worker that has taken this folder's place. Only the
// user's default folder has one, so KEYUSHER_HOME still names a worker apart.
func (h Home) Installed() (Installed, bool) {
	installed := InstalledFor(os.Getuid())
	if user, err := os.UserHomeDir(); err != nil || h != HomeIn(user) {
		return "", false
	}
	_, err := os.Lstat(string(installed.Home()))
	return installed, err == nil
}

// UserOf returns the id of the user who owns a file.
func UserOf(path string) (int, error) {
	var info syscall.Stat_t
	err := syscall.Stat(path, &info)
	return int(info.Uid), err
}

// File returns the path of a file in the folder.
func (h Home) File(name string) string { return filepath.Join(string(h), name) }

// Socket is the agent's and the dispatcher's door. $KEYUSHER_SOCKET moves it,
// for an agent whose user cannot enter the home folder.
func (h Home) Socket() string {
	if path := os.Getenv(EnvSocket); path != "" {
		return path
	}
	if installed, ok := h.Installed(); ok {
		return installed.Socket()
	}
	return h.File(socketName)
}

// OwnerSocket is the owner's door. Each call on it needs the owner's token.
func (h Home) OwnerSocket() string {
	if installed, ok := h.Installed(); ok {
		return installed.OwnerSocket()
	}
	return OwnerSocketBeside(h.File(socketName))
}

// OwnerSocketBeside returns the owner's door in the folder of the agent's.
func OwnerSocketBeside(socket string) string {
	return filepath.Join(filepath.Dir(socket), "owner.sock")
}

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
