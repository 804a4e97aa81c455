package sandbox

import (
	"bytes"
	"io"
	"net"
	"net/netip"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"keyusher/origin"
)

// These tests connect to nothing.

func TestPublicAddresses(t *testing.T) {
	for want, addresses := range map[bool][]string{
		true: {"1.1.1.1", "100.63.255.255", "172.32.0.1", "2606:4700::1", "64:ff9b::101:101"},
		false: {
			"0.0.0.0", "0.1.2.3", "10.0.0.1", "100.64.0.1", "127.0.0.1", "169.254.0.1", "172.16.0.1", "192.168.0.1", "198.18.0.1",
			"224.0.0.1", "255.255.255.255", "::", "::1", "::a00:1", "fe80::1%eth0", "fec0::1", "fd00::1", "ff02::1",
			"2001::1", "2002:a00:1::", "64:ff9b:1::1",
		},
	} {
		for _, address := range addresses {
			if isPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("%s public: want %v", address, want)
			}
		}
	}
}

func TestIPv6SpellingsJudgeLikeTheirIPv4(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ip := netip.AddrFrom4([4]byte(rapid.SliceOfN(rapid.Byte(), 4, 4).Draw(t, "ip")))
		for _, prefix := range []string{"::ffff:", "64:ff9b::"} {
			if spelled := netip.MustParseAddr(prefix + ip.String()); isPublic(spelled) != isPublic(ip) {
				t.Fatal(spelled)
			}
		}
	})
}

func TestUnnamedHostsAreJudgedByAddress(t *testing.T) {
	var own []netip.Addr
	n := &network{own: func() []netip.Addr { return own }}
	tunnel := &tunnel{proxy: newProxy(n), ctx: t.Context(), origin: origin.Of("https://cdn.example.com"), grant: &grant{}}
	check(t, tunnel.judge(netip.MustParseAddrPort("1.2.3.4:443")))
	own = append(own, netip.MustParseAddr("1.2.3.4")) // the machine gets a new address
	wantFault(t, tunnel.judge(netip.MustParseAddrPort("1.2.3.4:443")), "private_address", "")
	wantFault(t, tunnel.judge(netip.MustParseAddrPort("10.2.3.4:443")), "private_address", "")
}

func TestSOCKSRequestIsReadWholeOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		host, port := rapid.SliceOfN(rapid.Byte(), 0, 255).Draw(t, "host"), rapid.Uint16().Draw(t, "port")
		request := append(append([]byte{5, 1, 0, 5, 1, 0, 3, byte(len(host))}, host...), byte(port>>8), byte(port))
		read := func(sent []byte) (string, error) {
			return readSOCKS(struct {
				io.Reader
				io.Writer
			}{bytes.NewReader(sent), io.Discard})
		}
		if got, err := read(request); err != nil || got != net.JoinHostPort(string(host), strconv.Itoa(int(port))) {
			t.Fatal(got, err)
		}
		if _, err := read(request[:rapid.IntRange(0, len(request)-1).Draw(t, "cut")]); err == nil {
			t.Fatal("a cut request was accepted")
		}
	})
}
