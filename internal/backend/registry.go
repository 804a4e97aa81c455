// Package backend fetches secrets from HashiCorp Vault, OpenBao, KeePass files
// and password managers' commands, at the moment that a field needs them. It
// also opens the mailboxes in which codes and sign-in links arrive.
package backend

import (
	"context"
	"fmt"

	"keyusher/fault"
	"keyusher/internal/backend/mailbox"
	"keyusher/secret"
)

// source is one configured back end.
type source interface {
	// secrets does no I/O.
	secrets(Ref) (secret.Source, error)
	close()
}

// Registry holds the configured back ends. A nil Registry has none.
type Registry struct {
	sources map[string]source
	overdue mailbox.Overdue
}

// Open checks the settings and unlocks KeePass files. It waits for no server,
// so a worker starts while its Vault is sealed or away.
func Open(cfg Config) (*Registry, error) {
	r := &Registry{sources: map[string]source{}}
	err := register(r, cfg.Command, openCommand)
	if err == nil {
		err = register(r, cfg.KeePass, openKeePass)
	}
	if err == nil {
		err = register(r, cfg.Vault, openVault)
	}
	if err == nil {
		err = register(r, cfg.Mailbox, r.openMailbox)
	}
	if err == nil {
		err = register(r, cfg.Texts, openTexts)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func register[C any](r *Registry, configs map[string]C, open func(name, C) (source, error)) error {
	for key, cfg := range configs {
		if !isName(key) {
			return name(key).misconfigured("a name may hold only letters, digits and _ - . @")
		}
		if r.sources[key] != nil {
			return name(key).misconfigured("two back ends have this name")
		}
		s, err := open(name(key), cfg)
		if err != nil {
			return err
		}
		r.sources[key] = s
	}
	return nil
}

// Secrets returns one job's access to a secret. Nothing is fetched until
// Credential or Code is called.
func (r *Registry) Secrets(ref Ref) (secret.Source, error) {
	if err := ref.Validate(); err != nil {
		return nil, err
	}
	if r == nil || r.sources[ref.Backend] == nil {
		return nil, fault.New("unknown_backend", fmt.Sprintf("the worker has no back end named %q", ref.Backend),
			"correct the reference, or add the back end to the worker's settings and restart it")
	}
	secrets, err := r.sources[ref.Backend].secrets(ref)
	if err != nil {
		return nil, err
	}
	return usableSecrets{secrets, ref}, nil
}

// usableSecrets refuses values that could not log in, before any reaches a site.
type usableSecrets struct {
	secret.Source
	ref Ref
}

func (s usableSecrets) Credential(ctx context.Context) (secret.Credential, error) {
	c, err := s.Source.Credential(ctx)
	if err == nil && c.Password.Empty() && (!s.ref.MailSuffices || c.Username.Empty()) {
		return secret.Credential{}, fault.New("secret_malformed", name(s.ref.Backend).says("%s holds no password", s.ref.Path),
			`store the password there; in a secret of keys and values, its key is "password"`)
	}
	return c, err
}

// Close stops the renewal of tokens.
func (r *Registry) Close() {
	if r == nil {
		return
	}
	for _, s := range r.sources {
		s.close()
	}
}
