// Package client calls a worker on its Unix socket.
//
// It writes the one HTTP request itself: net and net/http would have to be
// initialised first, and with them most of the binary. Package remote reaches
// a worker over TCP.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"keyusher/fault"
	"keyusher/internal/api"
)

// maxReplyBytes bounds a reply, far above the largest view.
const maxReplyBytes = 256 << 20

// Socket is an api.Service on a Unix socket. Token may be empty.
type Socket struct{ Path, Token string }

// Agent returns the agent's door to the worker that the environment names.
func Agent() (Socket, error) {
	home, err := api.FindHome()
	if err != nil {
		return Socket{}, err
	}
	token, err := Token()
	return Socket{Path: home.Socket(), Token: token}, err
}

// Token returns the bearer token in the environment, if there is one.
func Token() (string, error) {
	token := strings.TrimPrefix(strings.TrimSpace(os.Getenv(api.EnvToken)), "Bearer ")
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fault.New("bad_config", api.EnvToken+" holds a space, a line break or a letter outside ASCII", "set it to the token alone")
	}
	return token, nil
}

// Call sends the request once and waits for the reply.
func (s Socket) Call(ctx context.Context, req api.Request) api.Reply {
	body, err := json.Marshal(req)
	if err != nil {
		return api.Failure(err)
	}
	conn, err := dial(s.Path)
	if err != nil {
		return api.Failure(dialFault(s.Path, err))
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	// An HTTP/1.0 reply is never chunked, and ends with the connection.
	request := fmt.Appendf(nil, "POST %s HTTP/1.0\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n", req.Op.Path(), len(body))
	if s.Token != "" {
		request = fmt.Appendf(request, "Authorization: Bearer %s\r\n", s.Token)
	}
	// A worker that refuses a request may answer before it has read all of it.
	_, writeErr := conn.Write(append(append(request, "\r\n"...), body...))
	response, readErr := ReadBounded(conn)
	head, body, _ := bytes.Cut(response, []byte("\r\n\r\n"))
	status, _, _ := bytes.Cut(head, []byte("\r\n"))
	return Decode(string(status), body, cmp.Or(ctx.Err(), writeErr, readErr))
}

// ReadBounded reads a response to its end, or to the limit on a reply.
func ReadBounded(response io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(response, maxReplyBytes))
}

// Decode returns the Reply in a response's body. If there is none, it explains
// that by the response's status line or by the error that cut it short.
func Decode(status string, body []byte, cut error) api.Reply {
	var reply api.Reply
	err := json.Unmarshal(body, &reply)
	if err == nil && (reply.OK || reply.Error != nil || reply.Waiting != nil) {
		return reply
	}
	if status == "" || cut != nil || err != nil && bytes.HasPrefix(body, []byte(`{"ok":`)) {
		return api.Failure(fault.New("no_worker", "the connection to the worker ended before its answer did",
			"the call may have been carried out: check that `keyusher serve` runs, and view the page before you repeat it"))
	}
	return api.Failure(fault.Newf("no_worker", "check that the address is a keyusher worker's, of the same version as this command",
		"the answer (%.60s) is not a worker's", status))
}

func dial(path string) (*os.File, error) {
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	err = api.WithSocketPath(path, func(short string) error {
		return syscall.Connect(fd, &syscall.SockaddrUnix{Name: short})
	})
	// Only a non-blocking file lets Close interrupt a read.
	if err = cmp.Or(err, syscall.SetNonblock(fd, true)); err != nil {
		return nil, errors.Join(err, syscall.Close(fd))
	}
	return os.NewFile(uintptr(fd), path), nil
}

func dialFault(path string, err error) error {
	if errors.Is(err, os.ErrPermission) {
		return fault.Newf("no_worker", "ask the owner to give this user the socket, or a token and "+api.EnvURL,
			"this user may not connect to %s", path)
	}
	return fault.Newf("no_worker", "the owner starts one with `keyusher serve`; if one runs, set "+api.EnvHome+" as it has it",
		"no worker listens on %s (%v)", path, err)
}
