//go:build services

package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"keyusher/testpages/apps"
	"keyusher/testpages/flows"
)

func TestRememberGitea(t *testing.T) {
	t.Parallel()
	site, w := apps.StartGitea(t), newWorker(t)
	var passwords atomic.Int32
	behind, _ := url.Parse(site.URL)
	proxy := httputil.NewSingleHostReverseProxy(behind)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if request, _ := httputil.DumpRequest(r, true); flows.Leaks(site.Account.Password, string(request)) {
			passwords.Add(1)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	w.add("forge", front.URL, site.Account, "--remember", "1h")
	w.add("brief", front.URL, site.Account, "--remember", "1s")
	w.serve()
	visit := func(name string, want int32) {
		t.Helper()
		w.visit(name, &passwords, want, "Pull Requests")
	}
	visit("forge", 1)
	visit("forge", 0)
	visit("forge", 0)

	w.asOwner("", "vault", "forget", "forge")
	visit("forge", 1)

	// The site ends the session, so what is kept no longer opens it.
	r := &reader{t: t, door: commandLine{w}}
	r.read(r.door.login("forge"))
	r.click(`"Profile and Settings`)
	r.click(`"Sign Out"`)
	w.expect("ok", "wait", "--text", "Sign In")
	w.expect("ok", "close")
	visit("forge", 1)
	visit("forge", 0)

	// Another entry gets nothing of it, and its own lifetime runs out.
	visit("brief", 1)
	<-time.After(2 * time.Second)
	visit("brief", 1)
}
