package serve

import (
	"context"
	"crypto/tls"
	"errors"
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
	"keyusher/internal/api"
	"keyusher/internal/httpapi"
	"keyusher/sandbox"
	"keyusher/scrub"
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
}

func newServers(log zerolog.Logger, launcher *sandbox.Launcher) *servers {
	return &servers{log: log, launcher: launcher, failed: make(chan error, 1)}
}

// open starts the agent's socket last, since clients take it to mean ready.
func (s *servers) open(o Options, doors httpapi.Doors, ownerToken scrub.Secret) (at Addresses, err error) {
	listen := o.Config.Listen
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
	if err := s.unix(o.Home.OwnerSocket(), "", doors.Owner(ownerToken)); err != nil {
		return at, err
	}
	at.Socket = o.Home.Socket()
	return at, s.unix(at.Socket, listen.SocketGroup, doors.Socket())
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
		return nil, fault.Newf("bad_config", "give a PEM certificate and its key", "%s and its key_file: %v", certFile, err)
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

func (s *servers) unix(path, group string, handler http.Handler) error {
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
	if err := restrict(path, group); err != nil {
		_ = listener.Close()
		return fault.Newf("cannot_listen", "name a group in listen.socket_group that the worker's user is in",
			"the permissions of %s cannot be set: %v", path, err)
	}
	s.serve(netutil.LimitListener(listener, maxConnections), handler)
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

func errListen(err error) error {
	return fault.Newf("cannot_listen", "free the address, or choose another in the settings", "a door cannot be opened: %v", err)
}

func (s *servers) serve(listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
		ErrorLog: stdlog.New(s.log.With().Str("level", "warn").Logger(), "", 0),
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
