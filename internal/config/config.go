// Package config reads the worker's settings: one TOML file, and environment
// variables over it. docs/operating.md lists them.
package config

import (
	"errors"
	"time"

	"keyusher/internal/backend"
	"keyusher/internal/job"
	"keyusher/origin"
	"keyusher/sandbox"
	"keyusher/secret"
)

// Config is every setting. The variable for a setting is its path in capitals,
// such as KEYUSHER_LIMITS_SESSIONS; an env tag gives it a shorter name too.
type Config struct {
	LogLevel string `toml:"log_level"`
	// Audience names this worker or fleet in the "aud" of jobs.
	Audience string `toml:"audience"`

	Sandbox Sandbox `toml:"sandbox"`
	Visitor Visitor `toml:"visitor"`
	Limits  Limits  `toml:"limits"`
	Listen  Listen  `toml:"listen"`
	Owner   Owner   `toml:"owner"`
	NATS    NATS    `toml:"nats"`

	Console Console `toml:"console"`

	Agents      map[string]Agent          `toml:"agents"`
	Dispatchers map[string]job.Dispatcher `toml:"dispatchers"`
	Backends    backend.Config            `toml:"backends"`
}

// Sandbox describes the browsers.
type Sandbox struct {
	Browser   string `toml:"browser" env:"KEYUSHER_BROWSER"`
	Isolation string `toml:"isolation" env:"KEYUSHER_ISOLATION"`
	// Pool is how many unused browsers are kept ready.
	Pool int `toml:"pool"`
	// Waiting is how many more may wait at a form, and CacheMiB bounds the static files kept.
	Waiting       int               `toml:"waiting"`
	CacheMiB      int               `toml:"cache_mib"`
	CAFiles       []string          `toml:"ca_files"`
	ClientCerts   []ClientCert      `toml:"client_certs"`
	UpstreamProxy Secret            `toml:"upstream_proxy"`
	Hosts         map[string]string `toml:"hosts"`
}

// ClientCert is shown to one origin.
type ClientCert struct {
	Origin   origin.Origin `toml:"origin"`
	CertFile string        `toml:"cert_file"`
	KeyFile  string        `toml:"key_file"`
}

// Limits bound what callers and pages can use.
type Limits struct {
	Sessions int `toml:"sessions"`
	// Queue bounds the logins that wait for room or for approval.
	Queue     int      `toml:"queue"`
	QueueWait Duration `toml:"queue_wait"`

	Login    Duration `toml:"login"`
	Approval Duration `toml:"approval"`
	// CoolDown is how long a secret rests after an attempt with no verdict.
	CoolDown Duration `toml:"cool_down"`
	Idle     Duration `toml:"idle"`
	Lifetime Duration `toml:"lifetime"`

	RequestKiB     int `toml:"request_kib"`
	CallsPerSecond int `toml:"calls_per_second"`

	// Drain bounds a shutdown. Within it, open sessions may go on for Linger.
	Drain  Duration `toml:"drain"`
	Linger Duration `toml:"linger"`

	// These bound one session. Zero leaves the sandbox's or executor's default.
	MemoryMiB int `toml:"memory_mib"`
	Processes int `toml:"processes"`
	Tabs      int `toml:"tabs"`
	PageNodes int `toml:"page_nodes"`
}

// Listen describes the doors beside the agent's socket.
type Listen struct {
	// SocketGroup may use the agent's socket too.
	SocketGroup string `toml:"socket_group"`
	// SocketUsers may too, by name or number.
	SocketUsers []string `toml:"socket_users"`
	// AllowSameUser admits an agent that runs as the worker's user, and so can read its secrets.
	AllowSameUser bool `toml:"allow_same_user"`
	// Address serves the API and MCP over TCP.
	Address  string `toml:"address"`
	CertFile string `toml:"cert_file"`
	KeyFile  string `toml:"key_file"`
	// Hosts are names, beside loopback's, by which a plain listener is reached.
	Hosts []string `toml:"hosts"`
	// Metrics serves only metrics, health and readiness, with no token.
	Metrics string `toml:"metrics"`
}

// Owner describes how the owner is known and told.
type Owner struct {
	// User, by name or number, may use both sockets. `keyusher setup` sets it.
	User string `toml:"user"`
	// TokenFile holds a token that serves as well as the vault's.
	TokenFile string `toml:"token_file"`
	// Webhook gets a POST when something waits for the owner.
	Webhook Secret `toml:"webhook"`
}

// Agent is a caller with a name, and so with sessions of its own.
type Agent struct {
	TokenFile string `toml:"token_file"`
	// Logins, if set, are the only entries that it may ask for.
	Logins []string `toml:"logins"`
}

// Default returns the settings of a worker with no file.
func Default() Config {
	return Config{
		LogLevel: "info",
		Sandbox:  Sandbox{Pool: 2, Waiting: 4, CacheMiB: 64},
		Limits: Limits{
			Sessions: 64, Queue: 256, QueueWait: Duration{20 * time.Second},
			Login: Duration{30 * time.Second}, Approval: Duration{10 * time.Minute}, CoolDown: Duration{time.Minute},
			Idle: Duration{30 * time.Minute}, Lifetime: Duration{12 * time.Hour},
			RequestKiB: 1024, CallsPerSecond: 1000,
			Drain: Duration{45 * time.Second},
		},
	}
}

// SandboxConfig returns the settings of the launcher.
func (c Config) SandboxConfig() sandbox.Config {
	s := c.Sandbox
	cfg := sandbox.Config{
		Browser: s.Browser, Isolation: sandbox.Isolation(s.Isolation), CAFiles: s.CAFiles,
		UpstreamProxy: s.UpstreamProxy.Value, Hosts: s.Hosts,
		Languages: c.Visitor.Languages, TimeZone: c.Visitor.TimeZone,
		MemoryMiB: c.Limits.MemoryMiB, Processes: c.Limits.Processes,
	}
	for _, cert := range s.ClientCerts {
		cfg.ClientCerts = append(cfg.ClientCerts, sandbox.ClientCert{Origin: cert.Origin, CertFile: cert.CertFile, KeyFile: cert.KeyFile})
	}
	return cfg
}

// Trust returns the dispatchers whose jobs the worker runs.
func (c Config) Trust() job.Trust { return job.Trust{Dispatchers: c.Dispatchers, Audience: c.Audience} }

// Duration is written like "90s" or "12h".
type Duration struct{ time.Duration }

// UnmarshalText refuses a bare number, whose unit would be a guess.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if d.Duration, err = time.ParseDuration(string(text)); err != nil || d.Duration < 0 {
		return errors.New(`write a duration with its unit, such as "90s", "30m" or "12h"`)
	}
	return nil
}

// Secret is a setting that may hold a password, such as a proxy's address.
type Secret struct{ secret.Value }

// UnmarshalText takes the value as it is.
func (s *Secret) UnmarshalText(text []byte) error {
	s.Value = secret.New(string(text))
	return nil
}
