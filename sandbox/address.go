package sandbox

import (
	"net"
	"net/netip"
	"slices"
	"sync"
)

// reserved holds the special-purpose ranges that netip has no method for.
var reserved = sync.OnceValue(func() (ranges []netip.Prefix) {
	for _, text := range []string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15",
		"198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
		"168.63.129.16/32", // Azure's host agent, inside a public range
		"2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
	} {
		ranges = append(ranges, netip.MustParsePrefix(text))
	}
	return ranges
})

// isPublic reports whether an address belongs to the open internet.
func isPublic(ip netip.Addr) bool {
	ip = canonical(ip)
	if b := ip.As16(); ip.Is6() {
		if nat64 := [12]byte{0, 0x64, 0xff, 0x9b}; [12]byte(b[:12]) == nat64 {
			return isPublic(netip.AddrFrom4([4]byte(b[12:])))
		}
		if b[0]>>5 != 1 { // outside 2000::/3
			return false
		}
	}
	return ip.IsGlobalUnicast() && !ip.IsPrivate() &&
		!slices.ContainsFunc(reserved(), func(p netip.Prefix) bool { return p.Contains(ip) })
}

func canonical(ip netip.Addr) netip.Addr { return ip.Unmap().WithZone("") }

func addrPort(address net.Addr) netip.AddrPort { return address.(*net.TCPAddr).AddrPort() }

// ownAddresses lists the addresses of this machine's interfaces.
func ownAddresses() (own []netip.Addr) {
	all, _ := net.InterfaceAddrs()
	for _, address := range all {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, canonical(prefix.Addr()))
		}
	}
	return own
}
