package config

import (
	"cmp"
	"net"

	"keyusher/fault"
	"keyusher/origin"
)

// Console is the console's settings. The zero value serves a free loopback port.
type Console struct {
	Off     bool   `toml:"off"`
	Address string `toml:"address"`
	// An address beyond loopback needs a certificate.
	CertFile string `toml:"cert_file"`
	KeyFile  string `toml:"key_file"`
	// URL is where the owner's browser finds the console, if not at Address.
	URL string `toml:"url"`
}

// ListenOn returns the address to serve.
func (c Console) ListenOn() string { return cmp.Or(c.Address, "127.0.0.1:0") }

// Validate refuses settings that would send the owner's sign-in in the clear.
func (c Console) Validate() error {
	host, _, err := net.SplitHostPort(c.ListenOn())
	public := origin.Of(c.URL)
	switch {
	case c.Off:
	case err != nil:
		return fault.New("bad_config", "console.address is not a host and a port", `write it like "127.0.0.1:7421"`)
	case (c.CertFile == "") != (c.KeyFile == ""):
		return fault.New("bad_config", "console.cert_file and console.key_file go together", "give both, or neither")
	case c.CertFile == "" && !origin.IsLoopback(host):
		return fault.New("bad_config", "console.address is beyond loopback, and has no TLS",
			"set console.cert_file and console.key_file, or keep it on 127.0.0.1 behind a tunnel or a TLS proxy")
	case c.URL != "" && (public.Opaque() || !public.Secure() && !origin.IsLoopback(public.Host())):
		return fault.New("bad_config", "console.url is neither https nor on loopback", `write it like "https://keyusher.example.com"`)
	case c.URL == "" && (host == "" || net.ParseIP(host).IsUnspecified()):
		return fault.New("bad_config", "console.address names no host that a link could lead to", "set console.url to the address on the certificate")
	}
	return nil
}
