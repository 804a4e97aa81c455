package backend

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"

	bao "github.com/openbao/openbao/api/v2"

	"keyusher/fault"
)

// explain turns a client's error into a fault. It never quotes the server,
// whose answer may hold a secret.
func (s *vaultServer) explain(err error, path string) error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.New("backend_unreachable", s.says("its certificate is not trusted, or not for its address"),
			"set its ca_file to the certificate authority that signed it")
	}
	network, isNetwork := errors.AsType[*net.OpError](err)
	switch code := status(err); {
	case errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, context.DeadlineExceeded):
		return s.slow(s.cfg.Timeout)
	case code == http.StatusServiceUnavailable && answered(err, "sealed"):
		return fault.New("backend_sealed", s.says("the server is sealed"), "unseal it with `vault operator unseal`, and try again")
	case code == http.StatusForbidden:
		return fault.New("backend_denied", s.says("the worker's token may not read %s", path),
			"give its policy the read capability on that path")
	case code == http.StatusTooManyRequests:
		return fault.New("backend_slow", s.says("the server is limiting the worker's requests"), "wait and try again, or raise its rate limit quota")
	case code != 0:
		return fault.New("backend_failed", s.says("the server answered with status %d for %s", code, path),
			"check that its address has the right scheme and port, and read the server's log")
	case isNetwork:
		return fault.New("backend_unreachable", s.says("%v", network), "start the server, or correct its address")
	}
	return fault.New("backend_unreachable", s.says("the connection broke, or the answer was not Vault's"),
		"check that its address has the right scheme and port, and try again")
}

// status returns the HTTP status of an error that the server sent, or 0.
func status(err error) int {
	if response, ok := errors.AsType[*bao.ResponseError](err); ok {
		return response.StatusCode
	}
	return 0
}

// answered reports whether the server sent an error that holds a phrase.
func answered(err error, phrase string) bool {
	response, ok := errors.AsType[*bao.ResponseError](err)
	return ok && slices.ContainsFunc(response.Errors, func(message string) bool { return strings.Contains(message, phrase) })
}
