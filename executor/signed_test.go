//go:build services

package executor_test

import (
	"crypto/ed25519"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"keyusher/botauth"
	"keyusher/botauth/botauthtest"
	"keyusher/executor"
	"keyusher/executor/internal/act"
	"keyusher/origin"
)

func TestOnlyRequestsToApprovedOriginsAreSigned(t *testing.T) {
	t.Parallel()
	signer, err := botauth.New(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), origin.Of("https://agent.example.com"))
	if err != nil {
		t.Fatal(err)
	}
	s := newShop(t, executor.PoolConfig{Signer: signer})
	api, third := s.host(), s.host()
	s.mux.HandleFunc("/away", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, third.URL+"/data", http.StatusFound) })
	// As most do, this API allows only the headers that its own pages send.
	s.mux.HandleFunc("/data", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Allow-Headers", "X-App")
		_, _ = io.WriteString(w, "got"+r.Header.Get("X-App"))
	})
	s.mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><body><img src=/picture><img src=%[1]s/picture><img src=%[2]s/picture><script>
			const read = (...request) => fetch(...request).then(reply => reply.text(), () => "failed");
			Promise.all([read("/data"), read("/away"), read("%[1]s/data"), read("%[1]s/data", {headers: {"X-App": "!"}}), read("%[2]s/data")])
				.then(all => document.body.append(all.join(" "), " done"))</script>`, api.URL, third.URL)
	})
	a := s.open("", func(job *executor.Job) {
		job.Origins, job.Reach = origin.Set{origin.Of(api.URL)}, origin.Set{origin.Of(third.URL)}
	})
	a.mustLogin(executor.LoggedIn)
	a.do(action{Verb: act.Open, URL: s.URL + "/page"}).sees("got got got got! got done")
	s.await("GET /picture", 3)

	var signed []botauthtest.Message
	for _, r := range s.requests() {
		address := "http://" + r.Host + r.URL.Path
		if !strings.HasPrefix(address, third.URL+"/") {
			signed = append(signed, botauthtest.Message{URL: address, Header: r.Header})
		} else if header := fmt.Sprint(r.Header); strings.Contains(header, "Signature") {
			t.Errorf("a third party got %s", header)
		}
	}
	directory, _ := signer.Directory(time.Now())
	for i, fault := range botauthtest.Verify(t, directory.Body, signed...) {
		if fault != "" {
			t.Errorf("%s: %s", signed[i].URL, fault)
		}
	}
}
