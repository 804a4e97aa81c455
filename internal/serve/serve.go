// Package serve puts a worker together from its settings, and runs it.
package serve

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/rs/zerolog"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/audit"
	"keyusher/internal/backend"
	"keyusher/internal/config"
	"keyusher/internal/console"
	"keyusher/internal/fleet"
	"keyusher/internal/httpapi"
	"keyusher/internal/ledger"
	"keyusher/internal/remember"
	"keyusher/internal/vault"
	"keyusher/internal/worker"
	"keyusher/sandbox"
	"keyusher/scrub"
)

// Options are what the command gives Run.
type Options struct {
	Home api.Home
	// Config comes from config.Load.
	Config config.Config
	// Passphrase is called once, and only if the home folder has a vault.
	Passphrase func() (scrub.Secret, error)
	// Log takes JSON lines. Nil means standard error.
	Log     io.Writer
	Version string
	// Ready, if set, is called once every door is open.
	Ready func(Addresses)
}

// Addresses are where a running worker listens. Those of TCP may be empty.
type Addresses struct{ Socket, API, Metrics string }

// Run serves until ctx ends, then drains and returns nil.
func Run(ctx context.Context, o Options) (err error) {
	// As process 1 this forks, so it comes before anything is opened.
	sandbox.ReapOrphans()
	if err := cmp.Or(o.Config.Validate(), sandbox.DisableCoreDumps()); err != nil {
		return err
	}
	sandbox.ScheduleAsBatch()
	if !vault.Exists(string(o.Home)) && len(o.Config.Dispatchers) == 0 {
		return vault.Missing(string(o.Home))
	}
	lock, err := lockHome(o.Home)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()

	level, _ := zerolog.ParseLevel(o.Config.LogLevel)
	log := zerolog.New(zerolog.SyncWriter(cmp.Or[io.Writer](o.Log, os.Stderr))).Level(level).With().Timestamp().Logger()
	launcher, err := sandbox.New(o.Config.SandboxConfig())
	if err != nil {
		return err
	}
	// The browsers start while the passphrase is stretched.
	pool := worker.NewPool(launcher, o.Config, log)
	defer pool.Close()

	parts := worker.Options{Config: o.Config, Browsers: pool, Log: log}
	ownerToken, err := unlock(o, &parts)
	if err != nil {
		return err
	}
	if parts.Backends, err = backend.Open(o.Config.Backends); err != nil {
		return err
	}
	defer parts.Backends.Close()
	if parts.Audit, err = audit.Open(o.Home.AuditLog()); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, parts.Audit.Close()) }()
	store, err := ledger.OpenFile(o.Home.Ledger())
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, store.Close()) }()
	parts.Ledger = ledger.New(store)
	parts.Ledger.CoolDown = o.Config.Limits.CoolDown.Duration
	if err := parts.Ledger.Recover(ctx); err != nil {
		return err
	}

	var w *worker.Worker
	doors := httpapi.Doors{MaxRequest: int64(o.Config.Limits.RequestKiB) << 10, Version: o.Version}
	if o.Config.NATS.URL == "" {
		w = worker.New(parts)
		doors.Worker = w
	} else {
		member, err := fleet.Join(ctx, parts, store)
		if err != nil {
			return err
		}
		defer member.Leave()
		w, doors.Worker = member.Worker(), member
	}
	servers := newServers(log, launcher)
	defer servers.stop()
	doors.Console, err = console.Start(console.Options{Config: o.Config.Console, Desk: w.Desk(), AuditLog: o.Home.AuditLog(), Listen: servers.tcp})
	var addresses Addresses
	if err == nil {
		addresses, err = servers.open(o, doors, ownerToken)
	}
	if err == nil {
		log.Info().Str("socket", addresses.Socket).Str("api", addresses.API).Str("metrics", addresses.Metrics).
			Str("console", doors.Console.URL()).Str("audit_head", parts.Audit.Head()).Msg("serving")
		if o.Ready != nil {
			o.Ready(addresses)
		}
		select {
		case <-ctx.Done():
		case err = <-servers.failed:
		}
	}
	// The doors stay open meanwhile, so that callers are told why.
	log.Info().Msg("draining")
	w.Drain()
	log.Info().Str("audit_head", parts.Audit.Head()).Msg("stopped")
	return err
}

// unlock gives the worker its vault, keys and tokens, and returns the owner's token.
func unlock(o Options, parts *worker.Options) (ownerToken scrub.Secret, err error) {
	if vault.Exists(string(o.Home)) {
		if parts.Vault, err = openVault(o.Home, o.Passphrase); err != nil {
			return ownerToken, err
		}
	}
	if parts.AgentTokens, err = agentTokens(o.Config); err != nil {
		return ownerToken, err
	}
	if parts.Vault == nil && o.Config.Owner.TokenFile == "" {
		parts.Log.Warn().Msg("with no vault and no owner.token_file, nobody can release a held secret and no session is remembered")
		return ownerToken, nil
	}
	opened := func() (*vault.Vault, error) { return parts.Vault, nil }
	if ownerToken, err = OwnerToken(o.Config, opened); err != nil {
		return ownerToken, err
	}
	parts.Remember = remember.New(string(o.Home), rememberKey(parts.Vault, ownerToken))
	if err := parts.Remember.Sweep(); err != nil {
		parts.Log.Warn().Err(err).Msg("expired sessions were not deleted")
	}
	return ownerToken, nil
}

func openVault(home api.Home, passphrase func() (scrub.Secret, error)) (*vault.Vault, error) {
	secret, err := passphrase()
	if err != nil {
		return nil, err
	}
	return vault.Open(string(home), secret)
}

// lockHome makes this the home folder's only worker. The kernel ends the lock
// with the process, however that ends.
func lockHome(home api.Home) (*os.File, error) {
	err := os.MkdirAll(string(home), 0o700)
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(home.File("serve.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err == nil {
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return file, nil
		}
		_ = file.Close()
	}
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errRunning(string(home))
	}
	return nil, fault.Newf("cannot_write", "set "+api.EnvHome+" to a folder that this user owns", "the home folder cannot be used: %v", err)
}

func errRunning(where string) error {
	return fault.New("already_serving", "a worker already serves "+where, "use that one, stop it first, or give this one its own "+api.EnvHome)
}

// Once runs one job in this process, for `try` and `capture`. It needs no home
// folder and stores nothing.
func Once(ctx context.Context, cfg config.Config, job worker.OneOff) api.Reply {
	if err := sandbox.DisableCoreDumps(); err != nil {
		return api.Failure(err)
	}
	sandbox.ScheduleAsBatch()
	launcher, err := sandbox.New(cfg.SandboxConfig())
	if err != nil {
		return api.Failure(err)
	}
	cfg.Sandbox.Pool = 0
	pool := worker.NewPool(launcher, cfg, zerolog.Nop())
	defer pool.Close()
	job.Timeout = cmp.Or(job.Timeout, cfg.Limits.Login.Duration)
	return worker.Once(ctx, pool, job)
}
