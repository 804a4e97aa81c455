//go:build services

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"keyusher/internal/backend"
	"keyusher/internal/backend/vaulttest"
	"keyusher/testpages/flows"
	"keyusher/testpages/rig"
)

func TestVaultServerAway(t *testing.T) {
	t.Parallel()
	server := vaulttest.Start(t)
	address, err := url.Parse(server.Address)
	rig.Check(t, err)
	var cutOff atomic.Value // the start of the paths that get no answer
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if start, _ := cutOff.Load().(string); start != "" && strings.HasPrefix(r.URL.Path, start) {
			panic(http.ErrAbortHandler)
		}
		httputil.NewSingleHostReverseProxy(address).ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	s := &stage{worker: newWorker(t)}
	s.prepare(fmt.Sprintf("backends.vault.team = {address = %q, token_file = %q}", front.URL, server.TokenConfig(time.Hour).TokenFile))
	s.Start()
	unharmed, site := s.bystander(), s.site(flows.Named("code on a second page"))
	server.Put("apps/ledger", map[string]any{"username": site.Username, "password": site.Password})
	server.PutTOTP("ledger", site.Seed)
	ref, err := backend.ParseRef("team:apps/ledger#totp=ledger")
	rig.Check(t, err)
	entry := rig.Entry(t, site.login.Name, site.Run)
	entry.Values, entry.Ref = backend.Values{}, &ref
	rig.Put(t, s.vault, entry)

	// An outage is no attempt, so however long it lasts it causes no hold.
	cutOff.Store("/")
	for range 4 {
		s.want(site.login, "backend_unreachable")
	}
	s.tried(site, 0)
	cutOff.Store("/v1/totp/code/")
	s.want(site.login, "backend_unreachable")
	s.tried(site, 1)
	s.holds(1)
	unharmed()
	cutOff.Store("")
	s.want(site.login, "logged_in")
}
