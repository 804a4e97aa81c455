package config

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/job"
	"keyusher/origin"
)

// Validate refuses settings that cannot work, or that would be unsafe.
func (c Config) Validate() error {
	if _, err := zerolog.ParseLevel(c.LogLevel); err != nil || c.LogLevel == "" {
		return bad("log_level", "is not a level", "use debug, info, warn or error")
	}
	for name, kept := range map[string]int{"pool": c.Sandbox.Pool, "waiting": c.Sandbox.Waiting, "cache_mib": c.Sandbox.CacheMiB} {
		if kept < 0 {
			return bad("sandbox."+name, "is negative", "use 0 to keep none")
		}
	}
	if hook := c.Owner.Webhook; !hook.Empty() && origin.Of(hook.Reveal()).Opaque() {
		return bad("owner.webhook", "is not an http or https URL", "write it in full")
	}
	return cmp.Or(c.Visitor.validate(), c.Limits.validate(), c.Listen.validate(), c.NATS.Validate(), c.Console.Validate(), c.validateAgents(), c.validateDispatchers(), c.validateTimeouts())
}

func (l Limits) validate() error {
	for _, limit := range []struct {
		name         string
		value, least int64
	}{
		{"sessions", int64(l.Sessions), 1}, {"queue", int64(l.Queue), 0},
		{"request_kib", int64(l.RequestKiB), 1}, {"calls_per_second", int64(l.CallsPerSecond), 1},
		{"memory_mib", int64(l.MemoryMiB), 0}, {"processes", int64(l.Processes), 0},
		{"tabs", int64(l.Tabs), 0}, {"page_nodes", int64(l.PageNodes), 0},
		{"queue_wait", l.QueueWait.Milliseconds(), 1}, {"login", l.Login.Milliseconds(), 1}, {"cool_down", l.CoolDown.Milliseconds(), 1},
		{"approval", l.Approval.Milliseconds(), 1}, {"idle", l.Idle.Milliseconds(), 1}, {"lifetime", l.Lifetime.Milliseconds(), 1},
	} {
		if limit.value < limit.least {
			return bad("limits."+limit.name, "is too low", "raise it, or leave it out for the default; no value turns a limit off")
		}
	}
	if l.Linger.Duration > l.Drain.Duration {
		return bad("limits.linger", "is longer than limits.drain, which bounds the whole shutdown", "raise limits.drain")
	}
	return nil
}

func (l Listen) validate() error {
	for _, setting := range [][2]string{{"listen.address", l.Address}, {"listen.metrics", l.Metrics}} {
		if _, _, err := net.SplitHostPort(setting[1]); setting[1] != "" && (err != nil || strings.Contains(setting[1], "/")) {
			return bad(setting[0], "is not HOST:PORT", `write it like "127.0.0.1:8450"`)
		}
	}
	if (l.CertFile == "") != (l.KeyFile == "") {
		return bad("listen.cert_file", "and listen.key_file go together", "set both")
	}
	if host, _, _ := net.SplitHostPort(l.Address); l.Address != "" && l.CertFile == "" && !origin.IsLoopback(host) {
		return bad("listen.address", "is not on loopback, so tokens and views would cross the network in the clear",
			"set listen.cert_file and listen.key_file, or listen on 127.0.0.1")
	}
	return nil
}

func (c Config) validateAgents() error {
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		if c.Agents[name].TokenFile == "" && name != api.LocalAgent {
			return bad("agents."+name+".token_file", "is missing", "make one with `openssl rand -hex 32`")
		}
	}
	return nil
}

func (c Config) validateDispatchers() error {
	seen := map[job.PublicKey]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Dispatchers)) {
		d, section := c.Dispatchers[name], "dispatchers."+name
		switch {
		case d.Key == job.PublicKey{}:
			return bad(section+".key", "is missing", "paste the public key that `keyusher keygen` printed")
		case seen[d.Key] != "":
			return bad(section+".key", "is also the key of "+seen[d.Key], "give each dispatcher a key of its own")
		case len(d.Secrets) == 0:
			return bad(section+".secrets", "is missing, so none of its jobs could run", `list its secrets, such as ["team:apps"]`)
		case len(d.Origins) == 0:
			return bad(section+".origins", "is missing or empty, and says where its jobs may send those secrets",
				`list the sites, such as ["https://crm.example.com"], or write ["*"] for any site and private address`)
		}
		seen[d.Key] = section
		for _, scope := range d.Secrets {
			if err := backend.ValidateScope(scope); err != nil {
				return err
			}
		}
	}
	return nil
}

// validateTimeouts catches a bare number, which TOML would store as nanoseconds.
func (c Config) validateTimeouts() error {
	timeouts := map[string]backend.Timeout{}
	for name, b := range c.Backends.Vault {
		timeouts["vault."+name+".timeout"] = b.Timeout
	}
	for name, b := range c.Backends.Command {
		timeouts["command."+name+".timeout"] = b.Timeout
	}
	for name, b := range c.Backends.Mailbox {
		timeouts["mailbox."+name+".timeout"], timeouts["mailbox."+name+".wait"] = b.Timeout, b.Wait
	}
	for name, b := range c.Backends.Texts {
		timeouts["texts."+name+".timeout"], timeouts["texts."+name+".wait"] = b.Timeout, b.Wait
	}
	for name, timeout := range timeouts {
		if timeout != 0 && time.Duration(timeout) < time.Millisecond {
			return bad("backends."+name, "has no unit", `write it like "10s"`)
		}
	}
	return nil
}

func bad(setting, cause, fix string) error {
	return fault.New("bad_config", fmt.Sprintf("the setting %s %s", setting, cause), fix)
}
