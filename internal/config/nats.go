package config

import (
	"net/url"
	"slices"
	"strings"

	"keyusher/origin"
)

// NATS describes the way to a fleet. With no URL there is none.
type NATS struct {
	// URL is a server, or several of one cluster with commas between.
	URL string `toml:"url"`
	// User also names the inbox that replies go to.
	User         string `toml:"user"`
	PasswordFile string `toml:"password_file"`
	CredsFile    string `toml:"creds_file"`
	CAFile       string `toml:"ca_file"`
	CertFile     string `toml:"cert_file"`
	KeyFile      string `toml:"key_file"`
	// Replicas is how many servers keep the ledger. Zero means three where there are as many.
	Replicas int `toml:"replicas"`
}

// servers has nil for an address that cannot be read.
func (n NATS) servers() (servers []*url.URL) {
	for address := range strings.SplitSeq(n.URL, ",") {
		if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		server, _ := url.Parse(address)
		servers = append(servers, server)
	}
	return servers
}

// Plain reports whether the connection may go without TLS, as on loopback alone.
func (n NATS) Plain() bool {
	return n.CAFile == "" && n.CertFile == "" && !slices.ContainsFunc(n.servers(), func(server *url.URL) bool {
		return server == nil || server.Scheme != "nats" || !origin.IsLoopback(server.Hostname())
	})
}

// Validate never quotes the URL, in which people put passwords.
func (n NATS) Validate() error {
	if n.URL == "" {
		return nil
	}
	for _, server := range n.servers() {
		switch {
		case server == nil || server.Hostname() == "" || server.Scheme != "nats" && server.Scheme != "tls":
			return bad("nats.url", "is not a NATS address", `write it, or --nats, like "tls://nats.example.com:4222"`)
		case server.User != nil:
			return bad("nats.url", "holds credentials, which a process list or a log would show", "move them to nats.user and nats.password_file")
		}
	}
	switch {
	case n.User == "" || strings.ContainsFunc(n.User, func(r rune) bool { return r <= ' ' || strings.ContainsRune(".*>", r) }):
		return bad("nats.user", "is missing, or has a space or one of . * >",
			"set it, or KEYUSHER_NATS_USER, to the NATS user; docs/fleet.md shows the server's side")
	case n.PasswordFile == "" && n.CredsFile == "" && n.CertFile == "":
		return bad("nats.password_file", "is missing", "set it, or nats.creds_file, or nats.cert_file and nats.key_file")
	case (n.CertFile == "") != (n.KeyFile == ""):
		return bad("nats.cert_file", "and nats.key_file go together", "set both")
	case n.Replicas < 0 || n.Replicas > 5:
		return bad("nats.replicas", "is out of range", "use 1, 3 or 5")
	}
	return nil
}
