package serve

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	stdlog "log"
	"net"
	"net/http"
	"os"
	"os/user"
	"strconv"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/net/netutil"

	"keyusher/fault"
	"keyusher/internal/acl"
	"keyusher/internal/api"
	"keyusher/internal/door/httpapi"
	"keyusher/sandbox"
)

// maxConnections bounds each listener, so that a flood on one leaves
// descriptors for the others and for the browsers.
const maxConnections = 4096

// servers are a worker's listeners.
type servers struct {
	log      zerolog.Logger
	launcher *sandbox.Launcher
	running  []*http.Server
	sockets  []string
	failed   chan error
	// markConn, if set, has the doors refuse agents of the worker's own user.
	markConn func(context.Context, net.Conn) context.Context
}

func newServers(log zerolog.Logger, launcher *sandbox.Launcher) *servers {
	return &servers{log: log, launcher: launcher, failed: make(chan error, 1)}
}

// open starts the agent's socket last, since clients take it to mean ready.
func (s *servers) open(o Options, doors httpapi.Doors, keeper httpapi.Keeper) (at Addresses, err error) {
	listen := o.Config.Listen
	// Root can read any user's memory, so refusing it would protect nothing.
	if !listen.AllowSameUser && os.Geteuid() != 0 {
		s.markConn = markOwnUser
	}
	if listen.Address != "" {
		if at.API, err = s.tcp(listen.Address, listen.CertFile, listen.KeyFile, doors.TCP(listen.Hosts)); err != nil {
			return at, err
		}
	}
	if listen.Metrics != "" {
		if at.Metrics, err = s.tcp(listen.Metrics, "", "", doors.Monitor()); err != nil {
			return at, err
		}
	}
	at.Socket = o.Home.Socket()
	ownerSocket, owners := o.Home.OwnerSocket(), []string(nil)
	if owner := o.Config.Owner.User; owner != "" {
		ownerSocket, owners = api.OwnerSocketBeside(at.Socket), []string{owner}
	}
	if err := s.unix(ownerSocket, "", owners, doors.Owner(keeper)); err != nil {
		return at, err
	}
	return at, s.unix(at.Socket, listen.SocketGroup, append(owners, listen.SocketUsers...), doors.Socket())
}

// tlsConfig reads the certificate for each handshake, so a renewal needs no restart.
func tlsConfig(certFile, keyFile string) (*tls.Config, error) {
	if certFile == "" {
		return nil, nil
	}
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(certFile, keyFile)
		return &pair, err
	}
	if _, err := load(nil); err != nil {
		return nil, fault.New("bad_config", fmt.Sprintf("%s and its key_file: %v", certFile, err), "give a PEM certificate and its key")
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: load}, nil
}

// tcp returns the URL that it serves. No sandbox can reach it.
func (s *servers) tcp(address, certFile, keyFile string, handler http.Handler) (string, error) {
	secure, err := tlsConfig(certFile, keyFile)
	if err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", errListen(err)
	}
	s.launcher.Forbid(listener.Addr().(*net.TCPAddr).AddrPort())
	listener, scheme := netutil.LimitListener(listener, maxConnections), "http://"
	if secure != nil {
		listener, scheme = tls.NewListener(listener, secure), "https://"
	}
	s.serve(listener, handler)
	return scheme + listener.Addr().String(), nil
}

func (s *servers) unix(path, group string, users []string, handler http.Handler) error {
	var listener *net.UnixListener
	err := api.WithSocketPath(path, func(short string) (err error) {
		if conn, err := net.Dial("unix", short); err == nil {
			_ = conn.Close()
			return errRunning(path)
		}
		if info, err := os.Lstat(short); err == nil && info.Mode().Type() == fs.ModeSocket {
			_ = os.Remove(short) // left by a worker that was killed
		}
		if listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: short}); err != nil {
			return errListen(err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false) // the short name is gone by then
	s.sockets = append(s.sockets, path)
	if err := cmp.Or(restrict(path, group), admit(path, users)); err != nil {
		_ = listener.Close()
		return fault.New("cannot_listen", fmt.Sprintf("the permissions of %s cannot be set: %v", path, err),
			"name a group in listen.socket_group that the worker's user is in, and users who exist in listen.socket_users")
	}
	s.serve(netutil.LimitListener(peerListener{listener}, maxConnections), handler)
	return nil
}

// restrict leaves a socket to its user, and to a group if one is named.
func restrict(path, group string) error {
	if group == "" {
		return os.Chmod(path, 0o600)
	}
	id, err := strconv.Atoi(group)
	if err != nil {
		found, err := user.LookupGroup(group)
		if err != nil {
			return err
		}
		id, _ = strconv.Atoi(found.Gid)
	}
	if err := os.Chown(path, -1, id); err != nil {
		return err
	}
	return os.Chmod(path, 0o660)
}

// admit opens a socket to users, given by name or number.
func admit(path string, users []string) error {
	for _, name := range users {
		if found, err := user.Lookup(name); err == nil {
			name = found.Uid
		}
		uid, err := strconv.Atoi(name)
		if err != nil {
			return user.UnknownUserError(name)
		}
		if err := acl.Allow(path, uid, acl.Read|acl.Write); err != nil {
			return err
		}
	}
	return nil
}

func errListen(err error) error {
	return fault.New("cannot_listen", fmt.Sprintf("a door cannot be opened: %v", err), "free the address, or choose another in the settings")
}

func (s *servers) serve(listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
		ConnContext: s.markConn,
		ErrorLog:    stdlog.New(s.log.With().Str("level", "warn").Logger(), "", 0),
	}
	s.running = append(s.running, server)
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			select {
			case s.failed <- errListen(err):
			default:
			}
		}
	}()
}

// stop gives the last replies a moment to be written.
func (s *servers) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	for _, path := range s.sockets {
		_ = os.Remove(path)
	}
	for _, server := range s.running {
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
	}
}
