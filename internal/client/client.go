// Package client calls a worker, on its Unix socket or over TCP.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"

	"keyusher/fault"
	"keyusher/internal/api"
)

// maxReplyBytes bounds a reply, far above the largest view.
const maxReplyBytes = 256 << 20

// Socket is an api.Service on a Unix socket. Token may be empty.
type Socket struct{ Path, Token string }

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
	return s.worker().Call(ctx, req)
}

// Fetch sends a request that is no operation, and returns the body of a successful answer.
func (s Socket) Fetch(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	w := s.worker()
	response, err := w.send(ctx, method, path, body)
	if err != nil {
		return nil, w.unanswered(err).Error
	}
	if response.StatusCode != http.StatusOK {
		return nil, cmp.Or(readReply(response).Error, fault.From(errCut()))
	}
	return response.Body, nil
}

func (s Socket) worker() *Worker {
	dial := func(ctx context.Context, _, _ string) (conn net.Conn, err error) {
		err = api.WithSocketPath(s.Path, func(short string) error {
			conn, err = new(net.Dialer).DialContext(ctx, "unix", short)
			return err
		})
		if err != nil {
			return nil, dialFault(s.Path, err)
		}
		return conn, nil
	}
	transport := &http.Transport{DialContext: dial, DisableKeepAlives: true}
	return &Worker{"http://localhost", s.Token, &http.Client{Transport: transport}}
}

// decode returns the Reply in a response's body. If there is none, it explains
// that by the response's status line or by the error that cut it short.
func decode(status string, body []byte, cut error) api.Reply {
	var reply api.Reply
	err := json.Unmarshal(body, &reply)
	if err == nil && (reply.OK || reply.Error != nil || reply.Waiting != nil) {
		return reply
	}
	if status == "" || cut != nil || err != nil && bytes.HasPrefix(body, []byte(`{"ok":`)) {
		return api.Failure(errCut())
	}
	return api.Failure(fault.New("no_worker", fmt.Sprintf("the answer (%.60s) is not a worker's", status),
		"check that the address is a keyusher worker's, of the same version as this command"))
}

func dialFault(path string, err error) error {
	if errors.Is(err, os.ErrPermission) {
		return fault.New("no_worker", fmt.Sprintf("this user may not connect to %s", path),
			"ask the owner to give this user the socket, or a token and "+api.EnvURL)
	}
	return fault.New("no_worker", fmt.Sprintf("no worker listens on %s (%v)", path, err),
		"the owner starts one with `sudo keyusher setup`, or `keyusher serve`; if one runs, set "+api.EnvHome+" as it has it")
}

// errCut is the failure of a call whose answer was lost on its way.
func errCut() error {
	return fault.New("no_worker", "the connection to the worker ended before its answer did",
		"the call may have been carried out: check that `keyusher serve` runs, and view the page before you repeat it")
}
