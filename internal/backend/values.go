package backend

import (
	"context"
	"sync"
	"time"

	"keyusher/internal/totp"
	"keyusher/secret"
)

// Values are the secrets of one account. Any part may be empty.
type Values struct {
	Username, Password secret.Value
	TOTP               totp.Key
	// Fields go into a login form's extra inputs, by name or label.
	Fields  map[string]secret.Value
	Passkey *secret.Passkey
}

// Empty reports whether there is nothing to log in with.
func (v Values) Empty() bool { return !v.HasTyped() && v.Passkey == nil }

// HasTyped reports whether there is a value that goes into a field.
func (v Values) HasTyped() bool {
	return !v.Username.Empty() || !v.Password.Empty() || !v.TOTP.Empty() || len(v.Fields) > 0
}

// Secrets serves values that are already at hand.
func (v Values) Secrets() secret.Source {
	return &lazySecrets{fetch: func(context.Context) (Values, error) { return v, nil }}
}

// lazySecrets fetches an account's values on first use, and only once: a
// wrapping token cannot be opened twice.
type lazySecrets struct {
	fetch func(context.Context) (Values, error)
	// code, if set, takes the place of the fetched seed, and goes by its own clock.
	code func(context.Context) (secret.Code, error)

	mu      sync.Mutex
	fetched *Values
}

func (s *lazySecrets) values(ctx context.Context) (Values, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fetched == nil {
		values, err := s.fetch(ctx)
		if err != nil {
			return Values{}, err
		}
		s.fetched = &values
	}
	return *s.fetched, nil
}

func (s *lazySecrets) Credential(ctx context.Context) (secret.Credential, error) {
	v, err := s.values(ctx)
	if err != nil {
		return secret.Credential{}, err
	}
	return secret.Credential{
		Username: v.Username, Password: v.Password, Fields: v.Fields, Passkey: v.Passkey,
		HasCode: s.code != nil || !v.TOTP.Empty(), Seed: v.TOTP.Seed(),
	}, nil
}

func (s *lazySecrets) Code(ctx context.Context, ahead time.Duration) (secret.Code, error) {
	if s.code != nil {
		return s.code(ctx)
	}
	v, err := s.values(ctx)
	if err != nil {
		return secret.Code{}, err
	}
	code, err := v.TOTP.Code(time.Now().Add(ahead))
	code.Expires = code.Expires.Add(-ahead)
	return code, err
}

// SetField sets an extra field, or with an empty value removes it.
func (v *Values) SetField(name, value string) {
	if value == "" {
		delete(v.Fields, name)
		return
	}
	if v.Fields == nil {
		v.Fields = map[string]secret.Value{}
	}
	v.Fields[name] = secret.New(value)
}
