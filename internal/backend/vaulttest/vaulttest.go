// Package vaulttest starts a real Vault development server for a test.
package vaulttest

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	bao "github.com/openbao/openbao/api/v2"

	"keyusher/internal/backend"
	"keyusher/testpages/rig"
)

const (
	rootToken = "root-token-of-the-test"
	// WorkerPolicy may read the secrets under apps/, and use every TOTP key.
	WorkerPolicy = "worker"
	workerRules  = `
path "secret/data/apps/*" { capabilities = ["read"] }
path "totp/code/*"        { capabilities = ["read"] }
path "totp/keys/*"        { capabilities = ["read"] }`
)

// Server is an unsealed server on loopback, with KV v2 at secret/, the TOTP
// engine at totp/ and AppRole at auth/approle/. It ends with the test.
type Server struct {
	Address string
	// Root is a client with the root token.
	Root *bao.Client

	t         rig.T
	unsealKey string
}

// Start runs the `vault` on PATH, and returns once it is ready.
func Start(t rig.T) *Server {
	t.Helper()
	if _, err := exec.LookPath("vault"); err != nil {
		t.Fatalf("this test needs vault on PATH; `micromamba create -p .tools/conda -c conda-forge vault` puts it in .tools/conda/bin")
	}
	s := &Server{t: t}
	// Another test may take the port between our look and the server's bind.
	var said string
	for try := 0; s.unsealKey == ""; try++ {
		if try == 3 {
			t.Fatalf("vault did not start:\n%s", said)
		}
		said = s.launch()
	}
	config := bao.NewConfig()
	config.Address = s.Address
	var err error
	s.Root, err = bao.NewClient(config)
	rig.Check(s.t, err)
	s.Root.SetToken(rootToken)
	t.Cleanup(config.HttpClient.CloseIdleConnections)
	s.Write("sys/mounts/totp", map[string]any{"type": "totp"})
	s.Write("sys/auth/approle", map[string]any{"type": "approle"})
	s.Write("sys/policies/acl/"+WorkerPolicy, map[string]any{"policy": workerRules})
	return s
}

// launch starts the server, and returns what it printed until it was ready or ended.
func (s *Server) launch() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(s.t, err)
	address := listener.Addr().String()
	rig.Check(s.t, listener.Close())
	s.Address = "http://" + address

	cmd := exec.Command("vault", "server", "-dev", "-dev-no-store-token", "-log-level=error",
		"-dev-root-token-id="+rootToken, "-dev-listen-address="+address)
	cmd.Env = []string{"HOME=" + s.t.TempDir()}
	output, err := cmd.StdoutPipe()
	rig.Check(s.t, err)
	cmd.Stderr = cmd.Stdout
	rig.Check(s.t, cmd.Start())
	s.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	watchdog := time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() })
	defer watchdog.Stop()

	var said strings.Builder
	lines := bufio.NewScanner(output)
	for s.unsealKey == "" && lines.Scan() {
		said.WriteString(lines.Text() + "\n")
		if key, found := strings.CutPrefix(lines.Text(), "Unseal Key: "); found {
			s.unsealKey = key
		}
	}
	go func() {
		for lines.Scan() { // a full pipe would stop the server
		}
	}()
	return said.String()
}

// Write sends a request as root.
func (s *Server) Write(path string, data map[string]any) *bao.Secret {
	s.t.Helper()
	reply, err := s.Root.Logical().Write(path, data)
	rig.Check(s.t, err)
	return reply
}

// Put stores a secret, such as {"username": …, "password": …}, at a Ref's path.
func (s *Server) Put(path string, values map[string]any) {
	s.t.Helper()
	s.Write("secret/data/"+path, map[string]any{"data": values})
}

// PutTOTP gives the TOTP engine a base32 seed.
func (s *Server) PutTOTP(key, seed string) {
	s.t.Helper()
	s.Write("totp/keys/"+key, map[string]any{"key": seed})
}

// Wrap reads the secret at a Ref's path into a wrapping token, as a dispatcher does.
func (s *Server) Wrap(path string) *backend.Wrapped {
	s.t.Helper()
	reply, err := s.Root.WithRequestCallbacks(func(r *bao.Request) { r.WrapTTL = "10m" }).Logical().Read("secret/data/" + path)
	rig.Check(s.t, err)
	if reply == nil || reply.WrapInfo == nil {
		s.t.Fatalf("there is no secret at %s to wrap", path)
	}
	return &backend.Wrapped{Token: backend.WrappingToken(reply.WrapInfo.Token)}
}

// TokenConfig returns a back end's settings, with a new token of WorkerPolicy.
func (s *Server) TokenConfig(ttl time.Duration) backend.VaultConfig {
	s.t.Helper()
	reply := s.Write("auth/token/create", map[string]any{"policies": []string{WorkerPolicy}, "ttl": ttl.String()})
	return backend.VaultConfig{Address: s.Address, TokenFile: s.file(reply.Auth.ClientToken)}
}

// RoleConfig returns a back end's settings, with a new AppRole of WorkerPolicy.
func (s *Server) RoleConfig(role string, ttl time.Duration) backend.VaultConfig {
	s.t.Helper()
	path := "auth/approle/role/" + role
	s.Write(path, map[string]any{"token_policies": []string{WorkerPolicy}, "token_ttl": ttl.String(), "role_id": role})
	secretID, _ := s.Write(path+"/secret-id", nil).Data["secret_id"].(string)
	return backend.VaultConfig{Address: s.Address, RoleID: role, SecretIDFile: s.file(secretID)}
}

// Seal seals the server.
func (s *Server) Seal() {
	s.t.Helper()
	rig.Check(s.t, s.Root.Sys().Seal())
}

// Unseal undoes Seal.
func (s *Server) Unseal() {
	s.t.Helper()
	_, err := s.Root.Sys().Unseal(s.unsealKey)
	rig.Check(s.t, err)
}

func (s *Server) file(secret string) string {
	path := filepath.Join(s.t.TempDir(), "secret")
	rig.Check(s.t, os.WriteFile(path, []byte(secret+"\n"), 0o600))
	return path
}
