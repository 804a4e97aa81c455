//go:build services

package backend_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	bao "github.com/openbao/openbao/api/v2"

	"keyusher/internal/backend"
	"keyusher/internal/backend/vaulttest"
)

func openTeam(t *testing.T, cfg backend.VaultConfig) *backend.Registry {
	return open(t, backend.Config{Vault: map[string]backend.VaultConfig{"team": cfg}})
}

func TestRealVault(t *testing.T) {
	t.Parallel()
	server := vaulttest.Start(t)
	account := map[string]any{"Username": "mina", "password": password, "totp": seed, "notes": "unread", "fields": map[string]any{"company": "northwind"}}
	for _, path := range []string{"apps/crm", "apps/zürich office", "apps/deleted", "private/bank"} {
		server.Put(path, account)
	}
	server.Put("apps/flat", map[string]any{"user": "mina", "password": 4711, "fields.company": "northwind"})
	server.Put("apps/key", map[string]any{"api_key": password})
	server.Put("apps/bad-totp", map[string]any{"password": password, "totp": password})
	must(server.Root.Logical().Delete("secret/data/apps/deleted"))
	server.Write("totp/keys/crm", map[string]any{"key": seed, "period": 60, "digits": 8})
	team := openTeam(t, server.TokenConfig(time.Hour))

	t.Run("KV", func(t *testing.T) {
		for ref, want := range map[string]string{
			"team:apps/crm": everything, "team:apps/zürich office": everything, "team:apps/flat": "mina 4711  company=northwind",
			"team:apps/none": "!secret_missing", "team:apps/deleted": "!secret_missing", "team:private/bank": "!backend_denied",
			"team:apps/key": "!secret_malformed", "team:apps/bad-totp": "!secret_malformed",
		} {
			expectFetch(t, team, ref, want)
		}
	})

	t.Run("KV version 1", func(t *testing.T) {
		server.Write("sys/mounts/old", map[string]any{"type": "kv"})
		server.Write("old/apps/crm", account)
		for _, paths := range []string{"old/*", "old/apps/*"} {
			server.Write("sys/policies/acl/old", map[string]any{"policy": `path "` + paths + `" { capabilities = ["read"] }`})
			token := server.Write("auth/token/create", map[string]any{"policies": []string{"old"}}).Auth.ClientToken
			old := openTeam(t, backend.VaultConfig{Address: server.Address, TokenFile: writeFile(t, token), KVMount: "old"})
			expectFetch(t, old, "team:apps/crm", everything)
			expectFetch(t, old, "team:apps/none", "!secret_missing")
		}
	})

	t.Run("the manual's wrapping command", func(t *testing.T) {
		_, command, _ := strings.Cut(string(must(os.ReadFile("../../docs/backends.md"))), "\nvault read ")
		command, _, _ = strings.Cut(command, "\n")
		cmd := exec.Command("vault", strings.Fields("read "+command)...)
		cmd.Env = []string{"HOME=" + t.TempDir(), "VAULT_ADDR=" + server.Address, "VAULT_TOKEN=" + server.Root.Token()}
		token, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, token)
		}
		wrapped := &backend.Wrapped{Token: backend.WrappingToken(token)}
		if got, err := fetchRef(t, team, backend.Ref{Backend: "team", Path: "apps/crm", Wrapped: wrapped}); err != nil || got != everything {
			t.Errorf("got %q, %v", got, err)
		}
	})

	t.Run("codes", func(t *testing.T) {
		expectCode(t, must(team.Secrets(must(backend.ParseRef("team:apps/crm")))), seed)
		engine := must(team.Secrets(must(backend.ParseRef("team:apps/flat#totp=crm"))))
		if !must(engine.Credential(t.Context())).HasCode {
			t.Error("the engine's key is not announced")
		}
		expectCode(t, engine, "otpauth://totp/?period=60&digits=8&secret="+seed)
		expectFetch(t, team, "team:apps/flat#totp=none", "!secret_missing")

		server.Write("sys/policies/acl/codes", map[string]any{"policy": `path "totp/code/*" { capabilities = ["read"] }`})
		token := server.Write("auth/token/create", map[string]any{"policies": []string{"codes"}}).Auth.ClientToken
		codesOnly := openTeam(t, backend.VaultConfig{Address: server.Address, TokenFile: writeFile(t, token)})
		server.PutTOTP("plain", seed)
		expectCode(t, must(codesOnly.Secrets(must(backend.ParseRef("team:a#totp=plain")))), seed)
		_, err := must(codesOnly.Secrets(must(backend.ParseRef("team:a#totp=none")))).Code(t.Context(), 0)
		expectFault(t, err, "secret_missing")
	})

	t.Run("wrapping", func(t *testing.T) {
		tokenless := openTeam(t, backend.VaultConfig{Address: server.Address})
		ref := backend.Ref{Backend: "team", Path: "apps/crm", Wrapped: server.Wrap("private/bank")}
		_, err := fetchRef(t, tokenless, ref)
		expectFault(t, err, "wrapping_mismatch")

		// Neither the mismatch nor a job that needs no secret has spent the token.
		ref.Path = "private/bank"
		must(tokenless.Secrets(ref))
		secrets := must(tokenless.Secrets(ref))
		if got := describe(must(secrets.Credential(t.Context()))); got != everything {
			t.Errorf("got %q", got)
		}
		expectCode(t, secrets, seed)
		_, err = fetchRef(t, tokenless, ref)
		expectFault(t, err, "wrapping_spent")
		expectFetch(t, tokenless, "team:apps/crm", "!bad_config")

		ref.Wrapped = &backend.Wrapped{Token: "hvs.never-issued"}
		_, err = fetchRef(t, tokenless, ref)
		expectFault(t, err, "wrapping_spent")

		token := server.Write("sys/wrapping/wrap", account).WrapInfo.Token
		ref.Wrapped = &backend.Wrapped{Token: backend.WrappingToken(token), CreationPath: "sys/wrapping/wrap"}
		if got, err := fetchRef(t, team, ref); err != nil || got != everything {
			t.Errorf("got %q, %v", got, err)
		}
	})

	t.Run("a token is renewed while no job runs, and can be replaced", func(t *testing.T) {
		cfg := server.TokenConfig(time.Hour)
		token := strings.TrimSpace(string(must(os.ReadFile(cfg.TokenFile))))
		registry := openTeam(t, cfg)
		awaitRenewals(t, 1, func() *bao.Secret { return server.Write("auth/token/lookup", map[string]any{"token": token}) })
		server.Write("auth/token/revoke", map[string]any{"token": token})
		expectFetch(t, registry, "team:apps/crm", "!backend_denied")
		if err := os.Rename(server.TokenConfig(time.Hour).TokenFile, cfg.TokenFile); err != nil {
			t.Fatal(err)
		}
		expectFetch(t, registry, "team:apps/crm", everything)
	})

	t.Run("AppRole", func(t *testing.T) {
		roleTokens := func() (found []*bao.Secret) {
			for _, accessor := range must(server.Root.Logical().List("auth/token/accessors")).Data["keys"].([]any) {
				if token := server.Write("auth/token/lookup-accessor", map[string]any{"accessor": accessor}); token.Data["path"] == "auth/approle/login" {
					found = append(found, token)
				}
			}
			return found
		}
		cfg := server.RoleConfig("keyusher", 15*time.Second)
		registry := openTeam(t, cfg)
		expectFetch(t, registry, "team:apps/crm", everything)
		expectFetch(t, registry, "team:private/bank", "!backend_denied")
		if len(roleTokens()) != 1 {
			t.Fatal("a policy's refusal cost a login")
		}
		awaitRenewals(t, 2, func() *bao.Secret { return roleTokens()[0] })
		server.Write("auth/token/revoke-accessor", map[string]any{"accessor": roleTokens()[0].Data["accessor"]})
		expectFetch(t, registry, "team:apps/crm", everything)

		cfg.SecretIDFile = writeFile(t, password)
		expectFetch(t, openTeam(t, cfg), "team:apps/crm", "!backend_denied")
	})

	t.Run("sealed", func(t *testing.T) {
		cfg, wrapped := server.RoleConfig("late", time.Hour), server.Wrap("apps/crm")
		server.Seal()
		startedSealed := openTeam(t, cfg)
		expectFetch(t, team, "team:apps/crm", "!backend_sealed")
		expectFetch(t, startedSealed, "team:apps/crm", "!backend_sealed")
		_, err := fetchRef(t, team, backend.Ref{Backend: "team", Path: "apps/crm", Wrapped: wrapped})
		expectFault(t, err, "backend_sealed")
		server.Unseal()
		expectFetch(t, startedSealed, "team:apps/crm", everything)
	})
}

