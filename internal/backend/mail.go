package backend

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/internal/backend/mailbox"
	"keyusher/origin"
	"keyusher/secret"
)

const (
	defaultMailWait = Timeout(time.Minute)
	imapsPort       = "993"
)

// inbox is a back end that holds messages, and no passwords.
type inbox struct{ *mailbox.Box }

func (inbox) close() {}

func (inbox) secrets(ref Ref) (secret.Source, error) {
	return nil, fault.New("bad_secret_ref", name(ref.Backend).says("it is a mailbox, and holds no passwords"), "name it with --mailbox")
}

// Mail returns one session's use of the mailbox that a route names. It does no I/O.
func (r *Registry) Mail(route mailbox.Route, sites origin.Set, lock mailbox.Lock) (*mailbox.Watch, error) {
	if r != nil {
		if box, ok := r.sources[route.Box].(inbox); ok {
			return box.Watch(route, sites, lock), nil
		}
	}
	return nil, fault.New("unknown_backend", fmt.Sprintf("the worker has no mailbox named %q", route.Box),
		"correct the name, or add it under [backends.mailbox] or [backends.texts] and restart the worker")
}

func (r *Registry) openMailbox(n name, cfg MailboxConfig) (source, error) {
	account := mailbox.Account{
		Address: cfg.Address, Username: cfg.Username, Folder: cmp.Or(cfg.Folder, "INBOX"),
		OAuth: cfg.PasswordFile == "", Timeout: cfg.Timeout.duration(), TLS: &tls.Config{},
	}
	if cfg.Address == "" || strings.ContainsAny(cfg.Address, "/@ ") || cfg.Username == "" {
		return nil, n.misconfigured("set username, and an address such as imap.example.com or imap.example.com:993")
	}
	if _, _, err := net.SplitHostPort(cfg.Address); err != nil {
		account.Address = net.JoinHostPort(strings.Trim(cfg.Address, "[]"), imapsPort)
	}
	if cfg.CAFile != "" {
		pem, err := os.ReadFile(cfg.CAFile)
		if account.TLS.RootCAs = x509.NewCertPool(); err != nil || !account.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return nil, n.misconfigured("ca_file: %s cannot be read, or holds no certificate in PEM", cfg.CAFile)
		}
	}
	var err error
	if account.Secret, err = n.mailboxSecret(cfg); err != nil {
		return nil, err
	}
	return inbox{mailbox.NewIMAP(string(n), account, cmp.Or(cfg.Wait, defaultMailWait).duration(), &r.overdue)}, nil
}

// mailboxSecret is asked at each connection, since a token lasts about an hour.
func (n name) mailboxSecret(cfg MailboxConfig) (func(context.Context) (secret.Value, error), error) {
	switch password, token, command := cfg.PasswordFile != "", cfg.TokenFile != "", len(cfg.TokenCommand) > 0; {
	case password && !token && !command:
		return func(context.Context) (secret.Value, error) {
			return n.readSecretFile("password_file", cfg.PasswordFile)
		}, nil
	case token && !password && !command:
		return func(context.Context) (secret.Value, error) { return n.readTokenFile("token_file", cfg.TokenFile) }, nil
	case command && !password && !token:
		c, err := newCommand(n, CommandConfig{Run: cfg.TokenCommand, Env: cfg.Env, Timeout: cfg.Timeout})
		return func(ctx context.Context) (secret.Value, error) {
			output, err := c.run(ctx, cfg.TokenCommand[1:], "the token")
			return FirstLine(output), err
		}, err
	}
	return nil, n.misconfigured("set one of password_file, token_file and token_command")
}

func openTexts(n name, cfg TextsConfig) (source, error) {
	c, err := newCommand(n, CommandConfig{Run: cfg.Run, Env: cfg.Env, Timeout: cfg.Timeout})
	if err != nil {
		return nil, err
	}
	list := func(ctx context.Context) ([]byte, error) { return c.run(ctx, cfg.Run[1:], "the texts") }
	return inbox{mailbox.NewTexts(string(n), list, cmp.Or(cfg.Wait, defaultMailWait).duration())}, nil
}
