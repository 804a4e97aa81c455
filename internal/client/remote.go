package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/origin"
)

// Worker is an api.Service at an http or https address.
type Worker struct {
	base, token string
	http        *http.Client
}

// FromEnv returns the worker at $KEYUSHER_URL, or else the one on the agent's socket.
func FromEnv() (api.Service, error) {
	token, err := Token()
	if err != nil {
		return nil, err
	}
	return WithToken(token)
}

// WithToken is FromEnv with a token of the caller's own.
func WithToken(token string) (api.Service, error) {
	if address := os.Getenv(api.EnvURL); address != "" {
		return New(address, token)
	}
	home, err := api.FindHome()
	return Socket{Path: home.Socket(), Token: token}, err
}

// New returns the worker at an address. With no scheme, it is https unless the
// host is this machine.
func New(address, token string) (*Worker, error) {
	address = strings.TrimSpace(address)
	guessScheme := !strings.Contains(address, "://")
	if guessScheme {
		address = "https://" + address
	}
	base, err := url.Parse(address)
	if err != nil || base.Hostname() == "" || base.User != nil || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fault.New("bad_config", api.EnvURL+" is not a plain web address",
			"write it as https://HOST:PORT, and put the token in "+api.EnvToken)
	}
	local := origin.IsLoopback(base.Hostname())
	if guessScheme && local {
		base.Scheme = "http"
	}
	if base.Scheme == "http" && !local {
		return nil, fault.New("bad_config", api.EnvURL+" would send the token and the views to another machine in the clear", "use https")
	}
	base.RawQuery, base.Fragment = "", ""
	return &Worker{
		base:  strings.TrimSuffix(strings.TrimRight(base.String(), "/"), "/v1"),
		token: token,
		// A redirect would send a signed job to wherever it points.
		http: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}, nil
}

// Call sends the request once and waits for the reply.
func (w *Worker) Call(ctx context.Context, req api.Request) api.Reply {
	body, err := json.Marshal(req)
	if err != nil {
		return api.Failure(err)
	}
	// Package json studies a type at its first use. Let it do so while the worker works.
	go func() { _ = json.Unmarshal([]byte("{}"), &api.Reply{}) }()
	response, err := w.send(ctx, http.MethodPost, req.Op.Path(), body)
	if err != nil {
		return w.unanswered(err)
	}
	return readReply(response)
}

func (w *Worker) send(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, w.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, fault.From(err)
	}
	request.Header.Set("Content-Type", "application/json")
	if w.token != "" {
		request.Header.Set("Authorization", "Bearer "+w.token)
	}
	return w.http.Do(request)
}

func readReply(response *http.Response) api.Reply {
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	return decode(response.Status, body, err)
}

func (w *Worker) unanswered(err error) api.Reply {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return api.Failure(known)
	}
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return api.Failure(fault.New("no_worker", fmt.Sprintf("the certificate of %s is not trusted: %v", w.base, bad.Err),
			"name the authority that signed it in SSL_CERT_FILE, and use the host name that it holds"))
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" || errors.Is(err, http.ErrSchemeMismatch) {
		return api.Failure(fault.New("no_worker", fmt.Sprintf("no worker answers at %s: %v", w.base, errors.Unwrap(err)),
			"check "+api.EnvURL+", or unset it to use the worker on this machine"))
	}
	return decode("", nil, err)
}
