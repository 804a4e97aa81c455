package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"keyusher/fault"
	"keyusher/origin"
)

// connectTimeout bounds a lookup, a connection or a handshake. It is under the
// 30 s after which Chrome gives up on the proxy without a reason.
const connectTimeout = 20 * time.Second

// network is what the proxies of all of a Launcher's browsers share.
type network struct {
	hosts    map[string]netip.Addr
	resolver *net.Resolver
	own      func() []netip.Addr // asked each time, since addresses come and go
	trust    trust
	upstream *upstream // nil connects directly

	mu        sync.RWMutex
	forbidden []netip.AddrPort
}

func newNetwork(cfg Config) (n *network, err error) {
	n = &network{hosts: map[string]netip.Addr{}, resolver: net.DefaultResolver, own: ownAddresses}
	for name, address := range cfg.Hosts {
		host := origin.Of("http://" + name).Host()
		ip, err := netip.ParseAddr(strings.TrimSpace(address))
		if host == "" || err != nil {
			return nil, fault.New("bad_config", fmt.Sprintf("the hosts entry %q is not a name with an IP address", name),
				"map a host name to an IP address, such as app.example.com to 10.0.0.5")
		}
		n.hosts[host] = canonical(ip)
	}
	if n.trust, err = loadTrust(cfg); err != nil {
		return nil, err
	}
	if !cfg.UpstreamProxy.Empty() {
		n.upstream, err = newUpstream(cfg.UpstreamProxy, n)
	}
	return n, err
}

func (n *network) forbid(listener netip.AddrPort) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.forbidden = append(n.forbidden, netip.AddrPortFrom(canonical(listener.Addr()), listener.Port()))
}

func (n *network) isOwn(ip netip.Addr) bool {
	return ip.IsLoopback() || ip.IsUnspecified() || slices.Contains(n.own(), ip)
}

// isForbidden knows that the unspecified address stands for every local one,
// both when listening and when dialling.
func (n *network) isForbidden(to netip.AddrPort) bool {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return slices.ContainsFunc(n.forbidden, func(listener netip.AddrPort) bool {
		everywhere := listener.Addr().IsUnspecified() || !listener.Addr().IsValid()
		return listener.Port() == to.Port() &&
			(listener.Addr() == to.Addr() || to.Addr().IsUnspecified() || everywhere && n.isOwn(to.Addr()))
	})
}

// alias returns what to look up for a host. Browsers take every name under
// localhost for loopback, and not every resolver does.
func (n *network) alias(host string) string {
	name := strings.TrimSuffix(host, ".")
	if ip, ok := n.hosts[name]; ok {
		return ip.String()
	}
	if strings.HasSuffix("."+name, ".localhost") {
		return "localhost"
	}
	return host
}

func (n *network) lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	ips, err := n.resolver.LookupNetIP(ctx, "ip", n.alias(host))
	for i, ip := range ips {
		ips[i] = canonical(ip)
	}
	return ips, err
}

// dial connects to the first of the host's addresses that judge accepts.
func (n *network) dial(ctx context.Context, hostPort string, judge func(netip.AddrPort) error) (net.Conn, error) {
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: connectTimeout, Resolver: n.resolver}
	dialer.Control = func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return judge(netip.AddrPortFrom(canonical(to.Addr()), to.Port()))
	}
	return dialer.DialContext(ctx, "tcp", net.JoinHostPort(n.alias(host), port))
}

// dialFault words a failed connection without naming the host.
func dialFault(err error) *fault.Error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return fault.New("unreachable", "the host's name was not found in DNS", "check the address, and the worker's DNS or hosts setting")
	}
	return fault.New("unreachable", "the connection to the host "+howItFailed(err),
		"check the address and port, that the site is up, and whether the worker needs an upstream proxy")
}

func howItFailed(err error) string {
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return "timed out"
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return "was refused"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return "failed: " + errno.Error()
	}
	return "failed"
}
