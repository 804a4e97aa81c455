package serve

import (
	"context"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"

	"keyusher/internal/door/httpapi"
)

// markOwnUser tells the doors whether a connection comes from this process's user.
func markOwnUser(ctx context.Context, conn net.Conn) context.Context {
	return httpapi.WithOwnUser(ctx, sync.OnceValue(func() bool {
		switch remote := conn.RemoteAddr().(type) {
		case peer:
			return remote.uid == os.Geteuid()
		case *net.TCPAddr:
			local := conn.LocalAddr().(*net.TCPAddr)
			return (remote.IP.IsLoopback() || remote.IP.Equal(local.IP)) && ownsConnection(remote.Port, local.Port)
		}
		return false
	}))
}

// ownsConnection looks in Linux's tables for this user's end of a connection.
func ownsConnection(fromPort, toPort int) bool {
	const localColumn, remoteColumn, uidColumn = 1, 2, 7
	from, to, uid := fmt.Sprintf(":%04X", fromPort), fmt.Sprintf(":%04X", toPort), strconv.Itoa(os.Geteuid())
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		rows, _ := os.ReadFile(table) // there may be no IPv6
		for row := range strings.Lines(string(rows)) {
			cells := strings.Fields(row)
			if len(cells) > uidColumn && strings.HasSuffix(cells[localColumn], from) && strings.HasSuffix(cells[remoteColumn], to) && cells[uidColumn] == uid {
				return true
			}
		}
	}
	return false
}

// peerListener gives each connection its peer's user as the remote address,
// which is all that shows through the listeners that wrap this one.
type peerListener struct{ *net.UnixListener }

type peerConn struct {
	*net.UnixConn
	peer peer
}

type peer struct{ uid int }

func (peer) Network() string  { return "unix" }
func (p peer) String() string { return "user " + strconv.Itoa(p.uid) }

func (c peerConn) RemoteAddr() net.Addr { return c.peer }

func (l peerListener) Accept() (net.Conn, error) {
	conn, err := l.AcceptUnix()
	if err != nil {
		return nil, err
	}
	who := peer{os.Geteuid()} // a peer who cannot be told apart is refused
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if uid, err := peerUID(int(fd)); err == nil {
				who.uid = int(uid)
			}
		})
	}
	return peerConn{conn, who}, nil
}
