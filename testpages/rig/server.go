package rig

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Patience bounds a command, or the start of a server, on a busy machine.
const Patience = 2 * time.Minute

// Eventually returns once the condition holds.
func Eventually(t T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) || t.Context().Err() != nil {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Program returns a command that runs in dir, which is its home too.
func Program(t T, dir, name string, args ...string) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Fatalf("%s is not on PATH. Run `micromamba create -p DIR -c conda-forge gitea minio-server oauth2-proxy`, "+
			"add DIR/bin to PATH, and run `apt-get install git php-cli dokuwiki keepassxc nodejs npm`", name)
	}
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "HOME="+dir)
	return cmd
}

// Output returns all that a successful command prints.
func Output(t T, cmd *exec.Cmd) string {
	t.Helper()
	text, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd.Args[0], err, text)
	}
	return string(text)
}

// StartServer returns when the server is ready, and stops it with the test.
// The channel closes when it has ended.
func StartServer(t T, cmd *exec.Cmd, logPath string, ready func() bool) <-chan struct{} {
	t.Helper()
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	Check(t, err)
	defer func() { _ = log.Close() }()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = log, log, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	Check(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	t.Cleanup(func() { <-ended })
	// The pause grows with the wait, so that a quick start is timed well.
	for started, deadline := time.Now(), time.After(Patience); !ready(); {
		select {
		case <-time.After(time.Millisecond + time.Since(started)/50):
			continue
		case <-ended:
		case <-deadline:
		}
		text, _ := os.ReadFile(logPath)
		t.Fatalf("%s did not start:\n%s", cmd.Args[0], text)
	}
	return ended
}

// StartSite starts a server that is ready when it answers at the address.
func StartSite(t T, cmd *exec.Cmd, url string) {
	t.Helper()
	client := http.Client{Timeout: 10 * time.Second}
	StartServer(t, cmd, filepath.Join(cmd.Dir, "server.log"), func() bool {
		response, err := client.Get(url)
		return err == nil && response.Body.Close() == nil && response.StatusCode < 500
	})
}

// claims keeps the sockets of FreeAddress from being collected.
var claims sync.Map

// FreeAddress returns a loopback address and port that nothing listens on, and that no other
// test is given meanwhile. The port is below those that the kernel hands out, and a UDP
// socket of the same number claims it for as long as this process lives.
func FreeAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", 15000+rand.IntN(15000))
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		claims.Store(address, claim)
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
}

// WriteFile writes a private file, and makes its folder.
func WriteFile(t T, path, content string) {
	t.Helper()
	Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Check(t, os.WriteFile(path, []byte(content), 0o600))
}

// Fetch returns the body of a successful answer.
func Fetch(t T, client *http.Client, method, url, contentType, body string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	Check(t, err)
	request.Header.Set("Content-Type", contentType)
	response, err := client.Do(request)
	Check(t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= 300 {
		t.Fatalf("%s %s: %s, %v\n%.500s", method, request.URL.Path, response.Status, err, text)
	}
	return string(text)
}

// Extract returns the pattern's first group.
func Extract(t T, pattern, text string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("nothing matches %s in:\n%s", pattern, text)
	}
	return match[1]
}
