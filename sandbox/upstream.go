package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	socks "golang.org/x/net/proxy"
	"golang.org/x/net/publicsuffix"

	"keyusher/fault"
	"keyusher/origin"
	"keyusher/secret"
)

// upstream is the owner's proxy, through which every connection then goes. Its
// credentials never enter a sandbox.
type upstream struct {
	network        *network
	scheme         string
	host, hostPort string
	user, password secret.Value
}

func newUpstream(address secret.Value, n *network) (*upstream, error) {
	text := strings.TrimSpace(address.Reveal())
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	ports := map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}
	u, err := url.Parse(text)
	if err != nil || ports[u.Scheme] == "" || u.Hostname() == "" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return nil, fault.New("bad_config", "the upstream proxy is not an http, https or socks5 URL",
			"write it as http://user:password@host:port, with any / ? # or % in the password percent-encoded")
	}
	password, _ := u.User.Password()
	return &upstream{
		network: n, scheme: u.Scheme, host: u.Hostname(),
		hostPort: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), ports[u.Scheme])),
		user:     secret.New(u.User.Username()), password: secret.New(password),
	}, nil
}

func (u *upstream) speaksHTTP() bool { return strings.HasPrefix(u.scheme, "http") }

// forwards reports whether an origin's requests go to the upstream proxy one by one.
func (n *network) forwards(to origin.Origin) bool {
	return n.upstream != nil && n.upstream.speaksHTTP() && !to.Secure()
}

func upstreamFault(what string) error {
	return fault.New("unreachable", "the upstream proxy "+what, "check the worker's upstream proxy setting, its credentials, and the proxy's rules for this host")
}

func statusFault(status int) error {
	if status == http.StatusProxyAuthRequired {
		return upstreamFault("did not accept the worker's credentials (407)")
	}
	return upstreamFault("did not connect to the host (" + strconv.Itoa(status) + ")")
}

// judge applies the rules to every address that the name has here, since the
// upstream proxy may pick any. A name that only it can resolve must be the
// job's own, or under a public top-level domain.
func (u *upstream) judge(t *tunnel) error {
	ctx, cancel := context.WithTimeout(t.ctx, connectTimeout/4)
	defer cancel()
	ips, err := u.network.lookup(ctx, t.origin.Host())
	if err != nil {
		name := strings.TrimSuffix(t.origin.Host(), ".")
		_, public := publicsuffix.PublicSuffix(name[strings.LastIndex(name, ".")+1:])
		if public && strings.Contains(name, ".") || t.grant.names(t.origin.HostPort()) {
			return nil
		}
		return privateFault()
	}
	port, _ := strconv.ParseUint(t.connection().Port, 10, 16)
	for _, ip := range ips {
		if err := t.judge(netip.AddrPortFrom(ip, uint16(port))); err != nil {
			return err
		}
	}
	return nil
}

// DialContext connects to the upstream proxy itself, whatever it is asked for.
func (u *upstream) DialContext(ctx context.Context, _, _ string) (net.Conn, error) {
	conn, err := u.network.dial(ctx, u.hostPort, func(netip.AddrPort) error { return nil })
	if err != nil {
		return nil, upstreamFault("cannot be reached: the connection " + howItFailed(err))
	}
	if u.scheme != "https" {
		return conn, nil
	}
	secure := tls.Client(conn, &tls.Config{ServerName: u.host, RootCAs: u.network.trust.all()})
	if err := secure.HandshakeContext(ctx); err != nil {
		closeAll(conn)
		return nil, upstreamFault("failed its TLS handshake: " + err.Error())
	}
	return secure, nil
}

// Dial completes the interface of the SOCKS client, which calls DialContext.
func (u *upstream) Dial(_, _ string) (net.Conn, error) { return nil, errors.ErrUnsupported }

func (u *upstream) authorize(header http.Header) http.Header {
	if !u.user.Empty() {
		header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(u.user.Reveal()+":"+u.password.Reveal())))
	}
	return header
}

// connect opens a tunnel to the site.
func (u *upstream) connect(t *tunnel) (net.Conn, error) {
	if err := u.judge(t); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(t.ctx, connectTimeout)
	defer cancel()
	target := t.origin.HostPort()
	if !u.speaksHTTP() {
		return u.connectBySOCKS(ctx, target)
	}
	conn, err := u.DialContext(ctx, "", "")
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, func() { closeAll(conn) })
	site := buffered(conn)
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: u.authorize(http.Header{})}
	var response *http.Response
	if err = request.Write(conn); err == nil {
		response, err = http.ReadResponse(site.reader, request)
	}
	if err != nil {
		return nil, upstreamFault("gave no answer")
	}
	if response.StatusCode/100 != 2 {
		return nil, statusFault(response.StatusCode)
	}
	keep()
	return site, nil
}

func (u *upstream) connectBySOCKS(ctx context.Context, target string) (net.Conn, error) {
	var auth *socks.Auth
	if !u.user.Empty() {
		auth = &socks.Auth{User: u.user.Reveal(), Password: u.password.Reveal()}
	}
	client, err := socks.SOCKS5("tcp", u.hostPort, auth, u)
	if err != nil {
		return nil, err
	}
	conn, err := client.(socks.ContextDialer).DialContext(ctx, "tcp", target)
	if _, known := errors.AsType[*fault.Error](err); err != nil && !known {
		return nil, upstreamFault("refused the worker's credentials or did not connect to the host")
	}
	return conn, err
}

// forward passes plain http on request by request, because proxies commonly
// allow CONNECT to port 443 alone.
func (u *upstream) forward(t *tunnel) error {
	if err := u.judge(t); err != nil {
		return err
	}
	transport := &http.Transport{
		Proxy:              http.ProxyURL(&url.URL{Scheme: "http", Host: u.hostPort}),
		DialContext:        u.DialContext,
		DisableCompression: true,
	}
	defer transport.CloseIdleConnections()
	if t.accept() != nil {
		return nil
	}
	for requests := bufio.NewReader(t.browser); ; {
		request, err := http.ReadRequest(requests)
		if err != nil {
			return nil
		}
		// The request goes to the host that was judged, whichever it names.
		request.RequestURI, request.Host = "", strings.TrimPrefix(t.origin.String(), "http://")
		request.URL.Scheme, request.URL.Host = "http", request.Host
		u.authorize(request.Header)
		if t.once.Load() {
			transport.CloseIdleConnections() // on a kept one, the transport too may send again
		}
		response, err := transport.RoundTrip(request.WithContext(t.ctx))
		if err == nil && isProxysOwn(response) {
			closeAll(response.Body)
			err = statusFault(response.StatusCode)
		}
		if err != nil {
			if t.once.Load() {
				t.record(t, dialFault(err))
				_, _ = io.WriteString(t.browser, noAnswer)
			}
			return err
		}
		t.record(t, nil)
		if response.Write(t.browser) != nil || response.Close {
			return nil
		}
	}
}

// isProxysOwn tells an error page of the upstream proxy from one of the site's.
func isProxysOwn(r *http.Response) bool {
	return r.StatusCode == http.StatusProxyAuthRequired || r.StatusCode == http.StatusBadGateway || r.StatusCode == http.StatusGatewayTimeout ||
		r.Header.Get("X-Squid-Error") != "" || strings.Contains(r.Header.Get("Proxy-Status"), "error=")
}
