package origin

import (
	"net/netip"
	"strings"
)

// IsLoopback reports whether a host, without port or brackets, is this machine's own.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
