package httpapi

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/rs/zerolog"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/store/remember"
	"keyusher/internal/store/vault"
	"keyusher/internal/worker"
	"keyusher/secret"
)

const (
	maxVaultRequest = 64 << 10
	// maxVault is far above a vault of the largest import.
	maxVault = 512 << 20
)

// Keeper is what the owner's door offers beside the worker's operations.
type Keeper struct {
	Home  api.Home
	Vault *vault.Vault
	// Token, if set, serves as well as the vault's own.
	Token secret.Value
	Log   zerolog.Logger
}

// Owner returns the handler of the owner's socket. Agents may run under the
// owner's account, so reaching the socket proves nothing.
func (d Doors) Owner(k Keeper) http.Handler {
	mux := http.NewServeMux()
	owner := ownerBy(func(token string) bool {
		return worker.SameToken(token, k.Vault.OwnerToken()) || worker.SameToken(token, k.Token)
	})
	d.routeOperations(mux, owner)
	mux.Handle("POST "+api.Console.Path(), d.as(owner, func(w http.ResponseWriter, _ *http.Request, _ api.Service) {
		link, err := d.Console.Link()
		if err != nil {
			fail(w, err)
			return
		}
		answer(w, api.Reply{OK: true, URL: link})
	}))

	// These two are their own proof, since they carry the passphrase.
	mux.Handle("POST "+api.UnlockPath, vaultCall(k.unlock))
	mux.Handle("POST "+api.PassphrasePath, vaultCall(k.setPassphrase))

	keyHolder := ownerBy(func(token string) bool { return worker.SameToken(token, k.Vault.OwnerToken()) })
	d.MaxRequest = maxVault
	for pattern, handle := range map[string]http.HandlerFunc{
		"POST " + api.ForgetPath: vaultCall(k.forget),
		"GET " + api.VaultPath:   k.getVault,
		"PUT " + api.VaultPath:   k.putVault,
		"GET " + api.AuditPath:   func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, k.Home.AuditLog()) },
	} {
		mux.Handle(pattern, d.as(keyHolder, func(w http.ResponseWriter, r *http.Request, _ api.Service) { handle(w, r) }))
	}
	return refuseBrowsers(mux)
}

func ownerBy(isOwners func(token string) bool) identify {
	return func(token string) (api.Caller, error) {
		if !isOwners(token) {
			return api.Caller{}, fault.New("unauthorized", "this needs the owner's token",
				"give the passphrase of the vault that the worker opened, or set owner.token_file for both commands")
		}
		return api.Caller{Role: api.Owner}, nil
	}
}

func vaultCall(call func(api.VaultRequest) (api.VaultReply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var req api.VaultRequest
		if json.NewDecoder(io.LimitReader(r.Body, maxVaultRequest)).Decode(&req) != nil {
			fail(w, fault.New("usage", "the request is not one JSON object of at most 64 KiB", "use keyusher's own verbs"))
			return
		}
		reply, err := call(req)
		if err != nil {
			fail(w, err)
			return
		}
		body, _ := json.Marshal(reply) // it always marshals
		send(w, http.StatusOK, body)
	}
}

func (k Keeper) unlock(req api.VaultRequest) (api.VaultReply, error) {
	key, err := k.Vault.Unlock(secret.New(string(req.Passphrase)))
	if err != nil {
		k.Log.Warn().Str("cause", fault.From(err).Code).Msg("a passphrase on the owner's socket was refused")
	}
	return api.VaultReply{Key: key.Reveal()}, err
}

func (k Keeper) setPassphrase(req api.VaultRequest) (api.VaultReply, error) {
	if _, err := k.unlock(req); err != nil {
		return api.VaultReply{}, err
	}
	return api.VaultReply{}, k.Vault.SetPassphrase(secret.New(string(req.New)), vault.DefaultWorkFactor)
}

func (k Keeper) forget(req api.VaultRequest) (api.VaultReply, error) {
	count, err := remember.Under(string(k.Home), k.Vault.SubKeys).Forget(req.Name)
	return api.VaultReply{Forgotten: count}, err
}

func (k Keeper) getVault(w http.ResponseWriter, _ *http.Request) {
	sealed, err := k.Vault.Sealed()
	if err != nil {
		fail(w, err)
		return
	}
	_, _ = w.Write(sealed) // a caller who left needs no answer
}

func (k Keeper) putVault(w http.ResponseWriter, r *http.Request) {
	sealed, err := io.ReadAll(r.Body)
	if err != nil {
		err = fault.New("vault_unwritable", fmt.Sprintf("the vault was left as it was, since the new one did not arrive: %v", err), "try again")
	} else {
		err = k.Vault.Swap(r.URL.Query().Get("digest"), sealed)
	}
	if err != nil {
		fail(w, err)
	}
}
