package backend

import (
	"context"
	"sync"
	"time"

	"keyusher/executor"
	"keyusher/internal/totp"
	"keyusher/scrub"
)

// Values are the secrets of one account. Any part may be empty.
type Values struct {
	Username, Password scrub.Secret
	TOTP               totp.Key
	// Fields go into a login form's extra inputs, by name or label.
	Fields  map[string]scrub.Secret
	Passkey *executor.Passkey
}

// Empty reports whether there is nothing to log in with.
func (v Values) Empty() bool { return !v.HasTyped() && v.Passkey == nil }

// HasTyped reports whether there is a value that goes into a field.
func (v Values) HasTyped() bool {
	return !v.Username.Empty() || !v.Password.Empty() || !v.TOTP.Empty() || len(v.Fields) > 0
}

// Secrets serves values that are already at hand.
func (v Values) Secrets() executor.Secrets {
	return &lazySecrets{fetch: func(context.Context) (Values, error) { return v, nil }}
}

// lazySecrets fetches an account's values on first use, and only once: a
// wrapping token cannot be opened twice.
type lazySecrets struct {
	fetch func(context.Context) (Values, error)
	// code, if set, takes the place of the fetched seed.
	code func(context.Context) (executor.Code, error)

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

func (s *lazySecrets) Credential(ctx context.Context) (executor.Credential, error) {
	v, err := s.values(ctx)
	if err != nil {
		return executor.Credential{}, err
	}
	return executor.Credential{
		Username: v.Username, Password: v.Password, Fields: v.Fields, Passkey: v.Passkey,
		HasCode: s.code != nil || !v.TOTP.Empty(), Seed: v.TOTP.Seed(),
	}, nil
}

func (s *lazySecrets) Code(ctx context.Context) (executor.Code, error) {
	if s.code != nil {
		return s.code(ctx)
	}
	v, err := s.values(ctx)
	if err != nil {
		return executor.Code{}, err
	}
	return v.TOTP.Code(time.Now())
}

// SetField sets an extra field, or with an empty value removes it.
func (v *Values) SetField(name, value string) {
	if value == "" {
		delete(v.Fields, name)
		return
	}
	if v.Fields == nil {
		v.Fields = map[string]scrub.Secret{}
	}
	v.Fields[name] = scrub.NewSecret(value)
}
