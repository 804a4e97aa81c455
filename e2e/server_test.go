package e2e

import (
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

func newPassword() string { return rand.Text()[:12] + `4 <ř&'` + strings.ToLower(rand.Text()[:6]) }

func newAccount() account {
	return account{Username: "u" + strings.ToLower(rand.Text()[:11]), Password: newPassword()}
}

// program returns a command that runs in dir, which is its home too.
func program(t *testing.T, dir, name string, args ...string) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Fatalf("%s is not on PATH. Run `micromamba create -p DIR -c conda-forge gitea minio-server oauth2-proxy`, "+
			"add DIR/bin to PATH, and run `apt-get install git php-cli dokuwiki`", name)
	}
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "HOME="+dir)
	return cmd
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	text, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd.Args[0], err, text)
	}
	return string(text)
}

// startServer returns when the server is ready, and stops it with the test.
func startServer(t *testing.T, cmd *exec.Cmd, logPath string, ready func() bool) {
	t.Helper()
	log, err := os.Create(logPath)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = log, log, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	t.Cleanup(func() { <-ended })
	for deadline := time.After(patience); !ready(); {
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-ended:
		case <-deadline:
		}
		text, _ := os.ReadFile(logPath)
		t.Fatalf("%s did not start:\n%s", cmd.Args[0], text)
	}
}

// startSite starts a server that is ready when it answers at the address.
func startSite(t *testing.T, cmd *exec.Cmd, url string) {
	t.Helper()
	client := http.Client{Timeout: 10 * time.Second}
	startServer(t, cmd, filepath.Join(cmd.Dir, "server.log"), func() bool {
		response, err := client.Get(url)
		return err == nil && response.Body.Close() == nil && response.StatusCode < 500
	})
}

// freeAddress returns a loopback address and port that nothing listens on.
func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// fetch returns the body of a successful answer.
func fetch(t *testing.T, client *http.Client, method, url, contentType, body string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", contentType)
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= 300 {
		t.Fatalf("%s %s: %s, %v\n%.500s", method, request.URL.Path, response.Status, err, text)
	}
	return string(text)
}

// extract returns the pattern's first group.
func extract(t *testing.T, pattern, text string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("nothing matches %s in:\n%s", pattern, text)
	}
	return match[1]
}
