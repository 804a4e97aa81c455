package client

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyusher/internal/api"
)

// listen serves on a socket whose path is too long to connect to directly.
func listen(t *testing.T, handler http.HandlerFunc) Socket {
	t.Helper()
	dir := filepath.Join(t.TempDir(), strings.Repeat("deep", 30))
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	socket, server := Socket{Path: filepath.Join(dir, "worker.sock"), Token: "t0ken"}, &http.Server{Handler: handler}
	if err := api.WithSocketPath(socket.Path, func(short string) error {
		listener, err := net.Listen("unix", short)
		if err == nil {
			go func() { _ = server.Serve(listener) }()
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return socket
}

func TestALargeRequestAndReply(t *testing.T) {
	text := strings.Repeat("ż\r\n\r\n", 200_000)
	socket := listen(t, func(w http.ResponseWriter, r *http.Request) {
		var req api.Request
		_ = json.NewDecoder(r.Body).Decode(&req)
		_ = json.NewEncoder(w).Encode(api.Reply{OK: true, View: req.Text, URL: r.URL.Path, Title: r.Header.Get("Authorization")})
	})
	reply := socket.Call(t.Context(), api.Request{Op: api.Fill, Text: text})
	if !reply.OK || reply.View != text || reply.URL != "/v1/fill" || reply.Title != "Bearer t0ken" {
		t.Errorf("got %v, %s, %s and %d bytes", reply.Error, reply.URL, reply.Title, len(reply.View))
	}
}

func TestAnAnswerThatIsNoReply(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"404 Not Found":               http.NotFound,
		"is not a worker's":           func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"status":"fine"}`) },
		"may have been carried out":   func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"ended before its answer did": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"ok":true,"view":"- hea`) },
	} {
		if reply := listen(t, handler).Call(t.Context(), api.Request{Op: api.View}); reply.OK || !strings.Contains(reply.Error.Error(), want) {
			t.Errorf("got %v, want %q", reply.Error, want)
		}
	}
}

func TestCancellingHangsUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	hungUp := make(chan struct{})
	socket := listen(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		cancel()
		<-r.Context().Done()
		close(hungUp)
	})
	if socket.Call(ctx, api.Request{Op: api.Wait}).OK {
		t.Error("a cancelled call is ok")
	}
	<-hungUp
}

func TestATokenCannotAddAHeader(t *testing.T) {
	t.Setenv(api.EnvToken, "abc\r\nHost: other")
	if _, err := FromEnv(); err == nil || strings.Contains(err.Error(), "abc") {
		t.Errorf("got %v", err)
	}
}
