package sandbox

import (
	"context"
	"net/netip"
	"slices"

	"keyusher/fault"
	"keyusher/origin"
)

// grant is where one browser may connect.
type grant struct{ approved, reach origin.Set }

func privateFault() *fault.Error {
	return fault.New("private_address", "the host is at a private address that this login does not name",
		"ask the owner to add its origin to the entry with --reach, or with --origin if it takes the login; that holds from the next `keyusher login NAME`")
}

// names reports whether the job lists the host and port, under either scheme.
func (g *grant) names(hostPort string) bool {
	same := func(o origin.Origin) bool { return o.HostPort() == hostPort }
	return slices.ContainsFunc(g.approved, same) || slices.ContainsFunc(g.reach, same)
}

// judge decides on one address of a tunnel's host.
func (t *tunnel) judge(to netip.AddrPort) error {
	n := t.network
	switch {
	case n.isForbidden(to):
		return fault.New("private_address", "the address is one of the worker's own listeners, which no browser may reach",
			"use the site's own address")
	case t.grant.names(t.origin.HostPort()), isPublic(to.Addr()) && !n.isOwn(to.Addr()):
		return nil
	case t.origin.Secure() && t.sharesAddressWithApproved(to.Addr()):
		t.mustBeTLS.Store(true)
		return nil
	}
	return privateFault()
}

// sharesAddressWithApproved lets an intranet site load from its sibling hosts
// on the same server, and from nowhere else in the network.
func (t *tunnel) sharesAddressWithApproved(ip netip.Addr) bool {
	ctx, cancel := context.WithTimeout(t.ctx, connectTimeout)
	defer cancel()
	return slices.ContainsFunc(t.grant.approved, func(approved origin.Origin) bool {
		if !t.origin.SameSite(approved) {
			return false
		}
		ips, _ := t.network.lookup(ctx, approved.Host())
		return slices.Contains(ips, ip)
	})
}
