// Package serve puts a worker together from its settings, and runs it.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/rs/zerolog"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/config"
	"keyusher/internal/door/console"
	"keyusher/internal/door/fleet"
	"keyusher/internal/door/httpapi"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/ledger"
	"keyusher/internal/store/remember"
	"keyusher/internal/store/vault"
	"keyusher/internal/worker"
	"keyusher/sandbox"
	"keyusher/secret"
)

// Options are what the command gives Run.
type Options struct {
	Home api.Home
	// Config comes from config.Load.
	Config config.Config
	// Passphrase is called once, and only if the home folder has a vault.
	Passphrase func() (secret.Value, error)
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
	lock, err := LockHome(o.Home)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	removeOwnToken(o.Home) // a killed worker leaves it
	defer removeOwnToken(o.Home)

	level, _ := zerolog.ParseLevel(o.Config.LogLevel)
	log := zerolog.New(zerolog.SyncWriter(cmp.Or[io.Writer](o.Log, os.Stderr))).Level(level).With().Timestamp().Logger()
	launcher, err := sandbox.New(o.Config.SandboxConfig())
	if err != nil {
		return err
	}
	// The browsers start while the passphrase is stretched.
	pool, err := worker.NewPool(launcher, o.Config, log)
	if err != nil {
		return err
	}
	defer pool.Close()

	parts := worker.Options{Config: o.Config, Browsers: pool, Log: log}
	keeper, err := unlock(o, &parts)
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
	crashHolds, err := parts.Ledger.Recover(ctx)
	if err != nil {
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
	w.Announce(crashHolds)
	servers := newServers(log, launcher)
	defer servers.stop()
	doors.Console, err = console.Start(console.Options{
		Config: o.Config.Console, Desk: w.Desk(), AuditLog: o.Home.AuditLog(), PortFile: o.Home.File("console.port"), Listen: servers.tcp,
	})
	var addresses Addresses
	if err == nil {
		addresses, err = servers.open(o, doors, keeper)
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

// unlock gives the worker its vault, keys and tokens, and returns what the owner's door keeps.
func unlock(o Options, parts *worker.Options) (keeper httpapi.Keeper, err error) {
	home := string(o.Home)
	keeper = httpapi.Keeper{Home: o.Home, Vault: vault.Locked(home), Log: parts.Log}
	if parts.AgentTokens, err = agentTokens(o.Config); err != nil {
		return keeper, err
	}
	if path := o.Config.Owner.TokenFile; path != "" {
		if keeper.Token, err = readToken("owner.token_file", path); err != nil {
			return keeper, err
		}
	}
	switch {
	case vault.Exists(home):
		parts.Vault, parts.Remember = keeper.Vault, remember.Under(home, keeper.Vault.SubKeys)
		if err := openVault(o, keeper); err != nil {
			return keeper, err
		}
	case keeper.Token.Empty():
		parts.Log.Warn().Msg("with no vault and no owner.token_file, no session is remembered")
		keeper.Token, err = makeOwnToken(o.Home)
		return keeper, err
	default:
		parts.Remember = remember.New(home, tokenKeys(keeper.Token))
	}
	parts.MarkKey = func() secret.Value { return markKey(keeper) }
	if err := parts.Remember.Sweep(); err != nil {
		parts.Log.Warn().Err(err).Msg("expired sessions were not deleted")
	}
	return keeper, nil
}

// openVault may leave the vault locked if the owner is another user, who has no
// terminal here and unlocks it through the owner's socket.
func openVault(o Options, keeper httpapi.Keeper) error {
	passphrase, err := o.Passphrase()
	if err == nil {
		_, err = keeper.Vault.Unlock(passphrase)
	}
	if err != nil && o.Config.Owner.User != "" {
		keeper.Log.Warn().Str("cause", fault.From(err).Code).Msg("the vault is locked until the owner runs `keyusher unlock`")
		return nil
	}
	return err
}

// LockHome keeps any other worker from the home folder. The kernel ends the lock
// with the process, however that ends.
func LockHome(home api.Home) (*os.File, error) {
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
	return nil, fault.New("cannot_write", fmt.Sprintf("the home folder cannot be used: %v", err), "set "+api.EnvHome+" to a folder that this user owns")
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
	pool, err := worker.NewPool(launcher, cfg, zerolog.Nop())
	if err != nil {
		return api.Failure(err)
	}
	defer pool.Close()
	job.Timeout = cmp.Or(job.Timeout, cfg.Limits.Login.Duration)
	return worker.Once(ctx, pool, job)
}
