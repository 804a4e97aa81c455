//go:build services

package backend_test

import (
	"errors"
	"testing"

	"keyusher/fault"
	"keyusher/internal/backend"
	"keyusher/internal/backend/vaulttest"
	"keyusher/secret"
)

func TestAJobKeepsSecretsInARealVault(t *testing.T) {
	t.Parallel()
	server, ctx := vaulttest.Start(t), t.Context()
	server.Put("kept/crm", map[string]any{"password": password, "value": password})
	server.Write("sys/policies/acl/keeper", map[string]any{"policy": `
path "secret/data/kept/*"   { capabilities = ["create", "update", "read"] }
path "secret/metadata/kept" { capabilities = ["list"] }`})
	token := server.Write("auth/token/create", map[string]any{"policies": []string{"keeper"}}).Auth.ClientToken
	team := openTeam(t, backend.VaultConfig{Address: server.Address, TokenFile: writeFile(t, token)})
	keeper := func(place, login string) secret.Keeper {
		return must(team.Keeper(must(backend.ParseRef(place)), login))
	}
	own, file := keeper("team:kept", "team:apps/crm"), secret.Kept{Value: secret.New("\x00\xff"), Kind: secret.KeptFile, Origin: "https://crm.test"}

	if err := own.Keep(ctx, "key", file); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"key", "crm"} {
		if err := own.Keep(ctx, name, file); !errors.Is(err, secret.ErrNameTaken) {
			t.Errorf("keeping %s again: %v", name, err)
		}
	}
	if all := must(own.Earlier(ctx)); len(all) != 1 || all[0].Value.Reveal() != "\x00\xff" || all[0].Origin != file.Origin || all[0].Foreign {
		t.Errorf("got %+v", all)
	}
	if !must(keeper("team:kept", "team:apps/wiki").Fetch(ctx, "key")).Foreign {
		t.Error("another login takes the secret for its own")
	}
	for _, name := range []string{"crm", "none"} {
		if _, err := own.Fetch(ctx, name); !errors.Is(err, secret.ErrNotKept) {
			t.Errorf("fetching %s: %v", name, err)
		}
	}
	_, listing := keeper("team:other", "").Earlier(ctx)
	for _, err := range []error{listing, keeper("team:other", "").Keep(ctx, "key", file)} {
		if err == nil || fault.From(err).Code != "backend_denied" {
			t.Errorf("outside the policy: %v", err)
		}
	}
}
