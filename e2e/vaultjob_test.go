//go:build services

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"keyusher/internal/api"
	"keyusher/internal/backend/vaulttest"
	"keyusher/internal/job"
	"keyusher/internal/store/audit"
	"keyusher/testpages/apps"
	"keyusher/testpages/rig"
)

// serveJobs starts a worker with no vault of its own, whose secrets are in Vault.
func serveJobs(t *testing.T, d dispatcher, vault *vaulttest.Server, more string) *worker {
	w, role := newWorker(t), vault.RoleConfig("keyusher", time.Hour)
	rig.WriteFile(t, w.path("home/config.toml"), fmt.Sprintf(`log_level = 'debug'
sandbox.pool = 0
%s[backends.vault.team]
address = %q
role_id = %q
secret_id_file = %q
timeout = '1m'
%s`, d.trust, role.Address, role.RoleID, role.SecretIDFile, more))
	w.serve()
	return w
}

func TestAJobFromVaultLogsInToGitea(t *testing.T) {
	t.Parallel()
	site, vault, d := apps.StartGitea(t), vaulttest.Start(t), newDispatcher(t)
	site.EnrolTOTP(t)
	// The worker's policy cannot read this path, so only the wrapping can deliver it.
	vault.Put("guarded/forge", map[string]any{"username": site.Account.Username, "password": site.Account.Password})
	vault.PutTOTP("forge", site.Account.Seed)
	wrapping, wrappingFile := string(vault.Wrap("guarded/forge").Token), filepath.Join(t.TempDir(), "wrapping")
	rig.WriteFile(t, wrappingFile, wrapping)
	w := serveJobs(t, d, vault, "")
	w.secrets = map[string]string{"password": site.Account.Password, "username": site.Account.Username, "seed": site.Account.Seed, "wrapping token": wrapping}

	dispatch := []string{"dispatch", "--key", d.file, "--id", "audit-1", "--url", site.URL + "/user/login",
		"--secret", "team:guarded/forge#totp=forge", "--wrapped-from", wrappingFile, "--allow", "read"}
	login := wantResult(t, "ok", w.ask(dispatch...))
	if _, err := vault.Root.Logical().Unwrap(wrapping); err == nil || login.Outcome != "logged_in" {
		t.Fatalf("the wrapping token is unspent, or the outcome is wrong: %+v", login)
	}

	agent := w.command(t.Context(), "open", "/user/settings/security")
	agent.Env = append(agent.Env, api.EnvToken+"="+login.Token)
	page := rig.Output(t, agent)
	w.printed.WriteString(page)
	rig.Extract(t, `(Disable Two-Factor Authentication)`, page)
	bearer := w.socket(login.Token)
	wantResult(t, "not_allowed", bearer.Call(t.Context(), api.Request{Op: api.Click, Target: "Disable Two-Factor Authentication"}))
	wantResult(t, "no_session", w.ask("view", "--session", login.Session))

	if state := wantResult(t, "ok", w.ask("revoke", "audit-1", "--key", d.file)).Job; state.State != api.StateEnded || state.Outcome != "logged_in" {
		t.Errorf("after the revocation: %+v", state)
	}
	ended := wantResult(t, "session_ended", bearer.Call(t.Context(), api.Request{Op: api.View}))
	rig.Extract(t, `(dispatcher revoked)`, ended.Error.Message)
	wantResult(t, "job_replayed", w.ask(dispatch...))

	wantResult(t, "ok", w.ask("audit", "verify"))
	var story []string
	if _, err := audit.Read(w.Home().AuditLog(), audit.Filter{Job: "audit-1"}, func(r audit.Record) error {
		if story = append(story, strings.Join(strings.Fields(fmt.Sprint(r.Kind, " ", r.Label, " ", r.Op, " ", r.Result)), " ")); strings.Contains(fmt.Sprint(r), login.Token) {
			t.Error("the session's token is in the audit trail")
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	if want := []string{
		"approved", "fill username", "fill password", "fill code", "outcome logged_in", "action open",
		"refused click not_allowed", "ended session_ended", "refused login job_replayed",
	}; !slices.Equal(slices.Compact(story), want) {
		t.Errorf("the audit trail tells %q, not %q", story, want)
	}
}

func TestABadJobOrVaultMakesNoAttempt(t *testing.T) {
	t.Parallel()
	site, vault, d := startCountingSite(t), vaulttest.Start(t), newDispatcher(t)
	vault.Put("apps/harbour", map[string]any{"username": site.account.Username, "password": site.account.Password})
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(silent.Close)
	w := serveJobs(t, d, vault, fmt.Sprintf("[backends.vault.slow]\naddress = %q\ntoken_file = %q\ntimeout = '200ms'\n",
		silent.URL, vault.TokenConfig(time.Hour).TokenFile))
	w.secrets["password"] = site.account.Password

	door := w.socket(d.token())
	run := func(want string, req api.Request) {
		t.Helper()
		fmt.Fprintf(&w.printed, "%+v\n", wantResult(t, want, door.Call(t.Context(), req)))
		site.wantAttempts(t, "/bad", 0)
	}
	naming := func(secret string) job.Claims { return job.Claims{URL: site.url + "/bad", Secret: secret} }
	// job.Sign refuses to make these.
	handmade := func(expires time.Duration, more string) api.Request {
		signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: d.key}, new(jose.SignerOptions).WithType("keyusher-job+jwt"))
		jws, err := signer.Sign(fmt.Appendf(nil, `{"jti": "a", "url": "%s/bad", "secret": "team:apps/harbour", "exp": %d, "sub": %q}`,
			site.url, time.Now().Add(expires).Unix(), more))
		if err != nil {
			t.Fatal(err)
		}
		return api.Request{Op: api.Login, SignedJob: d.signed(jws.CompactSerialize())}
	}

	once := d.job(job.Claims{ID: "once", URL: site.url + "/good", Secret: "team:apps/harbour"})
	run("ok", once)
	run("ok", api.Request{Op: api.Revoke, JobID: "once"})
	run("job_replayed", once)

	parts := strings.Split(handmade(time.Hour, "").SignedJob, ".")
	payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
	parts[1] = base64.RawURLEncoding.EncodeToString([]byte(strings.Replace(string(payload), `"a"`, `"b"`, 1)))
	run("job_forged", api.Request{Op: api.Login, SignedJob: strings.Join(parts, ".")})
	run("job_forged", newDispatcher(t).job(naming("team:apps/harbour")))
	run("job_expired", handmade(-time.Hour, ""))
	run("job_too_large", handmade(time.Hour, strings.Repeat("a", job.MaxSize)))
	run("secret_missing", d.job(naming("team:apps/absent")))
	run("backend_slow", d.job(naming("slow:apps/harbour")))
	vault.Seal()
	run("backend_sealed", d.job(naming("team:apps/harbour")))
	site.wantAttempts(t, "/good", 1)

	// None of that counted against the secret.
	vault.Unseal()
	run("ok", d.job(job.Claims{URL: site.url + "/good", Secret: "team:apps/harbour"}))
}
