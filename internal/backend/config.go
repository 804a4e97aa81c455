package backend

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/secret"
)

const defaultTimeout = 10 * time.Second

// Config lists the back ends of each kind by name. Names are unique across kinds.
type Config struct {
	Vault   map[string]VaultConfig   `toml:"vault"`
	KeePass map[string]KeePassConfig `toml:"keepass"`
	Command map[string]CommandConfig `toml:"command"`
	Mailbox map[string]MailboxConfig `toml:"mailbox"`
	Texts   map[string]TextsConfig   `toml:"texts"`
}

// VaultConfig describes a HashiCorp Vault or OpenBao server. With neither a
// token nor a role, the back end only opens wrapped secrets.
type VaultConfig struct {
	Address   string `toml:"address"`
	Namespace string `toml:"namespace"`
	CAFile    string `toml:"ca_file"`

	TokenFile    string `toml:"token_file"`
	RoleID       string `toml:"role_id"`
	SecretIDFile string `toml:"secret_id_file"`

	// The mounts default to "secret", "totp" and "approle".
	KVMount      string `toml:"kv_mount"`
	TOTPMount    string `toml:"totp_mount"`
	AppRoleMount string `toml:"approle_mount"`

	Timeout Timeout `toml:"timeout"`
}

// KeePassConfig describes a KDBX file, locked by a password, a key file or both.
type KeePassConfig struct {
	File         string `toml:"file"`
	PasswordFile string `toml:"password_file"`
	KeyFile      string `toml:"key_file"`
}

// CommandConfig describes a program that prints a secret.
type CommandConfig struct {
	// Run is the program and its arguments, where {path} stands for a Ref's path.
	Run []string `toml:"run"`
	// Format is "json" (the default), "pass", "1password" or "bitwarden".
	Format string `toml:"format"`
	// Env names the worker's variables that the program gets beside PATH and HOME.
	Env []string `toml:"env"`

	Timeout Timeout `toml:"timeout"`
}

// MailboxConfig describes a folder on an IMAP server. One of PasswordFile,
// TokenFile and TokenCommand opens it; the last two give a token for XOAUTH2.
type MailboxConfig struct {
	Address  string `toml:"address"`
	CAFile   string `toml:"ca_file"`
	Username string `toml:"username"`
	Folder   string `toml:"folder"`

	PasswordFile string   `toml:"password_file"`
	TokenFile    string   `toml:"token_file"`
	TokenCommand []string `toml:"token_command"`
	Env          []string `toml:"env"`

	// Wait is how long a login waits for its message.
	Wait    Timeout `toml:"wait"`
	Timeout Timeout `toml:"timeout"`
}

// TextsConfig describes a program that prints the latest texted messages.
type TextsConfig struct {
	Run     []string `toml:"run"`
	Env     []string `toml:"env"`
	Wait    Timeout  `toml:"wait"`
	Timeout Timeout  `toml:"timeout"`
}

// Timeout bounds one fetch. It is written like "10s", which is also the default.
type Timeout time.Duration

// UnmarshalText reads a positive duration.
func (t *Timeout) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(string(text))
	if err != nil || d <= 0 {
		return fmt.Errorf(`%q is not a duration such as "10s"`, text)
	}
	*t = Timeout(d)
	return nil
}

func (t Timeout) duration() time.Duration { return cmp.Or(time.Duration(t), defaultTimeout) }

func (t Timeout) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, t.duration())
}

// name is a back end's name, with which each of its faults starts.
type name string

func (n name) says(format string, args ...any) string {
	return fmt.Sprintf("back end %q: ", string(n)) + fmt.Sprintf(format, args...)
}

func (n name) misconfigured(format string, args ...any) error {
	return fault.New("bad_config", n.says(format, args...), "correct that back end's settings; docs/backends.md lists them")
}

func (n name) slow(limit Timeout) error {
	return fault.New("backend_slow", n.says("no answer within %s", limit.duration()),
		"check its health and try again, or raise its `timeout` setting")
}

// readSecretFile returns the first line of the file that a setting names.
func (n name) readSecretFile(setting, path string) (secret.Value, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return secret.Value{}, n.misconfigured("%s: %v", setting, err)
	}
	line := FirstLine(content)
	if line.Empty() {
		return line, n.misconfigured("%s: the first line of %s is empty", setting, path)
	}
	return line, nil
}

// readTokenFile is readSecretFile for a secret that never holds a space.
func (n name) readTokenFile(setting, path string) (secret.Value, error) {
	line, err := n.readSecretFile(setting, path)
	return secret.New(strings.TrimSpace(line.Reveal())), err
}

// FirstLine returns the secret in a one-line file, however an editor saved it.
func FirstLine(content []byte) secret.Value {
	line, _, _ := strings.Cut(string(DecodeText(content)), "\n")
	return secret.New(strings.TrimSuffix(line, "\r"))
}
