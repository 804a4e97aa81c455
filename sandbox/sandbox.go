// Package sandbox starts a browser that can reach nothing but its DevTools
// pipe and an egress proxy, and destroys it without a trace.
package sandbox

import (
	"cmp"
	"fmt"
	"net/netip"
	"runtime"

	"keyusher/fault"
	"keyusher/origin"
	"keyusher/secret"
)

// Isolation names the boundary around a browser. Chrome's own sandbox is on
// inside each of them.
type Isolation string

const (
	// Namespaces gives each browser its own users, processes, files and
	// network. It is the default on Linux.
	Namespaces Isolation = "namespaces"
	// Container is the owner's word that the worker's container is the
	// boundary. A browser gets a temporary profile and the proxy.
	Container Isolation = "container"
	// MacOS is what Container gives, on a system that has no namespaces.
	MacOS Isolation = "macos"
)

// Limits of one browser, unless Config sets others.
const (
	DefaultMemoryMiB = 2048
	DefaultProcesses = 128
)

// ClientCert is a PEM certificate and key to present to one https origin.
// KeyFile may be empty when CertFile holds both.
type ClientCert struct {
	Origin            origin.Origin
	CertFile, KeyFile string
}

// Config describes every browser of a Launcher. The zero value is usable.
type Config struct {
	Browser       string // a path or a name on PATH; empty finds one
	Isolation     Isolation
	CAFiles       []string // authorities trusted beside the browser's own
	ClientCerts   []ClientCert
	UpstreamProxy secret.Value      // an http, https or socks5 URL, with any credentials
	Hosts         map[string]string // name to IP address, asked before DNS
	Languages     []string          // for Accept-Language; English if there is none
	TimeZone      string            // an IANA name; empty is the worker's own
	MemoryMiB     int
	Processes     int
}

// Launcher starts browsers. It is safe for concurrent use.
type Launcher struct {
	program   string
	isolation Isolation
	limits    limits
	visitor   visitor
	network   *network
}

// New finds the browser and reads the files that cfg names. It starts nothing.
func New(cfg Config) (*Launcher, error) {
	isolation, err := chooseIsolation(cfg.Isolation)
	if err != nil {
		return nil, err
	}
	if cfg.MemoryMiB < 0 || cfg.Processes < 0 {
		return nil, fault.New("bad_config", "a session's memory or process limit is negative",
			"give a positive number, or leave the setting out for the default")
	}
	visitor, err := newVisitor(cfg)
	if err != nil {
		return nil, err
	}
	network, err := newNetwork(cfg)
	if err != nil {
		return nil, err
	}
	program, err := FindBrowser(cfg.Browser)
	if err != nil {
		return nil, err
	}
	return &Launcher{
		program:   program,
		isolation: isolation,
		limits:    limits{cmp.Or(cfg.MemoryMiB, DefaultMemoryMiB), cmp.Or(cfg.Processes, DefaultProcesses)},
		visitor:   visitor,
		network:   network,
	}, nil
}

func chooseIsolation(asked Isolation) (Isolation, error) {
	known := asked == "" || asked == Namespaces || asked == Container
	switch {
	case runtime.GOOS == "darwin" && (known || asked == MacOS):
		return MacOS, nil
	case known:
		return cmp.Or(asked, Namespaces), nil
	}
	return "", fault.New("bad_config", fmt.Sprintf("there is no isolation %q here", asked), `set isolation to "namespaces" or "container"`)
}

// Forbid keeps every browser away from one of the worker's own listeners, even
// when a job names it.
func (l *Launcher) Forbid(listener netip.AddrPort) { l.network.forbid(listener) }
