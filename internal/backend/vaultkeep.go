package backend

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	bao "github.com/openbao/openbao/api/v2"

	"keyusher/fault"
	"keyusher/secret"
)

// mostEarlier bounds the reads with which a job learns what is kept under its path.
const mostEarlier = 200

// Keeper returns a signed job's place for kept secrets: one KV version 2 secret
// for each name, below a path. Login names the job's own secret. It does no I/O.
func (r *Registry) Keeper(place Ref, login string) (secret.Keeper, error) {
	if r != nil {
		if server, is := r.sources[place.Backend].(*vaultServer); is && server.hasAuth() {
			return vaultKeeper{server, place.Path, login}, nil
		}
	}
	return nil, fault.New("unknown_backend", fmt.Sprintf("the worker has no Vault back end named %q, with a token of its own, in which to keep secrets", place.Backend),
		"correct the job's keep, or add the back end to the worker's settings and restart it")
}

type vaultKeeper struct {
	*vaultServer
	path, login string
}

func (k vaultKeeper) dataPath(name string) string {
	return k.cfg.KVMount + "/data/" + k.path + "/" + name
}

func (k vaultKeeper) Keep(ctx context.Context, name string, kept secret.Kept) error {
	ctx, cancel := k.cfg.Timeout.bound(ctx)
	defer cancel()
	// KV version 1 would take the write, and overwrite.
	if k.isKV1(ctx) {
		return k.misconfigured("secrets are kept only in a KV engine of version 2")
	}
	value := kept.Value.Reveal()
	if kept.Kind == secret.KeptFile {
		value = base64.StdEncoding.EncodeToString([]byte(value))
	}
	_, err := k.withToken(ctx, k.dataPath(name), func(vault *bao.Logical) (*bao.Secret, error) {
		return vault.WriteWithContext(ctx, k.dataPath(name), map[string]any{
			"options": map[string]int{"cas": 0}, // only if the path has never had a version
			"data":    map[string]string{"value": value, "kind": string(kept.Kind), "origin": kept.Origin, "login": k.login},
		})
	})
	switch {
	case err == nil:
		return nil
	case answered(err, "check-and-set"):
		return secret.ErrNameTaken
	case status(err) == http.StatusForbidden:
		return fault.New("backend_denied", k.says("the worker's token may not write %s, or the name is taken", k.dataPath(name)),
			"choose another name, or give its policy the create and update capabilities on that path")
	}
	return k.explain(err, k.dataPath(name))
}

// Fetch knows a kept secret by its keys, so that a path among logins gives none of them out.
func (k vaultKeeper) Fetch(ctx context.Context, name string) (secret.Kept, error) {
	ctx, cancel := k.cfg.Timeout.bound(ctx)
	defer cancel()
	reply, err := k.read(ctx, k.dataPath(name))
	if err != nil {
		return secret.Kept{}, k.explain(err, k.dataPath(name))
	}
	data, _ := dataOf(reply)["data"].(map[string]any)
	value, kind := text(data["value"]), secret.KeptKind(text(data["kind"]))
	if kind == secret.KeptFile {
		content, _ := base64.StdEncoding.DecodeString(value)
		value = string(content)
	}
	if value == "" || kind == "" || text(data["login"]) == "" {
		return secret.Kept{}, secret.ErrNotKept
	}
	return secret.Kept{Value: secret.New(value), Kind: kind, Origin: text(data["origin"]), Foreign: text(data["login"]) != k.login}, nil
}

func (k vaultKeeper) Earlier(ctx context.Context) (all []secret.Kept, err error) {
	listing, cancel := k.cfg.Timeout.bound(ctx)
	defer cancel()
	path := k.cfg.KVMount + "/metadata/" + k.path
	reply, err := k.withToken(listing, path, func(vault *bao.Logical) (*bao.Secret, error) { return vault.ListWithContext(listing, path) })
	if status(err) == http.StatusForbidden {
		return nil, fault.New("backend_denied", k.says("the worker's token may not list %s, so it could not hide what is kept there", path),
			"give its policy the list capability on that path")
	} else if err != nil {
		return nil, k.explain(err, path)
	}
	names, _ := dataOf(reply)["keys"].([]any)
	if len(names) > mostEarlier {
		return nil, fault.New("vault_full", k.says("more than %d secrets are kept under %s", mostEarlier, k.path), "name another path in the job's keep")
	}
	for _, name := range names {
		if strings.HasSuffix(text(name), "/") {
			continue
		}
		kept, err := k.Fetch(ctx, text(name))
		if err == nil {
			all = append(all, kept)
		} else if fault.From(err).Code != secret.ErrNotKept.Code {
			return nil, err
		}
	}
	return all, nil
}