// awaitRenewals returns once a token has shown that many times of last renewal.
func awaitRenewals(t *testing.T, count int, lookUp func() *bao.Secret) {
	t.Helper()
	seen := map[string]bool{}
	for giveUp := time.After(time.Minute); len(seen) < count; {
		if at, renewed := lookUp().Data["last_renewal"].(string); renewed {
			seen[at] = true
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-giveUp:
			t.Fatalf("saw %d of %d renewals", len(seen), count)
		}
	}
}

func TestVaultInTrouble(t *testing.T) {
	var reads, readsBehind atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch strings.TrimPrefix(r.URL.Path, "/v1/kv/data/") {
		case "slow":
			<-r.Context().Done()
		case "broken":
			reads.Add(1)
			http.Error(w, password, http.StatusBadGateway)
		case "limited":
			w.WriteHeader(http.StatusTooManyRequests)
		case "portal":
			_, _ = w.Write([]byte("<html>" + password))
		case "behind":
			if readsBehind.Add(1) < 3 {
				w.WriteHeader(http.StatusPreconditionFailed)
				return
			}
			fallthrough
		case "good":
			if r.Header.Get("X-Vault-Namespace") == "sales" && r.Header.Get("X-Vault-Token") == "token" {
				_, _ = w.Write([]byte(`{"data": {"data": {"password": "` + password + `"}}}`))
			}
		default:
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	server.StartTLS()
	defer server.Close()
	cfg := backend.VaultConfig{Address: server.URL, TokenFile: writeFile(t, "\ufefftoken \r\n"), KVMount: "kv/", Namespace: "sales"}
	expectFetch(t, openTeam(t, cfg), "team:good", "!backend_unreachable")

	cfg.CAFile = writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	team := openTeam(t, cfg)
	for ref, want := range map[string]string{"good": password, "behind": password, "broken": "!backend_failed", "limited": "!backend_slow", "portal": "!backend_unreachable"} {
		expectFetch(t, team, "team:"+ref, want)
	}
	if reads.Load() != 1 {
		t.Errorf("a failed request was sent %d times", reads.Load())
	}
	cfg.Timeout = backend.Timeout(100 * time.Millisecond)
	expectFetch(t, openTeam(t, cfg), "team:slow", "!backend_slow")
	server.Close()
	expectFetch(t, team, "team:good", "!backend_unreachable")
}
