// Package natstest starts a real NATS server for a test, with the configuration
// that docs/fleet.md gives.
package natstest

import (
	"bufio"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"keyusher/internal/config"
	"keyusher/testpages/rig"
)

// Server is a server on loopback. It ends with the test.
type Server struct {
	// Address is HOST:PORT, and stays the same through a restart.
	Address string

	t       rig.T
	dir     string
	env     []string
	process *exec.Cmd
}

// Start runs the documented configuration: TLS, JetStream, and the users
// "worker" and "dispatcher".
func Start(t rig.T) *Server {
	t.Helper()
	return StartWith(t, documented(t))
}

func documented(t rig.T) string {
	_, source, _, _ := runtime.Caller(0)
	docs, err := os.ReadFile(filepath.Join(source, "../../../../../docs/fleet.md"))
	if err != nil {
		t.Fatalf("%v", err)
	}
	_, settings, _ := strings.Cut(string(docs), "```conf\n")
	settings, _, _ = strings.Cut(settings, "```")
	return settings
}

// StartWith runs another configuration, which may use the same files and variables.
func StartWith(t rig.T, settings string) *Server {
	t.Helper()
	return start(t, settings, rand.Text())
}

func start(t rig.T, settings, passwords string) *Server {
	t.Helper()
	if _, err := exec.LookPath("nats-server"); err != nil {
		t.Fatalf("this test needs nats-server on PATH; `apt-get install nats-server` puts it in /usr/sbin")
	}
	s := &Server{t: t, dir: t.TempDir(), Address: rig.FreeAddress()}
	s.write("nats.conf", []byte(settings))
	for _, user := range []string{"worker", "dispatcher"} {
		password := user + passwords
		s.write(user, []byte(password+"\n"))
		s.env = append(s.env, strings.ToUpper(user)+"_PASSWORD="+password)
	}
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	rig.Check(s.t, err)
	s.write("nats.key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	s.write("nats.crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
	t.Cleanup(s.Kill)
	s.Run()
	return s
}

// Run starts the server, on the storage that it had, and returns once it is ready.
func (s *Server) Run() {
	s.t.Helper()
	host, port, _ := strings.Cut(s.Address, ":")
	process := exec.Command("nats-server", "-c", "nats.conf", "-a", host, "-p", port)
	process.Dir, process.Env = s.dir, s.env
	output, err := process.StderrPipe()
	rig.Check(s.t, err)
	rig.Check(s.t, process.Start())
	s.process = process
	watchdog := time.AfterFunc(2*time.Minute, func() { _ = process.Process.Kill() })
	defer watchdog.Stop()

	var said strings.Builder
	lines := bufio.NewScanner(output)
	for !strings.HasSuffix(lines.Text(), "Server is ready") {
		if !lines.Scan() {
			s.t.Fatalf("nats-server did not start:\n%s", &said)
		}
		said.WriteString(lines.Text() + "\n")
	}
	go func() {
		for lines.Scan() { // a full pipe would stop the server
		}
	}()
}

// Kill ends the server with no warning.
func (s *Server) Kill() {
	if s.process != nil {
		_, _ = s.process.Process.Kill(), s.process.Wait()
		s.process = nil
	}
}

// As returns the settings of one of the server's users.
func (s *Server) As(user string) config.NATS {
	return config.NATS{URL: "tls://" + s.Address, User: user, PasswordFile: filepath.Join(s.dir, user), CAFile: filepath.Join(s.dir, "nats.crt")}
}

// Storage is the folder of JetStream's files.
func (s *Server) Storage() string { return filepath.Join(s.dir, "jetstream") }

func (s *Server) write(name string, content []byte) {
	rig.Check(s.t, os.WriteFile(filepath.Join(s.dir, name), content, 0o600))
}
