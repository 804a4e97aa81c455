// Package origin parses and compares web origins. Every decision on where a
// secret may go is made with this type, never with strings.
package origin

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"keyusher/fault"
)

// Origin is an http or https scheme, host and port in canonical form. The zero
// value stands for every opaque origin, and no Set contains it.
type Origin struct{ scheme, host, port string }

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// hosts follows browsers, which allow underscores in names.
var hosts = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// Parse returns the origin of an http or https address. The error does not
// quote the address, which may hold a password.
func Parse(address string) (Origin, error) {
	if o := Of(address); !o.Opaque() {
		return o, nil
	}
	return Origin{}, fault.New("bad_url", "the address is not an http or https URL with a host",
		"write it in full, such as https://example.com/login")
}

// Of returns the origin of an address, or the opaque origin if it has none.
func Of(address string) Origin {
	// Only the authority is parsed: browsers allow paths that net/url refuses.
	scheme, rest, _ := strings.Cut(strings.TrimSpace(address), "://")
	if end := strings.IndexAny(rest, `/?#\`); end >= 0 {
		rest = rest[:end]
	}
	u, err := url.Parse(scheme + "://" + rest)
	if err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "" {
		return Origin{}
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), defaultPorts[u.Scheme]), 10, 16)
	if err != nil {
		return Origin{}
	}
	host := u.Hostname()
	if ip, notIP := netip.ParseAddr(host); notIP == nil {
		host = ip.String()
	} else if host, err = hosts.ToASCII(host); err != nil || host == "" {
		return Origin{}
	}
	return Origin{u.Scheme, host, strconv.FormatUint(port, 10)}
}

// Opaque reports whether o is the zero Origin.
func (o Origin) Opaque() bool { return o.scheme == "" }

// Secure reports whether the scheme is https.
func (o Origin) Secure() bool { return o.scheme == "https" }

// Host returns the name or IP address, without brackets or port.
func (o Origin) Host() string { return o.host }

// HostPort returns the address to dial.
func (o Origin) HostPort() string { return net.JoinHostPort(o.host, o.port) }

// String returns the origin as browsers write it.
func (o Origin) String() string {
	if o.Opaque() {
		return "null"
	}
	return o.scheme + "://" + strings.TrimSuffix(o.HostPort(), ":"+defaultPorts[o.scheme])
}

// MarshalText writes the origin as String does.
func (o Origin) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText reads an address as Parse does.
func (o *Origin) UnmarshalText(text []byte) (err error) {
	*o, err = Parse(string(text))
	return err
}

// Site returns the registrable domain, or "" for an IP address, a public
// suffix or a name with one label.
func (o Origin) Site() string {
	if _, err := netip.ParseAddr(o.host); err == nil {
		return ""
	}
	site, _ := publicsuffix.EffectiveTLDPlusOne(o.host)
	return site
}

// SameSite reports whether o is an https origin of other's registrable domain.
func (o Origin) SameSite(other Origin) bool {
	site := o.Site()
	return o.Secure() && site != "" && site == other.Site()
}

// Within reports whether the origin's host is a domain, or one of its subdomains.
func (o Origin) Within(domain string) bool {
	return domain != "" && (o.host == domain || strings.HasSuffix(o.host, "."+domain))
}

// Set is a list of origins.
type Set []Origin

// Has reports whether o is exactly one of the origins.
func (s Set) Has(o Origin) bool { return !o.Opaque() && slices.Contains(s, o) }

// HasSite reports whether o is one of the origins, or an https origin of the
// registrable domain of one.
func (s Set) HasSite(o Origin) bool { return s.Has(o) || slices.ContainsFunc(s, o.SameSite) }
