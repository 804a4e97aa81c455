package backend

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	bao "github.com/openbao/openbao/api/v2"

	"keyusher/fault"
	"keyusher/internal/totp"
	"keyusher/origin"
	"keyusher/secret"
)

// defaultPeriod is the TOTP engine's, for a policy that hides a key's settings.
const defaultPeriod = 30

// vaultServer is a HashiCorp Vault or OpenBao server.
type vaultServer struct {
	name
	cfg    VaultConfig
	client *bao.Client
	auth   vaultAuth
}

func openVault(n name, cfg VaultConfig) (source, error) {
	cfg.KVMount = cmp.Or(strings.Trim(cfg.KVMount, "/"), "secret")
	cfg.TOTPMount = cmp.Or(strings.Trim(cfg.TOTPMount, "/"), "totp")
	cfg.AppRoleMount = cmp.Or(strings.Trim(cfg.AppRoleMount, "/"), "approle")
	switch {
	case origin.Of(cfg.Address).Opaque() || strings.Contains(cfg.Address, "@"):
		return nil, n.misconfigured("address must be a URL such as https://vault.example.com:8200")
	case cfg.TokenFile != "" && cfg.RoleID != "":
		return nil, n.misconfigured("set token_file or role_id, not both")
	case cfg.SecretIDFile != "" && cfg.RoleID == "":
		return nil, n.misconfigured("secret_id_file needs role_id")
	}
	// NewConfig ignores VAULT_* and BAO_* variables, so the settings alone decide.
	config := bao.NewConfig()
	config.Address, config.Timeout = cfg.Address, 0
	// A repeated unwrap would find its own token spent, and a repeated login
	// would use up a secret ID. But a 412 comes from a standby that is behind,
	// and has done nothing.
	config.MaxRetries, config.MinRetryWait, config.MaxRetryWait = 5, 100*time.Millisecond, 300*time.Millisecond
	config.CheckRetry = func(ctx context.Context, response *http.Response, _ error) (bool, error) {
		return response != nil && response.StatusCode == http.StatusPreconditionFailed, ctx.Err()
	}
	if err := config.ConfigureTLS(&bao.TLSConfig{CACert: cfg.CAFile}); err != nil {
		return nil, n.misconfigured("ca_file: %v", err)
	}
	client, err := bao.NewClient(config)
	if err != nil {
		return nil, n.misconfigured("%v", err)
	}
	s := &vaultServer{name: n, cfg: cfg, client: client.WithNamespace(cfg.Namespace)}
	s.startRenewing()
	return s, nil
}

// as returns the API as one token sees it.
func (s *vaultServer) as(token secret.Value) *bao.Logical {
	return s.client.WithRequestCallbacks(func(r *bao.Request) { r.ClientToken = token.Reveal() }).Logical()
}

func (s *vaultServer) secrets(ref Ref) (secret.Source, error) {
	if !s.hasAuth() && (ref.Wrapped == nil || ref.TOTP != "") {
		return nil, s.misconfigured("with no token_file or role_id, it can only open wrapped secrets")
	}
	secrets := &lazySecrets{fetch: func(ctx context.Context) (Values, error) { return s.values(ctx, ref) }}
	if ref.TOTP != "" {
		secrets.code = func(ctx context.Context) (secret.Code, error) { return s.code(ctx, ref.TOTP) }
	}
	return secrets, nil
}

func (s *vaultServer) values(ctx context.Context, ref Ref) (Values, error) {
	ctx, cancel := s.cfg.Timeout.bound(ctx)
	defer cancel()
	// A missing key must show now, not after the site has had the password.
	if ref.TOTP != "" {
		if _, err := s.period(ctx, ref.TOTP); err != nil {
			return Values{}, err
		}
	}
	path := s.cfg.KVMount + "/data/" + ref.Path
	var reply *bao.Secret
	var err error
	nested := ref.Wrapped == nil
	if ref.Wrapped != nil {
		reply, err = s.unwrap(ctx, ref.Wrapped.Token, cmp.Or(ref.Wrapped.CreationPath, path))
		_, nested = dataOf(reply)["metadata"]
	} else if reply, err = s.read(ctx, path); isAbsent(reply, err) && s.isKV1(ctx) {
		path, nested = s.cfg.KVMount+"/"+ref.Path, false
		reply, err = s.read(ctx, path)
	}
	if err != nil {
		return Values{}, s.explain(err, path)
	}
	data := dataOf(reply)
	// KV v2 nests the values, and has none there for a deleted version.
	if nested {
		data, _ = data["data"].(map[string]any)
	}
	if data == nil {
		return Values{}, s.missing(ref.Path, "store it with `vault kv put`; kv_mount must name a KV engine, and is not part of the path")
	}
	return s.valuesOf(ref.Path, flatten(data))
}

