package client

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"keyusher/internal/api"
)

func TestAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"https://worker.example:8443/":  "https://worker.example:8443",
		" worker.example/keyusher/v1/ ": "https://worker.example/keyusher",
		"localhost:7070":                "http://localhost:7070",
		"[::1]:7070":                    "http://[::1]:7070",
		"http://worker.example":         "",
		"http://localhost.example":      "",
		"https://me:pw@worker.example":  "",
		"unix:///run/worker.sock":       "",
	} {
		worker, err := New(address, "")
		if (err != nil) != (want == "") || err == nil && worker.base != want {
			t.Errorf("%q gave %+v, %v", address, worker, err)
		}
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	redirect := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			t.Error("a redirect was followed")
		}
		http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
	})
	plain, untrusted := httptest.NewServer(redirect), httptest.NewTLSServer(redirect)
	defer plain.Close()
	defer untrusted.Close()
	for address, want := range map[string]string{
		plain.URL:     "307 Temporary Redirect",
		untrusted.URL: "SSL_CERT_FILE",
		strings.Replace(plain.URL, "http", "https", 1): "no worker answers",
	} {
		worker, err := New(address, "token")
		if err != nil {
			t.Fatal(err)
		}
		if reply := worker.Call(t.Context(), api.Request{Op: api.Sessions}); reply.OK || !strings.Contains(reply.Error.Error(), want) {
			t.Errorf("%s gave %v, want %q", address, reply.Error, want)
		}
	}
}
