package backend

import (
	"context"
	"net/http"
	"time"

	bao "github.com/openbao/openbao/api/v2"

	"keyusher/fault"
	"keyusher/secret"
)

// Bounds on the pause between renewals.
const (
	minRenewal   = 500 * time.Millisecond
	retryRenewal = 5 * time.Second
	maxRenewal   = 5 * time.Minute
)

// vaultAuth is the worker's own token on a server.
type vaultAuth struct {
	// roleToken always holds one value, which is empty until the role has logged
	// in. Taking it is a lock that a context can give up on.
	roleToken chan secret.Value
	// changed wakes the renewal after a login.
	changed chan struct{}
	stop    context.CancelFunc
	stopped chan struct{}
}

func (s *vaultServer) hasAuth() bool { return s.cfg.TokenFile != "" || s.cfg.RoleID != "" }

func (s *vaultServer) read(ctx context.Context, path string) (*bao.Secret, error) {
	return s.withToken(ctx, path, func(vault *bao.Logical) (*bao.Secret, error) { return vault.ReadWithContext(ctx, path) })
}

// withToken makes a request with the worker's token, and logs the role in again if that has ended.
func (s *vaultServer) withToken(ctx context.Context, path string, request func(*bao.Logical) (*bao.Secret, error)) (*bao.Secret, error) {
	token, err := s.token(ctx, secret.Value{})
	if err != nil {
		return nil, err
	}
	reply, err := request(s.as(token))
	if status(err) != http.StatusForbidden {
		return reply, err
	}
	// A policy's refusal and a dead token have the same status.
	if _, lookupErr := s.as(token).ReadWithContext(ctx, "auth/token/lookup-self"); status(lookupErr) != http.StatusForbidden {
		return nil, err
	}
	if s.cfg.RoleID == "" {
		return nil, fault.New("backend_denied", s.says("its token has expired, is revoked, or may not read %s", path),
			"write a valid token to its token_file; the worker needs no restart")
	}
	if token, err = s.token(ctx, token); err != nil {
		return nil, err
	}
	return request(s.as(token))
}

// token returns a token other than the dead one. A token file is read each
// time, since an agent process may rotate it.
func (s *vaultServer) token(ctx context.Context, dead secret.Value) (token secret.Value, err error) {
	if s.cfg.TokenFile != "" {
		return s.readTokenFile("token_file", s.cfg.TokenFile)
	}
	select {
	case token = <-s.auth.roleToken:
	case <-ctx.Done():
		return token, ctx.Err()
	}
	defer func() { s.auth.roleToken <- token }()
	if !token.Empty() && token.Reveal() != dead.Reveal() {
		return token, nil
	}
	return s.logIn(ctx)
}

func (s *vaultServer) logIn(ctx context.Context) (secret.Value, error) {
	request := map[string]any{"role_id": s.cfg.RoleID}
	if s.cfg.SecretIDFile != "" {
		secretID, err := s.readTokenFile("secret_id_file", s.cfg.SecretIDFile)
		if err != nil {
			return secret.Value{}, err
		}
		request["secret_id"] = secretID.Reveal()
	}
	reply, err := s.as(secret.Value{}).WriteWithContext(ctx, "auth/"+s.cfg.AppRoleMount+"/login", request)
	if err != nil && status(err) != http.StatusBadRequest && status(err) != http.StatusForbidden {
		return secret.Value{}, err
	}
	if reply == nil || reply.Auth == nil {
		return secret.Value{}, fault.New("backend_denied", s.says("the server refused the AppRole login"),
			"check role_id and approle_mount, and write a secret ID that is still valid to secret_id_file")
	}
	select {
	case s.auth.changed <- struct{}{}:
	default:
	}
	return secret.New(reply.Auth.ClientToken), nil
}

// startRenewing keeps the token alive between jobs. The role logs in once here,
// while its secret ID is fresh, and later only for a job: repeated failures
// would lock the role out.
func (s *vaultServer) startRenewing() {
	ctx, stop := context.WithCancel(context.Background())
	s.auth = vaultAuth{roleToken: make(chan secret.Value, 1), changed: make(chan struct{}, 1), stop: stop, stopped: make(chan struct{})}
	s.auth.roleToken <- secret.Value{}
	go func() {
		defer close(s.auth.stopped)
		for first := true; s.hasAuth(); first = false {
			select {
			case <-time.After(s.renew(ctx, first)):
			case <-s.auth.changed:
			case <-ctx.Done():
				return
			}
		}
	}()
}

// renew extends the token, and says when to do so again. That follows what the
// server granted, which near a token's greatest age is less than it was.
func (s *vaultServer) renew(ctx context.Context, mayLogIn bool) time.Duration {
	ctx, cancel := s.cfg.Timeout.bound(ctx)
	defer cancel()
	var token secret.Value
	if mayLogIn || s.cfg.TokenFile != "" {
		token, _ = s.token(ctx, secret.Value{}) // the next job reports a failure
	} else {
		token = <-s.auth.roleToken
		s.auth.roleToken <- token
	}
	if token.Empty() {
		return maxRenewal
	}
	reply, err := s.as(token).WriteWithContext(ctx, "auth/token/renew-self", nil)
	switch code := status(err); {
	case err == nil && reply != nil && reply.Auth != nil:
		return min(max(time.Duration(reply.Auth.LeaseDuration)*time.Second/3, minRenewal), maxRenewal)
	case code == http.StatusBadRequest || code == http.StatusForbidden: // not renewable, or dead
		return maxRenewal
	}
	return retryRenewal
}

func (s *vaultServer) close() {
	s.auth.stop()
	<-s.auth.stopped
	s.client.CloneConfig().HttpClient.CloseIdleConnections()
}