// isAbsent reports whether a read found nothing, or nothing that the policy allows.
func isAbsent(reply *bao.Secret, err error) bool {
	return err == nil && reply == nil || status(err) == http.StatusForbidden
}

// isKV1 asks as `vault kv get` does, which any token with a right in the mount may.
func (s *vaultServer) isKV1(ctx context.Context) bool {
	mount, _ := s.read(ctx, "sys/internal/ui/mounts/"+s.cfg.KVMount)
	options, _ := dataOf(mount)["options"].(map[string]any)
	kind := text(dataOf(mount)["type"])
	return (kind == "kv" || kind == "generic") && text(options["version"]) != "2"
}

// unwrap opens a wrapping token, once it is known to answer the right request.
func (s *vaultServer) unwrap(ctx context.Context, token WrappingToken, creationPath string) (*bao.Secret, error) {
	wrapper := secret.New(string(token))
	info, err := s.as(secret.Value{}).WriteWithContext(ctx, "sys/wrapping/lookup", map[string]any{"token": wrapper.Reveal()})
	if err == nil {
		if text(dataOf(info)["creation_path"]) != creationPath {
			return nil, fault.New("wrapping_mismatch", s.says("the wrapping token does not come from a request to %s", creationPath),
				"wrap a read of that path; if the dispatcher did, treat the token as swapped on its way")
		}
		info, err = s.as(wrapper).WriteWithContext(ctx, "sys/wrapping/unwrap", nil)
	}
	if answered(err, "wrapping token is not valid") {
		return nil, fault.New("wrapping_spent", s.says("the wrapping token has expired, was already opened, or never existed"),
			"dispatch a new job; if the token had time left, someone else may have read the secret, so change it")
	}
	return info, err
}

func (s *vaultServer) code(ctx context.Context, key string) (secret.Code, error) {
	ctx, cancel := s.cfg.Timeout.bound(ctx)
	defer cancel()
	period, err := s.period(ctx, key)
	if err != nil {
		return secret.Code{}, err
	}
	// Dated before the request, so that a code never seems to last longer than it does.
	expires := totp.PeriodEnd(time.Now(), period)
	path := s.cfg.TOTPMount + "/code/" + key
	reply, err := s.read(ctx, path)
	if err != nil && !answered(err, "unknown key") {
		return secret.Code{}, s.explain(err, path)
	}
	code := secret.New(text(dataOf(reply)["code"]))
	if code.Empty() {
		return secret.Code{}, s.missingKey(key)
	}
	return secret.Code{Value: code, Expires: expires}, nil
}

// period returns the seconds that a key's codes last.
func (s *vaultServer) period(ctx context.Context, key string) (int64, error) {
	path := s.cfg.TOTPMount + "/keys/" + key
	settings, err := s.read(ctx, path)
	switch {
	case status(err) == http.StatusForbidden:
		return defaultPeriod, nil
	case err != nil:
		return 0, s.explain(err, path)
	case settings == nil:
		return 0, s.missingKey(key)
	}
	if seconds, err := strconv.ParseInt(text(settings.Data["period"]), 10, 64); err == nil && seconds > 0 {
		return seconds, nil
	}
	return defaultPeriod, nil
}

func (s *vaultServer) missingKey(key string) error {
	path := s.cfg.TOTPMount + "/keys/" + key
	return s.missing(path, "create the key with `vault write "+path+" url=-`, or correct totp_mount")
}

func dataOf(reply *bao.Secret) map[string]any {
	if reply == nil {
		return nil
	}
	return reply.Data
}

// flatten turns {"fields": {"a": 1}} into {"fields.a": "1"}.
func flatten(data map[string]any) (pairs []pair) {
	for key, value := range data {
		pairs = append(pairs, pair{key, text(value)})
		nested, _ := value.(map[string]any)
		for name, value := range nested {
			pairs = append(pairs, pair{key + "." + name, text(value)})
		}
	}
	return pairs
}

// text returns a JSON string or number, and "" for anything else.
func text(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case json.Number:
		return value.String()
	}
	return ""
}
